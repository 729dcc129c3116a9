//! The sequential gate and the race.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::gate_lab::{page_data, squeezed};
use crate::support::scripts::{gomoku_suite, point, scrambled, start, wait_until};
use crate::support::{Endpoint, Project, Ran, Received, Response};

/// Enough for a gate that detects a drop of 30 to stop early: an unchanged model is held after ten.
const CASES: usize = 40;
/// The size at which the manual counts requests.
const FULL_SIZE: usize = 240;

type Script = Arc<dyn Fn(usize, &Received) -> Response + Send + Sync>;

/// Chess positions, whose prompt is the position's number.
struct Lab {
    project: Project,
    endpoint: Endpoint,
    script: Arc<Mutex<Script>>,
    seen: AtomicUsize,
}

/// The keys of a sequential gate that detects a drop of so many points.
fn detecting(points: u32) -> String {
    format!("models: [m]\nbaseline: base.json\ngate: {{ detect: {points} }}")
}

fn answer(is_right: bool) -> Response {
    Response::reply(if is_right { "Move: a2a4" } else { "Move: a2a3" })
}

fn unit(from: impl std::hash::Hash) -> f64 {
    (scrambled(from) >> 11) as f64 / (1u64 << 53) as f64
}

/// Each case's chance of a right answer. Difficulties have a standard deviation of 2 in logits.
fn chances(mean: f64) -> Vec<f64> {
    let difficulty = |case: usize| {
        let angle = std::f64::consts::TAU * unit((case, "angle"));
        2.0 * (-2.0 * (1.0 - unit(case)).ln()).sqrt() * angle.cos()
    };
    let at =
        |skill: f64| (0..FULL_SIZE).map(move |it| 1.0 / (1.0 + (difficulty(it) - skill).exp()));
    let skills = Vec::from_iter((-800..800).map(|hundredths| f64::from(hundredths) / 100.0));
    let falls_short = |skill: &f64| at(*skill).sum::<f64>() < mean / 100.0 * FULL_SIZE as f64;
    at(skills[skills.partition_point(falls_short)]).collect()
}

impl Lab {
    fn new(cases: usize, suite: &str, task: &str) -> Self {
        let script: Arc<Mutex<Script>> = Arc::new(Mutex::new(Arc::new(|_, _| answer(true))));
        let shared = script.clone();
        let endpoint = Endpoint::scripted(move |request| {
            let prompt = request.prompt();
            let number = prompt.split_whitespace().last().unwrap();
            let script = shared.lock().unwrap().clone();
            script(number.parse::<usize>().unwrap() - 1, request)
        });
        // The number of the move tells the positions apart.
        let line = |case| {
            format!("k7/8/8/8/8/8/P7/7K w - - bm a4; hmvc 0; fmvn {case}; id \"p{case}\";\n")
        };
        let project = Project::new();
        project
            .write("set.epd", (1..=cases).map(line).collect::<String>())
            .write("prompts/chess/plain.j2", "{{ fen }}");
        let lab = Self {
            project,
            endpoint,
            script,
            seen: AtomicUsize::new(0),
        };
        lab.project.model("m", &lab.endpoint.url(), "retries = 0");
        lab.suite(suite, task);
        lab
    }

    fn suite(&self, suite: &str, task: &str) {
        let yaml = format!(
            "controls: []\n{suite}\ntasks:\n  - id: t\n    game: chess\n    \
             positions: {{ file: set.epd }}\n    prompts: [chess/plain]\n    {task}\n"
        );
        self.project.write("s.yaml", yaml);
    }

    fn script(&self, script: impl Fn(usize, &Received) -> Response + Send + Sync + 'static) {
        *self.script.lock().unwrap() = Arc::new(script);
    }

