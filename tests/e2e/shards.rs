//! `--shard` and `evalrun merge`.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::running::{THREE_GAMES, slow_steady_model, steady_model, timeless_rows};
use crate::support::scripts::SHORT_GAMES;
use crate::support::{Endpoint, Project, Ran, Response, repository};

const LIFE: &str = "controls: [random]\ntasks: [{game: life, rounds: 6}]";

#[test]
fn merged_shards_equal_one_run_and_are_even() {
    let endpoint = steady_model();
    let project = Project::new();
    project
        .write("s.yaml", SHORT_GAMES)
        .model("m", &endpoint.url(), "");
    project.run("s.yaml --model m --out whole").exits(0);
    let requests = endpoint.requests().len();
    let sizes = [1, 2, 3, 4].map(|index| {
        project
            .run(&format!("s.yaml --model m --shard {index}/4 --out {index}"))
            .exits(0);
        project.episodes(&index.to_string()).len()
    });
    assert_eq!(sizes, [6, 6, 6, 5]);
    assert_eq!(endpoint.requests().len(), 2 * requests);
    project
        .run("merge 3 1/run.json 4 2 --out merged --baseline whole --strict")
        .exits(0);
    assert_eq!(project.transcripts("merged"), project.transcripts("whole"));
    assert_eq!(
        timeless_rows(&project, "merged"),
        timeless_rows(&project, "whole")
    );
    project.run("verify merged").exits(0);
    project.run("verify 2").exits(0);
}

#[test]
fn a_missing_repeated_or_foreign_shard_is_refused_by_name() {
    let project = Project::new();
    project.write("s.yaml", LIFE);
    for flags in [
        "1/3 --out a",
        "2/3 --out b",
        "3/3 --out c",
        "2/3 --out again",
        "3/3 --seed 9 --out foreign",
        "3/4 --out fourth",
    ] {
        project.run(&format!("s.yaml --shard {flags}")).exits(0);
    }
    project.run("s.yaml --out whole").exits(0);
    project
        .run("merge a c --out m")
        .exits(2)
        .says("missing 1 shard: 2/3");
    project
        .run("merge a b again c --out m")
        .exits(2)
        .says("again: shard 2/3 is repeated");
    project
        .run("merge a b foreign --out m")
        .exits(2)
        .says("foreign: shard 3/3")
        .says("seed");
    project
        .run("merge a b fourth --out m")
        .exits(2)
        .says("fourth: shard 3/4");
    project
        .run("merge a b whole --out m")
        .exits(2)
        .says("whole: this run is no shard");
    project
        .run("merge a b c --out whole")
        .exits(2)
        .says("already holds a run");
    project
        .run("s.yaml --shard 2/3 --out a --resume")
        .exits(2)
        .says("shard changed");
    project.run("merge a b c --out m").exits(0);
}

#[test]
fn shards_share_the_budget_and_the_merge_waits_for_them_and_applies_the_gate() {
    let endpoint = Endpoint::scripted(|_| Response::reply("no board"));
    let project = Project::new();
    let suite = |requests: u32| {
        let task = "{game: life, rounds: 6, expect: {legal_rate: {min: 0.5}}}";
        format!(
            "models: [m]\ncontrols: []\nattempts: 1\nbudget: {{requests: {requests}}}\ntasks: [{task}]"
        )
    };
    project
        .write("s.yaml", suite(5))
        .model("m", &endpoint.url(), "");
    project.run("s.yaml --shard 1/2 --out a").exits(0);
    project.run("s.yaml --shard 2/2 --out b").exits(3);
    assert_eq!(endpoint.requests().len(), 5);
    project
        .run("merge a b --out m")
        .exits(3)
        .says("shard 2/2 in b is unfinished");
    project.write("s.yaml", suite(6));
    project.run("s.yaml --shard 2/2 --out b --resume").exits(0);
    project.run("merge a b --out m").exits(1).says("legal_rate");
}

/// `.ci/slurm` starts a cluster in a network namespace of its own, and runs this test inside it.
#[test]
#[ignore = "needs Slurm"]
fn on_slurm_four_shards_with_one_killed_equal_one_process() {
    let slurm = |project: &Project, line: &str| -> Ran {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(project.path(""));
        command
            .env("EVALRUN", crate::support::binary())
            .output()
            .unwrap()
            .into()
    };
    let wait_for = |what: &str, is_there: &dyn Fn() -> bool| {
        let deadline = Instant::now() + Duration::from_secs(300);
        while !is_there() {
            assert!(Instant::now() < deadline, "{what} never came");
            std::thread::sleep(Duration::from_millis(20));
        }
    };
    let endpoint = slow_steady_model(Duration::from_millis(100));
    let project = Project::new();
    project
        .write("s.yaml", THREE_GAMES)
        .model("m", &endpoint.url(), "");
    project.run("s.yaml --model m --out whole").exits(0);
    let script = repository("docs/reference/slurm.sh");
    let submit = format!(
        "bash '{}' 4 nightly s.yaml --model m --concurrency 1",
        script.display()
    );
    let submitted = slurm(&project, &submit).exits(0);
    let array = submitted
        .stdout
        .split_whitespace()
        .find(|word| word.parse::<u32>().is_ok())
        .unwrap();

    let journal = project.path("nightly/shard-2/journal.jsonl");
    wait_for("a reply of shard 2", &|| {
        journal.metadata().is_ok_and(|it| it.len() > 1000)
    });
    let pids = slurm(&project, "pgrep -f 'evalrun .*--shard 2/4'")
        .exits(0)
        .stdout;
    slurm(&project, &format!("kill -STOP {}", pids.replace('\n', " "))).exits(0);
    slurm(&project, &format!("scontrol requeue {array}_2")).exits(0);
    slurm(&project, &format!("kill -KILL {}", pids.replace('\n', " ")));
    assert_eq!(
        project.json("nightly/shard-2/run.json")["status"],
        "running"
    );
    // Slurm holds a requeued job back for two minutes, and refuses one that starts again at once.
    wait_for("the merged run", &|| {
        std::thread::sleep(Duration::from_secs(3));
        slurm(
            &project,
            &format!("scontrol update JobId={array}_2 StartTime=now"),
        );
        project.path("nightly/merged/run.json").exists()
    });
    assert_eq!(
        project.transcripts("nightly/merged"),
        project.transcripts("whole")
    );
    assert_eq!(
        timeless_rows(&project, "nightly/merged"),
        timeless_rows(&project, "whole")
    );
}
