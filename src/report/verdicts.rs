//! A comparison, for a terminal and for Markdown.

use std::collections::HashSet;

use super::figures::{self, Style, number, signed};
use super::mistakes;
use super::section::Section;
use super::table::{Kind, Table, paragraph};
use crate::analysis::{
    self, Change, Comparison, Expectation, RowVerdict, SetupChange, Verdict, label, short_label,
};
use crate::base::text::{counted, excerpt, one_line, printable};
use crate::results::{Finding, GateOutcome, Run, SideEffect, TaskRecord, Unchecked};

const COLUMNS: [(Kind, &str); 8] = [
    (Kind::Name, "player"),
    (Kind::Text, "metric"),
    (Kind::Figure, "base"),
    (Kind::Figure, "new"),
    (Kind::Figure, "difference"),
    (Kind::Figure, "95% interval"),
    (Kind::Optional, "p"),
    (Kind::Text, "verdict"),
];
const OVERALL_FAILS_NO_GATE: &str = "This verdict fails no gate, which the tasks' own rows decide.";
pub const WHAT_CHANGED: &str = "What changed since the baseline";

/// The verdicts, the bounds and the outcome; nothing when there was nothing to check.
pub fn gate_text(comparison: &Comparison, run: &Run) -> String {
    if is_idle(comparison) {
        return String::new();
    }
    let mut parts: Vec<String> = sections(comparison, run)
        .iter()
        .map(Section::text)
        .collect();
    parts.extend(setup_changes(WHAT_CHANGED, &comparison.what_changed));
    let problems = problems(comparison, run);
    if !problems.is_empty() {
        let lines: String = problems.iter().map(|line| paragraph(line)).collect();
        parts.push(format!("What the gate found\n{lines}"));
    }
    parts.push(format!("{}\n", outcome(comparison)));
    parts.join("\n")
}

fn setup_changes(title: &str, changes: &[SetupChange]) -> Option<String> {
    let lines: String = changes.iter().map(setup_change).collect();
    (!changes.is_empty()).then(|| format!("{title}\n{lines}"))
}

fn setup_change(change: &SetupChange) -> String {
    let diff = change.diff.iter().flat_map(|diff| diff.lines());
    let diff: String = diff
        .map(|line| format!("    {}\n", printable(line)))
        .collect();
    paragraph(&change.summary) + &diff
}

/// What changed from one pass of a suite to the next.
pub fn changes(before: &Run, after: &Run) -> String {
    let mut comparison = analysis::compare(before, after, false);
    comparison.rows.retain(|row| {
        let finding = &row.finding;
        finding.verdict != Verdict::Same || finding.changed > 0 || !finding.side_effects.is_empty()
    });
    // Nothing fails here, so a reason belongs under its table.
    comparison.rows.iter_mut().for_each(|row| row.passed = true);
    if comparison.rows.is_empty() {
        return "Since the last pass, no case changed.\n".to_owned();
    }
    let mut parts = vec![Section::all_text(&by_task(
        &comparison,
        after,
        "since the last pass",
    ))];
    parts.extend(setup_changes(
        "What changed since the last pass",
        &comparison.what_changed,
    ));
    let is_proved =
        |row: &RowVerdict| matches!(row.finding.verdict, Verdict::Regressed | Verdict::Improved);
    let used_cache = before.usage.cached > 0 || after.usage.cached > 0;
    if used_cache && comparison.rows.iter().any(is_proved) {
        parts.push(paragraph(
            "Replies from the cache were not asked for again, so new weights behind the model's \
             name would also show as such a change. --no-cache tells the two apart.",
        ));
    }
    parts.join("\n")
}

pub fn is_idle(comparison: &Comparison) -> bool {
    comparison.rows.is_empty()
        && comparison.expect.is_empty()
        && comparison.warnings.is_empty()
        && comparison.unchecked.is_none()
}

/// The gate's last line: what it comes to, and what that rests on.
pub fn outcome(comparison: &Comparison) -> String {
    use Verdict::*;
    let mut counts: Vec<String> = [
        Regressed,
        Missing,
        Incomparable,
        Inconclusive,
        Improved,
        Held,
        Same,
        New,
    ]
    .into_iter()
    .map(|verdict| (comparison.with_verdict(verdict).count(), verdict))
    .filter(|(count, _)| *count > 0)
    .map(|(count, verdict)| format!("{count} {verdict}"))
    .collect();
    match (comparison.expect.iter().filter(|it| !it.passed)).count() {
        _ if comparison.expect.is_empty() => {}
        0 => counts.push(counted(comparison.expect.len(), "bound") + " kept"),
        broken => counts.push(counted(broken, "bound") + " broken"),
    }
    if counts.is_empty() {
        counts.push("nothing was compared".to_owned());
    }
    let word = match comparison.outcome {
        _ if comparison.incomplete.is_some() => "cannot pass",
        GateOutcome::Passed => "passed",
        GateOutcome::Failed => "FAILED",
        GateOutcome::Unchecked => "is unchecked",
    };
    format!(
        "The gate {word}: {}. {}",
        counts.join(", "),
        coverage(comparison)
    )
}

