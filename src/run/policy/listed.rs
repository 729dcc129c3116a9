//! Plays the episodes that it is given, and no others.

use std::collections::{HashMap, VecDeque};

use super::Policy;
use crate::suite::{Job, RowIndex};

pub struct Listed {
    rows: HashMap<RowIndex, VecDeque<Job>>,
}

impl Listed {
    pub fn new(jobs: Vec<Job>) -> Self {
        let mut rows = HashMap::<_, VecDeque<_>>::new();
        for job in jobs {
            rows.entry(job.row).or_default().push_back(job);
        }
        Self { rows }
    }
}

impl Policy for Listed {
    fn next(&mut self, row: RowIndex) -> Option<Job> {
        self.rows.get_mut(&row)?.pop_front()
    }
}
