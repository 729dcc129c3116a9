//! What all games share: their traits, the referee, and the reading of replies.

mod case;
mod cases;
mod earlier_reading;
mod feedback;
mod game;
mod generated;
mod keys;
mod mirror;
mod opponent;
pub mod picture;
mod positions;
mod posterior;
mod reading;
mod referee;
mod replay;
pub mod reply;
mod rung;
mod scoring;
mod split;
mod state;

pub(crate) use crate::results::MAX_EPISODES;
pub use case::{Case, Outline, Round, with_case};
pub use cases::{Cases, DEFAULT_ROUNDS, Opening, Openings};
pub use earlier_reading::{Meaning, earlier_moves};
pub use feedback::{Forfeit, MistakeKind, feedback_of, mistake_kinds};
pub use game::{Context, ENGINE, GREEDY, Game, Lab, MoveEstimate, Plugin, Rules, Seat};
pub use generated::{Generator, PuzzleList, Wanted};
pub use keys::TaskKeys;
pub use opponent::{LADDER, Opponent, OpponentKind, Opponents};
pub use positions::{Positions, Sampler};
pub use posterior::{ELO_SLOPE, Posterior, Prior, Slope, Strength};
pub use reading::{Reading, TOOL_NAME, answer_schema};
pub use referee::{
    ABANDONED, CLOCK, CONCESSIONS, CONTEXT_WINDOW, Limits, RESIGNED, Referee, RowKey,
};
pub use replay::{Drawing, Replay, Step, Tone};
pub use rung::{RANDOM, WeakenedLevel};
pub use scoring::{
    JUDGE_VERSION, MATCH_SCORE, PUZZLE_SCORE, Tally, declared_metrics, judge, match_score,
    task_record,
};
pub use split::Split;
pub use state::{End, Illegal, Notation, State, Syntax};
