//! The blocks `options`, `examples` and `prefill`, and images, as `evalrun prompt` shows them.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::Project;

const EXTENDS: &str = "{% extends 'chess/default' %}\n";

fn project_with(template: &str) -> Project {
    let project = Project::new();
    let task = "{game: chess, opponent: random, openings: empty, prompts: [mine], vars: {n: 3}}";
    project
        .write("s.yaml", format!("controls: []\ntasks: [{task}]"))
        .write("prompts/chess/mine.j2", template);
    project
}

fn shown(project: &Project) -> Value {
    project.run("prompt s.yaml --json").exits(0).json()[0].take()
}

#[test]
fn every_part_is_shown() {
    let blocks = "{% set fields = fen.split(' ') %}
        {% block options %}
          # A comment.
          conversation: Game   # and another
            answer: tool
          votes: {{ vars.get('n') }}
          pattern: Final: (\\S+)
        {% endblock %}
        {% block examples %}{{ role('user') }} a {{ role('assistant') }} b {% endblock %}
        {% block prefill %}{{ fields[1].upper() }}:{% endblock %}
        {% block system %}s{% endblock %}
        {% block user %}u {{ image() }}{% endblock %}";
    for start in ["", EXTENDS] {
        let project = project_with(&format!("{start}{blocks}"));
        let text = project.run("prompt s.yaml").exits(0);
        text.says("--- options\nconversation: game\nanswer: tool\nvotes: 3\npattern: Final: (\\S+)\n--- tool\n{\"name\":\"play\"")
            .says("--- system\ns\n--- user\na\n--- assistant\nb\n--- user\nu [image: the position, 664 by 664 pixels]\n--- prefill\nW:\n--- retry");
        let shown = shown(&project);
        assert_eq!(shown["options"]["votes"], 3);
        assert_eq!(shown["messages"][3]["images"][0]["at"], 2);
    }
}

#[test]
fn a_variant_adds_to_its_parent_even_one_without_blocks() {
    let project = project_with(
        "{% extends 'middle' %}{% block options %}{{ super() }}\nanswer: json{% endblock %}",
    );
    let middle = "{% extends 'plain' %}{% block options %}votes: 2{% endblock %}";
    project
        .write("prompts/chess/middle.j2", middle)
        .write("prompts/chess/plain.j2", "Play {{ side }}.");
    let shown = shown(&project);
    assert_eq!(
        shown["messages"],
        json!([{"role": "user", "content": "Play white."}])
    );
    assert_eq!(shown["options"]["votes"], 2);
    assert_eq!(shown["reply_schema"]["required"], json!(["move"]));
}

#[test]
fn a_nested_block_or_a_variable_may_have_the_name_of_a_part() {
    let parent = "{% block user %}A {% block examples %}e{% endblock %} {% block options %}o{% endblock %} \
        {% block prefill %}p{% endblock %} {% set role = 'r' %}{{ role }}{% endblock %}";
    let child = "{% extends 'parent' %}{% block examples %}E{% endblock %}{% block options %}votes: 5{% endblock %}";
    for (template, content) in [(parent, "A e o p r"), (child, "A E votes: 5 p r")] {
        let project = project_with(template);
        let shown = shown(project.write("prompts/chess/parent.j2", parent));
        assert_eq!(
            shown["messages"],
            json!([{"role": "user", "content": content}])
        );
        assert_eq!(
            json!([shown["options"]["votes"], shown["prefill"]]),
            json!([1, null])
        );
    }
}

#[test]
fn a_mistake_in_a_part_is_named_with_its_place() {
    for (block, text, cause) in [
        ("options", "vots: 5", "did you mean `votes`"),
        ("options", "votes: 0", "use 1 to 100"),
        ("options", "votes = 5", "one `key: value` on each line"),
        ("options", "votes: 2\nvotes: 3", "set twice"),
        ("options", "answer: tools", "did you mean `tool`"),
        ("options", "pattern: (e4", "unclosed group"),
        ("options", "pattern: e4", "no group"),
        ("options", "pattern: \"(\\w+)\"", "single quotes"),
        ("options", "pattern: \"\\b(e4)\"", "backspace"),
        ("options", "votes: {{ attempt }}", "the options change"),
        (
            "options",
            "votes: {{ 1 + history | length }}",
            "the options change",
        ),
        ("option", "votes: 5", "did you mean `options`"),
        ("examples", "a", "must begin with a user's turn"),
        ("examples", "{{ role('user') }}a", "one assistant's turn"),
        (
            "examples",
            "{{ role('user') }}a{{ role('assistant') }}",
            "is empty",
        ),
        ("examples", "{{ role('system') }}a", "and not \"system\""),
        (
            "user",
            "{{ role('user') }}a",
            "belongs in the `examples` block",
        ),
        (
            "user",
            "{{ image() | tojson | replace('\u{e000}', '') }}",
            "a filter has changed",
        ),
        (
            "user",
            "{% for _ in range(17) %}{{ image() }}{% endfor %}",
            "more than 16 images",
        ),
        (
            "user",
            "a{% if round > 9 %}{{ fenn.split() }}{% endif %}",
            "did you mean `fen`",
        ),
        ("system", "{{ image() }}", "only a user's message"),
        ("prefill", "{{ image() }}", "only a user's message"),
    ] {
        let project = project_with(&format!(
            "{EXTENDS}{{% block {block} %}}{text}{{% endblock %}}"
        ));
        let refused = project.run("prompt s.yaml").exits(2);
        refused.says("mine.j2, line 2").says(cause);
    }
}

/// Saved runs hold only positions, and the cache's keys hold the bytes.
#[test]
fn a_position_always_gives_the_same_image() {
    let project = Project::new();
    let tasks = "controls: []\ntasks:
  - {game: chess, opponent: random, openings: empty, prompts: [image]}
  - {game: gomoku, opponent: random, prompts: [image]}
  - {game: life, pinned_cells: 12, prompts: [image]}";
    project.write("s.yaml", tasks);
    let hashes = ["chess", "gomoku", "life"].map(|task| {
        (project.run(&format!("prompt s.yaml --task {task} --image b.png"))).exits(0);
        let png = std::fs::read(project.path("b.png")).unwrap();
        hex::encode(&Sha256::digest(png)[..6])
    });
    assert_eq!(hashes, ["274db83ceb6f", "62c08ba5f608", "99a7f601bd12"]);
    let several = project.run("prompt s.yaml --image b.png").exits(2);
    several.says("choose one with --task");
    let none = project.run("prompt s.yaml --prompt default --image b.png");
    none.exits(2).says("no chosen prompt has an image");
}