    /// A model that samples. A case's n-th request of a night always gets the same reply.
    fn sampling(&self, mean: f64, night: usize) {
        let (chances, asked) = (chances(mean), Mutex::new([0usize; FULL_SIZE]));
        self.script(move |case, _| {
            let asked = &mut asked.lock().unwrap()[case];
            *asked += 1;
            answer(unit((night, case, *asked)) < chances[case])
        });
    }

    fn run(&self, arguments: &str) -> Ran {
        self.project.run(arguments)
    }

    fn accept(&self, folder: &str) {
        self.run(&format!("s.yaml --no-baseline --out {folder}"))
            .exits(0);
        self.run(&format!("accept {folder}")).exits(0);
        self.requests();
    }

    /// A gate whose baseline solved seven cases in ten, and whose model still does.
    fn accepted(cases: usize, detect: u32) -> Self {
        let lab = Self::new(cases, &detecting(detect), "");
        lab.script(|case, _| answer(case % 10 < 7));
        lab.accept("base");
        lab
    }

    /// The requests since the last call.
    fn requests(&self) -> usize {
        let count = self.endpoint.count();
        count - self.seen.swap(count, SeqCst)
    }

    fn row(&self, run: &str) -> Value {
        self.project.rows(run).remove(0)
    }

    /// One model for each mean, named after its place.
    fn racing(means: &[f64]) -> Self {
        let names: Vec<_> = (0..means.len()).map(|place| place.to_string()).collect();
        let lab = Self::new(FULL_SIZE, &format!("models: {names:?}\nconcurrency: 8"), "");
        for name in &names {
            lab.project.model(name, &lab.endpoint.url(), "retries = 0");
        }
        lab.race_trial(means, 0);
        lab
    }

    fn race_trial(&self, means: &[f64], trial: usize) {
        let chances: Vec<_> = means.iter().map(|mean| chances(*mean)).collect();
        self.script(move |case, request| {
            let model: usize = request.body["model"].as_str().unwrap().parse().unwrap();
            answer(unit((trial, model, case)) < chances[model][case])
        });
    }

    fn stops(&self, run: &str) -> Vec<Value> {
        let rows = self.project.rows(run);
        rows.iter().map(|row| row["stopped"].clone()).collect()
    }
}

#[test]
fn an_unchanged_model_is_held_within_60_requests_at_any_concurrency() {
    let lab = Lab::accepted(FULL_SIZE, 10);
    assert_eq!(lab.row("base")["episodes"], FULL_SIZE);
    for concurrency in [1, 16, 500] {
        let out = format!("run-{concurrency}");
        let ran = lab.run(&format!(
            "s.yaml --strict --concurrency {concurrency} --out {out}"
        ));
        let ran = ran.exits(0).says("The gate passed: 1 held.");
        assert!(squeezed(&ran.all()).contains("a drop of 10 was ruled out after"));
        assert!(lab.requests() <= 60);
        assert_eq!(lab.row(&out)["stopped"], "held");
        assert_eq!(
            lab.project.json(&format!("{out}/run.json"))["status"],
            "complete"
        );
        lab.run(&format!("verify {out}")).exits(0);
    }

    lab.run("s.yaml --strict --out run-1 --resume")
        .exits(2)
        .says("unchecked: 1 held");
    assert_eq!(lab.requests(), 0);
    lab.run("accept run-1")
        .exits(2)
        .says("stopped early (held)");
    lab.run("s.yaml --baseline run-1").exits(2).says("biased");
    let compared = lab.run("compare base.json run-1 --json").exits(0).json();
    let evidence = &compared["rows"][0]["evidence"];
    let last = evidence["points"].as_array().unwrap().last().unwrap();
    assert!(last[2].as_f64() >= evidence["held_at"].as_f64());
    let page = page_data(&lab.project.read("run-1/report.html"));
    assert_eq!(
        page["runs"][0]["view"]["verdicts"]["rows"],
        compared["rows"]
    );
}

