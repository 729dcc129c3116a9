//! A suite is checked whole before anything is sent.

use serde_json::json;

use crate::support::{Endpoint, Project, repository};

const LIFE: &str = "tasks:\n  - game: life\n    rounds: 1\n";

/// Each is a suite, the line of its mistake, and what the message must hold.
const MISTAKES: &[(&str, usize, &str)] = &[
    ("sede: 1\ntasks: [{game: life}]", 1, "did you mean `seed`"),
    (
        "seed: one\ntasks: [{game: life}]",
        1,
        "expected a whole number",
    ),
    ("seed: 1\nseed: 2\ntasks: [{game: life}]", 2, "seed"),
    ("cache: yes\ntasks: [{game: life}]", 1, "`true` or `false`"),
    ("attempts: 0\ntasks: [{game: life}]", 1, "use 1 to 100"),
    ("max_fault_rate: 5\ntasks: [{game: life}]", 1, "use 0 to 1"),
    ("budget:\n  dollars: 5\ntasks: [{game: life}]", 2, "usd"),
    (
        "controls:\n  - random\n  - engin\ntasks: [{game: life}]",
        3,
        "did you mean `engine`",
    ),
    (
        "gate:\n  metrics: [score, acuracy]\ntasks: [{game: chess}]",
        2,
        "did you mean `accuracy`",
    ),
    ("tasks: []", 1, "no tasks"),
    ("tasks:\n  - game: life\n\trounds: 2", 3, "spaces"),
    (
        "tasks:\n  - game: life\n  - game: gomuku",
        3,
        "did you mean `gomoku`",
    ),
    (
        "tasks:\n  - id: a\n    gmae: life",
        3,
        "did you mean `game`",
    ),
    (
        "tasks:\n  - game: life\n  - game: life",
        3,
        "`id` of its own",
    ),
    (
        "tasks:\n  - game: life\n    round: 3",
        3,
        "did you mean `rounds`",
    ),
    (
        "tasks:\n  - game: life\n    promts: [life/default]",
        3,
        "did you mean `prompts`",
    ),
    (
        "tasks:\n  - game: life\n    opponent: easy",
        3,
        "unknown key `opponent`",
    ),
    ("tasks:\n  - game: life\n    rounds: 0", 3, "out of range"),
    ("tasks:\n  - game: life\n    rows: 257", 3, "256"),
    (
        "tasks:\n  - game: life\n    max_steps: 1000001",
        3,
        "1000000",
    ),
    (
        "tasks:\n  - game: life\n    rounds: 9000000",
        2,
        "limit of 10000000",
    ),
    (
        "tasks:\n  - game: gomoku\n    opponent: standrd",
        3,
        "did you mean `standard`",
    ),
    (
        "tasks:\n  - game: chess\n    positions:\n      set: classic\n      ids: [mate_nett]",
        5,
        "mate_net",
    ),
    (
        "tasks:\n  - game: chess\n    engine: {path: no-such-engine}",
        3,
        "no-such-engine",
    ),
    (
        "tasks:\n  - game: chess\n    prompts:\n      - chess/blnd",
        4,
        "did you mean `chess/blind`",
    ),
    (
        "tasks:\n  - game: life\n    prompts: []",
        3,
        "selects no prompt",
    ),
    (
        "tasks:\n  - game: life\n    expect:\n      legal_rat: {min: 1}",
        4,
        "did you mean `legal_rate`",
    ),
    (
        "tasks:\n  - game: life\n    expect:\n      forfeit_rate: {max: 10}",
        4,
        "use 0 to 1",
    ),
    (
        "tasks:\n  - game: life\n    gate: {metrics: [best]}",
        3,
        "`expect`",
    ),
    (
        "tasks:\n  - &a {game: life, colls: 3}\n  - {<<: *a, id: b}",
        2,
        "did you mean `cols`",
    ),
];

#[test]
fn a_mistake_exits_2_with_its_line_and_fix_before_any_request() {
    let endpoint = Endpoint::replying(|_| String::new());
    let project = Project::new();
    project.model("m", &endpoint.url(), "");
    for (suite, line, fix) in MISTAKES {
        project.write("s.yaml", suite);
        let ran = project.run("s.yaml --model m").exits(2);
        ran.says(&format!("s.yaml, line {line}:")).says(fix);
    }
    assert_eq!(endpoint.requests().len(), 0);
    assert!(!project.path("results").exists());
}

