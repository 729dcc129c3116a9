//! The command line: one file a command, and the only place that prints or exits.

mod accept;
mod cache;
mod chess;
mod compare;
mod completions;
mod game_report;
mod gate;
mod output;
mod report;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::base::InputError;

/// Tells whether a model or a prompt got better or worse, by making it play games that have an
/// exact judge.
#[derive(Parser)]
#[command(name = "evalrun", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Compare(compare::Args),
    Accept(accept::Args),
    Report(report::Args),
    Cache(cache::Args),
    Chess(chess::Args),
    Completions(completions::Args),
}

impl Command {
    async fn run(self) -> Result<Exit, InputError> {
        match self {
            Self::Compare(args) => compare::run(args),
            Self::Accept(args) => accept::run(args),
            Self::Report(args) => report::run(args),
            Self::Cache(args) => cache::run(args),
            Self::Chess(args) => chess::run(args).await,
            Self::Completions(args) => completions::run(args),
        }
    }
}

/// How a command ended. Scripts rely on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    /// Complete, and every check passed.
    Passed = 0,
    /// A regression, an `expect` bound or `verify` failed.
    Failed = 1,
    /// Bad input; nothing was sent.
    BadInput = 2,
    /// Faults or the budget left work unfinished. It wins over `Failed`.
    Incomplete = 3,
    Interrupted = 130,
}

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let runtime = match tokio::runtime::Runtime::new() {
        Ok(runtime) => runtime,
        Err(error) => {
            output::error(format!("evalrun cannot start its threads: {error}"));
            return ExitCode::from(Exit::BadInput as u8);
        }
    };
    let exit = runtime.block_on(cli.command.run()).unwrap_or_else(|error| {
        output::error(error);
        Exit::BadInput
    });
    // Tasks are dropped, which kills their engines; a search in progress is not waited for.
    runtime.shutdown_timeout(std::time::Duration::from_millis(200));
    ExitCode::from(exit as u8)
}
