//! Elo ratings.

use crate::games::gomoku::Level;

pub const FIRST_RATING: f64 = 1200.0;
/// The most that one game moves a rating.
const K: f64 = 32.0;

/// A built-in level's fixed rating. These hold the scale in place.
pub fn anchor(level: Level) -> f64 {
    match level {
        Level::Random => 400.0,
        Level::Easy => 1000.0,
        Level::Standard => 1200.0,
        Level::Hard => 1400.0,
        Level::Master => 2000.0,
    }
}

/// The rating after a game that gave `points`: 1 for a win, and half for a draw.
pub fn after_game(own: f64, opponent: f64, points: f64) -> f64 {
    let expected = 1.0 / (1.0 + 10f64.powf((opponent - own) / 400.0));
    own + K * (points - expected)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn four_hundred_points_are_odds_of_ten_to_one() {
        assert_eq!(after_game(1200.0, 1200.0, 1.0), 1216.0);
        assert_eq!(after_game(1200.0, 1200.0, 0.5), 1200.0);
        assert!((after_game(1200.0, 1600.0, 0.0) - (1200.0 - 32.0 / 11.0)).abs() < 1e-9);
    }
}
