//! One-turn episodes, beside the general eval runners.
//!
//! evalrun plays Life trials or chess positions. The peers send the same messages, and only look for
//! a word in each reply, where evalrun reads a board or a move and judges it.

use std::ffi::OsStr;

use anyhow::{Context, Result, ensure};
use evalrun::results::Run;
use serde_json::json;

use crate::endpoint::{Message, SLOW_REPLY};
use crate::figures::{Target, duration, judge, rounded, show};
use crate::life;
use crate::peers::{INSPECT, PROMPTFOO};
use crate::process::Cost;
use crate::scratch::{Scratch, THIS_BUILD};

pub const CONCURRENCY: usize = 64;
const CASES: usize = 1000;
const MANY_CASES: usize = 100_000;
/// evalrun's short runs are repeated, since a few milliseconds of noise would show in them.
const TRIES: usize = 11;

/// Names another build of evalrun, which `chess-episode` then measures beside this one.
const EARLIER_BUILD: &str = "EVALRUN_EARLIER_BUILD";
const CASES_BESIDE_EARLIER: usize = 10_000;
/// The chess positions that are played, each as often as the number of cases needs.
const POSITIONS: usize = 200;

struct Game {
    /// The endpoint's model that plays it.
    model: &'static str,
    /// What the peers look for in a reply.
    word: &'static str,
    evalrun: fn(&Scratch, usize) -> Result<Cost>,
}

const LIFE: Game = Game {
    model: "life",
    word: "board",
    evalrun: play_life,
};
const CHESS: Game = Game {
    model: "chess",
    word: "Move:",
    evalrun: |scratch, cases| play_chess(scratch, THIS_BUILD.as_ref(), cases),
};

type Runner = fn(&Scratch, &Game, &[Message], usize) -> Result<Cost>;

pub fn life_cpu(scratch: &Scratch) -> Result<()> {
    cpu(scratch, &LIFE)
}

pub fn chess_cpu(scratch: &Scratch) -> Result<()> {
    cpu(scratch, &CHESS)?;
    match std::env::var_os(EARLIER_BUILD) {
        Some(earlier) => beside_earlier_build(scratch, &earlier),
        None => Ok(()),
    }
}

/// The two builds take turns, so that a change in the machine's load falls on both.
fn beside_earlier_build(scratch: &Scratch, earlier: &OsStr) -> Result<()> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..TRIES {
        ours.push(play_chess(
            scratch,
            THIS_BUILD.as_ref(),
            CASES_BESIDE_EARLIER,
        )?);
        theirs.push(play_chess(scratch, earlier, CASES_BESIDE_EARLIER)?);
    }
    let ours = Cost::median_of(TRIES, |number| Ok(ours[number]))?.cpu;
    let theirs = Cost::median_of(TRIES, |number| Ok(theirs[number]))?.cpu;
    show("evalrun: CPU for 10,000 cases", duration(ours));
    show("the earlier build", duration(theirs));
    judge(
        "of the earlier",
        ours / theirs,
        "times",
        Target::AtMost(1.0),
    );
    Ok(())
}

fn cpu(scratch: &Scratch, game: &Game) -> Result<()> {
    let further = |name: &str, one: Cost, all: Cost| {
        let each = (all.cpu - one.cpu) / (CASES - 1) as f64;
        show(format!("{name}: CPU for each further case"), duration(each));
        each
    };
    let median = |cases| Cost::median_of(TRIES, |_| (game.evalrun)(scratch, cases));
    let ours = further("evalrun", median(1)?, median(CASES)?);
    let messages = scratch.endpoint.last_messages();
    let mut least = f64::INFINITY;
    for (peer, run) in [(PROMPTFOO, promptfoo as Runner), (INSPECT, inspect)] {
        // The first run sets up a database or fills caches.
        run(scratch, game, &messages, 1)?;
        let one = run(scratch, game, &messages, 1)?;
        let all = run(scratch, game, &messages, CASES)?;
        least = least.min(further(peer.name, one, all));
    }
    let target = Target::AtLeast(60.0);
    judge("less than the faster", least / ours, "times", target);
    Ok(())
}

pub fn startup(scratch: &Scratch) -> Result<()> {
    let ours = Cost::median_of(TRIES, |_| play_life(scratch, 1))?.wall;
    let messages = scratch.endpoint.last_messages();
    promptfoo(scratch, &LIFE, &messages, 1)?;
    let theirs = Cost::median_of(3, |_| promptfoo(scratch, &LIFE, &messages, 1))?.wall;
    show("evalrun: one case, start to end", duration(ours));
    show("promptfoo: one case, start to end", duration(theirs));
    judge("less", theirs / ours, "times", Target::AtLeast(50.0));
    Ok(())
}

pub fn memory(scratch: &Scratch) -> Result<()> {
    let mebibytes = |cost: Cost| format!("{} MiB", rounded(cost.memory));
    show(
        "evalrun: 1,000 cases",
        mebibytes(play_life(scratch, CASES)?),
    );
    let theirs = promptfoo(scratch, &LIFE, &scratch.endpoint.last_messages(), CASES)?;
    show("promptfoo: 1,000 cases", mebibytes(theirs));
    let ours = play_life(scratch, MANY_CASES)?.memory;
    judge("evalrun: 100,000 cases", ours, "MiB", Target::Under(100.0));
    Ok(())
}

