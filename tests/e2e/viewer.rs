//! `report.html` and the server, as far as they can be tested without a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::gate_lab::page_data as data;
use crate::support::{Endpoint, Project, repository};

const SUITE: &str = "controls: [random]\ntasks: [{game: life, rows: 4, cols: 4, rounds: 3}]";

fn with_a_run(folder: &str) -> Project {
    let project = Project::new();
    project.write("suite.yaml", SUITE);
    project.run(&format!("suite.yaml --out {folder}")).exits(0);
    project
}

fn count(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(project: &Project, arguments: &str) -> Self {
        let mut command = project.command(&format!("{arguments} --port 0"));
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let mut line = String::new();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        output.read_line(&mut line).unwrap();
        let port = line.trim_end().trim_end_matches('/').rsplit(':').next();
        let address = format!("127.0.0.1:{}", port.unwrap());
        Self { child, address }
    }

    /// The status and the body of the answer. `headers` end with their line ends.
    fn send(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let length = body.len();
        let text = format!(
            "{request} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        stream.write_all(text.as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), body.to_owned())
    }

    fn get(&self, path: &str) -> (u16, String) {
        self.send(&format!("GET {path}"), "Host: localhost\r\n", "")
    }

    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.get(path).1).unwrap()
    }

    fn post(&self, path: &str, headers: &str, body: &Value) -> (u16, String) {
        let headers = format!("Host: localhost\r\nContent-Type: application/json\r\n{headers}");
        self.send(&format!("POST {path}"), &headers, &body.to_string())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn unfinished_runs_and_merges_have_a_report_too() {
    let endpoint = Endpoint::replying(|_| "Answer: 1100/1100/0000/0000".to_owned());
    let project = Project::new();
    project.model("m", &endpoint.url(), "");
    project.write("suite.yaml", SUITE);
    project.write(
        "poor.yaml",
        format!("budget: {{requests: 1}}\nconcurrency: 1\n{SUITE}"),
    );
    project.run("poor.yaml --model m --out cut").exits(3);
    let cut = data(&project.read("cut/report.html"));
    assert_eq!(cut["runs"][0]["view"]["status"], "incomplete");
    project.run("suite.yaml --shard 1/2 --out a").exits(0);
    project.run("suite.yaml --shard 2/2 --out b").exits(0);
    project.run("merge a b --out whole").exits(0);
    let whole = data(&project.read("whole/report.html"));
    assert_eq!(count(&whole["runs"][0]["bundle"]["transcripts"]), 3);
}

#[test]
fn a_stored_run_says_which_episode_met_a_fault() {
    let (project, run) = (Project::new(), repository("tests/fixtures/faulted"));
    let command = format!(
        "chess show-web {} --no-serve --output page.html",
        run.display()
    );
    project.run(&command).exits(0);
    let view = &data(&project.read("page.html"))["runs"][0]["view"];
    assert_eq!(count(&view["entries"]), 1);
    assert_eq!(view["faulted"][0]["rounds"], json!([[0, "p1", 1, 1]]));
}

#[test]
fn a_report_that_cannot_be_written_is_only_a_warning() {
    let project = Project::new();
    project
        .write("suite.yaml", SUITE)
        .write("run/report.html/obstacle", "");
    let ran = project.run("suite.yaml --out run").exits(0);
    ran.says("report.html: cannot be written");
    project.run("verify run").exits(0);
}

#[test]
fn a_large_report_keeps_every_score_and_the_extreme_cases() {
    let project = Project::new();
    project.write("suite.yaml", SUITE);
    project.run("suite.yaml --rounds 520 --out run").exits(0);
    let run = &data(&project.read("run/report.html"))["runs"][0];
    assert_eq!(count(&run["view"]["entries"]), 520);
    let transcripts = &run["bundle"]["transcripts"];
    assert_eq!(count(transcripts), 500);
    let metrics = &project.rows("run")[0]["metrics"];
    assert_eq!(transcripts[0]["result"]["score"], metrics["worst"]);
    assert_eq!(transcripts[1]["result"]["score"], metrics["best"]);
}

#[test]
fn check_refuses_the_live_page() {
    let project = Project::new();
    project.write("suite.yaml", SUITE);
    project
        .run("check suite.yaml --show-web")
        .exits(2)
        .says("--show-web");
    project
        .run("suite.yaml --web-port 0")
        .exits(2)
        .says("--show-web");
}

#[test]
fn show_web_never_writes_over_a_result() {
    let project = with_a_run("run");
    let ran = project.run("chess show-web run --no-serve --output run/episodes.jsonl");
    ran.exits(2).says("never overwritten");
    project.run("verify run").exits(0);
}

#[test]
fn a_damaged_run_is_skipped_with_a_notice() {
    let project = with_a_run("results/sound");
    project.write("results/torn/run.json", "{\"format\": 1,");
    project.write(
        "results/bare/run.json",
        project.read("results/sound/run.json"),
    );
    let lines = project.read("results/sound/episodes.jsonl");
    project.write("results/sound/episodes.jsonl", format!("nonsense\n{lines}"));
    let server = Server::start(&project, "serve");
    let site = server.json("/api/site");
    assert_eq!((count(&site["runs"]), count(&site["notices"])), (1, 2));
    let run = server.json(&format!(
        "/api/run?run={}",
        site["runs"][0]["key"].as_str().unwrap()
    ));
    assert_eq!(count(&run["entries"]), 3);
    assert!(run["notices"].to_string().contains("1 damaged line"));
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_runs_is_served() {
    let project = with_a_run("private/run");
    project.write("private/notes.json", r#"{"games": "secret", "summary": 1}"#);
    project.write(
        "results/half/run.json",
        project.read("private/run/run.json"),
    );
    for (target, link) in [
        ("private", "results/link"),
        ("private/run/episodes.jsonl", "results/half/episodes.jsonl"),
    ] {
        std::os::unix::fs::symlink(project.path(target), project.path(link)).unwrap();
    }
    let server = Server::start(&project, "serve");
    let site = server.json("/api/site");
    assert_eq!((count(&site["runs"]), count(&site["notices"])), (0, 3));
    assert!(!site.to_string().contains("secret"));
    let id = project.json("private/run/run.json")["id"].clone();
    let by_id = format!("/api/run?run={}", id.as_str().unwrap());
    for path in [
        "/suite.yaml",
        "/../suite.yaml",
        "/api/run?run=../private/run",
        &by_id,
    ] {
        assert_eq!(server.get(path).0, 404, "{path}");
    }
}

#[test]
fn no_other_site_can_read_a_run_or_spend_money() {
    let endpoint = Endpoint::replying(|_| "Answer: 1100/1100/0000/0000".to_owned());
    let project = Project::new();
    project.model("m", &endpoint.url(), "");
    let server = Server::start(&project, "life serve --rows 4 --cols 4");
    assert_eq!(server.get("/benchmark").0, 200);
    assert_eq!(
        server.send("GET /api/site", "Host: other.test\r\n", "").0,
        403
    );

    let (ask, model) = ("/api/lab/ask", json!({"model": "m"}));
    assert_eq!(
        server.post(ask, "Origin: http://other.test\r\n", &model).0,
        403
    );
    assert_eq!(server.get(&format!("{ask}?model=m")).0, 405);
    let as_a_form = "Host: localhost\r\nContent-Type: text/plain\r\n";
    assert_eq!(
        server
            .send(&format!("POST {ask}"), as_a_form, &model.to_string())
            .0,
        415
    );
    assert_eq!(
        server.post(ask, "", &json!({"model": "models/m.toml"})).0,
        422
    );
    assert_eq!(endpoint.requests().len(), 0);

    assert_eq!(
        server.post(ask, "Origin: http://localhost\r\n", &model).0,
        200
    );
    assert_eq!(endpoint.requests().len(), 1);
    assert_eq!(count(&server.json("/api/site")["runs"]), 1);
}

#[test]
fn where_others_can_reach_it_the_lab_needs_a_flag_to_call_models() {
    let endpoint = Endpoint::replying(|_| "No.".to_owned());
    let project = Project::new();
    project.model("m", &endpoint.url(), "");
    let model = json!({"model": "m"});
    for flags in ["--host 0.0.0.0", "--allow-host lab.test"] {
        let server = Server::start(&project, &format!("life serve --rows 2 --cols 2 {flags}"));
        assert_eq!(server.post("/api/lab/ask", "", &model).0, 403);
        let (status, why) = server.post("/api/lab/score", "", &json!({"board": "11/10"}));
        assert_eq!((status, why.contains("at most 2")), (422, true));
    }
    assert_eq!(endpoint.requests().len(), 0);
    let flags = "--rows 2 --cols 2 --allow-host lab.test --allow-model-calls";
    let server = Server::start(&project, &format!("life serve {flags}"));
    assert_eq!(server.post("/api/lab/ask", "", &model).0, 200);
}
