mod files;
mod games;
mod notation;
mod scoring;

use super::board::{self, History};
use super::state::{ChessState, Goal};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

fn game_at(fen: &str) -> ChessState {
    ChessState::new(
        History::starting_at(board::parse_fen(fen).unwrap()),
        Goal::Game,
    )
}
