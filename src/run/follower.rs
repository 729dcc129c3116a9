//! Works out how a run that has not ended stands now. Its `run.json` still tells how it began.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::budget::{REQUESTS_FILE, RequestEvent, RequestLine};
use super::journal::{EpisodeId, JournalLine, Spent, Unfinished};
use super::steps::Step;
use super::totals::{Totals, set_unfinished_usage};
use crate::base::Digest;
use crate::games::RulesByTask;
use crate::results::{
    EPISODES_FILE, Episode, FaultRecord, Heartbeat, JOURNAL_FILE, Run, Status, Tail,
};

const KILLED: &str = "No process is playing this run: it was killed, or its machine went down. \
                      Its replies are saved, and --resume goes on with it.";

/// Reads the run's folder alone, so the run may be that of another process or machine.
pub struct Follower {
    folder: PathBuf,
    episodes: Tail<Episode>,
    journal: Tail<JournalLine>,
    requests: Tail<RequestLine>,
    totals: Totals,
    finished: HashSet<EpisodeId>,
    unfinished: Unfinished,
    /// What each row's failed requests took.
    failed: HashMap<Digest, Spent>,
    /// How many of the run's faults stand in its `run.json`.
    recorded_faults: usize,
    /// Why a row's model has stopped, by the row's place.
    pub stopped: BTreeMap<usize, String>,
}

impl Follower {
    /// `None` for a run that has ended, and for one with a task that `rules` lacks.
    pub fn of(run: &Run, folder: &Path, rules: &RulesByTask) -> Option<Self> {
        if run.status != Status::Running {
            return None;
        }
        Some(Self {
            totals: Totals::with_rules(run, rules).ok()?,
            folder: folder.to_owned(),
            episodes: Tail::of(folder.join(EPISODES_FILE)),
            journal: Tail::of(folder.join(JOURNAL_FILE)),
            requests: Tail::of(folder.join(REQUESTS_FILE)),
            finished: HashSet::new(),
            unfinished: Unfinished::default(),
            failed: HashMap::new(),
            recorded_faults: run.faults.len(),
            stopped: BTreeMap::new(),
        })
    }

    /// Brings `run` up to date with what has been written since the last call.
    pub fn update(&mut self, run: &mut Run) {
        if self.read_records() {
            let failed = |row| self.failed.get(&row).copied().unwrap_or_default();
            set_unfinished_usage(run, &self.unfinished, failed);
            self.totals.fill(run);
        }
        run.was_killed = Heartbeat::has_ceased(&self.folder);
        for (row, message) in Heartbeat::stopped_rows(&self.folder) {
            self.stopped.entry(row).or_insert(message);
        }
        run.faults.truncate(self.recorded_faults);
        (run.faults).extend(run.was_killed.then(|| FaultRecord::stop(KILLED.to_owned())));
        for (row, message) in &self.stopped {
            let fault = FaultRecord {
                player: run.rows.get(*row).map(|row| row.player.clone()),
                ..FaultRecord::stop(message.clone())
            };
            if !run.faults.contains(&fault) {
                run.faults.push(fault);
            }
        }
    }

    /// Tells whether there were any new ones.
    fn read_records(&mut self) -> bool {
        let has_episodes = self.episodes.read(|episode| {
            let id = EpisodeId::of(&episode);
            self.unfinished.finish(id);
            if self.finished.insert(id) {
                // A report on one game leaves the other games' rows out.
                let _ = self.totals.add(&episode);
            }
        });
        let has_steps = self.journal.read(|line| {
            if let Step::Reply { by, attempt } = line.step
                && !self.finished.contains(&line.episode)
            {
                self.unfinished.add(line.episode, by, attempt.usage);
            }
        });
        let has_requests = self.requests.read(|line| {
            if let RequestEvent::Failed(usage) = line.event {
                (self.failed.entry(line.row).or_default()).add(line.by, usage);
            }
        });
        has_episodes || has_steps || has_requests
    }
}
