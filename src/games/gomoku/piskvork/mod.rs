//! The Piskvork (Gomocup) protocol, from both of its sides.

mod brain;
mod opponent;

pub use brain::Brain;
pub use opponent::{Engine, EngineSettings};

use super::board::RuleSet;
use super::point::Point;

/// The values of `INFO rule`.
const RULE_CODES: [(RuleSet, u64); 3] = [
    (RuleSet::Freestyle, 0),
    (RuleSet::Exact, 1),
    (RuleSet::Renju, 4),
];

/// The protocol counts from 0, column first.
fn write_point(point: Point) -> String {
    format!("{},{}", point.x(), point.y())
}

/// Exactly `N` numbers with commas between them.
fn numbers<const N: usize>(text: &str) -> Option<[i64; N]> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok());
    let numbers: Vec<i64> = numbers.take(N + 1).collect::<Option<_>>()?;
    numbers.try_into().ok()
}

/// A line's first word in capitals, and the rest.
fn command(line: &str) -> (String, &str) {
    let line = line.trim();
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (word.to_ascii_uppercase(), rest.trim_start())
}
