//! A recorded task whose program is not here. It has the cases that its episodes show, and no play.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;

use super::Outside;
use crate::base::{Fault, InputError, Seed};
use crate::play::{Case, Cases, Game, Rules, Seat, State};
use crate::results::{TaskRecord, read_episodes};

pub struct SavedTask {
    rules: Arc<dyn Rules>,
    cases: Cases,
}

impl SavedTask {
    /// `None` unless the run in `folder` has an episode of each of the task's cases.
    pub fn read(task: &TaskRecord, folder: &Path) -> Result<Option<Self>, InputError> {
        let mut cases = BTreeMap::<u32, Case>::new();
        for episode in read_episodes(folder)? {
            let episode = episode?;
            if episode.task == task.id {
                let mut played = Case::of(&episode);
                played.rounds[0].number = task.pair_and_round(episode.round).1;
                let round = played.rounds[0];
                let rounds = &mut cases.entry(episode.case_index).or_insert(played).rounds;
                if let Err(place) = rounds.binary_search_by_key(&round.number, |it| it.number) {
                    rounds.insert(place, round);
                }
            }
        }
        let (count, cases) = (cases.len(), Vec::from_iter(cases.into_values()));
        let selection = task.selection.clone().into();
        let saved = Self {
            rules: Outside::recorded_rules(&task.settings)?,
            cases: Cases::new(count, selection, move |index| cases[index].clone()),
        };
        Ok((count == task.cases && count > 0).then_some(saved))
    }
}

#[async_trait]
impl Game for SavedTask {
    fn rules(&self) -> Arc<dyn Rules> {
        Arc::clone(&self.rules)
    }

    fn cases(&self) -> &Cases {
        &self.cases
    }

    fn is_playable(&self) -> bool {
        false
    }

    async fn choose(&self, _: Seat<'_>, _: &Case, _: &dyn State, _: Seed) -> Result<String, Fault> {
        Err(Fault::new(
            "internal error: a move in a game that is not here",
        ))
    }
}
