//! Templates: their blocks, their variables, and the conversation that they make.

use serde_json::json;

use crate::support::{Endpoint, Project};

const SUITE: &str = "controls: []\ntasks:\n  - {game: life, rounds: 1, rows: 3, cols: 3, prompts: [life/mine], vars: {tone: terse}}";
const BLINKER: &str = r#"{"board": ["010", "010", "010"]}"#;

fn project_with(template: &str) -> Project {
    let project = Project::new();
    project
        .write("s.yaml", SUITE)
        .write("prompts/life/mine.j2", template);
    project
}

fn shown(project: &Project) -> serde_json::Value {
    project.run("prompt s.yaml --json").exits(0).json()[0].clone()
}

#[test]
fn a_mistake_in_a_template_is_found_on_any_branch() {
    let mistakes = [
        ("{{ rows }}\n{{ colls }}", 2, "did you mean `cols`"),
        (
            "a\n{% if round > 50 %}\n{{ max_lives }}{% endif %}",
            3,
            "did you mean `max_live`",
        ),
        (
            "{{ vars.tone }}\n{% if attempt > 2 %}{{ vars.tones }}{% endif %}",
            2,
            "did you mean `tone`",
        ),
        (
            "{% block user %}a{% endblock %}\n{% block retry %}{{ rejection.mesage }}{% endblock %}",
            2,
            "`rejection.message`",
        ),
        ("\n{{ rejection.kind }}", 2, "only the `retry` block"),
        ("a\n{% if %}", 2, "syntax error"),
        ("\n\n{{ rows | nosuch }}", 3, "nosuch"),
        (
            "{% block user %}a{% endblock %}\n{% block sytem %}b{% endblock %}",
            2,
            "did you mean `system`",
        ),
        (
            "{% extends 'life/default' %}\n{% block usr %}b{% endblock %}",
            2,
            "did you mean `user`",
        ),
        (
            "{% extends 'life/default' %}\n\nBe brief.",
            3,
            "outside every block",
        ),
        (
            "\n{% extends 'life/defualt' %}",
            2,
            "did you mean `life/default`",
        ),
        (
            "\n{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
            2,
            "steps",
        ),
    ];
    for (template, line, fix) in mistakes {
        let ran = project_with(template).run("prompt s.yaml").exits(2);
        ran.says(&format!("mine.j2, line {line}:")).says(fix);
    }
    let whole_file = [
        ("{% block system %}a{% endblock %}", "no `user` block"),
        ("{% extends 'life/mine' %}", "extends itself"),
        ("{# nothing #}", "empty"),
        (
            "{% for a in range(999) %}{{ 'x' * 99999 }}{% endfor %}",
            "mine.j2",
        ),
    ];
    for (template, fix) in whole_file {
        project_with(template)
            .run("prompt s.yaml")
            .exits(2)
            .says("mine.j2")
            .says(fix);
    }
}

#[test]
fn a_variant_extends_includes_and_sets() {
    let project = project_with(
        "\u{feff}{% extends 'base.j2' %}\r\n{% set mood = 'calm' %}\r\n{% block user %}\r\n{{ super() }}\r\
         {% for n in [1, 2] %}{% include 'life/part' %}{% endfor %}\r\n{{ vars.absent | default('none') }}{% endblock %}",
    );
    project.write("prompts/life/part.j2", "<{{ n }}&{{ mood }}>");
    let base = "{% block system %}Be {{ vars.tone }}.{% endblock %}\n{% block user %}{{ rows }} rows{% endblock %}";
    project.write("prompts/life/base.j2", base);
    let expected = json!([
        {"role": "system", "content": "Be terse."},
        {"role": "user", "content": "3 rows\n<1&calm><2&calm>none"},
    ]);
    assert_eq!(shown(&project)["messages"], expected);
}

