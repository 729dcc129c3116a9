//! The rows of one run against each other, and which of them is best.

use statrs::distribution::{ContinuousCDF, Normal};

use super::choice::{Choice, find_named};
use super::comparison::shortfall;
use super::interval::Z;
use super::overall;
use super::sign_flip::fewest_cases;
use super::task_pairs::{RowPair, TaskPairs, compared_metrics, reversed};
use crate::base::text::counted;
use crate::results::{Comparison, Conclusion, Finding, Row, RowVerdict, Run, TaskRecord, Verdict};

/// The chance with which the estimated number of cases would show a difference.
const POWER: f64 = 0.8;

/// Compares every pair of model rows in each task, or the pairs that `base` and `new` choose.
/// `reference` names one row in place of `base`. It is no gate, so everything in it passes.
pub fn experiment(run: &Run, reference: Option<&str>, base: &Choice, new: &Choice) -> Comparison {
    let mut comparison = Comparison {
        passed: true,
        incomplete: shortfall(run).map(|shortfall| format!("the run {shortfall}")),
        ..Comparison::default()
    };
    let is_every_pair = reference.is_none() && [base, new] == [&Choice::default(); 2];
    for task in &run.suite.tasks {
        let task_pairs = TaskPairs::of(run, task);
        let rows = &task_pairs.rows;
        let pairs = match reference {
            _ if is_every_pair => task_pairs.of_models(),
            Some(name) => {
                find_named(name, rows).map_or(Vec::new(), |base| against(base, rows, new))
            }
            None => chosen_pairs(rows, base, new),
        };
        let findings: Vec<_> = pairs.iter().map(|pair| task_pairs.between(*pair)).collect();
        let size = if is_every_pair { pairs.len().max(1) } else { 1 };
        let level = task_pairs.level();
        for (pairs, findings) in pairs.chunks(size).zip(findings.chunks(size)) {
            let conclusion = conclude(task, pairs, findings, level);
            comparison.conclusions.push(conclusion);
        }
        let is_paired = |row: &Row| pairs.iter().flatten().any(|it| std::ptr::eq(*it, row));
        for row in rows.iter().filter(|row| is_paired(row)) {
            let biased = |stop| format!("{} {stop}, so its pairs are biased", row.label());
            comparison.warnings.extend(row.early_stop().map(biased));
        }
        for ([base, row], findings) in pairs.into_iter().zip(findings) {
            let verdict = |finding| RowVerdict::new(row.key(), Some(base.key()), finding);
            comparison.rows.extend(findings.into_iter().map(verdict));
        }
    }
    if let Some((verdicts, conclusion)) = overall::verdicts::between_models(run) {
        if is_every_pair {
            comparison.overall = verdicts;
            comparison.conclusions.push(conclusion);
        } else {
            comparison.overall = chosen_overall(verdicts, &comparison.rows);
        }
    }
    comparison
}

/// Of the verdicts on all pairs of models, those that `rows` compare too, and the same way round.
fn chosen_overall(verdicts: Vec<RowVerdict>, rows: &[RowVerdict]) -> Vec<RowVerdict> {
    let is_chosen = |verdict: &RowVerdict| {
        let has_its_players = |row: &RowVerdict| {
            row.player == verdict.player && row.base_player == verdict.base_player
        };
        rows.iter().any(has_its_players)
    };
    let both_ways = verdicts.into_iter().flat_map(|verdict| {
        let other_way = RowVerdict {
            player: verdict.base_player.clone().unwrap_or_default(),
            base_player: Some(verdict.player.clone()),
            finding: reversed(verdict.finding.clone()),
            ..verdict.clone()
        };
        [verdict, other_way]
    });
    both_ways.filter(is_chosen).collect()
}

/// The last line of a task's summary; `None` unless the run is whole and has rows to compare.
pub fn last_line(run: &Run, task_pairs: &TaskPairs<'_>) -> Option<String> {
    if task_pairs.models().len() < 2 || shortfall(run).is_some() {
        return None;
    }
    let (pairs, findings): (Vec<_>, Vec<_>) = task_pairs.tested.iter().cloned().unzip();
    if pairs.is_empty() {
        return Some("`evalrun compare RUN` compares every pair, and names the best.".to_owned());
    }
    let summary = conclude(task_pairs.task, &pairs, &findings, task_pairs.level()).summary;
    Some(format!("Comparing every pair, {summary}"))
}

