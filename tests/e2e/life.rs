//! Life tasks, from a suite and from `evalrun life benchmark`.

use serde_json::{Value, json};

use crate::support::{Endpoint, Project, Ran, Response};

const GLIDER: &str = r#"{"board": ["01000", "00100", "11100", "00000", "00000"]}"#;
/// The same glider, moved across the edge and mirrored.
const MOVED_GLIDER: &str = r#"{"board": ["00000", "10011", "00010", "00001", "00000"]}"#;
const BLOCK: &str = r#"{"board": ["11000", "11000", "00000", "00000", "00000"]}"#;

fn run_task(project: &Project, endpoint: &Endpoint, keys: &str) -> Ran {
    let suite = format!(
        "models: [m]\ncontrols: []\nconcurrency: 1\ntasks:\n- {{game: life, rows: 5, cols: 5, {keys}}}"
    );
    project.model("m", &endpoint.url(), "");
    project
        .write("suite.yaml", suite)
        .run("suite.yaml --out run")
}

#[test]
fn a_trial_that_fails_scores_0_and_stays_in_the_mean() {
    let replies = [GLIDER, "no idea", MOVED_GLIDER, BLOCK, "[[1],[1]]", "sorry"];
    let endpoint = Endpoint::replying(move |request| replies[request.index].to_owned());
    let project = Project::new();
    run_task(&project, &endpoint, "rounds: 4, attempts: 2").exits(0);

    let episodes = project.episodes("run");
    let scores: Vec<&Value> = episodes.iter().map(|it| &it["score"]).collect();
    assert_eq!(scores, [20.0, 20.0, 1.0, 0.0]);
    let judgement = json!({"score": 20, "period": 20, "repeat_from": 0, "live_cells": 5});
    assert_eq!(episodes[0]["turns"][0]["judgement"], judgement);
    assert!(endpoint.requests()[5].prompt().contains("row 1 has 1 cell"));

    let row = &project.rows("run")[0];
    assert_eq!(row["score"], 10.25);
    let metrics = ["best", "median", "worst", "distinct"].map(|name| &row["metrics"][name]);
    assert_eq!(metrics, [20.0, 10.5, 0.0, 3.0]);
    assert_eq!(episodes[3]["metrics"]["percentile"], 0.0);
    project.run("verify run").exits(0);
}

#[test]
fn the_controls_stand_where_the_scale_says() {
    let project = Project::new();
    let task = "{game: life, rows: 5, cols: 5, rounds: 400}";
    project.write(
        "random.yaml",
        format!("controls: [random]\ntasks: [{task}]"),
    );
    project.run("random.yaml --out random").exits(0);
    let random = &project.rows("random")[0]["metrics"];
    assert!((random["percentile"].as_f64().unwrap() - 50.0).abs() < 4.0);

    project.write("both.yaml", format!("tasks: [{task}]"));
    let rows_with_seed = |seed: u32| {
        let flags = format!("--rounds 2 --seed {seed} --json");
        project.run(&format!("both.yaml {flags}")).json()["rows"].take()
    };
    let (rows, other_rows) = (rows_with_seed(1), rows_with_seed(2));
    let engine = &rows[1]["metrics"];
    assert!(engine["percentile"].as_f64() > Some(99.0));
    assert!(engine["worst"].as_f64() > engine["chance_best"].as_f64());
    assert_eq!(
        engine["chance_best"],
        other_rows[0]["metrics"]["chance_best"]
    );
}

#[test]
fn a_model_that_repeats_the_prompt_gets_no_board_from_it() {
    let endpoint = Endpoint::replying(|request| request.prompt());
    let project = Project::new();
    let keys = "rounds: 1, prompts: [life/default, life/simulate]";
    run_task(&project, &endpoint, keys).exits(0);
    for row in project.rows("run") {
        assert_eq!(row["rejections"]["unreadable"], 3);
    }
}

