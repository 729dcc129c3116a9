//! What an earlier release may have made of a reply. Its reader is gone, so these are only bounds.

use super::{Referee, reply};
use crate::results::{Attempt, Rejection};

/// The well-formed move that a reply means, or why it gives none.
pub type Meaning = Result<String, Rejection>;

/// The moves that an earlier release may have read in the reply of the side to move, if it differed
/// from today's reader. The likeliest comes first.
pub fn earlier_moves(attempt: &Attempt, referee: &Referee) -> Vec<String> {
    if attempt.truncated || attempt.malformed || is_plain(attempt, referee) {
        return Vec::new();
    }
    let arguments = attempt.tool_calls.iter().map(|call| &call.arguments);
    let texts = arguments.chain([&attempt.reply]);
    texts
        .flat_map(|text| reply::named_moves(text, referee.state()))
        .collect()
}

/// Whether the last line is just `Move:` and the move that is read today, under no heading.
/// No release read such a reply as another move.
fn is_plain(attempt: &Attempt, referee: &Referee) -> bool {
    let reply = attempt.reply.trim_end();
    let (above, line) = reply.rsplit_once('\n').unwrap_or(("", reply));
    let has_heading = above.trim_end_matches([' ', '*', '_', '\n']).ends_with(':');
    let answer = line.strip_prefix("Move: ").filter(|_| !has_heading);
    let Some((meant, "")) = answer.and_then(|it| referee.state().leading_move(it)) else {
        return false;
    };
    referee.read(attempt) == Ok(meant)
}
