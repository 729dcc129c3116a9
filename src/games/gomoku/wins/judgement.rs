//! What the judge adds to the marks of a puzzle of this set.

use super::defence;
use super::puzzle::{quickest_win, winning_line};
use crate::base::Fault;
use crate::games::gomoku::judge::{Judgement, Mark};
use crate::games::gomoku::point::Point;
use crate::games::gomoku::state::{Variant, mover_of, moves_left};

/// Refuses a record in which the other side did not defend as it always does.
pub fn check_defence(
    variant: Variant,
    moves: &[Point],
    opening: usize,
    stone_limit: usize,
) -> Result<(), Fault> {
    for ply in (opening + 1..moves.len()).step_by(2) {
        let board = variant.board_after(&moves[..ply]);
        let left = moves_left(stone_limit, ply);
        if defence::reply(&board, mover_of(ply), left) != Some(moves[ply]) {
            let played = variant.write(moves[ply]);
            return Err(Fault(format!("{played} is not the longest defence")));
        }
    }
    Ok(())
}

/// Marks the move of a failed puzzle that let the win go: the last one before which a win in time
/// is known. `judgements` has one more entry than `moves` if the player gave no move at the end.
pub fn mark_missed_win(
    variant: Variant,
    moves: &[Point],
    opening: usize,
    stone_limit: usize,
    judgements: &mut [Judgement],
) {
    let player = mover_of(opening);
    for ply in (opening..judgements.len()).step_by(2).rev() {
        let board = variant.board_after(&moves[..ply.min(moves.len())]);
        let Some((depth, first)) = quickest_win(&board, player, moves_left(stone_limit, ply))
        else {
            continue;
        };
        // A five that was there for the taking has a mark of its own.
        if depth > 1 && moves.get(ply).is_some_and(|&played| played != first) {
            let line = winning_line(&board, player, depth).map_or(vec![first], |(line, _)| line);
            judgements[ply].marks.insert(Mark::MissedWin, line);
            judgements[ply].better = Some(first);
        }
        return;
    }
}
