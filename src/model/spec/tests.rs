use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::base::Workspace;
use crate::model::{Definition, Features, Request, Scope};

const KEY: &str = "sk-0123456789abcdefghijklmnopqrstuv";
const LOCAL: &str = "model = \"m\"\nbase_url = \"http://127.0.0.1:1/v1\"\n";

fn environment() -> Environment {
    let mut environment = Environment::default();
    environment.set("OPENROUTER_API_KEY", KEY);
    environment.set("OPENROUTER_BASE_URL", "http://127.0.0.1:2/v1/");
    environment
}

fn load(name: &str, workspace: &Workspace) -> Result<ModelSpec, InputError> {
    let inline = &[];
    Definition::find(name, Scope { workspace, inline })?.resolve(&environment())
}

fn named(name: &str) -> Result<ModelSpec, InputError> {
    load(name, &Workspace::current())
}

fn in_file(name: &str, text: &str) -> Result<ModelSpec, InputError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    load(name, &Workspace::around(folder.path()))
}

#[test]
fn what_a_model_cannot_serve_is_known_before_any_request() {
    let none = Features::default();
    let (prefill, tool) = (
        Features {
            prefill: true,
            ..none
        },
        Features { tool: true, ..none },
    );
    for (model, features, refusal) in [
        ("gpt-5.5-openai", prefill, Some("does not continue a reply")),
        ("gpt-5.5-openai", tool, Some("api = \"responses\"")),
        ("claude-opus-4.7", prefill, Some("together with `thinking`")),
        ("claude-opus-4.7", tool, None),
        ("openai:gpt-4.1", tool, None),
        ("llama-cpp", prefill, None),
    ] {
        match (named(model).unwrap().check_features(features), refusal) {
            (Err(error), Some(cause)) => assert!(error.to_string().contains(cause), "{error}"),
            (checked, _) => assert_eq!((checked, refusal), (Ok(()), None)),
        }
    }
}

#[test]
fn plain_text_carries_no_tool_image_or_schema() {
    let none = Features::default();
    let features = [
        Features { tool: true, ..none },
        Features {
            image: true,
            ..none
        },
        Features {
            reply_schema: true,
            ..none
        },
        Features {
            turns: true,
            ..none
        },
        Features {
            prefill: true,
            ..none
        },
    ];
    for (file, served) in [
        (
            format!("{LOCAL}api = 'responses'"),
            [true, true, true, true, false],
        ),
        (
            format!("{LOCAL}api = 'completions'"),
            [false, false, false, false, true],
        ),
        (
            "command = 'cat'".to_owned(),
            [false, false, false, true, true],
        ),
        (
            "command = 'cat'\ninput = 'json'".to_owned(),
            [false, true, true, true, true],
        ),
    ] {
        let spec = in_file("a.toml", &file).unwrap();
        assert_eq!(
            features.map(|it| spec.check_features(it).is_ok()),
            served,
            "{file}"
        );
    }
}

#[test]
fn only_a_free_command_has_a_known_cost() {
    for (price, is_known) in [
        ("", false),
        ("price = { input = 1, output = 1 }", false),
        ("price = { input = 0, output = 0 }", true),
    ] {
        let spec = in_file("a.toml", &format!("command = 'cat'\n{price}")).unwrap();
        assert_eq!(spec.knows_cost(), is_known, "{price}");
    }
}

#[test]
fn a_prefill_is_marked_for_a_provider_that_needs_it() {
    let request = Request {
        prefill: Some("Move:"),
        ..Request::default()
    };
    assert_eq!(
        named("deepseek:x").unwrap().body(&request)["messages"],
        json!([{"role": "assistant", "content": "Move:", "prefix": true}])
    );
    assert_eq!(
        named("vllm:x").unwrap().body(&request)["continue_final_message"],
        true
    );
}

#[test]
fn a_router_takes_a_prefill_only_for_a_pinned_host() {
    let prefill = Features {
        prefill: true,
        ..Features::default()
    };
    for (provider, model, routing, is_taken) in [
        ("openrouter", "qwen/qwen3", "{}", false),
        ("openrouter", "qwen/qwen3", "{ order = ['a'] }", false),
        (
            "openrouter",
            "qwen/qwen3",
            "{ order = ['a'], allow_fallbacks = false }",
            true,
        ),
        ("openrouter", "qwen/qwen3", "{ only = ['a'] }", true),
        ("openrouter", "anthropic/claude-haiku-4.5", "{}", true),
        ("huggingface", "qwen/qwen3", "{}", false),
        ("huggingface", "qwen/qwen3:cheapest", "{}", false),
        ("huggingface", "qwen/qwen3:groq", "{}", true),
    ] {
        let file =
            format!("provider = '{provider}'\nmodel = '{model}'\nextra_body.provider = {routing}");
        let checked = in_file("a.toml", &file).unwrap().check_features(prefill);
        assert_eq!(checked.is_ok(), is_taken, "{file}");
    }
}

