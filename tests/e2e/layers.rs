//! The structure that `docs/development/architecture.md` describes.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::support::repository;

/// From the bottom up.
const LAYERS: [&[&str]; 9] = [
    &["base"],
    &["results"],
    &["play", "model", "prompt"],
    &["games", "analysis", "episode"],
    &["report", "suite"],
    &["run", "import"],
    &["saved", "search", "web"],
    &["arena", "training"],
    &["cli"],
];

static TEST_MODULE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"#\[cfg\(test\)\]\nmod ([a-z0-9_]+);").unwrap());
static INLINE_TESTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"#\[cfg\(test\)\]\nmod tests \{").unwrap());
static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^ *//.*").unwrap());

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| {
        if path.is_dir() {
            rust_files(&path)
        } else {
            vec![path]
        }
    });
    paths
        .filter(|path| path.extension().is_some_and(|it| it == "rs"))
        .collect()
}

/// Each file of a module with its code, less its comments and its tests.
fn sources(module: &str) -> Vec<(PathBuf, String)> {
    let files = rust_files(&repository("src").join(module));
    let texts: Vec<String> = files
        .iter()
        .map(|file| std::fs::read_to_string(file).unwrap())
        .collect();
    let test_modules: Vec<&str> = (texts.iter())
        .flat_map(|text| TEST_MODULE.captures_iter(text))
        .map(|found| found.get(1).unwrap().as_str())
        .collect();
    let is_test = |file: &Path| test_modules.contains(&file.file_stem().unwrap().to_str().unwrap());
    let code = |text: &str| {
        let before_tests = INLINE_TESTS.split(text).next().unwrap();
        COMMENT.replace_all(before_tests, "").into_owned()
    };
    let sources = files.iter().zip(&texts).filter(|(file, _)| !is_test(file));
    sources
        .map(|(file, text)| (file.clone(), code(text)))
        .collect()
}

#[test]
fn a_module_uses_only_those_below_it() {
    let uses = Regex::new(r"crate::(?:([a-z]+)|\{([^}]*)\})").unwrap();
    for (height, modules) in LAYERS.iter().enumerate() {
        for module in *modules {
            for (file, code) in sources(module) {
                for found in uses.captures_iter(&code) {
                    let names = found.get(1).or(found.get(2)).unwrap().as_str();
                    for used in names
                        .split(',')
                        .filter_map(|name| name.trim().split("::").next())
                    {
                        let is_not_below = LAYERS[height..].concat().contains(&used);
                        assert!(
                            used == *module || !is_not_below,
                            "{} uses {used}",
                            file.display()
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn only_the_command_line_prints_and_the_generic_layers_name_no_game() {
    let prints = Regex::new(r"(?-u:\b)e?println!|process::exit|io::std(out|err)\(").unwrap();
    let names_a_game = Regex::new(r#"(?i)"(gomoku|chess|life)"|(gomoku|chess|life)::"#).unwrap();
    for module in LAYERS.concat() {
        for (file, code) in sources(module) {
            assert!(
                module == "cli" || !prints.is_match(&code),
                "{} prints",
                file.display()
            );
            let is_generic = [
                "run", "saved", "search", "suite", "analysis", "report", "play", "web",
            ]
            .contains(&module);
            assert!(
                !is_generic || !names_a_game.is_match(&code),
                "{} names a game",
                file.display()
            );
        }
    }
}

#[test]
fn what_plays_and_checks_runs_is_given_its_games() {
    for (file, code) in ["run", "saved", "web", "analysis", "play"]
        .into_iter()
        .flat_map(sources)
    {
        assert!(!code.contains("Registry::built_in"), "{}", file.display());
    }
}
