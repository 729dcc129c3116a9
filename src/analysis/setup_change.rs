//! How a row's model and prompt differ from those of its baseline.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use similar::TextDiff;

use super::changes::Changes;
use super::grouping::distinct;
use super::pairing::Pairing;
use crate::base::text::{counted, excerpt};
use crate::results::{BaselineRow, Row, Run, Setup, SetupChange, SuiteRecord};

const MAX_DIFF_LINES: usize = 100;

type Templates = BTreeMap<String, Vec<String>>;

/// What changed in any row that has a partner, each change once.
pub fn of_rows(pairing: &Pairing<'_>, suite: &SuiteRecord) -> Vec<SetupChange> {
    let of_row = |(row, base)| [between(base, suite, row), of_server(base, row)].concat();
    distinct(pairing.paired().flat_map(of_row))
}

/// Empty for a control, and for a baseline that does not record what played it.
pub fn between(base: &BaselineRow, suite: &SuiteRecord, new: &Row) -> Vec<SetupChange> {
    let (Some(before), Some(now)) = (&base.setup, Setup::of(suite, new)) else {
        return Vec::new();
    };
    let mut settings = Changes::default();
    let of_model = |key: &str| format!("the model {}: `{key}`", new.player);
    settings.settings(of_model, &before.model, &now.model);
    let of_vars = |key: &str| format!("the task {}: `vars.{key}`", new.task);
    settings.settings(of_vars, &before.vars, &now.vars);
    let mut changes = with_diff(settings, None);

    let diff = diff(&before.templates, &now.templates);
    if !diff.is_empty() {
        let mut prompt = Changes::default();
        prompt.value("the prompt", &base.prompt, &new.prompt);
        if prompt.is_empty() {
            prompt.prompt_text(new.prompt.as_deref().unwrap_or_default());
        }
        changes.extend(with_diff(prompt, Some(diff)));
    }
    changes
}

fn with_diff(changes: Changes, diff: Option<String>) -> Vec<SetupChange> {
    let change = |summary| SetupChange {
        summary,
        diff: diff.clone(),
    };
    changes.into_phrases().into_iter().map(change).collect()
}

/// The names that the row's responses gave, and the baseline's did not. A name that is only absent
/// is no change, since a shorter run meets fewer of a provider's servers.
fn of_server(base: &BaselineRow, new: &Row) -> Vec<SetupChange> {
    let mut changes = Changes::default();
    for (field, was, is) in base.served.beside(&new.served) {
        if !was.is_empty() && !is.is_subset(was) {
            let what = format!("the model {}: `served.{field}`", new.player);
            changes.value(&what, &listed(was), &listed(is));
        }
    }
    with_diff(changes, None)
}

/// A warning for each row whose responses share no name with those of its model's first row. The
/// weights may have changed between the two, above all if one came from the cache.
pub fn other_servers(run: &Run) -> Vec<String> {
    let mut first_rows: HashMap<&str, &Row> = HashMap::new();
    let mut warnings = Vec::new();
    for row in run.model_rows().filter(|row| row.episodes > 0) {
        let first = *first_rows.entry(&row.player).or_insert(row);
        // Within one run a hosted model's fingerprints come and go, so they count only beside the cache.
        let has_cached = first.usage.cached > 0 || row.usage.cached > 0;
        for (field, was, is) in first.served.beside(&row.served) {
            let differs = !was.is_empty() && !is.is_empty() && was.is_disjoint(is);
            if differs && (field == "model" || has_cached) {
                warnings.push(format!(
                    "{}: `served.{field}` is {}, and was {} for {}, so other weights may have played the two",
                    row.label(),
                    excerpt(&listed(is), 200),
                    excerpt(&listed(was), 200),
                    first.label()
                ));
            }
        }
    }
    warnings
}

fn listed(names: &BTreeSet<String>) -> String {
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    names.join(", ")
}

/// Templates pair by name. Those that only one side has pair in their order, as a successor does.
fn diff(before: &Templates, now: &Templates) -> String {
    let mut gone = before.keys().filter(|name| !now.contains_key(*name));
    let mut names: Vec<[Option<&String>; 2]> = (now.keys())
        .map(|name| {
            let namesake = Some(name).filter(|name| before.contains_key(*name));
            [namesake.or_else(|| gone.next()), Some(name)]
        })
        .collect();
    names.extend(gone.map(|name| [Some(name), None]));

    let text = |templates: &Templates, name: Option<&String>| -> String {
        let lines = name.into_iter().flat_map(|name| &templates[name]);
        lines.map(|line| format!("{line}\n")).collect()
    };
    let mut diff = String::new();
    for [was, is] in names {
        let [was_name, is_name] = [was, is].map(|name| name.map_or("(none)", String::as_str));
        diff += &TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_lines(text(before, was).as_str(), text(now, is).as_str())
            .unified_diff()
            .context_radius(2)
            .header(was_name, is_name)
            .to_string();
    }
    let mut lines: Vec<&str> = diff.lines().collect();
    let cut = lines.len().saturating_sub(MAX_DIFF_LINES);
    let more = format!("... and {}", counted(cut, "more line"));
    if cut > 0 {
        lines.truncate(MAX_DIFF_LINES);
        lines.push(&more);
    }
    lines.join("\n")
}
