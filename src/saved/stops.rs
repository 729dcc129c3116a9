//! Checks a saved run's early stops against its episodes.

use std::collections::HashMap;

use crate::analysis::{Monitor, episode_values, order_of_pass, play_values};
use crate::play::Tally;
use crate::results::{Metrics, Play, Row, Run, Sequence, Stop, TaskRecord};
use crate::run::{Totals, key_of};

const TOLERANCE: f64 = 1e-9;

/// What is wrong with the rows' `sequence` and `stopped`. The baseline's values are taken from the
/// record, so no baseline file is needed.
pub fn sequence_problems(run: &Run, totals: &Totals) -> Vec<String> {
    let mut problems = Vec::new();
    let mut add = |row: &Row, problem: String| {
        problems.push(format!("{}: {problem}", row.label()));
    };
    for task in &run.suite.tasks {
        let rows = || run.rows.iter().filter(|row| row.task == task.id);
        let sequences = rows().filter_map(|row| row.sequence.clone());
        let monitor = Monitor::new(&task.metrics, sequences.collect());
        let mut places = 0..;
        for row in rows() {
            let place = row.sequence.as_ref().and_then(|_| places.next());
            let is_proved = |stop: Stop| match stop {
                Stop::Held | Stop::Regressed | Stop::Beaten | Stop::Won => {
                    place.and_then(|place| monitor.stop(place)) == Some(stop)
                }
            };
            if let Some(stopped) = row.stopped.filter(|stop| !is_proved(*stop)) {
                add(row, format!("its plays do not prove `stopped: {stopped}`"));
            }
            let Some(sequence) = &row.sequence else {
                continue;
            };
            let proved = place.and_then(|place| monitor.race_result(place));
            if let Some(result) = sequence.race_result.filter(|it| Some(*it) != proved) {
                let problem = format!("its plays do not prove `race_result: {result}`");
                add(row, problem);
            }
            let problem = wrong_play(sequence, totals.tallies(&key_of(row)))
                .or_else(|| play_out_of_order(run, task, &sequence.plays));
            problem.into_iter().for_each(|problem| add(row, problem));
        }
    }
    problems
}

fn wrong_play(sequence: &Sequence, tallies: &[Tally]) -> Option<String> {
    let gated = &sequence.metrics();
    let by_round: HashMap<_, _> = (tallies.iter())
        .map(|tally| ((tally.case_index, tally.round), tally))
        .collect();
    let worked_out = |play: &Play| {
        let of_round = |round: &u32| {
            let tally = by_round.get(&(play.case_index, *round))?;
            (tally.case == play.case).then(|| episode_values(gated, tally))
        };
        let rounds: Option<Vec<_>> = play.rounds.iter().map(of_round).collect();
        Some(play_values(gated, &rounds?))
    };
    let are_equal = |a: &Metrics, b: &Metrics| {
        gated.iter().all(|name| match (a.get(name), b.get(name)) {
            (Some(a), Some(b)) => (a - b).abs() <= TOLERANCE,
            (a, b) => a == b,
        })
    };
    // A play that met a fault may have been finished after it was counted.
    let is_wrong = |play: &&Play| {
        (play.new.as_ref())
            .is_some_and(|new| !worked_out(play).is_some_and(|it| are_equal(new, &it)))
    };
    let play = sequence.plays.iter().find(is_wrong)?;
    Some(format!(
        "a play of the case {} in `sequence` differs from its episodes",
        play.case
    ))
}

/// Cases that the baseline lacks are left out of a sequence, so gaps are allowed.
fn play_out_of_order(run: &Run, task: &TaskRecord, plays: &[Play]) -> Option<String> {
    let Some(seed) = run
        .order_seed
        .filter(|_| task.cases <= crate::play::MAX_EPISODES as usize)
    else {
        return Some("it has a `sequence`, and the run has no `order_seed`".to_owned());
    };
    let mut last_rounds = HashMap::new();
    let (mut pass, mut order) = (0, order_of_pass(seed, &task.id, task.cases, 0).into_iter());
    let is_out_of_order = |play: &&Play| {
        let (earlier_plays, last_round) = last_rounds.entry(play.case_index).or_insert((0, 0));
        if *earlier_plays > pass {
            pass = *earlier_plays;
            order = order_of_pass(seed, &task.id, task.cases, pass).into_iter();
        }
        let is_next = *earlier_plays == pass
            && play.rounds.first().is_some_and(|first| first > last_round)
            && order.any(|index| index == play.case_index);
        (*earlier_plays, *last_round) = (pass + 1, play.rounds.last().copied().unwrap_or(0));
        !is_next
    };
    let play = plays.iter().find(is_out_of_order)?;
    Some(format!(
        "the case {} is not where `order_seed` puts it in `sequence`",
        play.case
    ))
}
