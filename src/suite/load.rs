//! Checks a whole suite, and lays out its rows.

use std::collections::{BTreeMap, BTreeSet};

use super::file::{GateFile, SuiteFile};
use super::optimize::OptimizeFile;
use super::plan::{Plan, PlannedRow, Task};
use super::roster::{DEFAULT_CONCURRENCY, Roster};
use super::task::{FromSuite, WrittenTask, count_episodes, listed_twice, too_many_episodes};
use super::{
    Document, MAX_ATTEMPTS, MAX_CONCURRENCY, ModelIndex, Overrides, TaskIndex, checks, examples,
    policy, preview, rows,
};
use crate::base::text::counted;
use crate::base::{InputError, files, names, settings};
use crate::games::Registry;
use crate::play::{MAX_EPISODES, OpponentKind, Plugin, RowKey};
use crate::prompt;
use crate::results::{Narrowing, PromptRecord, SuiteRecord, TaskRecord};

const DEFAULT_ATTEMPTS: u32 = 3;
const DEFAULT_CONTROLS: [&str; 2] = ["random", "engine"];

/// Why a suite is loaded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To run it, or to know that it would run.
    Running,
    /// To know what it would cost, which needs no API key.
    Forecasting,
    /// To look at its prompts, which needs no API key and no player.
    Reading,
}

pub async fn load(
    document: &Document,
    overrides: &Overrides,
    purpose: Purpose,
) -> Result<Plan, InputError> {
    let plan = build(document, overrides, purpose).await;
    plan.map_err(|error| document.locate(error))
}

