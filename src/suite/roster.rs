//! The models of one suite, each loaded once whether it is a player, an opponent or both.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::task::listed_twice;
use super::{Document, ModelIndex, Overrides, PlannedModel, Purpose, matrix, yaml};
use crate::base::{InputError, Workspace, settings};
use crate::model::{Definition, Environment, Locate, Scope};
use crate::results::Budget;

pub const DEFAULT_CONCURRENCY: usize = 16;

pub struct Roster<'a> {
    pub models: Vec<PlannedModel>,
    document: &'a Document,
    /// The models that the suite spells out. Only those that play are loaded.
    inline: Vec<Definition<'a>>,
    /// What `--set` changes, and the players in which it does.
    changes: Map<String, Value>,
    players: Vec<String>,
    /// Read when the first model needs it.
    environment: Option<Environment>,
    /// The suite's or the command line's, if either gives one.
    concurrency: Option<usize>,
    budget: Budget,
    purpose: Purpose,
    /// Whether every model is asked in batches.
    batches_all: bool,
}

impl<'a> Roster<'a> {
    pub fn new(
        document: &'a Document,
        concurrency: Option<usize>,
        budget: Budget,
        purpose: Purpose,
    ) -> Self {
        Self {
            models: Vec::new(),
            document,
            inline: Vec::new(),
            changes: Map::new(),
            players: Vec::new(),
            environment: None,
            concurrency,
            budget,
            purpose,
            batches_all: false,
        }
    }

    /// Loads the models that are scored: the suite's `entries`, or those of `--model`. Returns their places.
    pub fn add_players(
        &mut self,
        entries: &[Value],
        overrides: &Overrides,
    ) -> Result<Vec<ModelIndex>, InputError> {
        self.batches_all = overrides.batch;
        let in_suite = |error: InputError| error.under("models");
        let changes = overrides.set.iter().map(|it| read_change(it));
        self.changes =
            (changes.collect::<Result<_, _>>()).map_err(|error| error.in_file("--set"))?;
        let (names, workspace) = (self.define_all(entries)?, &self.document.workspace);
        let players = if overrides.models.is_empty() {
            let added = settings::each(&names, |names| self.add_each_player(names, workspace));
            added.map_err(in_suite)?.concat()
        } else {
            let added = self.add_each_player(&overrides.models, &workspace.for_command_line());
            added.map_err(|error| error.in_file("--model"))?
        };
        if players.is_empty() && !self.changes.is_empty() {
            let error =
                InputError::new("there is no model to change").help("name one with --model");
            return Err(error.in_file("--set"));
        }
        Ok(players)
    }

    /// Notes the models that the suite's `entries` spell out, and returns the names of each entry.
    pub fn define_all(&mut self, entries: &[Value]) -> Result<Vec<Vec<String>>, InputError> {
        let names = settings::each(entries.iter().enumerate(), |(index, entry)| match entry {
            Value::Object(entry) => self.define(index, entry),
            name => Ok(vec![settings::read(name)?]),
        });
        names.map_err(|error| error.under("models"))
    }

    /// Loads an opponent and returns its place. `--set` changes it only if it is also a player.
    pub fn add_opponent(
        &mut self,
        name: &str,
        workspace: &Workspace,
    ) -> Result<ModelIndex, InputError> {
        self.add(self.find(name, workspace)?, workspace)
    }

