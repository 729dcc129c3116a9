//! Findings as text, for terminals, Markdown, spreadsheets, CI and browsers.

mod experiment;
pub mod figures;
mod gate_text;
mod junit;
mod leaderboard;
mod legend;
mod markdown;
mod mistakes;
mod opponents;
mod outcome;
mod overall;
pub mod page;
mod reasons;
pub mod search;
mod section;
mod spreadsheet;
mod summary;
pub mod table;
mod verdicts;

pub use experiment::{experiment_markdown, experiment_text};
pub use gate_text::{changes, gate_text};
pub use junit::junit;
pub use leaderboard::{Columns, leaderboard};
pub use markdown::gate_markdown;
pub use section::Section;
pub use spreadsheet::{csv, csv_line};
pub use summary::summary;
pub use table::{Kind, Table};
