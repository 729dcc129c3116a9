//! Scoring and simulating boards: the calls of `evalrun::life`.

use serde::{Deserialize, Serialize};

use super::fast::{self, Repeat, Vectors};
use super::{Board, Settings};
use crate::base::InputError;

/// How long a board lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The step at which a state first repeats, or `max_steps`. The start is step 0, so a still
    /// life scores 1 and a blinker 2.
    pub score: u32,
    /// The length of the cycle; `None` when nothing repeats within `max_steps`.
    pub period: Option<u32>,
    /// The step whose state is repeated; `None` likewise.
    pub repeat_from: Option<u32>,
    /// The live cells at the start.
    pub live_cells: usize,
}

impl Evaluation {
    fn new(board: &Board, repeat: Option<Repeat>, settings: &Settings) -> Self {
        Self {
            score: repeat.map_or(settings.max_steps, Repeat::step),
            period: repeat.map(|repeat| repeat.period),
            repeat_from: repeat.map(|repeat| repeat.from),
            live_cells: board.live_cells(),
        }
    }
}

/// Scores a board as a Life task does. Memory does not grow with the number of steps.
///
/// ```
/// use evalrun::life::{Settings, evaluate_board};
///
/// let glider = "01000000/00100000/11100000/00000000/00000000/00000000/00000000/00000000";
/// let evaluation = evaluate_board(&glider.parse()?, &Settings::default())?;
/// // It is back where it began after one trip across the torus.
/// assert_eq!(evaluation.score, 32);
/// assert_eq!((evaluation.repeat_from, evaluation.period), (Some(0), Some(32)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// When a setting is out of range, or the board has another size or too many live cells.
pub fn evaluate_board(board: &Board, settings: &Settings) -> Result<Evaluation, InputError> {
    settings.check()?;
    settings.admit(board)?;
    let repeat = fast::first_repeat(board.bits(), settings, Vectors::widest());
    Ok(Evaluation::new(board, repeat, settings))
}

/// Scores many boards. Those of up to 64 cells are stepped together in vector registers, which is
/// several times as fast as [`evaluate_board`] on each.
///
/// ```
/// use evalrun::life::{Settings, Topology, evaluate_boards};
///
/// let mut settings = Settings::default();
/// (settings.rows, settings.cols, settings.topology) = (3, 3, Topology::Bounded);
/// let block_and_blinker = ["110/110/000".parse()?, "010/010/010".parse()?];
/// let evaluations = evaluate_boards(&block_and_blinker, &settings)?;
/// assert_eq!((evaluations[0].score, evaluations[1].score), (1, 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`evaluate_board`], for the first board at fault, with its index.
pub fn evaluate_boards(
    boards: &[Board],
    settings: &Settings,
) -> Result<Vec<Evaluation>, InputError> {
    settings.check()?;
    let mut bits = Vec::with_capacity(boards.len());
    for (index, board) in boards.iter().enumerate() {
        (settings.admit(board)).map_err(|error| error.under(index).under("boards"))?;
        bits.extend(board.bits().iter().copied());
    }
    let repeats = fast::first_repeats(&bits, settings, Vectors::widest());
    let evaluation = |(board, repeat)| Evaluation::new(board, repeat, settings);
    Ok(boards.iter().zip(repeats).map(evaluation).collect())
}

/// A board's generations, from step 0 up to and with the step of its score. Each is made when it
/// is asked for.
///
/// ```
/// use evalrun::life::{Settings, simulate};
///
/// let mut settings = Settings::default();
/// (settings.rows, settings.cols) = (4, 4);
/// let generations = simulate(&"1100/1000/0000/0000".parse()?, &settings)?;
/// let populations: Vec<usize> = generations.map(|board| board.live_cells()).collect();
/// assert_eq!(populations, [3, 4, 4]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`evaluate_board`].
pub fn simulate(
    board: &Board,
    settings: &Settings,
) -> Result<impl Iterator<Item = Board> + use<>, InputError> {
    let score = evaluate_board(board, settings)?.score;
    Ok(fast::generations(board, settings).take(score as usize + 1))
}

/// The scores of boards whose bits stand one after another.
pub(super) fn scores(boards: &[u64], settings: &Settings) -> Vec<u32> {
    let score = |repeat: Option<Repeat>| repeat.map_or(settings.max_steps, Repeat::step);
    let repeats = fast::first_repeats(boards, settings, Vectors::widest());
    repeats.into_iter().map(score).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn the_best_known_boards_score_as_stated() {
        let score = |board: &str| {
            let evaluation = evaluate_board(&board.parse().unwrap(), &Settings::default());
            evaluation.unwrap().score
        };
        let earlier = "00100001/10100011/11000011/01011001/10001011/11100010/00100110/01011100";
        let best = "01010010/10101101/00001001/01100010/10010111/00010100/11000110/11111010";
        assert_eq!([score(earlier), score(best)], [394, 413]);
    }

    #[test]
    fn a_share_of_the_cells_is_rounded_down_exactly() {
        let max_live = |rows, cols, max_live_fraction| {
            let settings = Settings {
                rows,
                cols,
                max_live_fraction,
                ..Settings::default()
            };
            settings.max_live()
        };
        assert_eq!(max_live(3, 3, 0.5), 4);
        assert_eq!(max_live(10, 10, 0.29), 29);
    }

    #[test]
    #[ignore = "needs the reference data in ../shared"]
    fn conforms_to_game_of_life_bench() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/data/life.jsonl");
        let lines = std::fs::read_to_string(path).unwrap();
        assert_eq!(lines.lines().count(), 150);
        for line in lines.lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let rows: Vec<String> = serde_json::from_value(case["board"].clone()).unwrap();
            let board: Board = rows.join("/").parse().unwrap();
            let settings = Settings {
                rows: board.rows(),
                cols: board.cols(),
                rule: case["rule"].as_str().unwrap().parse().unwrap(),
                max_steps: case["max_steps"].as_u64().unwrap() as u32,
                max_live_fraction: 1.0,
                ..Settings::default()
            };
            let evaluation = evaluate_board(&board, &settings).unwrap();
            for key in ["score", "period", "repeat_from"] {
                assert_eq!(json!(evaluation)[key], case[key], "{key} of {line}");
            }
            assert_eq!(evaluate_boards(&[board], &settings).unwrap(), [evaluation]);
        }
    }
}
