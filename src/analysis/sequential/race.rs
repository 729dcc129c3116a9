//! A race among the models' rows of one task.

use super::bet::{Bet, fewest_plays, scaled};
use crate::results::{Metric, Play, Stop};

/// A lead, from 0 to 1, that rows seldom keep up for long. It bounds how soon a row can be beaten.
const LARGE_LEAD: f64 = 0.25;

pub struct Race {
    metric: Metric,
    planned: usize,
    /// The plays that every row still in the race has had counted.
    pub counted: usize,
    /// `bets[row][rival]` is the evidence that the rival is better than the row.
    bets: Vec<Vec<Bet>>,
    /// How each row left the race, and after how many plays.
    pub results: Vec<Option<(Stop, usize)>>,
    /// These follow from the bets. They are kept, since they are asked for after every episode.
    evidence_against: Vec<f64>,
    /// About how many more plays each row needs at the least.
    pub fewest_more_plays: Vec<usize>,
}

impl Race {
    /// A race of at least two rows, which drops the best with a chance of at most `alpha`.
    pub fn new(metric: &Metric, alpha: f64, rows: usize, planned: usize) -> Self {
        let bet = Bet::new(alpha / (rows - 1) as f64);
        let mut race = Self {
            metric: metric.clone(),
            planned,
            counted: 0,
            bets: vec![vec![bet; rows]; rows],
            results: vec![None; rows],
            evidence_against: vec![(rows - 1) as f64; rows],
            fewest_more_plays: vec![0; rows],
        };
        race.update_fewest_more_plays();
        race
    }

    /// Counts the next play of every row that is still in the race. Returns false, and counts
    /// nothing, when the race is over or `play_of` lacks a row's play.
    pub fn count<'a>(&mut self, play_of: impl Fn(usize) -> Option<&'a Play>) -> bool {
        let plays: Option<Vec<_>> = (self.racing())
            .map(|row| Some((row, play_of(row)?)))
            .collect();
        let Some(plays) = plays.filter(|plays| !plays.is_empty()) else {
            return false;
        };
        let left = self.planned.saturating_sub(self.counted);
        for &(row, own) in &plays {
            for &(rival, theirs) in plays.iter().filter(|(rival, _)| *rival != row) {
                if let Some(lead) = self.lead(theirs, own) {
                    let bet = &mut self.bets[row][rival];
                    bet.count(lead, 1.0, bet.mean_gain(), left);
                }
            }
        }
        for &(row, _) in &plays {
            self.evidence_against[row] = self.sum_of_bets_against(row);
        }
        self.counted += 1;
        self.drop_beaten_rows();
        self.update_fewest_more_plays();
        true
    }

    /// A fault never counts against its row, and never helps it to beat another.
    fn lead(&self, rival: &Play, own: &Play) -> Option<f64> {
        let name = &self.metric.name;
        let own_value = scaled(&self.metric, own.new.as_ref()?.get(name)?);
        let rival_value = match &rival.new {
            Some(values) => scaled(&self.metric, values.get(name)?),
            None => 0.0,
        };
        Some(own.weight_in(name) * (rival_value - own_value))
    }

    fn drop_beaten_rows(&mut self) {
        let mut racing: Vec<_> = (self.racing())
            .map(|row| (row, self.evidence_against[row]))
            .collect();
        // The row with the least evidence against it always stays.
        racing.sort_by(|a, b| a.1.total_cmp(&b.1));
        for &(row, evidence) in racing.iter().skip(1) {
            if evidence >= self.target() {
                self.results[row] = Some((Stop::Beaten, self.counted));
            }
        }
        if let [last] = self.racing().collect::<Vec<_>>()[..] {
            self.results[last] = Some((Stop::Won, self.counted));
        }
    }

    fn racing(&self) -> impl Iterator<Item = usize> {
        (0..self.results.len()).filter(|row| self.results[*row].is_none())
    }

    /// No bet against the best row gains on average, so neither does their sum.
    fn sum_of_bets_against(&self, row: usize) -> f64 {
        let rivals = (self.bets[row].iter().enumerate()).filter(|(rival, _)| *rival != row);
        rivals.map(|(_, bet)| bet.wealth()).sum()
    }

    fn target(&self) -> f64 {
        self.bets[0][0].target()
    }

    fn update_fewest_more_plays(&mut self) {
        let plays = |evidence: &f64| fewest_plays(*evidence, self.target(), LARGE_LEAD);
        let until_beaten: Vec<_> = self.evidence_against.iter().map(plays).collect();
        for row in 0..until_beaten.len() {
            let rivals = self.racing().filter(|rival| *rival != row);
            let until_won = rivals.map(|rival| until_beaten[rival]).max().unwrap_or(0);
            self.fewest_more_plays[row] = until_beaten[row].min(until_won);
        }
    }

    /// How far the evidence has come towards `beaten`, from 0 to 1.
    pub fn progress(&self, row: usize) -> f64 {
        let start = (self.results.len() - 1) as f64;
        ((self.evidence_against[row] / start).ln() / (self.target() / start).ln()).clamp(0.0, 1.0)
    }
}
