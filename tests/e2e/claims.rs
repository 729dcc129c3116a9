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

#[test]
fn a_search_whose_margin_leaves_no_gain_to_show_is_refused() {
    let endpoint = Endpoint::replying(|_| String::new());
    let suite = |margin: u32| {
        let task = "{game: chess, positions: {set: mates, categories: [mate-1], sample: 10}}";
        format!("models: [m]\ncontrols: []\ngate: {{margin: {margin}}}\ntasks: [{task}]\n")
    };
    let project = Project::playing(&suite(90), &endpoint, "");
    for command in ["check", "optimize"] {
        project
            .run(&format!("{command} suite.yaml --writer m --requests 120"))
            .exits(2)
            .says("with a `margin` of 90")
            .says("could show no gain");
    }
    assert!(endpoint.requests().is_empty());
    project.write("suite.yaml", suite(50));
    project
        .run("check suite.yaml --writer m --requests 120")
        .exits(0)
        .says("can show a gain");
}

#[test]
fn verify_does_not_pass_moves_that_it_could_not_play_again() {
    const GAME: &str = r#"
while read -r line; do
  case $line in
    *'"op":"describe"'*) echo '{"protocol":1,"revision":"a","players":1,"rules":"Say it."}' ;;
    *'"moves":[]'*) echo '{"view":"begun","to_move":0,"legal_moves":["yes"]}' ;;
    *) echo '{"view":"said","scores":[25]}' ;;
  esac
done
"#;
    let project = Project::new();
    project
        .write("games/say.toml", "command = \"sh say.sh\"\n")
        .write("games/say.sh", GAME)
        .write(
            "suite.yaml",
            "controls: [random]\ntasks: [{game: say, rounds: 2}]",
        );
    project.run("suite.yaml --out out").exits(0);
    project.run("verify out").exits(0);
    project.write("games/say.sh", GAME.replace("[25]", "[5]"));
    project.run("verify out").exits(1);

    project.write("games/say.sh", "exit 1");
    project.run("verify out").exits(2).says("not verified");
    std::fs::remove_file(project.path("games/say.toml")).unwrap();
    let found = project.run("verify out --json").exits(2).json();
    assert_eq!(found["problem_count"], 0);
    assert_eq!(found["unchecked"].as_array().unwrap().len(), 1);
}