#[test]
fn the_order_is_drawn_afresh_and_can_be_repeated() {
    let lab = Lab::accepted(CASES, 30);
    let sequence = |arguments: &str, out: &str| {
        lab.run(&format!("s.yaml --out {out} {arguments}")).exits(0);
        lab.row(out)["sequence"].clone()
    };
    let first = sequence("", "a");
    assert_ne!(first, sequence("", "b"));
    let seed = &lab.project.json("a/run.json")["order_seed"];
    assert_eq!(first, sequence(&format!("--order-seed {seed}"), "c"));
    let other = seed.as_u64().unwrap() + 1;
    lab.run(&format!("s.yaml --out c --resume --order-seed {other}"))
        .exits(2)
        .says("the order seed changed");
}

#[test]
fn a_drop_is_regressed_however_late_the_hard_cases_answer() {
    let lab = Lab::accepted(CASES, 30);
    lab.script(|case, _| answer(case % 10 < 1));
    lab.run("s.yaml --order-seed 3 --concurrency 1 --out a")
        .exits(1)
        .says("a drop was proved after");
    assert!(lab.requests() < 16);
    let plays = lab.row("a")["sequence"]["plays"].take();
    let plays = plays.as_array().unwrap();
    let (counted, deciding) = (plays.len(), plays.last().unwrap()["case"].clone());
    let episodes = lab.project.path("b/episodes.jsonl");
    lab.script(move |case, _| {
        // The play that decides waits until a later one has finished.
        if deciding == format!("p{}", case + 1) {
            wait_until(|| std::fs::read_to_string(&episodes).unwrap().lines().count() >= counted);
        }
        if (1..7).contains(&(case % 10)) {
            answer(false).delay(Duration::from_millis(30))
        } else {
            answer(case % 10 < 1)
        }
    });
    lab.run("s.yaml --order-seed 3 --out b").exits(1);
    assert_eq!(lab.row("b")["stopped"], "regressed");
    for field in ["sequence", "score", "interval", "metrics"] {
        assert_eq!(lab.row("a")[field], lab.row("b")[field], "{field}");
    }
    assert!(lab.row("b")["uncounted"].as_u64() > Some(0));
}

