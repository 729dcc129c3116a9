//! Tests that use the binary as a person would. They are one target, so that they link once.

mod chess;
mod chess_stockfish;
mod command_line;
mod life;
mod life_tools;
mod support;
