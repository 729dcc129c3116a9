//! A pass means that a model was checked, by this command, on fresh replies.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::gate_lab::{Lab, page_data, squeezed};
use crate::support::scripts::{board, life_suite, scrambled};
use crate::support::{Endpoint, Project, Response, repository};

/// A lab whose baseline has the first ten positions, and whose model has since collapsed.
fn collapsed(suite: &str) -> Lab {
    let lab = Lab::new(&format!("baseline: base.json\n{suite}"), "");
    lab.run("lab.yaml --no-baseline --limit 10 --out base")
        .exits(0);
    lab.run("accept base").exits(0);
    lab.skill(0, 0);
    lab
}

#[track_caller]
fn refuses(lab: &Lab, flags: &str, cause: &str) {
    let sent = lab.endpoint.requests().len();
    for command in ["", "check"] {
        let ran = lab.run(&format!("{command} lab.yaml {flags}")).exits(2);
        assert!(!ran.says(cause).all().contains("passed"));
    }
    assert_eq!(lab.endpoint.requests().len(), sent);
}

fn stored(project: &Project, run: &str) -> Value {
    project.json(&format!("{run}/run.json"))["gate"].take()
}

#[test]
fn a_run_that_would_compare_no_model_is_refused() {
    let cause = "no model would be compared";
    let lab = collapsed("models: [m, n]\ncontrols: [random]");
    refuses(&lab, "--model o", cause);
    lab.project.write("prompts/chess/other.j2", "{{ fen }}?");
    refuses(&lab, "--prompt chess/careless --prompt chess/other", cause);

    let renamed = lab.project.read("lab.yaml").replace("tactics", "puzzles");
    lab.project.write("lab.yaml", renamed);
    refuses(&lab, "--task puzzles", cause);

    lab.suite("baseline: base.json\nmodels: []\ncontrols: [random]", "");
    refuses(&lab, "--strict", "--model");
    lab.run("lab.yaml --no-baseline --out controls").exits(0);
    assert_eq!(stored(&lab.project, "controls"), Value::Null);
}

#[test]
fn a_forgotten_model_passes_neither_the_gate_nor_compare() {
    let lab = Lab::new("baseline: base.json\nmodels: []\ncontrols: [random]", "");
    lab.run("lab.yaml --model m --no-baseline --limit 4 --out base")
        .exits(0);
    lab.run("accept base").exits(0);
    refuses(&lab, "", "the run has no model");
    lab.run("lab.yaml --no-baseline --limit 4 --out controls")
        .exits(0);
    let compared = lab.run("compare base.json controls --json").exits(2).json();
    assert_eq!(compared["outcome"], "unchecked");
    assert_eq!(compared["unchecked"], "no_model_compared");
}

#[test]
fn a_model_needs_the_baseline_that_its_suite_names() {
    let lab = Lab::new("baseline: tpyo.json\ncontrols: [random]", "");
    lab.run("lab.yaml").exits(2).says("--no-baseline");
    lab.run("check lab.yaml").exits(0).says("a run is refused");
    lab.run("lab.yaml --shard 1/2").exits(2).says("tpyo.json");
    assert!(lab.endpoint.requests().is_empty());
    lab.run("lab.yaml --no-baseline --limit 2 --shard 1/1 --out shard")
        .exits(0);
    lab.run("merge shard --out whole")
        .exits(2)
        .says("does not exist");
    assert_eq!(stored(&lab.project, "whole")["outcome"], "unchecked");
    lab.run("rescore whole --out again")
        .exits(0)
        .says("nothing is compared");

    lab.suite("baseline: tpyo.json\nmodels: []\ncontrols: [random]", "");
    lab.run("lab.yaml --limit 2")
        .exits(0)
        .says("does not exist yet");
    lab.run("lab.yaml --limit 2 --strict").exits(1);
}

#[test]
fn a_built_in_suite_says_so_first_and_buys_nothing_without_its_baseline() {
    let endpoint = Endpoint::replying(|_| "I pass.".to_owned());
    let project = Project::new();
    project.model("m", &endpoint.url(), "");
    let ran = project.run("suites/ci.yaml --model m --task life").exits(2);
    assert!(ran.stdout.starts_with("Using the built-in suite ci,"));
    assert!(endpoint.requests().is_empty());
}

