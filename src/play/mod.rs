//! What all games share: their traits, the referee, and the reading of replies.

mod case;
mod cases;
mod game;
mod keys;
mod opponent;
pub mod picture;
mod positions;
mod reading;
mod referee;
mod replay;
pub mod reply;
mod scoring;
mod split;
mod state;

pub(crate) use crate::results::MAX_EPISODES;
pub use case::{Case, Round};
pub use cases::{Cases, DEFAULT_ROUNDS, Opening, Openings};
pub use game::{Context, Game, Lab, MoveEstimate, Plugin, Rules, Seat};
pub use keys::TaskKeys;
pub use opponent::{Opponent, Opponents};
pub use positions::{Positions, Sampler};
pub use reading::{Reading, TOOL_NAME, answer_schema};
pub use referee::{
    ABANDONED, CLOCK, CONCESSIONS, CONTEXT_WINDOW, Limits, RESIGNED, Referee, RowKey,
};
pub use replay::{Drawing, Replay, Step, Tone};
pub use scoring::{
    JUDGE_VERSION, MATCH_SCORE, PUZZLE_SCORE, Tally, declared_metrics, judge, match_score,
    task_record,
};
pub use split::Split;
pub use state::{End, Illegal, Notation, State, Syntax};
