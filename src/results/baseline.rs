//! A baseline file: the rows that later runs are compared with.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer, ser};
use serde_json::{Map, Value};

use super::folder::write_json;
use super::setup::Setup;
use super::{
    CaseResult, Digest, Estimate, FIRST_READER, PromptRecord, Row, RowName, Run, ServedNames,
    SuiteRecord, TaskRecord, first_reader, is_default,
};
use crate::base::{InputError, files};

const FORMAT: u32 = 1;

/// The rows that later runs are compared with. It holds no time, path or price, so it changes only
/// when a result does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    /// The version of this format.
    pub format: u32,
    /// The suite's name.
    pub suite: String,
    /// One for each task, player and prompt.
    pub rows: Vec<BaselineRow>,
}

/// One accepted row. Rows are accepted from different runs, so each has its own conditions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BaselineRow {
    /// The task's id.
    pub task: String,
    /// The player, as the suite calls it.
    pub player: String,
    /// The prompt; null for a control.
    pub prompt: Option<String>,
    /// Whether `--model` brought the row into the baseline, so that a run with no model leaves it out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from_command_line: bool,
    /// The version of reply reading that ruled on the row's replies. It stays 1 for a control.
    #[serde(default = "first_reader", skip_serializing_if = "is_first_reader")]
    pub reader: u32,
    /// The row's score, for a reader. Comparisons use the cases.
    pub score: Option<f64>,
    /// In an adaptive task, the row's rating or horizon, which is compared in place of the cases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
    /// The episodes that faults left out of it.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "super::count::of_episodes")]
    pub faults: u64,
    /// What it was played under.
    pub conditions: Conditions,
    /// The model and the prompt. A control has none, and the first release did not record them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<Setup>,
    /// What the responses named as their source. Earlier releases did not record it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub served: ServedNames,
    /// Its cases.
    #[serde(serialize_with = "one_a_line")]
    pub cases: Vec<CaseResult>,
}

/// All that a score depends on but the cases and the player. Only rows that agree in it are compared.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Conditions {
    /// The game's name.
    pub game: String,
    /// The game's revision.
    pub revision: u32,
    /// The suite's seed.
    pub seed: u64,
    /// Replies for one move before a forfeit.
    pub attempts: u32,
    /// The game's settings.
    pub settings: Map<String, Value>,
    /// When the opponent is a model: its id, its `extra_body`, a hash of its prompt, and the `vars`
    /// that the prompt uses. In a round robin: its models. On a ladder: a hash of its rungs.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub opponent: Map<String, Value>,
    /// With `adaptive: true`, what the puzzles are picked from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adaptive: Option<String>,
}

impl Conditions {
    pub(crate) fn of(suite: &SuiteRecord, task: &TaskRecord) -> Self {
        let mut opponent = Map::new();
        if let Some(named) = &task.opponent {
            // Not its address or price: the same model may be served from elsewhere tomorrow.
            let model = suite.model(&named.model);
            let id = model.map_or(&named.model, |model| &model.model);
            opponent.insert("model".into(), id.as_str().into());
            if let Some(model) = model {
                opponent.insert("extra_body".into(), model.extra_body.clone().into());
                if let Some(command) = &model.command {
                    opponent.insert("command".into(), command.as_str().into());
                }
            }
            if let Some(prompt) = task.opponent_prompt().and_then(|name| suite.prompt(&name)) {
                opponent.insert("prompt".into(), prompt.digest().to_string().into());
                if let Some(vars) = prompt.used_vars(task) {
                    opponent.insert("vars".into(), vars.into());
                }
            }
        }
        if task.is_round_robin() {
            opponent.insert("models".into(), task.entrants.join(", ").into());
        }
        if task.is_ladder() {
            let rungs = task
                .rungs
                .iter()
                .map(|it| format!("{} {}", it.name, it.rating));
            opponent.insert("rungs".into(), Digest::of(rungs).to_string().into());
        }
        Self {
            game: task.game.clone(),
            revision: task.revision,
            seed: suite.seed,
            attempts: task.attempts,
            settings: task.settings.clone(),
            opponent,
            adaptive: task.levels_in_words(),
        }
    }
}

impl PromptRecord {
    /// A hash of its templates' text.
    pub(crate) fn digest(&self) -> Digest {
        Digest::of(self.templates.values().flat_map(|text| text.lines()))
    }

