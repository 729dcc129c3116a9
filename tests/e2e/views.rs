//! The page, the terminal, JSON and the library tell one story.

use serde_json::{Value, json};

use crate::gate_lab::{DOWN, Lab, page_data};
use crate::import::{gomoku_file, gomoku_game};
use crate::support::{Endpoint, Project, reference_data};

fn page_verdicts(page: &str) -> Value {
    page_data(page)["runs"][0]["view"]["verdicts"].take()
}

/// The leaderboard of `report --json`, which the page must hold too.
fn leaderboard(project: &Project, command: &str) -> Value {
    let board = project.run(&format!("{command} --json")).exits(0).json();
    let page = project.run(&format!("{command} --format html")).exits(0);
    assert_eq!(page_data(&page.stdout)["site"]["leaderboard"], board);
    board
}

fn ranks(table: &Value) -> Value {
    let rows = table["rows"].as_array().unwrap().iter();
    rows.map(|row| row["rank"].clone()).collect()
}

#[test]
fn the_page_ranks_a_predecessors_models_as_the_terminal_does() {
    let project = Project::new();
    // Both lose, so only GomokuBench's score tells them apart: `slow` lasts longer.
    for (name, moves) in [("quick", 2), ("slow", 6)] {
        let game = gomoku_game("black", "black", moves, json!("white"), "llm_forfeit");
        let mut file: Value = serde_json::from_str(&gomoku_file(&[game])).unwrap();
        (file["model"], file["model_name"]) = (name.into(), name.into());
        project.write(&format!("benchmarks/{name}.json"), file.to_string());
    }
    for command in ["report benchmarks", "gomoku report"] {
        let table = &leaderboard(&project, command)["tables"][0];
        assert_eq!(ranks(table), json!([1, 2]));
        assert_eq!(table["rows"][0]["player"], "slow");
    }
}

#[test]
#[ignore = "it reads the reference data"]
fn the_page_ranks_the_predecessors_real_files_as_the_terminal_does() {
    let command = format!("report '{}'", reference_data("predecessors").display());
    let board = leaderboard(&Project::new(), &command);
    let mut tables = board["tables"].as_array().unwrap().iter();
    assert!(
        tables.any(|it| it["imported_from"] == "GomokuBench" && ranks(it) == json!([1, 2, 3, 4]))
    );
}

#[test]
fn the_page_has_the_terminals_warnings_and_every_run_that_it_ranks() {
    let lab = Lab::new("", "");
    lab.run("lab.yaml --limit 5 --out results/bare").exits(0);
    std::fs::remove_file(lab.project.path("results/bare/episodes.jsonl")).unwrap();
    lab.project.write("results/torn/run.json", "{");
    assert_eq!(
        ranks(&leaderboard(&lab.project, "report")["tables"][0]),
        json!([1])
    );
    let page = page_data(&lab.run("report --format html").stdout);
    assert!(page["site"]["notices"].to_string().contains("torn"));
}

#[test]
fn a_failed_gate_is_the_same_on_the_page_in_json_and_in_the_library() {
    let lab = Lab::accepted("controls: [random]", "expect: { score: { min: 80 } }");
    lab.skill(5, 0);
    lab.run("lab.yaml --strict --out new").exits(1);
    let compared = lab
        .run("compare base.json new --strict --json")
        .exits(1)
        .json();
    assert_eq!(compared["rows"][0]["verdict"], "regressed");
    assert_eq!(
        page_verdicts(&lab.project.read("new/report.html")),
        compared
    );
    assert_eq!(
        page_verdicts(&lab.run("report new --format html").stdout),
        compared
    );
    let run = evalrun::results::Run::read(lab.project.path("new")).unwrap();
    assert_eq!(json!(evalrun::analysis::gate(&run).unwrap()), compared);
    leaderboard(&lab.project, "report base new");
}

#[test]
fn the_page_takes_no_incomplete_run_for_a_baseline() {
    let lab = Lab::new("", "");
    lab.run("lab.yaml --limit 5 --out base").exits(0);
    lab.run("lab.yaml --limit 5 --baseline base --out new")
        .exits(0);
    // As an earlier release left it, the run is judged when it is shown.
    lab.edit("new", |run| run["gate"] = json!(null));
    lab.edit("base", |run| run["status"] = "incomplete".into());
    let verdicts = page_verdicts(&lab.run("report new --format html").stdout);
    assert_eq!(
        json!([verdicts["passed"], verdicts["rows"]]),
        json!([false, []])
    );
}

#[test]
fn a_bound_that_is_tightened_fails_the_resumed_run_everywhere() {
    let lab = Lab::new("", "expect: { score: { min: 80 } }");
    lab.run("lab.yaml --out run").exits(0);
    lab.skill(DOWN, 0);
    lab.suite("", "expect: { score: { min: 95 } }");
    lab.run("lab.yaml --out run --resume").exits(1);
    lab.run("compare run run").exits(1).says("1 bound broken");
    assert_eq!(
        page_verdicts(&lab.project.read("run/report.html"))["passed"],
        false
    );
}

#[test]
fn a_variable_of_the_opponents_prompt_is_a_condition_and_the_players_is_not() {
    let endpoint = Endpoint::replying(|_| "I pass.".to_owned());
    let project = Project::new();
    project
        .model("m", &endpoint.url(), "")
        .write("prompts/gomoku/own.j2", "{{ vars.mine }}")
        .write(
            "prompts/gomoku/rival.j2",
            "{# vars.mine #}{{ vars.a }} {{ vars['b'] }}",
        );
    let run = |vars: &str, flags: &str| {
        let opponent = "opponent: {model: m, prompt: rival}";
        let task = format!("{{game: gomoku, rounds: 2, prompts: [own], {opponent}, vars: {vars}}}");
        let suite = format!("baseline: base.json\nmodels: [m]\ncontrols: []\ntasks: [{task}]");
        project
            .write("s.yaml", suite)
            .run(&format!("s.yaml {flags}"))
    };
    run("{mine: 1, a: 1, b: 1}", "--no-baseline --out base").exits(0);
    project.run("accept base").exits(0);
    run("{mine: 2, a: 1, b: 1}", "")
        .exits(0)
        .says("`vars.mine` was 1 and is 2");
    run("{mine: 1, a: 2, b: 1}", "")
        .exits(2)
        .says("`opponent.vars.a` was 1 and is 2");
    run("{mine: 1, a: 1, b: 2}", "")
        .exits(2)
        .says("`opponent.vars.b`");

    let mut released = project.json("base.json");
    let opponent = &mut released["rows"][0]["conditions"]["opponent"];
    opponent.as_object_mut().unwrap().remove("vars").unwrap();
    project.write("base.json", released.to_string());
    run("{mine: 1, a: 1, b: 1}", "--strict").exits(0);
}
