//! Puzzles made in a second of one core, for each depth of `mates` and `wins`, and a run's memory.
//!
//! Each figure is of a whole run in which the `engine` control plays, by its CPU time.

#[allow(dead_code)]
#[path = "peers/process.rs"]
mod process;

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::process::Cost;

struct Set {
    game: &'static str,
    name: &'static str,
    category: &'static str,
    deepest: u32,
}

const SETS: [Set; 2] = [
    Set {
        game: "chess",
        name: "mates",
        category: "mate",
        deepest: 7,
    },
    Set {
        game: "gomoku",
        name: "wins",
        category: "win",
        deepest: 8,
    },
];
/// Both are more than a run keeps in memory.
const LARGE_SAMPLES: [u32; 2] = [5_000, 25_000];

/// The fewest puzzles a second that a depth may give.
fn target(depth: u32) -> u32 {
    match depth {
        1 | 2 => 100,
        3 | 4 => 20,
        _ => 1,
    }
}

fn run(set: &Set, depth: u32, sample: u32) -> Result<Cost> {
    let folder = tempfile::tempdir()?;
    let category = format!("{}-{depth}", set.category);
    let positions = json!({"set": set.name, "categories": [category], "sample": sample});
    let task = json!({"game": set.game, "positions": positions});
    let suite = json!({"controls": ["engine"], "tasks": [task]});
    std::fs::write(folder.path().join("suite.yaml"), suite.to_string())?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_evalrun"));
    command
        .args(["suite.yaml", "--out", "out"])
        .current_dir(&folder);
    let (cost, code) = process::measure(command.stdout(Stdio::null()).stderr(Stdio::null()))?;
    ensure!(code == Some(0), "the run of {category} ended with {code:?}");
    Ok(cost)
}

fn main() -> Result<()> {
    let named: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for set in &SETS {
        if !named.is_empty() && !named.iter().any(|name| name == set.name) {
            continue;
        }
        for depth in 1..=set.deepest {
            let target = target(depth);
            let sample = (10 * target).max(40);
            let rate = f64::from(sample) / run(set, depth, sample)?.cpu;
            let verdict = if rate >= f64::from(target) {
                "met"
            } else {
                "MISSED"
            };
            let category = set.category;
            println!(
                "{category}-{depth} {rate:8.1} puzzles a second; the target of {target} is {verdict}"
            );
        }
        for sample in LARGE_SAMPLES {
            let memory = run(set, 1, sample)?.memory;
            println!(
                "{}: a run of {sample} puzzles peaks at {memory:.0} MiB",
                set.name
            );
        }
    }
    Ok(())
}
