//! A budget holds at any concurrency and whatever fails, and is spent on finishing episodes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::scripts::{
    board, gomoku_suite, life_suite, log_normal, point, start, wait_until,
};
use crate::support::{Endpoint, Project, Received, Response};

const RUN: &str = "suite.yaml --out out --resume";
const PRICE: &str = "price = { input = 2, output = 50 }";

fn dollars(output_tokens: u64) -> f64 {
    (2000.0 + 50.0 * output_tokens as f64) / 1e6
}

fn filtered() -> Response {
    Response::with_tokens("", "content_filter", 20)
}

fn count(usage: &Value, key: &str) -> usize {
    usage[key].as_u64().unwrap() as usize
}

/// Long replies take longer, as real ones do, so the first to return are the cheapest.
#[test]
fn dollars_pass_the_budget_by_five_percent_or_one_reply_at_most() {
    let settings = [16, 500].into_iter().flat_map(|concurrency| {
        [(1.0, 2.0), (1.0, 20.0), (1.5, 2.0), (1.5, 20.0)].map(|it| (concurrency, it))
    });
    std::thread::scope(|scope| {
        for (seed, (concurrency, (spread, budget))) in settings.enumerate() {
            scope.spawn(move || spend(seed, concurrency, spread, budget));
        }
    });
}

fn spend(seed: usize, concurrency: usize, spread: f64, budget: f64) {
    let tokens = move |index| log_normal((seed, index), 2000.0, spread).min(100_000);
    // Every tenth reply is filtered, and billed all the same.
    let endpoint = Endpoint::scripted(move |request| {
        let (index, tokens) = (request.index, tokens(request.index));
        let reason = ["stop", "content_filter"][usize::from(index % 10 == 9)];
        Response::with_tokens(&board(0), reason, tokens).delay(Duration::from_micros(10 * tokens))
    });
    let limits = format!("concurrency: {concurrency}\nbudget: {{usd: {budget}}}");
    let project = Project::playing(&life_suite(2000, &limits), &endpoint, PRICE);
    project.run(RUN).exits(3).says("budget");
    let bills = || (0..endpoint.count()).map(|index| dollars(tokens(index)));
    let (billed, dearest) = (bills().sum::<f64>(), bills().fold(0.0, f64::max));
    println!("concurrency {concurrency}, spread {spread}: ${billed:.2} of ${budget}");
    assert!(
        (budget..=budget + dearest.max(0.05 * budget)).contains(&billed),
        "${billed} of ${budget} at concurrency {concurrency}; the dearest reply was ${dearest}"
    );
    let recorded = project.json("out/run.json")["usage"]["usd"].as_f64();
    assert!((recorded.unwrap() - billed).abs() < 1e-6);
}

#[test]
fn the_limit_on_requests_is_never_passed_whatever_fails() {
    let failures = [
        filtered(),
        Response::streamed("a reply").cut(),
        Response::reply("late").delay(Duration::from_secs(600)),
        Response::error(500, "oops"),
        Response::reset(),
    ];
    let check = |failure: &Response, concurrency: usize| {
        let endpoint = Endpoint::in_turn(vec![failure.clone()]);
        let limits = format!("concurrency: {concurrency}\nbudget: {{requests: 20}}");
        let project = Project::playing(&life_suite(200, &limits), &endpoint, "timeout_seconds = 1");
        for _ in 0..2 {
            project.run(RUN).exits(3).says("budget of 20 requests");
            wait_until(|| endpoint.count() >= 20);
            let failed = count(&project.json("out/run.json")["usage"], "failed");
            assert_eq!((endpoint.count(), failed), (20, 20), "{failure:?}");
        }
    };
    std::thread::scope(|scope| {
        for failure in &failures {
            scope.spawn(|| [16, 500].map(|concurrency| check(failure, concurrency)));
        }
    });
}

#[test]
fn requests_in_flight_at_a_kill_count_after_the_resume() {
    let is_killed = Arc::new(AtomicBool::new(false));
    let has_been_killed = is_killed.clone();
    let endpoint = Endpoint::scripted(move |request| {
        wait_until(|| request.index < 2 || has_been_killed.load(SeqCst));
        Response::reply(&board(0))
    });
    let suite = life_suite(20, "concurrency: 4\nbudget: {requests: 10}");
    let project = Project::playing(&suite, &endpoint, "");
    let mut child = start(&mut project.command(RUN));
    wait_until(|| endpoint.count() == 6);
    child.kill().unwrap();
    child.wait().unwrap();
    is_killed.store(true, SeqCst);
    for _ in 0..2 {
        project.run(RUN).exits(3);
        let usage = &project.json("out/run.json")["usage"];
        assert_eq!(["requests", "failed"].map(|key| count(usage, key)), [6, 4]);
    }
    assert_eq!(endpoint.count(), 10);
}

#[test]
fn a_failure_with_no_usage_is_estimated_and_a_rate_limit_is_free() {
    let endpoint = Endpoint::in_turn(vec![
        Response::error(429, "slow down").header("retry-after", 0),
        Response::error(500, "oops").header("retry-after", 0),
        Response::error(400, "x"),
        Response::reply(&board(0)),
    ]);
    let limits = "concurrency: 1\nmax_fault_rate: 0.5\nbudget: {usd: 1, requests: 4}";
    let project = Project::playing(&life_suite(3, limits), &endpoint, PRICE);
    for shard in ["1/2 --out a", "2/2 --out b"] {
        project.run(&format!("suite.yaml --shard {shard}")).exits(0);
    }
    project.run("merge a b --out out").exits(0);
    // The refused episode is played now, and the shards' failed request stays counted.
    project.run(RUN).exits(0);
    let usage = &project.json("out/run.json")["usage"];
    assert_eq!(["requests", "failed"].map(|key| count(usage, key)), [3, 1]);
    assert_eq!(usage["usd"], json!(0.009));
    project.run("verify out").exits(0);
}