    fn find(&self, name: &str, workspace: &Workspace) -> Result<Definition<'a>, InputError> {
        let inline = &self.inline;
        Definition::find(name, Scope { workspace, inline })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.models.iter().flat_map(|model| model.spec.warnings())
    }

    /// The models, where each member of a pool has the lowest limits that any of them gives.
    pub fn into_models(mut self) -> Vec<PlannedModel> {
        for place in 0..self.models.len() {
            let Some(pool) = &self.models[place].spec.pool else {
                continue;
            };
            let specs = self.models.iter().map(|model| &model.spec);
            let members = specs.filter(|spec| spec.pool.as_ref() == Some(pool));
            let rpm = members
                .clone()
                .filter_map(|it| it.rate_limit_rpm)
                .reduce(f64::min);
            let concurrency = self.lowest(members.filter_map(|it| it.concurrency).min());
            let model = &mut self.models[place];
            (model.spec.rate_limit_rpm, model.concurrency) = (rpm, concurrency);
            model.spec.concurrency = Some(concurrency);
        }
        self.models
    }

    /// Notes the models of an inline entry, and returns their ids.
    fn define(
        &mut self,
        index: usize,
        entry: &Map<String, Value>,
    ) -> Result<Vec<String>, InputError> {
        let (document, known) = (self.document, self.inline.len());
        let workspace = &document.workspace;
        let locate: Locate<'a> =
            Arc::new(move |error: InputError| document.locate(error.under(index).under("models")));
        for matrix::Variant { id, keys } in matrix::expand(entry, document.lines_of_model(index))? {
            let inline = &self.inline[..known];
            if inline.iter().any(|other| other.player == id) {
                return Err(listed_twice("model", &id).under("id"));
            }
            let (scope, folder) = (Scope { workspace, inline }, &workspace.roots()[0]);
            let mut model = Definition::inline(&id, keys, folder, scope, Arc::clone(&locate))?;
            if entry.contains_key("matrix") {
                model = model.in_pool(&format!("models[{index}]"));
            }
            self.inline.push(model);
        }
        let defined = self.inline[known..].iter();
        Ok(defined.map(|it| it.player.clone()).collect())
    }

    fn add_each_player(
        &mut self,
        names: &[String],
        workspace: &Workspace,
    ) -> Result<Vec<ModelIndex>, InputError> {
        let mut places = Vec::new();
        for name in names {
            let definition = self.find(name, workspace)?;
            let is_repeated = self.players.contains(&definition.player);
            self.players.push(definition.player.clone());
            places.push(self.add(definition, workspace)?);
            if is_repeated {
                return Err(listed_twice("model", name));
            }
        }
        Ok(places)
    }

    fn add(
        &mut self,
        mut definition: Definition<'a>,
        workspace: &Workspace,
    ) -> Result<ModelIndex, InputError> {
        if self.players.contains(&definition.player) {
            definition = definition.changed(&self.changes);
        }
        let environment = match self.environment.take() {
            Some(environment) => environment,
            None => Environment::load(workspace)?,
        };
        let mut spec = definition.resolve(self.environment.insert(environment))?;
        if self.batches_all {
            spec = spec.batched()?;
        }
        let player = &spec.record.player;
        if let Some(place) = (self.models.iter()).position(|it| it.spec.record.player == *player) {
            if self.models[place].spec.record != spec.record {
                return Err(
                    InputError::new(format!("two different models are called `{player}`"))
                        .help("a model file is called by its stem; rename one of the files"),
                );
            }
            return Ok(ModelIndex(place));
        }
        if self.purpose == Purpose::Running {
            spec.require_key()?;
        }
        let breaks_budget = self.budget.usd.is_some() && !spec.knows_cost();
        if breaks_budget && spec.record.command.is_some() {
            return Err(InputError::new(format!(
                "the budget is in dollars, and the command of `{player}` reports no tokens or cost"
            ))
            .help("give the budget in `requests` or, if the command is free, add `price = { input = 0, output = 0 }`"));
        }
        if breaks_budget {
            return Err(InputError::new(format!(
                "the budget is in dollars, and the price of `{player}` is not known"
            ))
            .help(
                "add `price = { input = USD, output = USD }` to its model file, with the provider's \
                 prices for a million tokens, or give the budget in `tokens` or `requests`",
            ));
        }
        let concurrency = self.lowest(spec.concurrency);
        self.models.push(PlannedModel { spec, concurrency });
        Ok(ModelIndex(self.models.len() - 1))
    }

    /// The lower of a model's concurrency and the suite's.
    fn lowest(&self, concurrency: Option<usize>) -> usize {
        let limits = [concurrency, self.concurrency].into_iter().flatten();
        limits.min().unwrap_or(DEFAULT_CONCURRENCY)
    }
}

/// Reads `KEY=VALUE`. The value is YAML, except that several plain words are text.
fn read_change(written: &str) -> Result<(String, Value), InputError> {
    let is_key = |key: &str| key.split('.').all(|part| !part.trim().is_empty());
    // The text is not shown, since it may hold a key.
    let (key, text) =
        (written.split_once('=').filter(|(key, _)| is_key(key))).ok_or_else(|| {
            InputError::new("expected KEY=VALUE").help("write it like extra_body.temperature=0")
        })?;
    let (key, text) = (key.trim(), text.trim());
    let value = match yaml::parse(text) {
        parsed if text.starts_with(['{', '[', '"']) => parsed.map_err(|error| error.under(key))?.0,
        Ok((value @ (Value::Number(_) | Value::Bool(_)), _)) if !text.contains(' ') => value,
        _ if text == "null" => Value::Null,
        _ => text.into(),
    };
    Ok((key.to_owned(), value))
}
