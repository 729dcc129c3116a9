//! Plays a ladder or adaptive puzzles wave by wave. The results of the earlier waves pick the rungs
//! or the puzzles of the next.
//!
//! A wave begins only when every episode of the one before is finished. After a fault the row
//! therefore stands still, and a resumed run takes it up there.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use super::{Ending, Policy, PolicyContext};
use crate::analysis::waves::{Pick, Waves};
use crate::play::Tally;
use crate::suite::{Job, Plan, RowIndex, TaskIndex};

pub struct Adaptive {
    plan: Arc<Plan>,
    task: TaskIndex,
    rows: HashMap<RowIndex, AdaptiveRow>,
}

#[derive(Default)]
struct AdaptiveRow {
    waves: Waves,
    finished: Vec<Tally>,
    /// The case's index and the round of each episode of the current wave that is not finished.
    unfinished: HashSet<(u32, u32)>,
    /// The episodes of the current wave that have not been handed out.
    waiting: VecDeque<Job>,
}

impl Adaptive {
    pub fn new(PolicyContext { plan, task, .. }: PolicyContext<'_>) -> Self {
        Self {
            plan: Arc::clone(plan),
            task,
            rows: HashMap::new(),
        }
    }
}

impl AdaptiveRow {
    fn begin_wave(&mut self, jobs: impl Iterator<Item = Job>) {
        for job in jobs {
            self.unfinished.insert((job.case_index, job.round.number));
            self.waiting.push_back(job);
        }
        // An earlier process may have finished some of them.
        for tally in &self.finished {
            self.unfinished.remove(&(tally.case_index, tally.round));
        }
    }
}

impl Policy for Adaptive {
    fn next(&mut self, row: RowIndex) -> Option<Job> {
        let plan = &self.plan;
        let own = self.rows.entry(row).or_default();
        if own.waiting.is_empty() && own.unfinished.is_empty() {
            let picks = own.waves.next(&plan.record.tasks[self.task], &own.finished);
            if picks.is_empty() {
                return None;
            }
            let jobs_of = |Pick { case_index, rung }| {
                let jobs = plan.jobs_of_case(row, case_index);
                jobs.map(move |job| Job { rung, ..job })
            };
            own.begin_wave(picks.into_iter().flat_map(jobs_of));
        }
        own.waiting.pop_front()
    }

    fn ended(&mut self, row: RowIndex, ending: Ending<'_>) {
        if let Ending::Finished(tally) = ending {
            let own = self.rows.entry(row).or_default();
            own.unfinished.remove(&(tally.case_index, tally.round));
            own.finished.push(tally.clone());
        }
    }
}
