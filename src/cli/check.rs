//! `evalrun check`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::optimize::{self, SearchFlags};
use super::run::{RunFlags, SuiteChoice, announce_built_in};
use super::{Exit, forecast, gate, output};
use crate::analysis;
use crate::base::text::counted;
use crate::base::{InputError, to_map};
use crate::report::figures::{self, NONE};
use crate::report::table::{Kind, Table};
use crate::results::Budget;
use crate::run::{self, Estimate, Forecast, RowForecast};
use crate::search::{self, Request, Setup};
use crate::suite::{self, Document, OptimizeFile, Plan, Purpose};

/// Check a suite whole, and forecast its cost, its time and the drop it can detect. Nothing is sent
#[derive(clap::Args)]
#[command(after_help = "\
It takes the flags of a run, so the line that is checked can be the line that is run.

Examples:
  evalrun check suites/nightly.yaml --model gpt-5.5
  evalrun check suites/nightly.yaml --model gpt-5.5 --from runs/trial --json")]
#[command(mut_arg("json", |arg| arg.help("Print the counts and the forecast as JSON")))]
pub struct Args {
    #[command(flatten)]
    choice: SuiteChoice,
    /// Forecast from this run [default: the newest in results/ with the same model and task]
    #[arg(long, value_name = "RUN", help_heading = "Forecast")]
    from: Option<PathBuf>,
    #[command(
        flatten,
        next_help_heading = "Forecast a search, as `evalrun optimize` would make it"
    )]
    search: SearchFlags,
    #[command(flatten)]
    flags: RunFlags,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    estimate: &'a Estimate,
    #[serde(flatten)]
    forecast: &'a RowForecast,
}

const SENSITIVITY_LEGEND: &str = "
  detectable drop: the smallest drop that the gate would reliably catch (by default, 9 times in 10).
  cases for 10: the number of cases that it would need to catch a drop of 10 points in 100.
  Both are cautious unless the earlier run had `repeats`. \"out of reach\" means that no figure would do.";

/// The sums of the rows' estimates.
#[derive(Serialize)]
struct Counts {
    episodes: u64,
    requests: u64,
    most_requests: u64,
    input_tokens: u64,
    input_usd: Option<f64>,
    cached: u64,
    /// Null when no model is asked in batches.
    waves: Option<u64>,
    most_waves: Option<u64>,
}

impl Counts {
    /// The requests that the cache will not answer: as in earlier runs, or else in usual games.
    fn likely_requests(&self, forecast: &Forecast) -> u64 {
        (forecast.requests).unwrap_or(self.requests.saturating_sub(self.cached))
    }
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let (choice, mut flags) = (args.choice, args.flags);
    if flags.watch || flags.resume || flags.shard.is_some() || flags.show_web {
        return Err(InputError::new("`check` counts a whole new run")
            .help("leave out --watch, --resume, --shard and --show-web"));
    }
    let mut document = Document::read(&choice.suite)?;
    announce_built_in(&document, flags.json);
    let overrides = choice.overrides(flags.overrides());
    let request = args.search.request(overrides.clone(), args.from.clone());
    if args.search.are_given() {
        return check_search(&mut document, &request, flags.json).await;
    }
    let plan = Arc::new(suite::load(&document, &overrides, Purpose::Forecasting).await?);
    // A gate is sized before its first run, so a baseline that does not exist yet is only a warning.
    let mut planned = run::planned_run(&plan, None);
    planned.gate_overrides = flags.gate.overrides();
    let absent_baseline = gate::absent_baseline(&planned);
    flags.gate.no_baseline |= absent_baseline.is_some();
    let search = search_of_suite(&choice.suite, &request).await?;
    report(&plan, &flags, args.from, absent_baseline, search).await?;
    // The bill is worth knowing before there is a key, so keys are checked last.
    if lacks_key(&plan) {
        suite::load(&document, &overrides, Purpose::Running).await?;
    }
    Ok(Exit::Passed)
}

fn lacks_key(plan: &Plan) -> bool {
    plan.models.iter().any(|it| it.spec.require_key().is_err())
}

