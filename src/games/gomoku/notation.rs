//! The two ways of writing a point.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::point::Point;
use crate::base::text;
use crate::play::{Illegal, Notation};

const COLUMN_LABELS: [&str; 3] = ["column", "col", "x"];
const ROW_LABELS: [&str; 2] = ["row", "y"];

/// How points are written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Coordinates {
    /// `x,y`: the column from the left and the row from the top, both from 1.
    #[default]
    Xy,
    /// `H8`: a column letter from the left, with I, and the row from the bottom.
    Letters,
}

impl Coordinates {
    pub fn write(self, point: Point, size: usize) -> String {
        let row = self.row_number(point.y(), size).to_string();
        self.joined(&self.column_name(point.x()), &row)
    }

    pub fn column_name(self, x: usize) -> String {
        match self {
            Self::Xy => (x + 1).to_string(),
            Self::Letters => char::from(b'A' + x as u8).to_string(),
        }
    }

    pub fn row_number(self, y: usize, size: usize) -> usize {
        match self {
            Self::Xy => y + 1,
            Self::Letters => size - y,
        }
    }

    /// The point that `text` names, with nothing around it.
    pub fn point(self, text: &str, size: usize) -> Result<Point, Illegal> {
        let shown = || text::excerpt(text, 40);
        let Some((column, row, "")) = self.parts(text.trim()) else {
            return Err(Illegal(format!("`{}` is not {}", shown(), self.form())));
        };
        let number = |text: &str| text.parse::<i32>().map_or(-1, i64::from);
        let (x, y) = match self {
            Self::Xy => (number(column) - 1, number(row) - 1),
            Self::Letters => {
                let letter = column.as_bytes()[0].to_ascii_uppercase();
                (i64::from(letter - b'A'), size as i64 - number(row))
            }
        };
        Point::within(x, y, size).ok_or_else(|| {
            let (first, last) = (self.column_name(0), self.column_name(size - 1));
            Illegal(format!(
                "{} is off the board: columns run from {first} to {last} and rows from 1 to {size}",
                shown()
            ))
        })
    }

    fn joined(self, column: &str, row: &str) -> String {
        match self {
            Self::Xy => format!("{column},{row}"),
            Self::Letters => format!("{}{row}", column.to_ascii_uppercase()),
        }
    }

    /// The column and the row at the start of `text`, and the rest.
    fn parts(self, text: &str) -> Option<(&str, &str, &str)> {
        let (column, row, rest) = (self.plain(text)).or_else(|| self.labelled(text))?;
        let has_more_digits = (rest.strip_prefix(['.', ',']))
            .is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit()));
        let runs_on = rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        // After a letter, a hyphen only separates.
        let has_stray_sign = self == Self::Letters && row.starts_with('-');
        (!has_more_digits && !runs_on && !has_stray_sign).then_some((column, row, rest))
    }

    fn plain(self, text: &str) -> Option<(&str, &str, &str)> {
        let (column, rest) = self.column(text)?;
        let rest = match self {
            Self::Xy => after_spaces(after_spaces(rest).strip_prefix(',')?),
            Self::Letters => rest.strip_prefix(['-', ',']).unwrap_or(rest),
        };
        let (row, rest) = integer(rest)?;
        Some((column, row, rest))
    }

    /// `x=9, y=10` or `row 10, column 9`: the labels say which is which.
    fn labelled(self, text: &str) -> Option<(&str, &str, &str)> {
        let column_at = |text| self.column(after_label(text, &COLUMN_LABELS)?);
        let row_at = |text| integer(after_label(text, &ROW_LABELS)?);
        let next = |rest| {
            let rest = str::trim_start_matches(rest, [' ', ',', ';']);
            rest.strip_prefix("and ").unwrap_or(rest)
        };
        if let Some((column, rest)) = column_at(text) {
            let (row, rest) = row_at(next(rest))?;
            return Some((column, row, rest));
        }
        let (row, rest) = row_at(text)?;
        let (column, rest) = column_at(next(rest))?;
        Some((column, row, rest))
    }

    fn column(self, text: &str) -> Option<(&str, &str)> {
        match self {
            Self::Xy => integer(text),
            Self::Letters => {
                (text.starts_with(|c: char| c.is_ascii_alphabetic())).then(|| text.split_at(1))
            }
        }
    }
}