    /// The task's `vars` that it names, or all of them if it takes `vars` whole; `None` when it
    /// uses none.
    pub(crate) fn used_vars(&self, task: &TaskRecord) -> Option<Map<String, Value>> {
        static COMMENT_OR_USE: LazyLock<Regex> = LazyLock::new(|| {
            let key = r#"(?:\.get\(|\[)\s*["']([^"']*)["']\s*[,)\]]|\.(\w+)(?:[^\w(]|$)"#;
            Regex::new(&format!(r"(?s)\{{#.*?#\}}|\b(vars)\b(?:{key})?")).expect("a valid pattern")
        });
        let keys: Vec<Option<&str>> = self
            .templates
            .values()
            .flat_map(|text| COMMENT_OR_USE.captures_iter(text))
            .filter(|found| found.get(1).is_some())
            .map(|found| Some(found.get(2).or(found.get(3))?.as_str()))
            .collect();
        let mut vars = task.vars.clone();
        vars.retain(|name, _| keys.iter().any(|key| key.is_none_or(|key| key == name)));
        (!keys.is_empty()).then_some(vars)
    }
}

impl BaselineRow {
    pub fn key(&self) -> RowName<'_> {
        (&self.task, &self.player, self.prompt.as_deref())
    }

    /// Whether `row` has its task, player and prompt.
    pub fn is_for(&self, row: &Row) -> bool {
        self.key() == row.key()
    }
}

impl Baseline {
    pub const EMPTY: &Self = &Self {
        format: FORMAT,
        suite: String::new(),
        rows: Vec::new(),
    };

    pub fn of(run: &Run) -> Self {
        let rows = run.rows.iter().filter_map(|row| {
            let task = run.suite.task(&row.task)?;
            Some(BaselineRow {
                task: row.task.clone(),
                player: row.player.clone(),
                prompt: row.prompt.clone(),
                from_command_line: !row.control && run.suite.narrowing.models,
                reader: if row.control {
                    FIRST_READER
                } else {
                    run.reader
                },
                score: row.score,
                estimate: task.estimate_of(row),
                faults: row.faults,
                conditions: Conditions::of(&run.suite, task),
                setup: Setup::of(&run.suite, row),
                served: row.served.clone(),
                cases: row.cases.clone(),
            })
        });
        Self {
            format: FORMAT,
            suite: run.suite.name.clone(),
            rows: rows.collect(),
        }
    }

    /// Reads a baseline file; `None` when `path` holds a run.
    pub fn read(path: &Path) -> Result<Option<Self>, InputError> {
        #[derive(Deserialize)]
        struct Head {
            format: u32,
            status: Option<String>,
        }
        if path.is_dir() {
            return Ok(None);
        }
        let text = files::read_text(path, u64::from(u32::MAX))?;
        let damaged = |error: serde_json::Error| {
            InputError::new(format!(
                "is neither a baseline nor a run, or is damaged: {error}"
            ))
            .help("`evalrun accept RUN --replace` writes a baseline anew")
            .in_file(path.display())
        };
        match serde_json::from_str(&text).map_err(damaged)? {
            Head {
                status: Some(_), ..
            } => Ok(None),
            Head { format: FORMAT, .. } => serde_json::from_str(&text).map(Some).map_err(damaged),
            Head { format, .. } => Err(InputError::new(format!(
                "has format {format}, and this evalrun reads baselines of format {FORMAT}"
            ))
            .help("use a newer evalrun")
            .in_file(path.display())),
        }
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        files::write_whole(path, |file| write_json(self, file))
    }

    /// Takes in newer rows, each in the place of its namesake so that a diff stays small.
    pub fn update(&mut self, newer: Self) {
        let places: HashMap<_, usize> = self.rows.iter().map(BaselineRow::key).zip(0..).collect();
        let places: Vec<_> = (newer.rows.iter())
            .map(|row| places.get(&row.key()).copied())
            .collect();
        for (mut row, place) in newer.rows.into_iter().zip(places) {
            match place {
                Some(place) => {
                    row.from_command_line &= self.rows[place].from_command_line;
                    self.rows[place] = row;
                }
                None => self.rows.push(row),
            }
        }
        self.suite = newer.suite;
    }
}

fn is_first_reader(reader: &u32) -> bool {
    *reader == FIRST_READER
}

/// So that a diff shows one line for each case that changed.
fn one_a_line<S: Serializer>(cases: &[CaseResult], serializer: S) -> Result<S::Ok, S::Error> {
    let lines: Result<Vec<_>, _> = cases.iter().map(serde_json::value::to_raw_value).collect();
    lines.map_err(ser::Error::custom)?.serialize(serializer)
}
