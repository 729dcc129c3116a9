//! `evalrun serve`, and the commands that are that server with another first page.

use std::path::PathBuf;
use std::sync::Arc;

use super::game_report::USUAL_PATHS;
use super::listen::ListenFlags;
use super::signals::Interrupts;
use super::{Exit, output};
use crate::base::text::counted;
use crate::base::{InputError, files};
use crate::games::Registry;
use crate::games::life::{LifeLab, Settings};
use crate::import;
use crate::web::{Lab, SavedRuns, Socket, Viewer};

/// Show saved runs in a browser: the leaderboard, every episode, and a lab for Life boards
#[derive(clap::Args)]
#[group(id = "Serve")]
#[command(mut_arg("host", |arg| arg.help("The address to listen on. Anyone who can reach it can read the runs")))]
#[command(after_help = "\
Examples:
  evalrun serve
  evalrun serve results/nightly --port 9000")]
pub struct Args {
    /// Runs, folders of runs, or result files of GomokuBench, LLMCheesBench and game-of-life-bench [default: results and benchmarks]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    listen: ListenFlags,
    /// Let the lab call models, at your cost, though others can reach the server
    #[arg(long)]
    allow_model_calls: bool,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    serve(args, Settings::default(), "leaderboard").await
}

/// Serves until Ctrl-C. `home` is the view that `/` opens on.
pub async fn serve(args: Args, lab: Settings, home: &str) -> Result<Exit, InputError> {
    for path in &args.paths {
        path.metadata()
            .map_err(|error| files::cannot_read(path, &error))?;
    }
    let roots = if args.paths.is_empty() {
        USUAL_PATHS.map(PathBuf::from).into()
    } else {
        args.paths
    };
    let mut saved_runs = SavedRuns::new(roots, Registry::built_in());
    let (runs, notices) = saved_runs.scan();
    let runs = counted(runs.len(), "run");
    notices.iter().for_each(output::warning);
    let socket = args.listen.bind().await?;
    // Another name for a loopback server means a proxy, which lets others in as well.
    let is_private = socket.address.ip().is_loopback() && args.listen.allowed_hosts.is_empty();
    let interrupts = Interrupts::listen();
    let may_call_models = is_private || args.allow_model_calls;
    let lab = Box::new(LifeLab::new(lab)?);
    let lab = Arc::new(Lab::new(lab, may_call_models, interrupts.options()));
    let viewer = Viewer::of_saved_runs(saved_runs, Some(Arc::clone(&lab)), home);
    announce(&runs, &socket);
    viewer.spawn(socket, args.listen.names());
    interrupts.interrupt.cancelled().await;
    if lab.is_asking() {
        output::note(
            "Waiting for the lab's reply, already paid for; a second Ctrl-C or signal ends the wait.",
        );
        if let Some(folder) = lab.last_folder().await {
            output::note(format!("The lab's run is in {}.", folder.display()));
        }
    }
    Ok(Exit::Passed)
}

/// Serves one run or result file on loopback until Ctrl-C.
pub async fn serve_one(saved: &import::Saved, port: Option<u16>) -> Result<Exit, InputError> {
    let socket = Socket::bind_or("127.0.0.1", port, super::run::USUAL_WEB_PORT).await?;
    let saved_runs = SavedRuns::new(vec![saved.path.clone()], Registry::built_in());
    let interrupts = Interrupts::listen();
    announce(&saved.path.display().to_string(), &socket);
    Viewer::of_saved_runs(saved_runs, None, "run").spawn(socket, Vec::new());
    interrupts.interrupt.cancelled().await;
    Ok(Exit::Passed)
}

fn announce(what: &str, socket: &Socket) {
    output::say(format!("Serving {what} at {}", socket.url()));
    output::note("Ctrl-C stops the server.");
}
