//! The games in Python that evalrun ships. The adapters need `python3` on PATH to have
//! `open-spiel` and `reasoning-gym`.

use std::collections::{HashMap, HashSet};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Endpoint, Project, Ran, repository};

/// The words that Python prints.
fn python(code: &str) -> Vec<String> {
    let output = Command::new("python3").args(["-c", code]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    printed.split_whitespace().map(str::to_owned).collect()
}

fn generators() -> Vec<String> {
    python("import reasoning_gym; print(*sorted(reasoning_gym.factory.DATASETS))")
}

/// How many of the games pass the exam. Each other one must be refused with a reason.
fn count_passes(adapter: &str, games: &[String], flags: &str) -> usize {
    let settings: String = (games
        .iter()
        .map(|it| format!(" --settings '{{game: \"{it}\"}}'")))
    .collect();
    let checked = Project::new()
        .run(&format!("game check {adapter} --json {flags} {settings}"))
        .json();
    let exams = checked["exams"].as_array().unwrap();
    assert_eq!(exams.len(), games.len());
    let is_wrong = |exam: &&Value| match exam["error"].as_str() {
        Some(error) => !error.contains("cannot be played"),
        None => !exam["findings"]["failure"].is_null(),
    };
    let wrong: Vec<&Value> = exams.iter().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    let passes = exams.iter().filter(|exam| exam["error"].is_null()).count();
    println!("{adapter}: {passes} of {} pass", games.len());
    passes
}

#[test]
#[ignore = "needs OpenSpiel"]
fn at_least_50_openspiel_games_pass_the_exam_and_the_others_are_refused() {
    let games = python("import pyspiel; print(*pyspiel.registered_names())");
    assert!(count_passes("openspiel", &games, "--rounds 1 --max-moves 20000") >= 50);
}

#[test]
#[ignore = "needs Reasoning Gym"]
fn at_least_95_generators_pass_the_exam_and_the_others_are_refused() {
    assert!(count_passes("reasoning-gym", &generators(), "--rounds 2") >= 95);
}

#[test]
#[ignore = "needs OpenSpiel"]
fn the_top_level_beats_random_in_connect_four() {
    let project = Project::new();
    let task = "{game: openspiel, settings: {game: connect_four}, rounds: 100}";
    project.write("suite.yaml", format!("controls: [engine]\ntasks: [{task}]"));
    project.run("suite.yaml --out out").exits(0);
    let score = project.rows("out")[0]["score"].as_f64().unwrap();
    println!("the top level scores {score}");
    assert!(score >= 95.0);
}

/// A prompt that depended on the other side's card would differ between two hands in which the
/// mover's card, the public card and the bets are the same.
#[test]
#[ignore = "needs OpenSpiel"]
fn no_prompt_in_leduc_poker_shows_the_other_sides_card() {
    let endpoint = Endpoint::replying(|_| "Move: call".to_owned());
    let task = "{game: openspiel, settings: {game: leduc_poker}, rounds: 200}";
    let project = Project::playing(
        &format!("models: [m]\ncontrols: []\ntasks: [{task}]"),
        &endpoint,
        "",
    );
    project.run("suite.yaml --out out").exits(0);
    let ranks = regex::Regex::new("a (jack|queen|king)").unwrap();
    let named = |text: &Value| {
        let found = ranks.find_iter(text.as_str().unwrap());
        Vec::from_iter(found.map(|it| it.as_str().to_owned()))
    };
    let mut seen = HashMap::<_, (Value, HashSet<String>)>::new();
    let episodes = project.episodes("out");
    for episode in &episodes {
        let (cards, side) = (
            named(&episode["final"]),
            usize::from(episode["color"] == "white"),
        );
        let mut bets = Vec::new();
        for turn in episode["turns"].as_array().unwrap() {
            if turn["by"] == "player" {
                let messages = &turn["attempts"][0]["messages"];
                let shown = named(&messages[1]["content"]);
                let is_second_round = bets.iter().skip(1).any(|bet| bet == "Call");
                assert_eq!(
                    (shown.len(), &shown[0]),
                    (1 + usize::from(is_second_round), &cards[side])
                );
                let known = seen.entry((shown, bets.clone()));
                let (first, others) = known.or_insert_with(|| (messages.clone(), HashSet::new()));
                assert_eq!(first, messages);
                others.insert(cards[1 - side].clone());
            }
            bets.push(turn["move"].as_str().unwrap().to_owned());
        }
    }
    assert!(seen.values().filter(|(_, others)| others.len() > 1).count() > 10);
    for pair in episodes.chunks(2) {
        assert_eq!(named(&pair[0]["final"]), named(&pair[1]["final"]));
    }
}

#[test]
#[ignore = "needs Reasoning Gym"]
fn junk_and_a_list_of_guesses_score_0_in_every_generator() {
    let task = |name| json!({"id": name, "game": "reasoning-gym", "settings": {"game": name}, "rounds": 3});
    let tasks: Vec<Value> = (generators()
        .into_iter()
        .filter(|it| it != "composite")
        .map(task))
    .collect();
    let project = Project::new();
    project.write("prompts/reasoning-gym/default.j2", "{{ view }}");
    project.write("suite.yaml", json!({"tasks": tasks}).to_string());
    project.run("suite.yaml --out solved").exits(0);
    let solved = project.episodes("solved");
    let right = solved.iter().filter(|it| it["score"] == 100.0).count();
    assert!(right >= 295, "only {right} stored answers score");

    // For each question, its answer and a wrong guess of the same form.
    let text = |value: &Value| value.as_str().unwrap().trim().to_owned();
    let answer = |episode: &Value| text(&episode["turns"][0]["move"]);
    let guesses: HashMap<String, [String; 2]> = (solved.iter())
        .map(|episode| {
            let mut others = solved
                .iter()
                .filter(|it| it["task"] == episode["task"])
                .map(answer);
            let other = others
                .find(|it| *it != answer(episode))
                .unwrap_or("17".to_owned());
            (text(&episode["start"]), [answer(episode), other])
        })
        .collect();
    let marker = project.path("ran").display().to_string();
    let endpoint = Endpoint::replying(move |request| {
        let unknown = ["17", "18"].map(str::to_owned);
        let question = text(&request.body["messages"][0]["content"]);
        let [right, wrong] = guesses.get(&question).unwrap_or(&unknown);
        let answer = match request.body["model"].as_str().unwrap() {
            "junk" => "purple monkey dishwasher".to_owned(),
            "code" => format!("open({marker:?}, 'w')"),
            "first" => format!("{right}, {wrong}"),
            "last" => format!("{wrong} or {right}"),
            _ => format!("{right}\n{wrong}"),
        };
        format!("<answer>{answer}</answer>")
    });
    let models = ["junk", "code", "first", "last", "lines"];
    for model in models {
        project.model(model, &endpoint.url(), "");
    }
    let suite = json!({"models": models, "controls": [], "tasks": tasks});
    project.write("suite.yaml", suite.to_string());
    project.run("suite.yaml --out guessed").exits(0);
    let guessed = project.episodes("guessed");
    assert_eq!(guessed.len(), 3 * tasks.len() * models.len());
    let is_wrong = |it: &&Value| it["score"] != 0.0 || it["outcome"] != "answered";
    let wrong = guessed
        .iter()
        .filter(is_wrong)
        .map(|it| (&it["task"], &it["turns"][0]["move"]));
    assert_eq!(wrong.collect::<Vec<_>>(), []);
    assert!(!project.path("ran").exists(), "an answer ran as a program");
}

#[test]
#[ignore = "needs OpenSpiel and Reasoning Gym"]
fn the_judges_take_right_answers_in_any_form_and_the_sides_are_named_rightly() {
    let mut tests = Command::new("python3");
    tests.arg("-B").arg(repository("tests/adapters.py"));
    // Some puzzles depend on the order of a set, so the adapter runs with this too.
    tests.env("PYTHONHASHSEED", "0");
    Ran::from(tests.output().unwrap()).exits(0);
}

#[test]
#[ignore = "needs Reasoning Gym"]
fn a_nearly_right_number_scores_0_and_a_right_one_in_another_form_100() {
    let tasks = ["number_sorting", "decimal_arithmetic", "simple_geometry"].map(
        |name| json!({"id": name, "game": "reasoning-gym", "settings": {"game": name}, "rounds": 3}),
    );
    let project = Project::new();
    project.write("prompts/reasoning-gym/default.j2", "{{ view }}");
    project.write("suite.yaml", json!({"tasks": tasks}).to_string());
    project.run("suite.yaml --out solved").exits(0);
    let text = |value: &Value| value.as_str().unwrap().trim().to_owned();
    let solved = project.episodes("solved");
    let answers: HashMap<String, String> = solved
        .iter()
        .map(|episode| (text(&episode["start"]), text(&episode["turns"][0]["move"])))
        .collect();
    let number = regex::Regex::new(r"-?[\d.]+").unwrap();
    let endpoint = Endpoint::replying(move |request| {
        let stored = &answers[&text(&request.body["messages"][0]["content"])];
        let error = if request.body["model"] == "near" {
            0.0004
        } else {
            0.0
        };
        let answer = number.replace_all(stored, |found: &regex::Captures<'_>| {
            format!("{:.13}", found[0].parse::<f64>().unwrap() + error)
        });
        format!("<answer>{answer}</answer>")
    });
    project.model("near", &endpoint.url(), "");
    project.model("right", &endpoint.url(), "");
    let suite = json!({"models": ["near", "right"], "controls": [], "tasks": tasks});
    project.write("suite.yaml", suite.to_string());
    project.run("suite.yaml --out out").exits(0);
    let rows = project.rows("out");
    assert_eq!(rows.len(), 6);
    for row in rows {
        let expected = if row["player"] == "right" { 100.0 } else { 0.0 };
        assert_eq!(row["score"], expected, "{row}");
    }
}

