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

/// Picks a shard's episodes from those of one row, in their order. The default takes all.
#[derive(Clone, Default)]
pub struct RowShare {
    /// How many it takes.
    pub episodes: u64,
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

/// What one process plays of each row of the plan.
pub fn shares(plan: &Plan, shard: Option<Shard>) -> Vec<RowShare> {
    let shard = shard.unwrap_or(Shard { index: 1, count: 1 });
    // By name, so that the order of models and tasks does not move an episode to another shard.
    let mut by_name = Vec::from_iter(RowIndex::enumerate(&plan.rows));
    by_name.sort_by_key(|(_, row)| (&row.key, row.rival_name()));
    let (count, mut to_skip) = (u64::from(shard.count), u64::from(shard.index) - 1);
    let mut shares = vec![RowShare::default(); plan.rows.len()];
    for (place, row) in by_name {
        let all = plan.tasks[row.task].episodes;
        let episodes = all.saturating_sub(to_skip).div_ceil(count);
        shares[place] = RowShare {
            episodes,
            to_skip,
            gap: count - 1,
        };
        to_skip = to_skip + episodes * count - all;
    }
    shares
}
