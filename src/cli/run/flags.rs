//! The flags of a run, which `check`, `prompt` and the `benchmark` commands share in part.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;

use crate::cli::gate::GateFlags;
use crate::play::{MAX_EPISODES, Split};
use crate::results::Shard;
use crate::suite::{MAX_CONCURRENCY, Overrides};

const OVERRIDES: &str = "In place of the suite's values";

/// A suite file, with the flags that choose its players and tasks.
#[derive(clap::Args, Clone)]
pub struct SuiteChoice {
    /// The suite's YAML file. The suites that `evalrun init` writes, such as `suites/ci.yaml`, are built in
    pub suite: PathBuf,
    /// Score this model in place of the suite's: a name, a file or PROVIDER:MODEL-ID. Can be repeated
    #[arg(
        long = "model",
        value_name = "MODEL",
        help_heading = OVERRIDES
    )]
    pub models: Vec<String>,
    /// Change a setting of every scored model, as in extra_body.temperature=0. Can be repeated
    // Not among the run's flags, since `chess benchmark` has a `--set` of its own.
    #[arg(
        long,
        value_name = "KEY=VALUE",
        help_heading = OVERRIDES
    )]
    pub set: Vec<String>,
    /// Only this task. Can be repeated
    #[arg(
        long = "task",
        value_name = "ID",
        help_heading = OVERRIDES
    )]
    pub tasks: Vec<String>,
    /// Games in each match, and trials in Life
    #[arg(
        long,
        value_name = "N",
        help_heading = OVERRIDES
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_EPISODES)))]
    pub rounds: Option<u32>,
}

impl SuiteChoice {
    pub fn overrides(&self, others: Overrides) -> Overrides {
        Overrides {
            models: self.models.clone(),
            set: self.set.clone(),
            tasks: self.tasks.clone(),
            rounds: self.rounds,
            ..others
        }
    }
}

/// The flags that choose prompts and cases.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = OVERRIDES)]
pub struct CaseFlags {
    /// A prompt for the tasks of its game, such as chess/blind or a .j2 file. Can be repeated
    #[arg(long = "prompt", value_name = "PROMPT")]
    pub prompts: Vec<String>,
    /// The seed of all cases
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Only the first N cases of each task, for a cheap trial
    #[arg(long, value_name = "N", value_parser = count(MAX_EPISODES as usize))]
    pub limit: Option<usize>,
    /// Only this half of the cases of every task; the halves share no case under any seed
    #[arg(long, value_name = "HALF", ignore_case = true)]
    pub split: Option<Split>,
}

impl CaseFlags {
    pub fn overrides(&self) -> Overrides {
        Overrides {
            prompts: self.prompts.clone(),
            seed: self.seed,
            limit: self.limit,
            split: self.split,
            ..Overrides::default()
        }
    }
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Running")]
pub struct RunFlags {
    /// Episodes at once, for each model
    #[arg(long, value_name = "N", value_parser = count(MAX_CONCURRENCY))]
    pub concurrency: Option<usize>,
    /// The run's folder [default: results/SUITE/TIME-ID]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Go on with the run in --out, or with the suite's newest unfinished run
    #[arg(long)]
    pub resume: bool,
    /// Play only share I of N; `evalrun merge` joins the shares
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Drop a model's row once another row of its task is proved better
    #[arg(long)]
    pub race: bool,
    /// Repeat a run's order of cases, under `detect` or a race [default: drawn afresh]
    #[arg(long, value_name = "N")]
    pub order_seed: Option<u64>,
    /// Ask every model through its provider's batch API: at half the price, within 24 hours a wave
    #[arg(long)]
    pub batch: bool,
    /// Submit the batches and exit 3; --resume collects them
    #[arg(long, conflicts_with = "watch")]
    pub no_wait: bool,
    /// Answer a request that was answered before from the cache, unless its row is compared with a baseline
    #[arg(long, overrides_with = "no_cache")]
    pub cache: bool,
    /// Send every request, whatever the suite says
    #[arg(long)]
    pub no_cache: bool,
    /// Run again, through the cache, whenever the suite, a template or a model file is saved
    #[arg(long, conflicts_with_all = ["out", "resume", "shard"])]
    pub watch: bool,
    /// Show the run in a browser while it goes
    #[arg(long)]
    pub show_web: bool,
    /// The port for --show-web; 0 takes any free one [default: 8765, or a free one if that is taken]
    #[arg(long, value_name = "N", requires = "show_web")]
    pub web_port: Option<u16>,
    /// Print run.json in place of the table
    #[arg(long)]
    pub json: bool,
    /// Show every board, move and rejection
    #[arg(short, long)]
    pub verbose: bool,
    /// Show every HTTP request and reply, without keys
    #[arg(long)]
    pub debug_http: bool,
    #[command(flatten)]
    pub cases: CaseFlags,
    #[command(flatten)]
    pub gate: GateFlags,
}

impl RunFlags {
    pub fn overrides(&self) -> Overrides {
        let is_cached = (self.cache || self.watch).then_some(true);
        Overrides {
            concurrency: self.concurrency,
            cache: if self.no_cache {
                Some(false)
            } else {
                is_cached
            },
            race: self.race.then_some(true),
            batch: self.batch,
            baseline: self.gate.baseline.clone(),
            ..self.cases.overrides()
        }
    }
}

pub fn count(max: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=max as u64)
}
