//! `evalrun optimize`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::run::{ProgressDisplay, announce_built_in, causes, count, resume_command, tell};
use super::signals::Interrupts;
use super::{Exit, command_line, output};
use crate::base::InputError;
use crate::base::text::{counted, one_line};
use crate::report::page::REPORT_FILE;
use crate::report::{self, figures};
use crate::results::{Search, Status};
use crate::run::{Listeners, Options};
use crate::search::{Destination, Forecast, Optimizer, Request, Setup};
use crate::suite::{Document, MAX_CONCURRENCY, Overrides, Purpose};

/// Search for a better prompt on the dev cases, and test the winner once on the others
#[derive(clap::Args)]
#[command(after_help = "\
It exits with 0 whatever it finds. `evalrun check` takes --writer and --requests too, and forecasts the search.

Examples:
  evalrun optimize suites/mine.yaml --model small --writer large --requests 3000
  evalrun optimize suites/prompt-lab.yaml --task chess --model small --requests 800")]
pub struct Args {
    /// The suite's YAML file
    suite: PathBuf,
    /// The model whose prompt is searched for, in place of the suite's
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    /// The task, if the suite has several
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    #[command(flatten)]
    search: SearchFlags,
    /// A prompt to start from, in place of the task's. The first is the one to beat. Can be repeated
    #[arg(long = "prompt", value_name = "PROMPT")]
    prompts: Vec<String>,
    /// Change a setting of the model, as in extra_body.temperature=0. Can be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The seed of all cases
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Episodes at once
    #[arg(long, value_name = "N", value_parser = count(MAX_CONCURRENCY))]
    concurrency: Option<usize>,
    /// The search's folder [default: results/SUITE/search-TIME-ID]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Go on with the search in --out, or with the suite's newest unfinished one
    #[arg(long)]
    resume: bool,
    /// Print search.json in place of the summary
    #[arg(long)]
    json: bool,
    /// Show every board, move and rejection
    #[arg(short, long)]
    verbose: bool,
    /// Show every HTTP request and reply, without keys
    #[arg(long)]
    debug_http: bool,
}

/// The flags that `check` shares.
#[derive(clap::Args)]
pub struct SearchFlags {
    /// The model that writes new prompts. Without one, the task's own prompts are chosen among
    #[arg(long, value_name = "MODEL")]
    writer: Option<String>,
    /// The budget of the whole search in requests, the writer's and the final test's included
    #[arg(long, value_name = "N")]
    requests: Option<u64>,
}

impl SearchFlags {
    pub fn are_given(&self) -> bool {
        self.writer.is_some() || self.requests.is_some()
    }

    pub fn request(&self, overrides: Overrides, from: Option<PathBuf>) -> Request {
        Request {
            overrides,
            writer: self.writer.clone(),
            requests: self.requests,
            from,
        }
    }
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let mut document = Document::read(&args.suite)?;
    announce_built_in(&document, args.json);
    let overrides = Overrides {
        models: Vec::from_iter(args.model),
        tasks: Vec::from_iter(args.task),
        prompts: args.prompts,
        set: args.set,
        seed: args.seed,
        concurrency: args.concurrency,
        ..Overrides::default()
    };
    let destination = Destination::choose(&document, args.out.as_deref(), args.resume)?;
    let request = args.search.request(overrides, None);
    let earlier = destination.earlier.as_ref();
    let setup = Setup::new(&mut document, &request, Purpose::Running, earlier).await?;
    setup.notes.iter().for_each(output::warning);
    let announcement = earlier.is_none().then(|| sentences(&setup.forecast));

    let interrupts = Interrupts::listen();
    let progress = || Listeners(vec![Arc::new(ProgressDisplay::new(args.verbose))]);
    let options = Options {
        debug_http: args.debug_http,
        listeners: progress(),
        ..interrupts.options()
    };
    let folder = destination.folder.clone();
    let optimizer = Optimizer::open(setup, destination, options).await?;
    if let Some(text) = announcement {
        output::note(format!("{text}\n"));
    }
    let search = optimizer.run(progress()).await;
    Ok(conclude(&search, &folder, args.json, interrupts.happened()))
}

/// What a search is likely to take, and what it can show.
pub fn sentences(forecast: &Forecast) -> String {
    let (player, task) = (one_line(&forecast.player), one_line(&forecast.task));
    let candidates = match &forecast.writer {
        Some(writer) => format!(
            "about {} by {}, in {}",
            counted(forecast.candidates, "candidate"),
            one_line(writer),
            counted(forecast.generations, "generation")
        ),
        None => format!("its own {}", counted(forecast.prompts, "prompt")),
    };
    let cost = match forecast.usd {
        Some(usd) if forecast.is_measured => format!(", and about {}", figures::cost(Some(usd))),
        Some(usd) => format!(
            ", and {} if replies hold up to 1,000 tokens; a trial run would tell",
            figures::cost(Some(usd))
        ),
        None => String::new(),
    };
    format!(
        "The search for {player} on the task {task} has {candidates}, on {}.\n\
         The final test has {}, which can show a gain of about {}.\n\
         Expect about {}{cost}.",
        counted(forecast.dev_cases, "dev case"),
        counted(forecast.test_cases, "case"),
        report::search::gain_in_words(&forecast.record, forecast.detectable),
        counted(forecast.requests, "request"),
    )
}

fn conclude(search: &Search, folder: &Path, json: bool, was_interrupted: bool) -> Exit {
    let is_complete = search.status == Status::Complete;
    if json {
        output::json(search).unwrap_or_else(output::error);
    } else if is_complete {
        output::note("");
        output::say(report::search::summary(search));
    }
    search.warnings.iter().for_each(output::warning);
    tell(json, &format!("\nResults: {}", folder.display()));
    let page = folder.join(REPORT_FILE);
    if page.is_file() {
        tell(json, &format!("Report:  {}", page.display()));
    }
    if is_complete {
        return Exit::Passed;
    }
    let (state, exit) = if was_interrupted {
        ("was interrupted", Exit::Interrupted)
    } else {
        ("is incomplete", Exit::Incomplete)
    };
    let mut message = format!("the search {state}, and has no verdict");
    for cause in causes(&search.faults) {
        message += &format!("\n  {cause}");
    }
    let command = resume_command(command_line::typed(), folder);
    message += &format!("\n  help: to go on with the replies that it has: {command}");
    if search.faults.iter().any(|fault| fault.player.is_none()) {
        message += "\n  If the budget ran out, raise --requests or the suite's `budget` first.";
    }
    if search.faults.iter().any(|fault| !fault.stopped) {
        message += "\n  If a fault will recur, `max_fault_rate` in the suite lets the search go on without its case.";
    }
    output::error(message);
    exit
}