#[test]
fn openrouter_cuts_no_prompt_unless_the_user_asks_for_that() {
    let off = json!({"id": "context-compression", "enabled": false});
    for (extra_body, plugins) in [
        ("", json!([off])),
        ("plugins = [{ id = 'web' }]", json!([{"id": "web"}, off])),
        (
            "plugins = [{ id = 'context-compression' }]",
            json!([{"id": "context-compression"}]),
        ),
        ("transforms = ['middle-out']", Value::Null),
    ] {
        let file = format!("provider = 'openrouter'\nmodel = 'm'\n[extra_body]\n{extra_body}");
        let body = in_file("a.toml", &file).unwrap().body(&Request::default());
        assert_eq!(body["plugins"], plugins);
    }
}

#[test]
fn a_provider_and_an_id_need_no_file() {
    let spec = named("OpenRouter:openai/gpt-oss-120b:free").unwrap();
    assert_eq!(spec.record.player, "OpenRouter:openai/gpt-oss-120b:free");
    assert_eq!(spec.record.model, "openai/gpt-oss-120b:free");
    assert_eq!(spec.record.base_url, "http://127.0.0.1:2/v1");
    assert!(spec.knows_cost() && spec.require_key().is_ok());
    assert!(!format!("{spec:?}").contains(KEY));

    let missing = named("anthropic:x").unwrap().require_key().unwrap_err();
    assert!(
        missing
            .to_string()
            .starts_with("anthropic:x needs an API key, and ANTHROPIC_API_KEY")
    );
    for (name, fix) in [
        ("olama:x", "did you mean `ollama`?"),
        ("gpt-55", "did you mean `gpt-5.5`?"),
        ("openai/gpt-5.5", "PROVIDER:MODEL-ID"),
        ("openai:", "names no model"),
        ("nowhere.toml", "there is no model file"),
    ] {
        let error = named(name).unwrap_err();
        assert!(
            error.file.is_none() && error.to_string().contains(fix),
            "{error}"
        );
    }
}

#[test]
fn every_shipped_model_loads() {
    let names = Workspace::current().names("models", &["toml", "json"]);
    assert!(names.len() >= 6);
    for name in names {
        assert_eq!(named(&name).unwrap().record.player, name);
    }
}

#[test]
fn a_file_is_read_as_people_save_it() {
    let clean =
        "model = \"m\"\nprovider = \"openrouter\"\ntimeout_seconds = 5\n[extra_body]\nseed = 1\n";
    let saved = format!(
        "\u{feff}{}",
        clean
            .replace('\n', "\r\n")
            .replace("openrouter", "OpenRouter ")
    );
    let (clean, saved) = (
        in_file("a.toml", clean).unwrap(),
        in_file("a.TOML", &saved).unwrap(),
    );
    assert_eq!(
        (&clean.record, clean.timeout),
        (&saved.record, Duration::from_secs(5))
    );
    assert_eq!(clean.record.player, "a");
}

