//! What all games share: their traits, the referee, and the reading of replies.

mod case;
mod game;
mod positions;
mod referee;
mod replay;
pub mod reply;
mod scoring;
mod state;

pub use case::{Case, Round};
pub use game::{Context, Game, MAX_EPISODES, MoveEstimate, Opposition, Plugin, Rules, Seat};
pub use positions::{Positions, Sampler};
pub use referee::{ABANDONED, CLOCK, CONCESSIONS, Limits, RESIGNED, Referee, RowKey};
pub use replay::{Drawing, Replay, Step, Tone};
pub use scoring::{JUDGE_VERSION, Tally, declared_metrics, judge, match_score};
pub use state::{End, Illegal, Notation, State};
