//! Why a board stopped short of `max_steps`.

use super::pins::CHANGES_PINS;
use super::{Board, Settings, fast};
use crate::play::{Forfeit, MistakeKind};
use crate::results::{Episode, Feedback};

const DIED_OUT: MistakeKind = MistakeKind::new("died_out", "no live cell was left");
const SETTLED_EARLY: MistakeKind = MistakeKind::new(
    "settled_early",
    "the board came to rest, or began to repeat itself",
);
const BROKE_PIN: MistakeKind =
    MistakeKind::new("broke_pin", "the last reply changed a pinned cell");

pub const KINDS: [MistakeKind; 3] = [DIED_OUT, SETTLED_EARLY, BROKE_PIN];

pub fn find(episode: &Episode, settings: &Settings) -> Option<Feedback> {
    let turn = episode.turns.last()?;
    let board: Board = turn.played.as_ref()?.parse().ok()?;
    settings.admit(&board).ok()?;
    let steps = |key: &str| u32::try_from(turn.judgement.get(key)?.as_u64()?).ok();
    let period = steps("period")?;
    let from = steps("repeat_from").filter(|from| *from <= settings.max_steps)?;
    let is_dead = period == 1 && fast::generation(&board, settings, from).live_cells() == 0;
    let (kind, fate) = match period {
        _ if is_dead => (DIED_OUT, "has no live cell left".to_owned()),
        1 => (SETTLED_EARLY, "no longer changes".to_owned()),
        _ => (
            SETTLED_EARLY,
            format!("repeats itself every {period} steps"),
        ),
    };
    let mut text = format!(
        "From step {from} the board {fate}, so it scores {} of {}.",
        episode.score, settings.max_steps
    );
    if let Some(percentile) = episode.metrics.get("percentile") {
        text += &format!(" That beats {percentile:.0}% of random boards.");
    }
    Some(kind.told(text))
}

pub fn explain_forfeit(forfeit: &mut Forfeit) {
    if forfeit.cause.starts_with(CHANGES_PINS) {
        forfeit.kind = BROKE_PIN;
    }
}
