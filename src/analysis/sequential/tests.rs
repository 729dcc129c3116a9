use super::{Admission, Monitor, order_of_pass};
use crate::results::{Gate, Metric, Metrics, Play, Sequence, Stop};

pub fn score() -> Metric {
    Metric::bounded("score", 100.0)
}

/// A row that a gate with `detect: 10` judges.
pub fn sequence(planned: usize) -> Sequence {
    Sequence {
        gate: Gate {
            detect: Some(10.0),
            ..Gate::default()
        },
        tests: 1,
        planned,
        ..Sequence::default()
    }
}

pub fn play(case: usize, base: f64, base_plays: u32, new: Option<f64>) -> Play {
    let values = |value| Metrics::from_iter([("score", value)]);
    Play {
        case: case.to_string(),
        weight: 1.0,
        new: new.map(values),
        base: values(base),
        base_plays,
        ..Play::default()
    }
}

/// The stop and the counted plays of a row whose baseline scored `base` on each of 240 cases.
fn gate(metric: Metric, base: f64, new: impl Fn(usize) -> Option<f64>) -> (Option<Stop>, usize) {
    let plays = (0..240).map(|case| play(case, base, 4, new(case)));
    let record = Sequence {
        plays: plays.collect(),
        ..sequence(240)
    };
    let progress = Monitor::new(&[metric], vec![record]).progress(0);
    (progress.stop, progress.plays)
}

#[test]
fn an_unchanged_row_is_held_and_a_broken_one_regressed() {
    let (stop, plays) = gate(score(), 100.0, |_| Some(100.0));
    assert!(stop == Some(Stop::Held) && plays < 40, "{stop:?} {plays}");
    let (stop, plays) = gate(score(), 100.0, |_| Some(0.0));
    assert!(stop == Some(Stop::Regressed) && plays < 20, "{plays}");
}

#[test]
fn a_rise_is_the_drop_where_lower_is_better() {
    let stop = |new| gate(score().lower_is_better(), 50.0, |_| Some(new)).0;
    assert_eq!(stop(80.0), Some(Stop::Regressed));
    assert_eq!(stop(20.0), Some(Stop::Held));
}

#[test]
fn faults_that_could_hide_the_drop_give_neither_verdict() {
    let with_faults = |case| (case % 8 != 0).then_some(100.0);
    assert_eq!(gate(score(), 100.0, with_faults), (None, 240));
}

#[test]
fn a_drop_in_cases_of_little_weight_is_a_small_drop() {
    let plays = (0..240).map(|case| match case % 4 {
        0 => Play {
            weight: 0.02,
            ..play(case, 100.0, 4, Some(0.0))
        },
        _ => play(case, 100.0, 4, Some(100.0)),
    });
    let record = Sequence {
        plays: plays.collect(),
        ..sequence(240)
    };
    let monitor = Monitor::new(&[score()], vec![record]);
    assert_eq!(monitor.stop(0), Some(Stop::Held));
}

#[test]
fn one_heavy_case_does_not_hide_a_fall_in_all() {
    let plays = (0..40).map(|case| Play {
        weight: if case == 30 { 1.0 } else { 0.01 },
        ..play(case, 100.0, 1, Some(0.0))
    });
    let record = Sequence {
        plays: plays.collect(),
        ..sequence(40)
    };
    let monitor = Monitor::new(&[score()], vec![record]);
    assert_eq!(monitor.stop(0), Some(Stop::Regressed));
}

#[test]
fn playing_one_lucky_case_again_and_again_proves_no_drop() {
    let plays = (0..500).map(|pass| play(0, 100.0, 1, Some(f64::from(pass % 2) * 100.0)));
    let record = Sequence {
        plays: plays.collect(),
        ..sequence(500)
    };
    assert_eq!(Monitor::new(&[score()], vec![record]).stop(0), None);
}

#[test]
fn plays_count_in_the_drawn_order_and_few_start_ahead() {
    let mut monitor = Monitor::new(&[score()], vec![sequence(240)]);
    assert_eq!(monitor.admission(0, 20), Admission::Now);
    assert_eq!(monitor.admission(0, 60), Admission::Later);
    for position in (1..240).rev() {
        let new = if position < 60 { 100.0 } else { 0.0 };
        monitor.record(0, position, play(position, 100.0, 4, Some(new)));
    }
    assert_eq!(monitor.progress(0).plays, 0);
    monitor.record(0, 0, play(0, 100.0, 4, Some(100.0)));
    assert_eq!(monitor.stop(0), Some(Stop::Held));
    assert_eq!(monitor.admission(0, 0), Admission::Never);
    assert!(monitor.sequence(0).plays.len() < 60);
}

#[test]
fn a_race_ends_with_one_winner_and_faults_decide_nothing() {
    let stops = |scores: [Option<f64>; 3]| {
        let row = |new| Sequence {
            tests: 0,
            race: true,
            plays: (0..100).map(|case| play(case, 0.0, 0, new)).collect(),
            ..sequence(100)
        };
        let monitor = Monitor::new(&[score()], scores.map(row).to_vec());
        [0, 1, 2].map(|row| monitor.stop(row))
    };
    let [beaten, won] = [Stop::Beaten, Stop::Won].map(Some);
    assert_eq!(stops([10.0, 90.0, 50.0].map(Some)), [beaten, won, beaten]);
    assert_eq!(stops([10.0, 90.0, 90.0].map(Some)), [beaten, None, None]);
    assert_eq!(stops([None, Some(90.0), Some(50.0)]), [None, None, beaten]);
}

#[test]
fn an_order_has_every_case_once_in_each_pass() {
    let cases = |seed, pass| order_of_pass(seed, "t", 8, pass);
    assert_eq!(cases(1, 0), [7, 4, 1, 5, 3, 6, 2, 0]);
    assert_ne!(cases(1, 0), cases(2, 0));
    let mut second = cases(1, 1);
    assert_ne!(second, cases(1, 0));
    second.sort_unstable();
    assert_eq!(second, Vec::from_iter(0..8));
}
