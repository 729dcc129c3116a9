//! Runs through the providers' batch APIs.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::batch_service::{BatchService, Call, Fate};
use crate::support::scripts::{board, gomoku_suite, life_suite, point, scrambled};
use crate::support::{Project, Ran, Received, Response, repository};

pub const APIS: [&str; 2] = ["chat", "anthropic"];
pub const RUN: &str = "suite.yaml --batch --out out --resume";
/// With the service's usage, a direct reply costs $0.012.
const PRICE: &str = "price = { input = 10, output = 100 }";

pub fn project(suite: &str, service: &BatchService, api: &str, more: &str) -> Project {
    let settings = format!("api = \"{api}\"\n{PRICE}\n{more}");
    Project::playing(suite, &service.endpoint, &settings)
}

fn any_board(request: &Received) -> String {
    board(request.index)
}

/// Moves that depend on the request alone, of which one in five cannot be read.
fn flawed_point(request: &Received) -> String {
    let conversation = format!("{}{}", request.body["messages"], request.body["input"]);
    match scrambled(conversation) {
        number if number % 5 == 0 => "I pass.".to_owned(),
        number => format!("Move: {},{}", 1 + number / 5 % 15, 1 + number / 75 % 15),
    }
}

/// The transcripts without their costs.
fn games(project: &Project, run: &str) -> Vec<Value> {
    fn forget_costs(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.remove("usd");
                fields.values_mut().for_each(forget_costs);
            }
            Value::Array(items) => items.iter_mut().for_each(forget_costs),
            _ => {}
        }
    }
    let mut games = project.transcripts(run);
    games.iter_mut().for_each(forget_costs);
    games
}

fn usage(project: &Project, run: &str) -> Value {
    project.rows(run)[0]["usage"].take()
}

#[test]
fn a_batched_run_has_the_games_and_scores_of_a_direct_one_at_half_the_cost() {
    for api in ["chat", "responses", "anthropic"] {
        let service = BatchService::replying(flawed_point);
        let suite = gomoku_suite(4, 6, "concurrency: 2");
        let project = project(&suite, &service, api, "extra_body = { stream = true }");
        project.run("suite.yaml --out direct").exits(0);
        let requests = service.state().direct_requests;
        project
            .run(RUN)
            .exits(0)
            .says("sent 4 requests as the batch batch_0");

        assert_eq!(games(&project, "out"), games(&project, "direct"));
        let [batched, direct] = ["out", "direct"].map(|run| project.rows(run).remove(0));
        assert_eq!(batched["score"], direct["score"]);
        let usd = |row: &Value| row["usage"]["usd"].as_f64().unwrap();
        assert!((usd(&direct) - 0.012 * requests as f64).abs() < 1e-9);
        assert!((usd(&batched) - 0.006 * requests as f64).abs() < 1e-9);

        // Each wave has one request of every game that is still going on.
        let attempts_of = |game: &Value| -> usize {
            let turns = game["turns"].as_array().unwrap().iter();
            turns
                .map(|turn| turn["attempts"].as_array().unwrap().len())
                .sum()
        };
        let lengths: Vec<usize> = project.episodes("out").iter().map(attempts_of).collect();
        let waves = (0..).map(|wave| lengths.iter().filter(|length| **length > wave).count());
        let waves: Vec<usize> = waves.take_while(|size| *size > 0).collect();
        assert_eq!(service.sizes(), waves);
        assert!(
            project
                .attempts("out")
                .iter()
                .any(|it| !it["rejection"].is_null())
        );
        assert_eq!(service.state().direct_requests, requests);
        assert_eq!(
            project.json("out/run.json")["suite"]["models"][0]["batch"],
            true
        );
        assert!(!project.path("out/batches.jsonl").exists());
        project.run("verify out").exits(0);
    }
}

