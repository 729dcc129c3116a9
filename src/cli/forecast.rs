//! A forecast in words, for `check` and for the end of a trial.

use std::sync::Arc;

use super::command_line;
use crate::base::InputError;
use crate::base::text::counted;
use crate::report::figures;
use crate::results::Status;
use crate::run::{self, Finished, Forecast, Range, TRIAL_CASES};
use crate::suite::{self, Document, Overrides, Purpose};

pub fn range(usd: Range) -> String {
    [usd.low, usd.high]
        .map(|end| figures::cost(Some(end)))
        .join(" to ")
}

/// The cost and the time, as far as they are known.
pub fn sentences(forecast: &Forecast) -> Vec<String> {
    let cost = |usd| figures::cost(Some(usd));
    let mut lines = Vec::new();
    if let Some(usd) = forecast.usd {
        lines.push(if usd.high > 0.0 {
            let (likely, range) = (cost(usd.likely), range(usd));
            format!("It is likely to cost {likely} ({range}).")
        } else {
            "It will cost nothing.".to_owned()
        });
        if let Some((quiet, all)) = forecast.quiet_night_usd.zip(forecast.all_episodes_usd) {
            lines.push(format!(
                "Against a baseline, the sequential gate costs about {} on a quiet night. \
                 Playing every episode costs about {}.",
                cost(quiet),
                cost(all)
            ));
        }
    } else if forecast.rows.iter().all(|row| !row.needs_trial) {
        lines.push(
            "Its cost is unknown: a model has no `price`, or its replies reported no usage."
                .to_owned(),
        );
    }
    if let Some(seconds) = forecast.seconds.filter(|seconds| *seconds > 0.0) {
        let time = match seconds {
            ..100.0 => counted(seconds.ceil() as u64, "second"),
            ..6000.0 => counted((seconds / 60.0).round() as u64, "minute"),
            _ => format!("{:.1} hours", seconds / 3600.0),
        };
        lines.push(format!(
            "The replies take about {time} at this concurrency and rate limit."
        ));
    }
    lines
}

/// The command line of `check`, made into that of a trial.
pub fn trial_command() -> String {
    let mut words =
        command_line::without(command_line::typed(), &["--json"], &["--limit", "--from"]);
    if let Some(place) = words.iter().skip(1).position(|word| word == "check") {
        words.remove(place + 1);
    }
    words.extend(["--limit".to_owned(), TRIAL_CASES.to_string()]);
    command_line::joined(&words)
}

/// What the whole run would take, if `trial` is a complete run of models that `--limit` cut short.
pub async fn after_trial(
    trial: &Finished,
    document: &Document,
    overrides: &Overrides,
) -> Result<Option<String>, InputError> {
    let Finished { run, folder, .. } = trial;
    let has_replies = run.rows.iter().any(|row| !row.control && row.episodes > 0);
    let is_whole = run.status == Status::Complete && run.shard.is_none();
    if overrides.limit.is_none() || !has_replies || !is_whole {
        return Ok(None);
    }
    let overrides = Overrides {
        limit: None,
        ..overrides.clone()
    };
    let plan = Arc::new(suite::load(document, &overrides, Purpose::Reading).await?);
    let mut planned = run::planned_run(&plan, None);
    planned.gate_overrides = run.gate_overrides.clone();
    let [played, whole] =
        [run, &planned].map(|it| it.rows.iter().map(|row| row.planned).sum::<u64>());
    if whole <= played {
        return Ok(None);
    }
    let forecast = run::forecast(&plan, &planned, Some(folder)).await?;
    let folder = command_line::quoted(folder);
    let mut lines = vec![format!(
        "\nForecast: the whole run has {}.",
        counted(whole, "episode")
    )];
    lines.extend(sentences(&forecast));
    for warning in &forecast.warnings {
        lines.push(format!("Note that {warning}."));
    }
    lines.push(format!(
        "To extend this run and keep its replies, leave out --limit and add: --out {folder} --resume"
    ));
    Ok(Some(lines.join("\n")))
}
