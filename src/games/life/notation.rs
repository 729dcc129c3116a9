//! How replies write a board: nested lists, a list of strings, or rows of marks.
//!
//! Each becomes rows of digits joined by `/`. A cell that is neither 0 nor 1 stays another digit,
//! and rows stay as uneven as they were, so that the rules can say what is wrong.

use std::borrow::Cow;

use serde_json::Value;

const OTHER_CELL: char = '2';

/// The board at the very start of `text`, and the rest of the text.
pub fn leading(text: &str, rows: usize, cols: usize) -> Option<(String, &str)> {
    let mut lists = Lists::new(text);
    let (board, rest) = match lists.board() {
        Some(board) => (board, lists.rest),
        None => joined_rows(text, cols)?,
    };
    // A number in prose is no board, and nor is the first row of a broken list.
    let is_all_cells = board.len() == rows * cols && board.chars().all(|c| matches!(c, '0' | '1'));
    (board.contains('/') || is_all_cells).then_some((board, rest))
}

/// The board in a JSON list.
pub fn from_json(value: &Value) -> Option<String> {
    Lists::new(&serde_json::to_string(value).ok()?).board()
}

/// Puts each board that stands on several lines on one.
pub fn join_lines(text: &str, cols: usize) -> Cow<'_, str> {
    if !text.contains('\n') {
        return text.into();
    }
    join_rows(&join_lists(text), cols).into()
}

/// A row's cells as digits: `0110`, `0 1 1 0`, `0,1,1,0` or `.OO.`.
pub fn row_of_marks(text: &str) -> Option<String> {
    let is_digits = text.contains(|c: char| c.is_ascii_digit());
    let cell = |mark| match mark {
        '0'..='9' => Some(mark),
        '.' if !is_digits => Some('0'),
        'O' | 'o' | 'X' | 'x' | '#' | '*' if !is_digits => Some('1'),
        _ => None,
    };
    let marks = text.chars().filter(|c| !" \t,;|".contains(*c));
    (marks.map(cell).collect::<Option<String>>()).filter(|row| !row.is_empty())
}

/// `010/010/010` or `.O./.O./.O.`. It fails only within the first row, so seeking a board at each
/// place of a long text takes linear time.
fn joined_rows(text: &str, cols: usize) -> Option<(String, &str)> {
    let is_digits = text.starts_with(|c: char| c.is_ascii_digit());
    let is_mark = |c: char| {
        if is_digits {
            c.is_ascii_digit()
        } else {
            c == '.' || c == 'O'
        }
    };
    if !is_digits && !text.bytes().take(2 * cols + 2).any(|byte| byte == b'/') {
        return None;
    }
    let mut rows = Vec::new();
    let mut rest = text;
    let mut next_row = Some(text);
    while let Some(row) = next_row {
        let after = row.trim_start_matches(is_mark);
        let cells = row_of_marks(&row[..row.len() - after.len()]);
        let Some(cells) = cells.filter(|_| !after.starts_with(char::is_alphanumeric)) else {
            break;
        };
        rows.push(cells);
        rest = after;
        next_row = after
            .trim_start_matches(' ')
            .strip_prefix('/')
            .map(str::trim_start);
    }
    (is_digits || rows.len() > 1).then(|| (rows.join("/"), rest))
}

/// Reads lists as JSON, Python and NumPy write them. After a failure it stands where that was.
struct Lists<'t> {
    rest: &'t str,
    /// A comment runs to the end of its line, so only a list of several lines can have one.
    has_comments: bool,
}

impl<'t> Lists<'t> {
    fn new(rest: &'t str) -> Self {
        let has_comments = false;
        Self { rest, has_comments }
    }

    /// A list of rows, or a single row.
    fn board(&mut self) -> Option<String> {
        self.rest = self.rest.strip_prefix('[')?;
        self.skip_filling();
        if !self.rest.starts_with(['[', '(', '"', '\'']) {
            return self.cells();
        }
        let mut board = self.row()?;
        while !self.closes() {
            board.push('/');
            board += &self.row()?;
        }
        Some(board)
    }

    fn row(&mut self) -> Option<String> {
        match self.rest.strip_prefix(['[', '(']) {
            Some(inside) => {
                self.rest = inside;
                self.cells()
            }
            None => row_of_marks(self.quoted()?),
        }
    }

