use super::*;
use crate::analysis::interval::{self, Weighted};
use crate::analysis::{Verdict, leaderboard};
use crate::base::{Digest, Rng, Seed};
use crate::results::{CaseResult, IntervalMethod, Metric, Shard, Status, Stop};

const PLAYERS: [&str; 3] = ["m", "random", "engine"];

fn percent() -> Metric {
    Metric::bounded("score", 100.0)
}

/// Adds a task in which the `PLAYERS` have these scores.
fn add_task(run: &mut Run, metric: Metric, scores: [Vec<f64>; 3]) {
    let id = format!("t{}", run.suite.tasks.len());
    let cases = scores[0].len();
    for (player, scores) in PLAYERS.into_iter().zip(scores) {
        let case = |(number, &score): (usize, &f64)| CaseResult {
            case: number.to_string(),
            rounds: 1,
            weight: 1.0,
            score,
            ..CaseResult::default()
        };
        let cases: Vec<CaseResult> = scores.iter().enumerate().map(case).collect();
        let values: Vec<_> = (cases.iter().filter_map(|it| Weighted::of(it, "score"))).collect();
        let score = interval::mean_of(&cases, "score");
        run.rows.push(Row {
            task: id.clone(),
            player: player.to_owned(),
            control: player != "m",
            prompt: (player == "m").then(|| "p".to_owned()),
            planned: cases.len() as u64,
            episodes: cases.len() as u64,
            score,
            interval: interval::around(score.unwrap(), &values, &metric, IntervalMethod::OwnSpread),
            cases,
            ..Row::default()
        });
    }
    run.suite.tasks.push(TaskRecord {
        cases_hash: Digest::of([&id]),
        id,
        prompts: vec!["p".to_owned()],
        metrics: vec![metric],
        cases,
        ..TaskRecord::default()
    });
}

/// A run of ten cases a task, in each of which the `PLAYERS` have one score.
fn run_of(tasks: &[[f64; 3]]) -> Run {
    let mut run = Run {
        status: Status::Complete,
        ..Run::default()
    };
    for scores in tasks {
        add_task(&mut run, percent(), scores.map(|score| vec![score; 10]));
    }
    run
}

/// The model is at 50 on the first task's scale, and at -25 on the second's.
fn two_tasks() -> Run {
    run_of(&[[50.0, 20.0, 80.0], [0.0, 20.0, 100.0]])
}

fn scores(run: &Run) -> Vec<f64> {
    overall(run).scores.iter().map(|it| it.score).collect()
}

#[track_caller]
fn assert_notes(notes: &[String], text: &str) {
    assert!(notes.iter().any(|note| note.contains(text)), "{notes:?}");
}

#[test]
fn tasks_count_by_weight_between_their_controls() {
    let mut run = two_tasks();
    assert_eq!(scores(&run), [12.5]);
    run.suite.tasks[0].weight = Some(3.0);
    assert_eq!(scores(&run), [31.25]);
    run.suite.tasks[0].weight = Some(0.0);
    assert_eq!(scores(&run), [-25.0]);
    assert_notes(&overall(&run).notes, "leaves out t0, where the weight is 0");
}

#[test]
fn greedy_is_shown_for_scale_once_it_has_every_task() {
    let mut run = two_tasks();
    let greedy_in = |task: usize, run: &Run| Row {
        player: "greedy".to_owned(),
        score: Some(80.0),
        ..run.rows[3 * task + 1].clone()
    };
    run.rows.push(greedy_in(0, &run));
    assert_eq!(overall(&run).greedy, None);
    run.rows.push(greedy_in(1, &run));
    let greedy = overall(&run).greedy;
    assert_eq!(greedy.as_ref().map(|it| it.score), Some(87.5));
    assert_eq!(scores(&run), [12.5]);
    assert_eq!(leaderboard([&run]).overall_groups[0].greedy, greedy);
}

#[test]
fn a_task_without_a_scale_is_left_out_and_named() {
    let mut run = run_of(&[
        [50.0, 20.0, 80.0],
        [0.0, 30.0, 30.0],
        [0.0, 60.0, 40.0],
        [1.0, 0.0, 9.0],
    ]);
    run.rows.pop();
    let found = overall(&run);
    assert_eq!((scores(&run), found.tasks), (vec![50.0], vec!["t0".into()]));
    assert_notes(&found.notes, "t1, t2, where `engine` scored no more");
    assert_notes(
        &found.notes,
        "t3, where `random` and `engine` did not both play",
    );

    run.rows.retain(|row| !row.control);
    assert!(scores(&run).is_empty());
    assert_notes(
        &overall(&run).notes,
        "There is no overall score, since in t0",
    );
}

