//! A task's plays in the run's order.

use crate::analysis::order_of_pass;
use crate::play::Round;
use crate::results::TaskRecord;
use crate::suite::Task;

pub struct PlayOrder {
    /// The plays that can count come first.
    pub plays: Vec<PlannedPlay>,
    pub countable: usize,
}

pub struct PlannedPlay {
    pub case: String,
    pub case_index: u32,
    /// As a share of the task's largest weight.
    pub weight: f64,
    pub rounds: Vec<Round>,
}

impl PlayOrder {
    /// The plays of cases for which `can_count` is false, and a match's odd last game, go last.
    pub fn new(
        record: &TaskRecord,
        task: &Task,
        order_seed: u64,
        can_count: impl Fn(&str) -> bool,
    ) -> Self {
        let size = if record.is_match() { 2 } else { 1 };
        let outline = |index| task.game.cases().outline(index);
        let cases: Vec<_> = (0..task.case_count).map(outline).collect();
        let max_weight = cases.iter().map(|case| case.weight).fold(0.0, f64::max);
        let most_rounds = cases.iter().map(|case| case.rounds.len()).max();
        let (mut plays, mut rest) = (Vec::new(), Vec::new());
        for pass in 0..most_rounds.unwrap_or(0).div_ceil(size) {
            for case_index in order_of_pass(order_seed, &record.id, cases.len(), pass as u32) {
                let case = &cases[case_index as usize];
                let Some(rounds) = case.rounds.chunks(size).nth(pass) else {
                    continue;
                };
                let play = PlannedPlay {
                    case: case.id.clone(),
                    case_index,
                    weight: case.weight / max_weight,
                    rounds: rounds.to_vec(),
                };
                if rounds.len() == size && can_count(&case.id) {
                    plays.push(play);
                } else {
                    rest.push(play);
                }
            }
        }
        let countable = plays.len();
        plays.extend(rest);
        Self { plays, countable }
    }
}