#[test]
fn a_killed_run_ends_with_the_verdict_of_an_unbroken_one() {
    let lab = Lab::accepted(CASES, 30);
    let is_right = |case: usize| case % 10 < 7 && !case.is_multiple_of(13);
    lab.script(move |case, _| answer(is_right(case)));
    let unbroken = lab.run("s.yaml --order-seed 5 --out whole");
    assert_eq!(lab.stops("whole"), ["held"]);
    for seed in ["--order-seed 5", "", ""] {
        // Each process gets three replies, and is killed while it waits for two more.
        let unanswered = lab.endpoint.count() + 3;
        lab.script(move |case, request| {
            let seconds = if request.index < unanswered { 0 } else { 600 };
            answer(is_right(case)).delay(Duration::from_secs(seconds))
        });
        let command = format!("s.yaml --concurrency 2 --out cut --resume {seed}");
        let mut child = start(&mut lab.project.command(&command));
        wait_until(|| lab.endpoint.count() >= unanswered + 2);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    lab.script(move |case, _| answer(is_right(case)));
    assert_eq!(lab.run("s.yaml --out cut --resume").code, unbroken.code);
    for field in ["stopped", "sequence"] {
        assert_eq!(lab.row("cut")[field], lab.row("whole")[field]);
    }
    lab.run("verify cut").exits(0);
}

#[test]
fn verify_refuses_a_stop_that_the_plays_do_not_prove() {
    let lab = Lab::accepted(CASES, 30);
    lab.run("s.yaml --out run").exits(0);
    let sound = lab.project.json("run/run.json");
    let refuses = |change: fn(&mut Value), problem: &str| {
        let mut run = sound.clone();
        change(&mut run["rows"][0]);
        lab.project.write("run/run.json", run.to_string());
        lab.run("verify run").exits(1).says(problem);
    };
    fn plays(row: &mut Value) -> &mut Vec<Value> {
        row["sequence"]["plays"].as_array_mut().unwrap()
    }
    refuses(|row| row["stopped"] = json!("regressed"), "do not prove");
    refuses(|row| plays(row).truncate(5), "do not prove");
    refuses(|row| plays(row).swap(0, 1), "`order_seed`");
    refuses(
        |row| plays(row)[0]["new"]["score"] = json!(99),
        "differs from its episodes",
    );
}

#[test]
fn an_outage_stalls_the_row_and_a_resume_decides() {
    let lab = Lab::accepted(CASES, 30);
    lab.script(|case, _| match case % 10 {
        3 => Response::error(503, "busy"),
        tenth => answer(tenth < 7),
    });
    lab.run("s.yaml --order-seed 1 --out run").exits(3);
    assert!(lab.requests() < 20);
    lab.script(|case, _| answer(case % 10 < 7));
    lab.run("s.yaml --strict --out run --resume")
        .exits(0)
        .says("1 held");
    assert_eq!(lab.row("run")["faults"], 0);
}

#[test]
fn faults_that_could_hide_the_drop_are_never_held() {
    let lab = Lab::accepted(CASES, 20);
    lab.suite(&format!("{}\nmax_fault_rate: 0.5", detecting(20)), "");
    lab.script(|case, _| match case % 10 {
        2..6 => Response::error(400, "this request is filtered"),
        tenth => answer(tenth < 7),
    });
    lab.run("s.yaml --order-seed 1 --strict --out run")
        .exits(1)
        .says("1 inconclusive");
    assert_eq!(lab.row("run")["faults"], 16);
    lab.run("verify run").exits(0);
}

#[test]
fn a_drop_that_the_baselines_faults_could_hide_is_never_held() {
    let lab = Lab::new(
        CASES,
        &format!("{}\nmax_fault_rate: 0.5", detecting(20)),
        "",
    );
    lab.script(|case, _| match case % 10 {
        2..6 => Response::error(400, "this request is filtered"),
        _ => answer(true),
    });
    lab.accept("base");
    lab.script(|case, _| answer(!matches!(case % 10, 2..6)));
    lab.run("s.yaml --strict").exits(1).says("1 inconclusive");
}

#[test]
fn a_row_stops_only_when_it_is_proved_to_keep_its_bounds() {
    let lab = Lab::accepted(30, 30);
    for (bound, code, stopped) in [
        ("legal_rate: {min: 0.6}", 0, json!("held")),
        ("score: {min: 69}", 0, Value::Null),
        ("score: {min: 71}", 1, Value::Null),
        ("distinct: {max: 20}", 1, Value::Null),
    ] {
        lab.suite(&detecting(30), &format!("expect: {{ {bound} }}"));
        lab.run("s.yaml --order-seed 1 --out run")
            .exits(code)
            .says("1 held");
        assert_eq!(lab.row("run")["stopped"], stopped, "{bound}");
        lab.run("verify run").exits(0);
        std::fs::remove_dir_all(lab.project.path("run")).unwrap();
    }
}

#[test]
fn a_stop_that_does_not_decide_a_new_baseline_is_taken_back() {
    let lab = Lab::accepted(CASES, 30);
    lab.run("s.yaml --order-seed 1 --out run").exits(0);
    lab.suite(&detecting(12), "");
    lab.run("s.yaml --strict --out run --resume")
        .exits(0)
        .says("a drop of 12 was ruled out");
    assert!(lab.row("run")["episodes"].as_u64() > Some(20));

    lab.suite(&detecting(30), "");
    lab.run("s.yaml --order-seed 1 --out short").exits(0);
    lab.script(|_, _| answer(true));
    lab.accept("better");
    lab.script(|case, _| answer(case % 10 < 7));
    lab.run("compare base.json short")
        .exits(3)
        .says("needs --resume");
    lab.run("s.yaml --out short --resume")
        .exits(1)
        .says("1 regressed");
    lab.run("verify short").exits(0);
}

#[test]
fn a_stopped_run_is_rescored_to_the_same_stop() {
    let lab = Lab::accepted(CASES, 30);
    lab.run("s.yaml --concurrency 1 --out run").exits(0);
    lab.requests();
    lab.run("rescore run --out again --strict")
        .exits(0)
        .says("1 held");
    assert_eq!(lab.row("again")["sequence"], lab.row("run")["sequence"]);
    lab.run("rescore base --out whole").exits(0);
    assert_eq!(
        (lab.requests(), &lab.row("whole")["episodes"]),
        (0, &json!(CASES))
    );

    let lab = Lab::racing(&[2.0, 98.0]);
    lab.run("s.yaml --race --out run").exits(0);
    lab.run("rescore run --out again").exits(0);
    assert_eq!(lab.stops("again"), ["beaten", "won"]);
}

#[test]
fn a_wide_margin_does_not_excuse_a_drop_of_detect_in_a_merge() {
    let lab = Lab::accepted(30, 20);
    lab.suite(
        "models: [m]\nbaseline: base.json\ngate: { detect: 20, margin: 60 }",
        "",
    );
    lab.script(|case, _| answer(case % 10 < 3));
    lab.run("s.yaml --shard 1/1 --out part").exits(0);
    lab.run("merge part --out whole")
        .exits(1)
        .says("1 regressed");
}

#[test]
fn shards_play_everything_and_their_merge_can_be_held() {
    let lab = Lab::accepted(CASES, 30);
    for shard in [1, 2] {
        lab.run(&format!("s.yaml --shard {shard}/2 --out part-{shard}"))
            .exits(0)
            .says("cannot stop early");
    }
    assert_eq!(lab.requests(), CASES);
    lab.run("merge part-1 part-2 --out whole --strict")
        .exits(0)
        .says("1 held");
}

#[test]
fn a_match_counts_an_opening_with_both_colours_as_one_play() {
    let endpoint = Endpoint::replying(point);
    let suite = gomoku_suite(33, 2, "baseline: base.json\ngate: { detect: 40 }");
    let project = Project::playing(&suite, &endpoint, "");
    project.run("suite.yaml --no-baseline --out base").exits(0);
    project.run("accept base").exits(0);
    project.run("suite.yaml --strict --out run").exits(0);
    let row = project.rows("run").remove(0);
    assert_eq!(row["stopped"], "held");
    assert_eq!(row["sequence"]["planned"], 16);
    assert_eq!(
        row["sequence"]["plays"][0]["rounds"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    project.run("verify run").exits(0);
}

#[test]
fn a_metric_without_a_range_is_refused_with_one_that_has() {
    let project = Project::new();
    project
        .model("m", "http://127.0.0.1:9/v1", "")
        .model("n", "http://127.0.0.1:9/v1", "");
    for keys in ["gate: { detect: 10 }", "race: true"] {
        project.write(
            "s.yaml",
            format!("models: [m, n]\n{keys}\ntasks: [{{game: life}}]"),
        );
        project
            .run("check s.yaml")
            .exits(2)
            .says("metrics: [percentile]");
    }
    project.write(
        "s.yaml",
        "gate: { detect: 10, power: 90 }\ntasks: [{game: chess}]",
    );
    project.run("check s.yaml").exits(2).says("power");
}

#[test]
fn the_ci_suite_opens_whole_and_has_2400_requests() {
    let project = Project::new();
    project.model("m", "http://127.0.0.1:9/v1", "");
    let counts = project.run("check suites/ci.yaml --model m --json");
    assert_eq!(counts.exits(0).json()["requests"], 2400);
}

#[test]
fn a_race_stops_paying_for_beaten_rows_and_a_resume_keeps_them_out() {
    let lab = Lab::racing(&[0.0, 0.0, 0.0]);
    lab.script(|case, request| match request.body["model"].as_str() {
        Some("0") => answer(false),
        Some("1") => answer(true),
        _ => answer(case % 5 != 0),
    });
    lab.project.write(
        "b.yaml",
        lab.project.read("s.yaml") + "budget: { requests: 75 }\n",
    );
    lab.run("s.yaml --race --order-seed 1 --out run")
        .exits(0)
        .says("won after");
    assert_eq!(lab.stops("run"), ["beaten", "won", "beaten"]);
    assert!(lab.requests() < FULL_SIZE);
    lab.run("verify run").exits(0);

    lab.run("b.yaml --race --order-seed 1 --out cut").exits(3);
    assert_eq!(lab.stops("cut")[0], "beaten");
    lab.run("s.yaml --race --out cut --resume").exits(0);
    for (cut, whole) in lab.project.rows("cut").iter().zip(lab.project.rows("run")) {
        assert_eq!(
            (&cut["stopped"], &cut["sequence"]),
            (&whole["stopped"], &whole["sequence"])
        );
    }
    lab.run("verify cut").exits(0);
}

#[test]
fn a_race_is_refused_where_a_fixed_gate_needs_every_case_or_shards_split_it() {
    let lab = Lab::racing(&[10.0, 90.0]);
    lab.run("s.yaml --limit 5 --out base").exits(0);
    lab.requests();
    for command in ["s.yaml", "check s.yaml"] {
        lab.run(&format!("{command} --limit 5 --race --baseline base"))
            .exits(2)
            .says("its gate needs every case");
    }
    lab.run("s.yaml --race --shard 1/2")
        .exits(2)
        .says("is a race");
    assert_eq!(lab.requests(), 0);
}

#[test]
fn a_setting_that_a_ladder_or_a_round_robin_would_ignore_is_refused() {
    let project = Project::new();
    project
        .model("m", "http://127.0.0.1:9/v1", "")
        .model("n", "http://127.0.0.1:9/v1", "");
    for (keys, opponent, cause) in [
        ("race: true", "ladder", "cannot stop early"),
        ("gate: { detect: 10 }", "round-robin", "cannot stop early"),
        ("max_fault_rate: 0.1", "ladder", "cannot leave out"),
    ] {
        let task = format!("{{game: gomoku, opponent: {opponent}}}");
        project.write("s.yaml", format!("models: [m, n]\n{keys}\ntasks: [{task}]"));
        project
            .run("check s.yaml")
            .exits(2)
            .says(cause)
            .says("s.yaml");
    }
}

#[test]
fn a_race_is_on_the_score_if_that_is_gated_and_records_its_result_beside_the_gates() {
    let lab = Lab::racing(&[0.0, 0.0]);
    // The first model is always legal and wrong. The second is right, often at its second attempt.
    lab.script(|case, request| {
        let is_retry = request.body["messages"].as_array().unwrap().len() > 1;
        match request.body["model"].as_str() {
            Some("0") => answer(false),
            _ if is_retry || case % 2 == 0 => answer(true),
            _ => Response::reply("I pass."),
        }
    });
    let retry = "{% block user %}{{ fen }}{% endblock %}{% block retry %}{{ fen }}{% endblock %}";
    lab.project.write("prompts/chess/plain.j2", retry);
    let gate = "models: ['0', '1']\nbaseline: base.json\ngate: { metrics: [legal_rate, score]";
    lab.suite(&format!("{gate}, detect: 40 }}"), "");
    let winner = "the winner on score is 1";
    lab.run("s.yaml --limit 40 --no-baseline --out base")
        .exits(0)
        .says(winner);
    lab.run("accept base").exits(0);
    lab.run("s.yaml --limit 40 --race --order-seed 1 --out run")
        .exits(0)
        .says(winner);
    assert_eq!(lab.stops("run"), ["held", "held"]);
    let rows = lab.project.rows("run");
    let results: Vec<_> = rows
        .iter()
        .map(|row| &row["sequence"]["race_result"])
        .collect();
    assert_eq!(results, ["beaten", "won"]);
    lab.run("verify run").exits(0);
}

#[test]
fn a_stop_that_another_baseline_contradicts_is_decided_again() {
    let lab = Lab::new(20, &detecting(30), "");
    lab.run("s.yaml --no-baseline --out perfect").exits(0);
    lab.script(|case, _| answer(case % 10 == 0));
    lab.run("s.yaml --no-baseline --out base").exits(0);
    lab.run("accept base").exits(0);
    lab.run("s.yaml --order-seed 1 --out run").exits(0);
    assert_eq!(lab.stops("run"), ["held"]);
    lab.requests();
    lab.run("s.yaml --out run --resume --baseline perfect")
        .exits(1);
    assert_eq!(lab.stops("run"), ["regressed"]);
    assert_eq!(lab.requests(), 0);
    lab.run("verify run").exits(0);
}

#[test]
fn a_stopped_run_with_an_allowed_fault_is_rescored_with_its_verdict() {
    let keys = "models: [m]\nbaseline: base.json\ngate: { detect: 30 }\nmax_fault_rate: 0.1";
    let lab = Lab::new(30, keys, "");
    lab.run("s.yaml --no-baseline --out base").exits(0);
    lab.run("accept base").exits(0);
    let first = Mutex::new(None);
    lab.script(move |case, _| {
        if *first.lock().unwrap().get_or_insert(case) == case {
            return Response::error(400, "this request is filtered");
        }
        answer(true)
    });
    lab.run("s.yaml --concurrency 1 --out run").exits(0);
    lab.run("rescore run --out again").exits(0).says("1 held");
    for field in ["stopped", "faults", "sequence", "score"] {
        assert_eq!(lab.row("again")[field], lab.row("run")[field], "{field}");
    }
    assert_eq!(lab.row("again")["faults"], 1);
    lab.run("verify again").exits(0);
}

#[test]
#[ignore = "too slow unoptimised"]
fn two_hundred_quiet_nights_and_two_hundred_drops() {
    let (mut failed, mut requests) = ([0; 2], [0; 2]);
    for baseline in 0..20 {
        let lab = Lab::new(
            FULL_SIZE,
            &format!("{}\nconcurrency: 8", detecting(10)),
            "repeats: 4",
        );
        lab.sampling(70.0, 1000 + baseline);
        lab.accept("base");
        for night in 20 * baseline..20 * (baseline + 1) {
            let kind = night % 2;
            lab.sampling([70.0, 60.0][kind], night);
            let ran = lab.run(&format!("s.yaml --order-seed {night}"));
            assert!(matches!(ran.code, Some(0 | 1)), "{}", ran.all());
            failed[kind] += usize::from(ran.code == Some(1));
            requests[kind] += lab.requests();
        }
    }
    println!("of 200 quiet nights and 200 drops, {failed:?} failed, with {requests:?} requests");
    assert!(failed[0] <= 10 && failed[1] >= 180 && requests[0] <= 110 * 200);
}

#[test]
#[ignore = "too slow unoptimised"]
fn twenty_races_of_twelve_rows() {
    let means: Vec<_> = (0..12).map(|row| f64::from(40 + 3 * row)).collect();
    let (mut requests, mut dropped) = (0, 0);
    for trial in 0..20 {
        let lab = Lab::racing(&means);
        lab.race_trial(&means, trial);
        lab.run(&format!("s.yaml --race --order-seed {trial} --out run"))
            .exits(0);
        requests += lab.requests();
        dropped += usize::from(lab.stops("run")[11] == "beaten");
    }
    let share = requests as f64 / (20 * 12 * FULL_SIZE) as f64;
    println!("the races took {share:.3} of the requests, and dropped the best row {dropped} times");
    assert!(share <= 0.6 && dropped <= 1);
}
