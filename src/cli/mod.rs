//! The command line: one file a command, and the only place that prints or exits.

mod accept;
mod arena;
mod benchmark;
mod cache;
mod calibrate;
mod check;
mod chess;
mod command_line;
mod compare;
mod completions;
mod env;
mod export;
mod forecast;
mod game;
mod game_report;
mod gate;
mod gomoku;
mod help;
mod init;
mod life;
mod limits;
mod listen;
mod merge;
mod optimize;
mod output;
mod overwrite;
mod play;
mod prompt;
mod report;
mod rescore;
mod run;
mod serve;
mod signals;
mod verify;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::base::{InputError, Workspace, names};

/// Tells whether a model or a prompt got better or worse, by making it play games that have an
/// exact judge.
#[derive(Parser)]
#[command(name = "evalrun", version, max_term_width = 100)]
#[command(help_template = help::TEMPLATE)]
#[command(override_usage = "evalrun <SUITE> [OPTIONS]\n       evalrun <COMMAND>")]
#[command(after_help = "\
Examples:
  evalrun suites/nightly.yaml                          all three games; needs no key
  evalrun suites/nightly.yaml --model gpt-5.5          score a model
  evalrun run --help                                   the flags of a run

Exit codes: 0 passed, 1 a check failed, 2 bad input, 3 incomplete, 130 interrupted.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Check(check::Args),
    Prompt(prompt::Args),
    Optimize(optimize::Args),
    Compare(compare::Args),
    Accept(accept::Args),
    Verify(verify::Args),
    Rescore(rescore::Args),
    Merge(merge::Args),
    Play(play::Args),
    #[command(subcommand)]
    Env(env::Action),
    Init(init::Args),
    #[command(subcommand)]
    Game(game::Action),
    Calibrate(calibrate::Args),
    Report(report::Args),
    Export(export::Args),
    Serve(serve::Args),
    Arena(arena::Args),
    #[command(subcommand)]
    Cache(cache::Action),
    Gomoku(gomoku::Args),
    Chess(chess::Args),
    Life(life::Args),
    Completions(completions::Args),
}

impl Command {
    async fn run(self) -> Result<Exit, InputError> {
        match self {
            Self::Run(args) => run::run(args).await,
            Self::Check(args) => check::run(args).await,
            Self::Prompt(args) => prompt::run(args).await,
            Self::Optimize(args) => optimize::run(args).await,
            Self::Compare(args) => compare::run(args),
            Self::Accept(args) => accept::run(args),
            Self::Verify(args) => verify::run(args).await,
            Self::Rescore(args) => rescore::run(args).await,
            Self::Merge(args) => merge::run(args),
            Self::Play(args) => play::run(args).await,
            Self::Env(action) => env::run(action).await,
            Self::Init(args) => init::run(args),
            Self::Game(action) => game::run(action).await,
            Self::Calibrate(args) => calibrate::run(args).await,
            Self::Report(args) => report::run(args),
            Self::Export(args) => export::run(args),
            Self::Serve(args) => serve::run(args).await,
            Self::Arena(args) => arena::run(args).await,
            Self::Cache(action) => cache::run(action),
            Self::Gomoku(args) => gomoku::run(args).await,
            Self::Chess(args) => chess::run(args).await,
            Self::Life(args) => life::run(args).await,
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
    limits::adapt();
    let cli = Cli::parse_from(with_default_command(std::env::args_os().collect()));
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

/// `evalrun SUITE` is `evalrun run SUITE`. A mistyped command is left for clap to correct.
fn with_default_command(mut words: Vec<OsString>) -> Vec<OsString> {
    let Some(first) = words.get(1).map(|word| word.to_string_lossy()) else {
        return words;
    };
    if Command::has_subcommand(&first)
        || ["help", "-h", "--help", "-V", "--version"].contains(&&*first)
    {
        return words;
    }
    let is_word = first.chars().all(char::is_alphabetic) && !Path::new(&*first).is_file();
    let is_mistyped = is_word && {
        let cli = Cli::command();
        let commands: Vec<&str> = cli.get_subcommands().map(clap::Command::get_name).collect();
        let suites = Workspace::current().names("suites", &["yaml", "yml"]);
        names::nearest(&first, &commands).is_some() && !suites.iter().any(|suite| *suite == first)
    };
    if !is_mistyped {
        words.insert(1, "run".into());
    }
    words
}
