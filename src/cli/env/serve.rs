//! `evalrun env serve`

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;

use super::lines::{Lines, write_lines};
use super::{CaseChoice, TaskChoice};
use crate::base::InputError;
use crate::cli::listen::ListenFlags;
use crate::cli::signals::Interrupts;
use crate::cli::{Exit, output};
use crate::training::{self, Environment, NumberedSessions, ServerLimits};
use crate::web::Guard;

/// Serve whole episodes, matches too, over OpenEnv's WebSocket protocol
#[derive(clap::Args)]
#[group(id = "EnvServe")]
#[command(mut_arg("host", |arg| arg.help("The address to listen on. Anyone who can reach it can play")))]
#[command(after_help = "\
Example:
  evalrun env serve suites/mine.yaml --task gomoku --port 8000")]
pub struct Args {
    #[command(flatten)]
    tasks: TaskChoice,
    #[command(flatten)]
    cases: CaseChoice,
    #[command(flatten)]
    listen: ListenFlags,
    /// The most sessions at once
    #[arg(long, value_name = "N", default_value_t = 1024)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=60_000))]
    max_sessions: u32,
    /// Close a session that has sent nothing for so long
    #[arg(long, value_name = "N", default_value_t = 1800)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=604_800))]
    idle_seconds: u64,
    /// Take the messages as lines on standard input, each with a number `session`, and open no port
    #[arg(long, conflicts_with_all = ["host", "port", "allowed_hosts", "max_sessions", "idle_seconds"])]
    stdio: bool,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let environment = Arc::new(args.tasks.open(args.cases).await?);
    if args.stdio {
        return serve_standard_input(environment).await;
    }
    let notes = environment.prepare_episodes().await?;
    notes.iter().for_each(output::warning);
    let socket = args.listen.bind().await?;
    let limits = ServerLimits {
        sessions: args.max_sessions as usize,
        idle: Duration::from_secs(args.idle_seconds),
    };
    let guard = Guard::new(socket.address, args.listen.names());
    let router = training::router(environment, limits, guard);
    let interrupts = Interrupts::listen();
    output::say(format!("Serving episodes at {}", socket.url()));
    output::note("Ctrl-C stops the server.");
    // Each answer is small, and its client waits for it.
    let listener = (socket.listener).tap_io(|stream| drop(stream.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, router).into_future());
    interrupts.interrupt.cancelled().await;
    Ok(Exit::Passed)
}

async fn serve_standard_input(environment: Arc<Environment>) -> Result<Exit, InputError> {
    let mut sessions = NumberedSessions::new(environment);
    let mut input = Lines::new(io::stdin());
    while let Some(lines) = input.next_lines()? {
        let mut answers = Vec::new();
        for line in lines {
            answers.push(sessions.answer(line.as_deref().map_err(Clone::clone)).await);
        }
        if !write_lines(&answers)? {
            break;
        }
    }
    Ok(Exit::Passed)
}
