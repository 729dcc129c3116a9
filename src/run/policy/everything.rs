//! Plays every episode, case by case.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Policy, PolicyContext};
use crate::suite::{Job, RowIndex};

pub struct Everything {
    /// Jobs are made as they are asked for, so a long task takes no memory here.
    rows: HashMap<RowIndex, Box<dyn Iterator<Item = Job> + Send>>,
}

impl Everything {
    pub fn new(PolicyContext { plan, task, .. }: PolicyContext<'_>) -> Self {
        let mut rows = HashMap::<_, Box<dyn Iterator<Item = Job> + Send>>::new();
        for row in plan.rows_of(task) {
            let plan = Arc::clone(plan);
            let cases = 0..plan.tasks[task].case_count as u32;
            let jobs = cases.flat_map(move |case| plan.jobs_of_case(row, case));
            rows.insert(row, Box::new(jobs));
        }
        Self { rows }
    }
}

impl Policy for Everything {
    fn next(&mut self, row: RowIndex) -> Option<Job> {
        self.rows.get_mut(&row)?.next()
    }
}