#[test]
fn only_a_whole_suite_gives_a_score() {
    let refused = |change: fn(&mut Run), reason: &str| {
        let mut run = two_tasks();
        change(&mut run);
        assert!(scores(&run).is_empty(), "{reason}");
        assert_notes(&overall(&run).notes, reason);
    };
    refused(
        |run| run.rows[3].stopped = Some(Stop::Held),
        "t1 stopped early",
    );
    refused(
        |run| run.rows[3].planned = 11,
        "for m, since t1 is unfinished",
    );
    refused(
        |run| run.rows[2].planned = 11,
        "until the controls have finished",
    );
    refused(|run| run.suite.narrowing.tasks = true, "--task");
    refused(
        |run| run.shard = Some(Shard { index: 1, count: 2 }),
        "evalrun merge",
    );
}

#[test]
fn excused_faults_keep_the_score_and_say_what_they_may_hide() {
    let mut run = two_tasks();
    (run.rows[0].planned, run.rows[0].faults) = (20, 10);
    run.suite.tasks[0].cases = 20;
    assert!(scores(&run).is_empty());
    run.suite.max_fault_rate = 0.5;
    assert_eq!(scores(&run), [12.5]);
    assert_notes(&overall(&run).notes, "as low as -8.3");
}

#[test]
fn the_first_prompt_counts_and_not_the_best() {
    let mut run = two_tasks();
    run.suite.tasks[0].prompts.push("better".to_owned());
    run.rows.push(Row {
        prompt: Some("better".to_owned()),
        score: Some(80.0),
        ..run.rows[0].clone()
    });
    assert_eq!(scores(&run), [12.5]);
    assert_eq!(leaderboard([&run]).overall.len(), 1);
}

#[test]
fn the_same_cases_twice_are_no_more_evidence() {
    let ends = |run: &Run| overall(run).scores[0].interval.unwrap();
    let (once, mut twice) = (
        run_of(&[[50.0, 0.0, 100.0]]),
        run_of(&[[50.0, 0.0, 100.0]; 2]),
    );
    let margin = |run: &Run| 50.0 - ends(run)[0];
    assert!((margin(&once) / margin(&twice) - std::f64::consts::SQRT_2).abs() < 1e-9);
    twice.suite.tasks[1].cases_hash = twice.suite.tasks[0].cases_hash;
    assert_eq!(ends(&twice), ends(&once));
}

#[test]
fn a_leaderboard_joins_a_models_runs_and_keeps_suites_apart() {
    let part = |player: &str, task: usize| {
        let mut run = two_tasks();
        run.id = format!("{player}{task}");
        run.suite.narrowing.tasks = true;
        run.suite.tasks = vec![run.suite.tasks.remove(task)];
        run.rows = vec![run.rows.remove(3 * task)];
        (run.rows[0].player, run.rows[0].score) = (player.to_owned(), Some(20.0));
        run
    };
    let mut other_seed = run_of(&[[80.0, 20.0, 80.0]]);
    other_seed.suite.seed = 2;
    let runs = [
        two_tasks(),
        part("n", 0),
        part("n", 1),
        part("o", 0),
        other_seed,
    ];
    let board = leaderboard(&runs);
    let ranked = (board.overall.iter()).map(|it| (it.group, it.rank, &*it.label, it.overall.score));
    assert_eq!(
        Vec::from_iter(ranked),
        [(0, 1, "m", 12.5), (0, 2, "n", 0.0), (1, 1, "m", 100.0)]
    );
    assert_eq!(board.overall[0].overall, overall(&runs[0]).scores[0]);
    assert_notes(
        &board.overall_groups[0].notes,
        "for o, since no whole result covers t1",
    );
}

/// Scores of one kind, from a case's difficulty in 0..1 and a player's true mean in 0..100.
type Draw = fn(f64, f64) -> f64;

/// Passed or failed, spread over the range, and with a long tail as in Life.
const KINDS: [Draw; 3] = [
    |hard, mean| if 100.0 * hard < mean { 100.0 } else { 0.0 },
    |hard, mean| 100.0 * (1.0 - hard).powf(100.0 / mean - 1.0),
    |hard, mean| -mean * hard.max(1e-12).ln(),
];

