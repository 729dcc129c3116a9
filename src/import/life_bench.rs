//! game-of-life-bench's result files.

use serde::Deserialize;
use serde_json::{Value, json};

use super::builder::{Builder, Imported, Move};
use super::layout::{Layout, add_metrics};
use crate::base::{Digest, InputError};
use crate::play::Case;
use crate::report::{Columns, Kind, figures};
use crate::results::Attempt;

pub const LAYOUT: Layout = Layout {
    game: "life",
    ranked_by: &["best", "score"],
    add_columns,
};
const FAILURES: &str = "game-of-life-bench leaves a failed trial out of the mean, where evalrun scores a forfeit 0, so \
                        these results cannot be set beside evalrun's.";

#[derive(Deserialize)]
struct File {
    models: Vec<Model>,
    grid_rows: usize,
    grid_cols: usize,
    rule: String,
    topology: String,
    max_steps: u32,
    max_live_fraction: f64,
    trials_per_model: usize,
}

#[derive(Deserialize)]
struct Model {
    model: String,
    trial_results: Vec<Trial>,
}

#[derive(Deserialize)]
struct Trial {
    seed: u32,
    board: Vec<Vec<u8>>,
    #[serde(default)]
    raw_response: String,
    #[serde(default)]
    response_metadata: Value,
    /// It starts with the time, which the file has nowhere else.
    #[serde(default)]
    run_id: String,
}

pub fn import(text: &str) -> Imported {
    let file: File = super::parse(text, "a game-of-life-bench result")?;
    let settings = json!({
        "rows": file.grid_rows,
        "cols": file.grid_cols,
        "rule": file.rule,
        "topology": file.topology,
        "max_steps": file.max_steps,
        "max_live_fraction": file.max_live_fraction,
    });
    let mut builder = Builder::new("game-of-life-bench", &LAYOUT, settings, text)?;
    let trials = file.models.iter().flat_map(|model| &model.trial_results);
    builder.started(trials.filter_map(Trial::time).min());
    builder.run.warnings.push(FAILURES.to_owned());
    let empty = vec!["0".repeat(file.grid_cols); file.grid_rows].join("/");
    for model in &file.models {
        builder.add_row(&model.model, &model.model);
        for trial in &model.trial_results {
            let number = trial.seed.saturating_add(1);
            let case = Case::trial(number, empty.clone());
            (builder.replay(case, vec![trial.answer()]))
                .and_then(|episode| builder.add(episode).map(drop))
                .map_err(|why| {
                    InputError::new(format!("{}, trial {number}: {why}", model.model))
                })?;
        }
    }
    let count = file.trials_per_model;
    Ok(builder.finish(count, Digest::of([count.to_string()])))
}

impl Trial {
    fn time(&self) -> Option<chrono::DateTime<chrono::Utc>> {
        let (time, _) =
            chrono::NaiveDateTime::parse_and_remainder(&self.run_id, "%Y%m%dT%H%M%SZ").ok()?;
        Some(time.and_utc())
    }

    fn answer(&self) -> Move {
        let row = |cells: &Vec<u8>| cells.iter().map(u8::to_string).collect::<String>();
        let metadata = &self.response_metadata;
        let mut reply = Attempt::unmetered(&self.raw_response, 0);
        reply.reasoning = (metadata["reasoning"]["reasoning_text"].as_str()).map(str::to_owned);
        reply.usage.input_tokens = metadata["usage"]["prompt_tokens"].as_u64();
        reply.usage.output_tokens = metadata["usage"]["completion_tokens"].as_u64();
        reply.usage.usd = metadata["usage"]["cost"].as_f64();
        Move {
            played: Some(self.board.iter().map(row).collect::<Vec<_>>().join("/")),
            reply: Some(reply),
        }
    }
}

fn add_columns(columns: &mut Columns<'_>) {
    columns.rank("rank");
    columns.name("model", |row| &row.name);
    add_metrics(columns, 0, &[("best", "best")]);
    add_metrics(columns, 2, &[("mean", "score")]);
    add_metrics(columns, 1, &[("median", "median")]);
    add_metrics(columns, 0, &[("worst", "worst")]);
    columns.add(Kind::Figure, "trials", |row| row.episodes.to_string());
    columns.spending("cost", |row| figures::cost(row.usage.usd));
    columns.spending("output tokens", |row| {
        figures::tokens(row.usage.output_tokens)
    });
    columns.metric("chance_best");
    columns.interval(Kind::Optional);
}
