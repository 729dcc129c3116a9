//! What the page holds of a verdict: its cases, their rounds, and their transcripts.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::gate_lab::{Lab, page_data};
use crate::support::{Endpoint, Project};

fn embedded(project: &Project, run: &str) -> Value {
    page_data(&project.read(&format!("{run}/report.html")))["runs"][0].take()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[test]
fn the_page_has_every_case_of_a_verdict_in_the_verdicts_order() {
    let lab = Lab::accepted("", "");
    lab.skill(4, 0);
    lab.run("lab.yaml --out new").exits(1);
    let view = &embedded(&lab.project, "new")["view"];
    let (verdict, cases) = (&view["verdicts"]["rows"][0], &view["compared"][0]["cases"]);
    let changed = items(cases).iter().take_while(|it| it["difference"] != 0.0);
    assert_eq!((items(cases).len(), changed.count()), (60, 30));
    assert_eq!(verdict["changed"], 30);
    for (cited, case) in items(&verdict["changes"]).iter().zip(items(cases)) {
        assert_eq!(cited["case"], case["case"]);
    }
}

#[test]
fn a_changed_case_names_the_round_in_which_the_gated_metric_changed() {
    let requests = Arc::new(AtomicUsize::new(0));
    // The second run differs from the first only in its third reply, which scores 0 as before.
    let endpoint = Endpoint::replying(move |_| {
        let replies = ["a2a4", "a2a3", "a2a3", "a2a4", "a2a3", "h8h1"];
        format!("Move: {}", replies[requests.fetch_add(1, SeqCst)])
    });
    let project = Project::new();
    project
        .model("m", &endpoint.url(), "concurrency = 1")
        .write("one.epd", "k7/8/8/8/8/8/P7/7K w - - bm a4;")
        .write(
            "s.yaml",
            "models: [m]\ncontrols: []\nattempts: 1\ngate: {metrics: [legal_rate]}\n\
             tasks: [{game: chess, positions: {file: one.epd}, repeats: 3}]",
        );
    project.run("s.yaml --out base").exits(0);
    project.run("s.yaml --out new --baseline base").exits(0);
    let view = &embedded(&project, "new")["view"];
    assert_eq!(
        view["compared"][0]["cases"][0]["rounds"],
        json!([{"round": 3, "base": 1.0, "new": 0.0}])
    );
}

#[test]
fn the_page_has_the_terminals_verdict_on_each_pair() {
    let lab = Lab::with_positions(
        20,
        "models: [m, n]\ngate: {metrics: [score, legal_rate]}",
        "prompts: [chess/plain, chess/careless]",
    );
    lab.run("lab.yaml --out run").exits(0);
    let view = &embedded(&lab.project, "run")["view"];
    let every = lab.run("compare run --json").json();
    assert_eq!(items(&view["pairs"]).len(), items(&every["rows"]).len());
    for pair in items(&view["pairs"]) {
        let [base, new] =
            ["base_row", "row"].map(|it| &view["rows"][pair[it].as_u64().unwrap() as usize]);
        let wanted = json!([
            base["player"],
            base["prompt"],
            new["player"],
            new["prompt"],
            pair["metric"]
        ]);
        let row = items(&every["rows"]).iter().find(|it| {
            json!([
                it["base_player"],
                it["base_prompt"],
                it["player"],
                it["prompt"],
                it["metric"]
            ]) == wanted
        });
        for key in ["verdict", "difference", "interval", "p_adjusted"] {
            assert_eq!(pair[key], row.unwrap()[key], "{wanted}");
        }
    }
}

#[test]
fn the_summary_and_compare_give_a_pair_one_verdict() {
    let lab = Lab::new("models: [m, n]", "prompts: [chess/careless, chess/plain]");
    // Six changed cases of ten would pass the test of one pair, and not that of every pair.
    for (cases, is_improved) in [(10, false), (30, true)] {
        for command in [
            format!("lab.yaml --limit {cases} --out {cases}"),
            format!("compare {cases}"),
            format!("compare {cases} --reference 'm careless'"),
        ] {
            let printed = lab.run(&command).exits(0).stdout;
            let mut rows = printed.lines().filter(|line| line.contains("+60.0"));
            let verdict = if is_improved {
                "improved"
            } else {
                "inconclusive"
            };
            assert!(rows.next().unwrap().contains(verdict), "{printed}");
        }
    }
}

#[test]
fn the_cases_that_a_verdict_cites_are_kept_past_the_count_of_transcripts() {
    let project = Project::new();
    let suite = "controls: [random]\ntasks: [{game: life, rows: 3, cols: 3, rounds: 530}]";
    project.write("s.yaml", suite);
    project.run("s.yaml --out base").exits(0);
    let mut base = project.json("base/run.json");
    for case in &mut base["rows"][0]["cases"].as_array_mut().unwrap()[10..] {
        case["score"] = json!(1000);
    }
    project.write("base/run.json", base.to_string());
    project.run("s.yaml --out new --baseline base").exits(1);
    let run = embedded(&project, "new");
    let cases = |list: &[Value]| Value::from_iter(list.iter().map(|it| it["case"].clone()));
    assert_eq!(
        cases(items(&run["bundle"]["transcripts"])),
        cases(&items(&run["view"]["compared"][0]["cases"])[..520])
    );
}
