//! `evalrun export`

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Map, Value};

use super::report::emit;
use super::{Exit, output, overwrite};
use crate::base::text::counted;
use crate::base::{InputError, files};
use crate::games::{Registry, RulesByTask};
use crate::import::{self, Saved};
use crate::results::Episode;
use crate::saved::{Conversations, FlatColumns};
use crate::{analysis, report};

/// Write the episodes of saved runs for analysis, or their moves for fine-tuning
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun export results/nightly --out episodes.csv
  evalrun export results/a results/b --format jsonl
  evalrun export results/nightly --format chat --min-score 90 --out train.jsonl")]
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
    /// A conversation for each move of a model that was accepted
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
    let is_jsonl = |out: &PathBuf| files::has_extension(out, &["jsonl"]);
    let by_extension = args
        .out
        .as_ref()
        .is_some_and(is_jsonl)
        .then_some(Format::Jsonl);
    let format = args.format.or(by_extension).unwrap_or(Format::Csv);
    let export = Export {
        runs: &runs,
        min_score: args.min_score.unwrap_or(f64::NEG_INFINITY),
    };
    let mut lines = None;
    let written = emit(args.out.as_deref(), |out| {
        match lines.insert(export.write(format, out)) {
            Ok(_) => Ok(()),
            Err(Failure::Output(error)) => Err(io::Error::new(error.kind(), error.to_string())),
            Err(Failure::Input(_)) => Err(io::ErrorKind::InvalidData.into()),
        }
    });
    match lines {
        Some(Err(Failure::Input(error))) => return Err(error),
        Some(Ok(0)) if format == Format::Chat => output::warning(
            "nothing was exported: no model has an accepted move with its prompt in the chosen episodes",
        ),
        Some(Ok(0)) => output::warning("nothing was exported: no finished episode was chosen"),
        Some(Ok(count)) if written.is_ok() && args.out.is_some() => {
            output::note(format!("It has {}.", counted(count, format.noun())));
        }
        _ => {}
    }
    written
}

impl Format {
    fn noun(self) -> &'static str {
        match self {
            Self::Csv | Self::Jsonl => "episode",
            Self::Chat => "conversation",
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
        let places: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        return Err(
            InputError::new(format!("there is no run in {}", places.join(" or ")))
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

enum Failure {
    Input(InputError),
    Output(io::Error),
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        Self::Input(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

struct Export<'a> {
    runs: &'a [Saved],
    min_score: f64,
}

impl Export<'_> {
    /// Returns the number of lines, without that of the headings.
    fn write(&self, format: Format, out: &mut dyn Write) -> Result<u64, Failure> {
        let columns = FlatColumns::of(self.runs.iter().map(|saved| &saved.run));
        let names = columns.names();
        if format == Format::Csv {
            let headings: Vec<Value> = names.iter().map(|name| name.as_str().into()).collect();
            report::csv_line(&headings, out)?;
        }
        let mut count = 0;
        for saved in self.runs {
            let rules = Registry::built_in().known_rules(&saved.run);
            for episode in self.chosen(saved)? {
                let episode = episode?;
                let values = || columns.values(&saved.run, &episode);
                match format {
                    Format::Csv => report::csv_line(&values(), out)?,
                    Format::Jsonl => {
                        json_line(&Map::from_iter(names.iter().cloned().zip(values())), out)?
                    }
                    Format::Chat => {
                        count += write_conversations(saved, &episode, &rules, out)?;
                        continue;
                    }
                }
                count += 1;
            }
        }
        Ok(count)
    }

    fn chosen<'a>(
        &self,
        saved: &'a Saved,
    ) -> Result<impl Iterator<Item = Result<Episode, InputError>> + use<'a>, InputError> {
        let min_score = self.min_score;
        let is_too_low = move |episode: &Episode| episode.score < min_score;
        // A game of a round robin is stored once, and counts for both of its models.
        let both_sides = saved.episodes()?.flat_map(|episode| {
            let mirrored = episode.as_ref().ok().and_then(Episode::mirrored);
            std::iter::once(episode).chain(mirrored.map(Ok))
        });
        Ok(both_sides.filter(move |it| !it.as_ref().is_ok_and(is_too_low)))
    }
}

fn write_conversations(
    saved: &Saved,
    episode: &Episode,
    rules: &RulesByTask,
    out: &mut dyn Write,
) -> Result<u64, Failure> {
    let id = &episode.task;
    let unusable = |cause: String| {
        InputError::new(format!("the task {id} cannot be exported: {cause}"))
            .help(format!("export it with evalrun {}", saved.run.version))
            .in_file(saved.path.display())
    };
    let (task, rules) = (saved.run.suite.task(id).zip(rules.get(id)))
        .ok_or_else(|| unusable("its game or settings are unknown".to_owned()))?;
    let mut count = 0;
    for conversation in Conversations::of(episode, task, rules.as_ref()) {
        json_line(&conversation.map_err(|fault| unusable(fault.0))?, out)?;
        count += 1;
    }
    Ok(count)
}

fn json_line(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}
