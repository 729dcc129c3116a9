//! The `classic` chess positions with an instant model, beside LLMCheesBench.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use evalrun::results::read_episodes;
use serde_json::json;

use crate::figures::{Target, duration, judge, show};
use crate::peers::LLMCHEESBENCH;
use crate::process::Cost;
use crate::scratch::Scratch;

const POSITIONS: usize = 10;
const TRIES: usize = 11;

/// The move in each position, by its id.
type Moves = BTreeMap<String, Option<String>>;

pub fn measure(scratch: &Scratch) -> Result<()> {
    let stockfish = which::which("stockfish").or_else(|_| which::which("/usr/games/stockfish"));
    let stockfish = stockfish.context("this row needs Stockfish")?;
    let stockfish = stockfish.to_string_lossy();
    let (theirs, their_moves) = llmcheesbench(scratch, &stockfish)?;
    let ours = Cost::median_of(TRIES, |_| {
        let (cost, moves) = evalrun(scratch, 1, None)?;
        ensure!(moves == their_moves, "the two judged different moves");
        Ok(cost)
    })?;
    show("evalrun: from the key, start to end", duration(ours.wall));
    show("LLMCheesBench", duration(theirs.wall));
    let less = theirs.wall / ours.wall;
    judge("less", less, "times", Target::AtLeast(500.0));

    let (one, _) = evalrun(scratch, 1, Some(&stockfish))?;
    let (ten, _) = evalrun(scratch, 10, Some(&stockfish))?;
    show(
        "evalrun and Stockfish: CPU for one model",
        duration(one.cpu),
    );
    show("for ten that play different moves", duration(ten.cpu));
    judge("more", ten.cpu / one.cpu, "times", Target::Under(2.0));
    Ok(())
}

/// Each run starts with no analysis in the cache. The moves are the first model's.
fn evalrun(scratch: &Scratch, models: usize, engine: Option<&str>) -> Result<(Cost, Moves)> {
    let mut command = scratch.evalrun("chess benchmark --out run");
    command.env("EVALRUN_CACHE_DIR", scratch.path("run/cache"));
    for model in 0..models {
        let file = scratch.model_file(&format!("chess-{model}"))?;
        command.args(["--model-file", &file]);
    }
    if let Some(engine) = engine {
        command.args(["--engine", engine]);
    }
    let cost = scratch.run_asking(models * POSITIONS, &mut command)?;
    let mut moves = Moves::new();
    for episode in read_episodes(scratch.path("run"))? {
        let mut episode = episode?;
        if episode.player == "chess-0" {
            moves.insert(episode.case, episode.turns.swap_remove(0).played);
        }
    }
    std::fs::remove_dir_all(scratch.path("run"))?;
    Ok((cost, moves))
}

fn llmcheesbench(scratch: &Scratch, engine: &str) -> Result<(Cost, Moves)> {
    // Its default of 50 requests a minute would add waiting to its time.
    let models = json!({"chess-0": {"rate_limit_rpm": 1_000_000}});
    let provider = json!({"options": {"baseURL": scratch.endpoint.url}, "models": models});
    scratch.write("chess-0.json", json!({"provider": {"loopback": provider}}))?;
    let words = "benchmark --model-file chess-0.json --engine";
    let mut command = scratch.peer(&LLMCHEESBENCH, "llmcheesbench", words);
    let cost = scratch.run_asking(POSITIONS, command.arg(engine))?;
    let result = scratch.read_json("benchmarks/chess-0.json")?;
    let mut moves = Moves::new();
    for position in result["positions"].as_array().into_iter().flatten() {
        let text = |key: &str| position[key].as_str().map(str::to_owned);
        moves.insert(text("position_id").unwrap_or_default(), text("move"));
    }
    Ok((cost, moves))
}
