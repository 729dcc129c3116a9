//! What `check` forecasts from earlier runs, and the extension of a trial.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::scripts::{board, gomoku_suite, life_suite, log_normal, point, scrambled};
use crate::support::{Endpoint, Project, Response};

const PRICE: &str = "price = { input = 2, output = 50 }";

fn check(project: &Project, flags: &str) -> Value {
    let command = format!("check suite.yaml --json {flags}");
    project.run(&command).exits(0).json()
}

fn figure(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value}"))
}

#[track_caller]
fn assert_holds(range: &Value, bill: f64) {
    let holds = (figure(&range["low"])..=figure(&range["high"])).contains(&bill);
    assert!(holds, "{range} misses {bill}");
}

fn bill(project: &Project, run: &str) -> f64 {
    figure(&project.json(&format!("{run}/run.json"))["usage"]["usd"])
}

#[test]
fn a_trial_forecasts_the_bill_and_the_time_and_is_extended() {
    let endpoint = Endpoint::scripted(|request| {
        let tokens = log_normal(request.index, 4000.0, 0.6);
        Response::with_tokens(&board(request.index), "stop", tokens)
            .delay(Duration::from_millis(20))
    });
    let project = Project::playing(&life_suite(100, ""), &endpoint, PRICE);
    let unknown = check(&project, "");
    for key in ["usd", "seconds", "from"] {
        assert_eq!(unknown["forecast"][key], Value::Null);
    }
    assert_eq!(unknown["rows"][0]["detectable"], Value::Null);
    let told = project.run("check suite.yaml --seed 0").exits(0);
    told.says("Output is unknown")
        .says("evalrun suite.yaml --seed 0 --limit 12");

    let trial = project.run("suite.yaml --limit 12").exits(0);
    trial
        .says("the whole run has 100 episodes")
        .says("likely to cost");
    let forecast = check(&project, "--concurrency 1")["forecast"].take();
    let folder = forecast["from"][0].as_str().unwrap();
    let chosen = check(&project, &format!("--concurrency 1 --from {folder}"));
    assert_eq!(chosen["forecast"], forecast);
    assert!(figure(&forecast["seconds"]) >= 2.0);
    let at_once = check(&project, "--concurrency 100");
    assert!(figure(&at_once["forecast"]["seconds"]) < figure(&forecast["seconds"]) / 5.0);

    project.run("suite.yaml --resume --limit 20").exits(0);
    let smaller = format!("suite.yaml --resume --limit 5 --out {folder}");
    project.run(&smaller).exits(2).says("the cases");
    project.run("suite.yaml --resume").exits(0);
    assert_eq!(
        (endpoint.requests().len(), project.episodes(folder).len()),
        (100, 100)
    );
    assert_holds(&forecast["usd"], bill(&project, folder));
    project.run(&format!("verify {folder}")).exits(0);

    // Today's price and pace count, and a missing key comes after the forecast.
    let settings =
        "price = { input = 4, output = 100 }\nrate_limit_rpm = 1\napi_key_env = \"MY_KEY\"";
    project.model("m", &endpoint.url(), settings);
    let keyless = project
        .run("check suite.yaml --json")
        .exits(2)
        .says("MY_KEY")
        .json();
    let likely = figure(&keyless["forecast"]["usd"]["likely"]);
    assert!((likely - 2.0 * bill(&project, folder)).abs() < 1e-6);
    assert_eq!(keyless["forecast"]["seconds"], 6000.0);

    let twins = "[m, {id: twin, extends: m}]";
    project.write("pool.yaml", life_suite(100, "").replace("[m]", twins));
    project.model(
        "m",
        &endpoint.url(),
        "rate_limit_rpm = 1\npool = \"shared\"",
    );
    let pooled = project.run("check pool.yaml --json").exits(0).json();
    assert_eq!(pooled["forecast"]["seconds"], 12000.0);

    // Another model's run is used only when it is named.
    project.model(
        "m",
        &endpoint.url(),
        &format!("{PRICE}\n[extra_body]\nseed = 1"),
    );
    assert_eq!(check(&project, "")["forecast"]["usd"], Value::Null);
    project
        .run(&format!("check suite.yaml --from {folder}"))
        .exits(0)
        .says("may miss");
    project
        .run("check suite.yaml --from nowhere")
        .exits(2)
        .says("no run is there");
}