async fn check_search(
    document: &mut Document,
    request: &Request,
    json: bool,
) -> Result<Exit, InputError> {
    let setup = Setup::new(document, request, Purpose::Forecasting, None).await?;
    setup.notes.iter().for_each(output::warning);
    if json {
        output::json(&json!({"search": setup.forecast, "warnings": setup.notes}))?;
    } else {
        output::say(optimize::sentences(&setup.forecast));
    }
    setup.require_keys()?;
    Ok(Exit::Passed)
}

/// The search that the suite's `optimize` describes. Its task, model or budget may be left to the
/// command line, so only a mistake in a file is an error.
async fn search_of_suite(
    path: &Path,
    request: &Request,
) -> Result<Option<search::Forecast>, InputError> {
    let mut document = Document::read(path)?;
    if OptimizeFile::of(&document)?.is_none() {
        return Ok(None);
    }
    match Setup::new(&mut document, request, Purpose::Forecasting, None).await {
        Ok(setup) => Ok(Some(setup.forecast)),
        Err(error) if error.file.is_some() => Err(error),
        Err(error) => {
            output::warning(format!("`evalrun optimize` has no forecast: {error}"));
            Ok(None)
        }
    }
}

async fn report(
    plan: &Arc<Plan>,
    flags: &RunFlags,
    from: Option<PathBuf>,
    absent_baseline: Option<String>,
    search: Option<search::Forecast>,
) -> Result<(), InputError> {
    let mut planned = run::planned_run(plan, None);
    planned.gate_overrides = flags.gate.overrides();
    suite::policies(&planned)?;
    let mut notes = plan.notes.clone();
    let cases = |task: &str| plan.case_hashes(task);
    notes.extend(gate::check(&planned, &flags.gate, &cases)?);
    if plan.record.baseline.is_none() {
        notes.extend(analysis::too_small(&planned));
    }
    notes.extend(absent_baseline);
    let estimates = run::estimate(plan).await?;
    let forecast = run::forecast(plan, &planned, from.as_deref()).await?;
    let rows: Vec<_> = (estimates.iter().zip(&forecast.rows))
        .map(|(estimate, forecast)| Row { estimate, forecast })
        .collect();
    let sum = |figure: fn(&Estimate) -> u64| estimates.iter().map(figure).sum::<u64>();
    let waves = run::waves(plan, &estimates);
    let counts = Counts {
        episodes: sum(|row| row.episodes),
        requests: sum(|row| row.requests),
        most_requests: sum(|row| row.most_requests),
        input_tokens: sum(|row| row.input_tokens),
        input_usd: estimates.iter().map(|row| row.input_usd).sum(),
        cached: forecast.rows.iter().map(|row| row.cached).sum(),
        waves: waves.map(|[likely, _]| likely),
        most_waves: waves.map(|[_, most]| most),
    };
    notes.extend(forecast.warnings.iter().cloned());
    notes.extend(run::note_on_caps(plan));
    notes.extend(short_budget(plan.record.budget, &counts, &forecast));
    notes.iter().for_each(output::warning);
    if flags.json {
        let mut fields = to_map(json!({"suite": plan.record.name}));
        fields.extend(to_map(counts));
        let rest = json!({"forecast": forecast, "rows": rows, "warnings": notes});
        fields.extend(to_map(rest));
        fields.extend(search.map(|search| ("search".to_owned(), json!(search))));
        return output::json(&fields);
    }
    output::say(table(&rows));
    if rows.iter().any(|row| row.forecast.sensitivity.is_known) {
        output::say(SENSITIVITY_LEGEND);
    }
    let reservation = lacks_key(plan).then_some(", but for a missing key");
    output::say(format!(
        "\nThe suite is sound{}: {}, {}, {}.",
        reservation.unwrap_or_default(),
        counted(plan.tasks.len(), "task"),
        counted(planned.rows.len(), "row"),
        counted(counts.episodes, "episode"),
    ));
    match counts.most_requests {
        0 => output::say("It names no model, so it sends 0 requests. Add one with --model."),
        _ => output::say(sentences(&counts, &forecast).join("\n")),
    }
    if let Some(search) = &search {
        output::say(format!(
            "\nWith `evalrun optimize`:\n{}",
            optimize::sentences(search)
        ));
    }
    Ok(())
}

