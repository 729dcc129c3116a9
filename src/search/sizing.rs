//! Divides a budget between the search and its final test, and says what that test can show.
//! It does no I/O.

use statrs::distribution::{ContinuousCDF, Normal};

use super::rule::{self, Funds, OPENING_CASES, Rule, Step, USUAL_CASES};
use crate::analysis::fewest_cases;
use crate::results::Gate;
use crate::run::Amount;

const TEST_SHARE: f64 = 0.25;
/// A test that would have fewer cases gets a larger share, up to the second figure.
const SMALL_TEST: f64 = 30.0;
const SMALL_TEST_SHARE: f64 = 0.35;
/// If replies cost more than expected, the test still leaves the search the rest.
const MAX_TEST_SHARE: f64 = 0.5;
/// With more cases, the gate's margin would be the limit, and not chance.
const MAX_TEST_CASES: usize = 1000;
const FEWEST_TEST_CASES: usize = 10;
const POWER: f64 = 0.8;

/// What a search expects things to cost, before it has measured them.
#[derive(Debug, Clone, Copy)]
pub struct Prices {
    /// One prompt on one case.
    pub play: Amount,
    /// One reply of the writer.
    pub reply: Amount,
}

/// The cases that a budget gives the final test, if the set has as many.
pub fn test_cases(limit: Amount, play: Amount) -> usize {
    let pairs = limit.times(play) / 2.0;
    let small = SMALL_TEST.min(pairs * SMALL_TEST_SHARE);
    (small.max(pairs * TEST_SHARE) as usize).min(MAX_TEST_CASES)
}

/// A smaller test could show no gain, or only that of a prompt which wins nearly every case.
pub fn fewest_test_cases(gate: &Gate) -> usize {
    FEWEST_TEST_CASES.max(fewest_cases(gate.alpha / 2.0, 2.0) + 1)
}

/// The gain that a test of so many cases shows four times in five, in percent of the score's scale.
/// A bounded score is taken to be a toss of a coin, which is the noisiest that it can be, and an
/// unbounded one to vary by as much as its mean.
pub fn detectable(cases: usize, gate: &Gate, is_bounded: bool) -> f64 {
    let spread = if is_bounded { 50.0 } else { 100.0 };
    let error = spread * (2.0 / cases as f64).sqrt();
    let quantile = |share: f64| Normal::standard().inverse_cdf(share);
    let proved = quantile(1.0 - gate.alpha / 2.0) * error;
    let changed_enough = 100.0 * fewest_cases(gate.alpha / 2.0, 2.0) as f64 / cases as f64;
    let gain = proved.max(gate.margin) + quantile(POWER) * error;
    gain.max(changed_enough).ceil()
}

/// A mean cost, raised by about what its error could be after so many cases.
pub fn cautious(mean: Amount, cases: usize) -> Amount {
    mean * (1.0 + 0.5 / (cases.max(1) as f64).sqrt())
}

/// The cases, up to `planned`, that both prompts can play for `left`. `pair` is what one costs.
pub fn fitting_cases(planned: usize, left: Amount, pair: Amount) -> usize {
    let fits = |cases: &usize| left.times(cautious(pair, *cases)) >= *cases as f64;
    (1..=planned).rev().find(fits).unwrap_or(0)
}

/// What is kept for the final test. It has a little to spare, for a winner that costs more than
/// its parent.
pub fn reserve(planned: usize, limit: Amount, pair: Amount) -> Amount {
    let cases = fitting_cases(planned, limit * MAX_TEST_SHARE, pair);
    cautious(pair, cases) * (1.03 * cases as f64)
}

/// What a search does if everything costs what is expected.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Outline {
    pub generations: usize,
    pub replies: usize,
    pub plays: usize,
    /// The different cases that it would take from a set with no end.
    pub cases: usize,
}

impl Outline {
    /// Follows the rule with made-up scores.
    pub fn of(rule: &Rule, limit: Amount, prices: Prices, test_cases: usize) -> Self {
        let Prices { play, reply } = prices;
        let pair = cautious(play, OPENING_CASES) + cautious(play, USUAL_CASES);
        let spare = limit - reserve(test_cases, limit, pair);
        let (mut generations, mut outline) = (Vec::new(), Self::default());
        loop {
            let spare = spare - outline.cost(prices);
            match rule.next_step(&mut generations, &Funds { spare, play, reply }, true) {
                Step::Write { replies, .. } => {
                    let first = rule.own_prompts + outline.replies;
                    rule::enter(&mut generations, &Vec::from_iter(first..first + replies));
                    outline.replies += replies;
                    outline.generations += 1;
                }
                Step::Play(stage) => {
                    let candidates = stage.candidates.len();
                    rule::finish_stage(&mut generations, vec![Some(0.0); candidates]);
                    outline.plays += candidates * stage.cases;
                    outline.cases += stage.cases;
                }
                Step::End(_) => return outline,
            }
        }
    }

    pub fn cost(&self, prices: Prices) -> Amount {
        prices.play * self.plays as f64 + prices.reply * self.replies as f64
    }

    /// Whether any prompt would get a fair chance against the first.
    pub fn is_a_search(&self, rule: &Rule) -> bool {
        if rule.has_writer {
            self.replies > 0
        } else {
            self.plays >= 6 * rule.own_prompts
        }
    }
}

/// Whether a budget covers a search, and a test that could show a gain.
pub fn is_enough(rule: &Rule, limit: Amount, prices: Prices, gate: &Gate) -> bool {
    let cases = test_cases(limit, prices.play);
    cases >= fewest_test_cases(gate) && Outline::of(rule, limit, prices, cases).is_a_search(rule)
}

/// About the smallest budget that is enough.
pub fn least_budget(rule: &Rule, prices: Prices, gate: &Gate) -> Option<Amount> {
    let with_plays = |plays: u32| prices.play * f64::from(plays) + prices.reply;
    let mut budgets = (10..10_000).step_by(5).map(with_plays);
    budgets.find(|limit| is_enough(rule, *limit, prices, gate))
}
