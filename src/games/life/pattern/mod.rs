//! Pattern files: JSON, rows of digits, RLE, plaintext and Life 1.06. The content tells which it is.

mod coordinates;
mod rle;

use serde_json::Value;

use super::settings::MAX_SIDE;
use super::{Board, Rule, Topology, notation};
use crate::base::{InputError, text};

/// A line's number, from 1, and its text without the space around it.
type NumberedLine<'t> = (usize, &'t str);

/// What a file holds. Each setting is `None` unless the file states it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern {
    pub cells: Board,
    /// Whether the cells are a whole board, as JSON and digits are, or a figure to put on one.
    pub is_whole: bool,
    pub rule: Option<Rule>,
    pub topology: Option<Topology>,
    /// The rows and columns of the board to put it on.
    pub size: Option<(usize, usize)>,
}

impl Pattern {
    fn new(cells: Board, is_whole: bool) -> Self {
        Self {
            cells,
            is_whole,
            rule: None,
            topology: None,
            size: None,
        }
    }

    pub fn parse(text: &str) -> Result<Self, InputError> {
        let text = text::with_unix_line_ends(text);
        let lines: Vec<NumberedLine<'_>> = (1..).zip(text.lines().map(str::trim)).collect();
        let header = |start: &str| {
            lines
                .iter()
                .find(|(_, line)| line.to_lowercase().starts_with(start))
        };
        for (start, format) in [("[m2]", "macrocell"), ("#life 1.05", "Life 1.05")] {
            if let Some((number, _)) = header(start) {
                return Err(InputError::new(format!("{format} files are not read"))
                    .help("save the pattern as RLE or plaintext")
                    .at_line(*number));
            }
        }
        if header("#life 1.06").is_some() {
            return Ok(Self::new(coordinates::parse(&lines)?, false));
        }
        let mut content = lines.iter().filter(|(_, line)| is_content(line));
        let Some((_, first)) = content.clone().next() else {
            return Err(InputError::new("holds no board")
                .help("give JSON such as {\"board\": [[0,1],[1,0]]}, RLE or plaintext"));
        };
        if first.starts_with(['{', '[', '"']) {
            Ok(Self::new(json(&lines)?, true))
        } else if first.ends_with('!') || content.any(|(_, line)| rle::is_sign(line)) {
            rle::parse(&lines)
        } else if first.starts_with(|c: char| c.is_ascii_digit()) {
            Ok(Self::new(digits(&lines)?, true))
        } else {
            Ok(Self::new(plaintext(&lines)?, false))
        }
    }

    /// The cells in the middle of a board of this size.
    pub fn centred(&self, rows: usize, cols: usize) -> Result<Board, InputError> {
        let (height, width) = (self.cells.rows(), self.cells.cols());
        if height > rows || width > cols {
            let message = format!(
                "a pattern of {height} by {width} cells does not fit on a board of {rows} by {cols}"
            );
            let help = format!("it needs at least --rows {height} --cols {width}");
            return Err(InputError::new(message).help(help));
        }
        let (top, left) = ((rows - height) / 2, (cols - width) / 2);
        Ok(Board::from_fn(rows, cols, |row, col| {
            (self.cells).is_alive(row.wrapping_sub(top), col.wrapping_sub(left))
        }))
    }
}

fn is_comment(line: &str) -> bool {
    // `#..#` is a row that is drawn with the wrong mark. It must not vanish.
    let is_drawing = line.contains('.') && line.chars().all(|c| matches!(c, '#' | '.'));
    !is_drawing && (line.starts_with(['#', '!']) || line.starts_with("//"))
}

fn is_content(line: &str) -> bool {
    !line.is_empty() && !is_comment(line)
}

