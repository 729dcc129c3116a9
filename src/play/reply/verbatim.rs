//! Reads a reply in a game whose moves may be any text. A declared answer that names no listed
//! move is taken as it stands, so nothing in it is rewritten.

use std::ops::Range;

use regex::Match;
use serde_json::Value;

use super::answer::{self, Unclear};
use super::json;
use super::markup::{self, BOXED};
use super::pattern::Pattern;
use crate::play::{State, Syntax};

/// The answer goes to the game's program with every later request.
const MAX_ANSWER_BYTES: usize = 1 << 16;

static LABEL: Pattern = Pattern::new(
    r"(?im)(?:(?:^[ \t>#*_`\-\[(]*|[.!?][*_]* +[*_`]*|[a-z]> *)(?:my +)?(?:final +)?(?:move|answer)|final +answer)[*_` ]*:",
);
/// A label holds the rest of its line or, if that is empty, the code block or paragraph below it.
static HELD: Pattern = Pattern::new(r"^(?: *\*\*)*(\s*```(?s:.*?)```| *\S.*|\s*(?:.*\S.*\n?)*)");
static TAG: Pattern = Pattern::new("(?i)</?(?:answer|move)>");
static CODE: Pattern = Pattern::new(r"(?s)^```(?:[a-z]*\s*?\n)?(.*)```$|^`([^`]*)`$");
/// What a prompt shows in the place of an answer.
static PLACEHOLDER: Pattern = Pattern::new(r"(?i)^(?:\.\.\.|<(?:your )?(?:move|answer)>)?$");
/// What may follow a listed move in a declaration: nothing, or a comment.
static COMMENT: Pattern =
    Pattern::new(r"^[`*]*{close}(?:[.!]*$|\(|[-–—] |[.!][*_`]* |,? ?(?:because|since|which)\b)");
/// Leads to a second declaration, as in `\boxed{1} or \boxed{2}`.
static OR: Pattern = Pattern::new(r"[}>\n][ \n$*`,\\()]*(?i:or)[ \n$*`,\\()]*$");

/// Where a declaration stands, and what it holds.
type Declaration = (Range<usize>, String);

/// `text` is a reply without its reasoning.
pub fn find(text: &str, state: &dyn State) -> Result<String, Unclear> {
    let in_prose = |text: &str| answer::find(&markup::plain(text, state), state);
    let Some((range, content)) = last_declaration(text) else {
        let is_one_word = !text.contains(char::is_whitespace) && !PLACEHOLDER.is_match(text);
        return match state.leading_move(text) {
            Some((listed, "")) => Ok(listed),
            _ if state.syntax() == Syntax::Listed => in_prose(text),
            _ if is_one_word && text.len() <= MAX_ANSWER_BYTES => Ok(text.to_owned()),
            _ => Err(Unclear::NoMove),
        };
    };
    if content.len() > MAX_ANSWER_BYTES {
        return Err(Unclear::NoMove);
    }
    if OR.is_match(&text[..range.start]) {
        return Err(Unclear::Choice);
    }
    if state.syntax() == Syntax::Free || content.contains('\n') {
        return Ok(content);
    }
    let unquoted = content.trim_start_matches(['`', '*', '"', '\'', '(', '[', '<']);
    for start in [content.as_str(), unquoted] {
        if let Some((listed, comment)) = state.leading_move(start)
            && COMMENT.is_match(comment)
        {
            let rest = markup::plain(&format!("{comment}{}", &text[range.end..]), state);
            return answer::find(&(markup::as_data(listed) + &rest), state);
        }
    }
    // "Answer: I play 2" names a listed move, and "Move: 1 or 10" goes to the game as it is.
    Ok(in_prose(&content).unwrap_or(content))
}

/// What the text's last plain label, tag, box or JSON object holds, as it stands.
pub fn declared_text(text: &str) -> Option<String> {
    last_declaration(text).map(|(_, content)| content)
}

/// A declaration inside a tag or a JSON object is part of what that one holds.
fn last_declaration(text: &str) -> Option<Declaration> {
    let holders = [last_tag(text), last_object(text)];
    let holders: Vec<Declaration> = holders.into_iter().flatten().collect();
    let is_inside = |at: usize| holders.iter().any(|(it, _)| it.start < at && at < it.end);
    let labels: Vec<_> = LABEL.find_iter(text).collect();
    let mut labels = labels.iter().rev().filter(|it| !is_inside(it.end()));
    let label = labels.find_map(|label| {
        let held = HELD.captures(&text[label.end()..])?;
        let content = held[1].trim().trim_end_matches("**");
        declaration(label.start()..label.end() + held[0].len(), content)
    });
    let last_box = text.rfind(BOXED).and_then(|start| boxed(text, start));
    let others = holders.iter().cloned().chain(last_box);
    let outermost = others.filter(|(range, _)| !is_inside(range.start));
    outermost.chain(label).max_by_key(|(range, _)| range.start)
}

fn declaration(range: Range<usize>, content: &str) -> Option<Declaration> {
    let content = CODE.replace(content.trim(), "${1}${2}");
    let content = content.trim().replace("\r\n", "\n");
    (!PLACEHOLDER.is_match(&content)).then_some((range, content))
}

fn last_tag(text: &str) -> Option<Declaration> {
    let tags: Vec<_> = TAG.find_iter(text).collect();
    let is_pair =
        |pair: &&[Match<'_>]| pair[0].as_str()[1..].eq_ignore_ascii_case(&pair[1].as_str()[2..]);
    tags.windows(2).filter(is_pair).rev().find_map(|pair| {
        let content = text[pair[0].end()..pair[1].start()].trim();
        let unboxed = boxed(content, 0).filter(|(range, _)| range.end == content.len());
        let content = unboxed.as_ref().map_or(content, |(_, inside)| inside);
        declaration(pair[0].start()..pair[1].end(), content)
    })
}

fn last_object(text: &str) -> Option<Declaration> {
    let mut objects = json::objects(text).into_iter().rev();
    objects.find_map(|(range, object)| {
        match json::value_under(&object, "answer").or(json::value_under(&object, "move"))? {
            Value::String(content) => declaration(range, content),
            Value::Null => None,
            other => declaration(range, &other.to_string()),
        }
    })
}

fn boxed(text: &str, start: usize) -> Option<Declaration> {
    let inside = text[start..].strip_prefix(BOXED)?;
    let mut depth = 1;
    let length = inside.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    })?;
    declaration(start..start + BOXED.len() + length + 1, &inside[..length])
}
