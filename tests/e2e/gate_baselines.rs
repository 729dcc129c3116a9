//! Pooled baselines, and what a gate says has changed since its baseline.

use serde_json::{Value, json};

use crate::gate_lab::{Lab, page_data, squeezed};

fn first_case(lab: &Lab, row: usize) -> Value {
    lab.project.json("base.json")["rows"][row]["cases"][0].take()
}

#[test]
fn accept_pools_the_plays_of_several_runs() {
    let lab = Lab::with_positions(10, "baseline: base.json\ncontrols: [random]", "");
    for luck in 6..10 {
        lab.skill(9, luck);
        lab.run(&format!("lab.yaml --no-baseline --out n{luck}"))
            .exits(0);
    }
    let ran = lab.run("accept n6 n7 n8 n9 n9/run.json").exits(0);
    ran.says("pooled from 4 runs").says("counts once");
    let case = first_case(&lab, 0);
    assert_eq!(
        json!([case["score"], case["rounds"], case["plays"]]),
        json!([75.0, 4, {"score": [100.0, 100.0, 100.0, 0.0]}])
    );
    assert_eq!(first_case(&lab, 1)["rounds"], 1);

    lab.run("lab.yaml").exits(0).says("The gate passed");
    lab.skill(3, 0);
    lab.run("lab.yaml")
        .exits(1)
        .says("score went from 90.0 to 30.0");
}

#[test]
fn repeats_make_a_pooled_baseline_and_its_controls_still_repeat() {
    let lab = Lab::accepted_with_positions(20, "controls: [random]", "repeats: 4");
    assert_eq!(first_case(&lab, 0)["plays"]["score"], json!(vec![100.0; 4]));
    lab.run("verify base").exits(0);
    lab.suite("baseline: base.json\ncontrols: [random]", "");
    lab.run("lab.yaml --strict").exits(0).says("2 same");
    // Two changed cases, which a baseline of one play could not tell from chance.
    lab.skill(8, 0);
    lab.run("lab.yaml --out drop").exits(1).says("1 regressed");
    lab.run("compare drop base").exits(0).says("1 improved");
}

#[test]
fn only_runs_of_the_same_models_and_prompts_are_pooled() {
    let lab = Lab::new("baseline: base.json", "");
    let refuses = |flags: &str, cause: &str| {
        let _ = std::fs::remove_dir_all(lab.project.path("other"));
        lab.run(&format!(
            "lab.yaml --no-baseline --limit 5 --out other {flags}"
        ))
        .exits(0);
        lab.run("accept first other")
            .exits(2)
            .says("other")
            .says(cause);
    };
    lab.run("lab.yaml --no-baseline --limit 5 --out first")
        .exits(0);
    refuses("--model n", "does not have tactics / m");
    refuses("--model m --model n", "only it has tactics / n");
    refuses("--seed 2", "`seed` was 0 and is 2");
    lab.project
        .write("prompts/chess/plain.j2", "Look: {{ fen }}");
    refuses("", "the text of the prompt chess/plain changed");
    lab.project.write("prompts/chess/plain.j2", "{{ fen }}");
    lab.project
        .model("m", &lab.endpoint.url(), "extra_body = { seed = 1 }");
    refuses("", "`extra_body.seed` was unset and is 1");
    assert!(!lab.project.path("base.json").exists());
}

#[test]
fn a_reply_from_the_cache_is_no_new_play() {
    let lab = Lab::new("baseline: base.json", "");
    for flags in ["--cache --out a", "--cache --out b", "--out c"] {
        lab.run(&format!("lab.yaml --no-baseline --limit 5 {flags}"))
            .exits(0);
    }
    lab.run("accept a b").exits(0).says("--no-cache");
    assert_eq!(first_case(&lab, 0)["rounds"], 1);
    lab.run("accept b c").exits(0);
    assert_eq!(first_case(&lab, 0)["rounds"], 2);
}

#[test]
fn every_view_names_the_model_its_settings_and_the_change_to_the_prompt() {
    let lab = Lab::accepted_with_positions(10, "", "");
    assert!(!lab.run("lab.yaml").stdout.contains("What changed"));
    let url = lab.endpoint.url();
    let model = format!("model = 'ckpt-400'\nbase_url = '{url}'\nextra_body.temperature = 0.7");
    lab.project
        .write("models/m.toml", model)
        .write("prompts/chess/plain.j2", "careless\n```\x1b\n{{ fen }}");
    let ran = lab.run("lab.yaml --out new --markdown gate.md").exits(1);
    let markdown = lab.project.read("gate.md");
    let page = page_data(&lab.project.read("new/report.html"));
    for view in [
        squeezed(&ran.stdout),
        markdown.replace('\\', ""),
        page["runs"][0]["view"]["verdicts"].to_string(),
    ] {
        for said in [
            "`model` was m and is ckpt-400",
            "`extra_body.temperature` was unset and is 0.7",
            "+careless",
        ] {
            assert!(view.contains(said) && !view.contains('\x1b'), "{view}");
        }
    }

    let (open, folded) = markdown.split_once("<details>").unwrap();
    let row = "| tactics / m / chess/plain | score | 90.0 → 30.0 | -60.0 | regressed |";
    for part in ["**The gate FAILED", row, "````diff\n--- chess/plain"] {
        assert!(open.contains(part), "{markdown}");
    }
    assert!(!open.contains("95% interval") && folded.contains("95% interval"));
    assert!(!lab.project.read("base.json").contains(&url));
}
