//! A title with its tables and notes.

use super::table::{Table, markdown, paragraph};
use crate::base::text::one_line;

pub struct Section {
    pub title: String,
    pub tables: Vec<Table>,
    pub notes: Vec<String>,
}

impl Section {
    pub fn text(&self) -> String {
        let tables: Vec<String> = self.tables.iter().map(Table::text).collect();
        let notes: String = self.notes.iter().map(|note| paragraph(note)).collect();
        format!("{}\n{}{notes}", one_line(&self.title), tables.join("\n"))
    }

    pub fn markdown(&self) -> String {
        let tables: String = self
            .tables
            .iter()
            .map(|table| table.markdown() + "\n")
            .collect();
        format!(
            "### {}\n\n{tables}{}",
            markdown(&self.title),
            Self::list(&self.notes)
        )
    }

    /// A Markdown list and the empty line that ends it; nothing when there are no items.
    pub fn list(items: &[String]) -> String {
        let lines = items.iter().map(|item| format!("- {}\n", markdown(item)));
        lines
            .chain(items.first().map(|_| "\n".to_owned()))
            .collect()
    }
}