    /// The cells up to the end of their list.
    fn cells(&mut self) -> Option<String> {
        let mut row = String::new();
        while !self.closes() {
            match self.quoted() {
                Some(marks) => row += &row_of_marks(marks)?,
                None => row.push(self.cell()?),
            }
        }
        Some(row)
    }

    fn cell(&mut self) -> Option<char> {
        let word = self.take_while(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'));
        Some(match word {
            "0" | "0.0" | "false" | "False" => '0',
            "1" | "1.0" | "true" | "True" => '1',
            "null" | "None" => OTHER_CELL,
            _ => word.parse::<f64>().ok().map(|_| OTHER_CELL)?,
        })
    }

    fn quoted(&mut self) -> Option<&'t str> {
        self.rest = self.rest.strip_prefix(['"', '\''])?;
        let inside = self.take_while(|c| !matches!(c, '"' | '\'' | '\n' | '['));
        self.rest = self.rest.strip_prefix(['"', '\''])?;
        Some(inside)
    }

    fn closes(&mut self) -> bool {
        self.skip_filling();
        let after = self.rest.strip_prefix([']', ')']);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    /// Skips spaces, commas and comments.
    fn skip_filling(&mut self) {
        self.take_while(|c| c.is_whitespace() || c == ',');
        while self.has_comments && (self.rest.starts_with("//") || self.rest.starts_with('#')) {
            self.take_while(|c| c != '\n');
            self.take_while(|c| c.is_whitespace() || c == ',');
        }
    }

    fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'t str {
        let (text, rest) = (self.rest, self.rest.trim_start_matches(is_taken));
        self.rest = rest;
        &text[..text.len() - rest.len()]
    }
}

/// Replaces each list over several lines by a string, so that JSON around it stays JSON.
fn join_lists(mut text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    while let Some(start) = text.find('[') {
        let mut lists = Lists::new(&text[start..]);
        lists.has_comments = true;
        let board = lists.board();
        let (read, rest) = text.split_at(text.len() - lists.rest.len());
        match board.filter(|_| read[start..].contains('\n')) {
            Some(board) => joined.extend([&read[..start], "\"", &board, "\""]),
            None => joined += read,
        }
        text = rest;
    }
    joined + text
}

/// Joins neighbouring lines that are rows. The first may follow a label or a tag, and the last
/// may be followed by a tag.
fn join_rows(text: &str, cols: usize) -> String {
    let mut joined = String::with_capacity(text.len());
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let (label, first) = line.split_at(line.rfind([':', '>', '{']).map_or(0, |at| at + 1));
        let opening = (row_on_line(line, cols).map(|row| ("", row)))
            .or_else(|| Some((label, full_row(first, cols)?)));
        let Some((label, mut board)) = opening else {
            joined.extend([line, "\n"]);
            continue;
        };
        let mut tag = "";
        while let Some(next) = lines.peek().filter(|_| tag.is_empty()) {
            let (last, after) = next.split_at(next.find(['<', '}']).unwrap_or(next.len()));
            let Some(row) = row_on_line(last, cols) else {
                break;
            };
            board.extend(["/", &row]);
            tag = after;
            lines.next();
        }
        if board.contains('/') {
            joined.extend([label, &board, tag, "\n"])
        } else {
            joined.extend([line, "\n"])
        }
    }
    joined
}

fn full_row(text: &str, cols: usize) -> Option<String> {
    row_on_line(text, cols).filter(|row| row.len() == cols)
}

/// The row that a line holds, perhaps in brackets or quotes, or after "Row 3:".
fn row_on_line(line: &str, cols: usize) -> Option<String> {
    let is_row_label = |label: &str| {
        let word = label.trim_end_matches(|c: char| c.is_ascii_digit());
        word.trim().eq_ignore_ascii_case("row")
    };
    let labelled = line
        .split_once(':')
        .filter(|(label, _)| is_row_label(label));
    let marks = labelled.map_or(line, |(_, marks)| marks);
    let marks = marks.trim_matches(|c| " \t[]()\"'`,".contains(c));
    // Dots and stars are also ellipses and rules, so they must fill a row exactly.
    let is_digits = marks.contains(|c: char| c.is_ascii_digit());
    row_of_marks(marks).filter(|row| row.len() == cols || is_digits && row.len() > 1)
}
