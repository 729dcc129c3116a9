//! What only the running process knows: the rounds that are waiting, and those being played.
//! Finished episodes reach the page from the run's folder, like those of any other run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Map, Value, json};
use tokio::sync::watch;

use crate::analysis::Evidence;
use crate::base::locked;
use crate::play::{Game, Outline, Referee, RowKey};
use crate::report::page::{Archive, PendingRound};
use crate::results::{RUN_FILE, Stop, TaskRecord, Turn};
use crate::run::{Event, Listener, key_of_episode};
use crate::suite::{Plan, Task, TaskIndex};

/// A task's later cases are counted as waiting, and not listed.
const MAX_LISTED_CASES: usize = 1000;

/// A row, a case's place in its task, and a round.
type Place = (usize, u32, u32);

#[derive(Default)]
pub struct Live {
    /// Whether another run follows the one that has ended, as under `--watch`.
    pub(super) repeats: bool,
    run_state: Mutex<RunState>,
    is_watched: AtomicBool,
    /// Whether a page has been given the run as it ended.
    is_end_shown: watch::Sender<bool>,
}

#[derive(Default)]
struct RunState {
    /// The run's `run.json`, once it has begun.
    file: Option<PathBuf>,
    /// The file does not tell: an interrupted run is saved before its last replies have come.
    has_ended: bool,
    rows: HashMap<RowKey, usize>,
    /// Each row's task.
    tasks: Vec<TaskIndex>,
    cases: Vec<Vec<Outline>>,
    games: Vec<Arc<dyn Game>>,
    playing: BTreeMap<Place, PendingRound>,
    /// The row, case and number of each round that met a fault.
    faulted: HashSet<(usize, String, u32)>,
    /// The sequential gate's evidence so far, by row.
    evidence: BTreeMap<usize, (Option<Stop>, Vec<Evidence>)>,
}

impl Live {
    pub fn new(repeats: bool) -> Self {
        Self {
            repeats,
            ..Self::default()
        }
    }

    /// Forgets the last run, and gets ready for this one.
    pub fn expect(&self, plan: &Plan) {
        // A round robin's games belong to pairs, so no row can list them. Nor does an adaptive
        // row know its puzzles yet.
        let cases = |(task, record): (&Task, &TaskRecord)| {
            if record.is_round_robin() || !record.levels.is_empty() {
                return Vec::new();
            }
            let listed = 0..task.case_count.min(MAX_LISTED_CASES);
            listed.map(|at| task.game.cases().outline(at)).collect()
        };
        let (keys, tasks): (Vec<_>, _) = plan.rows_of_run().into_iter().unzip();
        let recorded = plan.tasks.iter().zip(&plan.record.tasks);
        *locked(&self.run_state) = RunState {
            rows: keys.into_iter().zip(0..).collect(),
            tasks,
            cases: recorded.map(cases).collect(),
            games: plan.tasks.iter().map(|it| Arc::clone(&it.game)).collect(),
            ..RunState::default()
        };
        self.is_end_shown.send_replace(false);
    }

    /// Whether a page has ever asked for the run.
    pub fn is_watched(&self) -> bool {
        self.is_watched.load(Ordering::Relaxed)
    }

    /// Returns once a page has been given the run as it ended.
    pub async fn shown_to_the_end(&self) {
        // It fails only when the sender is gone, which `self` holds.
        let _ = self.is_end_shown.subscribe().wait_for(|it| *it).await;
    }

    pub(super) fn has_ended(&self) -> bool {
        locked(&self.run_state).has_ended
    }

    /// `had_ended` is how the run stood before it was read for the page.
    pub(super) fn note_answer(&self, had_ended: bool) {
        self.is_watched.store(true, Ordering::Relaxed);
        if had_ended && self.has_ended() {
            self.is_end_shown.send_replace(true);
        }
    }

    pub(super) fn file(&self) -> Option<PathBuf> {
        locked(&self.run_state).file.clone()
    }

