//! `evalrun verify`

use std::path::PathBuf;

use super::{Exit, output};
use crate::base::InputError;
use crate::base::text::{counted, one_line};
use crate::games::Registry;
use crate::results::{Run, run_folder};
use crate::{import, saved};

/// Check a run's schemas, then referee and score every transcript again, with no model or engine
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  evalrun verify results/nightly/20261225T020000Z-3fa9c1")]
pub struct Args {
    /// The run's folder, or its run.json
    run: PathBuf,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let games = Registry::for_saved_run(run_folder(&args.run));
    let verified = (saved::verify(&args.run, &games).await)
        .map_err(|error| import::or_foreign(error, &args.run))?;
    let checked = format!(
        "{} and {}",
        counted(verified.episodes, "episode"),
        counted(verified.rows, "row")
    );
    if args.json {
        output::json(&verified)?;
    } else if verified.problem_count == 0 && verified.rows == 0 {
        let state = match Run::read(&args.run)?.was_killed {
            true => "was killed",
            false => "is still going",
        };
        output::say(format!(
            "Verified {}, and no total: the run {state}.",
            counted(verified.episodes, "episode")
        ));
    } else if verified.problem_count == 0 && !verified.unchecked.is_empty() {
        output::say(format!(
            "Checked {checked} in part: every score and total follows from what was recorded."
        ));
    } else if verified.problem_count == 0 {
        output::say(format!(
            "Verified {checked}: every move, score and total follows from the transcripts."
        ));
    } else {
        verified
            .problems
            .iter()
            .for_each(|problem| output::say(one_line(problem)));
        output::say(format!(
            "Not verified: {} in {checked}.",
            counted(verified.problem_count, "problem")
        ));
    }
    for unchecked in verified.unchecked.iter().filter(|_| !args.json) {
        output::say(format!("note: {unchecked}"));
    }
    if !args.json && verified.note_count > 0 {
        for note in &verified.notes {
            output::say(format!("note: {}", one_line(note)));
        }
        output::say(format!(
            "Today's reader would read {} otherwise. `evalrun rescore` scores the run with it.",
            counted(verified.note_count, "reply")
        ));
    }
    Ok(if verified.problem_count == 0 {
        Exit::Passed
    } else {
        Exit::Failed
    })
}
