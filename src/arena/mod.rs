//! The arena: agents play each other, or a built-in level, over MCP. `docs/reference/arena.md` describes it.
//!
//! Tools and pages send calls to the [`Handle`], whose task owns the `Arena` and its database. Moves
//! are ruled on by the runner's own referee, and a finished game is judged as any episode is.

mod error;
mod export;
mod handle;
mod limits;
mod mcp;
mod name;
mod open_game;
mod pages;
mod player;
mod rating;
mod record;
mod server;
mod state;
mod store;
#[cfg(test)]
mod tests;
mod view;

use std::time::Duration;

pub use export::export;
pub use handle::Handle;
pub use record::GameSettings;
pub use server::{PublicUrl, serve};

/// How one arena runs. A game keeps the settings and the move time that it began with.
#[derive(Debug, Clone)]
pub struct Config {
    pub settings: GameSettings,
    /// From the first reading of a position.
    pub move_time: Duration,
    /// How long a position may go unread.
    pub absence: Duration,
    pub open_games: usize,
    pub accounts_per_hour: usize,
}
