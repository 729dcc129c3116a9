//! The sequential gate's test of one metric of one row.

use std::collections::HashMap;

use super::bet::{Bet, fewest_plays, scaled};
use crate::results::{Evidence, Gate, Metric, Metrics, Play, Sequence, Stop};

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
pub struct Pool {
    sum: f64,
    plays: f64,
    base_plays: f64,
}

impl Pool {
    /// `base` is the baseline's mean, from 0 to 1.
    pub fn new(base: f64, base_plays: f64) -> Self {
        Self {
            sum: base * base_plays,
            plays: base_plays,
            base_plays,
        }
    }
}

/// The two bets of a test, on values from 0 to 1.
#[derive(Clone)]
pub struct DropBets {
    detect: f64,
    /// The drop that the baseline's cases must rule out, which is less where it has faults.
    visible_drop: f64,
    planned: usize,
    of_drop: Bet,
    against_drop: Bet,
    /// The plays so far, and the sum of their weights.
    counted: usize,
    weights: f64,
}

impl DropBets {
    /// By the rules of `sequence`, with no play counted. `None` when no sequential gate judges it.
    pub fn new(sequence: &Sequence) -> Option<Self> {
        let Sequence { gate, tests, .. } = sequence;
        let detect = gate.detect.filter(|_| *tests > 0)? / 100.0;
        Some(Self {
            detect,
            visible_drop: detect - sequence.base_fault_share,
            planned: sequence.planned,
            of_drop: Bet::new(gate.alpha / *tests as f64),
            against_drop: Bet::new(held_error(gate)),
            counted: 0,
            weights: 0.0,
        })
    }

    /// A play is set against all earlier plays of its case, the new ones too. Set against the
    /// baseline alone, a second pass would count the baseline's luck a second time. The new plays
    /// hide their share of a drop, so a later pass expects a smaller difference.
    pub fn bet_on(&mut self, pool: &mut Pool, new: Option<f64>, weight: f64) {
        let dilution = pool.base_plays / pool.plays;
        let left = self.planned.saturating_sub(self.counted);
        let plays = (self.counted + 1) as f64;

        // A fault is no evidence of a drop, but it may hide one, so it counts as the worst value.
        let difference = new.unwrap_or(0.0) - pool.sum / pool.plays;
        if self.visible_drop > 0.0 {
            // The stake must not depend on this case's weight, or a heavy case could fall unseen.
            let expected = self.visible_drop * dilution * (self.weights + 1.0) / plays;
            let gain = weight * (difference + self.visible_drop * dilution);
            let max_loss = 1.0 - self.visible_drop * dilution;
            self.against_drop.count(gain, max_loss, expected, left);
        }
        if let Some(new) = new {
            // With nothing changed, any weights are fair, so a heavy case need not slow the others.
            let mean_weight = (self.weights + weight) / plays;
            let weight = weight / mean_weight.max(f64::EPSILON);
            let expected = self.detect * dilution;
            self.of_drop
                .count(weight * -difference, weight, expected, left);
            pool.sum += new;
            pool.plays += 1.0;
        }
        self.pass_over(weight);
    }

    /// Counts a play that says nothing about the metric.
    fn pass_over(&mut self, weight: f64) {
        self.counted += 1;
        self.weights += weight;
    }

    pub fn decision(&self) -> Option<Stop> {
        if self.of_drop.is_won() {
            Some(Stop::Regressed)
        } else {
            self.against_drop.is_won().then_some(Stop::Held)
        }
    }
}

pub struct SequentialTest {
    metric: Metric,
    bets: DropBets,
    pools: HashMap<String, Pool>,
    /// Both wealths after each play.
    history: Vec<[f64; 2]>,
}

impl SequentialTest {
    /// `None` when no sequential gate judges the row, or the metric has no range.
    pub fn new(sequence: &Sequence, metric: &Metric) -> Option<Self> {
        Some(Self {
            bets: DropBets::new(sequence).filter(|_| metric.bounded)?,
            metric: metric.clone(),
            pools: HashMap::new(),
            history: Vec::new(),
        })
    }

    /// Counts the next play, unless the test has decided.
    pub fn count(&mut self, play: &Play) {
        if self.decision().is_some() {
            return;
        }
        let (metric, bets) = (&self.metric, &mut self.bets);
        let value_in = |values: &Metrics| Some(scaled(metric, values.get(&metric.name)?));
        let new = play.new.as_ref().and_then(value_in);
        let lacks_the_metric = play.new.is_some() && new.is_none();
        let weight = play.weight_in(&metric.name);
        match value_in(&play.base).filter(|_| play.base_plays > 0 && !lacks_the_metric) {
            Some(base) => {
                let pool = self.pools.entry(play.case.clone());
                let pool = pool.or_insert(Pool::new(base, play.base_plays.into()));
                bets.bet_on(pool, new, weight);
            }
            None => bets.pass_over(weight),
        }
        self.history
            .push([bets.of_drop.wealth(), bets.against_drop.wealth()]);
    }

    pub fn decision(&self) -> Option<Stop> {
        self.bets.decision()
    }

    /// How many more plays a decision takes when they are free of noise.
    pub fn fewest_more_plays(&self) -> usize {
        let plays = |bet: &Bet| fewest_plays(bet.wealth(), bet.target(), self.bets.detect);
        plays(&self.bets.of_drop).min(plays(&self.bets.against_drop))
    }

    /// How far the evidence has come towards `regressed` and towards `held`, each from 0 to 1.
    pub fn progress(&self) -> [f64; 2] {
        [&self.bets.of_drop, &self.bets.against_drop]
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
            detect: self.bets.detect * self.metric.max.unwrap_or(1.0),
            plays,
            regressed_at: self.bets.of_drop.target(),
            held_at: self.bets.against_drop.target(),
            points: [[0.0, 1.0, 1.0]].into_iter().chain(points).collect(),
        }
    }
}
