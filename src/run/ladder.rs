//! Hands out a ladder row's games wave by wave, and checks a saved row's rungs.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::episode::Job;
use super::totals::Totals;
use crate::analysis::ladder::{rungs_of_wave, waves};
use crate::play::{Game, RowKey, Tally};
use crate::results::{Episode, Rung};
use crate::suite::Plan;

/// A wave begins only when every game of the one before is finished. After a fault the row
/// therefore stands still, and a resumed run takes it up there.
pub struct LadderRow {
    /// Its place in the plan's rows.
    pub index: usize,
    pub key: RowKey,
    game: Arc<dyn Game>,
    case_count: u32,
    finished: Vec<Tally>,
    waves_begun: usize,
    /// The games of the current wave that have not been handed out.
    waiting: VecDeque<Job>,
    /// How many games of the current wave are not finished.
    unfinished: usize,
}

impl LadderRow {
    /// `None` unless this row of the plan is on a ladder.
    pub fn new(plan: &Plan, index: usize, totals: &Totals) -> Option<Self> {
        let row = &plan.rows[index];
        let task = &plan.tasks[row.task];
        let mut ladder = plan.record.tasks[row.task].is_ladder().then(|| Self {
            index,
            key: row.key.clone(),
            game: Arc::clone(&task.game),
            case_count: task.case_count as u32,
            finished: totals.tallies(&row.key).to_vec(),
            waves_begun: 0,
            waiting: VecDeque::new(),
            unfinished: 0,
        })?;
        ladder.begin_next_wave();
        Some(ladder)
    }

    /// The place of the case of its next game, if that may start now.
    pub fn ready(&self) -> Option<usize> {
        Some(self.waiting.front()?.case_index as usize)
    }

    pub fn take(&mut self) -> Option<Job> {
        self.waiting.pop_front()
    }

    pub fn finished(&mut self, episode: &Episode) {
        self.finished
            .push(Tally::of(self.game.rules().as_ref(), episode));
        self.unfinished -= 1;
        if self.unfinished == 0 {
            self.begin_next_wave();
        }
    }

    /// Passes over the waves that were finished before the run was resumed.
    fn begin_next_wave(&mut self) {
        let finished: HashSet<_> = (self.finished.iter())
            .map(|it| (it.case_index, it.round))
            .collect();
        for wave in waves().skip(self.waves_begun) {
            if wave.start >= self.case_count || !self.waiting.is_empty() {
                break;
            }
            self.waves_begun += 1;
            let rungs = rungs_of_wave(self.game.opponent().rungs(), &wave, &self.finished);
            for (case_index, rung) in (wave.start..self.case_count).zip(rungs) {
                let mut case = self.game.cases().get(case_index as usize);
                let mut rounds = std::mem::take(&mut case.rounds);
                rounds.retain(|round| !finished.contains(&(case_index, round.number)));
                self.waiting.extend(rounds.into_iter().map(|round| Job {
                    rung: Some(rung.name.clone()),
                    ..Job::new(self.index, case_index, &case, round)
                }));
            }
        }
        self.unfinished = self.waiting.len();
    }
}

/// Names the first of a row's games whose opponent the ladder would not have picked. They come
/// sorted by case.
pub fn wrong_rung(rungs: &[Rung], games: &[Tally]) -> Option<String> {
    // A wave begins after the earlier ones, so a case past this one is out of turn.
    let last = games.last()?.case_index.min(games.len() as u32);
    let mut rest = games;
    for wave in waves().take_while(|wave| wave.start <= last) {
        let picked = rungs_of_wave(rungs, &wave, games);
        let own;
        (own, rest) = rest.split_at(rest.partition_point(|game| game.case_index < wave.end));
        for game in own {
            let rung = &picked.get((game.case_index - wave.start) as usize)?.name;
            if game.opponent.as_deref() != Some(rung) {
                let case = &game.case;
                return Some(format!(
                    "the ladder picks {rung} for the case {case}, and another opponent played it"
                ));
            }
        }
    }
    let early = rest.first()?;
    Some(format!(
        "the case {} was played before the waves that pick its opponent",
        early.case
    ))
}
