//! The plan of a saved run, for scoring its replies again. It has no model that could be asked.

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::roster::DEFAULT_CONCURRENCY;
use super::task::count_episodes;
use super::{
    Document, ModelIndex, ModelSeat, Overrides, Plan, PlannedRow, Purpose, Task, TaskIndex, load,
    schema,
};
use crate::base::{InputError, Seed, Workspace, files};
use crate::games::Registry;
use crate::games::outside::{Playable, SavedTask};
use crate::play::{self, Context, Game, RowKey};
use crate::prompt::Prompt;
use crate::results::{ModelRecord, Run, SuiteRecord, TaskRecord};

/// The flags that gave a run its cases and prompts, as far as its record tells.
pub fn overrides_of(run: &Run) -> Overrides {
    let (tasks, narrowing) = (&run.suite.tasks, &run.suite.narrowing);
    let mut prompts: Vec<String> = (tasks.iter())
        .filter(|task| narrowing.prompts_of.contains(&task.game))
        .flat_map(|task| task.prompts.clone())
        .collect();
    prompts.sort();
    prompts.dedup();
    let selected = |key| tasks.iter().map(move |task| task.selection.get(key));
    let ids = tasks.iter().map(|task| task.id.clone());
    Overrides {
        prompts,
        race: has_raced(run).then_some(true),
        tasks: ids.filter(|_| narrowing.tasks).collect(),
        rounds: shared(selected("rounds").filter(Option::is_some)),
        split: shared(selected("split")),
        seed: Some(run.suite.seed),
        limit: narrowing.limit,
        ..Overrides::default()
    }
}

/// A run can have `race` and hold none, if its tasks could not be raced.
fn has_raced(run: &Run) -> bool {
    let mut sequences = run.rows.iter().flat_map(|row| &row.sequence);
    sequences.any(|sequence| sequence.race)
}

/// A value that all tasks share may have come from a flag.
fn shared<'v, T: DeserializeOwned>(
    mut values: impl Iterator<Item = Option<&'v Value>>,
) -> Option<T> {
    let first = values.next()??;
    let is_shared = values.all(|value| value == Some(first));
    T::deserialize(first).ok().filter(|_| is_shared)
}

/// The tasks, prompts and controls of a changed suite, with the run's cases and models.
pub async fn plan_with_suite(run: &Run, document: &Document) -> Result<Plan, InputError> {
    let mut plan = load(document, &overrides_of(run), Purpose::Reading).await?;
    plan.record.narrowing = run.suite.narrowing.clone();
    seat_models(plan, run)
}

/// The plan from the run's own record. A saved run is not trusted, so no program that it names is
/// started. `folder` has its episodes.
pub async fn plan_of_run(
    run: &Run,
    folder: &Path,
    registry: &Registry,
) -> Result<Plan, InputError> {
    let suite_file = run.suite.path.as_deref().map(Path::new);
    let workspace = match suite_file.filter(|path| path.is_file()) {
        Some(path) => Workspace::around(files::folder_of(path)),
        None => Workspace::current(),
    };
    let workspace = workspace.without_programs();
    let mut plan = Plan {
        record: SuiteRecord {
            race: has_raced(run),
            ..run.suite.clone()
        },
        concurrency: DEFAULT_CONCURRENCY,
        tasks: Vec::new(),
        models: Vec::new(),
        rows: Vec::new(),
        notes: Vec::new(),
    };
    for (place, record) in TaskIndex::enumerate(&mut plan.record.tasks) {
        let opened = match registry.playable(record).await {
            Ok(Playable::No(reason)) => {
                let id = &record.id;
                plan.notes.push(format!(
                    "the episodes of the task {id} are kept, and their replies are not read again: {reason}"
                ));
                let saved = SavedTask::read(record, folder)?.ok_or(InputError::new(reason));
                saved.and_then(|saved| task_of(record, &run.suite, Arc::new(saved)))
            }
            _ => reopen(record, &run.suite, registry, &workspace).await,
        };
        plan.tasks.push(opened.map_err(|error| {
            let (id, cause) = (&record.id, error.message);
            InputError::new(format!(
                "the task {id} cannot be set up from the run alone: {cause}"
            ))
            .help("name its suite with --suite")
        })?);
        for row in (run.rows.iter()).filter(|row| row.control && row.task == record.id) {
            let key = RowKey::new(&row.task, &row.player, None);
            plan.rows.push(PlannedRow::of_control(key, place));
        }
    }
    seat_models(plan, run)
}

