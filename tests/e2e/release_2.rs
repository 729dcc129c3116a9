//! What the second release newly stores still opens, verifies and resumes.
//!
//! Each folder of `tests/fixtures/release-2/` is a project, with a finished `run` and a `stopped`
//! one. Its model played the word that followed "Play" in the prompt, unless a test says otherwise.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::batch_service::BatchService;
use crate::support::scripts::{board, life_suite};
use crate::support::{Endpoint, Project, Ran, Received, Response, repository};

const RESUME: &str = "suite.yaml --out stopped --resume";

/// A copy of a fixture. Cache keys hold the model's address, so the endpoint acts as a proxy for it.
struct Fixture {
    project: Project,
    endpoint: Endpoint,
}

impl Fixture {
    fn new(name: &str, endpoint: Endpoint) -> Self {
        let project = Project::new();
        let source = repository("tests/fixtures/release-2").join(name);
        copy_folder(&source, &project.path(""));
        Self { project, endpoint }
    }

    fn run(&self, arguments: &str) -> Ran {
        let mut command = self.project.command(arguments);
        command.env("HTTP_PROXY", self.endpoint.url().trim_end_matches("/v1"));
        command.output().unwrap().into()
    }

    fn moves(&self, run: &str) -> Vec<Value> {
        let episodes = self.project.episodes(run).into_iter();
        let turns = episodes.flat_map(|episode| episode["turns"].as_array().unwrap().clone());
        turns.map(|turn| turn["move"].clone()).collect()
    }

    /// The stopped run must end as the finished one did, with only so many further requests.
    #[track_caller]
    fn resumes(&self, exit_code: i32, requests: usize) {
        self.run(RESUME).exits(exit_code);
        assert_eq!(self.endpoint.requests().len(), requests);
        assert_eq!(self.moves("stopped"), self.moves("run"));
        self.run("verify stopped").exits(0);
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            std::fs::copy(entry.path(), target).unwrap();
        }
    }
}

fn as_told(request: &Received) -> String {
    let messages = request.body["messages"].to_string();
    let (_, rest) = messages.rsplit_once("Play ").unwrap();
    rest.split(['"', '\\']).next().unwrap().to_owned()
}

#[test]
fn every_run_verifies_and_is_shown() {
    for (name, runs) in [
        ("prompts", "run stopped rescored cached"),
        ("early-stopping", "run stopped race"),
        ("outside", "run stopped"),
        ("batch", "run stopped"),
        ("mid-game", "run stopped"),
        (
            "opponents",
            "ladder league duel ladder-stopped league-stopped duel-stopped shard-1",
        ),
        ("held", "run stopped"),
        ("position-set", "run"),
        ("arena-run", "run"),
    ] {
        let fixture = Fixture::new(name, Endpoint::replying(as_told));
        for run in runs.split(' ') {
            let verified = fixture.run(&format!("verify {run} --json")).exits(0).json();
            assert_eq!(verified["unchecked"], json!([]), "{name}/{run}");
        }
        let shown = fixture.run(&format!("report {runs} --out page.html"));
        assert!(!shown.exits(0).all().contains("left out:"), "{name}");
        assert!(fixture.endpoint.requests().is_empty());
    }
}

#[test]
fn a_rescored_run_keeps_tags_usage_and_every_part_of_a_conversation() {
    let fixture = Fixture::new("prompts", Endpoint::replying(as_told));
    fixture.run("rescore run --out again").exits(0);
    let project = &fixture.project;
    let rows = project.rows("again");
    assert_eq!(rows[0]["tags"], json!({"step": 100}));
    for (today, stored) in rows.iter().zip(project.rows("run")) {
        assert_eq!(today["usage"], stored["usage"]);
    }
    let attempts = project.attempts("run");
    for key in ["vote", "tool_calls", "echo", "prefill", "earlier_messages"] {
        assert!(attempts.iter().any(|it| !it[key].is_null()), "{key}");
    }
    assert_eq!(project.attempts("again"), attempts);
}

#[test]
fn a_conversation_resumes_between_two_votes_and_counts_what_was_lost() {
    let fixture = Fixture::new("prompts", Endpoint::replying(as_told));
    fixture.resumes(0, 3);
    let last = fixture.endpoint.requests().pop().unwrap().body.to_string();
    assert!(last.contains("data:image/png") && last.contains("tool_call_id"));
    // One request failed, and another was in flight when the run was killed.
    let usage = &fixture.project.json("stopped/run.json")["usage"];
    assert_eq!([&usage["requests"], &usage["failed"]], [6, 2]);
}

#[test]
fn cache_entries_still_hit() {
    let fixture = Fixture::new("prompts", Endpoint::replying(as_told));
    fixture.run("suite.yaml --out today --cache").exits(0);
    assert!(fixture.endpoint.requests().is_empty());
    let usage = |run: &str| fixture.project.json(&format!("{run}/run.json"))["usage"].take();
    assert_eq!(usage("today"), usage("cached"));
}

