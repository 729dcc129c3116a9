//! A checked suite: everything that a run needs, with nothing left to look up.

use std::sync::Arc;

use serde_json::Value;

use crate::base::{Digest, Fault, Seed};
use crate::model::{ModelSpec, Tool};
use crate::play::{
    Case, Game, MoveEstimate, RANDOM, Referee, Round, RowKey, Rules, Seat, State, TOOL_NAME,
    WeakenedLevel, answer_schema,
};
use crate::prompt::Prompt;
use crate::results::{AnswerForm, PromptOptions, SuiteRecord};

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
    pub fn first_of_pool(&self, model: usize) -> usize {
        let pool = self.models.get(model).and_then(|it| it.spec.pool.as_ref());
        let shares = |it: &PlannedModel| pool.is_some() && it.spec.pool.as_ref() == pool;
        self.models.iter().position(shares).unwrap_or(model)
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

    /// One of a case's rounds, as a row numbers it.
    pub fn round_of(&self, row: usize, round: Round) -> Round {
        let row = &self.rows[row];
        let pair = row.rival.as_ref().map_or(0, |rival| rival.pair);
        let number = self.record.tasks[row.task].round_of_pair(pair, round.number);
        Round { number, ..round }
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
    pub fn cases(&self) -> impl Iterator<Item = Case> {
        (0..self.case_count).map(|index| self.game.cases().get(index))
    }

    /// The players' prompts, and then the opponent's.
    pub(super) fn all_prompts(&self) -> impl Iterator<Item = &Arc<Prompt>> {
        let opponent = self.opponent.iter().map(|seat| &seat.prompt);
        self.prompts.iter().chain(opponent)
    }

    pub fn first_move_estimate(&self) -> MoveEstimate {
        self.game.move_estimate(&self.game.cases().get(0))
    }

    /// The next move of the control with this name or, without one, of the built-in opponent.
    pub async fn built_in_move(
        &self,
        referee: &Referee,
        control: Option<&str>,
    ) -> Result<String, Fault> {
        let seat = match control {
            Some(RANDOM) => return self.random_move(referee),
            Some(control) => Seat::Control(control),
            None => Seat::Opponent,
        };
        let seed = self.move_seed(referee);
        self.game
            .choose(seat, referee.case(), referee.state(), seed)
            .await
    }

    /// The next move of the rung with this name.
    pub async fn rung_move(&self, referee: &Referee, name: &str) -> Result<String, Fault> {
        let rung = WeakenedLevel::read(name).map_err(|error| Fault(error.to_string()))?;
        let seed = self.move_seed(referee);
        if rung.moves_at_random(seed) {
            return self.random_move(referee);
        }
        let (seat, case) = (Seat::Rung(rung.level), referee.case());
        self.game.choose(seat, case, referee.state(), seed).await
    }

    /// The schema that a request binds its reply to.
    pub fn reply_schema(&self, options: &PromptOptions, state: &dyn State) -> Option<Value> {
        match options.answer {
            AnswerForm::Json => Some(answer_schema(state)),
            _ => self.game.reply_schema(),
        }
    }

    /// The tool that a request offers.
    pub fn tool(options: &PromptOptions, state: &dyn State) -> Option<Tool> {
        (options.answer == AnswerForm::Tool).then(|| Tool {
            name: TOOL_NAME.to_owned(),
            description: format!("Plays your {}.", state.json_key()),
            parameters: answer_schema(state),
        })
    }

    pub fn random_move(&self, referee: &Referee) -> Result<String, Fault> {
        let chosen = referee
            .state()
            .random_move(&mut self.move_seed(referee).rng());
        chosen.ok_or_else(|| Fault::new("`random` cannot play on, since the game lists no move"))
    }

    /// Each move has a seed of its own, so nothing depends on the player or on what ran before.
    fn move_seed(&self, referee: &Referee) -> Seed {
        (self.seed.with(&referee.case().id))
            .numbered(referee.round().number.into())
            .numbered(referee.turns().len() as u64)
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
    /// Its place in `Plan::models`.
    pub model: usize,
    pub prompt: Arc<Prompt>,
}

/// The episodes of one row, or of one pair of a round robin.
pub struct PlannedRow {
    pub key: RowKey,
    /// Its place in `Plan::tasks`.
    pub task: usize,
    /// `None` for a control, which `key.player` names.
    pub player: Option<ModelSeat>,
    pub rival: Option<Rival>,
}

impl PlannedRow {
    /// A row that no model plays.
    pub fn of_control(key: RowKey, task: usize) -> Self {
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
