//! The sequential gate's test of one metric of one row.

use std::collections::HashMap;

use super::bet::{Bet, fewest_plays, scaled};
use crate::results::{Evidence, Gate, Metric, Play, Sequence, Stop};

/// The share of the missed drops that may be called `held`. The rest is left for rows whose
/// episodes run out, so that `power` is the share that is really caught.
const MISSES_CALLED_HELD: f64 = 0.8;
/// The most points of a chart.
const MAX_POINTS: usize = 250;

/// The accepted chance of stopping a row as sound when it is not.
pub fn held_error(gate: &Gate) -> f64 {
    MISSES_CALLED_HELD * (1.0 - gate.power())
}

/// A case's plays so far, those of the baseline included.
struct Pool {
    sum: f64,
    plays: f64,
}

pub struct SequentialTest {
    metric: Metric,
    /// From 0 to 1.
    detect: f64,
    /// The drop that the baseline's cases must rule out, which is less where it has faults.
    visible_drop: f64,
    planned: usize,
    of_drop: Bet,
    against_drop: Bet,
    pools: HashMap<String, Pool>,
    weights: f64,
    /// Both wealths after each play.
    history: Vec<[f64; 2]>,
}

impl SequentialTest {
    /// A test by the rules of `sequence`, with no play counted. `None` when no sequential gate
    /// judges the row, or the metric has no range.
    pub fn new(sequence: &Sequence, metric: &Metric) -> Option<Self> {
        let Sequence { gate, tests, .. } = sequence;
        let detect = gate.detect.filter(|_| metric.bounded && *tests > 0)? / 100.0;
        Some(Self {
            metric: metric.clone(),
            detect,
            visible_drop: detect - sequence.base_fault_share,
            planned: sequence.planned,
            of_drop: Bet::new(gate.alpha / *tests as f64),
            against_drop: Bet::new(held_error(gate)),
            pools: HashMap::new(),
            weights: 0.0,
            history: Vec::new(),
        })
    }

    /// Counts the next play, unless the test has decided.
    pub fn count(&mut self, play: &Play) {
        if self.decision().is_none() {
            self.bet_on(play);
            self.weights += play.weight_in(&self.metric.name);
            (self.history).push([self.of_drop.wealth(), self.against_drop.wealth()]);
        }
    }

    /// A play is set against all earlier plays of its case, the new ones too. Set against the
    /// baseline alone, a second pass would count the baseline's luck a second time. The new plays
    /// hide their share of a drop, so a later pass expects a smaller difference.
    fn bet_on(&mut self, play: &Play) {
        let name = &self.metric.name;
        let Some(base) = play.base.get(name).filter(|_| play.base_plays > 0) else {
            return;
        };
        let new = match play.new.as_ref().map(|values| values.get(name)) {
            Some(None) => return,
            new => new.flatten().map(|value| scaled(&self.metric, value)),
        };
        let base_plays = f64::from(play.base_plays);
        let pool = self.pools.entry(play.case.clone()).or_insert(Pool {
            sum: scaled(&self.metric, base) * base_plays,
            plays: base_plays,
        });
        let dilution = base_plays / pool.plays;
        let counted = self.history.len();
        let (weight, left) = (play.weight_in(name), self.planned.saturating_sub(counted));
        let mean_weight = (self.weights + weight) / (counted + 1) as f64;

        // A fault is no evidence of a drop, but it may hide one, so it counts as the worst value.
        let difference = new.unwrap_or(0.0) - pool.sum / pool.plays;
        if self.visible_drop > 0.0 {
            // The stake must not depend on this case's weight, or a heavy case could fall unseen.
            let expected =
                self.visible_drop * dilution * (self.weights + 1.0) / (counted + 1) as f64;
            let gain = weight * (difference + self.visible_drop * dilution);
            let max_loss = 1.0 - self.visible_drop * dilution;
            self.against_drop.count(gain, max_loss, expected, left);
        }
        if let Some(new) = new {
            // With nothing changed, any weights are fair, so a heavy case need not slow the others.
            let weight = weight / mean_weight.max(f64::EPSILON);
            (self.of_drop).count(weight * -difference, weight, self.detect * dilution, left);
            pool.sum += new;
            pool.plays += 1.0;
        }
    }

    pub fn decision(&self) -> Option<Stop> {
        match (self.of_drop.is_won(), self.against_drop.is_won()) {
            (true, _) => Some(Stop::Regressed),
            (false, true) => Some(Stop::Held),
            (false, false) => None,
        }
    }

    /// How many more plays a decision takes when they are free of noise.
    pub fn fewest_more_plays(&self) -> usize {
        let plays = |bet: &Bet| fewest_plays(bet.wealth(), bet.target(), self.detect);
        plays(&self.of_drop).min(plays(&self.against_drop))
    }

    /// How far the evidence has come towards `regressed` and towards `held`, each from 0 to 1.
    pub fn progress(&self) -> [f64; 2] {
        [&self.of_drop, &self.against_drop]
            .map(|bet| (bet.wealth().ln() / bet.target().ln()).clamp(0.0, 1.0))
    }

    /// The chance of this much evidence of a drop, at any time, when there is none.
    pub fn p(&self) -> f64 {
        let highest = self.history.iter().map(|[of_drop, _]| *of_drop);
        1.0 / highest.fold(1.0, f64::max)
    }

    pub fn evidence(&self) -> Evidence {
        let plays = self.history.len();
        let kept = (1..plays).step_by(plays.div_ceil(MAX_POINTS).max(1));
        let points = kept.chain((plays > 0).then_some(plays)).map(|play| {
            let [of_drop, against] = self.history[play - 1];
            [play as f64, of_drop, against]
        });
        Evidence {
            metric: self.metric.name.clone(),
            detect: self.detect * self.metric.max.unwrap_or(1.0),
            plays,
            regressed_at: self.of_drop.target(),
            held_at: self.against_drop.target(),
            points: [[0.0, 1.0, 1.0]].into_iter().chain(points).collect(),
        }
    }
}
