//! Checks a search whole and sizes it, before any request.

use std::path::PathBuf;
use std::sync::Arc;

use super::checks::{
    FEWEST_DEV_CASES, check_budget, check_cases, check_gain, chosen_task, refuse_batches,
};
use super::costs::Costs;
use super::forecast::Forecast;
use super::halves::Halves;
use super::quotes::KnownStarts;
use super::rule::Rule;
use super::sizing::{self, Outline, Prices};
use super::variant::Origin;
use super::writer::Writer;
use crate::base::{InputError, Workspace};
use crate::play::Split;
use crate::prompt::Prompt;
use crate::results::{Budget, Search, TaskRecord};
use crate::run::{self, Amount};
use crate::suite::{self, Document, OptimizeFile, Overrides, Plan, PlannedModel, Purpose};

const DEFAULT_BLOCK: &str = "system";
const DEFAULT_MAX_WORDS: usize = 300;
const DEFAULT_WRITER_PROMPT: &str = "optimize/default";
/// So many cases tell what the task's cases cost.
const SAMPLED_CASES: usize = 8;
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
        let task = &sample.record.tasks[0];
        let writer_spec = writer_model.as_ref().map(|it| &it.spec);
        let costs = Costs::expected(&sample, writer_spec, request.from.as_deref()).await?;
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
            check_budget(budget, &costs, &rule, task)?;
            let without_test = Outline::of(&rule, limit, costs.cheapest, 0);
            let test_cases = sizing::test_cases(limit, costs.cheapest.play);
            (test_cases, without_test.cases)
        };
        let test = halves.load(Split::Test, test_cases.max(1)).await?;
        let dev_cases = dev_cases.clamp(FEWEST_DEV_CASES, MAX_DEV_CASES);
        let dev = halves.load(Split::Dev, dev_cases).await?;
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
        let forecast = Forecast::of(&dev, &test, writer_model, &rule, limit, &costs);
        if earlier.is_none() {
            check_gain(&forecast)?;
        }
        Ok(Self {
            forecast,
            notes: notes(&halves.task, &dev, &test, writer_model),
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
    let block = settings.block.as_deref().unwrap_or(DEFAULT_BLOCK);
    let writer = Writer {
        prompt: Arc::new(prompt),
        block: block.to_owned(),
        max_words: settings.max_words.unwrap_or(DEFAULT_MAX_WORDS),
        known_starts: KnownStarts::of([dev, test]),
        game: task.game.clone(),
        vars: task.vars.clone(),
    };
    writer.check()?;
    Ok(writer)
}

fn notes(
    written: &TaskRecord,
    dev: &Plan,
    test: &Plan,
    writer: Option<&PlannedModel>,
) -> Vec<String> {
    let of_writer = writer.into_iter().flat_map(|model| model.spec.warnings());
    let of_plans = dev.notes.iter().chain(&test.notes).cloned();
    let mut notes = Vec::new();
    if !written.levels.is_empty() {
        notes.push(format!(
            "the search ignores `adaptive` in the task {}, since candidates must meet the same \
             puzzles; choose `categories` or a `rating` near the model's level",
            written.id
        ));
    }
    for note in of_plans.chain(of_writer).chain(run::note_on_caps(dev)) {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes
}
