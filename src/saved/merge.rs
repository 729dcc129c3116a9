//! Joins the shards of a suite into the run that one process would have made.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Draft;
use super::origin::origins;
use crate::base::text::counted;
use crate::base::{InputError, files};
use crate::games::Registry;
use crate::results::{
    EPISODES_FILE, Episode, GateOverrides, JOURNAL_FILE, Lines, Run, Shard, Status, run_folder,
};
use crate::run::journal::{self, EpisodeId};
use crate::run::{
    Finished, Log, Totals, changes, copy_failures, final_status, key_of, store_verdict,
    write_lines, write_report,
};

const MAX_NAMED_SHARDS: usize = 20;

pub enum Merged {
    Whole(Box<Finished>),
    /// Nothing was written, since these shards have to be resumed first.
    Unfinished(Vec<(Shard, PathBuf)>),
}

/// One shard's run.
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
    let is_running = |part: &Part| part.run.status == Status::Running;
    if parts.iter().any(is_running) || final_status(&run) != Status::Complete {
        let unfinished = parts
            .into_iter()
            .filter(|part| is_running(part) || !part.run.is_whole())
            .map(|part| (part.shard, part.folder));
        return Ok(Merged::Unfinished(unfinished.collect()));
    }
    let totals =
        Totals::new(&run, games).map_err(|error| error.in_file(parts[0].folder.display()))?;
    let draft = Draft::begin(out)?;
    let folder = draft.folder();
    copy_records(&parts, &folder, totals)?.fill(&mut run);
    run.status = Status::Complete;
    run.write(&folder)
        .map_err(|error| files::cannot_write(out, &error))?;
    let rules = games.known_rules(&run);
    store_verdict(&mut run, &folder, None);
    write_report(&mut run, &folder, rules);
    Ok(Merged::Whole(Box::new(Finished {
        run,
        folder: draft.publish()?,
        has_lost_replies: false,
        spent: Default::default(),
    })))
}

/// Fills `out` with all that the shards hold but their `run.json`, and adds their episodes up.
fn copy_records(parts: &[Part], out: &Path, mut totals: Totals) -> Result<Totals, InputError> {
    let episodes = Log::open(&out.join(EPISODES_FILE))?;
    let mut finished = HashSet::new();
    for part in parts {
        copy_episodes(part, &episodes, &mut totals, &mut finished)?;
    }
    episodes
        .sync()
        .map_err(|error| files::cannot_write(episodes.path(), &error))?;
    let folders = || parts.iter().map(|part| part.folder.as_path());
    // A `--resume` of the merged run needs the replies of the episodes that faults left unfinished.
    let lines = folders().flat_map(journal::lines_in);
    let unfinished = lines.filter(|line| !finished.contains(&line.episode));
    write_lines(&out.join(JOURNAL_FILE), unfinished)?;
    copy_failures(folders(), out)?;
    Ok(totals)
}

/// All the shards of one suite, in order, and at least one.
fn read_parts(paths: &[PathBuf]) -> Result<Vec<Part>, InputError> {
    let mut parts = BTreeMap::<u32, Part>::new();
    for path in paths {
        let part = Part::read(path)?;
        if let Some(first) = parts.values().next() {
            part.check_belongs_with(first)?;
        }
        if let Some(other) = parts.get(&part.shard.index) {
            let (shard, other) = (part.shard, other.folder.display());
            let message = format!("shard {shard} is repeated: {other} is that shard too");
            return Err(InputError::new(message).in_file(part.folder.display()));
        }
        parts.insert(part.shard.index, part);
    }
    let count = parts.values().next().map_or(1, |part| part.shard.count);
    let missing: Vec<String> = (1..=count)
        .filter(|index| !parts.contains_key(index))
        .take(MAX_NAMED_SHARDS)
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

impl Part {
    fn read(path: &Path) -> Result<Self, InputError> {
        let folder = run_folder(path).to_owned();
        let mut run = Run::read(path)?;
        // They are worked out again from the episodes, and would only take memory.
        run.rows.iter_mut().for_each(|row| row.cases = Vec::new());
        let Some(shard) = run.shard.filter(|it| (1..=it.count).contains(&it.index)) else {
            return Err(InputError::new("this run is no shard")
                .help("shards are made with --shard I/N")
                .in_file(folder.display()));
        };
        Ok(Self { shard, folder, run })
    }

    fn check_belongs_with(&self, first: &Self) -> Result<(), InputError> {
        let mut differences = Vec::new();
        if self.run.suite.name != first.run.suite.name {
            differences.push(format!("its suite is {}", self.run.suite.name));
        }
        differences.extend(changes::between(&first.run, &self.run));
        if self.shard.count != first.shard.count {
            differences.push(format!(
                "it is one of {} shards, not {}",
                self.shard.count, first.shard.count
            ));
        }
        if differences.is_empty() {
            return Ok(());
        }
        let message = format!(
            "shard {} is foreign to shard {} in {}: {}",
            self.shard,
            first.shard,
            first.folder.display(),
            differences.join("; ")
        );
        Err(InputError::new(message).in_file(self.folder.display()))
    }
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
        made_from: Some(runs().flat_map(origins).collect()),
        suite: first.suite.clone(),
        faults: runs().flat_map(|run| run.faults.clone()).collect(),
        rows,
        ..Run::starting_now()
    }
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
