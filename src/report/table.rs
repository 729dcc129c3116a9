//! One table, for a terminal or Markdown. Whatever its cells hold stays text in both.

use console::{Alignment, measure_text_width, pad_str};

use super::legend::Explanation;
use crate::base::text::one_line;

/// The columns of a terminal that a table should fit.
pub(super) const WIDTH: usize = 100;
pub(super) const GAP: &str = "  ";
/// Optional columns give way to names up to this wide.
pub(super) const NAME_WIDTH: usize = 30;
const MIN_NAME_WIDTH: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Names the row. When there is no room for it, the rest of the row goes on the next line.
    Name,
    Text,
    Figure,
    /// A figure that a terminal leaves out when there is no room for it.
    Optional,
}

#[derive(Debug, Clone)]
struct Column {
    kind: Kind,
    /// The heading, and then a cell for each row.
    cells: Vec<String>,
    /// That of its widest cell, in a terminal.
    width: usize,
    explanation: Option<Explanation>,
}

impl Column {
    fn alignment(&self) -> Alignment {
        match self.kind {
            Kind::Name | Kind::Text => Alignment::Left,
            Kind::Figure | Kind::Optional => Alignment::Right,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Table {
    columns: Vec<Column>,
}

impl Table {
    /// A table from its rows, each with a cell for every column.
    pub fn of<const N: usize>(
        columns: [(Kind, &str); N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> Self {
        let rows: Vec<_> = rows.collect();
        let mut table = Self::default();
        for (place, (kind, heading)) in columns.into_iter().enumerate() {
            table.column(kind, heading, rows.iter().map(|row| row[place].clone()));
        }
        table
    }

    pub fn column(&mut self, kind: Kind, heading: &str, cells: impl IntoIterator<Item = String>) {
        let cells = std::iter::once(heading.to_owned()).chain(cells);
        let cells: Vec<String> = cells.map(|cell| one_line(&cell).into_owned()).collect();
        let widths = cells.iter().map(|cell| measure_text_width(cell));
        let width = widths.max().unwrap_or(0);
        self.columns.push(Column {
            kind,
            cells,
            width,
            explanation: None,
        });
    }

    /// Says what the last column means in `task`, for the legend.
    pub fn explain(&mut self, task: &str, meaning: &str) {
        if let Some(column) = self.columns.last_mut() {
            column.explanation = Some(Explanation {
                heading: column.cells[0].clone(),
                meaning: meaning.to_owned(),
                task: task.to_owned(),
            });
        }
    }

    pub(super) fn explanations(&self) -> impl Iterator<Item = &Explanation> {
        self.columns.iter().flat_map(|column| &column.explanation)
    }

    /// Those of the columns that a terminal has room for.
    pub(super) fn fitting_explanations(&self) -> impl Iterator<Item = &Explanation> {
        let (columns, _) = self.fitted();
        columns.into_iter().flat_map(|column| &column.explanation)
    }

    /// Indented lines for a terminal.
    pub fn text(&self) -> String {
        let (columns, name_width) = self.fitted();
        let mut text = String::new();
        for index in 0..self.height() {
            let mut line = String::new();
            let mut end = 0;
            for column in &columns {
                let cell = &column.cells[index];
                let width = match column.kind {
                    Kind::Name => column.width.min(name_width),
                    _ => column.width,
                };
                line += GAP;
                line += &pad_str(cell, width, column.alignment(), None);
                end += GAP.len() + width;
                if measure_text_width(cell) > width {
                    line += &format!("\n{:end$}", "");
                }
            }
            text += line.trim_end();
            text.push('\n');
        }
        text
    }

    pub fn markdown(&self) -> String {
        let line = |cell: &dyn Fn(&Column) -> String| {
            let cells: Vec<String> = self.columns.iter().map(cell).collect();
            format!("| {} |\n", cells.join(" | "))
        };
        let row = |index: usize| line(&|column| markdown(&column.cells[index]));
        let rule = line(&|column| match column.alignment() {
            Alignment::Right => "---:".to_owned(),
            _ => "---".to_owned(),
        });
        let mut text = row(0) + &rule;
        text.extend((1..self.height()).map(row));
        text
    }

    fn height(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// The columns that a terminal shows, and the width that they leave for the names.
    fn fitted(&self) -> (Vec<&Column>, usize) {
        let mut columns: Vec<&Column> = self.columns.iter().collect();
        let Some(names) = self.columns.iter().find(|it| it.kind == Kind::Name) else {
            return (columns, 0);
        };
        let room = |columns: &[&Column]| {
            let taken: usize = columns.iter().map(|it| GAP.len() + it.width).sum();
            (WIDTH + names.width).saturating_sub(taken)
        };
        while room(&columns) < names.width.min(NAME_WIDTH)
            && let Some(last) = columns.iter().rposition(|it| it.kind == Kind::Optional)
        {
            columns.remove(last);
        }
        let name_width = room(&columns).max(MIN_NAME_WIDTH);
        (columns, name_width)
    }
}

/// Text that Markdown shows as it is, on one line.
pub fn markdown(text: &str) -> String {
    let text: Vec<char> = one_line(text).chars().collect();
    let mut escaped = String::new();
    for (index, &c) in text.iter().enumerate() {
        let beside = |index: usize| text.get(index).copied().unwrap_or(' ');
        let (before, after) = (beside(index.wrapping_sub(1)), beside(index + 1));
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // Inside a word, as in `legal_rate`, it means nothing.
            '_' if before.is_alphanumeric() && after.is_alphanumeric() => escaped.push(c),
            '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            ':' if after == '/' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A sentence for a terminal, indented and broken between words.
pub fn paragraph(text: &str) -> String {
    let mut lines = String::new();
    let mut line = " ".to_owned();
    let mut width = line.len();
    for word in one_line(text).split(' ') {
        let added = 1 + measure_text_width(word);
        if width + added > WIDTH && width > 3 {
            lines += &(line + "\n");
            line = "   ".to_owned();
            width = line.len();
        }
        line += &format!(" {word}");
        width += added;
    }
    lines + &line + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(name: &str) -> Table {
        let mut table = Table::default();
        table.column(Kind::Name, "player", [name.to_owned()]);
        table.column(Kind::Figure, "score", ["61.2".to_owned()]);
        for metric in 1..=9 {
            table.column(
                Kind::Optional,
                &format!("metric_{metric}"),
                ["1".to_owned()],
            );
        }
        table
    }

    #[test]
    fn a_wide_table_fits_the_terminal_and_keeps_names_whole() {
        for length in [1, 20, 45, 90] {
            let name = "n".repeat(length);
            let text = table(&name).text();
            assert!(text.lines().all(|line| line.len() <= WIDTH), "{text}");
            assert!(text.contains(&name) && text.contains("61.2") && text.contains("metric_3"));
        }
    }

    #[test]
    fn cells_stay_text() {
        let table = table("a|b\n<i>\x1b[2J [x](http://y) _z_");
        assert!(!table.text().contains('\x1b'));
        let row = r"| a\|b\\n&lt;i&gt;\\u{1b}\[2J \[x\](http\://y) \_z\_ | 61.2 |";
        assert!(table.markdown().lines().nth(2).unwrap().starts_with(row));
    }
}