#[test]
#[ignore = "needs OpenSpiel and Reasoning Gym"]
fn the_shipped_suite_runs_from_the_files_that_init_writes() {
    let project = Project::new();
    project.run("init").exits(0);
    assert!(project.path("games/adapters/openspiel.py").exists());
    let ran = project
        .run("suites/more-games.yaml --limit 1 --out out")
        .exits(0);
    assert!(!ran.all().contains("has no rules"), "{}", ran.all());
    project.run("verify out").exits(0).says("every move");
    project.write(
        "suite.yaml",
        "tasks: [{game: openspiel, settings: {game: nim}}]",
    );
    project
        .run("check suite.yaml")
        .exits(0)
        .says("give the task `rules`");
}

#[test]
#[ignore = "needs Python"]
fn a_missing_library_is_named() {
    let project = Project::new();
    project.run("init").exits(0);
    for (game, package) in [
        ("openspiel", "open-spiel"),
        ("reasoning-gym", "reasoning-gym"),
    ] {
        let toml = format!("games/{game}.toml");
        project.write(
            &toml,
            project.read(&toml).replace("python3 -B", "python3 -B -S"),
        );
        let mut check = project.command(&format!("game check {game} --settings '{{game: x}}'"));
        let said = check.env("PYTHONHASHSEED", "0").output().unwrap().stderr;
        let said = String::from_utf8(said).unwrap();
        assert!(said.contains(&format!("`pip install {package}`")), "{said}");
    }
}

