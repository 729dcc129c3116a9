//! The openings of a match.

use std::collections::HashSet;

use serde_json::Value;

use super::point::{MAX_SIZE, Point};
use super::state::{GomokuState, Variant};
use crate::base::{InputError, Rng, Seed, settings};
use crate::play::{Notation, Opening, Openings, State};
use crate::results::Color;

/// A random opening's stones, and how far from the centre they may lie. A long match moves on to
/// the next of these when one has no new openings left.
const SPREADS: [(usize, usize); 4] = [(4, 2), (4, 3), (6, 3), (8, 4)];
/// Draws in a row without a new opening, after which a spread counts as used up.
const MAX_MISSES: usize = 400;

pub struct GomokuOpenings {
    pub variant: Variant,
    pub seed: Seed,
}

impl GomokuOpenings {
    fn numbered(&self, openings: Vec<Vec<Point>>) -> Vec<Opening> {
        let opening = |(moves, number): (Vec<Point>, usize)| Opening {
            id: format!("opening-{number:03}"),
            start: self.variant.empty_position(),
            moves: self.variant.write_all(moves),
        };
        openings.into_iter().zip(1..).map(opening).collect()
    }
}

impl Openings for GomokuOpenings {
    const FIRST: Color = Color::Black;
    const MAX_ROUNDS: u32 = 1_000_000;

    fn random(&self, count: usize) -> Result<Vec<Opening>, InputError> {
        Ok(self.numbered(random(self.seed, self.variant, count)?))
    }

    fn empty(&self, pairs: usize) -> Vec<Opening> {
        self.numbered(vec![Vec::new(); pairs])
    }

    fn content(&self, opening: &Opening) -> Option<String> {
        let points = (opening.moves.iter()).map(|text| self.variant.read(text).ok());
        let moves: Vec<Point> = points.collect::<Option<_>>()?;
        (!moves.is_empty()).then(|| content(&moves))
    }

    fn listed(&self, written: &Value) -> Result<Vec<Opening>, InputError> {
        let lists = settings::read::<Vec<Value>>(written)?;
        Ok(self.numbered(settings::each(&lists, |moves| listed(moves, self.variant))?))
    }
}

fn listed(moves: &Value, variant: Variant) -> Result<Vec<Point>, InputError> {
    let example = variant.write(variant.board().center());
    let shape = |message: &str| {
        InputError::new(message).help(format!(
            "give each opening a list of its own, and quote each move: [[\"{example}\"]]"
        ))
    };
    let moves = (moves.as_array()).ok_or_else(|| shape("expected a list of moves"))?;
    let mut state = GomokuState::new(variant, None);
    for (index, written) in moves.iter().enumerate() {
        let text = (written.as_str().map(str::to_owned))
            .or_else(|| variant.notation.json_move(written))
            .ok_or_else(|| shape("expected a move").under(index))?;
        (state.play(&text)).map_err(|illegal| InputError::new(illegal.0).under(index))?;
    }
    match state.end() {
        Some(_) => Err(InputError::new("this opening ends the game").help("drop its last move")),
        None => Ok(state.moves().to_vec()),
    }
}

/// The first `count` openings of `seed`, no two alike under symmetry and translation.
fn random(seed: Seed, variant: Variant, count: usize) -> Result<Vec<Vec<Point>>, InputError> {
    let mut rng = seed.with("openings").rng();
    let mut openings = Vec::new();
    let mut seen = HashSet::new();
    for (stones, radius) in SPREADS {
        let mut misses = 0;
        while openings.len() < count && misses < MAX_MISSES {
            misses += 1;
            let opening = quiet_stones(variant, stones, radius, &mut rng);
            if let Some(opening) = opening.filter(|opening| seen.insert(layout(opening))) {
                openings.push(opening);
                misses = 0;
            }
        }
    }
    if openings.len() < count {
        let most = 2 * openings.len();
        return Err(InputError::new("the board has too few different openings")
            .help(format!("use at most {most} rounds, or a larger `size`"))
            .under("rounds"));
    }
    Ok(openings)
}