#[test]
fn the_nightly_suite_judges_its_controls_anywhere_and_passes_no_model() {
    let endpoint = Endpoint::replying(|request| board(request.index));
    for place in ["empty", "clone", "init"] {
        let project = Project::new();
        project.model("m", &endpoint.url(), "");
        if place == "init" {
            project.run("init").exits(0);
        } else if place == "clone" {
            for file in ["suites/nightly.yaml", "results/baselines/nightly.json"] {
                project.write(file, std::fs::read(repository(file)).unwrap());
            }
        }
        let run = |flags: &str| {
            project.run(&format!(
                "suites/nightly.yaml --task chess --limit 1 {flags}"
            ))
        };
        let alone = run("--strict").exits(0);
        assert_eq!(
            alone.stdout.starts_with("Using the built-in"),
            place == "empty"
        );
        alone.says("The gate passed: 3 same. It compared 0 models");

        let ran = run("--model m --out run --junit gate.xml").exits(0);
        assert!(!ran.says("The gate is unchecked").all().contains("passed"));
        let gate = stored(&project, "run");
        assert_eq!(
            json!([gate["outcome"], gate["passed"], gate["compared"]]),
            json!(["unchecked", false, 0])
        );
        assert!(project.read("gate.xml").contains("<skipped"));
        run("--model m --strict --junit gate.xml").exits(1);
        assert!(project.read("gate.xml").contains("failures=\"1\""));
    }
}

#[test]
fn resuming_a_complete_run_repeats_a_failure_and_no_pass() {
    let lab = collapsed("");
    lab.skill(9, 0);
    let night = |out: &str| {
        lab.run(&format!(
            "lab.yaml --limit 10 --out {out} --resume --junit gate.xml"
        ))
    };
    night("run").exits(0).says("The gate passed");
    lab.skill(0, 0);
    let ran = night("run").exits(2).says("complete already");
    ran.says("on 0 fresh replies");
    assert_eq!(stored(&lab.project, "run")["outcome"], "unchecked");
    assert!(lab.project.read("gate.xml").contains("failures=\"1\""));
    for _ in 0..2 {
        night("other").exits(1).says("1 regressed");
    }
}

#[test]
fn a_trial_that_is_resumed_with_more_cases_can_pass() {
    let lab = collapsed("");
    lab.skill(9, 0);
    lab.run("lab.yaml --limit 2 --out run").exits(0);
    let ran = lab.run("lab.yaml --limit 10 --out run --resume").exits(0);
    ran.says("The gate passed");
}

#[test]
fn retrying_the_faults_of_a_complete_run_is_no_new_check() {
    let lab = collapsed("max_fault_rate: 0.2");
    lab.skill(crate::gate_lab::PATCHY, 0);
    let night = || lab.run("lab.yaml --limit 10 --out run --resume");
    night().exits(0);
    lab.skill(0, 0);
    night().exits(2).says("on 1 fresh reply");
}

#[test]
fn a_run_that_was_begun_from_the_cache_does_not_pass() {
    let lab = collapsed("");
    lab.skill(9, 0);
    for out in ["warm", "run"] {
        let flags = format!("--limit 8 --cache --no-baseline --out {out}");
        lab.run(&format!("lab.yaml {flags}")).exits(0);
    }
    lab.skill(0, 0);
    lab.run("lab.yaml --limit 9 --out run --resume")
        .exits(0)
        .says("from the cache");
    assert_eq!(stored(&lab.project, "run")["unchecked"], "cached_replies");
}

#[test]
fn a_comment_says_when_a_gate_that_passed_could_not_have_failed() {
    let lab = collapsed("");
    lab.run("lab.yaml --limit 3 --out run --markdown gate.md")
        .exits(0);
    let comment = lab.project.read("gate.md");
    let (unfolded, _) = comment.split_once("<details>").unwrap();
    assert!(unfolded.contains("too small ever to fail"), "{comment}");
}

#[test]
fn every_report_says_what_was_compared_and_junit_suits_gitlab() {
    let lab = collapsed("models: [m, n]");
    let ran = lab.run("lab.yaml --limit 10 --out run --junit gate.xml --markdown gate.md");
    let last_line = "The gate FAILED: 2 regressed. It compared 2 models, on 20 fresh replies.";
    ran.exits(1).says(&format!("{last_line}\n\nResults:"));
    let junit = lab.project.read("gate.xml");
    assert!(junit.contains(last_line) && lab.project.read("gate.md").contains(last_line));
    assert!(junit.contains("</failure>"), "{junit}");

    lab.run("lab.yaml --no-baseline --limit 2 --model m --model n --model o --out three")
        .exits(0);
    lab.run("compare three --junit pairs.xml").exits(0);
    let junit = lab.project.read("pairs.xml");
    for base in ["m", "n"] {
        let name = format!("name=\"tactics / o / chess/plain: score against {base} chess/plain\"");
        assert!(junit.contains(&name), "{junit}");
    }
}