/// How many models were compared, on how many fresh replies.
pub fn coverage(comparison: &Comparison) -> String {
    let models = counted(comparison.models, "model");
    let replies = counted(comparison.fresh_replies, "fresh reply");
    if comparison.models == 0 && !comparison.expect.is_empty() {
        format!("It compared {models}, and checked the bounds on {replies}.")
    } else {
        format!("It compared {models}, on {replies}.")
    }
}

/// Why the verdicts are no check of a model, and what to do about it.
pub fn unchecked(cause: Unchecked) -> &'static str {
    match cause {
        Unchecked::NoBaseline | Unchecked::NoBaselineForControls => {
            "the baseline does not exist; `evalrun accept RUN` makes a complete run the baseline"
        }
        Unchecked::OnlyControlsInBaseline => {
            "the baseline holds only controls, so no model was compared; `evalrun accept RUN` adds \
             the rows of a complete run to it"
        }
        Unchecked::NoModelCompared => {
            "the baseline holds a model's rows, and no model of this run was compared with them"
        }
        Unchecked::CachedReplies => {
            "a compared row has replies from the cache, which may be those of earlier weights; \
             start a new run to check the model"
        }
        Unchecked::AlreadyComplete => {
            "the run was complete already, so this command did not check the model; start a new \
             run in another folder, or judge the saved one with `evalrun compare BASELINE RUN`"
        }
    }
}

/// Why the gate did not pass, a line for each cause.
pub fn problems(comparison: &Comparison, run: &Run) -> Vec<String> {
    let mut lines: Vec<String> = comparison
        .incomplete
        .iter()
        .map(|why| format!("{why}, so any verdict is provisional."))
        .collect();
    for row in comparison.rows.iter().filter(|row| !row.passed) {
        lines.push(format!("{}: {}.", row.label(), explanation(row, run)));
    }
    for bound in comparison.expect.iter().filter(|bound| !bound.passed) {
        let name = label(&bound.task, &bound.player, bound.prompt.as_deref());
        lines.push(format!("{name}: {}.", expectation(bound)));
    }
    for warning in &comparison.warnings {
        lines.push(format!("warning: {warning}."));
    }
    lines.extend(
        comparison
            .unchecked
            .map(|cause| format!("unchecked: {}.", unchecked(cause))),
    );
    lines
}

pub fn style(row: &RowVerdict, run: &Run) -> Style {
    Style::of((run.suite.task(&row.task)).and_then(|task| task.metric(&row.finding.metric)))
}

/// A verdict in a sentence.
pub fn explanation(row: &RowVerdict, run: &Run) -> String {
    let (finding, style) = (&row.finding, style(row, run));
    let verdict = finding.verdict;
    let p = match finding.evidence {
        Some(_) => String::new(),
        None => format!(" (p = {})", p_value(finding.p_adjusted)),
    };
    let mut text = match verdict {
        Verdict::New => "new: the baseline does not have it".to_owned(),
        Verdict::Missing => "missing: only the baseline has it. If that is meant, run `evalrun accept RUN --replace`".to_owned(),
        Verdict::Incomparable => verdict.to_string(),
        _ if finding.cases == 0 => format!("{verdict}: no case has `{}` on both sides", finding.metric),
        _ => format!(
            "{verdict}: {} went from {} to {} on {}{p}",
            finding.metric,
            number(finding.base, style),
            number(finding.new, style),
            counted(finding.cases, "case"),
        ),
    };
    text.extend(reasons(row, run).iter().map(|reason| format!("; {reason}")));
    text
}

/// What decides a verdict besides its figures, and what else changed in its row.
pub fn reasons(row: &RowVerdict, run: &Run) -> Vec<String> {
    let (finding, style) = (&row.finding, style(row, run));
    let mut reasons = Vec::from_iter(row.reason.clone());
    reasons.extend(finding.evidence.as_ref().map(|evidence| {
        let (plays, detect) = (counted(evidence.plays, "play"), evidence.detect);
        match finding.verdict {
            Verdict::Regressed => format!("a drop was proved after {plays}"),
            Verdict::Held => format!("a drop of {detect} was ruled out after {plays}"),
            _ => format!("{plays} neither proved a drop nor ruled out one of {detect}"),
        }
    }));
    for (faults, whose) in [(finding.faults, ""), (finding.base_faults, " of the base")] {
        if faults > 0 {
            reasons.push(format!(
                "{}{whose} left out by faults",
                counted(faults, "episode")
            ));
        }
    }
    reasons.extend(finding.worst_case.map(|worst| {
        format!(
            "at worst, {} went from {} to {}, which would be `{}`",
            finding.metric,
            number(worst.base, style),
            number(worst.new, style),
            worst.verdict
        )
    }));
    reasons.extend(side_effects(finding, run.suite.task(&row.task)));
    reasons.extend(mistakes::changes(finding));
    reasons
}

