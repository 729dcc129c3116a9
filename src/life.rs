//! Scores and simulates Game of Life boards, exactly as a Life task does.
//!
//! A board's score is the step at which one of its states first comes again.
//!
//! ```
//! use evalrun::life::{Board, Settings, Topology, evaluate_board};
//!
//! let mut settings = Settings::default();
//! (settings.rows, settings.cols) = (3, 3);
//! settings.topology = Topology::Bounded;
//! settings.rule = "B3/S23".parse()?;
//!
//! let blinker: Board = "010/010/010".parse()?;
//! let evaluation = evaluate_board(&blinker, &settings)?;
//! assert_eq!((evaluation.score, evaluation.period), (2, Some(2)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use crate::games::life::{
    Board, Evaluation, Rule, Settings, Topology, evaluate_board, evaluate_boards, simulate,
};
