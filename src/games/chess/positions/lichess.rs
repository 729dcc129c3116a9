//! The rows of the Lichess puzzle database, and of tables like it.

use shakmaty::Position;

use super::lines::{SEPARATORS, split, unquoted};
use super::selection::Selection;
use super::{Answer, TestPosition};
use crate::base::{InputError, text};
use crate::games::chess::{board, notation};

/// The length of a Lichess id. A spreadsheet drops the leading zeros of one that is all digits.
const ID_LENGTH: usize = 5;

/// Where each column stands. A table without `Moves` is a list of positions.
#[derive(Debug, Clone, Copy)]
pub struct Columns {
    separator: u8,
    fen: usize,
    id: Option<usize>,
    moves: Option<usize>,
    rating: Option<usize>,
    themes: Option<usize>,
}

impl Columns {
    /// The columns that the header `line` names.
    pub fn with_header(line: &str) -> Option<Self> {
        let with_separator = |separator| {
            let letters = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "");
            let names = split(line, separator).map(|name| letters(name).to_lowercase());
            let names: Vec<String> = names.collect();
            let column = |known: &[&str]| names.iter().position(|it| known.contains(&it.as_str()));
            Some(Self {
                separator,
                fen: column(&["fen"])?,
                id: column(&["puzzleid", "id"]),
                moves: column(&["moves"]),
                rating: column(&["rating"]),
                themes: column(&["themes", "categories", "category"]),
            })
        };
        SEPARATORS.into_iter().find_map(with_separator)
    }

    /// The columns of `line`, if it is a row in Lichess's own layout.
    pub fn with_row(line: &str) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| {
            let fen = split(line, separator).position(looks_like_fen)?;
            let id = fen.checked_sub(1)?;
            Some(Self {
                separator,
                fen,
                id: Some(id),
                moves: Some(fen + 1),
                rating: Some(fen + 2),
                themes: Some(fen + 6),
            })
        })
    }

    pub fn is_one_cell(self, line: &str) -> bool {
        split(line, self.separator)
            .filter(|cell| !unquoted(cell).is_empty())
            .count()
            == 1
    }

    /// Checks a whole row, and offers its entry to the selection.
    pub fn read(
        self,
        number: usize,
        line: &str,
        selection: &mut Selection<'_>,
    ) -> Result<(), InputError> {
        let columns = [
            Some(self.fen),
            self.id,
            self.moves,
            self.rating,
            self.themes,
        ];
        let mut cells = [""; 5];
        let needed = columns.into_iter().flatten().max().unwrap_or(0) + 1;
        for (index, cell) in split(line, self.separator).take(needed).enumerate() {
            if let Some(place) = columns.iter().position(|column| *column == Some(index)) {
                cells[place] = unquoted(cell);
            }
        }
        let [fen, id, moves, rating, themes] = cells;
        // Files that were joined repeat their header.
        if fen.eq_ignore_ascii_case("fen") {
            return Ok(());
        }
        if fen.is_empty() {
            return Err(
                InputError::new("the row has no FEN").help("remove the row, or open it with `#`")
            );
        }
        let is_number = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit());
        let id = if is_number && self.moves.is_some() {
            format!("{id:0>ID_LENGTH$}")
        } else {
            id.to_owned()
        };
        let mut entry = TestPosition::new(Some(id), board::parse_fen(fen)?)?;
        if self.moves.is_some() {
            entry.answer = Some(puzzle(&entry, moves, read_rating(rating)?)?);
        }
        let themes = themes.split(|c: char| c.is_whitespace() || c == ',');
        let themes = themes.filter(|theme| !theme.is_empty());
        entry.categories = themes.map(str::to_owned).collect();
        selection.offer(number, entry)
    }
}

pub fn looks_like_fen(text: &str) -> bool {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    first_word.matches('/').count() >= 5 && !first_word.contains(':')
}

fn puzzle(entry: &TestPosition, moves: &str, rating: Option<u32>) -> Result<Answer, InputError> {
    let mut position = entry.position.clone();
    let mut line = Vec::new();
    for written in moves.split_whitespace() {
        let played = match board::legal(&position, written) {
            Some(played) => played,
            None => notation::resolve(&position, written)
                .map_err(|illegal| InputError::new(illegal.0).under("Moves"))?,
        };
        position.play_unchecked(played);
        line.push(played);
    }
    if line.is_empty() || line.len() % 2 == 1 {
        let moves = text::counted(line.len(), "move");
        return Err(InputError::new(format!("`Moves` holds {moves}")).help(
            "a puzzle begins with the opponent's move and ends with the solver's, so the number is even",
        ));
    }
    Ok(Answer::Puzzle { line, rating })
}

/// A rating is whole, so the marks in `1,493`, `1.493` and `1493.00` are not ambiguous.
fn read_rating(cell: &str) -> Result<Option<u32>, InputError> {
    if cell.is_empty() {
        return Ok(None);
    }
    let respelled = || {
        if cell.contains("E+") {
            let number: f64 = cell.replace(',', ".").parse().ok()?;
            return (number >= 0.0 && number.fract() == 0.0).then_some(number as u32);
        }
        let whole = match cell.rsplit_once(['.', ',']) {
            Some((whole, "0" | "00")) => whole,
            _ => cell,
        };
        let mut groups = whole.split(|c: char| ",.'’".contains(c) || c.is_whitespace());
        match (groups.next()?, groups.next(), groups.next()) {
            (digits, None, _) => digits.parse().ok(),
            (thousands, Some(rest), None) if rest.len() == 3 => {
                format!("{thousands}{rest}").parse().ok()
            }
            _ => None,
        }
    };
    let rating = cell
        .parse()
        .ok()
        .or_else(respelled)
        .filter(|rating| *rating <= 5000);
    rating.map(Some).ok_or_else(|| {
        InputError::new(format!(
            "the rating `{}` is not a whole number up to 5000",
            text::excerpt(cell, 40)
        ))
    })
}
