//! How the CPU time of each command grows with ten times the episodes.

use anyhow::{Result, ensure};

use crate::episodes::{check_boards, write_suite};
use crate::figures::{Target, duration, judge, rounded, show};
use crate::process::Cost;
use crate::scratch::Scratch;

const FEW: usize = 10_000;
const TRIES: usize = 3;
const SHARDS: usize = 4;
const INCOMPLETE: i32 = 3;

pub fn measure(scratch: &Scratch) -> Result<()> {
    let (few, many) = (commands(scratch, FEW)?, commands(scratch, 10 * FEW)?);
    for ((name, few), (_, many)) in few.into_iter().zip(many) {
        let (before, after) = (duration(few.cpu), duration(many.cpu));
        show(
            format!("{name}: CPU at 10,000 and 100,000 episodes"),
            format!("{before}, {after} in {} MiB", rounded(many.memory)),
        );
        judge("more", many.cpu / few.cpu, "times", Target::AtMost(12.0));
    }
    // Reading these runs any earlier would raise the memory that each command starts from.
    for cases in [FEW, 10 * FEW] {
        check_boards(scratch, &format!("whole-{cases}"), cases)?;
    }
    Ok(())
}

fn commands(scratch: &Scratch, cases: usize) -> Result<Vec<(&'static str, Cost)>> {
    let (whole, resumed) = (format!("whole-{cases}"), format!("resumed-{cases}"));
    let repeated =
        |words: String| Cost::median_of(TRIES, |_| scratch.run(&mut scratch.evalrun(&words)));
    write_suite(scratch, "life", cases, None)?;
    let run = Cost::median_of(TRIES, |done| {
        if done > 0 {
            std::fs::remove_dir_all(scratch.path(&whole))?;
        }
        let mut run = scratch.evalrun(&format!("suite.yaml --out {whole}"));
        scratch.run_asking(cases, &mut run)
    })?;
    Ok(vec![
        ("run", run),
        ("merge", merge(scratch, cases)?),
        ("resume", resume(scratch, cases, &resumed)?),
        ("report", repeated(format!("report {whole}"))?),
        ("compare", repeated(format!("compare {whole} {resumed}"))?),
    ])
}

fn merge(scratch: &Scratch, cases: usize) -> Result<Cost> {
    let folder = |shard| format!("shard-{cases}-{shard}");
    for shard in 1..=SHARDS {
        let words = format!(
            "suite.yaml --shard {shard}/{SHARDS} --out {}",
            folder(shard)
        );
        scratch.run_asking(cases / SHARDS, &mut scratch.evalrun(&words))?;
    }
    Cost::median_of(TRIES, |_| {
        let mut merge = scratch.evalrun("merge --out merged");
        let cost = scratch.run(merge.args((1..=SHARDS).map(folder)))?;
        std::fs::remove_dir_all(scratch.path("merged"))?;
        Ok(cost)
    })
}

/// A budget stops the run a few hundredths short, and each resumption plays one hundredth more.
fn resume(scratch: &Scratch, cases: usize, folder: &str) -> Result<Cost> {
    let sitting = |hundredths_left: usize| {
        let requests = cases - hundredths_left * cases / 100;
        write_suite(scratch, "life", cases, Some(requests))?;
        let exit = if hundredths_left == 0 { 0 } else { INCOMPLETE };
        let words = format!("suite.yaml --out {folder} --resume");
        scratch.run_to_exit(exit, &mut scratch.evalrun(&words))
    };
    sitting(TRIES)?;
    let cost = Cost::median_of(TRIES, |done| sitting(TRIES - 1 - done))?;
    let sent = scratch.endpoint.take_traffic().requests;
    ensure!(sent == cases, "{cases} episodes took {sent} requests");
    Ok(cost)
}
