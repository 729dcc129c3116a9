//! How the CPU time of each command grows with ten times the episodes.

use anyhow::{Result, ensure};

use crate::episodes::{check_boards, write_suite};
use crate::figures::{Target, duration, judge, rounded, show};
use crate::process::Cost;
use crate::scratch::Scratch;

const SIZES: [usize; 2] = [10_000, 100_000];
const TRIES: usize = 5;
const SHARDS: usize = 4;
const INCOMPLETE: i32 = 3;

/// Runs a command on so many cases, given the number of its earlier tries.
type Try = fn(&Scratch, usize, usize) -> Result<Cost>;

const COMMANDS: [(&str, Try); 5] = [
    ("run", run),
    ("merge", merge),
    ("resume", resume),
    ("report", report),
    ("compare", compare),
];

pub fn measure(scratch: &Scratch) -> Result<()> {
    for (name, once) in COMMANDS {
        // The sizes take turns, so that a change in the machine's speed meets both.
        let mut costs = [Vec::new(), Vec::new()];
        for done in 0..TRIES {
            for (costs, cases) in costs.iter_mut().zip(SIZES) {
                costs.push(once(scratch, cases, done)?);
            }
        }
        let [few, many] = costs.map(|costs| Cost::median_of(TRIES, |done| Ok(costs[done])));
        let (few, many) = (few?, many?);
        let (before, after) = (duration(few.cpu), duration(many.cpu));
        show(
            format!("{name}: CPU at 10,000 and 100,000 episodes"),
            format!("{before}, {after} in {} MiB", rounded(many.memory)),
        );
        judge("more", many.cpu / few.cpu, "times", Target::AtMost(12.0));
    }
    // Reading these runs any earlier would raise the memory that each command starts from.
    (SIZES.iter()).try_for_each(|&cases| check_boards(scratch, &format!("whole-{cases}"), cases))
}

fn run(scratch: &Scratch, cases: usize, done: usize) -> Result<Cost> {
    let folder = format!("whole-{cases}");
    if done > 0 {
        std::fs::remove_dir_all(scratch.path(&folder))?;
    }
    write_suite(scratch, "life", cases, None)?;
    let words = format!("suite.yaml --out {folder}");
    scratch.run_asking(cases, &mut scratch.evalrun(&words))
}

fn merge(scratch: &Scratch, cases: usize, done: usize) -> Result<Cost> {
    let folders = (1..=SHARDS).map(|shard| format!("shard-{cases}-{shard}"));
    if done == 0 {
        write_suite(scratch, "life", cases, None)?;
        for (shard, folder) in (1..).zip(folders.clone()) {
            let words = format!("suite.yaml --shard {shard}/{SHARDS} --out {folder}");
            scratch.run_asking(cases / SHARDS, &mut scratch.evalrun(&words))?;
        }
    }
    let cost = scratch.run(scratch.evalrun("merge --out merged").args(folders))?;
    std::fs::remove_dir_all(scratch.path("merged"))?;
    Ok(cost)
}

/// A budget stops the run a few hundredths short, and each resumption plays one hundredth more.
fn resume(scratch: &Scratch, cases: usize, done: usize) -> Result<Cost> {
    let sitting = |hundredths_left: usize, hundredths_played: usize| {
        let requests = cases - hundredths_left * cases / 100;
        write_suite(scratch, "life", cases, Some(requests))?;
        let exit = if hundredths_left == 0 { 0 } else { INCOMPLETE };
        let words = format!("suite.yaml --out resumed-{cases} --resume");
        scratch.endpoint.take_traffic();
        let cost = scratch.run_to_exit(exit, &mut scratch.evalrun(&words))?;
        let sent = scratch.endpoint.take_traffic().requests;
        let expected = hundredths_played * cases / 100;
        ensure!(sent == expected, "{expected} episodes took {sent} requests");
        Ok(cost)
    };
    if done == 0 {
        sitting(TRIES, 100 - TRIES)?;
    }
    sitting(TRIES - 1 - done, 1)
}

fn report(scratch: &Scratch, cases: usize, _: usize) -> Result<Cost> {
    scratch.run(&mut scratch.evalrun(&format!("report whole-{cases}")))
}

fn compare(scratch: &Scratch, cases: usize, _: usize) -> Result<Cost> {
    scratch.run(&mut scratch.evalrun(&format!("compare whole-{cases} resumed-{cases}")))
}
