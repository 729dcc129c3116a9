//! `evalrun check`

use serde_json::json;

use super::run::{RunFlags, SuiteChoice};
use super::{Exit, gate, output};
use crate::analysis;
use crate::base::InputError;
use crate::base::text::counted;
use crate::report::figures;
use crate::report::table::{Kind, Table};
use crate::run::{self, Estimate};
use crate::suite::{self, Document, Purpose};

/// Check a suite whole, and count its episodes, requests and likely cost. Nothing is sent
#[derive(clap::Args)]
#[command(after_help = "\
It takes the flags of a run, so the line that is checked can be the line that is run.

Examples:
  evalrun check suites/nightly.yaml --model gpt-5.5
  evalrun check suites/nightly.yaml --model gpt-5.5 --limit 5 --json")]
#[command(mut_arg("json", |arg| arg.help("Print the counts as JSON")))]
pub struct Args {
    #[command(flatten)]
    choice: SuiteChoice,
    #[command(flatten)]
    flags: RunFlags,
}

pub async fn run(Args { choice, flags }: Args) -> Result<Exit, InputError> {
    if flags.watch || flags.resume || flags.shard.is_some() || flags.show_web {
        return Err(InputError::new("`check` counts a whole new run")
            .help("leave out --watch, --resume, --shard and --show-web"));
    }
    let document = Document::read(&choice.suite)?;
    let overrides = choice.overrides(flags.overrides());
    let plan = suite::load(&document, &overrides, Purpose::Running).await?;
    let planned = run::planned_run(&plan, None);
    let mut notes = plan.notes.clone();
    notes.extend(gate::check(&planned, &flags.gate, &|task| {
        plan.case_hashes(task)
    })?);
    if plan.record.baseline.is_none() {
        notes.extend(analysis::too_small(&planned));
    }
    let rows = run::estimate(&plan).await?;
    let sum = |figure: fn(&Estimate) -> u64| rows.iter().map(figure).sum::<u64>();
    let (episodes, tokens) = (sum(|row| row.episodes), sum(|row| row.input_tokens));
    let (requests, most) = (sum(|row| row.requests), sum(|row| row.most_requests));
    let usd: Option<f64> = rows.iter().map(|row| row.input_usd).sum();
    if let Some(budget) = plan
        .record
        .budget
        .requests
        .filter(|budget| *budget < requests)
    {
        notes.push(format!(
            "the budget of {budget} requests is likely to end before the run does"
        ));
    }
    notes.iter().for_each(output::warning);
    if flags.json {
        output::json(&json!({
            "suite": plan.record.name,
            "episodes": episodes,
            "requests": requests,
            "most_requests": most,
            "input_tokens": tokens,
            "input_usd": usd,
            "rows": rows,
            "warnings": notes,
        }))?;
        return Ok(Exit::Passed);
    }
    output::say(table(&rows));
    let (tasks, episodes) = (
        counted(plan.tasks.len(), "task"),
        counted(episodes, "episode"),
    );
    output::say(format!(
        "\nThe suite is sound: {tasks}, {}, {episodes}.",
        counted(rows.len(), "row")
    ));
    if most == 0 {
        output::say("It names no model, so it sends 0 requests. Add one with --model.");
        return Ok(Exit::Passed);
    }
    let cost = match usd {
        Some(usd) => format!("which cost about {}", figures::cost(Some(usd))),
        None => "whose cost is unknown without a `price` in the model file".to_owned(),
    };
    output::say(format!(
        "Expect about {}; {most} at most, if games run long and every attempt is used.\n\
         They hold about {tokens} input tokens, {cost}.\n\
         Output tokens come on top, and a reasoning model's can cost many times as much.",
        counted(requests, "request"),
    ));
    Ok(Exit::Passed)
}

fn table(rows: &[Estimate]) -> String {
    let mut table = Table::default();
    let mut column = |kind, heading, cell: fn(&Estimate) -> String| {
        table.column(kind, heading, rows.iter().map(cell));
    };
    column(Kind::Name, "row", |row| {
        analysis::label(&row.task, &row.player, row.prompt.as_deref())
    });
    column(Kind::Figure, "episodes", |row| row.episodes.to_string());
    column(Kind::Figure, "requests", |row| row.requests.to_string());
    column(Kind::Figure, "input tokens", |row| {
        figures::tokens(Some(row.input_tokens))
    });
    column(Kind::Figure, "input cost", |row| {
        figures::cost(row.input_usd)
    });
    table.text()
}
