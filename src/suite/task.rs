//! Checks one task, and opens its game.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::file::{GateFile, TaskFile};
use super::plan::{ModelSeat, Task};
use super::roster::Roster;
use super::{Document, MAX_ATTEMPTS, Overrides, checks, schema};
use crate::base::{InputError, Seed, Workspace, names, settings};
use crate::games::Registry;
use crate::play::{self, Context, Game, MAX_EPISODES, OpponentKind, Plugin};
use crate::prompt::Prompt;
use crate::results::{ModelOpponent, TaskRecord, Variation};

const MAX_WEIGHT: f64 = 1e6;

/// A task whose keys are known to be its game's.
pub struct WrittenTask<'r> {
    pub id: String,
    pub plugin: &'r dyn Plugin,
    common: TaskFile,
    pub of_game: Value,
}

/// What a task takes from its suite.
pub struct FromSuite<'a> {
    pub seed: u64,
    pub attempts: u32,
    pub gate: &'a GateFile,
    pub workspace: &'a Workspace,
    pub overrides: &'a Overrides,
    /// The task's prompts from `--prompt`, which replace its own.
    pub prompts: Vec<&'a String>,
}

impl<'r> WrittenTask<'r> {
    pub fn read(keys: &Map<String, Value>, registry: &'r Registry) -> Result<Self, InputError> {
        let task_keys = schema::task_keys();
        let (common, of_game): (TaskFile, Map<_, _>) =
            settings::read_parts(&keys.clone().into(), &task_keys)?;
        let Some(game) = &common.game else {
            let games: Vec<&str> = registry.plugins().map(Plugin::name).collect();
            let written: Vec<&String> = of_game.keys().collect();
            return Err(match names::nearest("game", &written) {
                Some(mistyped) => names::unknown("key", mistyped, ["game"]).under(mistyped),
                None => InputError::new("the key `game` is missing")
                    .help(format!("add it, with one of: {}", games.join(", "))),
            });
        };
        let plugin = registry.plugin(game).map_err(|error| error.under("game"))?;
        let game_keys = schema::game_keys(plugin);
        if let Some(key) = of_game.keys().find(|key| !game_keys.contains(key)) {
            return Err(names::unknown("key", key, game_keys.iter().chain(&task_keys)).under(key));
        }
        let id = common.id.as_deref().unwrap_or(plugin.name()).to_owned();
        if id.trim().is_empty() {
            return Err(InputError::new("the id is empty").under("id"));
        }
        Ok(Self {
            id,
            plugin,
            common,
            of_game: of_game.into(),
        })
    }

    pub async fn open(
        self,
        inherited: &FromSuite<'_>,
        roster: &mut Roster<'_>,
    ) -> Result<(TaskRecord, Task), InputError> {
        let seed = Seed::new(inherited.seed).with(self.plugin.name());
        let context = Context {
            seed,
            workspace: inherited.workspace,
            rounds: inherited.overrides.rounds,
            limit: inherited.overrides.limit,
            split: inherited.overrides.split,
        };
        let attempts = self.common.attempts.unwrap_or(inherited.attempts);
        settings::within("attempts", attempts, 1..=MAX_ATTEMPTS)?;
        settings::if_given("weight", self.common.weight, 0.0..=MAX_WEIGHT)?;
        let prompts = self.prompts(inherited)?;
        let game = self.plugin.open(&self.of_game, context).await?;
        let rules = game.rules();
        let opponent = (self.opponent(game.as_ref(), inherited.workspace, roster))
            .map_err(|error| error.under("opponent"))?;
        let mut declared =
            play::task_record(self.plugin, rules.as_ref(), game.cases().categories());
        declared.set_rungs(game.opponent().rungs());
        declared.set_levels(game.cases().levels());
        let mut selection = game.cases().selection().clone();
        let commands = game.commands().into_iter();
        selection.extend(commands.map(|(key, command)| (key.to_owned(), command.into())));
        let mut task = Task {
            case_count: context.wanted(game.cases().len()),
            game,
            rules,
            seed,
            episodes: 0,
            prompts,
            opponent,
        };
        let clock = task.rules.move_seconds().map(|_| Variation::Clock);
        let varies_by = BTreeSet::from_iter(task.game.variations().into_iter().chain(clock));
        let own_gate = self.common.gate.unwrap_or_default();
        let record = TaskRecord {
            id: self.id,
            selection,
            attempts,
            prompts: task.prompts.iter().map(|it| it.name().to_owned()).collect(),
            vars: self.common.vars.unwrap_or_default(),
            opponent: task.opponent.as_ref().map(|seat| ModelOpponent {
                model: roster.models[seat.model].spec.record.player.clone(),
                prompt: Some(seat.prompt.name().to_owned()),
            }),
            weight: self.common.weight,
            gate: checks::gate(&own_gate, inherited.gate, &declared.metrics)?,
            expect: checks::expect(self.common.expect.unwrap_or_default(), &declared.metrics)?,
            cases: task.case_count,
            generated: task.game.cases().is_generated(),
            timed: !varies_by.is_empty(),
            varies_by: varies_by.into_iter().collect(),
            ..declared
        };
        // The last case may have fewer rounds; `count_episodes` settles that.
        task.episodes = (task.case_count * task.game.cases().outline(0).rounds.len()) as u64;
        Ok((record, task))
    }

