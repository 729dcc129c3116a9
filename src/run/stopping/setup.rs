//! Works out which rows of a run may stop early, and takes up an earlier process's decisions.

use super::order::PlayOrder;
use super::task::{MonitoredRow, MonitoredTask};
use crate::analysis::{self, BaseValues, Monitor, Pairing};
use crate::base::InputError;
use crate::results::{BaselineRow, Row, Run, Sequence, Status, TaskRecord};
use crate::run::events::{Event, Listeners};
use crate::run::resume::adopt_checks;
use crate::run::totals::{Totals, key_of};
use crate::suite::Plan;

/// A model's row, with its place in the plan, and its partner in the baseline.
struct Candidate<'a> {
    index: usize,
    row: &'a Row,
    base: Option<&'a BaselineRow>,
}

/// Takes back the stops of `earlier` that do not decide the baseline and checks of `planned`.
pub fn reopen_undecided_rows(earlier: &mut Run, planned: &Run) -> Result<(), InputError> {
    if earlier.rows.iter().all(|row| row.stopped.is_none()) {
        return Ok(());
    }
    let mut now = earlier.clone();
    adopt_checks(&mut now, planned);
    let comparison = analysis::judge(&now)?;
    for row in &mut earlier.rows {
        if comparison.needs_more_plays(&now, row) {
            (row.stopped, earlier.status) = (None, Status::Incomplete);
        }
    }
    Ok(())
}

/// The rows of `run` have the counts, `stopped` and `sequence` of the run that it goes on from. Its
/// order seed is drawn here if it needs one and has none.
pub fn monitored_tasks(
    plan: &Plan,
    run: &mut Run,
    totals: &Totals,
    listeners: &Listeners,
) -> Result<Vec<MonitoredTask>, InputError> {
    let warn = |warning: String| listeners.emit(&Event::Warned(&warning));
    let has_detect = run.suite.tasks.iter().any(|it| it.gate.detect.is_some());
    let may_stop = run.suite.race || has_detect;
    let seed = (run.order_seed).unwrap_or_else(|| getrandom::u32().unwrap_or(0).into());
    let mut tasks = Vec::new();
    if may_stop && run.shard.is_some() {
        warn("a shard cannot stop early, so it plays all of its episodes".to_owned());
    } else if may_stop || run.rows.iter().any(|row| row.stopped.is_some()) {
        let baseline = analysis::baseline_of(run)?;
        let pairing = Pairing::planned(baseline.as_ref(), run);
        let tests = pairing.tests_by_row().sum();
        for (place, task) in run.suite.tasks.iter().enumerate() {
            if task.is_ladder() || task.is_round_robin() {
                if run.suite.race || task.gate.detect.is_some() {
                    warn(format!(
                        "the task {} cannot stop early, since its rows meet different opponents",
                        task.id
                    ));
                }
                continue;
            }
            let places = (0..plan.rows.len()).filter(|row| plan.rows[*row].task == place);
            let paired = pairing.rows.iter().filter(|(row, ..)| row.task == task.id);
            let rows = (places.zip(paired))
                .map(|(index, &(row, _, base))| Candidate { index, row, base })
                .filter(|it| !it.row.control);
            let rows: Vec<_> = rows.collect();
            let race = is_race(run, task, &rows, warn);
            let order = |can_count: &dyn Fn(&str) -> bool| {
                PlayOrder::new(task, &plan.tasks[place], seed, |case| can_count(&case.id))
            };
            tasks.extend(monitored_task(run, task, rows, race, tests, order));
        }
    }
    for task in &mut tasks {
        for place in 0..task.rows.len() {
            for tally in totals.tallies(&task.rows[place].key) {
                let round = (tally.case_index, tally.round);
                task.finished(place, round, tally.score, &tally.metrics);
            }
        }
        // What is already decided is no news.
        task.report(&Listeners::default());
    }
    (run.rows.iter_mut()).for_each(|row| (row.stopped, row.sequence) = (None, None));
    run.order_seed = run.order_seed.or((!tasks.is_empty()).then_some(seed));
    Ok(tasks)
}

impl Candidate<'_> {
    fn stopped_sequence(&self) -> Option<&Sequence> {
        self.row.stopped.and(self.row.sequence.as_ref())
    }
}

/// Once a row of the task has stopped, the task goes on as it began.
fn is_race(run: &Run, task: &TaskRecord, rows: &[Candidate<'_>], warn: impl Fn(String)) -> bool {
    if let Some(sequence) = rows.iter().find_map(Candidate::stopped_sequence) {
        return sequence.race;
    }
    let is_asked = run.suite.race && rows.len() > 1;
    let needs_every_case = task.gate.detect.is_none() && rows.iter().any(|it| it.base.is_some());
    if is_asked && needs_every_case {
        warn(format!(
            "the task {} is not raced, since its gate needs every case; give the gate `detect`, or \
             add --no-baseline",
            task.id
        ));
    }
    is_asked && !needs_every_case
}

/// `None` when no row of the task may stop. `tests` is how many share the gate's `alpha`.
fn monitored_task(
    run: &Run,
    task: &TaskRecord,
    mut candidates: Vec<Candidate<'_>>,
    race: bool,
    tests: usize,
    order: impl Fn(&dyn Fn(&str) -> bool) -> PlayOrder,
) -> Option<MonitoredTask> {
    let is_gated = |it: &Candidate<'_>| task.gate.detect.is_some() && it.base.is_some();
    candidates.retain(|it| race || is_gated(it) || it.stopped_sequence().is_some());
    candidates.first()?;
    let bases: Vec<_> = (candidates.iter())
        .map(|it| it.base.map(|base| BaseValues::of(task, base)))
        .map(Option::unwrap_or_default)
        .collect();
    let order = order(&|case| race || bases.iter().any(|base| base.has(case)));

    // A stop rests on the plays as they were counted, faults included. In a race it rests on those
    // of the other rows too. Everything else is counted again from the finished episodes.
    let is_race_decided = race && candidates.iter().any(|it| it.stopped_sequence().is_some());
    let sequence = |(it, base): (&Candidate<'_>, &BaseValues)| {
        let kept = it.row.sequence.clone().filter(|_| is_race_decided);
        let undecided = kept.unwrap_or_else(|| Sequence {
            gate: task.gate.clone(),
            tests: if is_gated(it) { tests } else { 0 },
            race,
            planned: order.countable,
            ..Sequence::default()
        });
        (it.stopped_sequence().cloned()).unwrap_or_else(|| base.judged_anew(&undecided, task))
    };
    let sequences: Vec<_> = candidates.iter().zip(&bases).map(sequence).collect();
    let rows =
        (candidates.iter().zip(bases).zip(&sequences)).map(|((it, base), sequence)| MonitoredRow {
            index: it.index,
            key: key_of(it.row),
            metrics: sequence.metrics(),
            plays_to_end: it.row.stopped.is_none() && it.row.faults >= it.row.episodes_left(),
            base,
            planned: it.row.planned,
            allowed_faults: run.suite.allowed_faults(it.row.planned),
            ..MonitoredRow::default()
        });
    Some(MonitoredTask {
        rows: rows.collect(),
        monitor: Monitor::new(&task.metrics, sequences),
        order,
    })
}
