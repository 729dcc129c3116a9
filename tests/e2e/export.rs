//! `evalrun export`: flat lines for analysis, and conversations for fine-tuning.

use std::process::Command;

use serde_json::{Value, json};

use crate::gate_lab::Lab;
use crate::support::{Endpoint, Project, Ran, Response};

const FORMULA: &str = "=HYPERLINK(\"x\", \"é\"),\r\n\0\nMove: a2a4";

fn lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Three positions, played by `engine` and by a model whose reply starts like a formula.
fn run_with_formulas() -> Lab {
    let lab = Lab::new(
        "models: [{id: 'm-{{ step }}', extends: m, matrix: {step: [7]}}]\ncontrols: [engine]",
        "",
    );
    let endpoint = Endpoint::replying(|_| FORMULA.to_owned());
    lab.project.model("m", &endpoint.url(), "");
    lab.run("lab.yaml --limit 3 --out run").exits(0);
    lab
}

#[test]
fn csv_and_jsonl_have_the_same_flat_line_for_each_episode() {
    let lab = run_with_formulas();
    let flat = lines(&lab.run("export run --format jsonl").exits(0).stdout);
    let csv = lab.run("export run").exits(0).stdout;
    assert_eq!((flat.len(), csv.lines().count()), (6, 7));
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let headings = reader.headers().unwrap().clone();
    for (line, record) in flat.iter().zip(reader.records()) {
        let fields = line.as_object().unwrap();
        assert!(fields.keys().eq(&headings));
        assert!(fields.values().all(|it| !it.is_object() && !it.is_array()));
        let record = record.unwrap();
        let cell = |name| &record[headings.iter().position(|it| it == name).unwrap()];
        assert_eq!(cell("case"), line["case"]);
        let names = [
            "player",
            "model",
            "tags.step",
            "score",
            "legal_rate",
            "moves",
            "requests",
            "reply",
        ];
        if line["control"] == false {
            assert_eq!(
                json!(names.map(|name| &line[name])),
                json!(["m-7", "m", 7, 100.0, 1.0, "a2a4", 1, FORMULA])
            );
            assert!(cell("reply").starts_with("'=HYPERLINK("));
        } else {
            assert_eq!(
                json!(names.map(|name| &line[name])),
                json!(["engine", null, null, 100.0, 1.0, "a2a4", 0, null])
            );
        }
    }
}

#[test]
#[ignore = "it needs python3 with pandas"]
fn pandas_reads_an_export_and_a_formula_stays_text() {
    let lab = run_with_formulas();
    lab.run("export run --out all.csv").exits(0);
    lab.run("export run --out all.jsonl").exits(0);
    let script = "import json, pandas
table, lines = pandas.read_csv('all.csv'), pandas.read_json('all.jsonl', lines=True)
model = table[~table.control]
print(json.dumps([len(table), list(table.columns) == list(lines.columns), model.score.mean(),
                  model['tags.step'].sum(), sorted(set(model.reply))]))";
    let mut python = Command::new("python3");
    python
        .args(["-c", script])
        .current_dir(lab.project.path(""));
    let reply = r#"'=HYPERLINK("x", "é"),\r\n\u{0}\nMove: a2a4"#;
    assert_eq!(
        Ran::from(python.output().unwrap()).exits(0).json(),
        json!([6, true, 100.0, 21.0, [reply]])
    );
}

#[test]
fn min_score_chooses_episodes_and_a_copied_run_counts_once() {
    let lab = Lab::new("controls: [engine]", "");
    lab.skill(4, 0);
    lab.run("lab.yaml --limit 10 --out results/a").exits(0);
    for file in ["run.json", "episodes.jsonl"] {
        let text = lab.project.read(&format!("results/a/{file}"));
        lab.project.write(&format!("results/copy/{file}"), text);
    }
    let count = |flags: &str| {
        lab.run(&format!("export results {flags}"))
            .exits(0)
            .stdout
            .lines()
            .count()
    };
    assert_eq!(count("--format jsonl"), 20);
    assert_eq!(count("--format jsonl --min-score 100"), 14);
    assert_eq!(count("--format chat --all-cases"), 10);
    assert_eq!(count("--format chat --all-cases --min-score 50"), 4);
    lab.run("export results --min-score 101")
        .exits(0)
        .says("nothing was exported");
}

#[test]
fn bad_input_is_refused_and_no_result_is_overwritten() {
    let lab = Lab::new("", "");
    lab.run("lab.yaml --limit 3 --out run").exits(0);
    lab.run("export typo").exits(2).says("typo");
    lab.run("export prompts").exits(2).says("no run in prompts");
    lab.run("export run --min-score nan").exits(2);
    for file in ["run.json", "episodes.jsonl", "journal.jsonl"] {
        lab.run(&format!("export run --out run/{file}"))
            .exits(2)
            .says("never overwritten");
    }
    let episodes = lab.project.read("run/episodes.jsonl");
    lab.project.write("run/episodes.jsonl", episodes + "{\n");
    lab.run("export run --out all.csv")
        .exits(2)
        .says("episodes.jsonl")
        .says("damaged");
    assert!(!lab.project.path("all.csv").exists());
}