#[test]
fn the_stored_verdict_outlives_its_baseline() {
    let lab = collapsed("");
    lab.run("lab.yaml --limit 10 --out bad").exits(1);
    let gate = stored(&lab.project, "bad");
    assert_eq!(gate, lab.run("compare base.json bad --json").json());
    assert_eq!(
        json!([gate["outcome"], gate["compared"]]),
        json!(["failed", 1])
    );
    lab.run("accept bad").exits(0);
    lab.run("verify bad").exits(0);

    let reported = page_data(&lab.run("report bad --format html").stdout);
    let view = &reported["runs"][0]["view"];
    assert_eq!(view["verdicts"], gate);
    assert_eq!(view["compared"][0]["partial"], true);
    assert_eq!(view["compared"][0]["cases"][0]["base"], 100.0);
    let run = evalrun::results::Run::read(lab.project.path("bad")).unwrap();
    assert_eq!(json!(evalrun::analysis::gate(&run).unwrap()), gate);
}

/// Twelve Life trials with a baseline. Once the flag is set, each first reply is long and
/// unreadable, and its retry gives the board of before.
fn rambling(gate: &str) -> (Project, Endpoint) {
    let rambles = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&rambles);
    let endpoint = Endpoint::scripted(move |request| {
        let is_retry = request.prompt().contains("Hmm");
        if flag.load(SeqCst) && !is_retry {
            Response::with_tokens("Hmm.", "stop", 34)
        } else {
            Response::reply(&board(1))
        }
    });
    let suite = life_suite(12, &format!("baseline: base.json\n{gate}")).replace("[]", "[random]");
    let project = Project::playing(&suite, &endpoint, "");
    project.run("suite.yaml --no-baseline --out base").exits(0);
    project.run("accept base").exits(0);
    project.run("suite.yaml --strict").exits(0);
    rambles.store(true, SeqCst);
    (project, endpoint)
}

#[test]
fn damage_that_retries_hide_is_named_beside_the_verdict() {
    let (project, _endpoint) = rambling("");
    let ran = project
        .run("suite.yaml --out new --junit gate.xml --markdown gate.md")
        .exits(0);
    let markdown = project.read("gate.md").replace('\\', "");
    let page = page_data(&project.read("new/report.html"));
    for view in [
        squeezed(&ran.stdout),
        squeezed(&project.run("compare base new").stdout),
        project.read("gate.xml"),
        markdown.split("<details>").next().unwrap().to_owned(),
        page["runs"][0]["view"]["reasons"].to_string(),
    ] {
        assert!(
            view.contains("legal_rate fell from 100.0% to 0.0%"),
            "{view}"
        );
        assert!(
            view.contains("output_tokens rose from 20.00 to 54.00"),
            "{view}"
        );
    }
}

#[test]
fn output_tokens_can_be_gated() {
    let (project, _endpoint) = rambling("gate: { metrics: [score, output_tokens] }");
    let ran = project.run("suite.yaml --out new").exits(1);
    ran.says("regressed: output_tokens went from 20.00 to 54.00");
    project.run("verify new").exits(0);
}

#[test]
fn a_prompt_that_needs_retries_says_so_in_the_summary_and_in_compare() {
    let endpoint = Endpoint::replying(|request| {
        let prompt = request.prompt();
        if prompt.contains("Ramble") && !prompt.contains("Hmm") {
            return "Hmm.".to_owned();
        }
        board(1)
    });
    let suite = life_suite(8, "") + "    prompts: [default, wordy]\n";
    let project = Project::playing(&suite, &endpoint, "");
    project.write("prompts/life/wordy.j2", "Ramble.");
    for command in ["suite.yaml --out run", "compare run"] {
        let said = squeezed(&project.run(command).exits(0).stdout);
        assert!(
            said.contains("legal_rate fell from 100.0% to 0.0%"),
            "{said}"
        );
    }
}

#[test]
fn the_ci_suite_fails_a_model_whose_retries_make_up_for_unreadable_replies() {
    let rambles = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&rambles);
    let endpoint = Endpoint::replying(move |request| {
        let prompt = request.prompt();
        if flag.load(SeqCst) && !prompt.contains("Hmm") && scrambled(&prompt) % 100 < 28 {
            return "Hmm.".to_owned();
        }
        let (_, legal_moves) = prompt.split_once("alphabetical order:\n").unwrap();
        format!("Move: {}", legal_moves.split(' ').next().unwrap())
    });
    let project = Project::new();
    project.model("m", &endpoint.url(), "");
    let suite = std::fs::read_to_string(repository("suites/ci.yaml")).unwrap();
    project.write("suites/ci.yaml", suite + "controls: []\n");
    let run = "suites/ci.yaml --model m --task chess --limit 40 --order-seed 1";
    project
        .run(&format!("{run} --no-baseline --out base"))
        .exits(0);
    project.run("accept base").exits(0);
    rambles.store(true, SeqCst);
    project
        .run(run)
        .exits(1)
        .says("regressed: legal_rate went from 100.0%");
}