    fn prompts(&self, inherited: &FromSuite<'_>) -> Result<Vec<Arc<Prompt>>, InputError> {
        let game = self.plugin.name();
        let mut seen = BTreeSet::new();
        let mut load = |name: &String, workspace: &Workspace| {
            let prompt = Arc::new(Prompt::load(name, game, workspace)?);
            let is_new = seen.insert(prompt.name().to_owned());
            (is_new.then_some(prompt)).ok_or_else(|| listed_twice("prompt", name))
        };
        let workspace = inherited.workspace;
        match &self.common.prompts {
            _ if !inherited.prompts.is_empty() => (inherited.prompts.iter())
                .map(|name| load(name, &workspace.for_command_line()))
                .collect::<Result<_, _>>()
                .map_err(|error| error.in_file("--prompt")),
            None => Ok(vec![load(&format!("{game}/default"), workspace)?]),
            Some(names) if names.is_empty() => Err(settings::empty_list("prompt").under("prompts")),
            Some(names) => settings::each(names, |name| load(name, workspace))
                .map_err(|error| error.under("prompts")),
        }
    }

    fn opponent(
        &self,
        game: &dyn Game,
        workspace: &Workspace,
        roster: &mut Roster<'_>,
    ) -> Result<Option<ModelSeat>, InputError> {
        let OpponentKind::Model(opponent) = game.opponent() else {
            return Ok(None);
        };
        let game = self.plugin.name();
        let name = opponent.prompt.clone().unwrap_or(format!("{game}/default"));
        let prompt = Prompt::load(&name, game, workspace).map_err(|error| error.under("prompt"))?;
        let model = roster.add_opponent(&opponent.model, workspace);
        Ok(Some(ModelSeat {
            model: model.map_err(|error| error.under("model"))?,
            prompt: Arc::new(prompt),
        }))
    }
}

/// A suite's tasks, less any that [`super::load`] would refuse for their keys.
pub fn written_tasks(document: &Document) -> Vec<WrittenTask<'_>> {
    let listed = document.value["tasks"].as_array().into_iter().flatten();
    listed
        .filter_map(|keys| WrittenTask::read(keys.as_object()?, &document.games).ok())
        .collect()
}

/// Counts a task's episodes, and hashes its cases.
pub fn count_episodes(record: &mut TaskRecord, task: &mut Task) {
    let cases = task.game.cases();
    record.cases_hash = cases.hash(task.case_count);
    task.episodes = cases.episodes(task.case_count);
}

pub fn listed_twice(what: &str, name: &str) -> InputError {
    InputError::new(format!("the {what} `{name}` is listed twice"))
}

pub fn too_many_episodes(episodes: u64) -> InputError {
    InputError::new(format!(
        "{episodes} episodes are more than the limit of {MAX_EPISODES}"
    ))
    .help("lower `rounds`, `repeats` or `sample`, or split the suite")
}