#[test]
fn a_sequential_run_resumes_in_its_order_and_stops_against_a_pooled_baseline() {
    let fixture = Fixture::new("early-stopping", Endpoint::replying(|_| "a2a3".to_owned()));
    let compared = fixture.run("compare baseline.json run --json").exits(1);
    assert_eq!(compared.json()["rows"][0]["verdict"], "regressed");
    fixture.resumes(1, 1);
    let [today, stored] = ["stopped", "run"].map(|run| fixture.project.rows(run).remove(0));
    assert_eq!(today["stopped"], "regressed");
    assert_eq!(today["sequence"]["plays"], stored["sequence"]["plays"]);
    assert_eq!(today["sequence"]["plays"][0]["base_plays"], 2);
}

#[test]
fn an_outside_game_resumes_after_its_first_move() {
    Fixture::new("outside", Endpoint::replying(as_told)).resumes(0, 4);
}

#[test]
fn an_open_batch_is_collected_and_not_bought_again() {
    let endpoint = Endpoint::scripted(|request| {
        let choice = json!({"message": {"content": "2,1"}, "finish_reason": "stop"});
        let body = match request.path.split_once("/v1/").unwrap().1 {
            "batches/batch_2" => {
                json!({"id": "batch_2", "status": "completed", "output_file_id": "results"})
            }
            "files/results/content" => json!({
                "custom_id": "evalrun-0decfc17322a6dc4-0",
                "response": {"status_code": 200, "body": {"choices": [choice]}},
            }),
            _ => return Response::error(404, "no such thing"),
        };
        Response::json(200, body)
    });
    let fixture = Fixture::new("batch", endpoint);
    fixture.resumes(0, 2);
    assert_eq!(fixture.project.rows("stopped")[0]["usage"]["failed"], 1);
    fixture.run("rescore stopped --out collected").exits(0);
}

#[test]
fn games_that_were_killed_keep_their_moves_and_every_reply() {
    let fixture = Fixture::new("mid-game", Endpoint::replying(as_told));
    let project = &fixture.project;
    fixture.run("compare baseline.json run").exits(0);
    fixture.run(RESUME).exits(0);
    fixture.run("verify stopped").exits(0);
    let saved_replies = 9;
    let bought = fixture.endpoint.requests().len();
    assert_eq!(project.attempts("stopped").len(), saved_replies + bought);
    let moves = |run: &str, task: &str| -> Vec<Value> {
        let episodes = project.episodes(run);
        let game = episodes.iter().find(|it| it["task"] == task).unwrap();
        let turns = game["turns"].as_array().unwrap();
        turns.iter().map(|turn| turn["move"].clone()).collect()
    };
    for task in ["between-turns", "talk"] {
        assert_eq!(moves("stopped", task), moves("run", task));
    }
    // That release refused the reply of the open turn, and nothing was built on the refusal.
    let task = "within-a-turn";
    assert_eq!(moves("stopped", task)[..2], moves("run", task)[..2]);
    assert_eq!(moves("stopped", task)[2], "h2h4");
}

