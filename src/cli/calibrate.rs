//! `evalrun calibrate`

use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::{Exit, output};
use crate::base::InputError;
use crate::play::{LADDER, WeakenedLevel};
use crate::report::{Kind, Table, figures};
use crate::results::Rung;
use crate::run::MeasuredRung;
use crate::suite::{self, Document, Overrides, Purpose, TaskIndex};

/// Measure the ratings of a ladder's rungs, by games among themselves
#[derive(clap::Args)]
#[command(after_help = "\
Each rung plays the one below it, which takes a few minutes in all. It asks no model, and changes
no file. The first two examples repeat the measurement of the ratings that evalrun uses.

Examples:
  evalrun calibrate gomoku --rounds 400 --top 6 --top-rounds 20
  evalrun calibrate chess --rounds 100 --top 4 --top-rounds 20
  evalrun calibrate suites/renju.yaml          with the settings of the suite's first ladder
  evalrun calibrate gomoku --rungs random,easy+50%random,easy")]
pub struct Args {
    /// A game, or a suite with a ladder
    #[arg(value_name = "GAME|SUITE")]
    game: String,
    /// Games for each pair of rungs
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(2..))]
    rounds: u32,
    /// Games for the top rungs, which are slow
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..))]
    top_rounds: Option<u32>,
    /// How many rungs --top-rounds is for
    #[arg(long, value_name = "N", default_value_t = 3)]
    top: usize,
    /// The seed of the openings and the random moves [default: the suite's, or 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Other players to measure, weakest first, each as LEVEL or LEVEL+N%random
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    rungs: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let path = Path::new(&args.game);
    let document = match path.extension() {
        Some(_) => Document::read(path)?,
        None => Document::built(json!({"tasks": [{"game": args.game, "opponent": LADDER}]})),
    };
    let overrides = Overrides {
        rounds: args.top_rounds.max(Some(args.rounds)),
        seed: args.seed,
        ..Overrides::default()
    };
    let plan = Arc::new(suite::load(&document, &overrides, Purpose::Reading).await?);
    let task = (plan.record.tasks.iter().position(|task| task.is_ladder()))
        .map(TaskIndex)
        .ok_or_else(|| InputError::new("no task has `opponent: ladder`").in_file(path.display()))?;
    let in_use = &plan.record.tasks[task].rungs;
    let names = match args.rungs.as_slice() {
        [] => in_use.iter().map(|rung| rung.name.clone()).collect(),
        [_] => return Err(InputError::new("name at least two players").in_file("--rungs")),
        _ => args.rungs,
    };
    for name in &names {
        WeakenedLevel::read(name).map_err(|error| error.in_file("--rungs"))?;
    }
    let mut measured = vec![MeasuredRung::first(&names[0])];
    for (place, name) in names.iter().enumerate().skip(1) {
        let below = &measured[place - 1];
        output::note(format!("{name} plays {}", below.name));
        let rounds = args.top_rounds.filter(|_| names.len() - place <= args.top);
        let cases = rounds.unwrap_or(args.rounds).div_ceil(2) as usize;
        measured.push(below.next(name, &plan, task, cases).await?);
    }
    if args.json {
        output::json(&measured)?;
    } else {
        output::say(table(&measured, in_use).text());
    }
    Ok(Exit::Passed)
}

fn table(measured: &[MeasuredRung], in_use: &[Rung]) -> Table {
    let columns = [
        (Kind::Name, "rung"),
        (Kind::Figure, "measured"),
        (Kind::Figure, "in use"),
        (Kind::Figure, "games against the one below"),
        (Kind::Figure, "score"),
        (Kind::Figure, "95% error of the step"),
    ];
    let line = |rung: &MeasuredRung| {
        let in_use = in_use.iter().find(|it| it.name == rung.name);
        [
            rung.name.clone(),
            rung.rating.to_string(),
            figures::or_none(in_use, |it| it.rating.to_string()),
            rung.games.to_string(),
            figures::number(rung.score, 1),
            figures::or_none(rung.error, |error| error.to_string()),
        ]
    };
    Table::of(columns, measured.iter().map(line))
}
