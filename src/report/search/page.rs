//! A search's `report.html`. It runs no script, and loads nothing.

use std::path::Path;

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde_json::{Value, json};

use super::tree::Tree;
use super::{HEADINGS, account, cost_change, finding, headline, is_improved, test_rows};
use crate::base::text::counted;
use crate::base::{InputError, files};
use crate::report::figures;
use crate::report::page::{REPORT_FILE, THEME};
use crate::results::{Candidate, Search};

const STYLES: [&str; 3] = [
    THEME,
    include_str!("../page/assets/page.css"),
    include_str!("search.css"),
];

pub fn write_page(search: &Search, folder: &Path) -> Result<(), InputError> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    let page = environment.render_str(include_str!("search.html"), Serde(variables(search)));
    let page =
        page.map_err(|error| InputError::new(format!("the report cannot be made: {error}")))?;
    files::write_bytes(&folder.join(REPORT_FILE), page.as_bytes())
}

fn variables(search: &Search) -> Value {
    let faults = search.faults.iter().map(|fault| &fault.message);
    // The first two lines only name the sides.
    let diff = search.diff.iter().flat_map(|diff| diff.lines().skip(2));
    json!({
        "style": STYLES.concat(),
        "suite": search.suite.name,
        "task": search.task,
        "player": search.player,
        "writer": search.writer.as_ref().map(|writer| &writer.model.player),
        "headline": headline(search),
        "finding": finding(search),
        "verdict": search.verdict,
        "notices": Vec::from_iter(faults.chain(&search.warnings)),
        "metric": search.metric,
        "test_cases": search.test.cases.map(|cases| counted(cases, "test case")),
        "headings": HEADINGS,
        "rows": test_rows(search),
        "cost_change": cost_change(search),
        "diff": Vec::from_iter(diff.filter(|line| !line.starts_with("@@"))),
        "suite_line": search.suite_line.as_ref().filter(|_| is_improved(search)),
        "account": account(search),
        "tree": Tree::of(search),
        "candidates": Vec::from_iter(search.candidates.iter().map(|it| card(search, it))),
    })
}

fn card(search: &Search, candidate: &Candidate) -> Value {
    let won = (search.generations.iter())
        .filter(|it| it.winner == Some(candidate.id) && it.entrants.len() > 1);
    let (tone, badge) = match won.count() {
        _ if search.winner == Some(candidate.id) => ("busy", "winner on dev".to_owned()),
        _ if candidate.refused.is_some() => ("warn", "refused".to_owned()),
        0 => ("", String::new()),
        wins => ("", format!("won {}", counted(wins, "generation"))),
    };
    let mut card = json!(candidate);
    card["tone"] = json!(tone);
    card["badge"] = json!(badge);
    card["fate"] = json!(fate(candidate));
    card
}

fn fate(candidate: &Candidate) -> String {
    if let Some(cause) = &candidate.refused {
        return format!("Refused: {cause}.");
    }
    let Some(dropped) = candidate.dropped else {
        return "Never dropped.".to_owned();
    };
    let place = format!("Dropped in generation {}", dropped.generation);
    match dropped.score {
        _ if dropped.stages == 0 => format!("{place}, since the budget ended."),
        None => format!("{place}, since its episodes met faults."),
        score => format!(
            "{place} after stage {}, with a score of {} on {}.",
            dropped.stages,
            figures::number(score, 1),
            counted(dropped.cases, "dev case")
        ),
    }
}