#[test]
fn every_kind_of_prompt_sends_the_same_requests_in_a_batch() {
    let options = |lines: &str| format!("{{% block options %}}\n{lines}\n{{% endblock %}}");
    for (api, blocks, first_wave) in [
        ("chat", options("votes: 3"), 6),
        (
            "chat",
            "{% block prefill %}Well.{% endblock %}".to_owned(),
            2,
        ),
        (
            "responses",
            "{% block position %}{{ image() }}{% endblock %}".to_owned(),
            2,
        ),
        ("anthropic", options("answer: tool\nconversation: game"), 2),
    ] {
        let service = BatchService::replying(flawed_point);
        let suite = gomoku_suite(2, 4, "").replace("size: 15", "size: 15, prompts: [gomoku/own]");
        let project = project(&suite, &service, api, "");
        let prompt = format!("{{% extends \"gomoku/default\" %}}\n{blocks}");
        project.write("prompts/gomoku/own.j2", prompt);
        project.run("suite.yaml --out direct").exits(0);
        let direct = service.endpoint.requests();
        project.run(RUN).exits(0);
        assert_eq!(
            games(&project, "out"),
            games(&project, "direct"),
            "{blocks}"
        );
        assert_eq!(service.sizes()[0], first_wave, "{blocks}");

        let state = service.state();
        let batched = state.batches.iter().flat_map(|batch| &batch.requests);
        // Only a batch asks for the cache of an hour.
        let without_lifetime = |body: &Value| body.to_string().replace(r#","ttl":"1h""#, "");
        let mut batched: Vec<_> = batched
            .map(|(_, it, _)| without_lifetime(&it.body))
            .collect();
        let mut direct: Vec<_> = direct.iter().map(|it| it.body.to_string()).collect();
        batched.sort();
        direct.sort();
        assert!(batched == direct, "{blocks}");
    }
}

#[test]
fn a_batched_model_plays_a_direct_one_and_a_batched_one() {
    let service = BatchService::replying(point);
    let suite = gomoku_suite(2, 6, "").replace("random", "{model: other}");
    let project = project(&suite, &service, "chat", "batch = true");
    project.model("other", &service.endpoint.url(), "api = \"anthropic\"");
    project.run("suite.yaml --out mixed").exits(0);
    let row = project.rows("mixed").remove(0);
    assert_eq!(
        row["usage"]["requests"],
        service.sizes().iter().sum::<usize>()
    );
    assert_eq!(
        row["opponent_usage"]["requests"],
        service.state().direct_requests
    );
    project.run(RUN).exits(0);
    assert_eq!(
        row["opponent_usage"]["requests"],
        service.state().direct_requests
    );
    assert_eq!(games(&project, "out"), games(&project, "mixed"));
}

#[test]
fn no_wait_submits_and_each_resume_takes_the_run_a_wave_further() {
    for api in APIS {
        let service = BatchService::replying(point);
        let project = project(&gomoku_suite(3, 6, ""), &service, api, "");
        let step = || project.run(&format!("{RUN} --no-wait"));
        service.state().is_held = true;
        step()
            .exits(3)
            .says("the batch batch_0 of 3 requests is with the provider");
        assert!(!service.calls().contains(&Call::Poll));
        step().exits(3).says("--resume collects it");
        assert_eq!(service.sizes(), [3]);
        service.state().is_held = false;
        step().exits(3).says("answered 3 of 3").says("batch_1");
        assert_eq!(project.rows("out")[0]["unfinished_usage"]["usd"], 0.018);

        // Without the flag the open batch is still collected, and the rest is asked directly.
        project.run("suite.yaml --out out --resume").exits(0);
        assert_eq!(service.sizes(), [3, 3]);
        let direct = service.state().direct_requests;
        assert_eq!(usage(&project, "out")["requests"], 6 + direct);
        let usd = usage(&project, "out")["usd"].as_f64().unwrap();
        assert!((usd - 0.036 - 0.012 * direct as f64).abs() < 1e-9);
    }
}

#[test]
fn what_a_batch_leaves_undone_goes_into_the_next() {
    for api in APIS {
        let service = BatchService::scripted(|request| match request.index {
            0 | 1 | 8 => Fate::Expired,
            2 => Fate::Error(500, "Internal error"),
            3 | 9 => Fate::Missing,
            _ => Fate::Reply(any_board(request)),
        });
        let project = project(&life_suite(8, ""), &service, api, "");
        project.run(RUN).exits(0).says("answered 4 of 8");
        assert_eq!(service.sizes(), [8, 4, 2]);
        assert_eq!(usage(&project, "out")["requests"], 8);
        assert_eq!(project.attempts("out").len(), 8);
    }
}

#[test]
fn a_request_that_keeps_failing_is_a_fault_and_is_not_bought_at_every_resume() {
    for api in APIS {
        let service = BatchService::scripted(|request| match request.index {
            0 => Fate::Filtered,
            1 => Fate::Error(400, "The prompt is too long"),
            2 | 4 => Fate::Expired,
            _ => Fate::Reply(any_board(request)),
        });
        let project = project(&life_suite(4, ""), &service, api, "retries = 1");
        let steps = (0..10).map(|_| project.run(&format!("{RUN} --no-wait")).exits(3));
        let mut last = steps.skip_while(|ran| ran.all().contains("--resume collects it"));
        let ran = last.next().unwrap().says("filter").says("too long");
        ran.says("It was tried 2 times");
        assert_eq!(service.sizes(), [4, 1]);
        let row = project.rows("out").remove(0);
        assert_eq!((&row["episodes"], &row["faults"]), (&json!(1), &json!(3)));

        project.run(RUN).exits(0);
        assert_eq!(service.sizes(), [4, 1, 3]);
    }
}

#[test]
fn a_cancelled_batch_keeps_its_replies_and_is_not_sent_again_unasked() {
    for api in APIS {
        let service = BatchService::scripted(|request| match request.index {
            0..3 => Fate::Cancelled,
            _ => Fate::Reply(any_board(request)),
        });
        let project = project(&life_suite(5, ""), &service, api, "");
        project.run(RUN).exits(3).says("cancelled at the provider");
        assert_eq!(
            (service.sizes(), project.episodes("out").len()),
            (vec![5], 2)
        );
        project.run(RUN).exits(0);
        assert_eq!(service.sizes(), [5, 3]);
    }
}

#[test]
fn a_failed_batch_is_sent_again_halved_or_stops_the_model() {
    let run = |failure: fn(usize, usize) -> Option<&'static str>| {
        let service = BatchService::replying(any_board);
        service.state().failure = failure;
        let ran = project(&life_suite(8, ""), &service, "chat", "").run(RUN);
        (ran, service.sizes())
    };
    let (ran, sizes) = run(|place, _| (place == 0).then_some("server_error"));
    assert_eq!((ran.code, sizes), (Some(0), vec![8, 8]));
    let (ran, sizes) = run(|_, size| (size > 4).then_some("token_limit_exceeded"));
    assert_eq!((ran.code, sizes), (Some(0), vec![8, 4, 4]));
    let (ran, sizes) = run(|_, _| Some("token_limit_exceeded"));
    assert_eq!((ran.code, sizes), (Some(3), vec![8, 4, 2, 1]));
    let (ran, sizes) = run(|_, _| Some("model_not_found"));
    ran.exits(3)
        .says("the batch failed")
        .says("model_not_found");
    assert_eq!(sizes, [8]);
}