#[test]
fn a_mistake_is_named_with_its_line_and_no_key() {
    for (more, line, fix) in [
        ("retires = 2".to_owned(), 3, "did you mean `retries`?"),
        ("temperature = 0".to_owned(), 3, "below a line [extra_body]"),
        (
            "[extra_body]\nseed = 1\nretries = 2".to_owned(),
            5,
            "above the line [extra_body]",
        ),
        (
            "[extra_body]\nstream = \"yes\"".to_owned(),
            4,
            "`true` or `false`",
        ),
        (
            "[price]\ninput = 1\nouptut = 2".to_owned(),
            5,
            "did you mean `output`?",
        ),
        (
            "price = { input = -1, output = 2 }".to_owned(),
            3,
            "out of range",
        ),
        ("\nrate_limit_rpm = 0".to_owned(), 4, "out of range"),
        ("timeout_seconds = nan".to_owned(), 3, "expected a number"),
        ("concurrency = 0".to_owned(), 3, "out of range"),
        (
            "api = \"antropic\"".to_owned(),
            3,
            "did you mean `anthropic`?",
        ),
        (
            "provider = \"open-ai\"".to_owned(),
            3,
            "did you mean `openai`?",
        ),
        ("model = \"again\"".to_owned(), 3, "duplicate key"),
        (
            "api = 'completions'\n[extra_body]\necho = true".to_owned(),
            5,
            "read as the reply",
        ),
        ("api_key_env = \"UNSET\"".to_owned(), 3, "UNSET=... to .env"),
        (format!("api_key = \"{KEY}\""), 3, "`api_key_env`"),
        (
            format!("api_key_env = \"{KEY}\""),
            3,
            "not the name of a variable",
        ),
        (format!("api_key_env = {KEY}"), 3, "not valid TOML"),
    ] {
        let loaded = in_file("a.toml", &format!("{LOCAL}{more}\n"));
        let error = loaded
            .and_then(|spec| spec.require_key())
            .unwrap_err()
            .to_string();
        assert!(error.contains(&format!("a.toml, line {line}: ")), "{error}");
        assert!(error.contains(fix) && !error.contains(KEY), "{error}");
    }
}

fn json_file(options: Value, models: Value) -> String {
    json!({"$schema": "s", "provider": {"openrouter": {"npm": "n", "options": options, "models": models}}}).to_string()
}

#[test]
fn a_json_file_has_its_own_defaults() {
    let models =
        json!({"a": {"tools": true}, "b": {"model": "x/b", "timeout": "7", "rate_limit_rpm": 20}});
    let text = json_file(json!({"baseURL": "http://127.0.0.1:1/v1"}), models);
    let summary = |name| {
        let spec = in_file(name, &text).unwrap();
        assert_eq!(
            (spec.key, &*spec.record.base_url),
            (Ok(None), "http://127.0.0.1:1/v1")
        );
        (
            spec.record.model,
            spec.rate_limit_rpm,
            spec.timeout.as_secs(),
        )
    };
    assert_eq!(summary("a.json"), ("a".to_owned(), Some(50.0), 120));
    assert_eq!(summary("b.json"), ("x/b".to_owned(), Some(20.0), 7));
    assert!(
        in_file("c.json", &text)
            .unwrap_err()
            .to_string()
            .contains("a, b")
    );
}

#[test]
fn a_json_files_variable_wins_over_its_literal_key() {
    for (variable, key) in [("OPENROUTER_API_KEY", KEY), ("UNSET", "literal")] {
        let options =
            json!({"baseURL": "http://127.0.0.1:1", "apiKeyEnv": variable, "api_key": "literal"});
        let spec = in_file("a.json", &json_file(options, json!({"only": {}}))).unwrap();
        assert_eq!(spec.key, Ok(Some(key.to_owned())));
    }
}

#[test]
#[ignore = "needs the reference data"]
fn the_predecessors_files_load_unchanged() {
    let folder =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/predecessors");
    for (name, model, rpm, extra_fields) in [
        ("gemma4-local", "gemma4:latest", 50.0, 0),
        ("gpt-5.5", "openai/gpt-5.5", 50.0, 1),
        ("gpt-oss-120b", "openai/gpt-oss-120b:free", 50.0, 0),
        (
            "mistral-medium-3.5-128b-nvidia-api-fast",
            "mistralai/mistral-medium-3.5-128b",
            20.0,
            5,
        ),
    ] {
        let spec = load(name, &Workspace::around(&folder)).unwrap();
        assert_eq!(
            (&*spec.record.model, spec.rate_limit_rpm),
            (model, Some(rpm))
        );
        assert_eq!(spec.record.extra_body.len(), extra_fields);
        assert_eq!(spec.record.base_url, "http://127.0.0.1:8080/v1");
    }
}

proptest! {
    #![proptest_config(crate::base::seeded(256))]
    #[test]
    fn no_model_file_panics(
        text in r#"(model|base_url|price|retries|timeout_seconds|provider|"http://é:%@h/\?key=%"|1e99|[=\[\]{}":,\n1-]){0,16}"#,
    ) {
        for (name, text) in [("a.toml", format!("model = 'm'\n{text}")), ("a.json", text)] {
            prop_assert!(in_file(name, &text).err().is_none_or(|error| error.file.is_some()));
        }
    }
}
