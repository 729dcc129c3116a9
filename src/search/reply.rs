//! Reads the text out of a writer's reply.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::with_unix_line_ends;

/// Some languages have no spaces, so a text's length is limited in characters too.
const MAX_CHARACTERS_PER_WORD: usize = 20;
/// What stands between the tags when a reply only speaks of them.
const MENTIONS: [&str; 5] = ["", "and", "...", "…", "/"];

static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)<(/?)prompt\s*>").expect("a valid pattern"));

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub cause: String,
    /// The text if there was one, and else the reply.
    pub text: String,
}

/// The last text between `<prompt>` and `</prompt>`, so that a draft yields to what follows it.
pub fn read(reply: &str, max_words: usize) -> Result<String, Refusal> {
    let reply = with_unix_line_ends(reply);
    let refusal = |cause: String, text: &str| Refusal {
        cause,
        text: text.to_owned(),
    };
    let Some(text) = last_text(&reply) else {
        let cause = "the reply has no text between <prompt> and </prompt>";
        return Err(refusal(cause.to_owned(), &reply));
    };
    let (words, characters) = (text.split_whitespace().count(), text.chars().count());
    if words > max_words {
        let cause = format!("it has {words} words, and `max_words` is {max_words}");
        return Err(refusal(cause, text));
    }
    if characters > MAX_CHARACTERS_PER_WORD * max_words {
        let cause = format!("it has {characters} characters, too many for {max_words} words");
        return Err(refusal(cause, text));
    }
    Ok(text.to_owned())
}

fn last_text(reply: &str) -> Option<&str> {
    let (mut opened_at, mut last) = (None, None);
    for tag in TAG.find_iter(reply) {
        if !tag.as_str().starts_with("</") {
            opened_at = Some(tag.end());
        } else if let Some(start) = opened_at.take() {
            let text = reply[start..tag.start()].trim();
            if !MENTIONS.contains(&text.trim_matches(['`', '"', '\'', ' '])) {
                last = Some(text);
            }
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_text_counts_and_a_mention_of_the_tags_does_not() {
        for reply in [
            "<prompt>Look twice.</prompt>",
            "Here:\r\n```\r\n<PROMPT>\r\nLook twice.\r\n</Prompt>\r\n```",
            "<think><prompt>A draft.</prompt></think><prompt>Look twice.</prompt>",
            "I will use <prompt> tags.\n<prompt>Look twice.</prompt>",
            "<prompt>Look twice.</prompt> It is between `<prompt>` and `</prompt>`, as asked.",
        ] {
            assert_eq!(read(reply, 2).as_deref(), Ok("Look twice."), "{reply}");
        }
    }

    #[test]
    fn a_missing_cut_or_long_text_is_refused() {
        let unspaced = format!("<prompt>{}</prompt>", "棋".repeat(41));
        for (reply, cause) in [
            ("Look twice.", "no text"),
            ("<prompt>Look tw", "no text"),
            ("<prompt> </prompt>", "no text"),
            ("<prompt>Look twice, please.</prompt>", "3 words"),
            (unspaced.as_str(), "41 characters"),
        ] {
            assert!(read(reply, 2).unwrap_err().cause.contains(cause), "{reply}");
        }
    }
}
