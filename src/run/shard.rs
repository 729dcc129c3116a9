//! A shard's share of the episodes: every Nth one, counted through all the rows.

use std::str::FromStr;

use crate::results::Shard;
use crate::suite::{Plan, RowIndex};

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some((index.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("expected I/N with I from 1 to N, as in 2/4".to_owned()),
        }
    }
}

/// The episodes that one process plays.
pub struct Share {
    /// Counted from 0.
    index: u64,
    count: u64,
    /// For each row of the plan, the numbers of its episodes among all the suite's.
    rows: Vec<std::ops::Range<u64>>,
}

/// Picks a shard's episodes from those of one row, in their order. The default takes all.
#[derive(Default)]
pub struct RowShare {
    to_skip: u64,
    /// The episodes of other shards between two of its own.
    gap: u64,
}

impl RowShare {
    pub fn takes_next(&mut self) -> bool {
        let is_own = self.to_skip == 0;
        self.to_skip = if is_own { self.gap } else { self.to_skip - 1 };
        is_own
    }
}

impl Share {
    pub fn new(plan: &Plan, shard: Option<Shard>) -> Self {
        // By name, so that the order of models and tasks does not move an episode to another shard.
        let mut by_name: Vec<RowIndex> = (0..plan.rows.len()).map(RowIndex).collect();
        by_name.sort_by_key(|row| (&plan.rows[*row].key, plan.rows[*row].rival_name()));
        let mut rows = vec![0..0; plan.rows.len()];
        let mut next = 0;
        for row in by_name {
            rows[row] = next..next + plan.tasks[plan.rows[row].task].episodes;
            next = rows[row].end;
        }
        Self {
            index: shard.map_or(0, |shard| u64::from(shard.index) - 1),
            count: shard.map_or(1, |shard| u64::from(shard.count)),
            rows,
        }
    }

    pub fn of_row(&self, row: RowIndex) -> RowShare {
        let ahead = self.rows[row].start % self.count;
        RowShare {
            to_skip: (self.index + self.count - ahead) % self.count,
            gap: self.count - 1,
        }
    }

    pub fn episodes_of(&self, row: RowIndex) -> u64 {
        let before = |number: u64| (number + self.count - 1 - self.index) / self.count;
        before(self.rows[row].end) - before(self.rows[row].start)
    }
}
