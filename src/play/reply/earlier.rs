//! Tells when a reply means a move that it gave before its last one.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::answer::{self, Answer, is_filler};
use super::context::Heading;
use super::revision::{is_picked, is_same, mentions};
use super::{last_bytes, pattern};
use crate::base::text::offset_in;
use crate::play::State;

/// The bytes before a draft's name that are searched. The limit keeps the work linear.
const MAX_CONTEXT_BYTES: usize = 160;
const ORDINALS: [&str; 3] = ["first", "second", "third"];

/// "Draft 2", "option B" or "the first one".
static DRAFT: LazyLock<Regex> = LazyLock::new(|| {
    let nouns = "draft|option|candidate|board|version|attempt|design|pattern|idea";
    let ordinals = ORDINALS.join("|");
    pattern(&format!(
        r"\b(?:(?:{nouns}) #?(?<name>[0-9]|(?-i:[A-E]))\b|(?:the|my) (?<place>{ordinals}|former|earlier|previous|original)(?: (?:one|{nouns})\b| is\b|[.,]|$))"
    ))
});

/// `declared` gives the answer that a part of the reply holds.
pub fn is_meant(
    text: &str,
    answer: &Answer,
    declared: impl Fn(&str) -> Option<String>,
    state: &dyn State,
) -> bool {
    let is_other = |other: String| !is_same(&answer.meant, &other, state);
    let (before, rest) = text.split_at(answer.at);
    // The last move is only a sequel or a runner-up.
    let above = (before
        .ends_with('}')
        .then(|| before.rsplit_once('{'))
        .flatten())
    .map_or(before, |it| it.0);
    let heading = above.lines().rfind(|line| !is_filler(line));
    if let Some(heading) = heading.filter(|line| Heading::sets_aside(line, state)) {
        let earlier = &text[..offset_in(text, heading)];
        let bare = earlier.lines().filter_map(|line| answer::bare(line, state));
        if declared(earlier).into_iter().chain(bare).any(is_other) {
            return true;
        }
    }
    let Some(picked) = picked_draft(rest, state) else {
        return false;
    };
    let mut drafts = DRAFT.captures_iter(before);
    match drafts.find(|draft| name(draft) == picked) {
        Some(draft) => {
            let first = mentions(&text[draft.get_match().end()..], state).next();
            first.is_none_or(|(_, named, _)| is_other(named))
        }
        None => mentions(before, state).any(|(_, named, _)| is_other(named)),
    }
}

/// The name of the last draft that `text` picks.
fn picked_draft(text: &str, state: &dyn State) -> Option<String> {
    let picked = DRAFT.captures_iter(text).filter(|draft| {
        let found = draft.get_match();
        let before = last_bytes(&text[..found.start()], MAX_CONTEXT_BYTES);
        let end = found.start()
            + found
                .as_str()
                .trim_end_matches(" is")
                .trim_end_matches(['.', ','])
                .len();
        text[end..].starts_with(" wins")
            || is_picked(
                before.rsplit('\n').next().unwrap_or_default(),
                &text[end..],
                None,
                state,
            )
    });
    picked.last().map(|draft| name(&draft))
}

/// "The second one" is draft 2.
fn name(draft: &Captures<'_>) -> String {
    let word = (draft.name("name").or(draft.name("place"))).map_or("", |it| it.as_str());
    let place = ORDINALS.iter().position(|it| it.eq_ignore_ascii_case(word));
    place.map_or(word.to_lowercase(), |place| (place + 1).to_string())
}
