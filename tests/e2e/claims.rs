//! A command claims no more than it has done, or could do.

use crate::support::scripts::{board, life_suite};
use crate::support::{Endpoint, Project};

#[test]
fn merge_and_rescore_do_not_call_saved_replies_fresh() {
    let endpoint = Endpoint::replying(|_| board(1));
    let project = Project::playing(&life_suite(4, ""), &endpoint, "");
    project.run("suite.yaml --out base").exits(0);
    project
        .run("suite.yaml --out new --baseline base")
        .says("on 4 fresh replies");
    for shard in 1..=2 {
        let command = format!("suite.yaml --shard {shard}/2 --out shard{shard}");
        project.run(&command).exits(0);
    }
    for command in [
        "merge shard1 shard2 --out merged",
        "rescore new --out rescored",
    ] {
        let ran = project.run(&format!(
            "{command} --baseline base --markdown gate.md --junit gate.xml"
        ));
        for text in [ran.all(), project.read("gate.md"), project.read("gate.xml")] {
            assert!(text.contains("on 4 saved replies"), "{text}");
            assert!(!text.contains("fresh repl"), "{text}");
        }
    }
}
