//! The scores of random boards, for `percentile` and `chance_best`.

use super::Settings;
use super::evaluate::scores;
use super::pins::Pins;
use super::random::RandomBoards;
use crate::base::Seed;

const MAX_BOARDS: usize = 10_000;
/// With pins, every case has a scale of its own.
const MAX_PINNED_BOARDS: usize = 2000;
/// The work, in words stepped, after which no more boards are drawn once there are enough.
const USUAL_WORK: u64 = 1 << 23;
const ENOUGH_BOARDS: usize = 100;
/// The work after which no more boards are drawn, however few there are.
const MAX_WORK: u64 = 1 << 28;
/// With fewer boards than this, percentiles are left out.
const MIN_BOARDS: usize = 20;

/// The scores of random legal boards. It depends on the settings and pins alone, not on a suite's seed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scale {
    /// In rising order.
    scores: Vec<u32>,
}

impl Scale {
    /// `None` when boards are so large and so long-lived that too few can be scored.
    pub fn of(settings: &Settings, pins: &Pins) -> Option<Self> {
        let random = RandomBoards::new(settings, pins);
        let max_boards = if pins.is_empty() {
            MAX_BOARDS
        } else {
            MAX_PINNED_BOARDS
        };
        let mut rng = Seed::new(0).with("life scale").rng();
        let mut found = Vec::new();
        let mut steps = 0;
        while found.len() < max_boards {
            let (work, wanted) = match found.len() {
                ..ENOUGH_BOARDS => (MAX_WORK, ENOUGH_BOARDS),
                _ => (USUAL_WORK, max_boards),
            };
            let steps_left = (work / settings.step_work()).saturating_sub(steps);
            let sure_to_fit = steps_left / u64::from(settings.max_steps);
            let count = (sure_to_fit as usize).clamp(1, wanted - found.len());
            let max_steps = steps_left.min(settings.max_steps.into()) as u32;
            let affordable = Settings {
                max_steps,
                ..*settings
            };
            let batch = scores(&random.draw_many(count, &mut rng), &affordable);
            if sure_to_fit == 0 && batch == [max_steps] {
                // The work ran out before this board's score was known.
                break;
            }
            steps += batch.iter().copied().map(u64::from).sum::<u64>();
            found.extend(batch);
        }
        found.sort_unstable();
        (found.len() >= MIN_BOARDS).then_some(Self { scores: found })
    }

    /// The share of random boards that score less, from 0 to 100. Equal scores count half.
    pub fn percentile(&self, score: u32) -> f64 {
        let below = self.scores.partition_point(|other| *other < score);
        let up_to = self.scores.partition_point(|other| *other <= score);
        50.0 * (below + up_to) as f64 / self.scores.len() as f64
    }

    /// Each score that occurs, in rising order, with the share of boards that have it.
    pub fn histogram(&self) -> impl Iterator<Item = (u32, f64)> {
        let boards = self.scores.len() as f64;
        (self.scores.chunk_by(u32::eq)).map(move |equal| (equal[0], equal.len() as f64 / boards))
    }

    /// The mean of the best of `trials` random boards, to one decimal.
    pub fn chance_best(&self, trials: usize) -> f64 {
        let (mut share_below, mut mean) = (0.0f64, 0.0);
        let all_within = |share: f64| share.min(1.0).powf(trials as f64);
        for (score, share) in self.histogram() {
            mean += f64::from(score) * (all_within(share_below + share) - all_within(share_below));
            share_below += share;
        }
        (mean * 10.0).round() / 10.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unpinned(settings: &Settings) -> Option<Scale> {
        Scale::of(settings, &Pins::none(settings))
    }

    #[test]
    fn the_default_scale_matches_what_is_known_of_random_boards() {
        let scale = unpinned(&Settings::default()).unwrap();
        assert_eq!(scale.scores.len(), MAX_BOARDS);
        assert!((scale.chance_best(1) - 39.0).abs() < 1.5);
        assert!((scale.chance_best(10) - 94.0).abs() < 4.0);
        assert!((scale.percentile(31) - 50.0).abs() < 2.0);
        assert_eq!((scale.percentile(0), scale.percentile(394)), (0.0, 100.0));
    }

    #[test]
    fn ties_count_half_and_the_best_is_a_mean() {
        let scores = vec![1, 1, 3, 7];
        let scale = Scale { scores };
        assert_eq!(scale.percentile(1), 25.0);
        assert_eq!(scale.percentile(5), 75.0);
        // Of the 16 pairs, 4 have a best of 1, 5 of 3, and 7 of 7: 68 / 16.
        assert_eq!(scale.chance_best(2), 4.3);
    }

    #[test]
    #[ignore = "too slow unoptimised"]
    fn work_is_bounded_at_the_limits() {
        let largest = |rule: &str, max_steps| Settings {
            rows: 256,
            cols: 256,
            rule: rule.parse().unwrap(),
            max_steps,
            ..Settings::default()
        };
        let scale = unpinned(&largest("B3/S23", 1000)).unwrap();
        assert_eq!(scale.scores, [1000; ENOUGH_BOARDS]);
        assert_eq!(unpinned(&largest("B2/S", 1_000_000)), None);
    }
}
