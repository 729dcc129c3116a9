//! The reply cache.

use serde_json::{Value, json};

use crate::support::scripts::{board, life_suite, start};
use crate::support::{Endpoint, INPUT_TOKENS, Project, Ran, Response, repository};

fn fresh_boards() -> Endpoint {
    Endpoint::replying(|request| board(request.index))
}

fn results(project: &Project, run: &str) -> Vec<[Value; 3]> {
    let fields = |episode: &Value| ["player", "final", "score"].map(|key| episode[key].clone());
    project.episodes(run).iter().map(fields).collect()
}

#[test]
fn ten_trials_are_ten_requests_and_then_none() {
    let endpoint = fresh_boards();
    let settings = "api_key_env = \"KEY\"\nprice = { input = 1, output = 1 }";
    let project = Project::playing(&life_suite(10, "cache: true"), &endpoint, settings);
    project
        .write(".env", "KEY=the-first-key")
        .run("suite.yaml --out first")
        .exits(0);
    assert_eq!(endpoint.requests().len(), 10);

    project.write(".env", "KEY=the-second-key");
    project
        .run("suite.yaml --out second --concurrency 1")
        .exits(0)
        .says("10 replies from the cache");
    assert_eq!(endpoint.requests().len(), 10);
    assert_eq!(results(&project, "second"), results(&project, "first"));
    let usage = &project.rows("second")[0]["usage"];
    assert_eq!(
        ["requests", "cached", "input_tokens", "usd"].map(|key| usage[key].as_f64().unwrap()),
        [0.0, 10.0, 10.0 * INPUT_TOKENS as f64, 0.0]
    );
    assert_eq!(usage["cached_usd"], 0.0102);
    let report = project.run("report second --format csv").exits(0);
    report.says(",0.0102,");

    project.run("suite.yaml --no-cache").exits(0);
    assert_eq!(endpoint.requests().len(), 20);
}

#[test]
fn the_cache_is_off_unless_asked_for() {
    let endpoint = fresh_boards();
    let project = Project::playing(&life_suite(2, ""), &endpoint, "");
    for (flag, requests) in [("", 2), ("--cache", 4), ("--cache", 4), ("", 6)] {
        project.run(&format!("suite.yaml {flag}")).exits(0);
        assert_eq!(endpoint.requests().len(), requests);
    }
}

#[test]
fn models_never_get_each_others_replies() {
    let (here, there) = (fresh_boards(), fresh_boards());
    let project = Project::playing(&life_suite(3, "cache: true"), &here, "");
    let file = |id: &str, url: String, more: &str| {
        format!("model = \"{id}\"\nbase_url = \"{url}\"\n{more}")
    };
    project
        .write("models/id.toml", file("other", here.url(), ""))
        .write("models/address.toml", file("m", there.url(), ""))
        .write(
            "models/effort.toml",
            file("m", here.url(), "[extra_body]\nreasoning_effort = \"high\""),
        );
    for model in ["m", "id", "address", "effort"] {
        project
            .run(&format!("suite.yaml --model {model} --out {model}"))
            .exits(0);
        assert_eq!(project.rows(model)[0]["usage"]["cached"], 0);
    }
    for model in ["m", "id", "address", "effort"] {
        project
            .run(&format!("suite.yaml --model {model} --out {model}-again"))
            .exits(0);
        assert_eq!(
            results(&project, &format!("{model}-again")),
            results(&project, model)
        );
    }
    assert_eq!((here.requests().len(), there.requests().len()), (9, 3));
}

#[test]
fn editing_one_prompt_pays_for_its_row_alone() {
    let endpoint = fresh_boards();
    let suite = life_suite(3, "cache: true") + "    prompts: [a.j2, b.j2]\n";
    let project = Project::playing(&suite, &endpoint, "");
    project
        .write("a.j2", "First")
        .write("b.j2", "Second")
        .run("suite.yaml")
        .exits(0);
    project.write("b.j2", "Edited").run("suite.yaml").exits(0);
    let prompts: Vec<String> = endpoint.requests()[6..]
        .iter()
        .map(|request| request.prompt())
        .collect();
    assert_eq!(prompts, ["Edited"; 3]);
}