/// Makes a saved reply one whose draft that release played, and whose last line is read today.
fn hide_in_a_draft(project: &Project, run: &str, played: &str, times: usize) {
    let path = format!("{run}/journal.jsonl");
    let (journal, reply) = (project.read(&path), format!(r#""reply":"{played}""#));
    assert!(journal.contains(&reply), "{run}");
    let draft = format!(r#""reply":"Thinking...\nMove: {played}\n...done thinking.\n9,9""#);
    project.write(&path, journal.replacen(&reply, &draft, times));
}

/// Makes a run that was stopped today look like one of that release, whose journal has the same form.
fn mark_as_released(project: &Project) {
    let mut run = project.json("stopped/run.json");
    run["reader"] = json!(2);
    project.write("stopped/run.json", run.to_string());
}

#[test]
fn a_refusal_stands_if_its_retry_is_in_a_batch() {
    let service = BatchService::replying(|request| {
        if request.prompt().contains("I pass.") {
            board(1)
        } else {
            "I pass.".to_owned()
        }
    });
    let project = Project::playing(&life_suite(1, ""), &service.endpoint, "");
    let step = || project.run(&format!("{RESUME} --batch --no-wait"));
    // A batch ends when it is looked at for the second time.
    for _ in 0..3 {
        step().exits(3);
    }
    mark_as_released(&project);
    // That release did not know this name for a call of `play`.
    let mut line = project.json("stopped/journal.jsonl");
    line["step"]["reply"]["attempt"]["tool_calls"] =
        json!([{"id": "c", "name": "functions.play", "arguments": board(0)}]);
    project.write("stopped/journal.jsonl", format!("{line}\n"));
    step().exits(3);
    step().exits(0);
    assert_eq!(service.sizes(), [1, 1]);
    assert_eq!(project.attempts("stopped")[1]["reply"], board(1));
    project.run("verify stopped").exits(0);
}

#[test]
fn the_votes_that_chose_a_recorded_move_still_do() {
    let endpoint = Endpoint::replying(as_told);
    let suite = "{models: [m], controls: [], budget: {requests: 4}, tasks: [{game: gomoku, \
                 size: 9, opponent: random, openings: empty, rounds: 1, max_moves: 4, \
                 prompts: [votes.j2]}]}";
    let project = Project::playing(suite, &endpoint, "");
    project.write(
        "votes.j2",
        "{% block options %}votes: 3{% endblock %}\
         {% block user %}Play {{ legal_moves[0] }}{% endblock %}",
    );
    project.run("suite.yaml --out stopped").exits(3);
    mark_as_released(&project);
    hide_in_a_draft(&project, "stopped", "1,1", 2);
    project.write("suite.yaml", suite.replace("requests: 4", "requests: 9"));
    project.run(RESUME).exits(0);
    assert_eq!(project.episodes("stopped")[0]["turns"][0]["move"], "1,1");
    assert_eq!(endpoint.requests().len(), 6);
    project.run("verify stopped").exits(0);
}

#[test]
fn a_ladder_a_round_robin_and_a_duel_resume() {
    for (name, flags, requests) in [
        ("ladder", "", 1),
        ("league", "", 2),
        ("duel", "--model a.toml", 2),
    ] {
        let fixture = Fixture::new("opponents", Endpoint::replying(as_told));
        let stopped = format!("{name}-stopped");
        hide_in_a_draft(&fixture.project, &stopped, "1,1", 1);
        fixture
            .run(&format!("{name}.yaml {flags} --out {stopped} --resume"))
            .exits(0);
        assert_eq!(fixture.endpoint.requests().len(), requests, "{name}");
        assert_eq!(fixture.moves(&stopped), fixture.moves(name));
        fixture.run(&format!("verify {stopped}")).exits(0);
    }
}

#[test]
fn a_shard_resumes_and_merges_with_one_that_the_release_finished() {
    let fixture = Fixture::new("opponents", Endpoint::replying(as_told));
    fixture
        .run("league.yaml --shard 2/2 --out shard-2-stopped --resume")
        .exits(0);
    assert_eq!(fixture.endpoint.requests().len(), 2);
    for second in ["shard-2", "shard-2-stopped"] {
        let merged = format!("with-{second}");
        fixture
            .run(&format!("merge shard-1 {second} --out {merged}"))
            .exits(0);
        assert_eq!(fixture.moves(&merged), fixture.moves("league"));
        fixture.run(&format!("verify {merged}")).exits(0);
    }
}

#[test]
fn a_baseline_of_a_model_from_the_command_line_still_judges() {
    let fixture = Fixture::new("opponents", Endpoint::replying(as_told));
    let compared = fixture.run("compare baseline.json duel --json").exits(0);
    assert_eq!(compared.json()["rows"][0]["difference"], 0.0);
}

#[test]
fn a_race_resumes_and_a_held_row_stays_held() {
    let endpoint = Endpoint::replying(|request| {
        let is_weak = request.body["model"] == "weak";
        if is_weak { "a2a3" } else { "a2a4" }.to_owned()
    });
    let fixture = Fixture::new("held", endpoint);
    let compared = fixture.run("compare baseline.json run --json").exits(0);
    assert_eq!(compared.json()["rows"][0]["verdict"], "held");
    fixture
        .run(&format!("{RESUME} --model m.toml --model weak.toml --race"))
        .exits(0);
    assert_eq!(fixture.project.rows("stopped")[1]["stopped"], "beaten");
    let saved_replies = 4;
    assert_eq!(
        fixture.project.attempts("stopped").len(),
        saved_replies + fixture.endpoint.requests().len()
    );
    fixture.run("verify stopped").exits(0);
}

#[test]
fn a_position_set_gives_the_cases_and_scores_that_it_gave() {
    let fixture = Fixture::new("position-set", Endpoint::replying(as_told));
    fixture.run("suite.yaml --out today").exits(0);
    let facts = |run: &str| -> Vec<Value> {
        let episodes = fixture.project.episodes(run);
        let facts = |it: &Value| json!([it["case_hash"], it["final"], it["score"]]);
        episodes.iter().map(facts).collect()
    };
    assert_eq!(facts("today"), facts("run"));
}

#[test]
fn a_run_that_the_release_rescored_is_not_pooled_with_its_source() {
    let fixture = Fixture::new("prompts", Endpoint::replying(as_told));
    fixture
        .run("accept run rescored --baseline both.json")
        .exits(0)
        .says("counts once");
    fixture.run("accept run --baseline one.json").exits(0);
    let project = &fixture.project;
    assert_eq!(project.read("both.json"), project.read("one.json"));
}

#[test]
fn a_run_with_an_open_batch_is_not_rescored() {
    let fixture = Fixture::new("batch", Endpoint::replying(as_told));
    fixture
        .run("rescore stopped --out new")
        .exits(2)
        .says("would buy again")
        .says("--resume");
    assert!(!fixture.project.path("new").exists());
}
