//! Accounts' names, and the other short texts that players choose.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::error::{Error, Result};
use super::limits::MAX_NAME_CHARS;
use super::player::GUEST;
use crate::base::text;
use crate::games::gomoku::Level;

/// They cannot be seen, but emoji, Persian and the Indic scripts are spelled with them.
const JOINERS: [char; 2] = ['\u{200c}', '\u{200d}'];
/// It looks like a space, though Unicode does not call it one.
const BLANK_BRAILLE: char = '\u{2800}';
/// All that is drawn as nothing, such as joiners, variation selectors and Hangul's fillers.
static UNDRAWN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\p{Default_Ignorable_Code_Point}").expect("a valid pattern"));

/// An account's name as it is shown, with its spaces tidied.
pub fn account_name(written: &str) -> Result<String> {
    let name = plain_text("a name", written, MAX_NAME_CHARS)?;
    let look = look_of(&name);
    if look == GUEST || Level::named(&look).is_ok() {
        return Err(Error::NameTaken);
    }
    Ok(name)
}

/// The name that an account's token is made from, so it must never change.
pub fn name_key(name: &str) -> String {
    text::squeezed(&name.replace(JOINERS, "")).to_lowercase()
}

/// Equal for names that differ only in letter case, in Unicode form or in what is not drawn, so
/// that none passes for another.
pub fn look_of(name: &str) -> String {
    let drawn = UNDRAWN.replace_all(name, "").replace(BLANK_BRAILLE, " ");
    let lower = drawn.nfkc().collect::<String>().to_lowercase();
    text::squeezed(&lower.nfkc().collect::<String>())
}

pub fn plain_text(what: &str, written: &str, limit: usize) -> Result<String> {
    let is_invisible = |c| {
        matches!(
            c,
            '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}'
        )
    };
    let written = written.trim();
    if text::one_line(written) != written || written.contains(is_invisible) {
        let message = format!("{what} must be one line, with no control or invisible characters");
        return Err(Error::Invalid(message));
    }
    let tidy = text::squeezed(written);
    if look_of(&tidy).is_empty() || tidy.chars().count() > limit {
        let message = format!("{what} must have 1 to {limit} characters that can be seen");
        return Err(Error::Invalid(message));
    }
    Ok(tidy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_look_alike_are_one_name() {
        for twin in [
            "Zoe\u{308}",
            "ZOË",
            "Ｚｏë",
            "Zo\u{fe0f}ë",
            "Zoë\u{2800}",
            "Z\u{3164}oë",
        ] {
            assert_eq!(look_of(twin), "zoë", "{twin:?}");
        }
        assert_ne!(look_of("Zoe"), look_of("Zoë"));
        assert!(matches!(
            account_name("ｍａｓｔｅｒ"),
            Err(Error::NameTaken)
        ));
    }

    #[test]
    fn a_name_that_shows_nothing_is_refused() {
        for blank in [
            "\u{3164}",
            "\u{2800}\u{2800}",
            "\u{ffa0} \u{115f}",
            "\u{fe0f}",
            "\u{34f}",
        ] {
            assert!(
                matches!(account_name(blank), Err(Error::Invalid(_))),
                "{blank:?}"
            );
        }
    }
}
