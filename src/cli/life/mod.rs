//! `evalrun life`

mod benchmark;
mod leaderboard;
mod score;
mod search;
mod serve;

use std::fmt;

use super::{Exit, game_report};
use crate::base::InputError;
use crate::base::text::counted;
use crate::games::life::{Board, Evaluation, Rule, Settings, Topology, evaluate_board};

/// Score and search for Life boards, or benchmark models as game-of-life-bench does
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Benchmark(Box<benchmark::Args>),
    Leaderboard(game_report::Args),
    Score(score::Args),
    Search(search::Args),
    Serve(serve::Args),
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    match args.command {
        Command::Benchmark(args) => benchmark::run(*args).await,
        Command::Leaderboard(args) => leaderboard::run(&args),
        Command::Score(args) => score::run(&args),
        Command::Serve(args) => serve::run(args).await,
        Command::Search(args) => search::run(args).await,
    }
}

/// The flags that stand for a Life task's settings.
#[derive(clap::Args)]
struct SettingFlags {
    /// The board's height [default: 8]
    #[arg(long, value_name = "N")]
    rows: Option<usize>,
    /// The board's width [default: 8]
    #[arg(long, value_name = "N")]
    cols: Option<usize>,
    /// The neighbour counts for birth and for survival [default: B3/S23]
    #[arg(long)]
    rule: Option<Rule>,
    /// What lies past the edges [default: toroidal]
    #[arg(long, ignore_case = true)]
    topology: Option<Topology>,
    /// The highest score [default: 1000]
    #[arg(long, value_name = "N")]
    max_steps: Option<u32>,
    /// The share of cells that may be alive at the start [default: 0.5]
    #[arg(long, value_name = "SHARE")]
    max_live_fraction: Option<f64>,
}

impl SettingFlags {
    /// The checked settings, with `defaults` for the flags that were not given.
    fn over(&self, defaults: Settings) -> Result<Settings, InputError> {
        let settings = Settings {
            rows: self.rows.unwrap_or(defaults.rows),
            cols: self.cols.unwrap_or(defaults.cols),
            rule: self.rule.unwrap_or(defaults.rule),
            topology: self.topology.unwrap_or(defaults.topology),
            max_steps: self.max_steps.unwrap_or(defaults.max_steps),
            max_live_fraction: self.max_live_fraction.unwrap_or(defaults.max_live_fraction),
        };
        settings.check().map_err(InputError::of_flags)?;
        Ok(settings)
    }
}

/// A scored board, as `score` and `search` print it.
#[derive(serde::Serialize)]
struct Scored {
    #[serde(flatten)]
    evaluation: Evaluation,
    #[serde(flatten)]
    settings: Settings,
    #[serde(serialize_with = "rows_of_digits")]
    board: Board,
}

fn rows_of_digits<S: serde::Serializer>(board: &Board, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(board.lines(['0', '1']))
}

impl Scored {
    fn new(board: Board, settings: Settings) -> Result<Self, InputError> {
        Ok(Self {
            evaluation: evaluate_board(&board, &settings)?,
            settings,
            board,
        })
    }
}

impl fmt::Display for Scored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (settings, score) = (self.settings, self.evaluation.score);
        writeln!(f, "{}\n", self.board.diagram())?;
        writeln!(
            f,
            "{} by {}, {}, {}, {}",
            settings.rows,
            settings.cols,
            settings.topology,
            settings.rule,
            counted(self.evaluation.live_cells, "live cell"),
        )?;
        match (self.evaluation.repeat_from, self.evaluation.period) {
            (Some(from), Some(period)) => write!(
                f,
                "Score {score}: step {score} repeats step {from}, with period {period}"
            ),
            _ => write!(f, "Score {score}: nothing repeats within --max-steps"),
        }
    }
}
