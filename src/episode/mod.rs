//! An episode that is played step by step: the same for a match, a position and a trial.
//!
//! It says what it needs next, takes a reply or a move, and finishes. Where those come from is
//! the business of its caller, so it knows no plan, model, journal or socket.

mod built_in;
mod conversation;
mod open;
mod question;
pub mod retry;

pub use built_in::{built_in_move, random_move};
pub use conversation::assistant;
pub use open::{Need, OpenEpisode, Setup, Side};
pub use question::{Place, Pngs, Question, parts, reply_key, reply_schema, scene, tool};