#[test]
fn a_budget_that_covers_every_reserve_holds_no_request_back() {
    let arrived = AtomicUsize::new(0);
    let endpoint = Endpoint::scripted(move |_| {
        arrived.fetch_add(1, SeqCst);
        wait_until(|| arrived.load(SeqCst) >= 16);
        Response::reply(&board(0))
    });
    let settings = format!("{PRICE}\n[extra_body]\nmax_tokens = 2000");
    let project = Project::playing(&life_suite(16, "budget: {usd: 2}"), &endpoint, &settings);
    assert!(!project.run(RUN).exits(0).all().contains("token cap"));
    assert_eq!(endpoint.count(), 16);
}

#[test]
fn a_token_cap_makes_the_limit_exact_and_its_lack_gets_advice() {
    // The first replies are short, and no guide to the later ones.
    let tokens = |index| if index < 10 { 10 } else { 4000 };
    let endpoint = Endpoint::scripted(move |request| {
        Response::with_tokens(&board(0), "stop", tokens(request.index))
    });
    let suite = life_suite(60, "concurrency: 64\nbudget: {usd: 2}");
    let project = Project::playing(&suite, &endpoint, PRICE);
    project
        .run("check suite.yaml")
        .exits(0)
        .says("m has no token cap");
    project.model(
        "m",
        &endpoint.url(),
        &format!("{PRICE}\n[extra_body]\nmax_tokens = 4000"),
    );
    project.run(RUN).exits(3).says("as long as the token cap");
    let billed: f64 = (0..endpoint.count())
        .map(|index| dollars(tokens(index)))
        .sum();
    assert!(
        (2.0 - 1.1 * dollars(4000)..=2.0).contains(&billed),
        "${billed}"
    );
}

#[test]
fn the_passes_of_a_watch_share_one_budget() {
    let endpoint = Endpoint::replying(|_| board(0));
    let suite = |seed| {
        life_suite(
            3,
            &format!("seed: {seed}\nname: s{seed}\nbudget: {{requests: 5}}"),
        )
    };
    let project = Project::playing(&suite(1), &endpoint, "");
    let log = project.path("log");
    let mut command = project.command("suite.yaml --watch --no-cache");
    let file = std::fs::File::create(&log).unwrap();
    let mut child = command
        .stdout(file.try_clone().unwrap())
        .stderr(file)
        .spawn()
        .unwrap();
    let passes = || project.read("log").matches("Watching the suite").count();
    wait_until(|| passes() == 1);
    project.write("suite.yaml", suite(22));
    wait_until(|| passes() == 2);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(endpoint.count(), 5);
    assert!(
        project
            .read("log")
            .contains("counting the earlier passes of --watch")
    );
}

fn any_reply(request: &Received) -> String {
    if request.prompt().contains("Life") {
        board(0)
    } else {
        point(request)
    }
}

#[test]
fn a_short_budget_finishes_episodes_in_every_task() {
    let endpoint = Endpoint::replying(any_reply);
    let game = "game: gomoku, opponent: random, size: 15, rounds: 100";
    let tasks = format!(
        "[{{id: long, {game}, max_moves: 30}}, {{id: short, {game}, max_moves: 12}}, \
         {{game: life, rounds: 300}}]"
    );
    // Each is 150 replies.
    for budget in ["usd: 0.45", "requests: 150"] {
        let suite = format!("models: [m]\ncontrols: []\nbudget: {{{budget}}}\ntasks: {tasks}");
        let project = Project::playing(&suite, &endpoint, PRICE);
        project.run(&format!("{RUN} --concurrency 500")).exits(3);
        let rows = project.rows("out");
        let finished: Vec<_> = rows.iter().map(|row| count(row, "episodes")).collect();
        let unfinished = |row: &Value| row["unfinished_usage"]["requests"].as_u64().unwrap_or(0);
        let unfinished: u64 = rows.iter().map(unfinished).sum();
        println!("{budget}: {finished:?} finished, {unfinished} replies in unfinished episodes");
        assert!(finished.iter().all(|count| *count >= 2), "{finished:?}");
        assert!(unfinished <= 15, "{unfinished}");
    }
}

#[test]
fn a_budget_that_is_just_enough_finishes_the_run() {
    let endpoint = Endpoint::replying(point);
    let project = Project::playing(&gomoku_suite(4, 16, ""), &endpoint, "");
    project.run("suite.yaml").exits(0);
    let limits = format!("budget: {{requests: {}}}", endpoint.count());
    project.write("suite.yaml", gomoku_suite(4, 16, &limits));
    project.run(RUN).exits(0);
}

#[test]
fn time_outs_before_any_reply_count_at_the_token_cap() {
    let endpoint = Endpoint::in_turn(vec![
        Response::reply("late").delay(Duration::from_secs(600)),
    ]);
    // Each may be billed $0.80, so a third could pass the budget.
    let settings = format!("{PRICE}\ntimeout_seconds = 1\n[extra_body]\nmax_tokens = 16000");
    let project = Project::playing(&life_suite(200, "budget: {usd: 2}"), &endpoint, &settings);
    project.run(RUN).exits(3).says("reported no usage");
    assert_eq!(count(&project.json("out/run.json")["usage"], "failed"), 2);
}
