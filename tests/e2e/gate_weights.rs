//! New weights behind an old name: the cache must not hide them, and the server's word is kept.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;

use crate::gate_lab::{page_data, squeezed};
use crate::support::{Endpoint, Project, Response};

const GLIDER: &str =
    "Answer: 01000000/00100000/11100000/00000000/00000000/00000000/00000000/00000000";

struct Server {
    project: Project,
    endpoint: Endpoint,
    is_swapped: Arc<AtomicBool>,
}

impl Server {
    /// Eight Life trials with the prompt `a.j2`. After a swap, another model forfeits them all.
    fn new(keys: &str) -> Self {
        let is_swapped = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_swapped);
        let endpoint = Endpoint::scripted(move |_| {
            let [model, fingerprint, text] = if flag.load(SeqCst) {
                ["tiny", "fp_2", "No."]
            } else {
                ["large", "fp_1", GLIDER]
            };
            let choice = json!({"message": {"content": text}, "finish_reason": "stop"});
            Response::json(
                200,
                json!({"model": model, "system_fingerprint": fingerprint, "choices": [choice]}),
            )
        });
        let task = "{game: life, rounds: 8, prompts: [a.j2]}";
        let suite = format!("models: [m]\ncontrols: []\nattempts: 1\n{keys}\ntasks: [{task}]");
        let project = Project::playing(&suite, &endpoint, "");
        project.write("a.j2", "Life a").write("b.j2", "Life b");
        Self {
            project,
            endpoint,
            is_swapped,
        }
    }

    /// With a baseline and a warm cache, both from before the swap.
    fn accepted() -> Self {
        let server = Self::new("baseline: base.json\ncache: true");
        server
            .project
            .run("suite.yaml --no-baseline --out base")
            .exits(0);
        server.project.run("accept base").exits(0);
        server
    }

    fn swap(&self) {
        self.is_swapped.store(true, SeqCst);
    }

    /// What the second pass of a watch prints, after a swap and a harmless edit of `edited`.
    fn watch(&self, flags: &str, edited: &str) -> String {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = self.project.command(&format!("suite.yaml --watch {flags}"));
        command
            .stderr(writer.try_clone().unwrap())
            .stdout(Stdio::from(writer));
        let mut child = command.spawn().unwrap();
        drop(command);
        let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
        let mut pass = || {
            let lines = lines
                .by_ref()
                .take_while(|line| !line.starts_with("Watching"));
            squeezed(&lines.collect::<Vec<_>>().join("\n"))
        };
        pass();
        self.swap();
        self.project.write(edited, "Life, please");
        let second = pass();
        child.kill().unwrap();
        child.wait().unwrap();
        second
    }
}

#[test]
fn a_compared_row_takes_no_reply_from_the_cache_and_a_new_row_does() {
    let server = Server::accepted();
    let project = &server.project;
    project
        .run("suite.yaml --no-baseline --prompt b.j2")
        .exits(0);
    server.swap();
    let flags = "suite.yaml --prompt a.j2 --prompt b.j2";
    let forecast = project.run(&format!("check {flags} --json")).json();
    assert_eq!(forecast["cached"], 8);
    let ran = project.run(&format!("{flags} --out new")).exits(1);
    ran.says("1 regressed, 1 new. It compared 1 model, on 8 fresh replies.");
    let rows = project.rows("new");
    assert_eq!(
        json!([rows[0]["usage"]["cached"], rows[1]["usage"]["cached"]]),
        json!([0, 8])
    );
}

#[test]
fn each_pass_of_a_watch_asks_a_compared_row_again() {
    let server = Server::accepted();
    let second = server.watch("--prompt a.j2 --prompt b.j2", "b.j2");
    assert!(second.contains("The gate FAILED: 1 regressed"), "{second}");
    assert_eq!(server.endpoint.requests().len(), 8 + 16 + 16);
}

#[test]
fn a_watch_does_not_blame_an_edit_alone_for_a_swap() {
    let second = Server::new("").watch("--prompt a.j2 --prompt b.j2", "b.j2");
    for said in [
        "`served.model` was large and is tiny",
        "other weights may have played the two",
        "--no-cache tells the two apart",
    ] {
        assert!(second.contains(said), "{second}");
    }
}

#[test]
fn what_was_served_is_kept_and_a_change_is_named_in_every_view() {
    let server = Server::accepted();
    let project = &server.project;
    let served = json!({"model": "large", "system_fingerprint": "fp_1"});
    assert_eq!(project.attempts("base")[0]["served"], served);
    let kept = json!({"model": ["large"], "system_fingerprint": ["fp_1"]});
    assert_eq!(project.json("base.json")["rows"][0]["served"], kept);
    let quiet = project.run("suite.yaml --no-cache").exits(0);
    assert!(!quiet.stdout.contains("What changed"));

    server.swap();
    let ran = project
        .run("suite.yaml --no-cache --out new --markdown gate.md")
        .exits(1);
    let page = page_data(&project.read("new/report.html"));
    for view in [
        ran.stdout,
        project.read("gate.md").replace('\\', ""),
        page["runs"][0]["view"]["verdicts"]["what_changed"].to_string(),
    ] {
        assert!(
            view.contains("`served.model` was large and is tiny"),
            "{view}"
        );
        assert!(
            view.contains("`served.system_fingerprint` was fp_1 and is fp_2"),
            "{view}"
        );
    }
    project.run("verify new").exits(0);
    project.run("accept base new").exits(0);
    let pooled = &project.json("base.json")["rows"][0]["served"]["model"];
    assert_eq!(pooled, &json!(["large", "tiny"]));
}
