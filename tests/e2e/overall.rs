//! The overall score in a run and on the leaderboard, and the tables around it.

use serde_json::{Value, json};

use crate::gate_lab::{Lab, squeezed};
use crate::support::Project;

/// The task `tactics`, and a harder one of this weight whose prompt makes the model careless.
fn lab(weight: &str) -> Lab {
    let lab = Lab::new("", "");
    write_suite(&lab, weight);
    lab
}

fn write_suite(lab: &Lab, weight: &str) {
    let suite = format!(
        "models: [m]\ntasks:\n\
         - {{id: tactics, game: chess, positions: {{file: set.epd}}, prompts: [plain]}}\n\
         - {{id: hard, game: chess, positions: {{file: set.epd}}, prompts: [careless], weight: {weight}}}"
    );
    lab.project.write("lab.yaml", suite);
}

/// The overall score of `m` by its definition, from the rows of a run.
fn defined(run: &Value, weight: f64) -> f64 {
    let scaled = |task: &str| {
        let [own, random, engine] = ["m", "random", "engine"].map(|player| {
            let mut rows = run["rows"].as_array().unwrap().iter();
            let row = rows.find(|row| row["task"] == task && row["player"] == player);
            row.unwrap()["score"].as_f64().unwrap()
        });
        100.0 * (own - random) / (engine - random)
    };
    (scaled("tactics") + weight * scaled("hard")) / (1.0 + weight)
}

#[track_caller]
fn assert_defined(run: &Value, weight: f64) {
    let recorded = run["overall"][0]["score"].as_f64().unwrap();
    assert!((recorded - defined(run, weight)).abs() < 1e-9, "{recorded}");
}

#[test]
fn every_view_leads_with_the_same_overall_score() {
    let lab = lab("3");
    let summary = lab
        .run("lab.yaml --limit 10 --out run --markdown run.md")
        .exits(0)
        .stdout;
    let run = lab.project.json("run/run.json");
    assert_defined(&run, 3.0);
    let overall = &run["overall"][0];
    let [score, low, high] = [
        &overall["score"],
        &overall["interval"][0],
        &overall["interval"][1],
    ]
    .map(|figure| figure.as_f64().unwrap());
    assert!(low < score && score < high);
    let board = lab.run("report run --json").exits(0).json();
    for key in ["player", "score", "interval"] {
        assert_eq!(board["overall"][0][key], overall[key]);
    }
    let markdown = lab.run("report run --format markdown").stdout;
    for view in [
        summary,
        lab.project.read("run.md"),
        lab.run("report run").stdout,
        markdown,
    ] {
        let view = squeezed(&view.replace('|', " "));
        let (top, _) = view.split_once("10 cases").unwrap();
        assert!(
            top.contains(&format!("m {score:.1} {low:.1} to {high:.1}")),
            "{view}"
        );
        assert!(top.contains("hard (weight 3)"), "{view}");
    }

    lab.run("verify run").exits(0);
    lab.edit("run", |run| run["overall"][0]["score"] = json!(99));
    lab.run("verify run").exits(1).says("overall[0].score");
}

#[test]
fn shards_have_no_overall_score_until_they_are_merged() {
    let lab = lab("1");
    for shard in 1..=2 {
        lab.run(&format!(
            "lab.yaml --limit 10 --shard {shard}/2 --out s{shard}"
        ))
        .exits(0)
        .says("A shard has no overall score");
    }
    assert_eq!(lab.project.json("s1/run.json")["overall"], json!([]));
    lab.run("merge s1 s2 --out run").exits(0);
    assert_defined(&lab.project.json("run/run.json"), 1.0);
}

#[test]
fn a_weight_is_checked_and_can_be_changed_without_a_request() {
    let lab = lab("-1");
    lab.run("lab.yaml")
        .exits(2)
        .says("weight")
        .says("out of range");
    write_suite(&lab, "1");
    lab.run("lab.yaml --limit 10 --out run").exits(0);
    write_suite(&lab, "0.5");
    lab.run("lab.yaml --limit 10 --out run --resume").exits(0);
    assert_defined(&lab.project.json("run/run.json"), 0.5);
    assert_eq!(lab.endpoint.requests().len(), 20);
}

