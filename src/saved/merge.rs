//! Joins the shards of a suite into the run that one process would have made.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::base::text::counted;
use crate::base::{InputError, files};
use crate::games::Registry;
use crate::results::{
    EPISODES_FILE, Episode, GateOverrides, JOURNAL_FILE, Lines, Run, Shard, Status, run_folder,
};
use crate::run::journal::{self, EpisodeId};
use crate::run::{
    Finished, Log, Totals, changes, copy_failures, final_status, folder, key_of, write_report,
};

pub enum Merged {
    Whole(Box<Finished>),
    /// Nothing was written, since these shards have to be resumed first.
    Unfinished(Vec<(Shard, PathBuf)>),
}

struct Part {
    shard: Shard,
    folder: PathBuf,
    run: Run,
}

pub fn merge(
    paths: &[PathBuf],
    out: &Path,
    gate: GateOverrides,
    games: &Registry,
) -> Result<Merged, InputError> {
    let parts = read_parts(paths)?;
    let mut run = joined(&parts);
    run.suite.baseline = run.suite.baseline.or(gate.baseline.clone());
    run.gate_overrides = gate;
    let is_running = parts.iter().any(|part| part.run.status == Status::Running);
    if is_running || final_status(&run) != Status::Complete {
        let unfinished = (parts.into_iter())
            .filter(|part| part.run.status == Status::Running || !part.run.is_whole())
            .map(|part| (part.shard, part.folder));
        return Ok(Merged::Unfinished(unfinished.collect()));
    }
    let mut totals =
        Totals::new(&run, games).map_err(|error| error.in_file(parts[0].folder.display()))?;
    let episodes = folder::claim(out)?;
    folder::require_empty(out, &episodes, "choose another --out")?;
    let mut seen = HashSet::new();
    let written = (parts.iter())
        .try_for_each(|part| copy_episodes(part, &episodes, &mut totals, &mut seen))
        .and_then(|()| copy_journals(&parts, out, &seen))
        .and_then(|()| copy_failures(parts.iter().map(|part| part.folder.as_path()), out))
        .and_then(|()| {
            totals.fill(&mut run);
            run.status = Status::Complete;
            let written = episodes.sync().and_then(|()| run.write(out));
            written.map_err(|error| files::cannot_write(out, &error))
        });
    if let Err(error) = written {
        // Half a merge must not block the next one. The shards still hold everything.
        let _ = std::fs::remove_file(episodes.path());
        let _ = std::fs::remove_file(out.join(JOURNAL_FILE));
        return Err(error);
    }
    drop((totals, seen));
    let rules = games.known_rules(&run);
    write_report(&mut run, out, rules);
    let folder = out.to_owned();
    Ok(Merged::Whole(Box::new(Finished {
        run,
        folder,
        has_lost_replies: false,
    })))
}

/// All the shards of one suite, in order, and at least one.
fn read_parts(paths: &[PathBuf]) -> Result<Vec<Part>, InputError> {
    let mut parts = BTreeMap::<u32, Part>::new();
    for path in paths {
        let folder = run_folder(path).to_owned();
        let refuse = |message: String| InputError::new(message).in_file(folder.display());
        let mut run = Run::read(path)?;
        run.rows.iter_mut().for_each(|row| row.cases = Vec::new());
        let Some(shard) = run.shard.filter(|it| (1..=it.count).contains(&it.index)) else {
            return Err(
                refuse("this run is no shard".into()).help("shards are made with --shard I/N")
            );
        };
        if let Some(first) = parts.values().next() {
            let mut changes = changes::between(&first.run, &run);
            if first.run.suite.name != run.suite.name {
                changes.insert(0, format!("its suite is {}", run.suite.name));
            }
            if first.shard.count != shard.count {
                changes.push(format!(
                    "it is one of {} shards, not {}",
                    shard.count, first.shard.count
                ));
            }
            if !changes.is_empty() {
                return Err(refuse(format!(
                    "shard {shard} is foreign to shard {} in {}: {}",
                    first.shard,
                    first.folder.display(),
                    changes.join("; ")
                )));
            }
        }
        if let Some(other) = parts.get(&shard.index) {
            let other = other.folder.display();
            return Err(refuse(format!(
                "shard {shard} is repeated: {other} is that shard too"
            )));
        }
        parts.insert(shard.index, Part { shard, folder, run });
    }
    let count = parts.values().next().map_or(1, |part| part.shard.count);
    let missing: Vec<String> = (1..=count)
        .filter(|index| !parts.contains_key(index))
        .take(20)
        .map(|index| Shard { index, count }.to_string())
        .collect();
    if !missing.is_empty() {
        let absent = counted(count as usize - parts.len(), "shard");
        return Err(
            InputError::new(format!("missing {absent}: {}", missing.join(", ")))
                .help("give every shard's folder, or run the missing ones with --shard"),
        );
    }
    Ok(parts.into_values().collect())
}

