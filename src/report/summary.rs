//! The tables that end a run.

use super::figures::{self, Style, number, signed, style_of};
use super::leaderboard::{Columns, title};
use super::reasons::unasked_changes;
use super::section::Section;
use super::table::{Kind, Table};
use super::{mistakes, overall};
use crate::analysis::{self, Finding, Ranking, Standing, TaskPairs};
use crate::base::text::counted;
use crate::games::Registry;
use crate::results::{CATEGORY_PREFIX, FORFEIT_RATE, Metric, Row, Run, TaskRecord, Usage};

/// The overall scores and every task's rows, as plain text for a terminal of 100 columns.
pub fn summary(run: &Run, has_legend: bool) -> String {
    let sections = Vec::from_iter(overall::of_run(run).into_iter().chain(sections(run)));
    let mut parts = if has_legend {
        vec![Section::all_text(&sections)]
    } else {
        sections.iter().map(Section::text).collect()
    };
    parts.extend(total(run).map(|total| total + "\n"));
    parts.join("\n")
}

pub fn sections(run: &Run) -> Vec<Section> {
    let games = Registry::built_in();
    let section = |task: &TaskRecord| {
        let rows = run.rows_of(task);
        let (controls, models): (Vec<&Row>, Vec<&Row>) = rows.partition(|row| row.control);
        let rows = [models.as_slice(), &controls].concat();
        let standings = rows.iter().map(|row| Standing::of(run, row)).collect();
        let mut ranking = Ranking::unranked(run, task, standings);
        ranking.metrics = shown_metrics(task, &games);
        let mut title = title(&task.id, &ranking);
        let opponent = task.settings.get("opponent").and_then(|it| it.as_str());
        title.extend(opponent.map(|opponent| format!(", opponent {opponent}")));
        if let [prompt] = task.prompts.as_slice()
            && !models.is_empty()
        {
            title += &format!(", prompt {prompt}");
        }
        if let Some(shard) = run.shard {
            title += &format!(", shard {shard} only");
        }
        let mut scores = Columns::of(&ranking);
        scores.scores();
        let mut tables = vec![scores.table];
        tables.extend(super::opponents::table(task, &rows));
        tables.extend(mistakes::tables(&ranking));
        let pairs = TaskPairs::of(run, task);
        let mut side_effects = Vec::new();
        if let Some(base) = paired_with(run, &rows) {
            let name = match run.gate_overrides.reference {
                Some(_) => base.name_in(task),
                None => "the first".to_owned(),
            };
            let findings = pairs.against(base);
            tables.push(replies(task, &models, &findings, base, &name));
            side_effects = side_effect_notes(task, &findings, &name);
        }
        let notes = rows.iter().filter_map(|row| note(task, row));
        Section {
            title,
            tables,
            notes: (notes.chain(side_effects).chain(ranking.notes))
                .chain(analysis::last_line(run, &pairs))
                .collect(),
        }
    };
    run.suite.tasks.iter().map(section).collect()
}

/// The tables of mistakes and of weak categories stand in for the game's minor metrics and for the
/// score of every category. A metric that the task gates or bounds is always shown.
fn shown_metrics(task: &TaskRecord, games: &Registry) -> Vec<Metric> {
    let rules = games.rules(task);
    let minor = rules.as_ref().map_or(&[][..], |it| it.minor_metrics());
    let is_shown = |Metric { name, .. }: &&Metric| {
        let is_minor = minor.contains(&name.as_str()) || name.starts_with(CATEGORY_PREFIX);
        !is_minor || task.gate.metrics.contains(name) || task.expect.contains_key(name)
    };
    task.metrics.iter().filter(is_shown).cloned().collect()
}

/// The row that a task's other models are compared with: the reference, or else the first model.
pub fn paired_with<'a>(run: &Run, rows: &[&'a Row]) -> Option<&'a Row> {
    let first = rows.iter().copied().find(|row| !row.control)?;
    let reference = run.gate_overrides.reference.as_deref();
    (reference.and_then(|name| analysis::find_named(name, rows))).or(Some(first))
}

/// What the whole run took; `None` when no model replied, and no request failed.
pub fn total(run: &Run) -> Option<String> {
    (run.usage.replies() > 0 || run.usage.failed > 0)
        .then(|| format!("In all: {}.", spending(&run.usage)))
}

fn spending(usage: &Usage) -> String {
    let mut parts = vec![counted(usage.requests, "request")];
    if usage.failed > 0 {
        let failed = usage.failed;
        parts.push(format!("{failed} more that failed and may be billed"));
    }
    if usage.cached > 0 {
        parts.push(format!("{} from the cache", counted(usage.cached, "reply")));
    }
    parts.push(match usage.tokens() {
        None => "tokens unknown".to_owned(),
        known => format!("{} tokens", figures::tokens(known)),
    });
    parts.push(match usage.usd {
        None => "cost unknown".to_owned(),
        known => figures::cost(known),
    });
    parts.join(", ")
}

