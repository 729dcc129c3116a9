//! Checks a search whole and sizes it, before any request.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::costs::Costs;
use super::halves::Halves;
use super::quotes::KnownStarts;
use super::rule::Rule;
use super::sizing::{self, Outline, Prices};
use super::variant::Origin;
use super::writer::Writer;
use crate::base::text::counted;
use crate::base::{InputError, Workspace};
use crate::play::{OpponentKind, Split};
use crate::prompt::Prompt;
use crate::report::figures;
use crate::results::{Budget, Search, TaskRecord};
use crate::run::Amount;
use crate::suite::{self, Document, OptimizeFile, Overrides, Plan, PlannedModel, Purpose};

const DEFAULT_BLOCK: &str = "system";
const DEFAULT_MAX_WORDS: usize = 300;
const DEFAULT_WRITER_PROMPT: &str = "optimize/default";
/// So many cases tell what the task's cases cost.
const SAMPLED_CASES: usize = 8;
const FEWEST_DEV_CASES: usize = 4;
/// Some games make all their cases before the first is played.
const MAX_DEV_CASES: usize = 5000;

/// What the command line asks for.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub overrides: Overrides,
    pub writer: Option<String>,
    pub requests: Option<u64>,
    /// The run that tells what a case costs. By default, saved runs are searched for one.
    pub from: Option<PathBuf>,
}

/// A search that is ready to begin.
pub struct Setup {
    pub(super) dev: Plan,
    pub(super) test: Plan,
    pub(super) origins: Vec<Origin>,
    pub(super) writer: Option<(Writer, PlannedModel)>,
    pub(super) rule: Rule,
    pub(super) prices: Prices,
    /// What may be spent.
    pub(super) limit: Amount,
    /// What the paths of the task's prompts are relative to.
    pub(super) prompts_workspace: Workspace,
    pub forecast: Forecast,
    /// What the user should know, though it is no error.
    pub notes: Vec<String>,
}

/// What a search is likely to take, and what it can show.
#[derive(Debug, Clone, Serialize)]
pub struct Forecast {
    pub task: String,
    pub player: String,
    pub writer: Option<String>,
    pub prompts: usize,
    pub generations: usize,
    /// The replies of the writer.
    pub candidates: usize,
    pub dev_cases: usize,
    pub dev_episodes: u64,
    pub test_cases: usize,
    /// In percent of the score's range or, for an unbounded score, of its mean.
    pub detectable: f64,
    pub requests: u64,
    pub usd: Option<f64>,
    /// Whether `usd` rests on an earlier run.
    pub is_measured: bool,
    #[serde(skip)]
    pub record: TaskRecord,
}

impl Setup {
    /// A search that is resumed keeps the cases of the `earlier` one, whatever its budget is now.
    pub async fn new(
        document: &mut Document,
        request: &Request,
        purpose: Purpose,
        earlier: Option<&Search>,
    ) -> Result<Self, InputError> {
        let overrides = Overrides {
            // Each reply is a fresh draw, and the journal already saves a resumed search from paying twice.
            cache: Some(false),
            race: Some(false),
            ..request.overrides.clone()
        };
        let (task, budget) = chosen_task(document, &overrides, request.requests).await?;
        let settings = OptimizeFile::of(document)?.unwrap_or_default();
        let writer_model = writer_model(document, request, &settings, budget, purpose)?;
        if writer_model.is_none() && task.prompts.len() < 2 {
            return Err(InputError::new(format!(
                "the task {} has one prompt, and there is no writer to make others",
                task.id
            ))
            .help(
                "name a model with --writer, or give the task several `prompts` to choose among",
            ));
        }
        let mut halves = Halves {
            document,
            overrides,
            purpose,
            task,
            budget,
        };
        let sample = halves.load(Split::Dev, SAMPLED_CASES).await?;
        refuse_batches(sample.models.iter().chain(&writer_model))?;
        let (task, player) = (
            sample.record.tasks[0].clone(),
            sample.models[0].spec.clone(),
        );
        let writer_spec = writer_model.as_ref().map(|it| &it.spec);
        let costs = Costs::expected(sample, &player, writer_spec, request.from.as_deref()).await?;
        let (prices, limit) = (costs.prices, Amount::limit_of(budget) - costs.headroom);
        let mut rule = Rule {
            own_prompts: task.prompts.len(),
            has_writer: writer_model.is_some(),
            dev_cases: MAX_DEV_CASES,
            rungs: task.rungs.len(),
        };
        let (test_cases, dev_cases) = if let Some(earlier) = earlier {
            (earlier.test.drawn_cases, earlier.suite.tasks[0].cases)
        } else {
            check_budget(budget, &costs, &rule, &task)?;
            let without_test = Outline::of(&rule, limit, costs.cheapest, 0);
            (
                sizing::test_cases(limit, costs.cheapest.play),
                without_test.cases,
            )
        };
        let test = halves.load(Split::Test, test_cases.max(1)).await?;
        let dev = halves
            .load(Split::Dev, dev_cases.clamp(FEWEST_DEV_CASES, MAX_DEV_CASES))
            .await?;
        check_cases(&dev, &test)?;
        rule.dev_cases = dev.tasks[0].case_count;

        let document = &*halves.document;
        let mut writer = None;
        if let Some(model) = writer_model {
            writer = Some((load_writer_prompt(document, &settings, &dev, &test)?, model));
        }
        let block = writer.as_ref().map(|(writer, _)| writer.block.as_str());
        let mut origins = Vec::new();
        for prompt in &dev.tasks[0].prompts {
            let origin = Origin::new(&dev, prompt, block).await;
            origins.push(origin.map_err(|error| document.locate(error.under("optimize")))?);
        }
        let prompts_workspace = if dev.record.narrowing.prompts_of.is_empty() {
            document.workspace.clone()
        } else {
            document.workspace.for_command_line()
        };
        let writer_model = writer.as_ref().map(|(_, model)| model);
        Ok(Self {
            forecast: Forecast::of(&dev, &test, writer_model, &rule, limit, &costs),
            notes: notes(&dev, &test, writer_model),
            dev,
            test,
            origins,
            writer,
            rule,
            prices,
            limit,
            prompts_workspace,
        })
    }