    /// `[row, case, case's place, round, state]` for each round that the archive does not have.
    /// `stopped` has the rows whose model has stopped.
    pub(super) fn pending(
        &self,
        archive: &Archive,
        stopped: &BTreeMap<usize, String>,
        lists_waiting: bool,
    ) -> Vec<Value> {
        let finished: HashSet<Place> = archive.finished().collect();
        let run_state = locked(&self.run_state);
        let entry = |(row, index, round): Place, case: &str, state: &str| {
            let state = if stopped.contains_key(&row) {
                "stopped"
            } else if run_state.faulted.contains(&(row, case.to_owned(), round)) {
                "fault"
            } else {
                state
            };
            (!finished.contains(&(row, index, round)))
                .then(|| json!([row, case, index, round, state]))
        };
        let playing = run_state.playing.iter();
        let mut pending: Vec<Value> =
            (playing.filter_map(|(place, it)| entry(*place, &it.case.id, "playing"))).collect();
        for (row, task) in run_state.tasks.iter().enumerate().filter(|_| lists_waiting) {
            if matches!(run_state.evidence.get(&row), Some((Some(_), _))) {
                continue;
            }
            for (index, case) in (0..).zip(&run_state.cases[*task]) {
                let places = case.rounds.iter().map(|round| (row, index, round.number));
                let waiting = places.filter(|place| !run_state.playing.contains_key(place));
                pending.extend(waiting.filter_map(|place| entry(place, &case.id, "waiting")));
            }
        }
        pending
    }

    pub(super) fn evidence(&self) -> Vec<Value> {
        (locked(&self.run_state).evidence.iter())
            .map(|(row, (stopped, it))| json!({"row": row, "stopped": stopped, "evidence": it}))
            .collect()
    }

    pub(super) fn unfinished(&self, row: usize, case: &str, round: u32) -> Option<PendingRound> {
        let run_state = locked(&self.run_state);
        let mut playing = run_state.playing.values();
        if let Some(playing) = playing.find(|it| it.is(row, case, round)) {
            return Some(playing.clone());
        }
        let task = *run_state.tasks.get(row)?;
        let index = run_state.cases[task].iter().position(|it| it.id == case)?;
        let game = Arc::clone(&run_state.games[task]);
        // The run must not wait while a puzzle is made.
        drop(run_state);
        let case = game.cases().get(index);
        let round = *case.rounds.iter().find(|it| it.number == round)?;
        Some(PendingRound::waiting(row, case, round))
    }
}

impl RunState {
    /// Copies only the turns that are new, since a long game is announced after every move.
    fn advance(&mut self, row: &RowKey, case_index: u32, referee: &Referee) {
        let Some(&row) = self.rows.get(row) else {
            return;
        };
        let round = referee.round();
        let known = (self.playing.entry((row, case_index, round.number)))
            .or_insert_with(|| PendingRound::waiting(row, referee.case().clone(), round));
        known.turns.pop_if(|turn| turn.played.is_none());
        let new = referee.turns().iter().skip(known.turns.len());
        known.turns.extend(new.cloned());
        if let Some(by) = referee.turn().filter(|_| !referee.rejected().is_empty()) {
            known.turns.push(Turn {
                by,
                played: None,
                judgement: Map::new(),
                attempts: referee.rejected().to_vec(),
            });
        }
    }
}

impl Listener for Live {
    fn on_event(&self, event: &Event<'_>) {
        let mut run_state = locked(&self.run_state);
        match event {
            Event::Began { folder, .. } => run_state.file = Some(folder.join(RUN_FILE)),
            Event::Advanced {
                row,
                case_index,
                referee,
            } => run_state.advance(row, *case_index, referee),
            Event::Finished(episode) => {
                if let Some(&row) = run_state.rows.get(&key_of_episode(episode)) {
                    let place = (row, episode.case_index, episode.round);
                    run_state.playing.remove(&place);
                }
            }
            Event::Faulted {
                row, case, round, ..
            } => {
                if let Some(&row) = run_state.rows.get(row) {
                    run_state.playing.retain(|_, it| !it.is(row, case, *round));
                    run_state.faulted.insert((row, (*case).to_owned(), *round));
                }
            }
            Event::Counted {
                row,
                progress,
                evidence,
            } => {
                if let Some(&row) = run_state.rows.get(row) {
                    run_state.evidence.insert(row, (progress.stop, evidence()));
                }
            }
            Event::Ended => {
                run_state.playing.clear();
                run_state.has_ended = true;
            }
            _ => {}
        }
    }
}
