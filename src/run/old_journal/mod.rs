//! Converts the journal of a run that an earlier release began.
//!
//! A journal holds replies, and not how they were read. Where today's reader would leave the game
//! that the later lines record, the reply's line is given the reading that leads to them. The first
//! release's lines also get their keys. A converted journal needs no further change.

mod first_release;
mod readings;
mod replay;

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::Path;

pub(super) use self::first_release::uncut_question;
use self::replay::Replay;
use super::batch::open_requests;
use super::events::{Event, Listeners};
use super::journal::{EpisodeId, JOURNAL_FILE, JournalLine, episode_of_damaged, planned_row_id};
use crate::base::{Digest, InputError, files};
use crate::play::reply;
use crate::results::{Lines, Run};
use crate::suite::{Job, Plan, RowIndex};

const WARNING: &str = "an earlier evalrun began this run; its recorded moves stand, \
                       and the remaining replies are read by today's rules";

/// A line of an unfinished episode.
struct Entry {
    number: usize,
    line: JournalLine,
    /// Whether an earlier line of its episode is damaged.
    follows_gap: bool,
    is_changed: bool,
}

/// Makes the journal fit today's reader, if another one began the run.
pub async fn convert(
    run: &Run,
    folder: &Path,
    plan: &Plan,
    finished: &HashSet<EpisodeId>,
    listeners: &Listeners,
) -> Result<(), InputError> {
    if run.reader == reply::VERSION {
        return Ok(());
    }
    listeners.emit(&Event::Warned(WARNING));
    let entries = converted_entries(folder, plan, finished).await?;
    let changed: HashMap<usize, JournalLine> = (entries.into_iter())
        .filter(|entry| entry.is_changed)
        .map(|entry| (entry.number, entry.line))
        .collect();
    if changed.is_empty() {
        return Ok(());
    }
    let path = folder.join(JOURNAL_FILE);
    let old_lines = Lines::open(&path)?;
    files::write_whole(&path, |file| copy(old_lines, &changed, file))
        .map_err(|error| files::cannot_write(&path, &error))
}

/// The lines of the unfinished episodes, as a conversion would leave them. It writes nothing.
pub async fn converted_lines(
    folder: &Path,
    plan: &Plan,
    finished: &HashSet<EpisodeId>,
) -> Result<Vec<JournalLine>, InputError> {
    let entries = converted_entries(folder, plan, finished).await?;
    Ok(entries.into_iter().map(|entry| entry.line).collect())
}

/// In the order of the file.
async fn converted_entries(
    folder: &Path,
    plan: &Plan,
    finished: &HashSet<EpisodeId>,
) -> Result<Vec<Entry>, InputError> {
    let mut batched = HashMap::<EpisodeId, Vec<Digest>>::new();
    for (episode, key) in open_requests(folder)? {
        batched.entry(episode).or_default().push(key);
    }
    let mut converted = Vec::new();
    for (episode, mut entries) in unfinished_episodes(folder, finished)? {
        if let Some(job) = job_of(plan, episode) {
            let batched_keys = batched.remove(&episode).unwrap_or_default();
            let replay = Replay::new(plan, job, &mut entries, batched_keys);
            replay.convert().await?;
        }
        // A line that found no place is kept for its cost, under a key that answers nothing.
        for entry in entries.iter_mut().filter(|it| it.line.key.is_none()) {
            entry.line.key = Some(Digest::default());
            entry.is_changed = true;
        }
        converted.extend(entries);
    }
    converted.sort_by_key(|entry| entry.number);
    Ok(converted)
}

fn unfinished_episodes(
    folder: &Path,
    finished: &HashSet<EpisodeId>,
) -> Result<HashMap<EpisodeId, Vec<Entry>>, InputError> {
    let path = folder.join(JOURNAL_FILE);
    let mut episodes = HashMap::<_, Vec<_>>::new();
    if !path.exists() {
        return Ok(episodes);
    }
    let mut damaged = HashSet::new();
    let mut lines = Lines::<JournalLine>::open(&path)?;
    while let Some(line) = lines.next() {
        match line {
            Ok(line) if finished.contains(&line.episode) => {}
            Ok(line) => episodes.entry(line.episode).or_default().push(Entry {
                number: lines.line_number(),
                follows_gap: damaged.contains(&line.episode),
                is_changed: false,
                line,
            }),
            Err(error) if error.line.is_none() => return Err(error),
            Err(_) => damaged.extend(episode_of_damaged(lines.line())),
        }
    }
    Ok(episodes)
}

/// A ladder's rung is left out, since the opponent's moves come from the journal.
fn job_of(plan: &Plan, episode: EpisodeId) -> Option<Job> {
    let mut rows = plan.rows.iter();
    let row = RowIndex(rows.position(|row| planned_row_id(row) == episode.row)?);
    if episode.case as usize >= plan.tasks[plan.rows[row].task].case_count {
        return None;
    }
    let mut jobs = plan.jobs_of_case(row, episode.case);
    jobs.find(|job| job.round.number == episode.round)
}

/// Copies the journal, with the changed lines in the places that their numbers give.
fn copy(
    mut lines: Lines<JournalLine>,
    changed: &HashMap<usize, JournalLine>,
    file: &mut dyn Write,
) -> io::Result<()> {
    while let Some(read) = lines.next() {
        if let Err(error) = read
            && error.line.is_none()
        {
            return Err(io::Error::other(error.to_string()));
        }
        match changed.get(&lines.line_number()) {
            Some(line) => serde_json::to_writer(&mut *file, line)?,
            None => file.write_all(lines.line().trim_ascii_end())?,
        }
        file.write_all(b"\n")?;
    }
    Ok(())
}
