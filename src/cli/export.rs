//! `evalrun export`

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::{Map, Value};

use super::report::{either, emit};
use super::{Exit, output, overwrite};
use crate::base::json::write_line;
use crate::base::text::counted;
use crate::base::{InputError, files};
use crate::games::{Registry, RulesByTask};
use crate::import::{self, Saved};
use crate::results::{Episode, Run, TaskRecord};
use crate::saved::{FlatColumns, conversations};
use crate::{analysis, report};

/// Write the episodes of saved runs for analysis, or their moves for fine-tuning
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun export results/nightly --out episodes.csv
  evalrun export results/a results/b --format jsonl
  evalrun export results/dev --format chat --min-score 90 --out train.jsonl")]
pub struct Args {
    /// Runs, or folders of runs
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// The form of the lines [default: jsonl if --out ends with that, else csv]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Only the episodes that scored at least this
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = finite)]
    min_score: Option<f64>,
    /// With --format chat, also take the tasks that were not played with the split `dev`
    #[arg(long)]
    all_cases: bool,
    /// Write to a file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A line for each episode, below a line of headings
    Csv,
    /// A flat JSON object for each episode
    Jsonl,
    /// The accepted moves of models, as conversations to train on
    Chat,
}

fn finite(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or("expected a number, such as 90")
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let runs = find_runs(&args.runs)?;
    if let Some(out) = &args.out {
        overwrite::check("--out", out, &runs)?;
    }
    let format = args.format();
    if args.is_dev_only() {
        check_splits(&runs)?;
    }
    // It stays unknown if the reader of standard output goes away.
    let mut count = None;
    emit(args.out.as_deref(), |out| {
        count = Some(args.write(&runs, out)?);
        Ok(())
    })?;
    match count {
        Some(0) => output::warning(format!("nothing was exported: {}", format.why_empty())),
        Some(count) if args.out.is_some() => {
            output::note(format!("It has {}.", counted(count, format.noun())));
        }
        _ => {}
    }
    Ok(Exit::Passed)
}

impl Args {
    fn format(&self) -> Format {
        match (self.format, &self.out) {
            (Some(format), _) => format,
            (None, Some(out)) if files::has_extension(out, &["jsonl"]) => Format::Jsonl,
            (None, _) => Format::Csv,
        }
    }

    /// Whether to take only the tasks that played the `dev` half.
    fn is_dev_only(&self) -> bool {
        self.format() == Format::Chat && !self.all_cases
    }

    fn takes(&self, episode: &Episode, run: &Run) -> bool {
        let is_of_dev = run.suite.task(&episode.task).is_some_and(is_dev);
        let scores_enough = self.min_score.is_none_or(|min| episode.score >= min);
        scores_enough && (is_of_dev || !self.is_dev_only())
    }

    /// Returns the number of lines, without that of the headings.
    fn write(&self, runs: &[Saved], out: &mut dyn Write) -> io::Result<u64> {
        let columns = FlatColumns::of(runs.iter().map(|saved| &saved.run));
        let (names, format) = (columns.names(), self.format());
        if format == Format::Csv {
            let headings: Vec<Value> = names.iter().map(|name| name.as_str().into()).collect();
            report::csv_line(&headings, out)?;
        }
        let mut count = 0;
        for saved in runs {
            let rules = Registry::built_in().known_rules(&saved.run);
            for episode in saved.episodes()? {
                let episode = episode?;
                // A game of a round robin is stored once, and counts for both of its models.
                let mirrored = episode.mirrored();
                let sides = std::iter::once(&episode).chain(&mirrored);
                for side in sides.filter(|side| self.takes(side, &saved.run)) {
                    if format == Format::Chat {
                        count += write_conversations(saved, side, &rules, out)?;
                        continue;
                    }
                    let values = columns.values(&saved.run, side);
                    if format == Format::Csv {
                        report::csv_line(&values, out)?;
                    } else {
                        let fields = Map::from_iter(names.iter().cloned().zip(values));
                        write_line(&fields, &mut *out)?;
                    }
                    count += 1;
                }
            }
        }
        Ok(count)
    }
}

fn is_dev(task: &TaskRecord) -> bool {
    task.split() == Some("dev")
}

/// Names the tasks that are left out because they hold test cases, and refuses if all are.
fn check_splits(runs: &[Saved]) -> Result<(), InputError> {
    if !runs.iter().flat_map(|it| &it.run.suite.tasks).any(is_dev) {
        let message = "no task was played with the split `dev`, so a model that trains on these \
                       moves would see its test cases";
        return Err(InputError::new(message)
            .help("export a run that was made with --split dev, or add --all-cases"));
    }
    for saved in runs {
        let held_out = saved.run.suite.tasks.iter().filter(|task| !is_dev(task));
        let ids: Vec<&str> = held_out.map(|task| task.id.as_str()).collect();
        if !ids.is_empty() {
            output::warning(format!(
                "left out, for test cases: {} in {}; --all-cases takes them too",
                ids.join(", "),
                saved.path.display()
            ));
        }
    }
    Ok(())
}

impl Format {
    fn noun(self) -> &'static str {
        match self {
            Self::Csv | Self::Jsonl => "episode",
            Self::Chat => "conversation",
        }
    }

    fn why_empty(self) -> &'static str {
        match self {
            Self::Csv | Self::Jsonl => "no finished episode was chosen",
            Self::Chat => "no model has an accepted move with its prompt in the chosen episodes",
        }
    }
}

fn find_runs(paths: &[PathBuf]) -> Result<Vec<Saved>, InputError> {
    let found = import::find(paths)?;
    for error in &found.damaged {
        output::warning(format!("left out: {error}"));
    }
    let runs = found.without_copies();
    if runs.is_empty() {
        return Err(
            InputError::new(format!("there is no run in {}", either(paths)))
                .help("give a run's folder, or a folder of runs"),
        );
    }
    for saved in &runs {
        // A missing file is found before the first line is written.
        drop(saved.episodes()?);
        if let Some(shortfall) = analysis::shortfall(&saved.run) {
            let place = saved.path.display();
            output::warning(format!(
                "the run in {place} {shortfall}, so its episodes are only a part"
            ));
        }
    }
    Ok(runs)
}

fn write_conversations(
    saved: &Saved,
    episode: &Episode,
    rules: &RulesByTask,
    out: &mut dyn Write,
) -> io::Result<u64> {
    let id = &episode.task;
    let unusable = |cause: String| {
        InputError::new(format!("the task {id} cannot be exported: {cause}"))
            .help(format!("export it with evalrun {}", saved.run.version))
            .in_file(saved.path.display())
    };
    let (Some(task), Some(rules)) = (saved.run.suite.task(id), rules.get(id)) else {
        return Err(unusable("its game or settings are unknown".to_owned()).into());
    };
    let mut count = 0;
    for conversation in conversations(episode, task, rules.as_ref()) {
        write_line(&conversation.map_err(|fault| unusable(fault.0))?, &mut *out)?;
        count += 1;
    }
    Ok(count)
}
