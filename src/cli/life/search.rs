//! `evalrun life search`

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;

use super::{Scored, SettingFlags};
use crate::base::settings::within;
use crate::base::text::counted;
use crate::base::{InputError, Seed, cores};
use crate::cli::{Exit, output};
use crate::games::life::{Search, Settings};

const MAX_SECONDS: f64 = 1e7;
const MAX_THREADS: usize = 512;
/// Early records come too fast to be worth a line each.
const QUIET_START: Duration = Duration::from_secs(1);

/// Look for the longest-lived board
#[derive(clap::Args)]
#[command(after_help = "\
Ctrl-C ends the search early, and still prints the best board.

Examples:
  evalrun life search --seconds 30
  evalrun life search --rows 6 --cols 6 --topology bounded --seed 7 --json > best.json")]
pub struct Args {
    /// How long to search
    #[arg(long, value_name = "N", default_value_t = 10.0)]
    seconds: f64,
    /// Another seed tries other boards
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    #[command(flatten)]
    settings: SettingFlags,
    /// Print JSON, which `evalrun life score` reads
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Found {
    #[serde(flatten)]
    best: Scored,
    boards: u64,
    seconds: f64,
    threads: usize,
    boards_per_second: u64,
}

/// What the threads share.
struct Progress {
    started: Instant,
    allowed: Duration,
    best_score: AtomicU32,
    is_stopped: AtomicBool,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let settings = args.settings.over(Settings::default())?;
    let seconds = within("--seconds", args.seconds, 0.001..=MAX_SECONDS)?;
    let threads = args.threads.unwrap_or(cores().min(MAX_THREADS));
    within("--threads", threads, 1..=MAX_THREADS)?;
    let progress = Arc::new(Progress {
        started: Instant::now(),
        allowed: Duration::from_secs_f64(seconds),
        best_score: AtomicU32::new(0),
        is_stopped: AtomicBool::new(false),
    });
    let searches = try_join_all((0..threads as u64).map(|thread| {
        let seed = Seed::new(args.seed).with("life search").numbered(thread);
        let progress = progress.clone();
        tokio::task::spawn_blocking(move || search(&settings, seed, &progress))
    }));
    tokio::pin!(searches);
    let (searches, exit) = tokio::select! {
        searches = &mut searches => (searches, Exit::Passed),
        Ok(()) = tokio::signal::ctrl_c() => {
            progress.is_stopped.store(true, Ordering::Relaxed);
            (searches.await, Exit::Interrupted)
        }
    };
    let seconds = progress.started.elapsed().as_secs_f64();
    let searches = searches.map_err(|error| InputError::new(format!("internal error: {error}")))?;
    let best = searches.iter().max_by_key(|search| search.best_score());
    let boards = searches.iter().map(Search::boards).sum();
    let found = Found {
        best: Scored::new(best.unwrap_or(&searches[0]).best(), settings)?,
        boards,
        seconds,
        threads,
        boards_per_second: (boards as f64 / seconds) as u64,
    };
    if args.json {
        output::json(&found)?;
    } else {
        output::say(format!(
            "{}\n{} in {seconds:.1} s on {}: {} boards per second",
            found.best,
            counted(boards, "board"),
            counted(threads, "thread"),
            found.boards_per_second,
        ));
    }
    Ok(exit)
}

fn search(settings: &Settings, seed: Seed, progress: &Progress) -> Search {
    let mut search = Search::new(settings, seed);
    loop {
        search.advance();
        let (score, elapsed) = (search.best_score(), progress.started.elapsed());
        let is_record = progress.best_score.fetch_max(score, Ordering::Relaxed) < score;
        if is_record && elapsed > QUIET_START {
            output::note(format!("{:.1} s: score {score}", elapsed.as_secs_f64()));
        }
        if search.is_unbeatable() {
            progress.is_stopped.store(true, Ordering::Relaxed);
        }
        if elapsed >= progress.allowed || progress.is_stopped.load(Ordering::Relaxed) {
            return search;
        }
    }
}
