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
        let tables: String = self.tables.iter().map(|it| it.markdown() + "\n").collect();
        let (title, notes) = (markdown(&self.title), Self::list(&self.notes));
        format!("### {title}\n\n{tables}{notes}")
    }

    /// Some sections and their legend, for a terminal.
    pub fn all_text(sections: &[Self]) -> String {
        let tables = sections.iter().flat_map(|section| &section.tables);
        let legend = legend(tables.flat_map(Table::fitting_explanations).collect());
        Vec::from_iter(sections.iter().chain(&legend).map(Self::text)).join("\n")
    }

    /// Some sections and their legend, as Markdown.
    pub fn all_markdown(sections: &[Self]) -> String {
        let tables = sections.iter().flat_map(|section| &section.tables);
        let legend = legend(tables.flat_map(Table::explanations).collect());
        sections.iter().chain(&legend).map(Self::markdown).collect()
    }

    /// A Markdown list and the empty line that ends it; nothing when there are no items.
    pub fn list(items: &[String]) -> String {
        let lines: String = items
            .iter()
            .map(|it| format!("- {}\n", markdown(it)))
            .collect();
        if items.is_empty() {
            lines
        } else {
            lines + "\n"
        }
    }
}