#[test]
fn a_model_gets_an_overall_score_once_it_has_every_task() {
    let lab = lab("1");
    lab.run("lab.yaml --limit 5").exits(0);
    lab.run("lab.yaml --limit 5 --model n --task tactics")
        .exits(0)
        .says("There is no overall score");
    lab.run("report")
        .says("no overall score for n, since no whole result covers hard");
    lab.run("lab.yaml --limit 5 --model n --task hard").exits(0);
    let overall = lab.run("report --json").json()["overall"].take();
    assert_eq!(
        json!([
            overall[1]["player"],
            overall[1]["rank"],
            overall[1]["score"]
        ]),
        json!(["n", 1, overall[0]["score"]])
    );
}

#[test]
fn a_model_file_that_is_edited_to_another_model_keeps_both_rows() {
    let lab = lab("1");
    let run = |flags: &str| lab.run(&format!("lab.yaml --limit 5 {flags}")).exits(0);
    run("--out results/old");
    lab.skill(1, 0);
    let edited = lab
        .project
        .read("models/m.toml")
        .replace("\"m\"", "\"newer\"");
    lab.project.write("models/m.toml", edited);
    run("");
    run("--set price.input=2");
    lab.project.write(
        "results/copy/run.json",
        lab.project.read("results/old/run.json"),
    );

    let board = lab.run("report --json").exits(0).json();
    let column = |rows: &Value, key: &str| -> Value {
        rows.as_array()
            .unwrap()
            .iter()
            .map(|row| row[key].clone())
            .collect()
    };
    assert_eq!(
        column(&board["overall"], "label"),
        json!(["m (m)", "m (newer)"])
    );
    let rows = &board["tables"][0]["rows"];
    assert_eq!(
        column(rows, "label"),
        json!([
            "m (m) chess/plain in tactics",
            "m (m) chess/careless in hard",
            "m (newer) chess/careless in hard",
            "m (newer) chess/plain in tactics",
            "engine (control)",
            "random (control)"
        ])
    );
    assert_eq!(
        json!([column(rows, "runs"), board["runs"]]),
        json!([[1, 1, 2, 2, 3, 3], 3])
    );
}

#[test]
fn a_first_run_explains_its_tables_and_warns_of_nothing() {
    let project = Project::new();
    let ran = project
        .run("nightly --limit 2 --task chess --task life --details")
        .exits(0);
    let text = squeezed(&ran.all());
    assert!(
        !text.contains("warning") && text.contains("The gate passed"),
        "{text}"
    );
    assert!(
        text.contains("chess: 2 cases player") && text.contains(" 100.0% "),
        "{text}"
    );
    let (tables, legend) = ran.stdout.split_once("What the columns mean").unwrap();
    let headings = tables.lines().filter(|line| line.contains("95% interval"));
    for heading in headings.flat_map(str::split_whitespace) {
        let is_plain = ["player", "95%", "interval"].contains(&heading);
        assert!(is_plain || legend.contains(heading), "{heading}: {legend}");
    }
}

#[test]
fn a_ladder_counts_by_its_ratings() {
    let lab = lab("0");
    lab.run("lab.yaml --limit 5 --task tactics --out run")
        .exits(0);
    // Real games of the controls on a ladder would take long.
    lab.edit("run", |run| {
        run["suite"]["narrowing"]["tasks"] = json!(false);
        run["suite"]["tasks"][0]["rungs"] = json!([{"name": "random", "rating": 0}]);
        let rows = run["rows"].as_array_mut().unwrap();
        for (row, (rating, margin)) in rows.iter_mut().zip([(600, 200), (100, 0), (2100, 0)]) {
            row["metrics"] = json!({"rating": rating, "rating_low": rating - margin, "rating_high": rating + margin});
        }
    });
    let overall = lab.run("report run --json").exits(0).json()["overall"][0].take();
    assert_eq!(
        json!([overall["score"], overall["interval"]]),
        json!([25.0, [15.0, 35.0]])
    );
}