#[test]
fn an_extended_trial_equals_a_whole_run_in_every_kind_of_task() {
    let endpoint = Endpoint::replying(point);
    let tasks = "[{game: gomoku, opponent: random, size: 15, rounds: 5, max_moves: 4}, \
                 {game: chess, positions: {set: core, sample: 3}, repeats: 2}]";
    let suite = format!("models: [m]\ncontrols: [random]\ntasks: {tasks}");
    let project = Project::playing(&suite, &endpoint, PRICE);
    project.run("suite.yaml --out whole").exits(0);
    let requests = endpoint.requests().len();
    project.run("suite.yaml --out out --limit 2").exits(0);
    project
        .run("suite.yaml --out out --resume --seed 5")
        .exits(2);
    project.run("suite.yaml --out out --resume").exits(0);
    assert_eq!(project.transcripts("out"), project.transcripts("whole"));
    assert_eq!(endpoint.requests().len(), 2 * requests);
    project.run("verify out").exits(0);

    project
        .run("suite.yaml --out part --shard 1/2 --limit 2")
        .exits(0);
    let extended = project.run("suite.yaml --out part --shard 1/2 --resume");
    extended.exits(2).says("a shard cannot be extended");
}

#[test]
fn a_new_or_edited_prompt_is_priced_from_the_same_models_earlier_run() {
    let endpoint = Endpoint::scripted(|request| {
        let usage = json!({"prompt_tokens": request.prompt().len() / 4, "completion_tokens": 500});
        let choice = json!({"message": {"content": board(1)}, "finish_reason": "stop"});
        Response::json(200, json!({"choices": [choice], "usage": usage}))
    });
    let project = Project::playing(&life_suite(4, ""), &endpoint, PRICE);
    project.model("other", &endpoint.url(), PRICE);
    project.run("suite.yaml").exits(0);
    let long = format!(
        "{{% block system %}}{}{{% endblock %}}",
        "Think hard. ".repeat(3000)
    );
    for blocks in [long.as_str(), "{% block options %}votes: 3{% endblock %}"] {
        project.write(
            "prompts/life/new.j2",
            format!("{{% extends \"life/default\" %}}{blocks}"),
        );
        let checked = check(&project, "--prompt life/new");
        assert!(
            checked["warnings"].to_string().contains("another prompt"),
            "{checked}"
        );
        let run = project
            .run("suite.yaml --prompt life/new --json")
            .exits(0)
            .json();
        assert_holds(&checked["forecast"]["usd"], figure(&run["usage"]["usd"]));
    }
    assert!(check(&project, "--model other")["forecast"]["usd"].is_null());
}

#[test]
fn what_the_cache_holds_is_free() {
    let endpoint = Endpoint::replying(point);
    let project = Project::playing(&gomoku_suite(8, 8, "cache: true"), &endpoint, PRICE);
    project.run("suite.yaml --limit 2 --out trial").exits(0);
    let [with, without] =
        ["", "--no-cache"].map(|it| check(&project, &format!("--from trial {it}")));
    assert_eq!(with["cached"], endpoint.requests().len());
    let likely = |checked: &Value| figure(&checked["forecast"]["usd"]["likely"]);
    assert!((2.0 * likely(&with) - likely(&without)).abs() < 1e-9);
    project.run("suite.yaml --out whole").exits(0);
    assert_holds(&with["forecast"]["usd"], bill(&project, "whole"));
    assert_eq!(likely(&check(&project, "")), 0.0);
}

