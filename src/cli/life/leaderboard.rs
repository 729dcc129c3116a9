//! `evalrun life leaderboard`

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::analysis::{Leaderboard, Standing};
use crate::base::InputError;
use crate::cli::report::{Format, emit};
use crate::cli::{Exit, game_report, output};
use crate::import::Saved;
use crate::results::Turn;

/// As in game-of-life-bench, `--out` takes a snapshot in JSON, and the report is still printed.
pub fn run(args: &game_report::Args) -> Result<Exit, InputError> {
    let mut report = args.rank("life")?;
    let boards = best_boards(&report.runs, &report.board)?;
    for table in &mut report.board.tables {
        for row in table.rows.iter().filter(|row| !row.control) {
            let note = |best: &BestBoard| format!("Best board of {}: {}", row.name, best.board);
            table.notes.extend(boards.get(&row_of_run(row)).map(note));
        }
    }
    let args = &args.report;
    let emit_as = |file, format| {
        emit(file, |out| match format {
            Format::Json => {
                output::write_json(&life_json(&report.board, &boards, report.runs.len()), out)
            }
            _ => report.write(format, out),
        })
    };
    if let Some(file) = args.out.as_deref() {
        emit_as(Some(file), args.format().unwrap_or(Format::Json))?;
    }
    emit_as(None, args.named_format().unwrap_or(Format::Table))
}

/// A row's run, task, player and prompt.
type RowOfRun = (String, String, String, Option<String>);
/// The first of each row's best boards.
type BestBoards = HashMap<RowOfRun, BestBoard>;

struct BestBoard {
    score: f64,
    round: u32,
    board: String,
    /// What the reply that gave the board took.
    tokens: Option<u64>,
    has_reasoning: bool,
}

fn row_of_run(row: &Standing) -> RowOfRun {
    (
        row.run.clone(),
        row.task.clone(),
        row.player.clone(),
        row.prompt.clone(),
    )
}

fn best_boards(runs: &[Saved], board: &Leaderboard) -> Result<BestBoards, InputError> {
    let rows = board.tables.iter().flat_map(|table| &table.rows);
    let ranked: HashSet<&String> = rows.map(|row| &row.run).collect();
    let mut boards = BestBoards::new();
    for saved in runs.iter().filter(|saved| ranked.contains(&saved.run.id)) {
        // A `run.json` that was kept without its episodes still has its scores.
        for episode in saved.episodes().into_iter().flatten() {
            let mut episode = episode?;
            let Some(Turn {
                played: Some(board),
                attempts,
                ..
            }) = episode.turns.pop()
            else {
                continue;
            };
            let place = (
                saved.run.id.clone(),
                episode.task,
                episode.player,
                episode.prompt,
            );
            let (score, round, reply) = (episode.score, episode.round, attempts.last());
            let is_better = |best: &BestBoard| (score, best.round) > (best.score, round);
            if boards.get(&place).is_none_or(is_better) {
                let best = BestBoard {
                    score,
                    round,
                    board,
                    tokens: reply.and_then(|reply| reply.usage.tokens()),
                    has_reasoning: reply.is_some_and(|reply| reply.reasoning.is_some()),
                };
                boards.insert(place, best);
            }
        }
    }
    Ok(boards)
}

/// The leaderboard, with the models also listed under game-of-life-bench's names.
fn life_json(board: &Leaderboard, boards: &BestBoards, runs: usize) -> Value {
    let entry = |table: usize, row: &Standing| {
        let best = boards.get(&row_of_run(row));
        let cells = |line: &str| {
            line.bytes()
                .map(|cell| u8::from(cell == b'1'))
                .collect::<Vec<_>>()
        };
        let steps = |metric| row.value(metric).map(|steps| steps as u64);
        json!({
            "table": table,
            "rank": row.rank,
            "model": row.player,
            "best_score": steps("best"),
            "submission_score": steps("best"),
            "best_average_score": row.score,
            "latest_average_score": row.score,
            "median_score": row.value("median"),
            "floor_score": steps("worst"),
            "best_board": best.map(|best| best.board.split('/').map(cells).collect::<Vec<_>>()),
            "best_seed": best.map(|best| best.round.saturating_sub(1)),
            "best_run_id": row.run,
            "best_benchmark_id": row.run,
            "visible_reasoning": best.is_some_and(|best| best.has_reasoning),
            "submission_total_tokens": best.and_then(|best| best.tokens),
            "trial_count": row.episodes,
            "benchmarks_run": row.runs,
            "total_cost": row.usage.full_usd(),
            "avg_output_tokens": row.usage.output_tokens.map(|tokens| tokens as f64 / row.episodes as f64),
        })
    };
    let models = board.tables.iter().enumerate().flat_map(|(index, table)| {
        (table.rows.iter().filter(|row| !row.control)).map(move |row| entry(index, row))
    });
    let mut json = json!(board);
    json["generated_at"] = chrono::Utc::now().to_rfc3339().into();
    json["benchmark_count"] = runs.into();
    json["leaderboard"] = models.collect();
    json
}