/// Opens a recorded task, and brings its record up to date with today's game.
async fn reopen(
    record: &mut TaskRecord,
    suite: &SuiteRecord,
    registry: &Registry,
    workspace: &Workspace,
) -> Result<Task, InputError> {
    let plugin = registry.plugin(&record.game)?;
    let known = schema::game_keys(plugin);
    let is_command = |(key, _): &(&String, &Value)| !known.contains(key);
    if let Some((_, command)) = record.selection.iter().find(is_command) {
        let message = format!("it would start the program {command}");
        return Err(InputError::new(message));
    }
    // Any other object among the settings describes an engine, and is no key of a task.
    let is_key = |(key, value): &(String, Value)| {
        let is_engine = value.is_object() && key != "opponent" && key != "settings";
        known.contains(key) && !value.is_null() && !is_engine
    };
    let settings = record.settings.clone().into_iter().filter(is_key);
    let keys: Map<_, _> = settings.chain(record.selection.clone()).collect();
    let context = Context {
        seed: Seed::new(suite.seed).with(plugin.name()),
        workspace,
        rounds: None,
        limit: suite.narrowing.limit.map(|limit| limit.max(1)),
        split: None,
    };
    let game = plugin.open(&keys.into(), context).await?;
    let today = play::task_record(plugin, game.rules().as_ref(), game.cases().categories());
    (record.revision, record.is_match) = (today.revision, today.is_match);
    (record.settings, record.metrics) = (today.settings, today.metrics);
    super::checks::gate_forfeits_with_counts(&mut record.gate.metrics, &record.metrics);
    record.set_rungs(game.opponent().rungs());
    record.set_levels(game.cases().levels());
    record.intervals = today.intervals;
    task_of(record, suite, game)
}

/// A recorded task with its recorded prompts, if `game` has the cases that were played.
fn task_of(
    record: &mut TaskRecord,
    suite: &SuiteRecord,
    game: Arc<dyn Game>,
) -> Result<Task, InputError> {
    let prompt = |name: &String| {
        let recorded = suite.prompts.iter().find(|prompt| prompt.name == *name);
        let missing = || InputError::new(format!("the prompt {name} is not recorded"));
        Prompt::recorded(recorded.ok_or_else(missing)?, &record.game).map(Arc::new)
    };
    let opponent = record.opponent_prompt().as_ref().map(prompt).transpose()?;
    let prompts: Result<_, _> = record.prompts.iter().map(prompt).collect();
    let mut task = Task {
        rules: game.rules(),
        case_count: (game.cases().len()).min(suite.narrowing.limit.unwrap_or(usize::MAX).max(1)),
        game,
        seed: Seed::new(suite.seed).with(&record.game),
        episodes: 0,
        prompts: prompts?,
        opponent: opponent.map(|prompt| ModelSeat {
            model: ModelIndex(0),
            prompt,
        }),
    };
    let played = std::mem::take(&mut record.cases_hash);
    count_episodes(record, &mut task);
    if record.cases_hash == played {
        Ok(task)
    } else {
        Err(InputError::new("its cases have changed"))
    }
}

/// Gives the plan the run's models, which made the replies, in place of its own.
fn seat_models(mut plan: Plan, run: &Run) -> Result<Plan, InputError> {
    let mut models: Vec<ModelRecord> = Vec::new();
    let mut place_of = |name: &str| {
        let is_it = |model: &ModelRecord| model.player == name;
        if let Some(place) = models.iter().position(is_it) {
            return Ok(ModelIndex(place));
        }
        let mut known = run.suite.models.iter().chain(&plan.record.models);
        let missing = || InputError::new(format!("the model {name} is not recorded"));
        models.push(known.find(|it| is_it(it)).ok_or_else(missing)?.clone());
        Ok::<_, InputError>(ModelIndex(models.len() - 1))
    };
    let mut players = Vec::new();
    for row in run.rows.iter().filter(|row| !row.control) {
        let player = (place_of(&row.player)?, row.player.clone());
        if !players.contains(&player) {
            players.push(player);
        }
    }
    let mut rows = Vec::new();
    let tasks = plan.record.tasks.iter_mut().zip(&mut plan.tasks);
    for (place, (record, task)) in TaskIndex::enumerate(tasks) {
        if let Some((seat, opponent)) = task.opponent.as_mut().zip(record.opponent.as_ref()) {
            seat.model = place_of(&opponent.model)?;
        }
        rows.extend(super::rows::of_models(place, record, task, &players)?);
        let is_own_control = |row: &mut PlannedRow| row.task == place && row.player.is_none();
        rows.extend(plan.rows.extract_if(.., is_own_control));
    }
    (plan.rows, plan.models, plan.record.models) = (rows, Vec::new(), models);
    Ok(plan)
}