/// `base` with each other row that `new` takes.
fn against<'a>(base: &'a Row, rows: &[&'a Row], new: &Choice) -> Vec<RowPair<'a>> {
    let chosen = rows.iter().copied().filter(|row| new.takes_row(row));
    let others = chosen.filter(|row| !std::ptr::eq(base, *row));
    others.map(|row| [base, row]).collect()
}

/// Where neither side names a player, or a prompt, a pair's two rows have the same one.
fn chosen_pairs<'a>(rows: &[&'a Row], base: &Choice, new: &Choice) -> Vec<RowPair<'a>> {
    let names_player = base.player.is_some() || new.player.is_some();
    let names_prompt = base.prompt.is_some() || new.prompt.is_some();
    let mut pairs = Vec::new();
    for &before in rows.iter().filter(|row| base.takes_row(row)) {
        for &after in rows.iter().filter(|row| new.takes_row(row)) {
            let has_control = before.control || after.control;
            if !std::ptr::eq(before, after)
                && (names_player || before.player == after.player)
                && (names_prompt || has_control || before.prompt == after.prompt)
            {
                pairs.push([before, after]);
            }
        }
    }
    pairs
}

/// `pairs` has every pair of its rows, and at least one.
pub fn conclude(
    task: &TaskRecord,
    pairs: &[RowPair<'_>],
    findings: &[Vec<Finding>],
    level: f64,
) -> Conclusion {
    let metric = task.deciding_metric();
    let standing = |row: &Row| (!row.is_beaten(), task.merit_of(row));
    let mut leader = pairs[0][0];
    for &row in pairs.iter().flatten() {
        if standing(row) > standing(leader) {
            leader = row;
        }
    }
    let (mut beaten, mut tied) = (Vec::new(), Vec::new());
    for (&[base, new], findings) in pairs.iter().zip(findings) {
        let Some(finding) = findings.iter().find(|it| it.metric == metric) else {
            continue;
        };
        let (other, if_worse) = match leader {
            _ if std::ptr::eq(leader, base) => (new, Verdict::Regressed),
            _ if std::ptr::eq(leader, new) => (base, Verdict::Improved),
            _ => continue,
        };
        let lost_the_race = other.is_beaten() && !leader.is_beaten();
        if finding.verdict == if_worse || lost_the_race {
            beaten.push(other);
        } else {
            tied.push((other, finding));
        }
    }

    // Where the score is all that is compared, it goes without saying.
    let mut on_metric = String::new();
    if compared_metrics(task).count() > 1 {
        on_metric = format!(" on {metric}");
    }
    let name = leader.name_in(task);
    let mut conclusion = Conclusion {
        task: task.id.clone(),
        ..Conclusion::default()
    };
    if tied.is_empty() {
        let rest = match beaten.len() {
            1 => "the other row".to_owned(),
            2 => "both other rows".to_owned(),
            others => format!("all {others} other rows"),
        };
        conclusion.summary = format!("the winner{on_metric} is {name}, which beat {rest}.");
        conclusion.winner = Some(name);
        return conclusion;
    }
    tied.sort_by(|(a, _), (b, _)| task.merit_of(b).total_cmp(&task.merit_of(a)));
    let (tied, mut open): (Vec<&Row>, Vec<&Finding>) = tied.into_iter().unzip();
    open.retain(|finding| finding.verdict != Verdict::Same);
    conclusion.more_cases = open.iter().filter_map(|it| more_cases(it, level)).max();
    let best = [leader].into_iter().chain(tied.iter().copied());
    conclusion.tied = best.map(|row| row.name_in(task)).collect();
    let outlook = match conclusion.more_cases {
        Some(more) => format!("about {} would tell", counted(more, "more case")),
        None if open.is_empty() => "any difference is too small to matter".to_owned(),
        None => "they share too few cases".to_owned(),
    };
    let (last, first) = (&conclusion.tied[tied.len()], &conclusion.tied[..tied.len()]);
    conclusion.summary = format!(
        "{} and {last} cannot be told apart{on_metric}; {outlook}.",
        first.join(", ")
    );
    match &beaten[..] {
        [] => {}
        [only] => conclusion.summary += &format!(" {name} beat {}.", only.name_in(task)),
        _ => conclusion.summary += &format!(" {name} beat the {} other rows.", beaten.len()),
    }
    conclusion
}

/// The further cases that would show the difference seen, or one of the margin if that is larger.
fn more_cases(finding: &Finding, level: f64) -> Option<u64> {
    let [low, high] = finding.interval?;
    let standard_error = (high - low) / 2.0 / Z;
    let difference = finding.difference?.abs().max(finding.margin?);
    let quantile = |share: f64| Normal::standard().inverse_cdf(share.clamp(0.0, 1.0));
    let errors = quantile(1.0 - level) + quantile(POWER);
    let cases = finding.cases as f64;
    let needed = cases * (errors * standard_error / difference).powi(2);
    let more = (needed - cases).max(fewest_cases(level, 2.0) as f64);
    // Two digits are all that such an estimate has.
    let step = 10f64.powf(more.log10().floor() - 1.0).max(1.0);
    more.is_finite()
        .then(|| ((more / step).ceil() * step) as u64)
}