/// No two stones of one colour share a line, so neither side starts with a threat.
fn quiet_stones(
    variant: Variant,
    stones: usize,
    radius: usize,
    rng: &mut Rng,
) -> Option<Vec<Point>> {
    let width = (2 * radius + 1).min(variant.size);
    let corner = (variant.size - width) / 2;
    let mut moves: Vec<Point> = Vec::with_capacity(stones);
    for _ in 0..8 * stones {
        let point = Point::new(corner + rng.below(width), corner + rng.below(width));
        let mut own = moves.iter().skip(moves.len() % 2).step_by(2);
        if !moves.contains(&point) && !own.any(|stone| stone.shares_line(point)) {
            moves.push(point);
        }
        if moves.len() == stones {
            return Some(moves);
        }
    }
    None
}

/// What `split` goes by: the stones, whatever their order, place and symmetry.
pub fn content(moves: &[Point]) -> String {
    let stones = layout(moves).into_iter().flatten();
    (stones.map(|(color, point)| format!("{color} {} {};", point.x(), point.y()))).collect()
}

/// Equal for openings that leave the same stones, up to symmetry and translation.
fn layout(moves: &[Point]) -> Option<Vec<(usize, Point)>> {
    let by_color = |image: Vec<Point>| {
        let mut stones: Vec<_> = [0, 1].into_iter().cycle().zip(image).collect();
        stones.sort_unstable();
        stones
    };
    images(moves).map(by_color).min()
}

/// The moves under each of the eight symmetries, pushed into the top left corner.
pub fn images(moves: &[Point]) -> impl Iterator<Item = Vec<Point>> {
    (0..8).map(|symmetry| {
        let image = (moves.iter()).map(move |point| point.mirrored(symmetry, MAX_SIZE));
        let left = image.clone().map(Point::x).min().unwrap_or(0);
        let top = image.clone().map(Point::y).min().unwrap_or(0);
        (image.map(|point| Point::new(point.x() - left, point.y() - top))).collect()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::games::gomoku::board::RuleSet::Renju;
    use crate::games::gomoku::samples::{game, variant};

    #[test]
    fn a_seed_gives_the_same_openings_however_many_are_asked_for() {
        let variant = variant(Renju, 15);
        let many = random(Seed::new(1), variant, 1500).unwrap();
        assert_eq!(many[..5], random(Seed::new(1), variant, 5).unwrap());
        assert_eq!(
            variant.write_all(many[0].clone()),
            ["H10", "J9", "I7", "I6"]
        );
        assert_eq!(
            many.iter().map(|o| layout(o)).collect::<HashSet<_>>().len(),
            1500
        );
    }

    #[test]
    fn a_layout_ignores_order_place_and_symmetry_but_not_colour() {
        let layout = |moves| layout(game(variant(Renju, 15), moves).moves());
        assert_eq!(layout("A1 B1 C2 A3"), layout("I10 J8 H8 H9"));
        assert_ne!(layout("A1 B1 C2 A3"), layout("B1 A1 A3 C2"));
    }

    #[test]
    fn a_small_board_runs_out_of_openings() {
        let error = random(Seed::new(1), variant(Renju, 5), 1_000_000);
        assert!(error.unwrap_err().to_string().contains("use at most"));
    }

    #[test]
    fn a_bad_opening_is_refused_at_its_place() {
        let (variant, seed) = (variant(Renju, 15), Seed::new(1));
        let error = |value| {
            GomokuOpenings { variant, seed }
                .listed(&value)
                .unwrap_err()
                .to_string()
        };
        assert!(error(json!([["H8"], ["H8", "h8"]])).starts_with("[1][1]: H8 is occupied"));
        assert!(error(json!(["H8", "H9"])).contains("a list of its own"));
        let five = ["A1", "B1", "A2", "B2", "A3", "B3", "A4", "B4", "A5"];
        assert!(error(json!([five])).contains("ends the game"));
    }
}