#[test]
fn a_mistaken_flag_is_named() {
    let project = Project::new();
    project.write("s.yaml", LIFE);
    project
        .run("s.yaml --task lfe")
        .exits(2)
        .says("--task")
        .says("did you mean `life`");
    project
        .run("s.yaml --model gpt-5.6")
        .exits(2)
        .says("--model")
        .says("gpt-5.5");
    project
        .run("s.yaml --prompt life/defalt")
        .exits(2)
        .says("did you mean `life/default`");
    project
        .run("s.yaml --prompt chess/blind")
        .exits(2)
        .says("no task here plays");
    project.run("s.yaml --shard 0/2").exits(2).says("2/4");
    project
        .run("suites/nightli.yaml")
        .exits(2)
        .says("did you mean `suites/nightly.yaml`");
    project.run("chek s.yaml").exits(2).says("'check'");
}

#[test]
fn a_missing_key_stops_a_run_but_not_a_look_at_its_prompts() {
    let endpoint = Endpoint::replying(|_| String::new());
    let project = Project::new();
    project.model("m", &endpoint.url(), "api_key_env = \"MY_KEY\"");
    project.write("s.yaml", format!("models: [m]\n{LIFE}"));
    project.run("s.yaml").exits(2).says("MY_KEY").says("m.toml");
    let checked = project.run("check s.yaml").exits(2);
    checked.says("MY_KEY").says("but for a missing key");
    project.run("prompt s.yaml").exits(0);
    assert_eq!(endpoint.requests().len(), 0);
}

#[test]
fn a_suite_gives_the_same_rows_however_it_was_saved() {
    let project = Project::new();
    let clean = "tasks:\n  - game: gomoku\n    opponent: easy\n    size: 9\n    rounds: 2\n    max_moves: 6\n";
    let clean = format!("name: s\ncontrols: [random]\n{clean}");
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let variants = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        clean
            .replace("easy", "Easy")
            .replace("gomoku", "Gomoku")
            .replace("[random]", "Random")
            .into_bytes(),
        format!("# a title\n\n---\n{clean}\n\n").into_bytes(),
        clean
            .replace("    size: 9\n", "    <<: &small {size: 9, rounds: 8}\n")
            .into_bytes(),
        utf16,
    ];
    project.write("clean.yaml", &clean);
    let expected = project.run("clean.yaml --json").exits(0).json()["rows"].clone();
    for variant in variants {
        project.write("mes évals/s 1.yaml", variant);
        assert_eq!(
            project.run("'mes évals/s 1.yaml' --json").exits(0).json()["rows"],
            expected
        );
    }
}

#[test]
fn a_file_past_the_limits_is_refused() {
    let project = Project::new();
    project.write("big.yaml", format!("{LIFE}#{}", "x".repeat(1 << 20)));
    project.run("big.yaml").exits(2).says("limit of 1 MB");
    let mut bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..12 {
        bomb += &format!(
            "a{level}: &a{level} [{}]\n",
            vec![format!("*a{}", level - 1); 9].join(", ")
        );
    }
    project
        .write("bomb.yaml", bomb)
        .write("deep.yaml", "[".repeat(100_000));
    project.run("bomb.yaml").exits(2).says("bomb.yaml");
    project.run("deep.yaml").exits(2).says("deep.yaml");
}

#[test]
fn paths_are_relative_to_the_suite_and_names_come_from_the_workspace() {
    let endpoint = Endpoint::replying(|_| String::new());
    let project = Project::new();
    let model = format!("model = \"x\"\nbase_url = \"{}\"", endpoint.url());
    project
        .write("evals/models/named.toml", &model)
        .write("evals/suites/beside.toml", &model);
    project
        .write("evals/prompts/life/default.j2", "mine")
        .write("evals/suites/p.j2", "beside");
    let tasks = "tasks: [{game: life, rounds: 1, prompts: [life/default, p.j2]}]";
    project.write(
        "evals/suites/s.yaml",
        format!("models: [named, beside.toml]\ncontrols: []\nattempts: 1\n{tasks}"),
    );
    project.run("evals/suites/s.yaml --out run").exits(0);
    let rows: Vec<_> = project
        .rows("run")
        .iter()
        .map(|row| json!([row["player"], row["prompt"]]))
        .collect();
    let expected = [
        ["named", "life/default"],
        ["named", "p.j2"],
        ["beside", "life/default"],
        ["beside", "p.j2"],
    ];
    assert_eq!(json!(rows), json!(expected));
    let mut prompts: Vec<_> = endpoint.requests().iter().map(|it| it.prompt()).collect();
    prompts.sort();
    assert_eq!(prompts, ["beside", "beside", "mine", "mine"]);
}