/// What the models' replies took, beside each row's paired difference from `base`.
fn replies(
    task: &TaskRecord,
    models: &[&Row],
    findings: &[(&Row, Vec<Finding>)],
    base: &Row,
    base_name: &str,
) -> Table {
    // A row's further metrics stand on lines of their own, which have no row.
    let mut lines: Vec<(Option<&Row>, Option<&Finding>)> = Vec::new();
    lines.extend((!base.control).then_some((Some(base), None)));
    for &row in models.iter().filter(|row| **row != base) {
        // A row that has no score yet has no findings.
        let paired = findings.iter().find(|(other, _)| *other == row);
        let mut own = paired.into_iter().flat_map(|(_, findings)| findings);
        lines.push((Some(row), own.next()));
        lines.extend(own.map(|finding| (None, Some(finding))));
    }

    let mut table = Table::default();
    let is_paired = !findings.is_empty();
    let names = lines.iter().map(|line| match line {
        (Some(row), _) => row.name_in(task),
        (None, finding) => finding.map_or(String::new(), |finding| format!("  {}", finding.metric)),
    });
    let heading = if is_paired {
        &format!("against {base_name}")
    } else {
        "player"
    };
    table.column(Kind::Name, heading, names);
    if is_paired {
        let mut column = |kind, heading: &str, cell: &dyn Fn(&Finding, Style) -> String| {
            let cell = |finding: &Finding| cell(finding, style_of(finding, Some(task)));
            let findings = lines.iter().map(|(_, finding)| finding);
            table.column(
                kind,
                heading,
                findings.map(|it| it.map(cell).unwrap_or_default()),
            );
        };
        let difference = |finding: &Finding, style| signed(finding.difference, style);
        column(Kind::Figure, "difference", &difference);
        column(Kind::Figure, "95% interval", &figures::difference_interval);
        column(Kind::Text, "verdict", &|it, _| it.verdict.to_string());
        let meaning = "the result of a test that allows for the number of pairs, so in a close call \
                       it is stricter than the interval";
        table.explain(&task.id, meaning);
    }
    let mut column = |heading: &str, meaning: Option<&str>, cell: &dyn Fn(&Row) -> String| {
        let rows = lines.iter().map(|(row, _)| row);
        let cells = rows.map(|row| row.map(cell).unwrap_or_default());
        table.column(Kind::Figure, heading, cells);
        if let Some(meaning) = meaning {
            table.explain(&task.id, meaning);
        }
    };
    if !is_paired {
        column("replies", None, &|row| row.usage.replies().to_string());
    }
    let rejected = "the share of replies that gave no playable move";
    column("rejected", Some(rejected), &rejection_rate);
    column("tokens", None, &|row| figures::tokens(row.usage.tokens()));
    let is_cached = models.iter().any(|row| row.usage.cached > 0);
    let full_cost = "what the replies cost, those from the cache at the price that was once paid";
    column("cost", is_cached.then_some(full_cost), &|row| {
        figures::cost(row.usage.full_usd())
    });
    table
}

fn side_effect_notes(
    task: &TaskRecord,
    findings: &[(&Row, Vec<Finding>)],
    base_name: &str,
) -> Vec<String> {
    let mut notes = Vec::new();
    for (row, findings) in findings {
        let name = row.name_in(task);
        for effect in findings
            .iter()
            .flat_map(|it| unasked_changes(it, Some(task)))
        {
            notes.push(format!("{name} against {base_name}: {effect}."));
        }
    }
    notes
}

fn rejection_rate(row: &Row) -> String {
    let rejected: f64 = row.rejections.by_kind().map(|(_, it)| f64::from(it)).sum();
    let unfinished = row.unfinished_usage.replies();
    match row.usage.replies().saturating_sub(unfinished) {
        0 => figures::NONE.to_owned(),
        replies => number(Some(rejected / replies as f64), Style::RATE),
    }
}

fn note(task: &TaskRecord, row: &Row) -> Option<String> {
    let mut facts = Vec::new();
    facts.extend(row.early_stop());
    if row.episodes_left() > 0 {
        let planned = counted(row.planned, "episode");
        facts.push(format!("{} of {planned} finished", row.episodes));
    }
    facts.extend(analysis::left_out(task, row));
    let rejected: Vec<String> = (row.rejections.by_kind())
        .filter(|(_, count)| *count > 0)
        .map(|(kind, count)| format!("{count} {kind}"))
        .collect();
    if !rejected.is_empty() {
        facts.push(format!("rejected {}", rejected.join(", ")));
    }
    if let Some(rate) = row.metrics.get(FORFEIT_RATE).filter(|rate| *rate > 0.0) {
        let share = number(Some(rate), Style::RATE);
        facts.push(format!("forfeited {share} of its episodes"));
    }
    if row.usage.cached > 0 {
        let replies = counted(row.usage.replies(), "reply");
        facts.push(format!("{} of {replies} from the cache", row.usage.cached));
    }
    if row.opponent_usage.replies() > 0 {
        let spent = spending(&row.opponent_usage);
        facts.push(format!("its opponent took {spent}"));
    }
    (!facts.is_empty()).then(|| format!("{}: {}.", row.name_in(task), facts.join("; ")))
}
