//! Plays a ladder wave by wave. The results of the earlier waves pick the rungs of the next.
//!
//! A wave begins only when every game of the one before is finished. After a fault the row
//! therefore stands still, and a resumed run takes it up there.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::{Ending, Policy, PolicyContext};
use crate::analysis::ladder::{rungs_of_wave, waves};
use crate::play::Tally;
use crate::suite::{Job, Plan, RowIndex, TaskIndex};

pub struct Adaptive {
    plan: Arc<Plan>,
    task: TaskIndex,
    rows: HashMap<RowIndex, AdaptiveRow>,
}

#[derive(Default)]
struct AdaptiveRow {
    finished: Vec<Tally>,
    waves_begun: usize,
    /// The episodes of the waves that have begun.
    episodes_begun: usize,
    /// Those that have not been handed out.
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

impl Policy for Adaptive {
    fn next(&mut self, row: RowIndex) -> Option<Job> {
        let own = self.rows.entry(row).or_default();
        if own.waiting.is_empty() && own.finished.len() >= own.episodes_begun {
            let wave = waves().nth(own.waves_begun)?;
            let cases = wave.start..self.plan.tasks[self.task].case_count as u32;
            let earlier = own.finished.iter().filter(|it| it.case_index < wave.start);
            if cases.is_empty() || earlier.count() < own.episodes_begun {
                return None;
            }
            let rungs = &self.plan.record.tasks[self.task].rungs;
            for (case, picked) in cases.zip(rungs_of_wave(rungs, &wave, &own.finished)) {
                let rung = rungs.iter().position(|rung| rung == picked);
                let jobs = self.plan.jobs_of_case(row, case);
                own.waiting.extend(jobs.map(|job| Job { rung, ..job }));
            }
            own.waves_begun += 1;
            own.episodes_begun += own.waiting.len();
        }
        own.waiting.pop_front()
    }

    fn ended(&mut self, row: RowIndex, ending: Ending<'_>) {
        if let Ending::Finished(tally) = ending {
            let own = self.rows.entry(row).or_default();
            own.finished.push(tally.clone());
        }
    }
}
