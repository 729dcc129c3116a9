//! What is said of one row's verdict beside its figures.

use super::figures::{self, Style, movement, number, p_value, style_of};
use super::mistakes;
use crate::analysis::{Change, RowVerdict, Verdict};
use crate::base::text::{counted, excerpt};
use crate::results::{Finding, Run, SideEffect, TaskRecord};

pub fn style(row: &RowVerdict, run: &Run) -> Style {
    style_of(&row.finding, run.suite.task(&row.task))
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
    let of_finding = reasons_of_finding(&row.finding, run.suite.task(&row.task));
    row.reason.iter().cloned().chain(of_finding).collect()
}

pub fn reasons_of_finding(finding: &Finding, task: Option<&TaskRecord>) -> Vec<String> {
    let mut reasons = Vec::new();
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
            let episodes = counted(faults, "episode");
            reasons.push(format!("{episodes}{whose} left out by faults"));
        }
    }
    if let Some(worst) = finding.worst_case {
        let [base, new] = [worst.base, worst.new].map(|it| number(it, style_of(finding, task)));
        reasons.push(format!(
            "at worst, {} went from {base} to {new}, which would be `{}`",
            finding.metric, worst.verdict
        ));
    }
    reasons.extend(side_effects(finding, task));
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
        let moved = movement(effect.base, effect.new, style);
        let p = p_value(Some(effect.p_adjusted));
        format!("{} {moved} (p = {p}), and is not gated", effect.metric)
    };
    finding.side_effects.iter().map(phrase).collect()
}

/// What limits a verdict.
pub fn caveats(row: &RowVerdict, run: &Run) -> Vec<String> {
    let (finding, style) = (&row.finding, style(row, run));
    let mut remarks = Vec::new();
    if let Some(player) = &row.base_player
        && (*player != row.player || row.base_prompt != row.prompt)
    {
        let prompt = row.base_prompt.as_deref().unwrap_or_default();
        remarks.push(format!("compared with {player} {prompt}"));
    }
    let cases = finding.cases;
    let played = (run.suite.task(&row.task)).map_or(0, |task| task.cases);
    if (1..played).contains(&cases) && finding.evidence.is_none() {
        remarks.push(format!("compared on {cases} of its {played} cases"));
    }
    if finding.distinct < cases && finding.changed > 0 {
        let ways = counted(finding.distinct, "way");
        remarks.push(format!("its {cases} cases were played in only {ways}"));
    }
    let is_inconclusive = finding.verdict == Verdict::Inconclusive;
    if is_inconclusive && cases == 0 {
        remarks.push("no case has a value on both sides".to_owned());
    } else if is_inconclusive && finding.worst_case.is_none() && finding.evidence.is_none() {
        let cases = counted(cases, "case");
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
