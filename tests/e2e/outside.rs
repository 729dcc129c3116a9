//! Games that another program plays. These are in `sh`, so that the tests need no Python.

use serde_json::{Value, json};

use crate::support::scripts::scrambled;
use crate::support::{Endpoint, Project, Received};

/// Takes a request apart. Each game then defines `describe`, `state` and perhaps `choose`.
const SERVE: &str = r#"
echo started >>starts
while read -r line; do
  seed=${line#*\"seed\":}; seed=${seed%%,*}
  moves=${line#*\"moves\":[}; moves=${moves%]*}
  op=${line#*\"op\":\"}
  ${op%%\"*}
done
"#;

/// Whoever takes the last of 9 to 12 stones wins. `mishap` runs before each ruling.
const NIM: &str = r#"
describe() {
  echo '{"protocol":1,"revision":"a","players":2,"rules":"Take stones.","levels":["perfect"],"opening_moves":1}'
}
count() {
  stones=$((9 + seed % 4)) made=0 legal=yes IFS=,
  for move in $moves; do
    case $move in '"One"') stones=$((stones - 1)) ;; '"Two"') stones=$((stones - 2)) ;; *) legal=no ;; esac
    made=$((made + 1))
  done
}
state() {
  count
  mishap || return
  if [ $legal = no ]; then echo '{"illegal":"no such number"}'
  elif [ $stones -le 0 ]; then echo "{\"view\":\"none left\",\"scores\":[$((made % 2 * 80 + 10)),$((90 - made % 2 * 80))]}"
  else echo "{\"view\":\"$stones <b>stones\",\"to_move\":$((made % 2)),\"legal_moves\":[\"One\",\"Two\"],\"variables\":{\"left\":$stones}}"
  fi
}
choose() {
  count
  if [ $((stones % 3)) = 2 ]; then echo '{"move":"Two"}'; else echo '{"move":"One"}'; fi
}
mishap() { :; }
"#;

/// One player makes one move, and the last view repeats the request's `moves`.
const ECHO: &str = r#"
describe() { echo '{"protocol":1,"revision":"a","players":1,"rules":"Say it."}'; }
state() {
  if [ -n "$moves" ]; then echo '{"view":"said","scores":[25]}'
  else echo "{\"view\":\"seed $seed\",\"to_move\":0$listed}"
  fi
}
"#;

impl Project {
    fn game(&self, name: &str, script: &str) -> &Self {
        let toml = format!("command = \"sh {name}.sh\"\n");
        self.write(&format!("games/{name}.toml"), toml)
            .write(&format!("games/{name}.sh"), format!("{script}\n{SERVE}"))
    }

    fn hide_games(&self) {
        std::fs::rename(self.path("games"), self.path("hidden")).unwrap();
    }
}

fn take(request: &Received) -> String {
    let replies = ["Move: one", "**Move:** Two", "Move: Three", "I play Two."];
    replies[scrambled(request.prompt()) as usize % replies.len()].to_owned()
}

/// A project whose model `m` plays Nim, with `more` keys of the task.
fn nim(more: &str) -> (Project, Endpoint) {
    let endpoint = Endpoint::replying(take);
    let task = format!("{{game: nim, rounds: 8, settings: {{size: {{a: 1}}}}, {more}}}");
    let project = Project::playing(&format!("models: [m]\ntasks: [{task}]"), &endpoint, "");
    project.game("nim", NIM);
    (project, endpoint)
}

#[test]
fn a_round_robin_gives_each_side_the_programs_score() {
    let (project, endpoint) = nim("opponent: round-robin");
    project
        .model("n", &endpoint.url(), "")
        .model("o", &endpoint.url(), "");
    project
        .run("suite.yaml --model m --model n --model o --rounds 2 --out out")
        .exits(0);
    project.run("verify out").exits(0);
    let episodes = project.episodes("out");
    let scores =
        |it: &Value| [&it["score"], &it["opponent_result"]["score"]].map(|it| it.as_f64().unwrap());
    assert!(
        episodes
            .iter()
            .map(scores)
            .all(|[own, other]| own + other == 100.0)
    );
    assert!(episodes.len() == 6 && episodes.iter().any(|it| scores(it).contains(&90.0)));
    project.hide_games();
    project.run("rescore out --out kept").exits(0);
    assert_eq!(project.rows("kept"), project.rows("out"));

    let (project, _endpoint) = nim("opponent: ladder");
    project
        .run("suite.yaml")
        .exits(2)
        .says("this game has no ladder");
}

#[test]
fn a_match_has_controls_paired_cases_and_the_programs_scores() {
    let (project, endpoint) = nim("");
    project.run("suite.yaml --out out").exits(0);
    let rows = project.rows("out");
    let players: Vec<&Value> = rows.iter().map(|row| &row["player"]).collect();
    assert_eq!(players, ["m", "random", "engine"]);
    assert_eq!(rows[0]["prompt"], "nim/default");
    let asked = endpoint.requests()[0].prompt();
    assert!(
        asked.contains("Take stones.") && asked.contains("are: One, Two"),
        "{asked}"
    );
    let settings = &project.json("out/run.json")["suite"]["tasks"][0]["settings"];
    assert_eq!(settings["revision"], "a");
    assert_eq!(settings["settings"], json!({"size": {"a": 1}}));
    let episodes = project.episodes("out");
    assert_eq!(episodes.len(), 24);
    for pair in episodes.chunks(2) {
        assert_eq!(pair[0]["case_hash"], pair[1]["case_hash"]);
        assert_eq!([&pair[0]["color"], &pair[1]["color"]], ["black", "white"]);
    }
    for episode in episodes.iter().filter(|it| it["outcome"] != "forfeit") {
        let turns = episode["turns"].as_array().unwrap();
        assert_eq!(turns[0]["by"], "opening");
        let took_the_last = turns.last().unwrap()["by"] == "player";
        let (outcome, score) = if took_the_last {
            ("win", 90.0)
        } else {
            ("loss", 10.0)
        };
        assert_eq!(
            (&episode["outcome"], &episode["score"]),
            (&json!(outcome), &json!(score))
        );
    }
    let refusal = json!({"kind": "illegal", "message": "no such number"});
    assert!(
        project
            .attempts("out")
            .iter()
            .any(|it| it["rejection"] == refusal)
    );
    project.run("verify out").exits(0).says("every move");
}

#[test]
fn shards_resuming_and_rescoring_give_the_same_episodes() {
    let (project, endpoint) = nim("opponent: perfect");
    let suite = project.read("suite.yaml");
    project.write("suite.yaml", suite.replace("rounds: 8", "rounds: 4"));
    project.run("suite.yaml --out whole").exits(0);
    project.run("suite.yaml --out a --shard 1/2").exits(0);
    project.run("suite.yaml --out b --shard 2/2").exits(0);
    project.run("merge a b --out merged").exits(0);
    let crash = "mishap() { [ $made -lt 5 ] || exit 1; }";
    project.game("nim", &format!("{NIM}\n{crash}"));
    let before = endpoint.requests().len();
    project.run("suite.yaml --out resumed").exits(3);
    project
        .game("nim", NIM)
        .run("suite.yaml --out resumed --resume")
        .exits(0);
    project.run("rescore whole --out rescored").exits(0);
    assert_eq!(
        endpoint.requests().len() - before,
        project.attempts("whole").len()
    );
    for run in ["merged", "resumed", "rescored"] {
        assert_eq!(
            project.transcripts(run),
            project.transcripts("whole"),
            "{run}"
        );
    }
}

#[test]
fn a_model_can_be_the_opponent_and_a_game_can_have_its_own_prompt() {
    let (project, endpoint) = nim("opponent: {model: m}, rules: Other words.");
    project.write(
        "prompts/nim/default.j2",
        "{{ rules }} {{ left }} for {{ to_move }}",
    );
    project.run("suite.yaml --rounds 2 --out out").exits(0);
    assert!(project.rows("out")[0]["opponent_usage"]["requests"].as_u64() > Some(0));
    assert!(endpoint.requests()[0].prompt().contains("Other words. "));
    project.run("verify out").exits(0);
    project.run("rescore out --out again").exits(0);
}

#[test]
fn votes_patterns_and_whole_game_conversations_work() {
    let (project, _endpoint) = nim("prompts: [votes, pattern, talk]");
    for (name, options) in [
        ("votes", "votes: 3"),
        ("pattern", r"pattern: (\w+)\W*$"),
        ("talk", "conversation: game"),
    ] {
        let variant =
            format!("{{% extends 'default' %}}{{% block options %}}\n{options}\n{{% endblock %}}");
        project.write(&format!("prompts/nim/{name}.j2"), variant);
    }
    project.run("suite.yaml --rounds 4 --out out").exits(0);
    for row in &project.rows("out")[..3] {
        assert!(row["metrics"]["legal_rate"].as_f64() > Some(0.2), "{row}");
    }
    project.run("verify out").exits(0).says("every move");
}

#[test]
fn another_revision_or_first_view_is_not_compared() {
    let (project, _endpoint) = nim("");
    project.run("suite.yaml --rounds 2 --out old").exits(0);
    project.game(
        "nim",
        &NIM.replace("\"revision\":\"a\"", "\"revision\":\"b\""),
    );
    project
        .run("suite.yaml --rounds 2 --baseline old --out b")
        .exits(2)
        .says("revision");
    project.run("verify old").exits(2).says("has revision b");
    project.game("nim", &NIM.replace("<b>stones", "pebbles"));
    project
        .run("suite.yaml --rounds 2 --baseline old --out c")
        .exits(2)
        .says("content");
    project.run("verify old").exits(1).says("first view");
}

#[test]
fn a_crash_a_hang_or_nonsense_is_a_fault_that_quotes_standard_error() {
    for (mishap, words) in [
        ("exit 7", "ended without an answer (exit status: 7)"),
        ("sleep 60", "did not answer in time"),
        ("echo hello", "no JSON object"),
        (r#"echo '{"error":"broken"}'"#, "reported an error: broken"),
        (r#"echo '{"view":"v"}'"#, "neither `to_move` nor `scores`"),
        (
            r#"echo '{"view":"v","scores":[101,0]}'"#,
            "outside the range",
        ),
        (r#"echo '{"view":"v","scores":[100]}'"#, "must give 2"),
        (r#"echo '{"view":"v","to_move":2}'"#, "has no side 2"),
        (
            r#"echo '{"view":"v","to_move":0,"legal_moves":[1]}'"#,
            "expected a string",
        ),
        (
            r#"echo '{"illegal":"no"}'"#,
            "refused a move that it had listed",
        ),
        (
            r#"printf '{"view":"v","scores":[0,0]}\n{}\n'"#,
            "more than one line",
        ),
        ("yes | tr -d '\\n'", "longer than the limit"),
    ] {
        let project = Project::new();
        let mishap = format!(
            "mishap() {{ [ $stones -gt 0 ] && return; echo oh dear >&2; {mishap}; false; }}"
        );
        project.game("nim", &format!("{NIM}\n{mishap}"));
        if words.contains("in time") {
            project.write(
                "games/nim.toml",
                "command = 'sh nim.sh'\ntimeout_seconds = 3",
            );
        }
        project.write(
            "suite.yaml",
            "controls: [random]\ntasks: [{game: nim, rounds: 1}]",
        );
        project
            .run("suite.yaml --out out")
            .exits(3)
            .says(words)
            .says("oh dear");
        assert_eq!(project.episodes("out").len(), 0, "{words}");
    }
}

#[test]
fn bad_input_names_its_cause() {
    let project = Project::new();
    project.game("nim", NIM).game("echo", ECHO);
    project.game(
        "picky",
        r#"describe() { echo '{"error":"size must be odd"}'; }"#,
    );
    project.game("later", r#"describe() { echo '{"protocol":2}'; }"#);
    project.write("games/lost.toml", "command = 'no-such-program x'");
    project.write("games/typo.toml", "comand = 'sh'");
    project.write("games/odd.toml", "command = 'sh'\ntimeout_seconds = nan");
    for (task, words) in [
        ("game: nin", "did you mean `nim`"),
        (
            "game: picky, settings: {size: 2}",
            "settings: the game picky says: size must be odd",
        ),
        ("game: later", "speaks protocol 2"),
        ("game: lost", "`no-such-program x` was not found"),
        ("game: typo", "did you mean `command`"),
        ("game: odd", "line 2: timeout_seconds: expected a number"),
        ("game: nim, opponent: perfekt", "did you mean `perfect`"),
        ("game: nim, size: 3", "unknown key `size`"),
        ("game: echo, opponent: random", "one player has no opponent"),
    ] {
        project.write("suite.yaml", format!("tasks: [{{{task}}}]"));
        project.run("check suite.yaml").exits(2).says(words);
    }
    project.game("nim", &NIM.replace("Take stones.", ""));
    project.write("suite.yaml", "tasks: [{game: nim}]");
    project
        .run("check suite.yaml")
        .exits(0)
        .says("give the task `rules`");
}

#[test]
fn a_saved_run_is_shown_and_checked_without_its_program() {
    let (project, _endpoint) = nim("");
    project.run("suite.yaml --out out").exits(0);
    let starts = project.read("games/starts");
    project.run("report out --out page.html").exits(0);
    assert_eq!(project.read("games/starts"), starts);
    assert!(!project.read("page.html").contains("<b>stones"));
    let views = project
        .episodes("out")
        .into_iter()
        .map(|it| it["turns"][0]["judgement"]["view"].clone());
    assert!(
        views
            .into_iter()
            .all(|view| view.as_str().unwrap().ends_with("stones"))
    );

    project.hide_games();
    project
        .run("verify out")
        .exits(2)
        .says("in part")
        .says("no games/nim.toml");
    project
        .run("rescore out --out kept")
        .exits(0)
        .says("are kept");
    assert_eq!(project.episodes("kept"), project.episodes("out"));
    let forged = project
        .read("out/episodes.jsonl")
        .replacen("\"score\":10.0", "\"score\":90.0", 1);
    project.write("out/episodes.jsonl", forged);
    project
        .run("verify out")
        .exits(1)
        .says("`score` is recorded as 90");
}

#[test]
fn verify_finds_a_forged_view() {
    let (project, _endpoint) = nim("");
    project.run("suite.yaml --rounds 2 --out out").exits(0);
    let episodes = project.read("out/episodes.jsonl");
    project.write(
        "out/episodes.jsonl",
        episodes.replacen("{\"view\":\"", "{\"view\":\"1", 1),
    );
    project
        .run("verify out")
        .exits(1)
        .says("view` is recorded as");
}

#[test]
fn nothing_runs_because_a_saved_run_names_it() {
    let project = Project::new();
    project
        .game("nim", NIM)
        .write("suite.yaml", "tasks: [{game: nim, rounds: 2}]");
    project.run("suite.yaml --out out").exits(0);
    std::fs::remove_file(project.path("games/starts")).unwrap();
    // The run names its suite, beside which the game lies.
    let elsewhere = Project::new();
    let run = project.path("out").display().to_string();
    elsewhere
        .run(&format!("verify '{run}'"))
        .exits(2)
        .says("in part");
    elsewhere
        .run(&format!("rescore '{run}' --out new"))
        .exits(0)
        .says("are kept");
    // A run's folder may bring a game along.
    std::fs::rename(project.path("games"), project.path("out/games")).unwrap();
    let inside = project
        .command("verify .")
        .current_dir(&run)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&inside.stdout).contains("in part"));
    assert!(!project.path("out/games/starts").exists());
}

/// What each reply is played as in a game that accepts any move, or the kind of its rejection.
fn assert_readings(listed: &str, readings: &[(&'static str, &'static str)]) {
    let replies: Vec<&str> = readings.iter().map(|(reply, _)| *reply).collect();
    let endpoint = Endpoint::replying(move |request| replies[request.index].to_owned());
    let task = format!("{{game: echo, rounds: {}}}", readings.len());
    let suite = format!("models: [m]\ncontrols: []\nattempts: 1\nconcurrency: 1\ntasks: [{task}]");
    let project = Project::playing(&suite, &endpoint, "");
    project.game("echo", &format!("listed='{listed}'\n{ECHO}"));
    project.run("suite.yaml --out out").exits(0);
    let turns = project
        .episodes("out")
        .into_iter()
        .map(|it| it["turns"][0].clone());
    let wrong = turns.filter_map(|turn| {
        let attempt = &turn["attempts"][0];
        let read = turn["move"]
            .as_str()
            .or(attempt["rejection"]["kind"].as_str());
        let (reply, meant) = readings
            .iter()
            .find(|(reply, _)| attempt["reply"] == *reply)
            .unwrap();
        (read != Some(meant)).then(|| format!("{reply:?} was read as {read:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_declared_answer_is_matched_against_the_legal_moves_and_else_goes_as_it_stands() {
    let listed = r#","legal_moves":["1","10","bxc3","Bxc3","Take 2","x(0,1)","Ärger"]"#;
    let readings = [
        ("Move: 10", "10"),
        ("10", "10"),
        ("Thinking of 1.\n\n**Move: take 2**", "Take 2"),
        ("Move: `Bxc3`.", "Bxc3"),
        ("Move: bxc3", "bxc3"),
        ("Move: BXC3", "BXC3"),
        ("Move: äRGER", "Ärger"),
        ("<answer>X(0,1)</answer>", "x(0,1)"),
        ("{\"move\": 1}", "1"),
        ("$\\boxed{10}$", "10"),
        ("Best move: 10", "10"),
        ("I will play 1.", "1"),
        ("Move: 1 (the edge)", "1"),
        ("Move:\n10", "10"),
        ("<think>Move: 1</think>Move: 10", "10"),
        ("Move: 1\nMove: 7", "7"),
        ("Move: 1.5", "1.5"),
        ("Move: Take 2 3", "Take 2 3"),
        ("Move: 1 or 10", "1 or 10"),
        ("Move: 1 (or 10)", "unreadable"),
        ("Move: 1\nWait, I will play 10 instead.", "unreadable"),
        ("Move: <your move>", "unreadable"),
        ("Both 1 and 10 look good", "unreadable"),
        (" ", "empty"),
    ];
    assert_readings(listed, &readings);
}

#[test]
fn a_free_answer_reaches_the_game_unchanged() {
    let readings = [
        ("So <answer>\n1 2\n3 4\n</answer>", "1 2\n3 4"),
        ("<answer>```text\n. Q\nQ .\n```</answer>", ". Q\nQ ."),
        ("<answer>{\"answer\": [1]}</answer>", "{\"answer\": [1]}"),
        (
            "<answer>a /* b */ ~~c~~ \\times “d”</answer>",
            "a /* b */ ~~c~~ \\times “d”",
        ),
        ("<answer>7</answer> in <answer>...</answer>", "7"),
        ("Answer: 3\n<answer>4</answer>", "4"),
        ("**Final answer:** x**2 + C", "x**2 + C"),
        ("Answer:\na b\nc d\n\nThat is all.", "a b\nc d"),
        ("\\boxed{\\frac{1}{2}}", "\\frac{1}{2}"),
        ("42", "42"),
        ("<answer>1</answer> or <answer>2</answer>", "unreadable"),
        ("I do not know.", "unreadable"),
    ];
    assert_readings("", &readings);
}

#[test]
fn a_puzzle_has_only_the_controls_that_can_play_it_and_its_halves_share_no_case() {
    let endpoint = Endpoint::replying(|_| "<answer>a</answer>".to_owned());
    let project = Project::playing("models: [m]\ntasks: [{game: echo}]", &endpoint, "");
    project.game("echo", ECHO);
    let starts = ["dev", "test"].map(|half| {
        project
            .run(&format!("suite.yaml --split {half} --out {half}"))
            .exits(0);
        let rows = project.rows(half);
        assert_eq!((rows.len(), &rows[0]["score"]), (1, &json!(25.0)));
        Vec::from_iter(
            project
                .episodes(half)
                .into_iter()
                .map(|it| it["start"].clone()),
        )
    });
    assert_eq!(starts[0].len(), 10);
    assert!(starts[0].iter().all(|start| !starts[1].contains(start)));
}

#[test]
fn a_person_can_play_in_the_terminal() {
    let project = Project::new();
    project.game("nim", NIM).game("echo", ECHO);
    let play = |game: &str, typed: &str| {
        let typed = std::fs::File::open(project.write("typed", typed).path("typed")).unwrap();
        let played = project
            .command(&format!("play {game}"))
            .stdin(typed)
            .output();
        String::from_utf8(played.unwrap().stdout).unwrap()
    };
    let shown = play(
        "nim --opponent perfect",
        &format!("five\n{}", "one\n".repeat(12)),
    );
    for words in [
        "Take stones.",
        "Legal moves: One, Two",
        "no such number",
        "none left",
    ] {
        assert!(shown.contains(words), "{shown}");
    }
    assert!(play("echo", "two words\n").contains("The score is 25."));
}

#[test]
fn the_exam_passes_a_sound_game_and_shows_the_exchange_that_fails_another() {
    let project = Project::new();
    project
        .game("nim", NIM)
        .run("game check nim --rounds 2")
        .exits(0)
        .says("passes");
    for (flaw, words) in [
        (
            "mishap() { stones=$((stones + $$)); }",
            "does not end within 30 moves",
        ),
        (
            "mishap() { [ $made -gt 0 ] || stones=$$; }",
            "in another process",
        ),
        (
            "mishap() { asked=$((asked + 1)); [ $made -gt 0 ] || stones=$asked; }",
            "asked again",
        ),
        ("mishap() { legal=yes; }", "a made-up move was accepted"),
        (
            "mishap() { [ $stones != 1 ] || legal=no; }",
            "refused a move that it had listed",
        ),
        (
            "mishap() { [ $stones -gt 0 ] || made=-1; }",
            "outside the range",
        ),
        (
            r#"choose() { echo '{"move":"Six"}'; }"#,
            "the level perfect chose a move that is refused",
        ),
    ] {
        project.game("nim", &format!("{NIM}\n{flaw}"));
        let ran = project.run("game check nim --max-moves 30").exits(1);
        ran.says(words).says("request: {\"op\":").says("answer: {");
    }
    let sloppy = ECHO
        .replace("[25]", "[1]")
        .replace("\"rules\"", "\"level\":[],\"rules\"");
    project.game("echo", &format!("listed=',\"legalMoves\":[]'\n{sloppy}"));
    let ran = project
        .run("game check echo")
        .exits(0)
        .says("did you mean `levels`?");
    ran.says("did you mean `legal_moves`?")
        .says("returns its solution");
    let solver = "choose() { echo '{\"move\":\"a\"}'; }";
    let solved = ECHO.replace("\"rules\"", "\"levels\":[\"solver\"],\"rules\"");
    for (score, words) in [("[0]", "always scores 0"), ("[1]", "no score was above 1")] {
        project.game(
            "echo",
            &format!("{}\n{solver}", solved.replace("[25]", score)),
        );
        project.run("game check echo").exits(0).says(words);
    }
    let mistyped = solved.replace("\"scores\"", "\"score\"");
    project.game("echo", &format!("{mistyped}\n{solver}"));
    let ran = project.run("game check echo --max-moves 30").exits(1);
    ran.says("did you mean `scores`?");
    project.run("game check chess").exits(2).says("built-in");
}

#[test]
fn game_new_overwrites_nothing() {
    let project = Project::new();
    project.run("game new my-game").exits(0);
    assert_eq!(
        project.read("games/my-game.toml"),
        "command = \"python3 my-game.py\"\n"
    );
    project.write("games/my-game.py", "mine");
    project
        .run("game new my-game")
        .exits(2)
        .says("exists already");
    assert_eq!(project.read("games/my-game.py"), "mine");
    project.run("game new chess").exits(2).says("built-in");
    project
        .run("game new ../up")
        .exits(2)
        .says("cannot be a game's name");
}

#[test]
fn a_final_state_gives_feedback_and_check_warns_of_a_wrong_form() {
    let endpoint = Endpoint::replying(|_| "<answer>4</answer>".to_owned());
    let suite = "models: [m]\ncontrols: []\ntasks: [{game: echo, rounds: 1}]";
    let project = Project::playing(suite, &endpoint, "");
    let feedback_from = |given: &str, out: &str| {
        let script = ECHO.replace("[25]", &format!("[25],\"feedback\":{given}"));
        let refusal = r#"case $moves in ''|'"4"') ;; *) echo '{"illegal":"no"}'; return ;; esac"#;
        let script = script.replace("state() {", &format!("state() {{\n{refusal}"));
        project.game(
            "echo",
            &format!("listed=',\"legal_moves\":[\"4\"]'\n{script}"),
        );
        project.run(&format!("suite.yaml --out {out}")).exits(0);
        project.run(&format!("verify {out}")).exits(0);
        project.episodes(out)[0]["feedback"].clone()
    };
    let given = json!({"kind": "too_low", "text": "It is 5."});
    assert_eq!(feedback_from(&given.to_string(), "told"), given);
    let lost = json!({"too_low": {"episodes": 1, "points": 75.0}});
    assert_eq!(project.rows("told")[0]["mistakes"], lost);
    let plain = json!({"kind": "low_score", "text": "The score was 25 of 100 after the move `4`."});
    assert_eq!(feedback_from("7", "untold"), plain);
    project.run("game check echo").says("`feedback` is ignored");
}