/// The merged run, with the counts of its rows. Their scores are yet to be worked out.
fn joined(parts: &[Part]) -> Run {
    let runs = || parts.iter().map(|part| &part.run);
    let first = &parts[0].run;
    let mut rows = first.rows.clone();
    let mut sums: HashMap<_, _> = rows.iter_mut().map(|row| (key_of(row), row)).collect();
    for row in runs().skip(1).flat_map(|run| &run.rows) {
        if let Some(sum) = sums.get_mut(&key_of(row)) {
            sum.planned += row.planned;
            sum.episodes += row.episodes;
            sum.faults += row.faults;
            sum.unfinished_usage += row.unfinished_usage;
            sum.unfinished_opponent_usage += row.unfinished_opponent_usage;
        }
    }
    Run {
        started: runs()
            .map(|run| run.started.clone())
            .min()
            .unwrap_or_default(),
        seconds: runs().map(|run| run.seconds).fold(0.0, f64::max),
        reader: runs().map(|run| run.reader).fold(first.reader, u32::min),
        suite: first.suite.clone(),
        faults: runs().flat_map(|run| run.faults.clone()).collect(),
        rows,
        ..Run::starting_now()
    }
}

/// Keeps the replies of the episodes that faults left unfinished, for a `--resume` of the merged run.
fn copy_journals(
    parts: &[Part],
    out: &Path,
    finished: &HashSet<EpisodeId>,
) -> Result<(), InputError> {
    let lines = parts
        .iter()
        .flat_map(|part| journal::lines_in(&part.folder));
    let mut lines = lines
        .filter(|line| !finished.contains(&line.episode))
        .peekable();
    if lines.peek().is_none() {
        return Ok(());
    }
    let log = Log::open(&out.join(JOURNAL_FILE))?;
    let copied = lines.try_for_each(|line| log.append(&line).map(drop));
    (copied.and_then(|()| log.sync())).map_err(|error| files::cannot_write(log.path(), &error))
}

fn copy_episodes(
    part: &Part,
    merged: &Log,
    totals: &mut Totals,
    seen: &mut HashSet<EpisodeId>,
) -> Result<(), InputError> {
    let path = part.folder.join(EPISODES_FILE);
    let mut lines = Lines::<Episode>::open(&path)?;
    let before = seen.len();
    while let Some(episode) = lines.next() {
        totals
            .add_once(&episode?, seen)
            .map_err(|error| lines.locate(error))?;
        let line = [lines.line().trim_ascii(), b"\n"].concat();
        merged
            .append_line(&line)
            .map_err(|error| files::cannot_write(merged.path(), &error))?;
    }
    let found = (seen.len() - before) as u64;
    let expected = part.run.episode_total(|row| row.episodes);
    if found != expected {
        let message = format!(
            "holds {found} episodes, and shard {} has {expected}",
            part.shard
        );
        return Err(InputError::new(message)
            .help("copy the whole folder")
            .in_file(path.display()));
    }
    Ok(())
}
