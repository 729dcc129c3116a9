//! `evalrun env dataset`

use std::io::{self, BufWriter, Write};

use super::{CaseChoice, TaskChoice};
use crate::base::InputError;
use crate::base::json::write_line;
use crate::base::text::counted;
use crate::cli::{Exit, output};
use crate::play::MAX_EPISODES;
use crate::training::Rows;

/// Write training rows as JSON lines, one for each move that the player has to make
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun env dataset suites/mine.yaml --task mates --count 50000 > rows.jsonl
  evalrun env dataset suites/mine.yaml --task mates --count 1000 --category mate-1 --format verl")]
pub struct Args {
    #[command(flatten)]
    tasks: TaskChoice,
    /// The number of rows
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_EPISODES)))]
    count: u32,
    #[command(flatten)]
    cases: CaseChoice,
    /// The trainer whose columns are written
    #[arg(long, default_value = "trl", ignore_case = true)]
    format: Format,
    /// The form of a completion, such as '<answer>{move}</answer>' [default: the game's usual one]
    #[arg(long, value_name = "TEXT")]
    completion: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// prompt, completion, case, task and category
    Trl,
    /// Also data_source, reward_model and extra_info
    Verl,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let environment = args.tasks.open(args.cases).await?;
    let count = args.count as usize;
    let mut rows = Rows::open(&environment, count, args.completion).await?;
    rows.notes.iter().for_each(output::warning);
    let mut out = BufWriter::new(io::stdout());
    for index in 0..count {
        let Some(row) = rows.next_row().await? else {
            output::warning(format!(
                "the cases that are left to train on give only {}",
                counted(index, "row")
            ));
            break;
        };
        let written = match args.format {
            Format::Trl => write_line(&row, &mut out),
            Format::Verl => write_line(&row.for_verl(index), &mut out),
        };
        if !output::is_delivered(written)? {
            break;
        }
    }
    output::is_delivered(out.flush())?;
    Ok(Exit::Passed)
}
