//! Findings as text, for terminals, Markdown, spreadsheets and CI.

mod figures;
mod junit;
mod section;
mod summary;
mod table;
mod verdicts;

pub use junit::junit;
pub use summary::summary;
pub use verdicts::{changes, gate_markdown, gate_text};