#[test]
fn a_server_without_batches_stops_the_model_and_is_not_asked_directly() {
    for api in APIS {
        let service = BatchService::replying(any_board);
        service.intercept(|_, _, _| Response::error(404, "Not Found"));
        let project = project(&life_suite(3, ""), &service, api, "");
        project.run(RUN).exits(3).says("has a batch API");
        assert_eq!(service.calls().len(), 1);
        service.intercept(|_, _, serve| serve());
        project.run(RUN).exits(0);
        assert_eq!(service.sizes(), [3]);
    }
}

#[test]
fn batches_fill_and_use_the_cache_of_direct_requests() {
    let service = BatchService::replying(any_board);
    let twice = "models: [m]\ncontrols: []\ncache: true\ntasks:\n  \
                 - {id: a, game: life, rounds: 3}\n  - {id: b, game: life, rounds: 3}\n";
    let project = project(twice, &service, "chat", "extra_body = { stream = true }");
    project.run(RUN).exits(0);
    project.run("suite.yaml --out direct").exits(0);
    project
        .run("suite.yaml --batch --no-wait --out again")
        .exits(0);
    assert_eq!(
        (service.sizes(), service.calls().contains(&Call::Direct)),
        (vec![3], false)
    );
}

#[test]
fn batches_keep_to_the_budget() {
    for (budget, most) in [("requests: 7", 7), ("usd: 0.06", 11)] {
        let service = BatchService::replying(any_board);
        let suite = life_suite(40, &format!("budget: {{{budget}}}"));
        let project = project(&suite, &service, "chat", "");
        for _ in 0..2 {
            project.run(RUN).exits(3).says("budget");
            let sent: usize = service.sizes().iter().sum();
            assert!((most - 2..=most).contains(&sent), "{:?}", service.sizes());
            assert_eq!(project.episodes("out").len(), sent);
        }
    }
}