/// The conversations of one short game of gomoku with this prompt.
fn conversations(prompt: &str, endpoint: &Endpoint) -> Vec<Value> {
    let task =
        "game: gomoku, opponent: random, openings: empty, rounds: 1, max_moves: 4, prompts: [own]";
    let suite = format!("models: [m]\ncontrols: [random]\ntasks: [{{{task}}}]");
    let project = Project::playing(&suite, endpoint, "");
    project.write("prompts/gomoku/own.j2", prompt);
    project.run("suite.yaml --out run").exits(0);
    lines(
        &project
            .run("export run --format chat --all-cases")
            .exits(0)
            .stdout,
    )
}

#[test]
fn conversations_teach_each_accepted_reply_once_and_never_a_rejected_one() {
    let said = |role: &str, content: &str| json!({"role": role, "content": content});
    let first = [said("user", "After 0"), said("assistant", "Move: 1,1")];
    let second = [said("user", "After 2"), said("assistant", "Move: 1,2")];
    let whole_game = [first.clone(), second.clone()].concat();
    let each_move = vec![json!({"messages": first}), json!({"messages": second})];
    let one_line = vec![json!({"messages": whole_game})];
    for (conversation, expected) in [("move", each_move), ("game", one_line)] {
        let replies = ["Move: 99,99", "Move: 1,1", "No idea", "Move: 1,2"];
        let endpoint = Endpoint::in_turn(replies.map(Response::reply).into());
        let prompt = format!(
            "{{% block options %}}conversation: {conversation}{{% endblock %}}\
             {{% block user %}}After {{{{ moves | length }}}}{{% endblock %}}"
        );
        assert_eq!(conversations(&prompt, &endpoint), expected);
    }
}

/// Plays `1,N` by a tool call in its request number N, counted from `first`. `1,0` is no point.
fn calling_model(first: usize) -> Endpoint {
    Endpoint::scripted(move |request| {
        let arguments = json!({"move": format!("1,{}", request.index + first)}).to_string();
        let call = json!({"id": "c", "type": "function", "function": {"name": "play", "arguments": arguments}});
        let message = json!({"role": "assistant", "content": null, "tool_calls": [call]});
        Response::json(
            200,
            json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]}),
        )
    })
}

#[test]
fn tool_calls_have_the_form_that_chat_templates_take() {
    let prompt = "{% block options %}\nanswer: tool\nconversation: game\n{% endblock %}\
                  {% block user %}After {{ moves | length }}{% endblock %}";
    let call = |id: &str, point: &str| {
        let function = json!({"name": "play", "arguments": {"move": point}});
        let call = json!({"id": id, "type": "function", "function": function});
        json!({"role": "assistant", "content": "", "tool_calls": [call]})
    };
    let exported = conversations(prompt, &calling_model(0));
    assert_eq!(exported.len(), 1);
    let expected = json!([
        {"role": "user", "content": "After 0"},
        call("call00001", "1,1"),
        {"role": "tool", "tool_call_id": "call00001", "content": "After 2"},
        call("call00002", "1,2"),
    ]);
    assert_eq!(exported[0]["messages"], expected);
}

#[test]
fn a_conversation_has_the_images_and_the_tool_that_were_sent() {
    let endpoint = calling_model(1);
    let prompt = "{% block options %}answer: tool{% endblock %}{% block user %}Look: {{ image() }}{% endblock %}";
    let exported = conversations(prompt, &endpoint);
    assert_eq!(exported.len(), 2);
    for (line, request) in exported.iter().zip(endpoint.requests()) {
        let (reply, asked) = line["messages"].as_array().unwrap().split_last().unwrap();
        assert_eq!(json!(asked), request.body["messages"]);
        assert_eq!(line["tools"], request.body["tools"]);
        assert_eq!(reply["tool_calls"][0]["function"]["name"], "play");
    }
}

#[test]
fn a_game_of_a_round_robin_is_exported_for_both_models() {
    let endpoint = Endpoint::replying(|request| request.prompt());
    let suite =
        "models: [m, n]\ntasks: [{game: gomoku, opponent: round-robin, rounds: 2, max_moves: 4}]";
    let project = Project::playing(suite, &endpoint, "");
    project
        .model("n", &endpoint.url(), "")
        .write("prompts/gomoku/default.j2", "Move: {{ legal_moves[0] }}");
    project.run("suite.yaml --out run").exits(0);
    let flat = lines(&project.run("export run --format jsonl").exits(0).stdout);
    for sides in [json!(["m", "n"]), json!(["n", "m"])] {
        let own = flat
            .iter()
            .filter(|it| json!([it["player"], it["opponent"]]) == sides);
        assert_eq!(own.count(), 2);
    }
    let conversations = lines(
        &project
            .run("export run --format chat --all-cases")
            .exits(0)
            .stdout,
    );
    assert_eq!(conversations.len(), endpoint.requests().len());
}
