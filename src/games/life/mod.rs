//! Life: the player designs a starting board, and scores the steps until a state repeats.

mod board;
mod evaluate;
mod fast;
mod lab;
mod mistakes;
mod notation;
mod pattern;
mod picture;
mod pins;
mod random;
mod replay;
mod rule;
mod scale;
mod search;
mod settings;
mod symmetry;
mod task;
mod trial;

pub use board::Board;
pub use evaluate::{Evaluation, evaluate_board, evaluate_boards, simulate};
pub use lab::LifeLab;
pub use pattern::Pattern;
pub use rule::Rule;
pub use scale::Scale;
pub use search::Search;
pub use settings::{Settings, Topology};
pub use task::Life;