async fn build(
    document: &Document,
    overrides: &Overrides,
    purpose: Purpose,
) -> Result<Plan, InputError> {
    if document.value.is_null() {
        return Err(no_tasks());
    }
    let file: SuiteFile = settings::read(&document.value)?;
    check_overrides(overrides).map_err(|error| error.in_file("the overrides"))?;
    let mut record = empty_record(document, &file, overrides)?;
    let concurrency = overrides.concurrency.or(file.concurrency);
    let registry = &document.games;
    let controls = controls(&file, registry)?;
    let written = chosen_tasks(&file, registry, overrides)?;
    let mut roster = Roster::new(document, concurrency, record.budget, purpose);
    let players = roster.add_players(file.models.as_deref().unwrap_or_default(), overrides)?;
    let with_name = |&place: &ModelIndex| (place, roster.models[place].spec.record.player.clone());
    let named_players: Vec<_> = players.iter().map(with_name).collect();
    let gate = file.gate.clone().unwrap_or_default();

    let (mut tasks, mut rows, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    let mut episodes = 0;
    let mut used_prompts = BTreeSet::new();
    for (index, written) in written {
        let place = |error: InputError| error.under(index).under("tasks");
        let plugin = written.plugin;
        let inherited = FromSuite {
            seed: record.seed,
            attempts: file.attempts.unwrap_or(DEFAULT_ATTEMPTS),
            gate: &gate,
            workspace: &document.workspace,
            overrides,
            prompts: (overrides.prompts.iter())
                .filter(|prompt| applies_to(prompt, plugin, registry))
                .collect(),
        };
        if !inherited.prompts.is_empty() {
            used_prompts.extend(inherited.prompts.iter().copied());
            record.narrowing.prompts_of.push(plugin.name().to_owned());
        }
        let (mut task_record, mut task) =
            written.open(&inherited, &mut roster).await.map_err(place)?;
        let task_index = TaskIndex(tasks.len());
        // A suite that is only read may have no models, though its round robin needs them.
        let mut new_rows = match purpose {
            Purpose::Reading if task.game.opponent() == OpponentKind::RoundRobin => Vec::new(),
            _ => rows::of_models(task_index, &mut task_record, &task, &named_players)
                .map_err(place)?,
        };
        let controls = controls
            .iter()
            .filter(|name| plugin.controls().contains(name));
        new_rows.extend(controls.filter(|name| admits(&task, name)).map(|name| {
            PlannedRow::of_control(RowKey::new(&task_record.id, name, None), task_index)
        }));
        check_no_clock_in_batch(&task, &players, &roster).map_err(place)?;
        let is_unplayed = new_rows.is_empty() && players.is_empty();
        notes.extend(notes_on(&task, &task_record, &record, is_unplayed));
        let model_rows = players.len() * task.prompts.len();
        policy::check(&task_record, &record, model_rows).map_err(place)?;
        // Refuse a huge task before its cases are walked. `task.episodes` is still an estimate,
        // which is at most one round too high.
        let row_count = new_rows.len() as u64;
        let at_least = episodes + task.episodes.saturating_sub(1) * row_count.max(1);
        if at_least > MAX_EPISODES.into() {
            return Err(place(too_many_episodes(at_least + row_count)));
        }
        count_episodes(&mut task_record, &mut task);
        episodes += task.episodes * row_count;
        let needs = (preview::check_prompts(&mut task_record, &task).await).map_err(place)?;
        notes.extend(needs.blind_prompts().map(|prompt| {
            format!(
                "the prompt {prompt} asks the same in every position, so the model cannot see \
                 the game; `evalrun prompt` shows what is sent"
            )
        }));
        if purpose != Purpose::Reading {
            examples::check(&task_record, &task).await.map_err(place)?;
            let rivals = new_rows.iter().flat_map(|row| &row.rival);
            let seats = new_rows.iter().flat_map(|row| &row.player);
            let seats = seats.chain(rivals.map(|rival| &rival.seat));
            (needs.check(seats.chain(&task.opponent), &roster.models)).map_err(place)?;
        }
        rows.extend(new_rows);
        record.tasks.push(task_record);
        tasks.push(task);
    }
    if episodes > MAX_EPISODES.into() {
        return Err(too_many_episodes(episodes));
    }
    let is_unused = |prompt: &&String| !used_prompts.contains(prompt);
    if let Some(unused) = overrides.prompts.iter().find(is_unused) {
        let message = format!("`{unused}` is for a game that no task here plays");
        return Err(InputError::new(message).in_file("--prompt"));
    }
    match check_suite_gate(&gate, &record.tasks) {
        // The metric may be one of a task that `--task` leaves out.
        Err(error) if !overrides.tasks.is_empty() => {
            notes.push(format!(
                "the gate skips a metric in the chosen tasks: {}",
                error.message
            ));
        }
        checked => checked?,
    }
    if rows.is_empty() && purpose != Purpose::Reading {
        return Err(InputError::new("nobody plays")
            .help("name a model in `models` or with --model")
            .under("controls"));
    }
    record.narrowing.prompts_of.sort();
    record.narrowing.prompts_of.dedup();
    notes.extend(roster.warnings());
    let models = roster.into_models();
    record.models = models.iter().map(|it| it.spec.record.clone()).collect();
    record.prompts = prompt_records(&tasks)?;
    Ok(Plan {
        record,
        concurrency: concurrency.unwrap_or(DEFAULT_CONCURRENCY),
        tasks,
        models,
        rows,
        notes,
    })
}

fn no_tasks() -> InputError {
    InputError::new("the suite has no tasks")
        .help("add `tasks:` with an item such as `- game: NAME`")
}

/// The command line checks its flags itself; the library's callers meet these errors.
fn check_overrides(overrides: &Overrides) -> Result<(), InputError> {
    settings::if_given("rounds", overrides.rounds, 1..=MAX_EPISODES)?;
    settings::if_given("limit", overrides.limit, 1..=usize::MAX)?;
    settings::if_given("concurrency", overrides.concurrency, 1..=MAX_CONCURRENCY)
}

/// The record with the suite's own keys, before its models and tasks.
fn empty_record(
    document: &Document,
    file: &SuiteFile,
    overrides: &Overrides,
) -> Result<SuiteRecord, InputError> {
    settings::if_given("concurrency", file.concurrency, 1..=MAX_CONCURRENCY)?;
    settings::if_given("attempts", file.attempts, 1..=MAX_ATTEMPTS)?;
    file.gate.iter().try_for_each(checks::check_gate)?;
    file.optimize.iter().try_for_each(OptimizeFile::check)?;
    let name = file.name.clone().unwrap_or_else(|| document.stem.clone());
    if name.trim().is_empty() {
        return Err(InputError::new("the name is empty").under("name"));
    }
    let budget = file.budget.unwrap_or_default();
    if budget.usd.is_some_and(|usd| usd < 0.0) {
        let error = InputError::new("a budget cannot be negative");
        return Err(error.under("usd").under("budget"));
    }
    let written_baseline = file.baseline.as_ref().map(|it| document.workspace.path(it));
    let baseline = written_baseline.or(overrides.baseline.clone());
    let max_fault_rate = file.max_fault_rate.unwrap_or(0.0);
    Ok(SuiteRecord {
        name,
        path: document.path.as_ref().map(|it| it.display().to_string()),
        seed: overrides.seed.or(file.seed).unwrap_or(0),
        cache: overrides.cache.or(file.cache).unwrap_or(false),
        budget,
        max_fault_rate: settings::within("max_fault_rate", max_fault_rate, 0.0..=1.0)?,
        race: overrides.race.or(file.race).unwrap_or(false),
        baseline: baseline.map(|path| files::absolute(&path).display().to_string()),
        narrowing: Narrowing {
            models: !overrides.models.is_empty(),
            tasks: !overrides.tasks.is_empty(),
            prompts_of: Vec::new(),
            limit: overrides.limit,
        },
        ..SuiteRecord::default()
    })
}

fn controls<'r>(file: &SuiteFile, registry: &'r Registry) -> Result<Vec<&'r str>, InputError> {
    let Some(written) = &file.controls else {
        return Ok(DEFAULT_CONTROLS.to_vec());
    };
    let known: BTreeSet<&str> = registry.plugins().flat_map(Plugin::controls).collect();
    let mut seen = BTreeSet::new();
    let control = |name: &String| match known.iter().find(|it| it.eq_ignore_ascii_case(name)) {
        None => Err(names::unknown("control", name, &known)),
        Some(&control) if seen.insert(control) => Ok(control),
        Some(control) => Err(listed_twice("control", control)),
    };
    settings::each(written, control).map_err(|error| error.under("controls"))
}

