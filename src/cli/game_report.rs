//! `evalrun gomoku report`, `chess report` and `life leaderboard`: the report for one game, in the
//! columns and the order of its predecessor.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::Exit;
use super::report::{self, Format, emit};
use crate::analysis::{Leaderboard, Ranking, Standing};
use crate::base::InputError;
use crate::import::Saved;
use crate::report::figures::{self, number};
use crate::report::{Columns, Kind, Table};
use crate::results::Turn;

const USUAL: [&str; 2] = ["results", "benchmarks"];

/// Rank this game's saved results, its predecessor's included
#[derive(clap::Args)]
#[group(id = "GameReport")]
#[command(
    mut_arg("paths", |arg| arg.help("Runs, result files, or folders of them [default: results and benchmarks]")),
    mut_arg("format", |arg| arg.help("The form of the report")),
    about = "Rank this game's saved results, its predecessor's included",
    after_help = "\
Only rows that met the same cases under the same settings share a table. Of several runs of one
row, the latest counts.

Examples:
  evalrun gomoku report
  evalrun chess report benchmarks --format csv
  evalrun life leaderboard --out leaderboard.json"
)]
pub struct Args {
    #[command(flatten)]
    report: report::Args,
}

pub fn gomoku(args: Args) -> Result<Exit, InputError> {
    in_markdown(&args.report, "gomoku")
}

pub fn chess(args: Args) -> Result<Exit, InputError> {
    in_markdown(&args.report, "chess")
}

/// As in game-of-life-bench, `--out` takes a snapshot in JSON, and the report is still printed.
pub fn life(Args { report: args }: Args) -> Result<Exit, InputError> {
    let (runs, mut board) = of_game(&args, "life")?;
    let boards = best_boards(&runs, &board)?;
    for table in &mut board.tables {
        let best = |row: &Standing| {
            Some(format!(
                "Best board of {}: {}",
                row.name,
                boards.get(&place(row))?.board
            ))
        };
        table.notes.extend(
            table
                .rows
                .iter()
                .filter(|row| !row.control)
                .filter_map(best),
        );
    }
    let emit_as = |file, format| {
        emit(file, |out| match format {
            Format::Json => report::write_json(&life_json(&board, &boards, runs.len()), out),
            _ => report::write(&runs, &board, format, &columns, out),
        })
    };
    if let Some(file) = args.out.as_deref() {
        emit_as(Some(file), args.format().unwrap_or(Format::Json))?;
    }
    emit_as(
        None,
        args.format.unwrap_or(if args.json {
            Format::Json
        } else {
            Format::Table
        }),
    )
}

/// Ranks a table as its game's predecessor would.
pub fn rerank(table: &mut Ranking) {
    if has(table, "gomokubench_score") {
        table.rank_by(&["gomokubench_score"]);
        table
            .notes
            .push("Ranked by GomokuBench's score.".to_owned());
    } else if has(table, "cbi") {
        table.rank_by(&["cbi", "score"]);
    } else if has(table, "best") {
        table.rank_by(&["best", "score"]);
    }
}

/// The predecessor's columns; `None` for a kind of task that no predecessor had.
pub fn columns(table: &Ranking) -> Option<Table> {
    gomoku_columns(table)
        .or_else(|| chess_columns(table))
        .or_else(|| life_columns(table))
}

fn in_markdown(args: &report::Args, game: &str) -> Result<Exit, InputError> {
    let (runs, board) = of_game(args, game)?;
    let format = args.format().unwrap_or(Format::Markdown);
    emit(args.out.as_deref(), |out| {
        report::write(&runs, &board, format, &columns, out)
    })
}

fn of_game(args: &report::Args, game: &str) -> Result<(Vec<Saved>, Leaderboard), InputError> {
    let mut runs = args.find(&USUAL)?;
    for saved in &mut runs {
        saved.run.rows.retain(|row| row.game == game);
    }
    runs.retain(|saved| !saved.run.rows.is_empty());
    let mut board = report::rank(&runs);
    board.tables.iter_mut().for_each(rerank);
    if board.tables.is_empty() {
        return Err(args.nothing_found(&format!("{game} result"), &USUAL));
    }
    Ok((runs, board))
}

