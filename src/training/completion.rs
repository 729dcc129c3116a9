//! Writes a move as the reply that a prompt asks for.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::json;

use crate::base::InputError;
use crate::base::text::excerpt;
use crate::episode::Question;
use crate::play::{Reading, State, Syntax};
use crate::results::Attempt;

/// What stands for the move in a user's form of reply.
pub const PLACEHOLDER: &str = "{move}";
/// A pattern's shortest match is not spelled out past this length.
const MAX_REPEATS: u32 = 100;

/// The whole reply, with any prefill. `form` is the user's own.
pub fn write(
    played: &str,
    question: &Question,
    state: &dyn State,
    form: Option<&str>,
) -> Result<String, InputError> {
    let request = question.request();
    let value = state.json_value(played);
    let text = if let Some(form) = form {
        form.replace(PLACEHOLDER, played)
    } else if let Some(pattern) = &question.options.pattern {
        shortest_match(pattern, played)
    } else if request.reply_schema.is_some() || !value.is_string() {
        json!({state.json_key(): value}).to_string()
    } else if state.syntax() == Syntax::Free {
        format!("<answer>{played}</answer>")
    } else {
        format!("Move: {played}")
    };
    let prefill = request.prefill.unwrap_or_default();
    let reading = Reading::new(&question.options)?;
    let means_the_move = |reply: &String| {
        let meant = reading.read(&Attempt::unmetered(reply, 0), state);
        meant.is_ok_and(|meant| state.same_choice(&meant, played.trim()))
    };
    let replies = [
        text.clone(),
        format!("{prefill} {played}"),
        format!("{prefill}\n{text}"),
        format!("{prefill}\n</think>\n{text}"),
    ];
    let mut fitting = replies.into_iter().filter(|it| it.starts_with(prefill));
    let found = if prefill.is_empty() {
        fitting.next().filter(means_the_move)
    } else {
        fitting.find(means_the_move)
    };
    found.ok_or_else(|| {
        let text = excerpt(&text, 200);
        InputError::new(format!(
            "with this prompt, `{text}` is not read as that move"
        ))
        .help(format!(
            "give the form of a reply, as in --completion 'Move: {PLACEHOLDER}'"
        ))
    })
}

/// A text that the pattern should match, with `played` as its first group.
fn shortest_match(pattern: &str, played: &str) -> String {
    let parsed = regex_syntax::parse(pattern);
    parsed.map_or_else(|_| played.to_owned(), |hir| spell(&hir, played))
}

fn spell(hir: &Hir, played: &str) -> String {
    match hir.kind() {
        HirKind::Capture(group) if group.index == 1 => played.to_owned(),
        HirKind::Capture(group) => spell(&group.sub, played),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Concat(parts) => parts.iter().map(|part| spell(part, played)).collect(),
        HirKind::Alternation(choices) => spell(&choices[0], played),
        HirKind::Repetition(repeated) => {
            spell(&repeated.sub, played).repeat(repeated.min.min(MAX_REPEATS) as usize)
        }
        HirKind::Class(Class::Unicode(class)) => {
            let ranges = class.iter().map(|range| range.start()..=range.end());
            let printable = ranges.flatten().find(|letter| !letter.is_control());
            printable.map(String::from).unwrap_or_default()
        }
        HirKind::Class(Class::Bytes(_)) | HirKind::Empty | HirKind::Look(_) => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_is_put_in_the_first_group_of_a_pattern() {
        for (pattern, reply) in [
            (r"\[\[(.+?)\]\]", "[[e2e4]]"),
            (r"(?m)^MOVE\s*=\s+(\S+)$", "MOVE= e2e4"),
            (r"(?:play|zug): (\w+)( now)?", "play: e2e4"),
            (r"(?i)go (.*)", "GO e2e4"),
        ] {
            assert_eq!(shortest_match(pattern, "e2e4"), reply);
        }
    }
}