/// The tasks that `--task` leaves, each with its place in the suite. The keys of all are checked.
fn chosen_tasks<'r>(
    file: &SuiteFile,
    registry: &'r Registry,
    overrides: &Overrides,
) -> Result<Vec<(usize, WrittenTask<'r>)>, InputError> {
    let listed = file.tasks.as_ref().ok_or_else(no_tasks)?;
    if listed.is_empty() {
        return Err(no_tasks().under("tasks"));
    }
    let mut ids = BTreeSet::new();
    let tasks = settings::each(listed, |keys| {
        let task = WrittenTask::read(keys, registry)?;
        if !ids.insert(task.id.clone()) {
            let error = InputError::new(format!("another task has the id `{}`", task.id));
            return Err(error.help("give each task an `id` of its own").under("id"));
        }
        Ok(task)
    });
    let tasks = tasks.map_err(|error| error.under("tasks"))?;
    if let Some(id) = overrides.tasks.iter().find(|id| !ids.contains(*id)) {
        return Err(names::unknown("task", id, &ids).in_file("--task"));
    }
    let mut tasks = Vec::from_iter(tasks.into_iter().enumerate());
    tasks.retain(|(_, task)| overrides.tasks.is_empty() || overrides.tasks.contains(&task.id));
    Ok(tasks)
}

/// A prompt in a game's folder is for that game's tasks, and any other is for all.
fn applies_to(prompt: &str, plugin: &dyn Plugin, registry: &Registry) -> bool {
    let game = prompt::game_of(prompt).and_then(|game| registry.plugin(game).ok());
    game.is_none_or(|game| game.name() == plugin.name())
}

/// A control's games against a model would cost money.
fn admits(task: &Task, control: &str) -> bool {
    let is_free = matches!(
        task.game.opponent(),
        OpponentKind::BuiltIn | OpponentKind::Ladder(_)
    );
    is_free && task.game.admits(control)
}

/// What the user should know of a task, though it is no error.
fn notes_on(
    task: &Task,
    record: &TaskRecord,
    suite: &SuiteRecord,
    is_unplayed: bool,
) -> Vec<String> {
    let (id, mut notes) = (&record.id, Vec::new());
    if task.game.cases().holds_nothing_out() {
        notes.push(format!(
            "the cases of the task {id} all start alike, so the split holds nothing out there"
        ));
    }
    // Under `--limit`, not all of the positions are read.
    let cases = task.game.cases();
    if let Some(sample) = (cases.unmet_sample()).filter(|_| suite.narrowing.limit.is_none()) {
        notes.push(format!(
            "the task {id} asks for a sample of {sample}, but has only {}; for more plays, add \
             `repeats` or choose a larger set",
            counted(cases.len(), "position")
        ));
    }
    notes.extend(task.game.warning().map(|it| format!("the task {id} {it}")));
    if is_unplayed {
        notes.push(format!("nobody plays the task {id}: it needs a model"));
    }
    notes
}

fn check_no_clock_in_batch(
    task: &Task,
    players: &[ModelIndex],
    roster: &Roster<'_>,
) -> Result<(), InputError> {
    let opponent = task.opponent.as_ref().map(|seat| &seat.model);
    let mut models =
        (players.iter().chain(opponent)).map(|place| &roster.models[*place].spec.record);
    match models.find(|model| model.batch && task.rules.move_seconds().is_some()) {
        Some(model) => Err(InputError::new(format!(
            "`{}` is asked in batches, where a reply may take hours",
            model.player
        ))
        .help("remove `move_seconds`, or ask the model without --batch and `batch = true`")
        .under("move_seconds")),
        None => Ok(()),
    }
}

/// A task skips the suite's metrics that its game lacks, so a mistyped one would pass unseen.
fn check_suite_gate(gate: &GateFile, tasks: &[TaskRecord]) -> Result<(), InputError> {
    let mut metrics: Vec<_> = tasks.iter().flat_map(|task| task.metrics.clone()).collect();
    metrics.sort_by_key(|metric| (metric.name.clone(), !metric.per_case));
    metrics.dedup_by_key(|metric| metric.name.clone());
    checks::gated_metrics(gate.metrics.as_deref().unwrap_or_default(), &metrics).map(drop)
}

fn prompt_records(tasks: &[Task]) -> Result<Vec<PromptRecord>, InputError> {
    let mut records = BTreeMap::<String, PromptRecord>::new();
    for prompt in tasks.iter().flat_map(Task::all_prompts) {
        let new = prompt.record();
        let record = records
            .entry(new.name.clone())
            .or_insert_with(|| new.clone());
        if record.templates.get(&new.name) != new.templates.get(&new.name) {
            let message = format!("two different prompts are called `{}`", new.name);
            return Err(InputError::new(message).help("rename one of the files"));
        }
        record.templates.extend(new.templates);
    }
    Ok(records.into_values().collect())
}
