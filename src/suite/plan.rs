//! A checked suite: everything that a run needs, with nothing left to look up.

use std::sync::Arc;

use super::{ModelIndex, RowIndex, TaskIndex};
use crate::base::{Digest, Fault, Seed};
use crate::games::RulesByTask;
use crate::model::ModelSpec;
use crate::play::{Case, Game, Limits, MoveEstimate, Referee, Round, RowKey, Rules};
use crate::prompt::Prompt;
use crate::results::{By, SuiteRecord};

pub struct Plan {
    pub record: SuiteRecord,
    /// Episodes at once for the controls, and for a model that sets nothing else.
    pub concurrency: usize,
    /// In the order of `record.tasks`.
    pub tasks: Vec<Task>,
    /// In the order of `record.models`.
    pub models: Vec<PlannedModel>,
    pub rows: Vec<PlannedRow>,
    /// What the user should know before the run, though it is no error.
    pub notes: Vec<String>,
}

impl Plan {
    /// The place of the first model that shares a pool with this one, or else its own.
    pub fn first_of_pool(&self, model: ModelIndex) -> ModelIndex {
        let pool = self.models[model].spec.pool.as_ref();
        let shares = |it: &PlannedModel| pool.is_some() && it.spec.pool.as_ref() == pool;
        let first = self.models.iter().position(shares);
        first.map_or(model, ModelIndex)
    }

    /// The model on the other side of a row's games, if it is one.
    pub fn opponent_of<'p>(&'p self, row: &'p PlannedRow) -> Option<&'p ModelSeat> {
        let rival = row.rival.as_ref().map(|rival| &rival.seat);
        rival.or(self.tasks[row.task].opponent.as_ref())
    }

    /// The models on either side of a row's games, the player first.
    pub fn seats_of<'p>(&'p self, row: &'p PlannedRow) -> impl Iterator<Item = &'p ModelSeat> {
        row.player.iter().chain(self.opponent_of(row))
    }

    /// The model on one side of a row's games. That side must be one that asks for replies.
    pub fn seat(&self, row: RowIndex, by: By) -> &ModelSeat {
        let row = &self.rows[row];
        let seat = match by {
            By::Player => row.player.as_ref(),
            _ => self.opponent_of(row),
        };
        seat.expect("only a model is asked for a reply")
    }

    /// The rows of a task, in the plan's order.
    pub fn rows_of(&self, task: TaskIndex) -> impl Iterator<Item = RowIndex> {
        let rows = (0..self.rows.len()).map(RowIndex);
        rows.filter(move |row| self.rows[*row].task == task)
    }

    /// The episodes in which a model plays, on either side.
    pub fn episodes_of_model(&self, model: ModelIndex) -> u64 {
        let has_it = |row: &&PlannedRow| self.seats_of(row).any(|seat| seat.model == model);
        let rows = self.rows.iter().filter(has_it);
        rows.map(|row| self.tasks[row.task].episodes).sum()
    }

    pub fn rules_by_task(&self) -> RulesByTask {
        let ids = self.record.tasks.iter().map(|task| task.id.clone());
        let rules = self.tasks.iter().map(|task| Arc::clone(&task.rules));
        ids.zip(rules).collect()
    }

    /// The id and hash of each case of a task.
    pub fn case_hashes(&self, task: &str) -> Vec<(String, Digest)> {
        let index = self.record.tasks.iter().position(|other| other.id == task);
        (index.into_iter())
            .flat_map(|index| self.tasks[index].cases())
            .map(|case| (case.id.clone(), case.hash()))
            .collect()
    }
}

pub struct Task {
    pub game: Arc<dyn Game>,
    pub rules: Arc<dyn Rules>,
    /// The suite's seed, narrowed to the game.
    pub seed: Seed,
    /// How many of the game's cases are played.
    pub case_count: usize,
    /// The episodes of each of its rows.
    pub episodes: u64,
    pub prompts: Vec<Arc<Prompt>>,
    pub opponent: Option<ModelSeat>,
}

impl Task {
    /// Every case that one of its rows may be given.
    pub fn cases(&self) -> impl Iterator<Item = Case> {
        (0..self.game.cases().within_reach(self.case_count))
            .map(|index| self.game.cases().get(index))
    }

    /// The players' prompts, and then the opponent's.
    pub(super) fn all_prompts(&self) -> impl Iterator<Item = &Arc<Prompt>> {
        let opponent = self.opponent.iter().map(|seat| &seat.prompt);
        self.prompts.iter().chain(opponent)
    }

    /// A round with no limit on attempts, for a look at its positions.
    pub async fn referee(&self, case: Case, round: Round) -> Result<Referee, Fault> {
        Referee::open(&*self.rules, case, round, Limits::of(&*self.rules, None)).await
    }

    pub fn first_move_estimate(&self) -> MoveEstimate {
        self.game.move_estimate(&self.game.cases().get(0))
    }
}

pub struct PlannedModel {
    pub spec: ModelSpec,
    /// Its episodes at once.
    pub concurrency: usize,
}

/// A model with its prompt, on either side of the board.
#[derive(Clone)]
pub struct ModelSeat {
    pub model: ModelIndex,
    pub prompt: Arc<Prompt>,
}

/// The episodes of one row, or of one pair of a round robin.
pub struct PlannedRow {
    pub key: RowKey,
    pub task: TaskIndex,
    /// `None` for a control, which `key.player` names.
    pub player: Option<ModelSeat>,
    pub rival: Option<Rival>,
}

impl PlannedRow {
    /// A row that no model plays.
    pub fn of_control(key: RowKey, task: TaskIndex) -> Self {
        Self {
            key,
            task,
            player: None,
            rival: None,
        }
    }

    pub fn rival_name(&self) -> Option<&str> {
        Some(&self.rival.as_ref()?.key.player)
    }

    /// The run's rows in which its episodes count.
    pub fn keys(&self) -> impl Iterator<Item = &RowKey> {
        std::iter::once(&self.key).chain(self.rival.as_ref().map(|rival| &rival.key))
    }
}

/// The second model of a round robin's pair.
pub struct Rival {
    pub key: RowKey,
    pub seat: ModelSeat,
    /// The pair's place in its task.
    pub pair: u32,
}
