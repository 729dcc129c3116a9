//! What an earlier release may have made of a reply. Its reader is gone, so these are only bounds.

use super::{Referee, reply};
use crate::results::{Attempt, Rejection};

/// The well-formed move that a reply means, or why it gives none.
pub type Meaning = Result<String, Rejection>;

/// The moves that an earlier release may have read in the reply of the side to move, if it differed
/// from today's reader. The likeliest comes first.
pub fn earlier_moves(attempt: &Attempt, referee: &Referee) -> Vec<String> {
    if attempt.truncated || attempt.malformed {
        return Vec::new();
    }
    if ends_as_asked(&attempt.reply) && referee.read(attempt).is_ok() {
        return Vec::new();
    }
    let arguments = attempt.tool_calls.iter().map(|call| &call.arguments);
    let texts = arguments.chain([&attempt.reply]);
    texts
        .flat_map(|text| reply::named_moves(text, referee.state()))
        .collect()
}

/// Whether the last line is `Move:` and one word, under no heading. No release read such a reply
/// as another move.
fn ends_as_asked(reply: &str) -> bool {
    let reply = reply.trim_end();
    let (above, line) = reply.rsplit_once('\n').unwrap_or(("", reply));
    let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == ',');
    let has_heading = above.trim_end_matches([' ', '*', '_', '\n']).ends_with(':');
    line.strip_prefix("Move: ").is_some_and(is_plain) && !has_heading
}
