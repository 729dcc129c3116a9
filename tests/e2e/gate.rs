//! Baselines, verdicts and bounds.

use serde_json::{Value, json};

use crate::gate_lab::{DOWN, HOSTILE, Lab, PATCHY, page_data, squeezed};
use crate::support::scripts::life_suite;
use crate::support::{Endpoint, Project, repository};

fn verdicts(comparison: &Value) -> Vec<String> {
    let rows = comparison["rows"].as_array().unwrap().iter();
    rows.map(|row| format!("{} {}", row["player"], row["verdict"]).replace('"', ""))
        .collect()
}

#[test]
fn unchanged_skill_passes_and_a_drop_fails_naming_its_row() {
    let lab = Lab::accepted("", "");
    lab.skill(9, 3);
    lab.run("lab.yaml --out luck")
        .exits(0)
        .says("The gate passed")
        .says("smallest drop");
    lab.run("compare base luck --strict")
        .exits(1)
        .says("inconclusive");

    lab.skill(5, 0);
    let ran = lab
        .run("lab.yaml --out drop --junit out/gate.xml --markdown out/gate.md")
        .exits(1);
    let named = "tactics / m / chess/plain: regressed: score went from 90.0 to 50.0 on 60 cases";
    ran.says(named).says("p5 (100.0 to 0.0)");
    let junit = lab.project.read("out/gate.xml");
    assert!(
        junit.contains("failures=\"1\"")
            && junit.contains("name=\"tactics / m / chess/plain: score\""),
        "{junit}"
    );
    assert!(
        lab.project
            .read("out/gate.md")
            .contains("| m | score | 90.0 | 50.0 | -40.0 |")
    );

    let comparison = lab
        .run("compare base.json drop/run.json --json")
        .exits(1)
        .json();
    let row = &comparison["rows"][0];
    let fields = [
        "task",
        "player",
        "prompt",
        "metric",
        "difference",
        "verdict",
        "p",
    ]
    .map(|key| &row[key]);
    assert_eq!(
        json!(fields),
        json!([
            "tactics",
            "m",
            "chess/plain",
            "score",
            -40.0,
            "regressed",
            0.5f64.powi(24)
        ])
    );
    assert!(row["interval"][0].as_f64() < Some(-50.0) && row["interval"][1].as_f64() < Some(-20.0));
    lab.run("compare drop base").exits(0).says("improved");
}

#[test]
fn a_first_run_says_how_to_accept_it_and_a_bad_baseline_is_refused() {
    let lab = Lab::with_positions(8, "baseline: base.json", "");
    lab.run("lab.yaml --no-baseline --limit 6 --out first")
        .exits(0)
        .says("a run without --limit");
    lab.run("lab.yaml --no-baseline --out whole")
        .exits(0)
        .says("evalrun accept whole");
    let sent = lab.endpoint.requests().len();
    lab.run("lab.yaml --baseline typo.json")
        .exits(2)
        .says("typo.json");
    lab.run("lab.yaml --junit prompts")
        .exits(2)
        .says("it is a folder");
    lab.project.write("base.json", "<<<<<<< HEAD");
    lab.run("lab.yaml").exits(2).says("base.json");
    assert_eq!(lab.endpoint.requests().len(), sent);
    lab.run("accept first").exits(2);
    lab.run("accept first --replace").exits(0).says("--limit 6");
    lab.run("lab.yaml --strict").exits(0).says("1 same");
}