pub fn latency(scratch: &Scratch) -> Result<()> {
    let (replies, at_once) = (5000, 500);
    write_suite(scratch, "slow", replies, None)?;
    let words = format!("suite.yaml --out run --concurrency {at_once}");
    let took = scratch.run(&mut scratch.evalrun(&words))?.wall;
    let traffic = scratch.endpoint.take_traffic();
    let seen = (traffic.requests, traffic.most_at_once);
    ensure!(seen == (replies, at_once), "(all, at once) = {seen:?}");
    check_boards(scratch, "run", replies)?;
    let ideal = SLOW_REPLY.as_secs_f64() * (replies / at_once) as f64;
    show("evalrun: 5,000 replies, 500 at once", duration(took));
    show("the ideal", duration(ideal));
    let excess = 100.0 * (took / ideal - 1.0);
    judge("longer", excess, "%", Target::AtMost(15.0));
    Ok(())
}

/// Writes `suite.yaml`: Life trials for one model, with a budget of `requests`.
pub fn write_suite(
    scratch: &Scratch,
    model: &str,
    cases: usize,
    requests: Option<usize>,
) -> Result<()> {
    let mut suite = json!({
        "models": [scratch.model_file(model)?],
        "controls": [],
        "concurrency": CONCURRENCY,
        "tasks": [{"game": "life", "rounds": cases}],
    });
    if let Some(requests) = requests {
        suite["budget"] = json!({"requests": requests});
    }
    scratch.write("suite.yaml", format!("{suite:#}"))
}

/// The run has the score of the endpoint's first boards, and its page.
pub fn check_boards(scratch: &Scratch, folder: &str, cases: usize) -> Result<()> {
    let run = Run::read(scratch.path(folder))?;
    let score = run.rows[0].score.context("the run has no score")?;
    let expected = life::mean_score(cases)?;
    ensure!(
        run.rows[0].episodes == cases as u64 && (score - expected).abs() < 1e-6,
        "evalrun scored {score}, and the boards score {expected}"
    );
    let page = scratch.path(folder).join("report.html");
    ensure!(page.is_file(), "evalrun wrote no report.html");
    Ok(())
}

fn play_life(scratch: &Scratch, cases: usize) -> Result<Cost> {
    write_suite(scratch, "life", cases, None)?;
    let cost = scratch.run_asking(cases, &mut scratch.evalrun("suite.yaml --out run"))?;
    check_boards(scratch, "run", cases)?;
    std::fs::remove_dir_all(scratch.path("run"))?;
    Ok(cost)
}

fn play_chess(scratch: &Scratch, build: &OsStr, cases: usize) -> Result<Cost> {
    let sample = cases.min(POSITIONS);
    let positions = json!({"set": "core", "sample": sample});
    let suite = json!({
        "models": [scratch.model_file(CHESS.model)?],
        "controls": [],
        "concurrency": CONCURRENCY,
        "tasks": [{"game": "chess", "positions": positions, "repeats": cases / sample}],
    });
    scratch.write("suite.yaml", format!("{suite:#}"))?;
    // A rejected move would be asked for again, so the count shows that every reply was read.
    let cost = scratch.run_asking(cases, &mut scratch.command(build, "suite.yaml --out run"))?;
    let run = Run::read(scratch.path("run"))?;
    let episodes = run.rows[0].episodes;
    ensure!(episodes == cases as u64, "evalrun judged {episodes} moves");
    std::fs::remove_dir_all(scratch.path("run"))?;
    Ok(cost)
}

fn promptfoo(scratch: &Scratch, game: &Game, messages: &[Message], cases: usize) -> Result<Cost> {
    let tests: Vec<_> = (0..cases)
        .map(|it| json!({"vars": {"trial": it}}))
        .collect();
    let provider = json!({"apiBaseUrl": scratch.endpoint.url, "apiKey": "none"});
    let config = json!({
        "prompts": ["file://prompt.json"],
        "providers": [{"id": format!("openai:chat:{}", game.model), "config": provider}],
        "defaultTest": {"assert": [{"type": "contains", "value": game.word}]},
        "tests": tests,
    });
    scratch.write("prompt.json", json!(messages))?;
    scratch.write("promptfoo.json", config)?;
    let words = format!("eval -c promptfoo.json -j {CONCURRENCY} --no-cache --no-table");
    let mut command = scratch.peer(&PROMPTFOO, "promptfoo", &words);
    command.env("PROMPTFOO_DISABLE_TELEMETRY", "1");
    command.env("PROMPTFOO_DISABLE_UPDATE", "1");
    // It exits with 100 unless every case passes.
    let cost = scratch.run_asking(cases, &mut command)?;
    check_messages(scratch, messages).map(|()| cost)
}

fn inspect(scratch: &Scratch, game: &Game, messages: &[Message], cases: usize) -> Result<Cost> {
    let work = json!({
        "url": scratch.endpoint.url,
        "model": game.model,
        "word": game.word,
        "system": messages[0].content,
        "user": messages[1].content,
        "cases": cases,
        "concurrency": CONCURRENCY,
    });
    scratch.write("work.json", work)?;
    let cost = scratch.run_asking(cases, &mut scratch.driver(&INSPECT, "inspect_task.py"))?;
    let result = scratch.read_json("stdout")?;
    ensure!(result["passed"] == cases, "Inspect reports {result}");
    check_messages(scratch, messages).map(|()| cost)
}

fn check_messages(scratch: &Scratch, messages: &[Message]) -> Result<()> {
    let sent = scratch.endpoint.last_messages();
    ensure!(sent == messages, "the peer sent other messages: {sent:?}");
    Ok(())
}
