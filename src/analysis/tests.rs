use super::fixtures::{pooled, run_of};
use super::*;
use crate::base::Digest;
use crate::results::{Baseline, Metric, ModelOpponent, Run, Rung, Shard, Status};

fn scored(tasks: &[Vec<f64>]) -> Run {
    run_of(&Metric::bounded("score", 100.0), tasks)
}

/// `right` cases of `cases` score 100.
fn passes(right: usize, cases: usize) -> Vec<f64> {
    (0..cases)
        .map(|case| 100.0 * f64::from(case < right))
        .collect()
}

fn verdicts(base: &Run, new: &Run) -> Vec<Verdict> {
    let rows = compare(base, new, false).rows;
    rows.iter().map(|row| row.finding.verdict).collect()
}

fn finding(base: &Run, new: &Run) -> Finding {
    compare(base, new, false).rows.remove(0).finding
}

fn as_control(mut run: Run) -> Run {
    (run.rows[0].control, run.rows[0].prompt) = (true, None);
    run
}

/// Each case is an opening, played with both colours.
fn as_match(mut run: Run) -> Run {
    run.suite.tasks[0].metrics.push(Metric::of_row("wins"));
    run.rows[0].cases.iter_mut().for_each(|it| it.rounds = 2);
    run
}

#[test]
fn a_verdict_needs_significance_and_size() {
    for (before, after, cases, verdict) in [
        (20, 15, 20, Verdict::Regressed),
        (15, 20, 20, Verdict::Improved),
        (20, 16, 20, Verdict::Inconclusive),
        (3, 3, 4, Verdict::Same),
        (900, 890, 1000, Verdict::Same),
        (100, 95, 100, Verdict::Inconclusive),
    ] {
        let [base, new] = [before, after].map(|right| scored(&[passes(right, cases)]));
        assert_eq!(
            verdicts(&base, &new),
            [verdict],
            "{before} to {after} of {cases}"
        );
    }
}

#[test]
fn an_inconclusive_row_says_what_it_could_have_shown_and_fails_only_when_strict() {
    let [base, new] = [20, 19].map(|right| scored(&[passes(right, 20)]));
    assert_eq!(finding(&base, &new).detectable, Some(25.0));
    assert!(compare(&base, &new, false).passed && !compare(&base, &new, true).passed);
    for (before, after, cases) in [(4, 0, 4), (2, 1, 20)] {
        let [base, new] = [before, after].map(|right| scored(&[passes(right, cases)]));
        assert_eq!(finding(&base, &new).detectable, None);
    }
}

#[test]
fn a_rise_is_a_regression_where_lower_is_better() {
    let metric = Metric::bounded("score", 100.0).lower_is_better();
    let [base, new] = [0, 10].map(|right| run_of(&metric, &[passes(right, 20)]));
    let found = finding(&base, &new);
    assert_eq!(
        (found.verdict, found.difference),
        (Verdict::Regressed, Some(50.0))
    );
    assert_eq!(found.p, Some(1.0 / 1024.0));
}

#[test]
fn the_margin_of_an_unbounded_metric_is_a_share_of_its_mean() {
    let metric = Metric::unbounded("score", Some(1000.0));
    let [base, new] = [40.0, 37.0].map(|score| run_of(&metric, &[vec![score; 30]]));
    let found = finding(&base, &new);
    assert_eq!(
        (found.verdict, found.margin),
        (Verdict::Regressed, Some(2.0))
    );
}

#[test]
fn other_rows_share_alpha_unless_they_are_controls_or_too_small() {
    let with = |other: Vec<f64>| [20, 15].map(|right| scored(&[other.clone(), passes(right, 20)]));
    let [base, new] = with(passes(9, 20));
    assert_eq!(verdicts(&base, &new)[1], Verdict::Inconclusive);
    assert_eq!(
        verdicts(&as_control(base), &as_control(new))[1],
        Verdict::Regressed
    );
    let [base, new] = with(passes(2, 4));
    assert_eq!(verdicts(&base, &new)[1], Verdict::Regressed);
}

#[test]
fn cases_played_alike_each_count_in_the_test() {
    let alike = |mut run: Run| {
        run.rows[0]
            .cases
            .iter_mut()
            .for_each(|case| case.play = Digest::default());
        run
    };
    let [base, new] = [10, 0].map(|right| scored(&[passes(right, 10)]));
    let new = alike(new);
    assert_eq!(verdicts(&base, &new), [Verdict::Regressed]);
    let found = finding(&alike(base), &new);
    assert_eq!(
        (found.verdict, found.distinct, found.p),
        (Verdict::Regressed, 1, Some(1.0 / 1024.0))
    );
}

#[test]
fn a_difference_is_weighted_and_uses_only_shared_cases() {
    let base = scored(&[vec![100.0, 100.0, 0.0]]);
    let mut new = scored(&[vec![0.0, 100.0]]);
    new.rows[0].cases[0].weight = 3.0;
    let found = finding(&base, &new);
    assert_eq!(
        (found.cases, found.base, found.difference),
        (2, Some(100.0), Some(-75.0))
    );
}