#[test]
fn check_counts_requests_and_cost_and_sends_nothing() {
    let endpoint = Endpoint::replying(|_| String::new());
    let project = Project::new();
    project.model(
        "m",
        &endpoint.url(),
        "price = { input = 1000000, output = 0 }",
    );
    project.write("p.j2", "one, nine");
    project.write(
        "s.yaml",
        "models: [m]\ntasks: [{game: life, rounds: 7, prompts: [p.j2]}]",
    );
    let counts = project.run("check s.yaml --json").exits(0).json();
    let figures = ["episodes", "requests", "most_requests", "input_tokens"].map(|key| &counts[key]);
    assert_eq!(figures, [21, 7, 21, 21]);
    assert_eq!(counts["input_usd"], 21.0);
    project
        .run("check s.yaml")
        .exits(0)
        .says("7 requests")
        .says("$21.00");
    assert_eq!(endpoint.requests().len(), 0);
    assert!(!project.path("results").exists());
}

#[test]
fn init_writes_files_that_run_and_overwrites_none() {
    let project = Project::new();
    project.write("evals/prompts/chess/default.j2", "mine");
    project.run("init evals").exits(0).says("Kept");
    assert_eq!(project.read("evals/prompts/chess/default.j2"), "mine");
    project
        .run("evals/suites/nightly.yaml --task chess --limit 1")
        .exits(0);
    assert!(project.path("evals/examples/train/train.py").is_file());
    project.run("init evals").exits(0).says("Wrote 0 files");
}

#[test]
fn the_schema_accepts_the_shipped_suites_and_describes_every_key() {
    let schema = std::fs::read_to_string(repository("schemas/suite.schema.json")).unwrap();
    let schema: serde_json::Value = serde_json::from_str(&schema).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    for name in ["nightly", "prompt-lab", "ci", "more-games", "leaderboard"] {
        let text = std::fs::read_to_string(repository(&format!("suites/{name}.yaml"))).unwrap();
        validator
            .validate(&serde_saphyr::from_str(&text).unwrap())
            .unwrap();
    }
    assert!(!validator.is_valid(&json!({"tasks": [{"game": "life", "size": 9}]})));
    let games = schema["properties"]["tasks"]["items"]["allOf"]
        .as_array()
        .unwrap();
    // The three built-in games, and any outside game.
    assert_eq!(games.len(), 4);
    for keys in games.iter().map(|game| &game["then"]).chain([&schema]) {
        for (key, about) in keys["properties"].as_object().unwrap() {
            assert!(about["description"].is_string(), "{key} has no description");
        }
    }
}

#[test]
fn a_pasted_no_break_space_is_named_in_any_file() {
    let project = Project::new();
    project.write("s.yaml", LIFE);
    project.write("pasted.yaml", format!("name:\u{a0}x\nseed: 1\n{LIFE}"));
    project.write("pasted.toml", "model\u{a0}= \"m\"\n");
    project.write("pasted.J2", "{{\u{a0}rows }}");
    for words in [
        "pasted.yaml",
        "s.yaml --model pasted.toml",
        "s.yaml --prompt pasted.J2",
    ] {
        let ran = project.run(&format!("check {words}")).exits(2);
        ran.says("line 1 holds U+00A0");
    }
}

#[test]
fn a_mistyped_gate_metric_is_named_also_when_tasks_are_chosen() {
    let project = Project::new();
    let suite = "gate: {metrics: [score, percentlie]}\ntasks: [{game: life}, {game: gomoku}]";
    project.write("suite.yaml", suite);
    project
        .run("check suite.yaml")
        .exits(2)
        .says("`percentlie`");
    project
        .run("check suite.yaml --task life")
        .exits(0)
        .says("`percentlie`");
}

#[test]
fn a_sample_that_is_larger_than_its_set_gets_a_warning() {
    let project = Project::new();
    for (sample, flags, is_short) in [
        (241, "", true),
        (240, "", false),
        (240, "--split dev", true),
        (240, "--limit 2", false),
    ] {
        let task = format!("{{game: chess, positions: {{set: core, sample: {sample}}}}}");
        project.write("s.yaml", format!("tasks: [{task}]"));
        let ran = project.run(&format!("check s.yaml {flags}")).exits(0);
        let warning = format!("asks for a sample of {sample}");
        assert_eq!(ran.stderr.contains(&warning), is_short, "{sample} {flags}");
    }
}
