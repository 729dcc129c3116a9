//! What `evalrun optimize` takes from a suite, beside its task.

use schemars::JsonSchema;
use serde::Deserialize;

use super::file::SuiteFile;
use super::roster::Roster;
use super::task::count_episodes;
use super::{Document, Plan, PlannedModel, Purpose};
use crate::base::{InputError, Workspace, settings};
use crate::results::Budget;

const MAX_WORDS: usize = 10_000;

/// The settings of `evalrun optimize`. A run ignores them.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Optimize")]
pub struct OptimizeFile {
    /// The model that writes new prompts. Without one, the task's own prompts are chosen among.
    pub writer: Option<String>,
    /// The block of the prompt that is written anew. The default is `system`.
    pub block: Option<String>,
    /// The longest text that the writer may give. The default is 300.
    #[schemars(range(min = 1, max = 10_000))]
    pub max_words: Option<usize>,
    /// The writer's own prompt: a name in `prompts/`, or a path. The default is `optimize/default`.
    pub prompt: Option<String>,
}

impl OptimizeFile {
    /// `None` if the suite has no such key.
    pub fn of(document: &Document) -> Result<Option<Self>, InputError> {
        Ok(read(document)?.optimize)
    }

    pub(super) fn check(&self) -> Result<(), InputError> {
        settings::if_given("max_words", self.max_words, 1..=MAX_WORDS)
            .map_err(|error| error.under("optimize"))
    }
}

fn read(document: &Document) -> Result<SuiteFile, InputError> {
    settings::read(&document.value).map_err(|error| document.locate(error))
}

/// Loads a model that plays nothing. It may be one that the suite spells out.
pub fn load_writer(
    document: &Document,
    name: &str,
    workspace: &Workspace,
    budget: Budget,
    concurrency: Option<usize>,
    purpose: Purpose,
) -> Result<PlannedModel, InputError> {
    let file = read(document)?;
    let mut roster = Roster::new(document, concurrency.or(file.concurrency), budget, purpose);
    roster.define_all(file.models.as_deref().unwrap_or_default())?;
    let place = roster.add_opponent(name, workspace)?;
    Ok(roster.into_models().swap_remove(place.0))
}

impl Plan {
    /// Leaves each task its first `limit` cases, as `--limit` would have.
    pub fn limit_cases(&mut self, limit: usize) {
        for (record, task) in self.record.tasks.iter_mut().zip(&mut self.tasks) {
            if limit < task.case_count {
                (record.cases, task.case_count) = (limit, limit);
                count_episodes(record, task);
                self.record.narrowing.limit = Some(limit);
            }
        }
    }
}
