//! The tasks that are trained on.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::pool::Pool;
use crate::base::{Digest, Fault, InputError, Seed};
use crate::episode::{OpenEpisode, Setup, Side};
use crate::play::{Case, Game, Round, RowKey, Rules};
use crate::prompt::Prompt;
use crate::results::{AnswerForm, Episode, PromptOptions, TaskRecord};
use crate::suite::{self, Document, Overrides, Plan, Purpose, TaskIndex};

/// Which part of a suite is trained on.
#[derive(Debug, Clone, Default)]
pub struct Choice {
    /// Empty means all.
    pub tasks: Vec<String>,
    /// Prompts in place of the first of each task.
    pub prompts: Vec<String>,
    /// Empty keeps the task's own.
    pub categories: Vec<String>,
    /// Each number gives other cases.
    pub seed: u64,
}

pub struct Environment {
    pub(super) tasks: Vec<Arc<TrainingTask>>,
    pub(super) choice: Choice,
}

pub struct TrainingTask {
    pub document: Arc<Document>,
    /// It holds every task of the suite that has this one's game.
    pub plan: Arc<Plan>,
    /// As the suite has it, but with one vote, since each reply earns a reward of its own.
    pub record: TaskRecord,
    /// The task with the suite's own cases.
    pub game: Arc<dyn Game>,
    pub rules: Arc<dyn Rules>,
    pub prompt: Arc<Prompt>,
    /// The game's own keys, as the suite writes them.
    pub keys: Value,
    /// Stands for all that could move a reward.
    pub rules_hash: Digest,
    /// No case of a run is drawn from it.
    pub seed: Seed,
    /// The positions in which the suite's own cases start.
    pub played: OnceCell<HashSet<Digest>>,
    pub judging_pool: OnceCell<Pool>,
    pub episode_pool: OnceCell<Pool>,
}

impl Environment {
    pub async fn open(document: Document, choice: Choice) -> Result<Self, InputError> {
        let document = Arc::new(document);
        let written = suite::written_tasks(&document);
        let is_chosen = |id: &String| choice.tasks.is_empty() || choice.tasks.contains(id);
        // Another task of the same game may play the same positions, so it is loaded too.
        let mut loaded = choice.tasks.clone();
        for chosen in written.iter().filter(|it| choice.tasks.contains(&it.id)) {
            let game = chosen.plugin.name();
            let alike = written.iter().filter(|it| it.plugin.name() == game);
            loaded.extend(alike.map(|it| it.id.clone()));
        }
        let overrides = Overrides {
            tasks: loaded,
            prompts: choice.prompts.clone(),
            ..Overrides::default()
        };
        let plan = Arc::new(suite::load(&document, &overrides, Purpose::Reading).await?);
        let mut tasks = Vec::new();
        for (place, record) in TaskIndex::enumerate(&plan.record.tasks) {
            let own = written.iter().find(|it| it.id == record.id);
            if let Some(own) = own.filter(|it| is_chosen(&it.id)) {
                let task = TrainingTask::new(&document, &plan, place, &own.of_game, choice.seed)?;
                tasks.push(Arc::new(task));
            }
        }
        Ok(Self { tasks, choice })
    }

    /// Refuses categories that would have to fit several tasks, or a task that has none.
    pub(super) fn check_categories(&self, tasks: &[Arc<TrainingTask>]) -> Result<(), InputError> {
        let error = match tasks {
            _ if self.choice.categories.is_empty() => return Ok(()),
            [task] if task.game.cases().categories().is_empty() => {
                InputError::new(format!("the task {} has no categories", task.record.id))
            }
            [_] => return Ok(()),
            _ => InputError::new("a category belongs to one task").help("choose it with --task"),
        };
        Err(error.in_file("--category"))
    }
}

impl TrainingTask {
    fn new(
        document: &Arc<Document>,
        plan: &Arc<Plan>,
        place: TaskIndex,
        keys: &Value,
        seed: u64,
    ) -> Result<Self, InputError> {
        let own = &plan.tasks[place];
        let mut record = plan.record.tasks[place].clone();
        let prompt = Arc::clone(&own.prompts[0]);
        if record.options_of(prompt.name()).answer == AnswerForm::Tool {
            let message = format!("the prompt {} asks for a tool call", prompt.name());
            let help = "training takes replies as text, so choose another prompt with --prompt";
            return Err(InputError::new(message).help(help));
        }
        for options in record.prompt_options.values_mut() {
            options.votes = 1;
        }
        let mut settings = Value::Object(record.settings.clone());
        settings.sort_all_objects();
        let revision = record.revision.to_string();
        Ok(Self {
            document: Arc::clone(document),
            plan: Arc::clone(plan),
            game: Arc::clone(&own.game),
            rules: Arc::clone(&own.rules),
            prompt,
            keys: keys.clone(),
            rules_hash: Digest::of([&record.game, &revision, &settings.to_string()]),
            seed: own.seed.with("training").numbered(seed),
            record,
            played: OnceCell::new(),
            judging_pool: OnceCell::new(),
            episode_pool: OnceCell::new(),
        })
    }

    pub fn options(&self) -> &PromptOptions {
        self.record.options_of(self.prompt.name())
    }

    /// An episode of `game` in which the caller brings the player's moves.
    pub fn setup<'t>(&'t self, game: &'t Arc<dyn Game>) -> Setup<'t> {
        Setup {
            task: &self.record,
            game,
            seed: self.seed,
            player: Side::Person,
            opponent: Side::Opponent,
        }
    }

    /// An episode of `game` in which the player is asked with the task's prompt.
    pub fn prompted_setup<'t>(&'t self, game: &'t Arc<dyn Game>) -> Setup<'t> {
        Setup {
            player: Side::Prompted(Arc::clone(&self.prompt)),
            ..self.setup(game)
        }
    }

    /// Judges an ended episode.
    pub async fn finish(&self, episode: OpenEpisode) -> Result<Episode, Fault> {
        let row = RowKey::new(&self.record.id, "training", Some(self.prompt.name()));
        let never = CancellationToken::new();
        let judged = episode.finish(row, 0, None, &never).await?;
        judged.ok_or_else(|| Fault::new("internal error: the judge was halted"))
    }

    pub fn takes_several_moves(&self) -> InputError {
        InputError::new(format!(
            "the task {} scores whole games, so one move has no reward",
            self.record.id
        ))
        .help("choose another task with --task, or play whole episodes with `evalrun env serve`")
    }
}

/// The first round of a case, which is all that a position or a trial has.
pub fn first_round(case: &Case) -> Result<Round, Fault> {
    let first = case.rounds.first().copied();
    first.ok_or_else(|| Fault::new("internal error: a case has no round"))
}

/// Plays a move that the game itself gave.
pub async fn play_known_move(episode: &mut OpenEpisode, played: &str) -> Result<(), Fault> {
    let ruling = episode.take_move(played).await?;
    ruling.map_err(|illegal| Fault(format!("a move of the case is illegal: {illegal}")))
}
