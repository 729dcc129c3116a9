//! `standard` and `hard` beside the GomokuBench engine that they reproduce.

use std::fmt::Write;
use std::fs::File;

use anyhow::{Context, Result, ensure};
use evalrun::results::{By, read_episodes};
use serde::Deserialize;
use serde_json::json;

use crate::figures::{Target, duration, judge, show};
use crate::peers::GOMOKUBENCH;
use crate::scratch::Scratch;

/// Each level with its positions, which the peer's pace keeps few, and evalrun's passes over them.
const LEVELS: [(&str, usize, usize); 2] = [("standard", 48, 1000), ("hard", 12, 300)];

/// Column and row, from 0.
type Point = [u8; 2];

#[derive(Deserialize)]
struct Played {
    moves: Vec<Point>,
    seconds: f64,
}

pub fn measure(scratch: &Scratch) -> Result<()> {
    let met = positions_met(scratch)?;
    for (level, count, passes) in LEVELS {
        let positions: Vec<&[Point]> = (0..count)
            .map(|index| &met[index * met.len() / count][..])
            .collect();
        scratch.write("work.json", json!({"level": level, "positions": positions}))?;
        scratch.run(&mut scratch.driver(&GOMOKUBENCH, "gomokubench_moves.py"))?;
        let theirs: Played = serde_json::from_value(scratch.read_json("stdout")?)?;
        let ours = brain(scratch, level, &positions, passes)?;
        ensure!(
            ours.moves == theirs.moves.repeat(passes),
            "`{level}` and GomokuBench play different moves"
        );
        let [ours, theirs] = [ours, theirs].map(|it| it.seconds / it.moves.len() as f64);
        show(
            format!("evalrun: CPU for a move of {level}"),
            duration(ours),
        );
        show("GomokuBench", duration(theirs));
        judge("less", theirs / ours, "times", Target::AtLeast(10_000.0));
    }
    Ok(())
}

/// The positions in which the opponent has to move, in a match against each control.
fn positions_met(scratch: &Scratch) -> Result<Vec<Vec<Point>>> {
    let task = json!({"game": "gomoku", "opponent": "standard", "rounds": 10});
    scratch.write("suite.yaml", json!({"tasks": [task]}))?;
    scratch.run(&mut scratch.evalrun("suite.yaml --out games"))?;
    let mut positions = Vec::new();
    for episode in read_episodes(scratch.path("games"))? {
        let mut moves = Vec::new();
        for turn in episode?.turns {
            if turn.by == By::Opponent {
                positions.push(moves.clone());
            }
            let played = turn.played.context("a control did not move")?;
            moves.push(point(&played)?.map(|from_one| from_one - 1));
        }
    }
    // By length, so that an even sample has early and late positions alike.
    positions.sort_by_key(|moves| (moves.len(), moves.clone()));
    Ok(positions)
}

/// The time is the whole process's: it also starts, reads each position and writes each move.
fn brain(scratch: &Scratch, level: &str, positions: &[&[Point]], passes: usize) -> Result<Played> {
    let mut pass = String::new();
    for moves in positions {
        pass += "BOARD\n";
        for (index, [x, y]) in moves.iter().enumerate() {
            writeln!(pass, "{x},{y},{}", 1 + (moves.len() - index) % 2)?;
        }
        pass += "DONE\n";
    }
    scratch.write("stdin", format!("START 19\n{}END\n", pass.repeat(passes)))?;
    let mut command = scratch.evalrun(&format!("gomoku brain --ai-level {level}"));
    let cost = scratch.run(command.stdin(File::open(scratch.path("stdin"))?))?;
    let replies = scratch.read("stdout")?;
    Ok(Played {
        moves: replies.lines().skip(1).map(point).collect::<Result<_>>()?,
        seconds: cost.cpu,
    })
}

fn point(text: &str) -> Result<Point> {
    let (x, y) = (text.split_once(',')).with_context(|| format!("`{text}` is no point"))?;
    Ok([x.parse()?, y.parse()?])
}
