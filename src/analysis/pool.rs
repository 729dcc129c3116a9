//! One baseline from several runs of the same models and prompts.

use std::collections::HashSet;

use super::grouping::in_groups;
use super::interval::mean_of;
use super::pairing::{comparable, hashes_of};
use super::row::label;
use super::setup_change::between;
use crate::results::{
    Baseline, BaselineRow, CaseResult, Conditions, Estimate, Row, RowName, Run, SCORE, TaskRecord,
};

pub struct Pooled {
    pub baseline: Baseline,
    pub warnings: Vec<String>,
}

/// Pools at least one run. The error has the place of a run that does not fit the first, and why.
pub fn pool(runs: &[Run]) -> Result<Pooled, (usize, String)> {
    let mut baseline = Baseline::of(&runs[0]);
    for (place, other) in runs.iter().enumerate().skip(1) {
        check_fit(&baseline, other).map_err(|cause| (place, cause))?;
    }
    let has_shared_cache = runs.iter().filter(|run| run.suite.cache).count() > 1;
    let mut warnings = Vec::new();
    for (pooled, (_, task)) in baseline.rows.iter_mut().zip(runs[0].rows_with_tasks()) {
        let is_it = |row: &&Row| pooled.is_for(row);
        let rows: Vec<&Row> = (runs.iter().filter_map(|run| run.rows.iter().find(is_it))).collect();
        let has_replays = has_shared_cache && rows.iter().any(|row| row.usage.cached > 0);
        if has_replays {
            warnings.push(format!(
                "{} has replies from the cache, which are no new plays, so its equal plays count \
                 once; pool runs that were made with --no-cache",
                rows[0].label()
            ));
        }
        if rows.len() > 1 {
            pooled.cases = pooled_cases(task, &rows, has_replays);
            pooled.score = mean_of(&pooled.cases, SCORE);
            pooled.estimate = pooled_estimate(task, &rows);
            for row in &rows {
                pooled.served.join(&row.served);
            }
            pooled.faults = rows.iter().map(|row| row.faults).sum();
        }
    }
    Ok(Pooled { baseline, warnings })
}

/// The mean of the runs' ratings or horizons. Runs with the very same result, as a control's or
/// those from the cache have, count once.
fn pooled_estimate(task: &TaskRecord, rows: &[&Row]) -> Option<Estimate> {
    let mut estimates: Vec<Estimate> = Vec::new();
    for row in rows {
        let estimate = task.estimate_of(row)?;
        if !estimates.contains(&estimate) {
            estimates.push(estimate);
        }
    }
    let count = estimates.len() as f64;
    let value = estimates.iter().map(|it| it.value).sum::<f64>() / count;
    let margin = |end: usize| {
        let margins = estimates.iter().map(|it| it.interval[end] - it.value);
        margins.fold(0.0, f64::hypot) / count
    };
    Some(Estimate {
        value,
        interval: [value - margin(0), value + margin(1)],
    })
}

fn check_fit(first: &Baseline, other: &Run) -> Result<(), String> {
    let is_absent = |key: &RowName<'_>| other.place_of(*key).is_none();
    if let Some((task, player, prompt)) = first.rows.iter().map(BaselineRow::key).find(is_absent) {
        return Err(format!("it does not have {}", label(task, player, prompt)));
    }
    for (row, task) in other.rows_with_tasks() {
        let base = first.rows.iter().find(|base| base.is_for(row));
        let base = base.ok_or_else(|| format!("only it has {}", row.label()))?;
        let cases = hashes_of(&row.cases);
        let cause = (comparable(base, &Conditions::of(&other.suite, task), cases).err())
            .or_else(|| Some(between(base, &other.suite, row).pop()?.summary))
            .or_else(|| {
                let is_read_otherwise = !row.control && base.reader != other.reader;
                is_read_otherwise.then(|| "another version of evalrun read the replies".to_owned())
            });
        if let Some(cause) = cause {
            return Err(format!("in {}, {cause}", row.label()));
        }
    }
    Ok(())
}

fn pooled_cases(task: &TaskRecord, rows: &[&Row], has_replays: bool) -> Vec<CaseResult> {
    let cases = in_groups(rows.iter().flat_map(|row| &row.cases), |case| &case.case);
    let is_control = rows[0].control;
    let pooled = |mut parts: Vec<&CaseResult>| {
        if has_replays {
            let mut plays = HashSet::new();
            parts.retain(|part| plays.insert(part.play));
        }
        // An opening with one colour is not the same test as with both.
        let most = parts.iter().map(|part| part.rounds).max();
        parts.retain(|part| Some(part.rounds) == most || !(task.is_match() || is_control));
        // A control plays from the seed, so another run adds nothing.
        parts.truncate(if is_control { 1 } else { usize::MAX });
        CaseResult::pooled(task, &parts)
    };
    cases.into_iter().map(pooled).collect()
}