fn has(table: &Ranking, metric: &str) -> bool {
    table.rows.iter().any(|row| row.value(metric).is_some())
}

fn add_metrics(columns: &mut Columns<'_>, decimals: usize, metrics: &[(&str, &str)]) {
    for (heading, metric) in metrics {
        columns.add(Kind::Figure, heading, |row| {
            number(row.value(metric).or(Some(0.0)), decimals)
        });
    }
}

fn gomoku_columns(table: &Ranking) -> Option<Table> {
    let mut columns = has(table, "gomokubench_score").then(|| Columns::of(table))?;
    columns.name("Model", |row| &row.name);
    add_metrics(
        &mut columns,
        0,
        &[("Wins", "wins"), ("Losses", "losses"), ("Draws", "draws")],
    );
    let means = [
        ("Avg Moves (Win)", "moves_to_win"),
        ("Avg Moves (Loss)", "survival"),
        ("Score", "gomokubench_score"),
    ];
    add_metrics(&mut columns, 2, &means);
    columns.add(Kind::Figure, "accuracy", |row| {
        number(row.value("accuracy"), 1)
    });
    for metric in ["missed_fives", "missed_blocks", "allowed_wins"] {
        columns.metric(metric);
    }
    Some(columns.table)
}

fn chess_columns(table: &Ranking) -> Option<Table> {
    let mut columns = has(table, "cbi").then(|| Columns::of(table))?;
    columns.name("Model", |row| &row.name);
    let share = |row: &Standing, rate| {
        row.value(rate)
            .map(|rate| (rate * row.episodes as f64).round())
    };
    columns.add(Kind::Figure, "Positions", |row| row.episodes.to_string());
    columns.add(Kind::Figure, "Legal", |row| {
        number(
            share(row, "forfeit_rate").map(|lost| row.episodes as f64 - lost),
            0,
        )
    });
    columns.add(Kind::Figure, "Forfeits", |row| {
        number(share(row, "forfeit_rate"), 0)
    });
    columns.add(Kind::Figure, "Engine Matches", |row| {
        number(share(row, "top_move_rate"), 0)
    });
    add_metrics(&mut columns, 2, &[("Score", "score")]);
    add_metrics(&mut columns, 1, &[("CBI", "cbi")]);
    columns.interval(Kind::Optional);
    Some(columns.table)
}

/// A row's run, task, player and prompt.
type Place = (String, String, String, Option<String>);
/// The first of each row's best boards.
type BestBoards = HashMap<Place, Best>;

struct Best {
    score: f64,
    round: u32,
    board: String,
    /// What the reply that gave the board took.
    tokens: Option<u64>,
    has_reasoning: bool,
}

fn place(row: &Standing) -> Place {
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
            let is_better = |best: &Best| (score, best.round) > (best.score, round);
            if boards.get(&place).is_none_or(is_better) {
                let best = Best {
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

fn life_columns(table: &Ranking) -> Option<Table> {
    let mut columns = has(table, "best").then(|| Columns::of(table))?;
    columns.rank("rank");
    columns.name("model", |row| &row.name);
    add_metrics(&mut columns, 0, &[("best", "best")]);
    add_metrics(&mut columns, 2, &[("mean", "score")]);
    add_metrics(&mut columns, 1, &[("median", "median")]);
    add_metrics(&mut columns, 0, &[("worst", "worst")]);
    columns.add(Kind::Figure, "trials", |row| row.episodes.to_string());
    columns.spending("cost", |row| figures::cost(row.usage.usd));
    columns.spending("output tokens", |row| {
        figures::tokens(row.usage.output_tokens)
    });
    columns.metric("chance_best");
    columns.interval(Kind::Optional);
    Some(columns.table)
}

/// The leaderboard, with the models also listed under game-of-life-bench's names.
fn life_json(board: &Leaderboard, boards: &BestBoards, runs: usize) -> Value {
    let entry = |table: usize, row: &Standing| {
        let best = boards.get(&place(row));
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
            "total_cost": row.usage.usd,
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