    /// A forecast needs no key, so it leaves this check for the end.
    pub fn require_keys(&self) -> Result<(), InputError> {
        let writer = self.writer.iter().map(|(_, model)| model);
        (self.dev.models.iter().chain(writer)).try_for_each(|model| model.spec.require_key())
    }
}

impl Forecast {
    fn of(
        dev: &Plan,
        test: &Plan,
        writer: Option<&PlannedModel>,
        rule: &Rule,
        limit: Amount,
        costs: &Costs,
    ) -> Self {
        let task = &test.record.tasks[0];
        let test_cases = sizing::test_cases(limit, costs.prices.play).clamp(1, task.cases);
        let outline = Outline::of(rule, limit, costs.prices, test_cases);
        let cost = outline.cost(costs.prices) + costs.prices.play * (2 * test_cases) as f64;
        let is_priced = costs.is_priced && writer.is_none_or(|it| it.spec.record.price.is_some());
        Self {
            task: task.id.clone(),
            player: dev.record.models[0].player.clone(),
            writer: writer.map(|it| it.spec.record.player.clone()),
            prompts: rule.own_prompts,
            generations: outline.generations,
            candidates: outline.replies,
            dev_cases: outline.cases.min(rule.dev_cases),
            dev_episodes: outline.plays as u64 * dev.tasks[0].episodes / rule.dev_cases as u64,
            test_cases,
            detectable: detectable(task, test_cases),
            requests: cost.requests.round() as u64,
            usd: is_priced.then_some(cost.usd),
            is_measured: costs.is_measured,
            record: task.clone(),
        }
    }
}

pub fn detectable(task: &TaskRecord, cases: usize) -> f64 {
    let is_bounded = task.metric("score").is_some_and(|score| score.bounded);
    sizing::detectable(cases, &task.gate, is_bounded)
}

/// The one task and the budget. The suite is checked as it is written, and must leave one model.
async fn chosen_task(
    document: &Document,
    overrides: &Overrides,
    requests: Option<u64>,
) -> Result<(TaskRecord, Budget), InputError> {
    let overrides = Overrides {
        limit: Some(1),
        ..overrides.clone()
    };
    let plan = suite::load(document, &overrides, Purpose::Reading).await?;
    let [task] = &plan.record.tasks[..] else {
        let ids = Vec::from_iter(plan.record.tasks.iter().map(|task| task.id.as_str()));
        let error = InputError::new(format!("a search takes one task, not {}", ids.len()));
        return Err(error.help(format!("choose one with --task: {}", ids.join(", "))));
    };
    if plan.tasks[0].game.opponent() == OpponentKind::RoundRobin {
        return Err(InputError::new(format!(
            "the task {} is a round robin, in which all models share one prompt",
            task.id
        ))
        .help("search on a task with `opponent: { model: NAME }`"));
    }
    let model_rows = plan.rows.iter().filter(|row| row.player.is_some());
    let players = model_rows.count() / task.prompts.len();
    if players != 1 {
        let error = InputError::new(format!("a search takes one model, not {players}"));
        return Err(error.help("name it with --model"));
    }
    let mut budget = plan.record.budget;
    budget.requests = requests.or(budget.requests);
    if budget == Budget::default() {
        return Err(InputError::new("a search needs a budget")
            .help("add --requests N, such as 3000, or give the suite a `budget`"));
    }
    Ok((task.clone(), budget))
}

