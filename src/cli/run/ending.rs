//! What is printed when a run or a merge ends, and its exit code.

use std::path::Path;

use crate::base::text::{counted, one_line};
use crate::cli::gate::{self, GateFlags};
use crate::cli::{Exit, command_line, output};
use crate::report;
use crate::results::{FaultRecord, Status};
use crate::run::{Finished, Progress};
use crate::suite::Document;

pub fn conclude(finished: &Finished, json: bool, flags: &GateFlags, was_interrupted: bool) -> Exit {
    conclude_with_command(
        finished,
        json,
        flags,
        was_interrupted,
        command_line::typed(),
    )
}

/// `command` plays the run's suite, and is offered if the run is unfinished.
pub fn conclude_with_command(
    finished: &Finished,
    json: bool,
    flags: &GateFlags,
    was_interrupted: bool,
    command: Vec<String>,
) -> Exit {
    let Finished { run, folder, .. } = finished;
    let tell = |text: &str| tell(json, text);
    run.warnings.iter().for_each(output::warning);
    // From here on requests have been paid for, so no failure is "bad input".
    let mut has_error = false;
    let mut fail = |error| {
        output::error(error);
        has_error = true;
    };
    if json {
        output::raw(|out| run.write_json(out)).unwrap_or_else(&mut fail);
    } else {
        output::say(report::summary(run, flags.reports.details));
    }
    let mut incomparable = None;
    let mut exit = Exit::Passed;
    match gate::judge(run, folder, flags) {
        Ok(judged) => {
            if !judged.text.is_empty() {
                tell(&format!("\n{}", judged.text));
            }
            exit = judged.exit;
            incomparable = judged.incomparable;
        }
        Err(error) => fail(error),
    }
    tell(&format!("\nResults: {}", folder.display()));
    let page = folder.join(report::page::REPORT_FILE);
    if page.is_file() {
        tell(&format!("Report:  {}", page.display()));
    }
    if run.status != Status::Complete {
        explain_unfinished(finished, was_interrupted, command);
        return if was_interrupted {
            Exit::Interrupted
        } else {
            Exit::Incomplete
        };
    }
    for cause in causes(&run.faults) {
        output::warning(format!(
            "left out of the scores, within max_fault_rate: {cause}"
        ));
    }
    if !run.has_model() {
        tell(
            "Only the controls played. To score a model, add --model NAME or --model PROVIDER:MODEL-ID.",
        );
    }
    // Only a merge gets here: a run checks this before its first request.
    if let Some(error) = incomparable {
        output::error(error);
        return Exit::BadInput;
    }
    if has_error { Exit::Failed } else { exit }
}

/// With `--json`, standard output holds `run.json` alone.
pub fn tell(json: bool, text: &str) {
    if json {
        output::note(text)
    } else {
        output::say(text)
    }
}

/// A checkout that lacks the user's own suite must not run the built-in one unnoticed.
pub fn announce_built_in(document: &Document, json: bool) {
    if document.is_built_in() {
        let name = one_line(&document.stem);
        tell(
            json,
            &format!("Using the built-in suite {name}, since there is no file suites/{name}.yaml."),
        );
    }
}

pub fn causes(faults: &[FaultRecord]) -> impl Iterator<Item = String> {
    faults.iter().map(|fault| match &fault.player {
        Some(player) => format!(
            "{}, {}: {}",
            one_line(player),
            counted(fault.episodes, "episode"),
            fault.message
        ),
        None => fault.message.clone(),
    })
}

fn explain_unfinished(ended: &Finished, was_interrupted: bool, command: Vec<String>) {
    let Finished { run, folder, .. } = ended;
    let progress = Progress::of(run);
    let state = if was_interrupted {
        "was interrupted"
    } else {
        "is incomplete"
    };
    let mut message = format!(
        "the run {state}, with {} of {} finished",
        progress.episodes,
        counted(progress.planned, "episode")
    );
    for cause in causes(&run.faults) {
        message += &format!("\n  {cause}");
    }
    let kept = if ended.has_lost_replies {
        "to"
    } else {
        "every reply is kept. To"
    };
    message += &format!(
        "\n  help: {kept} go on: {}",
        resume_command(command, folder)
    );
    if run.faults.iter().any(|fault| !fault.stopped) {
        message += "\n  If a fault will recur, `max_fault_rate` in the suite lets the run end without its episodes.";
    }
    output::error(message);
}

/// The command, aimed at the run's folder.
pub fn resume_command(command: Vec<String>, folder: &Path) -> String {
    let mut words = command_line::without(command, &["--resume"], &["--out"]);
    for word in words.iter_mut().filter(|word| *word == "--watch") {
        "--cache".clone_into(word);
    }
    words.extend([
        "--out".into(),
        folder.display().to_string(),
        "--resume".into(),
    ]);
    command_line::joined(&words)
}