/// The proved changes besides the verdict's own: side effects, and kinds of mistake.
pub fn unasked_changes(finding: &Finding, task: Option<&TaskRecord>) -> Vec<String> {
    let mut phrases = side_effects(finding, task);
    phrases.extend(mistakes::significant_changes(finding));
    phrases
}

/// The proved changes in metrics that are not gated, each as a phrase.
fn side_effects(finding: &Finding, task: Option<&TaskRecord>) -> Vec<String> {
    let phrase = |effect: &SideEffect| {
        let style = Style::of(task.and_then(|task| task.metric(&effect.metric)));
        format!(
            "{} {} from {} to {} (p = {}), and is not gated",
            effect.metric,
            if effect.new < effect.base {
                "fell"
            } else {
                "rose"
            },
            number(Some(effect.base), style),
            number(Some(effect.new), style),
            p_value(Some(effect.p_adjusted))
        )
    };
    finding.side_effects.iter().map(phrase).collect()
}

/// A bound and the row's value, in a sentence.
pub fn expectation(bound: &Expectation) -> String {
    let limits = [("at least", bound.bound.min), ("at most", bound.bound.max)];
    let limits: Vec<String> = (limits.iter())
        .filter_map(|(words, limit)| Some(format!("{words} {}", (*limit)?)))
        .collect();
    let rounded = |value: f64| bound_value(bound, value);
    let mut value = (bound.value).map_or("has no value".to_owned(), |it| {
        format!("is {}", rounded(it))
    });
    if bound.faults > 0 {
        value += &format!(
            " with {} left out by faults",
            counted(bound.faults, "episode")
        );
    }
    value.extend((bound.worst_case).map(|worst| format!(", or {} at worst", rounded(worst))));
    format!(
        "{} {value}, and `expect` asks for {}",
        bound.metric,
        limits.join(" and ")
    )
}

/// A value to four decimals, or to as many more as it takes to show that it breaks its bound.
pub fn bound_value(expectation: &Expectation, value: f64) -> String {
    let keeps = |value: f64| expectation.bound.admits(value);
    let mut rounded = (4..=12).map(|decimals| {
        let scale = 10f64.powi(decimals);
        (value * scale).round() / scale
    });
    let truthful = rounded.find(|rounded| keeps(*rounded) == keeps(value));
    truthful.unwrap_or(value).to_string()
}

/// What limits a verdict.
pub fn caveats(row: &RowVerdict, run: &Run) -> Vec<String> {
    let (finding, style) = (&row.finding, style(row, run));
    let mut remarks = Vec::new();
    if let Some(player) = &row.base_player
        && (*player != row.player || row.base_prompt != row.prompt)
    {
        remarks.push(format!(
            "compared with {player} {}",
            row.base_prompt.as_deref().unwrap_or_default()
        ));
    }
    let played = (run.suite.task(&row.task)).map_or(0, |task| task.cases);
    if (1..played).contains(&finding.cases) && finding.evidence.is_none() {
        remarks.push(format!(
            "compared on {} of its {played} cases",
            finding.cases
        ));
    }
    if finding.distinct < finding.cases && finding.changed > 0 {
        remarks.push(format!(
            "its {} cases were played in only {}",
            finding.cases,
            counted(finding.distinct, "way")
        ));
    }
    if finding.verdict == Verdict::Inconclusive && finding.cases == 0 {
        remarks.push("no case has a value on both sides".to_owned());
    } else if finding.verdict == Verdict::Inconclusive
        && finding.worst_case.is_none()
        && finding.evidence.is_none()
    {
        let cases = counted(finding.cases, "case");
        remarks.push(match finding.detectable {
            Some(drop) => format!(
                "the smallest drop that {cases} could have shown is about {}",
                number(Some(drop), style)
            ),
            None => format!("{cases} could not have shown a drop of any size"),
        });
    }
    remarks
}

/// The notes below a table. A row that fails has its reasons in its [`explanation`].
pub fn remarks(row: &RowVerdict, run: &Run) -> Vec<String> {
    let (finding, style) = (&row.finding, style(row, run));
    let mut remarks = caveats(row, run);
    remarks.extend(reasons(row, run).into_iter().filter(|_| row.passed));
    if !finding.changes.is_empty() {
        let changes: Vec<String> = (finding.changes.iter())
            .map(|Change { case, base, new }| {
                let values = figures::range(Some([*base, *new]), style, number);
                format!("{} ({values})", excerpt(case, 40))
            })
            .collect();
        let cases = counted(finding.cases, "case");
        remarks.push(format!(
            "{} of {cases} changed, and the largest changes were {}",
            finding.changed,
            changes.join(", ")
        ));
    }
    remarks
}