fn writer_model(
    document: &Document,
    request: &Request,
    settings: &OptimizeFile,
    budget: Budget,
    purpose: Purpose,
) -> Result<Option<PlannedModel>, InputError> {
    let load = |name: &str, workspace: &Workspace| {
        let concurrency = request.overrides.concurrency;
        suite::load_writer(document, name, workspace, budget, concurrency, purpose).map(Some)
    };
    match (&request.writer, &settings.writer) {
        (Some(name), _) => load(name, &document.workspace.for_command_line())
            .map_err(|error| error.in_file("--writer")),
        (None, Some(name)) => load(name, &document.workspace)
            .map_err(|error| document.locate(error.under("writer").under("optimize"))),
        (None, None) => Ok(None),
    }
}

fn load_writer_prompt(
    document: &Document,
    settings: &OptimizeFile,
    dev: &Plan,
    test: &Plan,
) -> Result<Writer, InputError> {
    let task = &dev.record.tasks[0];
    let name = settings.prompt.as_deref().unwrap_or(DEFAULT_WRITER_PROMPT);
    let prompt = Prompt::load(name, "optimize", &document.workspace)
        .map_err(|error| document.locate(error.under("prompt").under("optimize")))?;
    let writer = Writer {
        prompt: Arc::new(prompt),
        block: settings
            .block
            .as_deref()
            .unwrap_or(DEFAULT_BLOCK)
            .to_owned(),
        max_words: settings.max_words.unwrap_or(DEFAULT_MAX_WORDS),
        known_starts: KnownStarts::of([dev, test]),
        game: task.game.clone(),
        vars: task.vars.clone(),
    };
    writer.check(task)?;
    Ok(writer)
}

fn refuse_batches<'a>(
    mut models: impl Iterator<Item = &'a PlannedModel>,
) -> Result<(), InputError> {
    let Some(batched) = models.find(|model| model.spec.record.batch) else {
        return Ok(());
    };
    Err(InputError::new(format!(
        "`{}` is asked in batches, and each of a search's many stages could wait a day for one",
        batched.spec.record.player
    ))
    .help("remove `batch = true` from its model file"))
}

fn check_budget(
    budget: Budget,
    costs: &Costs,
    rule: &Rule,
    task: &TaskRecord,
) -> Result<(), InputError> {
    if budget.requests.is_none() && budget.tokens.is_none() && !costs.is_priced {
        return Err(InputError::new(
            "the budget is in dollars, and nothing tells yet what a case costs, so the final test \
             cannot be sized",
        )
        .help(
            "add --requests N, give the model a `price`, or first run the suite with --limit 12",
        ));
    }
    let limit = Amount::limit_of(budget) - costs.headroom;
    if sizing::is_enough(rule, limit, costs.prices, &task.gate) {
        return Ok(());
    }
    let error =
        InputError::new("the budget is too small for a search and a test that could show a gain");
    let Some(least) = sizing::least_budget(rule, costs.prices, &task.gate) else {
        return Err(error);
    };
    let least = least + costs.headroom;
    let parts = [
        budget
            .requests
            .map(|_| counted(least.requests.ceil() as u64, "request")),
        budget
            .tokens
            .map(|_| counted(least.tokens.ceil() as u64, "token")),
        budget.usd.map(|_| figures::cost(Some(least.usd))),
    ];
    Err(error.help(format!(
        "the least that could show even a huge gain is about {}; a useful search takes twenty times that",
        Vec::from_iter(parts.into_iter().flatten()).join(" and ")
    )))
}

fn check_cases(dev: &Plan, test: &Plan) -> Result<(), InputError> {
    let task = &test.record.tasks[0];
    let needs = [
        (test, Split::Test, sizing::fewest_test_cases(&task.gate)),
        (dev, Split::Dev, FEWEST_DEV_CASES),
    ];
    for (plan, half, fewest) in needs {
        let cases = plan.tasks[0].case_count;
        if cases < fewest {
            return Err(InputError::new(format!(
                "the set of the task {} is too small to show a gain: its `{half}` half has {}, and \
                 a search needs at least {fewest}",
                task.id,
                counted(cases, "case")
            ))
            .help("choose a larger set, or one that is made from the seed"));
        }
    }
    Ok(())
}

fn notes(dev: &Plan, test: &Plan, writer: Option<&PlannedModel>) -> Vec<String> {
    let of_writer = writer.into_iter().flat_map(|model| model.spec.warnings());
    let of_plans = dev.notes.iter().chain(&test.notes).cloned();
    let mut notes = Vec::new();
    for note in of_plans
        .chain(of_writer)
        .chain(crate::run::note_on_caps(dev))
    {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes
}
