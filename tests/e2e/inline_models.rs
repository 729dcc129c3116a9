//! Models that are written in a suite: `extends`, `matrix`, pools, and `--set`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::scripts::{board, life_suite, point, wait_until};
use crate::support::{Endpoint, Project};

const SWEEP: &str = r#"controls: []
models:
  - id: "ckpt-{{ step }}-{{ effort }}"
    extends: m
    model: "ckpt-{{ step }}"
    extra_body: { reasoning_effort: "{{ effort }}", seed: "{{ step }}" }
    matrix:
      step: [100, 200, 300, 400, 500, 600]
      effort: [low, medium, high]
tasks:
  - game: life
    rounds: 4
"#;

/// An endpoint that holds its first requests until `expected` are open, and the most that ever were.
fn counting(expected: usize) -> (Endpoint, Arc<AtomicUsize>) {
    let (open, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let endpoint = Endpoint::replying(move |_| {
        most.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        wait_until(|| most.load(SeqCst) >= expected);
        std::thread::sleep(Duration::from_millis(20));
        open.fetch_sub(1, SeqCst);
        board(0)
    });
    (endpoint, seen)
}

fn suite_with(models: &str) -> String {
    life_suite(4, "").replace("[m]", models)
}

fn last_body(endpoint: &Endpoint) -> Value {
    let mut body = endpoint.requests().pop().unwrap().body;
    body.as_object_mut().unwrap().remove("messages");
    body
}

#[test]
fn a_number_of_a_matrix_keeps_its_spelling_in_names() {
    let endpoint = Endpoint::replying(|_| board(0));
    let models =
        "[{id: 'lr-{{ lr }}', extends: m, model: 'ckpt-{{ lr }}', matrix: {lr: [1e-5, 1.10]}}]";
    let project = Project::playing(&suite_with(models), &endpoint, "");
    project
        .run("suite.yaml --model lr-1e-5 --model lr-1.10 --limit 1")
        .exits(0);
    for name in ["ckpt-1e-5", "ckpt-1.10"] {
        assert!(
            endpoint
                .requests()
                .iter()
                .any(|it| it.body["model"] == name)
        );
    }
}

#[test]
fn a_sweep_is_a_short_suite_that_keeps_to_one_concurrency() {
    assert!(SWEEP.lines().count() < 20);
    let (endpoint, most) = counting(4);
    let settings = "name = 'Ours'\nconcurrency = 4\n[extra_body]\ntop_p = 0.5";
    let project = Project::playing(SWEEP, &endpoint, settings);
    project.run("suite.yaml --out out").exits(0);
    assert_eq!((endpoint.requests().len(), most.load(SeqCst)), (18 * 4, 4));

    let rows = project.rows("out");
    assert_eq!(
        (rows.len(), &rows[4]["player"], &rows[4]["tags"]),
        (
            18,
            &json!("ckpt-200-medium"),
            &json!({"step": 200, "effort": "medium"})
        )
    );
    let model = &project.json("out/run.json")["suite"]["models"][4];
    assert_eq!(model["name"], "ckpt-200-medium");
    project.run("verify out").exits(0);

    // Only the first trial keeps the seed.
    project
        .run("suite.yaml --model ckpt-600-low --limit 1")
        .exits(0);
    assert_eq!(
        last_body(&endpoint),
        json!({"model": "ckpt-600", "reasoning_effort": "low", "seed": 600, "top_p": 0.5})
    );
}

#[test]
fn models_of_one_pool_share_the_lowest_concurrency() {
    let (endpoint, most) = counting(2);
    let project = Project::playing(&suite_with("[m, n]"), &endpoint, "pool = 'gpu'");
    project.model("n", &endpoint.url(), "pool = 'gpu'\nconcurrency = 2");
    project.run("suite.yaml").exits(0);
    assert_eq!(most.load(SeqCst), 2);
}

#[test]
fn variants_share_one_rate_limit() {
    let endpoint = Endpoint::replying(|_| board(0));
    let models = "[{id: 'v{{ n }}', extends: m, matrix: {n: [1, 2, 3, 4]}}]";
    let project = Project::playing(&suite_with(models), &endpoint, "rate_limit_rpm = 600");
    let began = std::time::Instant::now();
    project.run("suite.yaml --rounds 2").exits(0);
    assert!(endpoint.requests()[7].at - began >= Duration::from_millis(690));
}

#[test]
fn a_model_extends_files_and_inline_models_and_can_be_the_opponent() {
    let endpoint = Endpoint::replying(point);
    let suite = "controls: []
models:
  - {id: warm, extends: lab/cold.toml, extra_body: {temperature: 1, seed: null}}
  - {id: short, extends: warm, extra_body: {reasoning: {max_tokens: 9}}}
tasks: [{game: gomoku, rounds: 2, max_moves: 8, opponent: {model: warm}}]";
    let base = "[extra_body]\nseed = 1\nreasoning = { effort = 'low' }";
    let project = Project::playing(suite, &endpoint, base);
    let cold = "extends = '../models/m.toml'\n[extra_body]\ntemperature = 0";
    project.write("lab/cold.toml", cold);
    project.run("suite.yaml --model short --out out").exits(0);
    let models = &project.json("out/run.json")["suite"]["models"];
    assert_eq!(
        [&models[0]["extra_body"], &models[1]["extra_body"]],
        [
            &json!({"temperature": 1, "reasoning": {"effort": "low", "max_tokens": 9}}),
            &json!({"temperature": 1, "reasoning": {"effort": "low"}})
        ]
    );
}

#[test]
fn a_mistake_is_named_where_it_was_written() {
    let endpoint = Endpoint::replying(|_| board(0));
    let project = Project::playing("", &endpoint, "retries = 5000");
    project
        .model("good", &endpoint.url(), "")
        .write("models/circle.toml", "extends = 'circle'");
    let many = format!("{:?}", (0..40).collect::<Vec<_>>());
    for (entry, message) in [
        (
            "{id: a, extends: m}",
            "m.toml, line 3: retries: 5000 is out of range",
        ),
        (
            "{id: a, extends: good,\n  concurrency: 0}",
            "suite.yaml, line 2: models[0].concurrency",
        ),
        (
            "{id: a, extends: godo}",
            "models[0].extends: unknown model `godo`",
        ),
        ("{id: a, extends: circle}", "in a circle"),
        ("{id: {{ step }}, extends: good}", "in quotes"),
        ("{extends: good}", "the key `id` is missing"),
        (
            "{id: a, model: b}",
            "line 1: models[0]: the model has no address",
        ),
        (
            "{id: a, extends: good, temperature: 0}",
            "`extra_body.temperature`",
        ),
        (
            "{id: a, extends: good, matrix: {n: [1, 2]}}",
            "put each of its keys into `id`",
        ),
        (
            "{id: '{{ stpe }}', extends: good, matrix: {step: [1]}}",
            "did you mean `step`?",
        ),
        ("{id: 'a{{ n }}', extends: good}", "add a `matrix`"),
        (
            "{id: 'a{{ n }}', extends: good, matrix: {n: []}}",
            "matrix.n: has no values",
        ),
        (
            format!("{{id: a, matrix: {{n: {many}, k: {many}}}}}").as_str(),
            "more than 1000 models",
        ),
        (
            "{id: a, extends: good}, {id: a, extends: good}",
            "`a` is listed twice",
        ),
    ] {
        project.write("suite.yaml", suite_with(&format!("[{entry}]")));
        project.run("suite.yaml").exits(2).says(message);
    }
    assert_eq!(endpoint.requests().len(), 0);
}

#[test]
fn set_changes_a_setting_for_one_run_and_is_recorded() {
    let endpoint = Endpoint::replying(|_| board(0));
    let settings = "[extra_body]\ntemperature = 1\nseed = 1";
    let project = Project::playing(&life_suite(2, "budget: {requests: 1}"), &endpoint, settings);
    let changes = "--set extra_body.temperature=0 --set extra_body.seed=null \
                   --set extra_body.reasoning.effort=high --set extra_body.api_key=a-secret-value";
    project
        .run(&format!("suite.yaml --out out {changes}"))
        .exits(3);
    assert_eq!(
        last_body(&endpoint),
        json!({"model": "m", "temperature": 0, "reasoning": {"effort": "high"}, "api_key": "a-secret-value"})
    );
    assert_eq!(
        project.json("out/run.json")["suite"]["models"][0]["set"],
        json!({"extra_body.temperature": 0, "extra_body.seed": null,
            "extra_body.reasoning.effort": "high", "extra_body.api_key": "[redacted]"})
    );

    project.write("suite.yaml", life_suite(2, ""));
    project
        .run("suite.yaml --out out --resume")
        .exits(2)
        .says("temperature");
    project
        .run(&format!("suite.yaml --out out --resume {changes}"))
        .exits(0);
    for (change, message) in [
        ("temperature=0", "`extra_body.temperature`"),
        ("retries=many", "--set: retries: expected a whole number"),
        ("retries", "expected KEY=VALUE"),
    ] {
        project
            .run(&format!("suite.yaml --set {change}"))
            .exits(2)
            .says(message);
    }
    assert_eq!(endpoint.requests().len(), 2);
}
