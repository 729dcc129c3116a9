//! `evalrun verify`

use std::path::{Path, PathBuf};

use super::{Exit, output};
use crate::base::InputError;
use crate::base::text::{counted, one_line};
use crate::games::Registry;
use crate::results::{Run, run_folder};
use crate::saved::Verified;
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
    let verified = saved::verify(&args.run, &games)
        .await
        .map_err(|error| import::or_foreign(error, &args.run))?;
    if args.json {
        output::json(&verified)?;
    } else {
        for problem in &verified.problems {
            output::say(one_line(problem));
        }
        output::say(conclusion(&verified, &args.run)?);
        say_notes(&verified);
    }
    if verified.problem_count > 0 {
        return Ok(Exit::Failed);
    }
    if !verified.unchecked.is_empty() {
        let error = InputError::new("not verified, since some moves could not be played again");
        let help = "run it in a folder whose games/ has the run's games, in working order";
        return Err(error.help(help));
    }
    Ok(Exit::Passed)
}

fn conclusion(verified: &Verified, run: &Path) -> Result<String, InputError> {
    let episodes = counted(verified.episodes, "episode");
    let checked = format!("{episodes} and {}", counted(verified.rows, "row"));
    Ok(if verified.problem_count > 0 {
        let problems = counted(verified.problem_count, "problem");
        format!("Not verified: {problems} in {checked}.")
    } else if !verified.unchecked.is_empty() {
        let figures = if verified.rows == 0 {
            "score"
        } else {
            "score and total"
        };
        format!("Checked {checked} in part: every {figures} follows from what was recorded.")
    } else if verified.rows == 0 {
        let state = if Run::read(run)?.was_killed {
            "was killed"
        } else {
            "is still going"
        };
        format!("Verified {episodes}, and no total: the run {state}.")
    } else {
        format!("Verified {checked}: every move, score and total follows from the transcripts.")
    })
}

fn say_notes(verified: &Verified) {
    for note in verified.unchecked.iter().chain(&verified.notes) {
        output::say(format!("note: {}", one_line(note)));
    }
    if verified.note_count > 0 {
        output::say(format!(
            "Today's reader would read {} otherwise. `evalrun rescore` scores the run with it.",
            counted(verified.note_count, "reply")
        ));
    }
}