fn short_budget(budget: Budget, counts: &Counts, forecast: &Forecast) -> Option<String> {
    let requests = counts.likely_requests(forecast);
    let usd = forecast.usd.map_or(0.0, |usd| usd.likely);
    let of_usd = budget.usd.filter(|max| *max < usd);
    let of_requests = budget.requests.filter(|max| *max < requests);
    let limit = (of_requests.map(|max| format!("{max} requests")))
        .or(of_usd.map(|max| format!("${max}")))?;
    Some(format!(
        "the budget of {limit} is likely to end before the run does"
    ))
}

fn sentences(counts: &Counts, forecast: &Forecast) -> Vec<String> {
    let mut lines = Vec::new();
    if counts.cached > 0 {
        let replies = counted(counts.cached, "reply");
        lines.push(format!("The cache holds {replies} for it, which are free."));
    }
    let requests = counts.likely_requests(forecast);
    lines.push(format!(
        "Expect about {}; {} at most, if games run long and every attempt is used.",
        counted(requests, "request"),
        counts.most_requests.saturating_sub(counts.cached)
    ));
    if let Some((likely, most)) = counts.waves.zip(counts.most_waves) {
        lines.push(format!(
            "Its batches take about {}, and {most} at most; rows that may stop early take more. \
             A wave can last a day.",
            counted(likely, "wave")
        ));
    }
    lines.extend(forecast::sentences(forecast));
    if let Some(folders) = &forecast.from {
        lines.push(format!("The forecast rests on {}.", folders.join(", ")));
    }
    if forecast.rows.iter().any(|row| row.needs_trial) {
        let cost = match counts.input_usd {
            Some(usd) => format!("which cost about {}", figures::cost(Some(usd))),
            None => "whose cost is unknown without a `price` in the model file".to_owned(),
        };
        lines.push(format!(
            "The prompts hold about {} input tokens, {cost}.\n\
             Output is unknown without an earlier run, and a reasoning model's can cost a hundred \
             times as much.\nA trial gives the whole cost and the time: {}",
            counts.input_tokens,
            forecast::trial_command()
        ));
    }
    lines
}

fn table(rows: &[Row<'_>]) -> String {
    let mut table = Table::default();
    // A column that says nothing is left out.
    let mut column = |kind, heading, cell: fn(&Estimate, &RowForecast) -> String| {
        let cells = rows.iter().map(|row| cell(row.estimate, row.forecast));
        if cells.clone().any(|cell| cell != NONE) {
            table.column(kind, heading, cells);
        }
    };
    column(Kind::Name, "row", |row, _| {
        let rival = row.opponent.iter().map(|name| format!(" against {name}"));
        let players = row.player.clone() + &rival.collect::<String>();
        analysis::label(&row.task, &players, row.prompt.as_deref())
    });
    column(Kind::Figure, "episodes", |row, _| row.episodes.to_string());
    column(Kind::Figure, "requests", |row, _| row.requests.to_string());
    column(Kind::Figure, "cached", |_, row| {
        figures::or_none(Some(row.cached).filter(|it| *it > 0), |it| it.to_string())
    });
    if rows.iter().any(|row| row.forecast.usd.is_none()) {
        column(Kind::Figure, "input tokens", |row, _| {
            figures::tokens(Some(row.input_tokens))
        });
        column(Kind::Figure, "input cost", |row, _| {
            figures::cost(row.input_usd)
        });
    }
    column(Kind::Figure, "likely cost", |row, forecast| {
        figures::cost(row.prompt.as_ref().and(forecast.usd).map(|usd| usd.likely))
    });
    column(Kind::Figure, "detectable drop", |_, row| {
        or_out_of_reach(row, row.sensitivity.detectable.map(|it| format!("{it:.2}")))
    });
    column(Kind::Figure, "cases for 10", |_, row| {
        let cases = row.sensitivity.cases_for_10_points;
        or_out_of_reach(row, cases.map(|cases| cases.to_string()))
    });
    table.text()
}

fn or_out_of_reach(row: &RowForecast, figure: Option<String>) -> String {
    let absent = if row.sensitivity.is_known {
        "out of reach"
    } else {
        NONE
    };
    figure.unwrap_or(absent.to_owned())
}