#[test]
fn an_opening_played_with_one_colour_is_not_paired_with_both() {
    let base = as_match(scored(&[passes(3, 3)]));
    let mut new = base.clone();
    (new.rows[0].cases[2].rounds, new.rows[0].cases[2].score) = (1, 0.0);
    assert_eq!(
        (finding(&base, &new).cases, verdicts(&base, &new)[0]),
        (2, Verdict::Same)
    );
}

#[test]
fn a_chosen_pair_is_kept_when_a_ladder_comes_before_it() {
    let mut run = scored(&[passes(5, 10), passes(5, 10)]);
    run.suite.tasks[0].rungs.push(Rung {
        name: "random".to_owned(),
        rating: 0,
    });
    let mut baseline = Baseline::of(&run);
    let choice = Choice {
        player: Some("m".to_owned()),
        prompt: None,
    };
    keep_chosen_pairs(&mut baseline, &mut run, [Choice::default(), choice]);
    let rows = Comparison::against(&baseline, &run, false).rows;
    let found: Vec<_> = rows
        .iter()
        .map(|it| (&*it.task, it.finding.verdict))
        .collect();
    assert_eq!(found, [("task-1", Verdict::Same)]);
}

#[test]
fn changed_conditions_are_named() {
    let base = scored(&[passes(5, 10)]);
    let cause = |change: fn(&mut Run)| {
        let mut new = base.clone();
        change(&mut new);
        let comparison = compare(&base, &new, false);
        assert_eq!(comparison.rows[0].finding.verdict, Verdict::Incomparable);
        assert!(!comparison.passed);
        comparison.rows[0].reason.clone().unwrap()
    };
    assert_eq!(cause(|run| run.suite.seed = 7), "`seed` was 0 and is 7");
    assert!(cause(|run| run.suite.tasks[0].revision = 2).contains("revision was 0 and is 2"));
    assert!(cause(|run| run.suite.tasks[0].attempts = 2).contains("`attempts`"));
    assert!(cause(|run| run.rows[0].cases[3].hash = Digest::of(["x"])).contains("such as `3`"));
    assert!(
        cause(|run| run.rows[0]
            .cases
            .iter_mut()
            .for_each(|case| case.case += "x"))
        .contains("shares no case")
    );
}

#[test]
fn a_control_that_changed_at_all_fails_a_strict_gate_unless_it_is_on_a_clock() {
    let [base, mut new] = [1000, 999].map(|right| as_control(scored(&[passes(right, 1000)])));
    assert_eq!(verdicts(&base, &new), [Verdict::Same]);
    assert!(compare(&base, &new, false).passed && !compare(&base, &new, true).passed);
    new.suite.tasks[0].timed = true;
    assert!(compare(&base, &new, true).passed);
}

#[test]
fn a_part_of_a_run_never_passes_and_is_never_ranked() {
    let whole = scored(&[passes(5, 10)]);
    let (mut shard, mut incomplete) = (whole.clone(), whole.clone());
    shard.shard = Some(Shard { index: 1, count: 2 });
    incomplete.status = Status::Incomplete;
    for part in [shard, incomplete] {
        assert!(!compare(&whole, &part, false).passed && !compare(&part, &whole, false).passed);
        let board = leaderboard([&part]);
        assert_eq!((board.tables.len(), board.warnings.len()), (0, 1));
    }
}

fn played(player: &str, right: usize, started: &str) -> Run {
    let mut run = scored(&[passes(right, 10)]);
    run.rows[0].player = player.to_owned();
    (run.started, run.id) = (started.to_owned(), format!("{right}"));
    run
}

#[test]
fn a_leaderboard_takes_the_latest_run_and_equal_scores_share_a_rank() {
    let runs = [
        played("a", 2, "2026-01-01T10:00:00.5Z"),
        played("a", 9, "2026-01-01T10:00:00Z"),
        played("b", 5, "2025-01-01T10:00:00Z"),
        played("c", 5, "2025-01-01T10:00:00Z"),
    ];
    let board = leaderboard(&runs);
    let rows: Vec<_> = (board.tables[0].rows.iter())
        .map(|row| {
            (
                &*row.player,
                row.rank.unwrap(),
                row.score.unwrap(),
                row.runs,
            )
        })
        .collect();
    assert_eq!(
        rows,
        [("b", 1, 50.0, 1), ("c", 1, 50.0, 1), ("a", 3, 20.0, 2)]
    );
}

#[test]
fn only_models_that_matches_link_are_rated_together() {
    let runs = [("a", "b", 9), ("b", "c", 9), ("x", "y", 5), ("z", "z", 5)].map(
        |(player, opponent, wins)| {
            let mut run = played(player, wins, "");
            run.suite.tasks[0].opponent = Some(ModelOpponent {
                model: opponent.to_owned(),
                prompt: Some("p".to_owned()),
            });
            run
        },
    );
    let groups: Vec<String> = (leaderboard(&runs).ratings.iter())
        .map(|group| {
            group
                .rows
                .iter()
                .map(|row| format!("{}{} ", row.player, row.cases))
                .collect()
        })
        .collect();
    assert_eq!(groups, ["a10 b20 c10 ", "x10 y10 "]);
}

