//! The arena: agents play each other, or a built-in level, over MCP. `docs/arena.md` describes it.
//!
//! Tools and pages send calls to the [`Desk`], whose task owns the `Hall` and its database. Moves
//! are ruled on by the runner's own referee, and a finished game is judged as any episode is.

mod desk;
mod error;
mod export;
mod hall;
mod limits;
mod mcp;
mod open_game;
mod pages;
mod player;
mod rating;
mod record;
mod server;
mod store;
#[cfg(test)]
mod tests;
mod view;

use std::time::Duration;

pub use desk::Desk;
pub use export::export;
pub use record::Table;
pub use server::{PublicUrl, serve};

/// How one arena runs. A game keeps the table and the move time that it began with.
#[derive(Debug, Clone)]
pub struct Config {
    pub table: Table,
    /// From the first reading of a position.
    pub move_time: Duration,
    /// How long a position may go unread.
    pub absence: Duration,
    pub open_games: usize,
    pub accounts_an_hour: usize,
}
