//! Run-length encoded patterns, as LifeWiki and Golly write them.

use super::{NumberedLine, Pattern, is_comment, padded, unexpected};
use crate::base::{InputError, text};
use crate::games::life::board::too_large;
use crate::games::life::settings::MAX_SIDE;
use crate::games::life::{Rule, Topology};

/// Whether a line shows that its file is RLE.
pub fn is_sign(line: &str) -> bool {
    is_header(line) || line.contains('$')
}

fn is_header(line: &str) -> bool {
    (line.strip_prefix(['x', 'X'])).is_some_and(|rest| rest.trim_start().starts_with('='))
}

#[derive(Default)]
struct Reader {
    width: usize,
    height: usize,
    rule: Option<Rule>,
    topology: Option<Topology>,
    size: Option<(usize, usize)>,
    rows: Vec<Vec<bool>>,
    row: Vec<bool>,
    /// The number before the next mark; 0 when there is none.
    run: usize,
    has_ended: bool,
}

pub fn parse(lines: &[NumberedLine<'_>]) -> Result<Pattern, InputError> {
    let mut reader = Reader::default();
    for (number, line) in lines {
        reader.line(line).map_err(|error| error.at_line(*number))?;
    }
    let mut rows = reader.rows;
    rows.extend(Some(reader.row).filter(|row| !row.is_empty()));
    let has_every_row = reader.height > 0 && rows.len() >= reader.height && reader.run == 0;
    if !reader.has_ended && !has_every_row {
        return Err(InputError::new(
            "the RLE pattern does not end with `!`, and rows may be missing",
        )
        .help("check that the file is whole"));
    }
    rows.resize(rows.len().max(reader.height).max(1), Vec::new());
    Ok(Pattern {
        rule: reader.rule,
        topology: reader.topology,
        size: reader.size,
        ..Pattern::new(padded(rows, reader.width.max(1))?, false)
    })
}

impl Reader {
    fn line(&mut self, line: &str) -> Result<(), InputError> {
        match line.strip_prefix("#r ") {
            _ if self.has_ended && is_header(line) => {
                Err(InputError::new("a second pattern begins here")
                    .help("keep one pattern in a file"))
            }
            // The format leaves what follows the end free for comments.
            _ if self.has_ended => Ok(()),
            Some(rule) => self.set_rule(rule),
            None if is_header(line) => self.header(line),
            None if is_comment(line) && line != "!" => Ok(()),
            None => line.chars().try_for_each(|mark| self.mark(mark)),
        }
    }

    /// `x = 3, y = 3, rule = B3/S23`
    fn header(&mut self, line: &str) -> Result<(), InputError> {
        let line = line.to_ascii_lowercase().replace([' ', '\t'], "");
        let (size, rule) = match line.split_once("rule=") {
            Some((size, rule)) => (size, Some(rule)),
            None => (line.as_str(), None),
        };
        let sides = (size.strip_prefix("x="))
            .and_then(|sides| sides.trim_end_matches(',').split_once("y="))
            .and_then(|(x, y)| Some((x.trim_end_matches(',').parse().ok()?, y.parse().ok()?)));
        (self.width, self.height) = sides.ok_or_else(|| {
            InputError::new("the RLE header cannot be read")
                .help("write it as in `x = 3, y = 3, rule = B3/S23`")
        })?;
        if self.width.max(self.height) > MAX_SIDE {
            return Err(too_large());
        }
        rule.map_or(Ok(()), |rule| self.set_rule(rule))
    }

    /// A rule, perhaps with Golly's board: `:T30,20` is a torus 30 wide, and `:P30,20` a plane.
    fn set_rule(&mut self, written: &str) -> Result<(), InputError> {
        let written = written.to_ascii_uppercase();
        let (rule, board) = written.split_once(':').unwrap_or((&written, ""));
        self.rule = Some(if rule == "LIFE" {
            Rule::CONWAY
        } else {
            rule.parse()?
        });
        if board.is_empty() {
            return Ok(());
        }
        let (topology, size) = golly_board(board).ok_or_else(|| {
            InputError::new(format!("`:{}` is not supported", text::excerpt(board, 40)))
                .help("use a torus such as `:T30,20`, or a bounded board such as `:P30,20`")
        })?;
        (self.topology, self.size) = (Some(topology), Some(size));
        Ok(())
    }

    fn mark(&mut self, mark: char) -> Result<(), InputError> {
        if self.has_ended || mark.is_whitespace() {
            return Ok(());
        }
        if let Some(digit) = mark.to_digit(10) {
            self.run = self.run * 10 + digit as usize;
        } else {
            let run = std::mem::take(&mut self.run).max(1);
            match mark.to_ascii_lowercase() {
                'b' | '.' => self.row.extend(std::iter::repeat_n(false, run)),
                'o' => self.row.extend(std::iter::repeat_n(true, run)),
                '$' => (0..run).for_each(|_| self.rows.push(std::mem::take(&mut self.row))),
                '!' => self.has_ended = true,
                _ => {
                    let help = "RLE has `b` for a dead cell, `o` for a live one and `$` after a \
                                row; a comment begins with `#`";
                    return Err(unexpected(mark).help(help));
                }
            }
        }
        match self.run.max(self.row.len()).max(self.rows.len()) {
            ..=MAX_SIDE => Ok(()),
            _ => Err(too_large()),
        }
    }
}

/// The topology, and the rows and columns.
fn golly_board(written: &str) -> Option<(Topology, (usize, usize))> {
    let (topology, sides) = match written.split_at_checked(1)? {
        ("T", sides) => (Topology::Toroidal, sides),
        ("P", sides) => (Topology::Bounded, sides),
        _ => return None,
    };
    let (cols, rows) = sides.split_once(',').unwrap_or((sides, sides));
    let side = |side: &str| side.parse().ok().filter(|side| *side > 0);
    Some((topology, (side(rows)?, side(cols)?)))
}
