//! Findings as text, for terminals, Markdown, spreadsheets and CI.

mod figures;
mod summary;
mod table;

pub use summary::summary;