fn json(lines: &[NumberedLine<'_>]) -> Result<Board, InputError> {
    // Comments become blank lines, so that an error's line is the file's.
    let kept = (lines.iter()).map(|(_, line)| if is_comment(line) { "" } else { line });
    let text = kept.collect::<Vec<_>>().join("\n");
    let value = match serde_json::from_str(&text) {
        Ok(Value::Object(entries)) => (entries.into_iter())
            .find_map(|(key, value)| key.eq_ignore_ascii_case("board").then_some(value))
            .ok_or_else(|| InputError::new("the JSON object has no key \"board\""))?,
        Ok(value) => value,
        Err(error) => return Err(InputError::new(format!("is not valid JSON: {error}"))),
    };
    let rows = match &value {
        Value::String(rows) => (rows.split(['/', '\n']).map(notation::row_of_marks))
            .collect::<Option<Vec<_>>>()
            .map(|rows| rows.join("/")),
        list => notation::from_json(list),
    };
    let rows = rows.ok_or_else(|| {
        InputError::new("the board is not a list of rows")
            .help("write each row as a list such as [0,1,0], or as a string such as \"010\"")
    })?;
    rows.parse()
}

/// Rows of `0` and `1`. A dead row is written out, so a blank line means nothing.
fn digits(lines: &[NumberedLine<'_>]) -> Result<Board, InputError> {
    let mut rows: Vec<Vec<bool>> = Vec::new();
    for (number, line) in lines.iter().filter(|(_, line)| is_content(line)) {
        for written in line.split('/') {
            let marks = written.chars().filter(|c| !" \t,;\"".contains(*c));
            let row = cells(marks, "0", "1").map_err(|error| error.at_line(*number))?;
            match rows.first() {
                _ if row.is_empty() => {}
                Some(first) if first.len() != row.len() => {
                    let cells = text::counted(row.len(), "cell");
                    let message =
                        format!("this row has {cells}, and the first has {}", first.len());
                    return Err(InputError::new(message).at_line(*number));
                }
                _ => rows.push(row),
            }
        }
    }
    Board::from_rows(rows)
}

/// Rows of `.` and `O`, whose last dead cells may be left out.
fn plaintext(lines: &[NumberedLine<'_>]) -> Result<Board, InputError> {
    let lines = lines.iter().copied().filter(|(_, line)| !is_comment(line));
    let mut lines: Vec<NumberedLine<'_>> = lines.skip_while(|(_, line)| line.is_empty()).collect();
    while lines.pop_if(|(_, line)| line.is_empty()).is_some() {}
    let mut rows = Vec::new();
    for (number, line) in &lines {
        for written in line.split('/') {
            let marks = written.chars().filter(|c| !c.is_whitespace());
            rows.push(cells(marks, ".", "Oo*Xx").map_err(|error| error.at_line(*number))?);
        }
    }
    check_blank_lines(&lines)?;
    padded(rows, 0)
}

/// In plaintext a blank line is a dead row. That is in doubt where the other dead cells are all
/// written out, or where a blank line follows every row.
fn check_blank_lines(lines: &[NumberedLine<'_>]) -> Result<(), InputError> {
    let Some((number, _)) = lines.iter().find(|(_, line)| line.is_empty()) else {
        return Ok(());
    };
    let writes_dead_cells = lines.iter().any(|(_, line)| line.ends_with('.'));
    let is_spaced = (lines.windows(2)).all(|pair| pair.iter().any(|(_, line)| line.is_empty()));
    if !writes_dead_cells && !is_spaced {
        return Ok(());
    }
    Err(
        InputError::new("a blank line inside the pattern may be a dead row, or only spacing")
            .help("put a `.` on it for a dead row, or delete it")
            .at_line(*number),
    )
}

fn cells(
    marks: impl Iterator<Item = char>,
    dead: &str,
    live: &str,
) -> Result<Vec<bool>, InputError> {
    let cell = |mark| match (dead.contains(mark), live.contains(mark)) {
        (false, false) => Err(unexpected(mark).help(format!(
            "write a dead cell as `{dead}` and a live one as `{}`, and begin a comment with `!`",
            &live[..1]
        ))),
        (_, is_live) => Ok(is_live),
    };
    marks.map(cell).collect()
}

fn unexpected(mark: char) -> InputError {
    let mark = mark.to_string();
    InputError::new(format!("`{}` is not a cell", text::one_line(&mark)))
}

/// The board of `rows`, each filled up with dead cells to the longest, and to `least_cols`.
fn padded(mut rows: Vec<Vec<bool>>, least_cols: usize) -> Result<Board, InputError> {
    let cols = rows.iter().map(Vec::len).fold(least_cols, usize::max);
    if rows.len().max(cols) > MAX_SIDE {
        return Err(super::board::too_large());
    }
    for row in &mut rows {
        row.resize(cols, false);
    }
    Board::from_rows(rows)
}

#[cfg(test)]
mod tests;