/// How often the interval holds the truth, for suites of these kinds of task with `cases` each.
fn coverage(kinds: &[usize], cases: usize, level: f64, rng: &mut Rng) -> f64 {
    const TRIALS: u32 = 200;
    let (random, engine) = (10.0, 90.0);
    let means = [random + (engine - random) * level / 100.0, random, engine];
    let covered = (0..TRIALS).filter(|trial| {
        let mut run = Run::default();
        for &kind in kinds {
            // In every other trial, a case that is hard for one player is hard for all.
            let shared: Vec<f64> = (0..cases).map(|_| rng.unit()).collect();
            let scores = means.map(|mean| {
                let hard = (shared.iter()).map(|it| if trial % 2 == 0 { *it } else { rng.unit() });
                hard.map(|hard| KINDS[kind](hard, mean)).collect()
            });
            let metric = match kind {
                2 => Metric::unbounded("score", Some(1e4)),
                _ => percent(),
            };
            add_task(&mut run, metric, scores);
        }
        let interval = overall(&run).scores.first().and_then(|it| it.interval);
        interval.is_some_and(|[low, high]| (low..=high).contains(&level))
    });
    covered.count() as f64 / f64::from(TRIALS)
}

#[test]
fn the_interval_covers_the_truth() {
    let mut rng = Seed::new(1).rng();
    for kinds in [&[0][..], &[2], &[0, 0, 0], &[0, 0, 1, 2]] {
        for cases in [10, 50] {
            let shares = [0.0, 50.0, 100.0].map(|level| coverage(kinds, cases, level, &mut rng));
            println!("{kinds:?}, {cases} cases: {shares:?}");
            assert!(
                shares.iter().all(|share| *share >= 0.9),
                "{kinds:?}, {cases}: {shares:?}"
            );
            assert!(
                shares.iter().sum::<f64>() / 3.0 >= 0.94,
                "{kinds:?}, {cases}: {shares:?}"
            );
        }
    }
}

#[test]
fn a_prompt_counts_in_place_of_the_first_only_if_it_is_proved_better() {
    let with_second_prompt = |improved_cases: usize| {
        let mut run = run_of(&[[50.0, 0.0, 100.0]]);
        run.suite.tasks[0].prompts.push("q".to_owned());
        for row in &mut run.rows {
            for (place, case) in row.cases.iter_mut().enumerate() {
                case.case = place.to_string();
            }
        }
        let mut second = run.rows[0].clone();
        second.prompt = Some("q".to_owned());
        for case in &mut second.cases[..improved_cases] {
            case.score = 80.0;
        }
        second.score = interval::mean_of(&second.cases, "score");
        run.rows.insert(1, second);
        run
    };
    assert_eq!(scores(&with_second_prompt(2)), [50.0]);
    let run = with_second_prompt(10);
    assert_eq!(scores(&run), [80.0]);
    assert_notes(&overall(&run).notes, "m counts with its winner, q");
    assert_eq!(
        leaderboard([&run]).overall[0].overall,
        overall(&run).scores[0]
    );
    assert_eq!(overall_of_first_prompts(&run).scores[0].score, 50.0);
}

/// A run of two tasks of 30 cases, in which the models `m` and `n` have these true means.
fn two_models(means: [f64; 2], rng: &mut Rng) -> Run {
    let [mut run, mut other] = means.map(|mean| {
        let mut run = Run::default();
        for draw in &KINDS[..2] {
            let model = (0..30).map(|_| draw(rng.unit(), mean)).collect();
            add_task(&mut run, percent(), [model, vec![0.0; 30], vec![100.0; 30]]);
        }
        run
    });
    other.rows.retain(|row| !row.control);
    for row in &mut other.rows {
        row.player = "n".to_owned();
    }
    run.rows.append(&mut other.rows);
    run
}

#[test]
fn a_lead_in_the_overall_score_is_proved_when_it_is_real_and_seldom_else() {
    let mut rng = Seed::new(2).rng();
    let [false_winners, true_winners] = [50.0, 80.0].map(|mean| {
        let has_winner = |_: &u32| {
            let run = two_models([50.0, mean], &mut rng);
            let (verdicts, conclusion) = verdicts::between_models(&run).unwrap();
            let is_proved = verdicts[0].finding.verdict == Verdict::Improved;
            assert_eq!(conclusion.winner.is_some(), is_proved);
            is_proved
        };
        (0..200).filter(has_winner).count()
    });
    println!("of 200: {false_winners} false and {true_winners} true winners");
    assert!(false_winners <= 10 && true_winners >= 180);
}
