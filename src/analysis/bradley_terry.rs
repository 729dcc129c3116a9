//! The Bradley-Terry model with a normal prior, fitted by Newton's method.

use std::f64::consts::LN_10;

use super::interval::Z;

/// Elo points in one unit of log odds.
pub const ELO: f64 = 400.0 / LN_10;
const MEAN: f64 = 1500.0;
/// The prior's standard deviation. Without one, a record of 0 to 10 has no finite rating.
const PRIOR: f64 = 400.0 / ELO;

/// All games of two players.
pub struct Meeting {
    pub players: [usize; 2],
    pub games: f64,
    /// The first player's.
    pub points: f64,
}

/// Each player's rating, and how far its 95% interval reaches to either side.
pub fn fit(players: usize, meetings: &[Meeting]) -> Vec<(f64, f64)> {
    let precision = PRIOR.powi(-2);
    let mut strengths = vec![0.0; players];
    let mut covariance = Vec::new();
    for _ in 0..200 {
        let mut slope: Vec<f64> = strengths
            .iter()
            .map(|strength| -strength * precision)
            .collect();
        let mut curvature = vec![vec![0.0; players]; players];
        for (index, row) in curvature.iter_mut().enumerate() {
            row[index] = precision;
        }
        for meeting in meetings {
            let [a, b] = meeting.players;
            let chance = 1.0 / (1.0 + f64::exp(strengths[b] - strengths[a]));
            let surprise = meeting.points - meeting.games * chance;
            let information = meeting.games * chance * (1.0 - chance);
            for (own, other, surprise) in [(a, b, surprise), (b, a, -surprise)] {
                slope[own] += surprise;
                curvature[own][own] += information;
                curvature[own][other] -= information;
            }
        }
        covariance = inverse(curvature);
        let steps: Vec<f64> = (covariance.iter())
            .map(|row| row.iter().zip(&slope).map(|(a, b)| a * b).sum())
            .collect();
        // A whole step can overshoot where a record is one-sided.
        let longest = steps
            .iter()
            .fold(0.0, |longest, step| step.abs().max(longest));
        for (strength, step) in strengths.iter_mut().zip(steps) {
            *strength += step / longest.max(1.0);
        }
        if longest < 1e-9 {
            break;
        }
    }
    // Games say nothing of the group's mean, so its variance is the prior's, and is taken out.
    let variance = |index: usize| covariance[index][index] - PRIOR * PRIOR / players as f64;
    let half_width = |index: usize| Z * ELO * variance(index).max(0.0).sqrt();
    let rated = |index: usize| (MEAN + ELO * strengths[index], half_width(index));
    (0..players).map(rated).collect()
}

/// Gauss-Jordan in place. A positive definite matrix needs no pivoting.
fn inverse(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for pivot in 0..matrix.len() {
        let mut lead = std::mem::take(&mut matrix[pivot]);
        let divisor = std::mem::replace(&mut lead[pivot], 1.0);
        lead.iter_mut().for_each(|value| *value /= divisor);
        for row in matrix.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::take(&mut row[pivot]);
            (row.iter_mut().zip(&lead)).for_each(|(value, lead)| *value -= factor * lead);
        }
        matrix[pivot] = lead;
    }
    matrix
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meeting(players: [usize; 2], games: f64, points: f64) -> Meeting {
        Meeting {
            players,
            games,
            points,
        }
    }

    #[test]
    fn many_games_give_the_elo_difference_of_their_score() {
        let fitted = fit(3, &[meeting([0, 1], 1e5, 75e3), meeting([1, 2], 1e5, 75e3)]);
        let step = 400.0 * 3f64.log10();
        for ((rating, _), expected) in fitted.iter().zip([MEAN + step, MEAN, MEAN - step]) {
            assert!((rating - expected).abs() < 0.1, "{fitted:?}");
        }
    }

    #[test]
    fn an_even_match_has_the_binomial_interval() {
        let (rating, half_width) = fit(2, &[meeting([0, 1], 400.0, 200.0)])[0];
        // The log odds of 400 even games have an error of 0.1, and each player takes half.
        assert!(
            rating == MEAN && (half_width - Z * ELO * 0.05).abs() < 0.05,
            "{half_width}"
        );
    }

    #[test]
    fn a_clean_sweep_has_a_finite_rating_and_a_wide_interval() {
        let (rating, half_width) = fit(2, &[meeting([0, 1], 10.0, 10.0)])[0];
        assert!(
            (1750.0..1850.0).contains(&rating) && half_width > 200.0,
            "{rating} {half_width}"
        );
    }
}