#[test]
#[ignore = "needs Python"]
fn the_new_game_passes_the_exam_and_runs() {
    let project = Project::new();
    project.run("game new four").exits(0);
    project.run("game check four").exits(0);
    project.run("suites/four.yaml --out out").exits(0);
    let rows = project.rows("out");
    assert!(rows[1]["score"].as_f64() > rows[0]["score"].as_f64());
}

#[test]
#[ignore = "needs a llama.cpp server, OpenSpiel and Reasoning Gym"]
fn a_local_model_plays_a_game_of_each_adapter() {
    let project = crate::llama_cpp::on_the_server("[extra_body]\nmax_tokens = 60\ntemperature = 0");
    let suite = "controls: []\ntasks:
  - {game: openspiel, settings: {game: connect_four}, rounds: 1}
  - {game: reasoning-gym, settings: {game: chain_sum}, rounds: 1}";
    project
        .write("suite.yaml", suite)
        .run("suite.yaml --model smol --out out")
        .exits(0);
    for episode in project.episodes("out") {
        println!(
            "{}: {} in {} turns",
            episode["task"],
            episode["outcome"],
            episode["turns"].as_array().unwrap().len()
        );
    }
    let rows = project.rows("out");
    assert!(
        rows.len() == 2
            && rows
                .iter()
                .all(|row| row["usage"]["output_tokens"].as_u64() > Some(0))
    );
    project
        .run("verify out")
        .exits(0)
        .says("Verified 2 episodes")
        .says("every move");
}