#[test]
fn the_conversation_goes_on_after_a_rejection_and_is_what_prompt_shows() {
    let replies = ["<think>hm</think>No idea.", "", BLINKER];
    let endpoint = Endpoint::replying(move |request| replies[request.index].to_owned());
    let project = project_with(
        "{% block user %}Round {{ round }}{% endblock %}{% block retry %}{{ attempt }}: {{ rejection.kind }}{% endblock %}",
    );
    project.model("m", &endpoint.url(), "");
    project.run("s.yaml --model m --out run").exits(0);
    let sent = endpoint.requests().pop().unwrap().body["messages"].clone();
    let texts: Vec<_> = sent
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["content"].as_str().unwrap())
        .collect();
    assert_eq!(
        texts,
        [
            "Round 1",
            "No idea.",
            "2: unreadable",
            "(no answer)",
            "3: empty"
        ]
    );
    let shown = shown(&project);
    assert_eq!(
        [&shown["messages"][0], &shown["retry"]],
        [&sent[0], &sent[2]]
    );
    let episode = &project.episodes("run")[0];
    assert_eq!(episode["turns"][0]["attempts"][2]["messages"], sent);
    assert_eq!(
        (&episode["score"], &episode["metrics"]["legal_rate"]),
        (&json!(3.0), &json!(0.0))
    );
}

#[test]
fn prompt_chooses_a_task_prompt_and_case() {
    let project = Project::new();
    project.write(
        "s.yaml",
        "tasks: [{game: chess, positions: classic}, {game: life}]",
    );
    let ran = project
        .run("prompt s.yaml --task chess --prompt chess/blind --case mate_net")
        .exits(0);
    let ran = ran.says("6k1/5ppp/8/8/8/8/5PPP/5RK1").says("--- retry");
    assert!(!ran.stdout.contains("f1e1") && !ran.stdout.contains("task life"));
    project
        .run("prompt s.yaml --case mate_nett")
        .exits(2)
        .says("did you mean `mate_net`");
}

#[test]
fn an_endless_chain_is_refused() {
    let project = project_with(&format!("a\n{{{{ 1{} }}}}", "+1".repeat(60_000)));
    project
        .run("prompt s.yaml")
        .exits(2)
        .says("line 2:")
        .says("limit of 8 KB");
    let branches = "{% elif rows %}".repeat(50_000);
    let project = project_with(&format!("{{% if rows %}}a{branches}{{% endif %}}"));
    project.run("prompt s.yaml").exits(2).says("1000 `elif`");
}

#[test]
fn a_value_that_contains_itself_is_refused() {
    project_with("{% set n = namespace(s=1) %}\n{% set n.s = n %}{{ n }}")
        .run("prompt s.yaml")
        .exits(2)
        .says("mine.j2, line 2:")
        .says("nested more than 64 deep");
}

#[test]
fn a_loop_may_build_up_a_value() {
    let project = project_with(
        "{% set n = namespace(all=[], ends=[1, 2]) -%}\n  {% for a, b in [[1, 2]] * 500 %}\n\
         {% set n.all = n.all + [a] %}\n{% endfor %}\n\
         {% for i in range(20001) %}{% set n.ends = n.ends | reverse %}{% endfor %}\
         {% macro show(it, absent) +%}\n{{ it }}{{ absent | default('!') }}{% endmacro %}\
         {% with sum = n.all | sum %}{{ n.ends }}{{ show(sum) }}{% endwith %}",
    );
    assert_eq!(shown(&project)["messages"][0]["content"], "[2, 1]\n500!");
}

#[test]
fn a_prompt_that_hides_every_position_gets_a_warning() {
    let project = project_with("Hand in a board.");
    let suite =
        "controls: [random]\ntasks: [{game: chess, positions: core, prompts: [chess/mine]}]";
    project.write("chess.yaml", suite);
    let warning = "asks the same in every position";
    for (template, is_blind) in [("Pick a move.", true), ("{{ fen }}", false)] {
        project.write("prompts/chess/mine.j2", template);
        let ran = project.run("check chess.yaml").exits(0);
        assert_eq!(ran.stderr.contains(warning), is_blind, "{template}");
    }
    // Life's trials all start alike.
    project.write("s.yaml", SUITE.replace("[]", "[random]"));
    assert!(!project.run("check s.yaml").exits(0).all().contains(warning));
}
