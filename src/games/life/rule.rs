//! Birth and survival rules, such as `B3/S23`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::{InputError, text};

/// The numbers of live neighbours at which a cell is born, and at which it survives.
///
/// It is parsed from `B36/S23` in any letter case or order, or from the older `23/36`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rule {
    /// Bit `n` stands for `n` neighbours.
    pub(super) birth: u16,
    pub(super) survive: u16,
}

impl Rule {
    /// Conway's own rule, `B3/S23`.
    pub const CONWAY: Self = Self {
        birth: 1 << 3,
        survive: 1 << 2 | 1 << 3,
    };
}

/// The numbers of neighbours in a rule's `birth` or `survive`.
pub(super) fn counts(set: u16) -> Vec<u8> {
    (0..=8).filter(|count| set >> count & 1 == 1).collect()
}

fn count_set(digits: &str) -> Option<u16> {
    (digits.chars()).try_fold(0, |set, digit| Some(set | 1 << digit.to_digit(9)?))
}

fn parse(written: &str) -> Option<Rule> {
    let written = written.replace(' ', "").to_ascii_uppercase();
    let (birth, survive) = if let Some(rest) = written.strip_prefix('B') {
        rest.split_once("/S").or_else(|| rest.split_once('S'))?
    } else {
        let (survive, birth) = match written.strip_prefix('S') {
            Some(rest) => rest.split_once("/B").or_else(|| rest.split_once('B'))?,
            None => written.split_once('/')?,
        };
        (birth, survive)
    };
    Some(Rule {
        birth: count_set(birth)?,
        survive: count_set(survive)?,
    })
}

impl FromStr for Rule {
    type Err = InputError;

    fn from_str(written: &str) -> Result<Self, InputError> {
        parse(written.trim()).ok_or_else(|| {
            InputError::new(format!("`{}` is not a rule", text::excerpt(written, 40))).help(
                "write B and the neighbour counts (0 to 8) for birth, then /S and those for \
                 survival, as in B3/S23",
            )
        })
    }
}

impl TryFrom<String> for Rule {
    type Error = InputError;

    fn try_from(written: String) -> Result<Self, InputError> {
        written.parse()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = |set| -> String { counts(set).iter().map(u8::to_string).collect() };
        write!(f, "B{}/S{}", digits(self.birth), digits(self.survive))
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_one_rule() {
        for written in ["B3/S23", "b3s32", "S23/B3", "23/3", " B3 / S23 "] {
            assert_eq!(written.parse(), Ok(Rule::CONWAY), "{written}");
        }
        assert_eq!(parse("b/s8").unwrap().to_string(), "B/S8");
        for written in ["", "B3", "B9/S23", "B3/23", "B3/S23/3", "B2a/S12", "é"] {
            assert_eq!(parse(written), None, "{written}");
        }
    }
}
