//! Sets the output that a page shows beside what a command printed.

use regex::Regex;

const OMISSION: &str = "...";

/// The part of `printed` that `shown` stands for.
///
/// If `shown` begins with a line `...`, the part begins at the first line with the same first
/// three words, numbers aside. If it ends with such a line, the part has as many paragraphs as it.
pub fn excerpt(printed: &str, shown: &str) -> String {
    let shown: Vec<_> = shown.lines().collect();
    // A slow machine logs its progress.
    let progress = Regex::new(r"^\d+/\d+ episodes").unwrap();
    let lines = printed.trim_matches('\n').lines().map(str::trim_end);
    let mut lines: Vec<_> = lines.filter(|line| !progress.is_match(line)).collect();

    if let [OMISSION, first, ..] = shown[..] {
        let start = lines
            .iter()
            .position(|line| opening(line) == opening(first));
        let start = start.unwrap_or_else(|| panic!("no line like `{first}` in:\n{printed}"));
        lines.splice(..start, [OMISSION]);
    }
    if let [kept @ .., OMISSION] = &shown[..] {
        let breaks = kept.iter().filter(|line| line.is_empty()).count();
        let end = (0..lines.len())
            .filter(|&i| lines[i].is_empty())
            .nth(breaks);
        if let Some(end) = end {
            lines.splice(end.., [OMISSION]);
        }
    }
    lines.join("\n") + "\n"
}

fn opening(line: &str) -> Vec<String> {
    let words = line.split_whitespace().take(3);
    words
        .map(|word| word.replace(char::is_numeric, ""))
        .collect()
}

/// Whether two outputs agree in all but their durations, dates and the names of new runs.
pub fn is_same(one: &str, other: &str) -> bool {
    let varying = Regex::new(
        r"(?x) \b [\d.]+ \x20? (ms|s|seconds?|min|minutes?) \b
             | \d{4}-?\d\d-?\d\d [\w:-]*",
    )
    .unwrap();
    let words = |text| -> Vec<String> {
        let steady = varying.replace_all(text, "_");
        steady.split_whitespace().map(str::to_owned).collect()
    };
    words(one) == words(other)
}

#[test]
fn a_changed_score_is_a_difference_and_a_changed_duration_is_none() {
    assert!(is_same("m  61.2  0.4 s", "m  61.2  12.0 s"));
    assert!(!is_same("m  61.2  0.4 s", "m  61.3  0.4 s"));
}

#[test]
fn an_excerpt_keeps_its_place_when_the_figures_change() {
    let printed = "head\n\nchess, 12 cases\n  m 50\n\ntail\n";
    let now = excerpt(printed, "...\nchess, 9 cases\n...\n");
    assert_eq!(now, "...\nchess, 12 cases\n  m 50\n...\n");
}