#[test]
fn votes_images_and_whole_conversations_are_counted() {
    let endpoint = Endpoint::replying(point);
    let project = Project::playing(&gomoku_suite(2, 8, "cache: true"), &endpoint, PRICE);
    let options = "{% extends \"gomoku/default\" %}{% block options %}votes: 3{% endblock %}";
    project.write("prompts/gomoku/three.j2", options);
    let [plain, votes, image, conversation] = ["default", "three", "image", "conversation"]
        .map(|prompt| check(&project, &format!("--prompt gomoku/{prompt}")));
    let tokens = |checked: &Value| figure(&checked["input_tokens"]);
    assert_eq!(
        (&plain["requests"], &votes["requests"]),
        (&json!(8), &json!(24))
    );
    assert_eq!(tokens(&votes), 3.0 * tokens(&plain));
    assert!(tokens(&image) > 8.0 * 700.0 && tokens(&conversation) > 1.3 * tokens(&plain));

    let prompts = "--prompt gomoku/three --prompt gomoku/conversation";
    let run = project
        .run(&format!("suite.yaml --json {prompts}"))
        .exits(0)
        .json();
    let replies = figure(&run["usage"]["requests"]) + figure(&run["usage"]["cached"]);
    let checked = check(&project, prompts);
    assert_eq!(
        (figure(&checked["cached"]), &checked["forecast"]["requests"]),
        (replies, &json!(0))
    );
}

#[test]
fn batches_halve_the_forecast_and_have_waves_in_place_of_a_time() {
    let endpoint = Endpoint::replying(point);
    let project = Project::playing(&gomoku_suite(2, 8, ""), &endpoint, PRICE);
    project.run("suite.yaml").exits(0);
    let [direct, batched] = ["", "--batch"].map(|flag| check(&project, flag));
    let likely = |checked: &Value| figure(&checked["forecast"]["usd"]["likely"]);
    assert!((likely(&direct) - 2.0 * likely(&batched)).abs() < 1e-9);
    assert!(direct["waves"].is_null() && batched["forecast"]["seconds"].is_null());
    assert_eq!([&batched["waves"], &batched["most_waves"]], [4, 12]);
    project
        .run("check suite.yaml --batch")
        .says("about 4 waves");
}

/// A model that wins at once in half of its plays, whatever the case, and else names no move.
fn noisy_project(gate: &str, sample: usize) -> (Project, Endpoint) {
    let endpoint = Endpoint::replying(|request| match scrambled(request.index) % 2 {
        0 => "Move: a1a8".to_owned(),
        _ => "Move: a1a2".to_owned(),
    });
    let project = Project::playing(&noisy_suite(gate, sample), &endpoint, PRICE);
    let positions =
        (0..270).map(|it| format!("6k1/5ppp/8/8/8/8/8/R3K3 w - - bm Ra8#; id \"p{it}\";\n"));
    project.write("mates.epd", positions.collect::<String>());
    (project, endpoint)
}

fn noisy_suite(gate: &str, sample: usize) -> String {
    let task =
        format!("{{game: chess, positions: {{file: mates.epd, sample: {sample}}}, repeats: 2}}");
    // One request at a time, so that each case meets the same tosses on every run.
    let keys = "models: [m]\ncontrols: []\nconcurrency: 1\nbaseline: base.json";
    format!("{keys}\ngate: {{{gate}}}\ntasks: [{task}]")
}

#[test]
fn the_detectable_drop_follows_the_noise_and_the_cases() {
    let (project, _endpoint) = noisy_project("margin: 0", 100);
    project.run("suite.yaml --no-baseline --limit 50").exits(0);
    // With fair coins, a case's difference has a standard deviation of about 0.5.
    let row = check(&project, "")["rows"][0].take();
    assert!((12.0..17.0).contains(&figure(&row["detectable"])), "{row}");
    let cases = figure(&row["cases_for_10_points"]) as usize;
    assert!((160..270).contains(&cases), "{row}");
    project.write("suite.yaml", noisy_suite("margin: 0", cases));
    let detectable = figure(&check(&project, "")["rows"][0]["detectable"]);
    assert!((9.7..10.3).contains(&detectable), "{detectable}");
    project.write("suite.yaml", noisy_suite("detect: 10", 5));
    project
        .run("check suite.yaml")
        .exits(0)
        .says("ever to be `held`");
}

