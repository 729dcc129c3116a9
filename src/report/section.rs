//! A title with its tables and notes.

use super::legend::legend;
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

    /// Some sections and their legend, for a terminal.
    pub fn all_text(sections: &[Self]) -> String {
        let tables = sections.iter().flat_map(|section| &section.tables);
        let shown =
            tables.flat_map(|table| table.explanations().filter(|it| table.fits(&it.heading)));
        let legend = legend(&Vec::from_iter(shown));
        Vec::from_iter(sections.iter().chain(&legend).map(Self::text)).join("\n")
    }

    /// Some sections and their legend, as Markdown.
    pub fn all_markdown(sections: &[Self]) -> String {
        let tables = sections.iter().flat_map(|section| &section.tables);
        let legend = legend(&Vec::from_iter(tables.flat_map(Table::explanations)));
        sections.iter().chain(&legend).map(Self::markdown).collect()
    }

    /// A Markdown list and the empty line that ends it; nothing when there are no items.
    pub fn list(items: &[String]) -> String {
        let lines = items.iter().map(|item| format!("- {}\n", markdown(item)));
        lines
            .chain(items.first().map(|_| "\n".to_owned()))
            .collect()
    }
}
