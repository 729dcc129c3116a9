//! The models of one suite, each loaded once whether it is a player, an opponent or both.

use super::PlannedModel;
use crate::base::{InputError, Workspace};
use crate::model::{Environment, ModelSpec};
use crate::results::Budget;

pub const DEFAULT_CONCURRENCY: usize = 16;

pub struct Roster {
    pub models: Vec<PlannedModel>,
    /// Read when the first model needs it.
    environment: Option<Environment>,
    /// The suite's or the command line's, if either gives one.
    concurrency: Option<usize>,
    budget: Budget,
    needs_keys: bool,
}

impl Roster {
    pub fn new(concurrency: Option<usize>, budget: Budget, needs_keys: bool) -> Self {
        Self {
            models: Vec::new(),
            environment: None,
            concurrency,
            budget,
            needs_keys,
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.models.iter().flat_map(|model| model.spec.warnings())
    }

    /// Loads a model and returns its place.
    pub fn add(&mut self, name: &str, workspace: &Workspace) -> Result<usize, InputError> {
        let environment = match self.environment.take() {
            Some(environment) => environment,
            None => Environment::load(workspace)?,
        };
        let spec = ModelSpec::load(name, workspace, self.environment.insert(environment))?;
        let player = &spec.record.player;
        if let Some(place) = (self.models.iter()).position(|it| it.spec.record.player == *player) {
            if self.models[place].spec.record != spec.record {
                return Err(
                    InputError::new(format!("two different models are called `{player}`"))
                        .help("a model file is called by its stem; rename one of the files"),
                );
            }
            return Ok(place);
        }
        if self.needs_keys {
            spec.require_key()?;
        }
        if self.budget.usd.is_some() && !spec.knows_cost() {
            return Err(InputError::new(format!(
                "the budget is in dollars, and the price of `{player}` is not known"
            ))
            .help(
                "add `price = { input = USD, output = USD }` to its model file, with the provider's \
                 prices for a million tokens, or give the budget in `tokens` or `requests`",
            ));
        }
        let limits = [spec.concurrency, self.concurrency].into_iter().flatten();
        let concurrency = limits.min().unwrap_or(DEFAULT_CONCURRENCY);
        self.models.push(PlannedModel { spec, concurrency });
        Ok(self.models.len() - 1)
    }
}
