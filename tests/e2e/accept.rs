//! `evalrun accept` loses no row or case, and counts no reply twice.

use crate::gate_lab::Lab;
use crate::support::scripts::start;
use crate::support::{Project, Ran};

#[test]
fn a_trial_replaces_a_full_baseline_only_with_replace() {
    let project = Project::new();
    project.write(
        "s.yaml",
        "controls: [random]\ntasks: [{game: life, rows: 3, cols: 3, rounds: 4}]",
    );
    project.run("s.yaml --out full").exits(0);
    project.run("accept full --baseline b.json").exits(0);
    let full = project.read("b.json");
    for trial in ["limit", "rounds"] {
        project
            .run(&format!("s.yaml --{trial} 2 --out {trial}"))
            .exits(0);
        project
            .run(&format!("accept {trial} --baseline b.json"))
            .exits(2)
            .says("has 4 cases")
            .says("--replace");
        assert_eq!(project.read("b.json"), full);
    }
    project
        .run("accept limit --baseline b.json --replace")
        .exits(0);
    assert_ne!(project.read("b.json"), full);
    project.run("accept full --baseline b.json").exits(0);
    assert_eq!(project.read("b.json"), full);
}

#[test]
fn accepts_at_the_same_time_keep_each_others_rows() {
    let ids = ["a", "b", "c", "d"];
    let tasks = ids.map(|id| format!("{{id: {id}, game: life, rows: 3, cols: 3, rounds: 2}}"));
    let project = Project::new();
    project.write(
        "s.yaml",
        format!("controls: [random]\ntasks: [{}]", tasks.join(", ")),
    );
    for id in ids {
        project
            .run(&format!("s.yaml --task {id} --out {id}"))
            .exits(0);
    }
    for round in 0..3 {
        let baseline = format!("round-{round}/b.json");
        let accepts = ids
            .map(|id| start(&mut project.command(&format!("accept {id} --baseline {baseline}"))));
        for accept in accepts {
            Ran::from(accept.wait_with_output().unwrap()).exits(0);
        }
        assert_eq!(project.json(&baseline)["rows"].as_array().unwrap().len(), 4);
        let folder = project.path(&format!("round-{round}"));
        assert_eq!(folder.read_dir().unwrap().count(), 1, "a lock was left");
    }
}

#[test]
fn replies_that_were_rescored_or_merged_again_count_once() {
    let lab = Lab::new("", "");
    for command in [
        "lab.yaml --limit 4 --shard 1/2 --out 1",
        "lab.yaml --limit 4 --shard 2/2 --out 2",
        "merge 1 2 --out merged",
        "merge 1 2 --out twin",
        "rescore merged --out rescored",
        "rescore rescored --out twice",
        "lab.yaml --limit 4 --out fresh",
    ] {
        lab.run(command).exits(0);
    }
    let plays = |runs: &str| {
        lab.run(&format!("accept {runs} --baseline b.json"))
            .exits(0);
        lab.project.json("b.json")["rows"][0]["cases"][0]["rounds"].take()
    };
    for same in [
        "merged rescored",
        "twice merged",
        "twin merged",
        "twin twice",
    ] {
        assert_eq!(plays(same), 1, "{same}");
    }
    assert_eq!(plays("merged fresh rescored"), 2);
}
