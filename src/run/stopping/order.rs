//! A task's plays in the run's order, with the episodes of each.

use std::collections::HashMap;

use crate::analysis::order_of_pass;
use crate::play::{Case, Round};
use crate::results::{Play, TaskRecord};
use crate::suite::Task;

/// An episode of a row: its case's index and its round's number.
pub type RoundId = (u32, u32);

pub struct PlayOrder {
    /// Without their rounds.
    cases: Vec<Case>,
    max_weight: f64,
    /// Each play's case index and rounds. The plays that can count come first.
    plays: Vec<(u32, Vec<Round>)>,
    /// How many plays can count.
    pub countable: usize,
    positions: HashMap<RoundId, usize>,
}

impl PlayOrder {
    /// The plays of cases for which `can_count` is false, and a match's odd last game, go last.
    pub fn new(
        record: &TaskRecord,
        task: &Task,
        order_seed: u64,
        can_count: impl Fn(&Case) -> bool,
    ) -> Self {
        let size = if record.is_match() { 2 } else { 1 };
        let mut cases: Vec<Case> = task.cases().collect();
        let rounds: Vec<_> = (cases.iter_mut())
            .map(|case| std::mem::take(&mut case.rounds))
            .collect();
        let passes = rounds.iter().map(|it| it.len().div_ceil(size)).max();
        let drawn = (0..passes.unwrap_or(0)).flat_map(|pass| {
            let order = order_of_pass(order_seed, &record.id, rounds.len(), pass as u32);
            let rounds = &rounds;
            order.into_iter().filter_map(move |index| {
                Some((
                    index,
                    rounds[index as usize].chunks(size).nth(pass)?.to_vec(),
                ))
            })
        });
        let (mut plays, rest): (Vec<_>, Vec<_>) = drawn.partition(|(index, rounds)| {
            rounds.len() == size && can_count(&cases[*index as usize])
        });
        let countable = plays.len();
        plays.extend(rest);
        let positions = (plays.iter().enumerate()).flat_map(|(position, (index, rounds))| {
            (rounds.iter()).map(move |round| ((*index, round.number), position))
        });
        Self {
            max_weight: cases.iter().map(|case| case.weight).fold(0.0, f64::max),
            positions: positions.collect(),
            cases,
            plays,
            countable,
        }
    }

    pub fn position_of(&self, round: RoundId) -> Option<usize> {
        self.positions.get(&round).copied()
    }

    /// The case of the play at `position`, with its index and the play's rounds.
    pub fn get(&self, position: usize) -> Option<(u32, &Case, &[Round])> {
        let (index, rounds) = self.plays.get(position)?;
        Some((*index, &self.cases[*index as usize], rounds))
    }

    /// The record of a play, with no values yet.
    pub fn blank_play(&self, position: usize) -> Option<Play> {
        let (case_index, case, rounds) = self.get(position)?;
        Some(Play {
            case: case.id.clone(),
            case_index,
            rounds: rounds.iter().map(|round| round.number).collect(),
            weight: case.weight / self.max_weight,
            ..Play::default()
        })
    }
}