#[test]
fn a_game_that_two_runs_share_counts_once_in_the_ratings() {
    let match_of = |cases: usize| {
        let mut run = scored(&[passes(5, cases)]);
        run.suite.tasks[0].cases_hash = Digest::of([cases.to_string()]);
        run.suite.tasks[0].opponent = Some(ModelOpponent {
            model: "other".to_owned(),
            prompt: Some("p".to_owned()),
        });
        run
    };
    let ratings = &leaderboard(&[match_of(5), match_of(10)]).ratings[0].rows;
    assert_eq!((ratings[0].rating, ratings[0].cases), (1500.0, 10));
}

/// The run without these cases, each of whose rounds met a fault.
fn with_faults(mut run: Run, lost: std::ops::Range<usize>) -> Run {
    let row = &mut run.rows[0];
    row.planned = row.cases.iter().map(|case| u64::from(case.rounds)).sum();
    row.faults = row.cases.drain(lost).map(|it| u64::from(it.rounds)).sum();
    run
}

#[test]
fn a_row_with_faults_keeps_only_a_verdict_that_its_worst_case_shares() {
    use Verdict::*;
    for (before, lost_before, after, lost_after, worst, verdict) in [
        (60, 0..0, 60, 54..60, Regressed, Inconclusive),
        (54, 0..0, 54, 54..60, Same, Same),
        (60, 0..0, 30, 0..6, Regressed, Regressed),
        (54, 0..0, 60, 0..6, Inconclusive, Inconclusive),
        (60, 54..60, 60, 0..0, Same, Same),
        (60, 54..60, 54, 0..0, Regressed, Inconclusive),
        (60, 54..60, 60, 54..60, Regressed, Inconclusive),
    ] {
        let base = with_faults(scored(&[passes(before, 60)]), lost_before);
        let new = with_faults(scored(&[passes(after, 60)]), lost_after);
        let found = finding(&base, &new);
        let verdicts = (found.worst_case.unwrap().verdict, found.verdict);
        assert_eq!(verdicts, (worst, verdict), "{found:?}");
    }
}

#[test]
fn a_lost_game_of_an_opening_counts_as_a_loss_in_the_worst_case() {
    let mut base = as_match(scored(&[passes(10, 10)]));
    base.rows[0].planned = 20;
    let mut new = base.clone();
    new.rows[0].cases[..4]
        .iter_mut()
        .for_each(|it| it.rounds = 1);
    new.rows[0].faults = 4;
    let found = finding(&base, &new);
    assert_eq!((found.cases, found.verdict), (6, Verdict::Inconclusive));
    assert_eq!(found.worst_case.unwrap().new, Some(80.0));
}

#[test]
fn the_worst_case_is_a_rise_where_lower_is_better() {
    let metric = Metric::bounded("score", 100.0).lower_is_better();
    let base = run_of(&metric, &[passes(0, 20)]);
    let worst = finding(&base, &with_faults(base.clone(), 0..5))
        .worst_case
        .unwrap();
    assert_eq!((worst.verdict, worst.new), (Verdict::Regressed, Some(25.0)));
}

#[test]
fn a_pooled_case_has_the_mean_and_the_plays_of_all_its_runs() {
    let runs = [100.0, 0.0, 50.0].map(|score| scored(&[vec![score]]));
    for (run, rounds) in [(pooled(&runs), 3), (pooled(&runs.clone().map(as_match)), 2)] {
        let (task, case) = (&run.suite.tasks[0], &run.rows[0].cases[0]);
        assert_eq!(
            (case.score, case.rounds, case.play_count(task)),
            (50.0, rounds, 3)
        );
        assert_eq!(case.values(task, &task.metrics[0]), [100.0, 0.0, 50.0]);
    }
}

#[test]
fn a_case_that_a_pooled_baseline_sometimes_fails_is_no_evidence_of_a_drop() {
    // Each case fails on one night in four.
    let night = |number: usize| {
        let score = |case: usize| 100.0 * f64::from(case % 4 != number);
        scored(&[(0..24).map(score).collect()])
    };
    let base = pooled(&[0, 1, 2, 3].map(night));
    assert_ne!(verdicts(&base, &night(0)), [Verdict::Regressed]);
    // Three cases that never failed in four plays are enough, where one play would need five.
    let steady = pooled(&[(); 4].map(|()| scored(&[passes(20, 20)])));
    let found = finding(&steady, &scored(&[passes(17, 20)]));
    assert_eq!(found.verdict, Verdict::Regressed);
    assert!((0.008..0.012).contains(&found.p.unwrap()), "{found:?}");
}

#[test]
fn repeats_of_which_only_the_mean_was_kept_are_taken_as_far_apart() {
    let mut run = scored(&[vec![62.5]]);
    run.rows[0].cases[0].rounds = 4;
    let task = &run.suite.tasks[0];
    let values = run.rows[0].cases[0].values(task, &task.metrics[0]);
    assert_eq!(values, [100.0, 100.0, 50.0, 0.0]);
}