#[test]
fn a_changed_condition_or_case_is_refused_before_any_request() {
    let lab = Lab::accepted_with_positions(6, "", "");
    lab.run("lab.yaml --seed 4")
        .exits(2)
        .says("`seed` was 0 and is 4")
        .says("--no-baseline");
    lab.suite("baseline: base.json", "attempts: 1");
    lab.run("check lab.yaml")
        .exits(2)
        .says("`attempts` was 3 and is 1");
    lab.suite("baseline: base.json", "");
    lab.project.write(
        "set.epd",
        lab.project.read("set.epd").replacen("bm a4", "bm a3", 1),
    );
    lab.run("lab.yaml")
        .exits(2)
        .says("incomparable")
        .says("`p0`");
    assert_eq!(lab.endpoint.requests().len(), 6);

    lab.run("lab.yaml --no-baseline --out new").exits(0);
    assert_eq!(
        verdicts(&lab.run("compare base new --json").exits(2).json()),
        ["m incomparable"]
    );
    lab.run("accept new").exits(0);
    lab.run("check lab.yaml").exits(0);
}

#[test]
fn a_single_model_or_prompt_pairs_under_another_name() {
    let lab = Lab::accepted_with_positions(10, "", "");
    let ran = lab
        .run("lab.yaml --model n --prompt chess/careless")
        .exits(1);
    ran.says("tactics / n / chess/careless: regressed")
        .says("compared with m chess/plain");
}

#[test]
fn a_row_is_missing_only_when_the_suite_dropped_it() {
    let lab = Lab::accepted_with_positions(10, "models: [m, n]", "");
    lab.run("lab.yaml --limit 8 --model n --strict")
        .exits(0)
        .says("1 same");
    lab.suite("baseline: base.json\nmodels: [m, o]", "");
    lab.run("lab.yaml --limit 8 --out new")
        .exits(1)
        .says("tactics / n / chess/plain: missing");
    assert_eq!(
        verdicts(&lab.run("compare base new --json").exits(1).json()),
        ["m same", "o new", "n missing"]
    );
}

#[test]
fn a_run_from_another_machine_is_accepted_only_into_a_named_file() {
    let lab = Lab::with_positions(8, "baseline: base.json", "");
    lab.run("lab.yaml --no-baseline --limit 6 --out run")
        .exits(0);
    lab.edit("run", |run| {
        let elsewhere = |file| json!(lab.project.path("elsewhere").join(file));
        run["suite"]["path"] = elsewhere("lab.yaml");
        run["suite"]["baseline"] = elsewhere("base.json");
    });
    lab.run("accept run").exits(2).says("--baseline FILE");
    assert!(!lab.project.path("elsewhere").exists());
    lab.run("accept run --baseline base.json").exits(0);
    lab.run("lab.yaml --strict").exits(0);
}

#[test]
fn a_merge_that_is_incomparable_says_so_as_a_run_does() {
    let lab = Lab::accepted_with_positions(2, "", "");
    lab.run("lab.yaml --seed 1 --no-baseline --shard 1/1 --out one")
        .exits(0);
    lab.run("merge one --out whole")
        .exits(2)
        .says("`seed` was 0 and is 1")
        .says("--no-baseline");
}

