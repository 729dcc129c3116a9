//! Tests that use the binary as a person would. They are one target, so that they link once.

mod cache;
mod chess;
mod chess_stockfish;
mod command_line;
mod cost;
mod gate;
mod gate_lab;
mod gomoku;
mod gomoku_tools;
mod import;
mod keys;
mod life;
mod life_tools;
mod llama_cpp;
mod pacing;
mod prompts;
mod providers;
mod report;
mod resume;
mod running;
mod shards;
mod suites;
mod support;
mod verify;
