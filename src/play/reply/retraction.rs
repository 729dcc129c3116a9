//! Tells when the rest of an answer's line takes its move back.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// The bytes after a move that are searched. The limit keeps the work linear.
const MAX_DISTANCE: usize = 300;

/// Opens the rest of the line, and only supposes the move: "would be a blunder".
static SUPPOSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)^[ *_`)\]]*would (?:be (?:an? )?(?:blunder|mistake|illegal|bad|wrong)|lose|hang|fail)\b",
    )
});

/// Opens the rest of the line, and sets the move aside if any other is named after it.
static SET_ASIDE: LazyLock<Regex> = LazyLock::new(|| {
    let faults = "occupied|taken|illegal|invalid|impossible|forbidden|bad|wrong|blunder|mistake|\
                  not (?:legal|possible|available|allowed|empty|free|good)";
    pattern(&format!(
        r"(?-u)^[ *_`()\[\],:-]*(?:(?:is|was|seems|looks) )?(?:already )?(?:an? )?(?:{faults})\b"
    ))
});

/// Leads straight to the move that is meant instead: "no wait, d4".
static CORRECTION: LazyLock<Regex> = LazyLock::new(|| {
    let turns = "wait|actually|correction|sorry|oops|instead|rather|scratch that|make that|I mean|\
                  on second thoughts?";
    let leads = "no|so|I'll|I will|I|let's|let me|it's|it is|play|choose|go with|move|try|meant?";
    pattern(&format!(
        r"(?-u)\b(?:(?:{turns})\b|no[,.!:])(?:[ ,.!:;-]|\b(?:{leads})\b)*"
    ))
});

/// `begins_other` tells whether a text begins with a move that is not the declared one.
pub fn takes_back(rest: &str, begins_other: impl Fn(&str) -> bool) -> bool {
    let near = &rest[..rest.floor_char_boundary(MAX_DISTANCE)];
    if !near.contains(char::is_alphabetic) {
        return false;
    }
    let names_other = || (near.match_indices(' ')).any(|(at, _)| begins_other(&near[at + 1..]));
    SUPPOSED.is_match(near)
        || (SET_ASIDE.is_match(near) && names_other())
        || (CORRECTION.find_iter(near)).any(|found| begins_other(&near[found.end()..]))
}