#[test]
fn faults_and_refusals_are_not_cached() {
    let refusal = json!({"choices": [{"message": {"refusal": "no"}, "finish_reason": "stop"}]});
    let endpoint = Endpoint::scripted(move |request| match request.index {
        0 => Response::finished(&board(0), "content_filter"),
        1 => Response::json(200, refusal.clone()),
        _ => Response::reply(&board(1)),
    });
    let project = Project::playing(&life_suite(1, "cache: true\nattempts: 1"), &endpoint, "");
    for (exit, requests) in [(3, 1), (0, 2), (0, 3), (0, 3)] {
        project.run("suite.yaml").exits(exit);
        assert_eq!(endpoint.requests().len(), requests);
    }
}

#[test]
fn processes_share_the_cache_and_a_damaged_entry_is_bought_again() {
    let endpoint = fresh_boards();
    let project = Project::playing(&life_suite(20, "cache: true"), &endpoint, "");
    for child in [(); 3].map(|()| start(&mut project.command("suite.yaml"))) {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
    let first_in =
        |folder: std::path::PathBuf| folder.read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::write(first_in(first_in(project.path("cache/replies"))), "{\"mess").unwrap();
    let before = endpoint.requests().len();
    for _ in 0..2 {
        project.run("suite.yaml").exits(0);
        assert_eq!(endpoint.requests().len(), before + 1);
    }
}

#[test]
fn clearing_removes_the_replies_and_nothing_else() {
    let endpoint = fresh_boards();
    let project = Project::playing(&life_suite(2, "cache: true"), &endpoint, "");
    project
        .run("cache clear")
        .exits(0)
        .says("Removed 0 replies");
    assert_eq!(
        project.run("cache path").stdout.trim_end(),
        project.path("cache").to_str().unwrap()
    );
    project
        .write("cache/replies/ab/mine.json", "{}")
        .run("suite.yaml")
        .exits(0);
    project
        .run("cache clear")
        .exits(0)
        .says("Removed 2 replies");
    project.run("suite.yaml").exits(0);
    assert_eq!(
        (
            endpoint.requests().len(),
            project.read("cache/replies/ab/mine.json")
        ),
        (4, "{}".to_owned())
    );
}

#[test]
fn equal_requests_in_flight_are_bought_once() {
    let endpoint = Endpoint::replying(|request| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        board(request.index)
    });
    let suite = "{models: [m], controls: [], cache: true, \
                 tasks: [{game: life, rounds: 4, prompts: [life/default, life/copy]}]}";
    let project = Project::playing(suite, &endpoint, "");
    project.write("prompts/life/copy.j2", "{% extends 'life/default' %}");
    for run in ["first", "second"] {
        project.run(&format!("suite.yaml --out {run}")).exits(0);
        assert_eq!(endpoint.requests().len(), 4);
    }
    assert_eq!(results(&project, "second"), results(&project, "first"));
}

/// The fixture's entries were written by the first release: both APIs, with and without a schema,
/// a first request and a retry. The endpoint is the proxy, so the recorded address need not exist.
#[test]
fn entries_of_the_first_release_still_hit() {
    let endpoint = fresh_boards();
    let project = Project::new();
    let fixture = repository("tests/fixtures/released-cache");
    let mut copy = std::process::Command::new("cp");
    copy.arg("-R").arg(fixture).arg(project.path("old"));
    assert!(copy.status().unwrap().success());
    let mut command = project.command("old/suite.yaml --out out");
    command
        .env("EVALRUN_CACHE_DIR", project.path("old/cache"))
        .env("HTTP_PROXY", endpoint.url().trim_end_matches("/v1"));
    let ran = Ran::from(command.output().unwrap());
    ran.exits(0).says("8 replies from the cache");
    assert_eq!(endpoint.requests().len(), 0);
}