#[test]
fn structured_output_sends_a_schema_that_only_boards_fit() {
    let endpoint = Endpoint::replying(|_| BLOCK.to_owned());
    let project = Project::new();
    run_task(&project, &endpoint, "rounds: 1, structured_output: true").exits(0);
    let format = &endpoint.requests()[0].body["response_format"];
    let fits = |board: Value| {
        jsonschema::is_valid(&format["json_schema"]["schema"], &json!({"board": board}))
    };
    assert!(fits(json!(vec![[0, 1, 0, 0, 0]; 5])));
    assert!(!fits(json!(vec![[0, 1, 0, 0, 0]; 4])));
    assert!(!fits(json!(vec![[0, 1, 0, 0]; 5])));
    assert!(!fits(json!(vec![[0, 2, 0, 0, 0]; 5])));
}

#[test]
fn a_provider_that_refuses_the_schema_stops_the_model() {
    let endpoint = Endpoint::scripted(|_| Response::error(400, "response_format is not supported"));
    let project = Project::new();
    let ran = run_task(&project, &endpoint, "structured_output: true");
    ran.exits(3).says("structured_output");
    let requests = endpoint.requests();
    assert!(requests.len() < 10);
    assert!(
        requests
            .iter()
            .all(|it| it.body["response_format"].is_object())
    );
}

#[test]
fn a_bad_setting_is_refused_with_its_line() {
    for (setting, message) in [
        ("rows: 0", "line 3: tasks[0].rows: 0 is out of range"),
        ("rule: B3", "line 3: tasks[0].rule: `B3` is not a rule"),
        ("topology: torodial", "did you mean `toroidal`?"),
        ("max_live_fraction: 50", "line 3"),
        ("max_step: 5", "did you mean `max_steps`?"),
    ] {
        let project = Project::new();
        project.write("suite.yaml", format!("tasks:\n- game: life\n  {setting}"));
        project.run("suite.yaml").exits(2).says(message);
    }
}

#[test]
fn benchmark_takes_the_flags_and_ids_of_game_of_life_bench() {
    let endpoint = Endpoint::replying(|_| GLIDER.to_owned());
    let project = Project::new();
    let mut command = project.command(
        "life benchmark --models one/a two/b:free --trials 2 --rule B36/S23 --topology bounded \
         --max-steps 7 --max-live-fraction 0.25 --concurrency 3 --rows 5 --cols 5 --out run",
    );
    command.env("OPENROUTER_BASE_URL", endpoint.url());
    command.env("OPENROUTER_API_KEY", "key");
    Ran::from(command.output().unwrap()).exits(0);

    let asked = |model| {
        let requests = endpoint.requests().into_iter();
        requests.filter(|it| it.body["model"] == model).count()
    };
    assert_eq!([asked("one/a"), asked("two/b:free")], [2, 2]);
    let prompt = endpoint.requests()[0].prompt();
    for told in ["exactly 3 or 6 live", "do not wrap", "At most 6 cells"] {
        assert!(prompt.contains(told), "{prompt}");
    }
    let rows = project.rows("run");
    let row = rows.iter().find(|row| row["player"] == "openrouter:one/a");
    assert_eq!(row.unwrap()["score"], 7.0);
}

#[test]
fn a_merged_run_and_a_later_report_replay_their_boards() {
    let project = Project::new();
    let task = "{game: life, rows: 4, cols: 4, rounds: 4}";
    project.write("suite.yaml", format!("controls: [random]\ntasks: [{task}]"));
    for command in [
        "suite.yaml --shard 1/2 --out first",
        "suite.yaml --shard 2/2 --out second",
        "merge first second --out whole",
        "report whole --format html --out later.html",
    ] {
        project.run(command).exits(0);
    }
    for page in ["whole/report.html", "later.html"] {
        assert!(project.read(page).contains("\"generations\":\""), "{page}");
    }
}