#[test]
fn a_sequential_gate_is_forecast_for_a_quiet_night_and_its_stopped_trial_is_extended() {
    let (project, _endpoint) = noisy_project("detect: 40", 70);
    project.run("suite.yaml --no-baseline --out first").exits(0);
    let before = check(&project, "--from first")["forecast"].take();
    assert_eq!(before["usd"]["likely"], before["all_episodes_usd"]);
    project.run("accept first").exits(0);
    let checked = check(&project, "--from first");
    let forecast = &checked["forecast"];
    assert_eq!(forecast["usd"]["likely"], forecast["quiet_night_usd"]);
    assert!((40.0..46.0).contains(&figure(&checked["rows"][0]["detectable"])));
    let nights = (0..12).map(|night| {
        project.run(&format!("suite.yaml --out n{night} --order-seed {night}"));
        bill(&project, &format!("n{night}"))
    });
    let ratio = nights.sum::<f64>() / 12.0 / figure(&forecast["usd"]["likely"]);
    println!("twelve quiet nights cost {ratio:.2} times their forecast");
    assert!((0.5..2.0).contains(&ratio), "{ratio}");
    assert!(figure(&forecast["usd"]["likely"]) < bill(&project, "first") / 4.0);

    for limit in ["--limit 50", ""] {
        project.run(&format!(
            "suite.yaml --order-seed 1 --out out --resume {limit}"
        ));
        let row = &project.rows("out")[0];
        assert!(
            row["stopped"].is_string()
                && row["planned"] == if limit.is_empty() { 140 } else { 100 }
        );
        project.run("verify out").exits(0);
    }
}

/// Each task of a real trial is one simulation: its episodes are given new usage, `check` reads
/// them, and the bill of 200 cases is drawn alike. A game's length is log-normal too.
#[test]
#[ignore = "too slow unoptimised"]
fn the_range_from_twelve_cases_holds_nine_bills_in_ten() {
    const TASKS: usize = 50;
    const TRIALS: usize = 20;
    let endpoint = Endpoint::replying(|_| "no move".to_owned());
    let positions = "game: life, rounds: 200";
    let matches = "game: gomoku, opponent: random, openings: empty, rounds: 400";
    for (kind, task, rounds) in [("positions", positions, 1), ("matches", matches, 2)] {
        let tasks: Vec<_> = (0..TASKS)
            .map(|it| format!("{{id: t{it}, {task}}}"))
            .collect();
        let suite = format!(
            "models: [m]\ncontrols: []\nattempts: 1\ntasks: [{}]",
            tasks.join(", ")
        );
        let project = Project::playing(&suite, &endpoint, PRICE);
        project.run("suite.yaml --limit 12 --out trial").exits(0);
        let mut episodes = project.episodes("trial");
        assert_eq!(episodes.len(), TASKS * 12 * rounds);
        for spread in [0.5, 0.8, 1.0, 1.5] {
            let mut draws = 0;
            let mut episode_cost = || {
                draws += 1;
                let moves = if rounds == 1 {
                    1
                } else {
                    log_normal(draws, 12.0, 0.5)
                };
                let reply = |it| 0.001 + 50e-6 * log_normal((draws, it), 2000.0, spread) as f64;
                (0..moves).map(reply).sum::<f64>()
            };
            let (mut held, mut widest) = (0, 0.0f64);
            for _ in 0..TRIALS {
                for episode in &mut episodes {
                    let turn = episode["turns"].as_array_mut().unwrap().last_mut().unwrap();
                    turn["attempts"][0]["messages"] = json!([]);
                    turn["attempts"][0]["usage"]["usd"] = episode_cost().into();
                }
                let lines = episodes.iter().map(|episode| format!("{episode}\n"));
                project.write("trial/episodes.jsonl", lines.collect::<String>());
                for row in check(&project, "--from trial")["rows"].as_array().unwrap() {
                    let [low, high] = ["low", "high"].map(|end| figure(&row["usd"][end]));
                    let bill: f64 = (0..200 * rounds).map(|_| episode_cost()).sum();
                    held += usize::from((low..=high).contains(&bill));
                    widest = widest.max(high / low);
                }
            }
            let share = held as f64 / (TASKS * TRIALS) as f64;
            println!(
                "{kind}, spread {spread}: {share} held, and the top was at most {widest:.2} times the bottom"
            );
            assert!(rounds == 2 || widest <= 3.0);
            // No range of that width can hold nine bills in ten from twelve such replies.
            assert!(share >= 0.9 || (rounds, spread) == (1, 1.5));
        }
    }
}