impl Notation for Coordinates {
    fn leading_move<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        let (column, row, rest) = self.parts(text)?;
        Some((self.joined(column, row), rest))
    }

    fn json_move(&self, value: &Value) -> Option<String> {
        let (column, row) = match value {
            Value::Array(items) => match items.as_slice() {
                [column, row] => (column, row),
                _ => return None,
            },
            Value::Object(entries) => {
                let under = |labels: &[&str]| {
                    let is_label = |key: &str| labels.iter().any(|l| l.eq_ignore_ascii_case(key));
                    (entries.iter()).find_map(|(key, value)| is_label(key).then_some(value))
                };
                (under(&COLUMN_LABELS)?, under(&ROW_LABELS)?)
            }
            _ => return None,
        };
        let plain = |value: &Value| (value.as_str()).map_or(value.to_string(), str::to_owned);
        let text = format!("{},{}", plain(column), plain(row));
        let (meant, rest) = self.leading_move(&text)?;
        rest.is_empty().then_some(meant)
    }

    fn form(&self) -> String {
        match self {
            Self::Xy => "one point as x,y (column, then row)",
            Self::Letters => "one point as a column letter and a row number",
        }
        .to_owned()
    }
}

/// The whole number at the start of `text`, without its leading zeros, and the rest.
fn integer(text: &str) -> Option<(&str, &str)> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == digits.len() {
        return None;
    }
    let number = &text[..text.len() - rest.len()];
    let zeros = number.len() - number.trim_start_matches('0').len();
    Some((&number[zeros.min(number.len() - 1)..], rest))
}

/// TeX writes a space as `\ ` or `\,`.
fn after_spaces(text: &str) -> &str {
    let text = text.trim_start_matches(' ');
    let after_tex = (text.strip_prefix('\\')).and_then(|text| text.strip_prefix([' ', ',', ';']));
    after_tex.unwrap_or(text).trim_start_matches(' ')
}

fn after_label<'t>(text: &'t str, labels: &[&str]) -> Option<&'t str> {
    text::after_any(text, labels).map(|rest| rest.trim_start_matches([' ', '=', ':']))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::Coordinates::{Letters, Xy};
    use super::*;

    fn meant(notation: Coordinates, text: &str) -> Option<String> {
        notation.leading_move(text).map(|(meant, _)| meant)
    }

    #[test]
    fn spellings_of_one_point_agree() {
        for text in ["9,10", "09 , 10.", "y=10, x=9", "Col: 9 Row: 10", r"9,\ 10"] {
            assert_eq!(meant(Xy, text).as_deref(), Some("9,10"), "{text}");
        }
        for text in ["H8", "h-8", "row 8, column h"] {
            assert_eq!(meant(Letters, text).as_deref(), Some("H8"), "{text}");
        }
        assert_eq!(Xy.json_move(&json!({"row": 3, "col": 2})).unwrap(), "2,3");
        assert_eq!(Letters.json_move(&json!(["h", 8])).unwrap(), "H8");
    }

    #[test]
    fn near_misses_are_no_move() {
        for text in ["9,10.5", "9,10,11", "9,10th", "9", "J10", "x=9", "x,y"] {
            assert_eq!(meant(Xy, text), None, "{text}");
        }
        assert_eq!(meant(Letters, "A 4-3 threat"), None);
        assert_eq!(Xy.json_move(&json!([9.5, 10])), None);
    }

    #[test]
    fn letters_count_rows_from_the_bottom() {
        assert_eq!(Letters.point("A1", 15), Ok(Point::new(0, 14)));
        assert_eq!(Letters.point("I15", 15), Ok(Point::new(8, 0)));
        assert!(Letters.point("A0", 15).is_err());
        assert!(Letters.point("A99999999999", 15).is_err());
    }

    proptest! {
        #![proptest_config(crate::base::seeded(256))]

        #[test]
        fn a_move_that_was_read_reads_as_itself(text in "(x|y|row|col|H|é|[-0-9]{1,3}|[ ,=.\\\\]){0,8}") {
            for notation in [Xy, Letters] {
                if let Some(first) = meant(notation, &text) {
                    prop_assert_eq!(meant(notation, &first), Some(first));
                }
                if let Ok(point) = notation.point(&text, 15) {
                    prop_assert_eq!(notation.point(&notation.write(point, 15), 15), Ok(point));
                }
            }
        }
    }
}