#[test]
fn server_errors_in_a_batch_count_against_the_budget() {
    for api in APIS {
        let service = BatchService::scripted(|_| Fate::Error(500, "Internal error"));
        let project = project(&life_suite(4, "budget: {requests: 5}"), &service, api, "");
        project.run(RUN).exits(3).says("budget");
        assert_eq!(service.sizes().iter().sum::<usize>(), 5);
    }
}

#[test]
fn a_short_budget_is_spent_on_finishing_games() {
    let service = BatchService::replying(point);
    let suite = gomoku_suite(30, 10, "budget: {requests: 40}");
    let project = project(&suite, &service, "chat", "");
    project.run(RUN).exits(3).says("budget");
    assert_eq!(service.sizes().iter().sum::<usize>(), 40);
    assert!(project.attempts("out").len() >= 32, "{:?}", service.sizes());
}

/// Positions with a baseline in which the model solved seven in ten, as it still does.
fn gated(positions: usize, detect: u32) -> (Project, BatchService) {
    let service = BatchService::replying(|request| {
        let case: usize = request
            .prompt()
            .rsplit(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        format!("Move: a2a{}", if case % 10 < 7 { 4 } else { 3 })
    });
    let suite = format!(
        "models: [m]\ncontrols: []\nbaseline: base.json\ngate: {{ detect: {detect} }}\n\
                 tasks: [{{game: chess, positions: {{file: set.epd}}, prompts: [chess/plain]}}]\n"
    );
    let line =
        |case| format!("k7/8/8/8/8/8/P7/7K w - - bm a4; hmvc 0; fmvn {case}; id \"p{case}\";\n");
    let project = project(&suite, &service, "chat", "");
    project
        .write("set.epd", (1..=positions).map(line).collect::<String>())
        .write("prompts/chess/plain.j2", "{{ fen }}");
    project.run("suite.yaml --no-baseline --out base").exits(0);
    project.run("accept base").exits(0);
    (project, service)
}

#[test]
fn a_sequential_gate_decides_in_waves_as_it_does_directly() {
    let (project, service) = gated(80, 10);
    project
        .run("suite.yaml --order-seed 5 --out direct")
        .exits(0);
    project
        .run(&format!("{RUN} --order-seed 5"))
        .exits(0)
        .says("1 held");
    let [batched, direct] = ["out", "direct"].map(|run| project.rows(run).remove(0));
    assert_eq!(batched["sequence"], direct["sequence"]);
    let sizes = service.sizes();
    assert!(
        sizes.len() <= 4 && sizes.iter().sum::<usize>() <= 60,
        "{sizes:?}"
    );
    assert_eq!(batched["usage"]["requests"], sizes.iter().sum::<usize>());
    project.run("verify out").exits(0);
}

#[test]
fn an_open_batch_is_collected_even_if_its_row_has_stopped() {
    let (project, service) = gated(30, 40);
    project
        .run("suite.yaml --order-seed 5 --out direct")
        .exits(0);
    service.state().is_held = true;
    project
        .run(&format!("{RUN} --order-seed 6 --no-wait"))
        .exits(3);
    // The run gets the decided row of another, as if its gate had decided meanwhile.
    for file in ["run.json", "episodes.jsonl"] {
        let text = project.read(&format!("direct/{file}"));
        project.write(
            &format!("out/{file}"),
            text.replace("\"complete\"", "\"running\""),
        );
    }
    project
        .run(&format!("{RUN} --no-wait"))
        .exits(3)
        .says("--resume collects it");
    service.state().is_held = false;
    project.run(RUN).exits(0).says("1 held");
    let (row, sizes) = (project.rows("out").remove(0), service.sizes());
    assert_eq!((sizes.len(), &row["stopped"]), (1, &json!("held")));
    assert!(row["unfinished_usage"]["requests"].as_u64().unwrap() > 0);
}

#[test]
fn what_cannot_be_batched_is_refused_before_any_request() {
    let service = BatchService::replying(point);
    let timed = gomoku_suite(2, 6, "").replace("size: 15", "move_seconds: 30");
    let project = project(&timed, &service, "chat", "");
    project
        .run(RUN)
        .exits(2)
        .says("move_seconds")
        .says("suite.yaml");
    project
        .run("check suite.yaml --batch")
        .exits(2)
        .says("move_seconds");
    project.write("suite.yaml", life_suite(2, ""));
    project.run("suite.yaml --no-wait").exits(2).says("--batch");
    let elsewhere = project.run("check suite.yaml --batch --model ollama:gemma4");
    elsewhere.exits(2).says("no batch API of ollama");
    project.write("models/program.toml", "command = \"cat\"\nbatch = true");
    let command = project.run("suite.yaml --model program");
    command
        .exits(2)
        .says("it is a command")
        .says("program.toml");
    assert!(service.calls().is_empty());
}

#[test]
#[ignore = "needs Python's openai and anthropic packages in target/venv, which .ci/run installs"]
fn the_official_python_sdks_accept_the_scripted_service() {
    let service = BatchService::scripted(|request| match request.prompt().as_str() {
        "error" => Fate::Error(400, "Refused"),
        "expire" => Fate::Expired,
        _ => Fate::Reply("hello".to_owned()),
    });
    let mut sdks = Command::new(repository("target/venv/bin/python"));
    sdks.arg(repository("tests/batch_sdks.py"))
        .arg(service.endpoint.url());
    let ran = Ran::from(sdks.env_clear().output().unwrap());
    ran.exits(0).says("openai: hello").says("anthropic: hello");
    assert_eq!(service.sizes(), [3; 6]);
}

#[test]
fn check_allows_for_the_waves_that_a_budget_adds() {
    for (budget, cap, expected) in [(5, "max_tokens = 500", 1), (20, "", 3)] {
        let service = BatchService::replying(any_board);
        let suite = life_suite(12, &format!("budget: {{usd: {budget}}}"));
        let project = project(&suite, &service, "chat", &format!("[extra_body]\n{cap}"));
        let checked = project
            .run("check suite.yaml --batch --json")
            .exits(0)
            .json();
        project.run(RUN).exits(0);
        assert_eq!(service.sizes().len(), expected, "{:?}", service.sizes());
        assert_eq!(checked["waves"], expected);
        assert!(checked["most_waves"].as_u64() >= Some(expected as u64));
    }
}

#[test]
fn a_race_of_equal_models_ends() {
    let service = BatchService::replying(|_| board(0));
    let suite = "models: [m, n, o]\ncontrols: []\nrace: true\ngate: {metrics: [percentile]}\n\
                 tasks: [{game: life, rounds: 24}]";
    let project = project(suite, &service, "chat", "");
    for name in ["n", "o"] {
        project.model(name, &service.endpoint.url(), "");
    }
    project.run(RUN).exits(0);
    assert_eq!(service.sizes().iter().sum::<usize>(), 72);
    assert!(service.sizes().len() > 3, "{:?}", service.sizes());
}
