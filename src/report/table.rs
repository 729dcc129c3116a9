//! One table, for a terminal or Markdown. Whatever its cells hold stays text in both.

use console::{Alignment, measure_text_width, pad_str};

use super::legend::Explanation;
use crate::base::text::one_line;

/// The columns of a terminal that a table should fit.
const WIDTH: usize = 100;
const GAP: &str = "  ";
/// Optional columns give way to names up to this wide.
const NAME_WIDTH: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Names the row. When there is no room for it, the rest of the row goes on the next line.
    Name,
    Text,
    Figure,
    /// A figure that a terminal leaves out when there is no room for it.
    Optional,
}

#[derive(Debug, Clone, Default)]
pub struct Table {
    /// Each with its heading as its first cell.
    columns: Vec<(Kind, Vec<String>)>,
    explanations: Vec<Explanation>,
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
        let cells = cells.map(|cell| one_line(&cell).into_owned());
        self.columns.push((kind, cells.collect()));
    }

    /// Says what the last column means in `task`, for the legend.
    pub fn explain(&mut self, task: &str, meaning: &str) {
        let explanation = self.columns.last().map(|(_, cells)| Explanation {
            heading: cells[0].clone(),
            meaning: meaning.to_owned(),
            task: task.to_owned(),
        });
        self.explanations.extend(explanation);
    }

    pub(super) fn explanations(&self) -> impl Iterator<Item = &Explanation> {
        self.explanations.iter()
    }

    /// Whether a terminal has room for the column.
    pub(super) fn fits(&self, heading: &str) -> bool {
        self.fitted().iter().any(|column| column.2[0] == heading)
    }

    /// Indented lines for a terminal.
    pub fn text(&self) -> String {
        let columns = self.fitted();
        let mut text = String::new();
        for index in 0..self.height() {
            let (mut line, mut end) = (String::new(), 0);
            for &(kind, width, cells) in &columns {
                let side = match kind {
                    Kind::Name | Kind::Text => Alignment::Left,
                    Kind::Figure | Kind::Optional => Alignment::Right,
                };
                line += GAP;
                line += &pad_str(&cells[index], width, side, None);
                end += GAP.len() + width;
                if measure_text_width(&cells[index]) > width {
                    line += &format!("\n{:end$}", "");
                }
            }
            text += line.trim_end();
            text.push('\n');
        }
        text
    }

    pub fn markdown(&self) -> String {
        let line = |cell: &dyn Fn(Kind, &[String]) -> String| {
            let cells: Vec<_> =
                (self.columns.iter().map(|(kind, cells)| cell(*kind, cells))).collect();
            format!("| {} |\n", cells.join(" | "))
        };
        let row = |index: usize| line(&|_, cells| markdown(&cells[index]));
        let rule = line(&|kind, _| match kind {
            Kind::Name | Kind::Text => "---".to_owned(),
            Kind::Figure | Kind::Optional => "---:".to_owned(),
        });
        [row(0), rule]
            .into_iter()
            .chain((1..self.height()).map(row))
            .collect()
    }

    fn height(&self) -> usize {
        self.columns.first().map_or(0, |(_, cells)| cells.len())
    }

    /// The columns that a terminal shows, with their widths.
    fn fitted(&self) -> Vec<(Kind, usize, &[String])> {
        let mut columns: Vec<(Kind, usize, &[String])> = (self.columns.iter())
            .map(|(kind, cells)| {
                let width = cells.iter().map(|cell| measure_text_width(cell)).max();
                (*kind, width.unwrap_or(0), cells.as_slice())
            })
            .collect();
        let Some(name) = columns.iter().position(|column| column.0 == Kind::Name) else {
            return columns;
        };
        let whole_name = columns[name].1;
        let room = |columns: &[(Kind, usize, &[String])]| {
            let taken: usize = columns.iter().map(|column| GAP.len() + column.1).sum();
            (WIDTH + whole_name).saturating_sub(taken)
        };
        while room(&columns) < whole_name.min(NAME_WIDTH) {
            match columns
                .iter()
                .rposition(|column| column.0 == Kind::Optional)
            {
                Some(last) => columns.remove(last),
                None => break,
            };
        }
        columns[name].1 = whole_name.min(room(&columns).max(8));
        columns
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
    let (mut line, mut width) = (" ".to_owned(), 1);
    for word in one_line(text).split(' ') {
        let added = 1 + measure_text_width(word);
        if width + added > WIDTH && width > 3 {
            lines += &(line + "\n");
            (line, width) = ("   ".to_owned(), 3);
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
