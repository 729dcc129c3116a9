//! Nothing that tunes or trains sees a test case, and every table says which half it is about.

use serde_json::Value;

use crate::gate_lab::{Lab, page_data};
use crate::support::{Endpoint, Project, repository};

#[test]
fn conversations_come_only_from_the_dev_half_unless_all_are_asked_for() {
    let lab = Lab::new("", "");
    lab.run("lab.yaml --limit 2 --split dev --out results/dev")
        .exits(0);
    lab.run("lab.yaml --limit 3 --split test --out results/test")
        .exits(0);
    lab.run("lab.yaml --limit 4 --out results/whole").exits(0);
    let exported = lab
        .run("export results --format chat")
        .exits(0)
        .says("left out");
    let dev = lab.project.episodes("results/dev");
    assert_eq!(exported.stdout.lines().count(), dev.len());
    for episode in dev {
        assert!(exported.stdout.contains(episode["start"].as_str().unwrap()));
    }
    for run in ["test", "whole"] {
        lab.run(&format!(
            "export results/{run} --format chat --out train.jsonl"
        ))
        .exits(2)
        .says("--all-cases");
        assert!(!lab.project.path("train.jsonl").exists());
    }
    let all = lab.run("export results --format chat --all-cases").exits(0);
    assert_eq!(all.stdout.lines().count(), 9);

    let flat = lab.run("export results --format jsonl").exits(0).stdout;
    let split = |line: &str| serde_json::from_str::<Value>(line).unwrap()["split"].to_string();
    let splits: Vec<String> = flat.lines().map(split).collect();
    let count = |wanted: &str| splits.iter().filter(|it| *it == wanted).count();
    assert_eq!(["\"dev\"", "\"test\"", "null"].map(count), [2, 3, 4]);
}

#[test]
fn every_table_names_its_split() {
    let lab = Lab::new("models: [m, n]\ncontrols: [random, engine]", "");
    let title = "tactics: 4 cases of chess, split test";
    lab.run("lab.yaml --limit 4 --split test --out run")
        .exits(0)
        .says(title)
        .says("overall: lab, split test");
    lab.run("report run")
        .says(title)
        .says("overall: lab, 4 cases, split test, seed 0 (trial)");
    lab.run("report run --format markdown").says("split test");
    lab.run("report run --format csv")
        .says(",split\n")
        .says(",test\n");
    lab.run("compare run").says("against m, split test");
    assert_eq!(
        lab.run("report run --json").json()["tables"][0]["split"],
        "test"
    );
    let page = page_data(&lab.project.read("run/report.html")).to_string();
    assert!(page.contains("\"split\":\"test\""));
}

const PLAYED: &str = "6k1/5ppp/8/8/8/8/5PPP/R5K1";

fn with_prompt(prompt: &str) -> Project {
    let project = Project::new();
    let task = format!(
        "{{game: chess, positions: {{file: p.epd}}, prompts: [p.j2], vars: {{shots: ['{PLAYED} w']}}}}"
    );
    let positions = format!(
        "k7/8/8/8/8/8/P7/7K w - - bm a4; id \"push\";\n{PLAYED} w - - bm Ra8#; id \"back-rank\";"
    );
    project
        .write("s.yaml", format!("tasks: [{task}]"))
        .write("p.epd", positions)
        .write(
            "p.j2",
            format!("{prompt}{{% block user %}}{{{{ fen }}}}{{% endblock %}}"),
        );
    project
}

fn example(question: &str) -> String {
    format!(
        "{{% block examples %}}{{{{ role('user') }}}}{question}{{{{ role('assistant') }}}}Move: Ra8{{% endblock %}}"
    )
}

#[test]
fn a_prompt_whose_example_is_a_played_case_is_refused() {
    let diagram = with_prompt("{% block system %}{{ board }}{% endblock %}")
        .run("prompt s.yaml --case back-rank --json")
        .exits(0)
        .json();
    let diagram = diagram.to_string();
    let (_, diagram) = diagram.split_once("\"content\":\"").unwrap();
    let diagram = diagram.split('"').next().unwrap().replace("\\n", "\n");
    for prompt in [
        example(&format!("FEN: {PLAYED} w - - 7 31")),
        example("{{ vars.shots[0] }}"),
        example(&diagram),
        format!("{{% block system %}}In `{PLAYED}`, play Ra8.{{% endblock %}}"),
    ] {
        let project = with_prompt(&prompt);
        project
            .run("check s.yaml")
            .exits(2)
            .says("the case back-rank");
    }
    with_prompt(&example(PLAYED)).run("s.yaml").exits(2);
    // The task's `vars` hold the case, but this prompt does not send them.
    let other = example("7k/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 1");
    with_prompt(&other).run("check s.yaml").exits(0);
}

#[test]
fn an_example_may_show_what_all_cases_share() {
    let project = Project::new();
    let start = example("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1");
    project
        .write(
            "s.yaml",
            "tasks: [{game: chess, opponent: random, openings: empty, prompts: [p.j2]}]",
        )
        .write("p.j2", start + "{% block user %}{{ fen }}{% endblock %}");
    project.run("check s.yaml").exits(0);
    project.run("check s.yaml --limit 1").exits(0);
}

#[test]
fn the_best_board_of_the_manual_scores_nothing_in_the_nightly_suite() {
    let manual = std::fs::read_to_string(repository("docs/reference/life.md")).unwrap();
    let is_row = |line: &&str| line.len() == 8 && line.chars().all(|it| ".O".contains(it));
    let rows: Vec<&str> = manual.lines().filter(is_row).collect();
    assert_eq!(rows.len(), 8);
    let board = rows.join("\n");
    let endpoint = Endpoint::replying(move |_| board.clone());
    let project = Project::new();
    project.model("m", &endpoint.url(), "");
    project
        .run("suites/nightly.yaml --model m --task life --limit 3 --no-baseline --out run")
        .exits(0);
    let row = &project.rows("run")[0];
    assert_eq!(row["score"], 0.0);
    assert_eq!(row["rejections"]["illegal"], 9);
}