fn p_value(p: Option<f64>) -> String {
    figures::or_none(p, |p| {
        if p < 0.001 {
            format!("{p:.0e}")
        } else {
            format!("{p:.3}")
        }
    })
}

pub fn sections(comparison: &Comparison, run: &Run) -> Vec<Section> {
    let mut sections = by_task(comparison, run, "against the baseline");
    if !comparison.overall.is_empty() {
        let name = |row: &RowVerdict| row.player.clone();
        let reasons = comparison.overall.iter().flat_map(|row| {
            let reasons = reasons(row, run).into_iter();
            reasons.map(|reason| format!("{}: {reason}.", row.player))
        });
        sections.push(Section {
            title: "overall against the baseline".to_owned(),
            tables: vec![table(comparison.overall.iter(), run, name)],
            notes: reasons.chain([OVERALL_FAILS_NO_GATE.to_owned()]).collect(),
        });
    }
    sections
}

pub fn table<'a>(
    rows: impl Iterator<Item = &'a RowVerdict>,
    run: &Run,
    name: impl Fn(&RowVerdict) -> String,
) -> Table {
    let cells = |row: &RowVerdict| {
        let (finding, style) = (&row.finding, style(row, run));
        [
            name(row),
            finding.metric.clone(),
            number(finding.base, style),
            number(finding.new, style),
            signed(finding.difference, style),
            figures::difference_interval(finding, style),
            p_value(finding.p_adjusted),
            finding.verdict.to_string(),
        ]
    };
    Table::of(COLUMNS, rows.map(cells))
}

fn by_task(comparison: &Comparison, run: &Run, against: &str) -> Vec<Section> {
    let mut seen = HashSet::new();
    let tasks = (comparison.rows.iter().map(|row| &row.task)).filter(|task| seen.insert(*task));
    let section = |task: &String| {
        let rows: Vec<&RowVerdict> = comparison
            .rows
            .iter()
            .filter(|row| row.task == *task)
            .collect();
        let prompts: HashSet<_> = rows.iter().filter_map(|row| row.prompt.as_ref()).collect();
        let names_prompt =
            prompts.len() > 1 || (run.suite.task(task)).is_some_and(|task| task.prompts.len() > 1);
        let name = |row: &RowVerdict| short_label(&row.player, row.prompt.as_deref(), names_prompt);
        let note = |row: &&RowVerdict| {
            let remarks = remarks(row, run);
            (!remarks.is_empty()).then(|| {
                format!(
                    "{}, {}: {}.",
                    name(row),
                    row.finding.metric,
                    remarks.join("; ")
                )
            })
        };
        Section {
            title: format!("{} {against}", one_line(task)),
            tables: vec![table(rows.iter().copied(), run, name)],
            notes: rows.iter().filter_map(note).collect(),
        }
    };
    tasks.map(section).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures::run_of;
    use crate::results::Metric;

    #[test]
    fn a_value_is_never_rounded_across_its_bound() {
        let mut run = run_of(&Metric::bounded("score", 100.0), &[vec![0.0]]);
        let bound = serde_json::from_str(r#"{"min": 0.42, "max": 0.50004}"#).unwrap();
        run.suite.tasks[0].expect.insert("score".to_owned(), bound);
        let checked = &Comparison::alone(&run, false).expect[0];
        let values = [0.41666666, 0.419996, 0.42 - 1e-12, 0.4500001, 0.500049];
        assert_eq!(
            values.map(|value| bound_value(checked, value)),
            ["0.4167", "0.419996", "0.42", "0.45", "0.50005"]
        );
    }

    #[test]
    fn changes_tell_only_of_the_rows_that_changed() {
        let pass = |last| {
            run_of(
                &Metric::bounded("score", 100.0),
                &[vec![50.0; 2], vec![50.0, last]],
            )
        };
        assert_eq!(
            changes(&pass(0.0), &pass(0.0)),
            "Since the last pass, no case changed.\n"
        );
        let text = changes(&pass(0.0), &pass(80.0));
        assert!(
            text.starts_with("task-1 since the last pass") && !text.contains("task-0"),
            "{text}"
        );
        assert!(
            text.contains("+40.0") && text.contains("(0.0 to 80.0)"),
            "{text}"
        );

        let mut other = pass(0.0);
        other.suite.seed = 2;
        other.suite.tasks[0].prompts.push("q".to_owned());
        let text = changes(&pass(0.0), &other);
        assert!(text.contains("m p, score: `seed` was 0 and is 2"), "{text}");
    }
}
