//! The schedule, with policies and episodes that are plain values.

use std::sync::{Arc, Mutex};

use super::*;
use crate::base::locked;
use crate::play::Round;
use crate::results::{Episode, Stop};

/// Gives each row `cases` episodes, at most `ahead` beyond those that have ended.
#[derive(Default)]
struct Counting {
    cases: u32,
    ahead: u32,
    /// A row stops once so many of its episodes have ended.
    stop_after: Option<u32>,
    given: [u32; 3],
    ended: [u32; 3],
    faults: Arc<Mutex<Vec<Job>>>,
}

impl Policy for Counting {
    fn next(&mut self, row: RowIndex) -> Option<Job> {
        let case = self.given[row.0];
        if case >= self.cases.min(self.ended[row.0] + self.ahead) {
            return None;
        }
        self.given[row.0] += 1;
        Some(job(row.0, case))
    }

    fn ended(&mut self, row: RowIndex, ending: Ending<'_>) {
        self.ended[row.0] += 1;
        if let Ending::Faulted(job) = ending {
            locked(&self.faults).push(job);
        }
    }

    fn stop(&self, row: RowIndex) -> Option<Stop> {
        (self.ended[row.0] >= self.stop_after?).then_some(Stop::Held)
    }
}

fn job(row: usize, case: u32) -> Job {
    let round = Round {
        number: 1,
        color: None,
    };
    Job::new(RowIndex(row), case, round)
}

fn tally(case_index: u32) -> Tally {
    let line = include_str!("../../../tests/fixtures/ladder/episodes.jsonl")
        .lines()
        .next();
    let episode: Episode = serde_json::from_str(line.unwrap()).unwrap();
    let run = Run::read("tests/fixtures/ladder").unwrap();
    let task = run.suite.task(&episode.task).unwrap();
    let rules = crate::games::Registry::built_in().rules(task).unwrap();
    Tally {
        case_index,
        round: 1,
        ..Tally::of(rules.as_ref(), &episode)
    }
}

fn everything(cases: u32) -> Counting {
    Counting {
        cases,
        ahead: cases,
        ..Counting::default()
    }
}

/// `lane_of_rows` has each row's lane, and `lanes` the room of each.
fn schedule(policy: Counting, lane_of_rows: &[usize], lanes: &[usize]) -> Schedule<()> {
    let row = |lane: &usize| ScheduledRow::new(TaskIndex(0), *lane, policy.cases.into());
    let rows = lane_of_rows.iter().map(row).collect();
    Schedule::new(vec![Box::new(policy)], rows, lanes)
}

fn start_all(schedule: &mut Schedule<()>) -> Vec<Job> {
    let mut started = Vec::new();
    while let Some(&job) = schedule.startable().first() {
        schedule.start(job);
        started.push(job);
    }
    started
}

fn finish(schedule: &mut Schedule<()>, job: Job) {
    schedule.end(job, Some(Ending::Finished(&tally(job.case_index))));
}

fn wait(schedule: &mut Schedule<()>, job: Job, wait: Wait) {
    let episode = ();
    schedule.set_aside(Begun { job, episode, wait });
}

fn fault() -> Wait {
    Wait::Fault {
        message: "busy".to_owned(),
        retried_at: None,
    }
}

#[test]
fn rows_go_case_by_case_and_a_full_lane_holds_up_no_other() {
    let mut schedule = schedule(everything(3), &[0, 0, 1], &[3, 1]);
    let first = [job(0, 0), job(1, 0), job(2, 0), job(0, 1)];
    assert_eq!(start_all(&mut schedule), first);
    finish(&mut schedule, job(2, 0));
    assert_eq!(start_all(&mut schedule), [job(2, 1)]);
    finish(&mut schedule, job(0, 0));
    assert_eq!(start_all(&mut schedule), [job(1, 1)]);
}

#[test]
fn episodes_that_were_finished_before_count_and_are_passed_over() {
    let policy = Counting {
        ahead: 1,
        ..everything(5)
    };
    let mut schedule = schedule(policy, &[0], &[9]);
    for case in [2, 0] {
        schedule.add_finished(RowIndex(0), &tally(case));
    }
    assert_eq!(start_all(&mut schedule), [job(0, 1)]);
    finish(&mut schedule, job(0, 1));
    assert_eq!(start_all(&mut schedule), [job(0, 3)]);
}

#[test]
fn faults_are_tried_again_for_as_long_as_that_finishes_any() {
    let policy = everything(2);
    let heard = Arc::clone(&policy.faults);
    let mut schedule = schedule(policy, &[0], &[2]);
    for job in start_all(&mut schedule) {
        wait(&mut schedule, job, fault());
    }
    assert!(matches!(schedule.next_step(), NextStep::Retry(2)));
    schedule.wake();
    let [passing, lasting] = [(); 2].map(|()| schedule.take_woken().unwrap());
    finish(&mut schedule, passing.job);
    schedule.set_aside(lasting);
    assert!(matches!(schedule.next_step(), NextStep::Retry(1)));
    schedule.wake();
    let lasting = schedule.take_woken().unwrap();
    schedule.set_aside(lasting);
    let NextStep::GiveUp(faults) = schedule.next_step() else {
        panic!("a retry that finished nothing was followed by another");
    };
    assert_eq!(faults, [(job(0, 1), "busy".to_owned())]);
    assert_eq!(*locked(&heard), [job(0, 1)]);
    assert!(matches!(schedule.next_step(), NextStep::End));
}

#[test]
fn a_wave_takes_all_that_waits_whatever_the_room_and_comes_after_the_faults() {
    let mut schedule = schedule(everything(3), &[0], &[1]);
    for reason in [Wait::Batch, fault(), Wait::Batch] {
        let started = start_all(&mut schedule);
        wait(&mut schedule, started[0], reason);
    }
    assert!(matches!(schedule.next_step(), NextStep::Retry(1)));
    schedule.wake();
    let retried = schedule.take_woken().unwrap().job;
    wait(&mut schedule, retried, Wait::Batch);
    let NextStep::SendWave(jobs) = schedule.next_step() else {
        panic!("no wave is sent");
    };
    assert_eq!(jobs, [job(0, 0), job(0, 2), job(0, 1)]);
    schedule.wake();
    assert!(schedule.take_woken().is_some() && schedule.take_woken().is_none());
}

#[test]
fn a_stopped_row_starts_nothing_and_its_waiting_episodes_are_dropped() {
    let policy = Counting {
        stop_after: Some(1),
        ..everything(9)
    };
    let mut schedule = schedule(policy, &[0], &[3]);
    let started = start_all(&mut schedule);
    wait(&mut schedule, started[1], Wait::Batch);
    wait(&mut schedule, started[2], fault());
    finish(&mut schedule, started[0]);
    assert_eq!(start_all(&mut schedule), []);
    assert!(matches!(schedule.next_step(), NextStep::End));
}
