//! Follows the README and each guide as a reader would, in an empty folder, and checks the output
//! that they show. A scripted stand-in on loopback takes the place of every model.
//!
//! `EVALRUN_WRITE_GUIDES=1 cargo test --test e2e guides -- --include-ignored` rewrites that output.
//! `markdown.rs` says how a page marks its files, commands and output.

mod links;
mod markdown;
mod shown;
mod stand_in;

use std::path::Path;
use std::process::{Command, Stdio};

use regex::Regex;

use crate::support::{Endpoint, Project, Ran, repository};
use markdown::Step;

/// The providers that the pages name. Each is sent to the stand-in.
const PROVIDERS: [&str; 4] = ["OPENROUTER", "VLLM", "LLAMA_CPP", "OLLAMA"];
/// The one address that a page's files may hold. The stand-in's takes its place.
const SHOWN_ADDRESS: &str = "http://localhost:8000/v1";

#[derive(Clone, Copy, PartialEq)]
enum Python {
    Run,
    /// Leaves out the commands that call `python3`.
    Skip,
}

/// Runs a block of commands with no variable of the person who runs the test, but for `PATH`.
fn run(script: &str, project: &Project, endpoint: &Endpoint) -> Ran {
    let evalrun = project.command("");
    let folder = Path::new(evalrun.get_program()).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let addresses = PROVIDERS.map(|name| (format!("{name}_BASE_URL"), endpoint.url()));
    // A request for any address but loopback would end at the stand-in too.
    let proxies = ["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, endpoint.url()));
    let output = Command::new("sh")
        .args(["-ec", &format!("exec 2>&1\n{script}")])
        .current_dir(project.path(""))
        .stdin(Stdio::null())
        .env_clear()
        .env("PATH", path)
        .env("EVALRUN_CACHE_DIR", project.path("cache"))
        .envs(addresses)
        .envs(proxies)
        .output();
    output.unwrap().into()
}

fn follow(page: &str, python: Python) {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    let (project, endpoint) = (Project::new(), stand_in::start());
    let any_address = Regex::new(r"https?://").unwrap();
    let mut printed = None;
    let mut outputs = Vec::new();
    for step in markdown::steps(&text) {
        match step {
            Step::File { path, content } => {
                let others = content.replace(SHOWN_ADDRESS, "");
                assert!(!any_address.is_match(&others), "{path} has another address");
                project.write(path, content.replace(SHOWN_ADDRESS, &endpoint.url()));
            }
            Step::Commands { script, .. }
                if python == Python::Skip && script.contains("python3") =>
            {
                printed = None;
            }
            Step::Commands { script, exit } => {
                let ran = run(script, &project, &endpoint);
                assert_eq!(ran.code, Some(exit), "{page}:\n{script}\n{}", ran.stdout);
                let folder = project.path("").display().to_string();
                let output = ran.stdout.replace(&endpoint.url(), SHOWN_ADDRESS);
                printed = Some(output.replace(&folder, ""));
            }
            Step::Output(place) => {
                let shown = &text[place.clone()];
                let now = printed.as_deref().map(|all| shown::excerpt(all, shown));
                outputs.extend(now.map(|now| (place, now)));
            }
        }
    }
    assert!(!outputs.is_empty(), "{page} shows no output");

    outputs.retain(|(place, now)| !shown::is_same(&text[place.clone()], now));
    if std::env::var_os("EVALRUN_WRITE_GUIDES").is_some() {
        // A page with two tests is written by the one that runs all of it.
        if python == Python::Run && !outputs.is_empty() {
            let mut text = text.clone();
            for (place, now) in outputs.into_iter().rev() {
                text.replace_range(place, &now);
            }
            std::fs::write(repository(page), text).unwrap();
        }
    } else if let Some((place, now)) = outputs.first() {
        panic!(
            "{page} shows:\n{}\nbut the output is:\n{now}\nEVALRUN_WRITE_GUIDES=1 rewrites it",
            &text[place.clone()]
        );
    }
}

#[test]
fn the_readme() {
    follow("README.md", Python::Run);
}

#[test]
fn score_a_hosted_model() {
    follow("docs/guides/score-a-hosted-model.md", Python::Run);
}

#[test]
fn score_your_own_server() {
    follow("docs/guides/score-your-own-server.md", Python::Run);
}

#[test]
fn compare_checkpoints() {
    follow("docs/guides/compare-checkpoints.md", Python::Skip);
}

#[test]
#[ignore = "needs Python with pandas"]
fn compare_checkpoints_and_read_them_from_python() {
    follow("docs/guides/compare-checkpoints.md", Python::Run);
}

#[test]
#[ignore = "needs Reasoning Gym"]
fn check_a_quantised_model() {
    follow("docs/guides/check-a-quantised-model.md", Python::Run);
}

#[test]
#[ignore = "its search needs an optimised build"]
fn improve_a_prompt() {
    follow("docs/guides/improve-a-prompt.md", Python::Run);
}

#[test]
fn train_a_model() {
    follow("docs/guides/train-a-model.md", Python::Run);
}

#[test]
fn gate_a_pull_request() {
    follow("docs/guides/gate-a-pull-request.md", Python::Run);
}

#[test]
fn publish_a_leaderboard() {
    follow("docs/guides/publish-a-leaderboard.md", Python::Run);
}

#[test]
#[ignore = "needs Python"]
fn add_a_game() {
    follow("docs/guides/add-a-game.md", Python::Run);
}

#[test]
fn every_guide_has_a_test() {
    for guide in std::fs::read_dir(repository("docs/guides")).unwrap() {
        let name = guide.unwrap().file_name().into_string().unwrap();
        let call = format!("follow(\"docs/guides/{name}\", Python::Run)");
        assert!(include_str!("guides.rs").contains(&call), "{name}");
    }
}
