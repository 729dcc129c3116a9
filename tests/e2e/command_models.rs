//! A program as a model.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::scripts::{board, life_suite, start, wait_until};

/// The model `m` runs this script in `models/`, where `reply` holds a playable reply.
fn running(script: &str, suite: &str, settings: &str) -> Project {
    let project = Project::new();
    project
        .write("suite.yaml", suite)
        .write(
            "models/m.toml",
            format!("command = 'sh agent.sh'\n{settings}"),
        )
        .write("models/agent.sh", script)
        .write("models/reply", board(0));
    project
}

/// The process whose id the script has written to `models/pid`.
fn started_process(project: &Project) -> String {
    let read = || std::fs::read_to_string(project.path("models/pid")).unwrap_or_default();
    wait_until(|| read().ends_with('\n'));
    read().trim().to_owned()
}

fn has_ended(process: &str) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{process}/stat"));
    status.map_or(true, |status| status.contains(") Z "))
}

const HANGS: &str = "sleep 100 & echo $! > pid; wait";

#[test]
fn a_command_gets_the_prompt_on_standard_input_and_is_cached() {
    let script = "cat > input; echo \"$# $KEY\" >> calls; echo noise >&2; echo $KEY; cat reply";
    let suite = life_suite(3, "cache: true\nconcurrency: 1") + "    prompts: [p.j2]\n";
    let project = running(script, &suite, "api_key_env = 'KEY'");
    let prompt = "{% block system %}S{% endblock %}{% block user %}$(touch x) U{% endblock %}";
    project
        .write("p.j2", prompt)
        .write(".env", "KEY=a-secret-value");
    for run in ["first", "second"] {
        project.run(&format!("suite.yaml --out {run}")).exits(0);
        assert_eq!(project.read("models/calls"), "0 a-secret-value\n".repeat(3));
    }
    assert_eq!(project.read("models/input"), "S\n\n$(touch x) U\n");
    let attempt = &project.attempts("first")[0];
    assert_eq!(
        (&attempt["reply"], &attempt["rejection"]),
        (&json!(format!("[redacted]\n{}", board(0))), &Value::Null)
    );
    project.run("verify first").exits(0);

    project
        .run("suite.yaml --set 'command=sh models/agent.sh' --set retries=0")
        .exits(3);
    assert!(project.path("calls").exists());
}

#[test]
fn json_input_is_a_chat_request_with_its_retries() {
    let script = "cat > input; grep -q assistant input && cat reply || echo pass";
    let project = running(
        script,
        &life_suite(1, ""),
        "input = 'json'\n[extra_body]\nseed = 1",
    );
    project.run("suite.yaml --out out").exits(0);
    let body = project.json("models/input");
    assert_eq!(
        (&body["model"], &body["seed"], &body["messages"][2]),
        (
            &json!("m"),
            &json!(1),
            &json!({"role": "assistant", "content": "pass"})
        )
    );
    assert_eq!(project.episodes("out")[0]["outcome"], "answered");
}

#[test]
fn a_failure_is_a_fault_and_never_a_loss() {
    for (script, message) in [
        (
            "cat reply; echo out of credit >&2; exit 7",
            "exit status: 7: \"out of credit\"",
        ),
        ("kill -9 $$", "signal: 9"),
        ("yes", "larger than the size limit"),
    ] {
        let project = running(script, &life_suite(1, ""), "retries = 0");
        project.run("suite.yaml --out out").exits(3).says(message);
        assert_eq!(project.episodes("out").len(), 0);
    }
}

#[test]
fn what_a_command_started_ends_with_its_reply_its_time_out_or_the_run() {
    let project = running(
        "sleep 100 & echo $! > pid; cat reply",
        &life_suite(1, ""),
        "",
    );
    project.run("suite.yaml").exits(0);
    wait_until(|| has_ended(&started_process(&project)));

    let project = running(
        HANGS,
        &life_suite(1, ""),
        "timeout_seconds = 1\nretries = 0",
    );
    project.run("suite.yaml").exits(3).says("timed out");
    wait_until(|| has_ended(&started_process(&project)));

    let project = running(HANGS, &life_suite(1, ""), "");
    let mut run = start(&mut project.command("suite.yaml"));
    let process = started_process(&project);
    assert!(!has_ended(&process));
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until(|| has_ended(&process));
}

#[test]
fn a_command_that_cannot_work_is_refused_before_the_run() {
    let project = running("", &life_suite(1, ""), "");
    for (file, message) in [
        (
            "command = './missing --fast'",
            "line 1: command: the program `./missing` was not found",
        ),
        ("command = 'cat | head'", "`|` needs a shell"),
        (
            "command = 'cat'\nprovider = 'ollama'",
            "line 2: provider: does not go with `command`",
        ),
        (
            "command = 'cat'\n[extra_body]\nseed = 1",
            "would not reach the command",
        ),
    ] {
        project
            .write("models/m.toml", file)
            .run("suite.yaml")
            .exits(2)
            .says(message);
    }
}
