//! LLMCheesBench's result files.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::builder::{Builder, Imported, Move};
use super::layout::{Layout, add_metrics};
use crate::analysis::Standing;
use crate::base::text::{counted, excerpt};
use crate::base::{Digest, InputError, to_map};
use crate::play::{Case, Round};
use crate::report::figures::number;
use crate::report::{Columns, Kind};
use crate::results::{Attempt, Color, FORFEIT_RATE, Status, Variation};

/// What its files say under `benchmark`, now and in its first versions.
pub const NAMES: [&str; 2] = ["LLMCheesBench", "ChessBench"];
pub const LAYOUT: Layout = Layout {
    game: "chess",
    ranked_by: &["cbi", "score"],
    add_columns,
};
const HINT: &str = "LLMCheesBench's prompt named the engine's best move as a fallback, so these results had a \
                    hint and cannot be set beside evalrun's.";

#[derive(Deserialize)]
struct File {
    status: Option<String>,
    model: String,
    model_name: Option<String>,
    #[serde(default)]
    generated_at: String,
    #[serde(default)]
    engine: Value,
    positions: Vec<Position>,
}

#[derive(Deserialize)]
struct Position {
    position_id: String,
    category: String,
    weight: f64,
    fen: String,
    side_to_move: Color,
    outcome: String,
    #[serde(rename = "move")]
    played: Option<String>,
    #[serde(default)]
    response: String,
    error: Option<String>,
    exact_engine_match: bool,
    centipawn_loss: Option<i64>,
    /// From 0 to 1.
    score: f64,
    chosen_engine_line: Option<EngineLine>,
    engine_lines: Vec<EngineLine>,
}

#[derive(Deserialize)]
struct EngineLine {
    #[serde(rename = "move")]
    first: String,
    score_cp: i32,
    pv: Vec<String>,
}

pub fn import(text: &str) -> Imported {
    let file: File = super::parse(text, "an LLMCheesBench result")?;
    // A depth replaces the clock.
    let limit = if file.engine["depth"].is_null() {
        "movetime_ms"
    } else {
        "depth"
    };
    let engine = json!({ limit: file.engine[limit], "multipv": file.engine["multipv"] });
    let mut builder = Builder::new(NAMES[0], &LAYOUT, json!({ "engine": engine }), text)?;
    builder.task.timed = limit != "depth";
    builder.task.varies_by = Vec::from_iter(builder.task.timed.then_some(Variation::Clock));
    builder.started(file.generated_at.parse().ok());
    if file.status.is_some_and(|status| status != "complete") {
        builder.run.status = Status::Incomplete;
    }
    let name = file.model_name.as_ref().unwrap_or(&file.model);
    builder.add_row(name, &file.model);
    builder.run.warnings.push(HINT.to_owned());
    let outages =
        (file.positions.iter()).filter(|position| position.outcome == "llm_request_error");
    if let count @ 1.. = outages.count() {
        let requests = counted(count, "failed request");
        builder.run.warnings.push(format!(
            "{name}: LLMCheesBench scored {requests} 0, as it does a forfeit."
        ));
    }

    let mut hashes = Vec::new();
    for position in &file.positions {
        let case = position.case();
        hashes.push(case.hash().to_bytes());
        position.add(case, &mut builder).map_err(|why| {
            let id = excerpt(&position.position_id, 60);
            InputError::new(format!("position {id}: {why}"))
        })?;
    }
    hashes.sort_unstable();
    Ok(builder.finish(hashes.len(), Digest::of(hashes)))
}

impl Position {
    fn case(&self) -> Case {
        let rounds = vec![Round::first(self.side_to_move)];
        Case {
            categories: vec![self.category.clone()],
            weight: self.weight,
            ..Case::new(self.position_id.clone(), self.fen.clone(), rounds)
        }
    }

    fn add(&self, case: Case, builder: &mut Builder) -> Result<(), String> {
        let answer = match &self.played {
            None => Move::forfeit(self.error.as_deref()),
            played => Move {
                played: played.clone(),
                reply: Some(Attempt::unmetered(&self.response, 0)),
            },
        };
        let mut episode = builder.replay(case, vec![answer])?;
        for turn in &mut episode.turns {
            turn.judgement = self.findings();
        }
        // LLMCheesBench's own figures are kept, since it searched the played move separately and
        // counts only one move as the top move.
        let episode = builder.add(episode)?;
        episode.score = 100.0 * self.score;
        episode
            .metrics
            .set("top_move_rate", f64::from(self.exact_engine_match));
        if let Some((turn, loss)) = episode.turns.first_mut().zip(self.centipawn_loss) {
            turn.judgement.insert("loss".to_owned(), loss.into());
            turn.judgement
                .insert("quality".to_owned(), episode.score.into());
            episode.metrics.set("centipawn_loss", loss.min(1000) as f64);
        }
        Ok(())
    }

    /// The engine's lines as the chess judge reads them. It takes one score for a move, so the
    /// played move's own search replaces its line among the top ones.
    fn findings(&self) -> Map<String, Value> {
        let chosen = self.chosen_engine_line.as_ref();
        let shown = |line: &EngineLine| {
            let line = chosen
                .filter(|chosen| chosen.first == line.first)
                .unwrap_or(line);
            let is_own = line.pv.first() == Some(&line.first);
            let pv = if is_own {
                &line.pv[..]
            } else {
                std::slice::from_ref(&line.first)
            };
            json!({"move": line.first, "score": line.score_cp, "pv": pv})
        };
        let lines: Vec<Value> = self.engine_lines.iter().map(shown).collect();
        to_map(json!({"lines": lines, "played": chosen.map(shown)}))
    }
}

fn add_columns(columns: &mut Columns<'_>) {
    columns.name("Model", |row| &row.name);
    let share = |row: &Standing, rate| {
        row.value(rate)
            .map(|rate| (rate * row.episodes as f64).round())
    };
    columns.add(Kind::Figure, "Positions", |row| row.episodes.to_string());
    columns.add(Kind::Figure, "Legal", |row| {
        let forfeits = share(row, FORFEIT_RATE);
        number(forfeits.map(|lost| row.episodes as f64 - lost), 0)
    });
    columns.add(Kind::Figure, "Forfeits", |row| {
        number(share(row, FORFEIT_RATE), 0)
    });
    columns.add(Kind::Figure, "Engine Matches", |row| {
        number(share(row, "top_move_rate"), 0)
    });
    add_metrics(columns, 2, &[("Score", "score")]);
    add_metrics(columns, 1, &[("CBI", "cbi")]);
    columns.interval(Kind::Optional);
}