#[test]
fn accept_replaces_only_its_own_rows_and_writes_a_case_a_line() {
    let lab = Lab::accepted_with_positions(20, "models: [m, n]", "");
    let before = lab.project.read("base.json");
    lab.skill(8, 0);
    lab.run("lab.yaml --model m --no-baseline --out new")
        .exits(0);
    lab.run("accept new").exits(0).says("kept 1 other");
    let after = lab.project.read("base.json");
    assert_eq!(before.lines().count(), after.lines().count());
    // Two cases and the row's score.
    assert_eq!(
        before
            .lines()
            .zip(after.lines())
            .filter(|(a, b)| a != b)
            .count(),
        3
    );
    lab.run("accept new --replace").exits(0);
    assert_eq!(
        lab.project.json("base.json")["rows"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    lab.run("accept new --replace --out base/run.json")
        .exits(2)
        .says("never overwritten");
    lab.run("compare new base.json").exits(2).says("only BASE");
}

#[test]
fn accept_finds_a_place_when_the_suite_names_none() {
    let lab = Lab::new("", "");
    lab.run("lab.yaml --limit 6 --out first").exits(0);
    lab.run("accept first")
        .exits(0)
        .says("baseline: results/baselines/lab.json");
    lab.run("lab.yaml --limit 6 --baseline results/baselines/lab.json")
        .exits(0)
        .says("1 same");
    lab.run("lab.yaml --limit 6 --baseline first")
        .exits(0)
        .says("1 same");
}

#[test]
fn an_incomplete_run_or_a_shard_is_never_accepted_and_never_passes() {
    let lab = Lab::accepted_with_positions(8, "", "");
    lab.skill(0, 0);
    lab.run("lab.yaml --shard 1/2 --out one")
        .exits(0)
        .says("not gated");
    lab.run("lab.yaml --shard 2/2 --out two").exits(0);
    lab.run("accept one").exits(2).says("evalrun merge");
    lab.run("compare base one").exits(3);
    lab.run("merge one two --out both")
        .exits(1)
        .says("regressed");

    lab.skill(DOWN, 0);
    lab.run("lab.yaml --out down --junit gate.xml").exits(3);
    assert!(lab.project.read("gate.xml").contains("errors=\"1\""));
    lab.run("accept down").exits(2).says("incomplete");
    lab.run("compare base down").exits(3);
    lab.run("compare down base").exits(3);
    lab.run("lab.yaml --baseline down").exits(2);
}

#[test]
fn a_bound_holds_for_models_only() {
    let lab = Lab::new(
        "controls: [random]",
        "expect: { score: { min: 90 }, forfeit_rate: { max: 0 } }",
    );
    lab.run("lab.yaml --limit 10")
        .exits(0)
        .says("2 bounds kept");
    lab.skill(8, 0);
    lab.run("lab.yaml --limit 10")
        .exits(1)
        .says("score is 80, and `expect` asks for at least 90");
}

#[test]
fn a_task_chooses_its_metrics_and_margin() {
    let lab = Lab::accepted_with_positions(20, "", "gate: { metrics: [legal_rate] }");
    lab.skill(5, 0);
    lab.run("lab.yaml --strict").exits(0).says("legal_rate");
    lab.suite("baseline: base.json\ngate: { margin: 45 }", "");
    lab.run("lab.yaml").exits(0).says("inconclusive");
}

#[test]
fn check_names_the_rows_that_are_too_small() {
    let lab = Lab::new("", "");
    lab.run("check lab.yaml --limit 4")
        .exits(0)
        .says("tactics / m / chess/plain is too small");
    assert!(
        !lab.run("check lab.yaml --limit 5")
            .exits(0)
            .all()
            .contains("too small")
    );
    lab.run("check lab.yaml --limit 5 --model m --model n")
        .exits(0)
        .says("a gate of 2 tests needs 6");
}

#[test]
fn check_counts_only_the_tests_that_the_baseline_allows() {
    let lab = Lab::accepted_with_positions(8, "", "");
    let ran = lab
        .run("check lab.yaml --limit 5 --model m --model n")
        .exits(0);
    assert!(!ran.all().contains("m / chess/plain is too small"));
    ran.says("n / chess/plain is too small");

    lab.skill(0, 0);
    lab.run("lab.yaml --out floor").exits(1);
    lab.run("accept floor").exits(0);
    lab.run("check lab.yaml")
        .exits(0)
        .says("0 cases of its baseline could get worse");
    lab.suite(
        "baseline: base.json",
        "gate: { metrics: [score, forfeit_rate] }",
    );
    assert_eq!(lab.run("check lab.yaml").exits(0).stderr, "");
}

#[test]
fn a_summary_sets_each_prompt_against_the_first_within_100_columns() {
    let lab = Lab::new(
        "controls: [random]",
        "prompts: [chess/plain, chess/careless]",
    );
    let summary = lab.run("lab.yaml").exits(0).stdout;
    let line = "m chess/careless -60.0 -73.2 to -46.8 regressed 0.0% 61k $0.0720";
    assert!(squeezed(&summary).contains(line), "{summary}");
    assert!(
        summary.lines().all(|line| line.chars().count() <= 100),
        "{summary}"
    );
}

#[test]
fn a_hostile_name_stays_text_in_the_verdicts() {
    let lab = Lab::accepted_with_positions(10, "", "");
    lab.skill(0, 0);
    lab.run("lab.yaml --out new").exits(1);
    lab.edit("new", |run| run["rows"][0]["player"] = HOSTILE.into());
    let ran = lab
        .run("compare base new --junit gate.xml --markdown gate.md")
        .exits(1);
    let (junit, markdown) = (lab.project.read("gate.xml"), lab.project.read("gate.md"));
    assert!(ran.stdout.contains(r"=cmd()|<b>\n\u{1b}[2J"));
    assert!(junit.contains(r"=cmd()|&lt;b&gt;\n\u{1b}[2J"), "{junit}");
    assert!(
        markdown.contains(r"| =cmd()\|&lt;b&gt;\\n\\u{1b}\[2J | score |"),
        "{markdown}"
    );
    assert!(
        !(ran.all() + &junit + &markdown).contains('\x1b') && !(junit + &markdown).contains("<b>")
    );
}

#[test]
fn a_hostile_reply_or_a_failing_models_name_stays_text() {
    let lab = Lab::new("", "expect: { score: { min: 1 } }");
    let hostile = Endpoint::replying(|_| format!("Move: {HOSTILE}"));
    lab.project.model("n", &hostile.url(), "");
    let file = format!("models/{HOSTILE}.toml");
    lab.project.write(&file, lab.project.read("models/m.toml"));
    lab.skill(DOWN, 0);
    let flags = "--limit 2 -v --junit gate.xml --markdown gate.md";
    let ran = lab
        .run(&format!("lab.yaml --model n --model '{file}' {flags}"))
        .exits(3);
    let files = lab.project.read("gate.xml") + &lab.project.read("gate.md");
    assert!(!ran.all().contains('\x1b') && !files.contains('\x1b') && !files.contains("<b>"));
    ran.says(r"=cmd()|<b>\n\u{1b}[2J, 2 episodes");
}

const TOLERANT: &str = "baseline: base.json\nmax_fault_rate: 0.2";

#[test]
fn time_outs_on_the_hardest_cases_are_never_same_and_every_view_counts_them() {
    let lab = Lab::new(TOLERANT, "");
    lab.skill(10, 0);
    lab.run("lab.yaml --no-baseline --out base").exits(0);
    lab.run("accept base").exits(0);
    lab.skill(PATCHY, 0);
    let ran = lab
        .run("lab.yaml --out new --strict --junit gate.xml --markdown gate.md")
        .exits(1);
    let row = &lab.run("compare base new --json").exits(0).json()["rows"][0];
    assert_eq!(
        json!([row["verdict"], row["faults"], row["worst_case"]]),
        json!(["inconclusive", 6, {"verdict": "regressed", "base": 100.0, "new": 90.0}])
    );
    let page = &page_data(&lab.project.read("new/report.html"))["runs"][0]["view"];
    let board = |format: &str| lab.run(&format!("report new --format {format}")).stdout;
    for view in [
        ran.stdout,
        lab.project.read("gate.xml"),
        lab.project.read("gate.md"),
        page["reasons"].to_string(),
        page["rows"][0]["left_out"].to_string(),
        board("table"),
        board("markdown"),
        board("json"),
        page_data(&board("html"))["site"].to_string(),
    ] {
        let said = squeezed(&view).replace("failed and are ", "");
        assert!(said.contains("6 episodes left out"), "{view}");
    }
}

#[test]
fn faults_on_cases_that_the_baseline_failed_hide_nothing() {
    let lab = Lab::accepted_with_positions(20, "max_fault_rate: 0.2", "");
    lab.skill(PATCHY, 0);
    let ran = lab.run("lab.yaml --strict").exits(0);
    ran.says("1 same").says("2 episodes left out");
}

#[test]
fn a_baseline_with_faults_hides_no_drop() {
    let lab = Lab::with_positions(20, TOLERANT, "");
    lab.skill(PATCHY, 0);
    lab.run("lab.yaml --no-baseline --out base --junit gate.xml")
        .exits(0);
    assert!(lab.project.read("gate.xml").contains("2 episodes failed"));
    lab.run("accept base").exits(0).says("2 episodes left out");
    lab.run("lab.yaml --strict").exits(1).says("1 inconclusive");
    lab.skill(9, 0);
    let ran = lab.run("lab.yaml --strict").exits(1);
    assert!(squeezed(&ran.stdout).contains("2 episodes of the base left out"));
    lab.skill(10, 0);
    lab.run("lab.yaml --strict").exits(0).says("1 same");
}

#[test]
fn a_bound_must_hold_as_if_the_faults_had_the_worst_score() {
    let lab = Lab::with_positions(20, "max_fault_rate: 0.2", "expect: { score: { min: 95 } }");
    lab.skill(PATCHY, 0);
    let said = squeezed(&lab.run("lab.yaml").exits(1).stdout);
    let line = "score is 100 with 2 episodes left out by faults, or 90 at worst";
    assert!(said.contains(line), "{said}");
    lab.suite("max_fault_rate: 0.2", "expect: { score: { min: 90 } }");
    lab.run("lab.yaml").exits(0).says("1 bound kept");
}

#[test]
fn twenty_equal_boards_that_become_twenty_forfeits_fail_the_gate() {
    let glider = "Answer: 01000000/00100000/11100000/00000000/00000000/00000000/00000000/00000000";
    let endpoint = Endpoint::replying(|request| match request.index {
        0..20 => glider.to_owned(),
        _ => "No.".to_owned(),
    });
    let suite = life_suite(20, "baseline: base.json");
    let project = Project::playing(&suite, &endpoint, "");
    project
        .run("suite.yaml --no-baseline --out base")
        .exits(0)
        .says("only 1 way");
    project.run("accept base").exits(0);
    project.run("suite.yaml").exits(1).says("1 regressed");
}

#[test]
fn the_nightly_gomoku_task_fails_when_ten_wins_become_losses() {
    let endpoint = Endpoint::replying(|_| "I pass.".to_owned());
    let project = Project::new();
    let nightly = std::fs::read_to_string(repository("suites/nightly.yaml")).unwrap();
    project.model("m", &endpoint.url(), "").write(
        "nightly.yaml",
        nightly.replace("[random, greedy, engine]", "[]"),
    );
    let compare = "compare base.json first";
    project
        .run("nightly.yaml --model m --task gomoku --no-baseline --out first")
        .exits(0);
    project.run("accept first --baseline base.json").exits(0);
    project.run(compare).exits(0);
    // The same `accuracy`, and one win of each opening's two games.
    let mut baseline = project.json("base.json");
    for case in baseline["rows"][0]["cases"].as_array_mut().unwrap() {
        case["score"] = 50.0.into();
    }
    project.write("base.json", baseline.to_string());
    project
        .run(compare)
        .exits(1)
        .says("score went from 50.0 to 0.0");
}

#[test]
fn a_baseline_of_another_reply_reader_warns_and_passes_strictly() {
    let lab = Lab::accepted_with_positions(6, "", "");
    assert!(!lab.run("lab.yaml").all().contains("reply reader"));
    let mut baseline = lab.project.json("base.json");
    baseline["rows"][0]
        .as_object_mut()
        .unwrap()
        .remove("reader");
    lab.project.write("base.json", baseline.to_string());
    let ran = lab
        .run("lab.yaml --strict --out new --junit gate.xml")
        .exits(0);
    ran.says("1 same")
        .says("warning: version 1 of the reply reader");
    assert!(lab.project.read("gate.xml").contains("failures=\"0\""));
    let compared = lab.run("compare base.json new --strict --json").exits(0);
    assert_eq!(compared.json()["warnings"].as_array().unwrap().len(), 1);
}
