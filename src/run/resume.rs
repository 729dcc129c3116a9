//! Reads what a run's folder already holds, and checks that the plan may go on with it.

use std::collections::HashSet;
use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::budget::Ledger;
use super::changes;
use super::journal::{self, EpisodeId};
use super::log::Log;
use super::totals::{Totals, key_of};
use crate::analysis;
use crate::base::InputError;
use crate::results::{
    Episode, FIRST_READER, FORMAT, Lines, RUN_FILE, Row, RowVerdict, Run, Status, Stop, TaskRecord,
    Verdict, read_episodes,
};
use crate::suite::Plan;

const START_ANEW: &str = "undo that, or start a new run without --resume and in another folder";

/// The run that the folder holds, if `planned` may go on with it. A `run.json` that is cut short
/// or missing is rebuilt, and a warning says so.
pub fn earlier_run(
    folder: &Path,
    plan: &Plan,
    planned: &Run,
) -> Result<(Run, Option<String>), InputError> {
    let (mut earlier, warning) = match Run::read(folder) {
        Ok(earlier) => (earlier, None),
        Err(error) => {
            let (rebuilt, warning) = rebuilt(folder, plan, planned).ok_or(error)??;
            (rebuilt, Some(warning))
        }
    };
    if extend(&mut earlier, plan, planned) && planned.shard.is_some() {
        let cause = "a shard cannot be extended, since more cases change what each shard holds";
        return Err(refusal(folder, cause));
    }
    let mut changes = changes::between(&earlier, planned);
    if earlier.shard != planned.shard {
        let shards = [earlier.shard, planned.shard];
        let [was, is] = shards.map(|shard| shard.map_or("none".to_owned(), |it| it.to_string()));
        changes.push(format!("the shard changed from {was} to {is}"));
    }
    if let (Some(was), Some(is)) = (earlier.order_seed, planned.order_seed)
        && was != is
    {
        changes.push(format!("the order seed changed from {was} to {is}"));
    }
    if changes.is_empty() {
        Ok((earlier, warning))
    } else {
        Err(refusal(folder, &changes.join("; ")))
    }
}

/// Gives a run that `--limit` cut short the plan's cases, in each task where they begin with its
/// own. Tells whether it gained any.
fn extend(trial: &mut Run, plan: &Plan, planned: &Run) -> bool {
    let mut is_extended = false;
    let is_trial = trial.is_trial();
    for (now, task) in plan.record.tasks.iter().zip(&plan.tasks) {
        let is_shorter = |it: &&mut TaskRecord| is_trial && it.id == now.id && it.cases < now.cases;
        let Some(was) = trial.suite.tasks.iter_mut().find(is_shorter) else {
            continue;
        };
        if task.game.cases().hash(was.cases) != was.cases_hash {
            continue;
        }
        (was.cases, was.cases_hash, is_extended) = (now.cases, now.cases_hash, true);
        for row in trial.rows.iter_mut().filter(|row| row.task == now.id) {
            let same = planned.rows.iter().find(|it| key_of(it) == key_of(row));
            row.planned = same.map_or(row.planned, |it| it.planned);
            // A stop held for the trial's cases. The test begins again in the whole run's order,
            // and counts each finished episode when its turn comes.
            (row.stopped, row.sequence) = (None, None);
        }
    }
    is_extended
}

fn refusal(folder: &Path, cause: &str) -> InputError {
    let error = InputError::new(format!("this run cannot be resumed: {cause}"));
    error.help(START_ANEW).in_file(folder.display())
}

/// The whole fields of a damaged `run.json`, and the plan's for the rest. `None` if the file has
/// another problem, such as a later format.
fn rebuilt(folder: &Path, plan: &Plan, planned: &Run) -> Option<Result<(Run, String), InputError>> {
    let bytes = match std::fs::read(folder.join(RUN_FILE)) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
        read => read.ok()?,
    };
    if serde_json::from_slice::<IgnoredAny>(&bytes).is_ok() {
        return None;
    }
    let text = String::from_utf8_lossy(&bytes);
    // Only a field of the run itself starts a line with an indent of two.
    let mut starts = text.rmatch_indices(",\n  \"").map(|(end, _)| &text[..end]);
    let whole: Map<String, Value> = starts
        .find_map(|start| serde_json::from_str(&format!("{start}}}")).ok())
        .unwrap_or_default();
    let has_suite = whole.contains_key("suite");
    let mut fields = json!(planned);
    fields.as_object_mut()?.extend(whole);
    let mut run: Run = serde_json::from_value(fields).ok()?;
    run.status = Status::Running;
    let mut warning = format!("{RUN_FILE} was damaged or missing, and has been rebuilt");
    if !has_suite {
        warning += "; the run's models, prompts and settings are taken to be the suite's";
    }
    (run.format <= FORMAT).then(|| {
        if check_cases(folder, plan)? || journal::is_of_earlier_release(folder) {
            run.reader = FIRST_READER;
        }
        Ok((run, warning))
    })
}

/// Refuses an episode whose case the plan lacks. Tells whether the first release judged any.
fn check_cases(folder: &Path, plan: &Plan) -> Result<bool, InputError> {
    let mut is_of_first_release = false;
    for episode in read_episodes(folder)?.flatten() {
        let index = episode.case_index as usize;
        let mut tasks = plan.record.tasks.iter().zip(&plan.tasks);
        let is_planned = tasks.any(|(record, task)| {
            (record.id == episode.task && index < task.game.cases().within_reach(task.case_count))
                && task.game.cases().get(index).hash() == episode.case_hash
        });
        if !is_planned {
            let cause = format!(
                "the task {} has no case like {}",
                episode.task, episode.case
            );
            return Err(refusal(folder, &cause));
        }
        is_of_first_release |= episode.judge_version == 0;
    }
    Ok(is_of_first_release)
}

/// Gives a finished run the checks and weights that its suite has now. Tells whether any differed.
pub fn adopt_checks(run: &mut Run, planned: &Run) -> bool {
    let before = (run.suite.clone(), run.gate_overrides.clone());
    run.gate_overrides = planned.gate_overrides.clone();
    run.suite.baseline = planned.suite.baseline.clone();
    for task in &mut run.suite.tasks {
        if let Some(now) = planned.suite.task(&task.id) {
            (task.gate, task.expect) = (now.gate.clone(), now.expect.clone());
            task.weight = now.weight;
        }
    }
    run.overall = analysis::overall(run).scores;
    run.suite != before.0 || run.gate_overrides != before.1
}

/// Whether the early stops of a run are what the baseline and the checks of `planned` would give.
pub fn stops_still_hold(earlier: &Run, planned: &Run) -> Result<bool, InputError> {
    if earlier.rows.iter().all(|row| row.stopped.is_none()) {
        return Ok(true);
    }
    let mut now = earlier.clone();
    adopt_checks(&mut now, planned);
    let comparison = analysis::judge(&now)?;
    let holds = |row: &Row| {
        let is_own = |it: &&RowVerdict| it.label() == row.label();
        let own = comparison.rows.iter().filter(is_own);
        let verdicts: Vec<_> = own.map(|it| it.finding.verdict).collect();
        let is_contradicted = match row.stopped {
            Some(Stop::Held) => verdicts.contains(&Verdict::Regressed),
            Some(Stop::Regressed) => {
                verdicts.contains(&Verdict::Held) && !verdicts.contains(&Verdict::Regressed)
            }
            _ => false,
        };
        !is_contradicted && !comparison.needs_more_plays(&now, row)
    };
    Ok(now.rows.iter().all(holds))
}

/// Counts the episodes that are already finished, and returns their ids.
pub fn read_finished(
    episodes: &Log,
    totals: &mut Totals,
    ledger: &Ledger,
) -> Result<HashSet<EpisodeId>, InputError> {
    let mut finished = HashSet::new();
    let mut lines = Lines::<Episode>::open(episodes.path())?;
    while let Some(episode) = lines.next() {
        let help = "delete that line; the journal still has the episode's replies";
        let episode = episode.map_err(|error| error.help(help))?;
        let added = totals.add_once(&episode, &mut finished);
        added.map_err(|error| lines.locate(error.help(help)))?;
        ledger.carry_over(&episode);
    }
    episodes.keep(&lines)?;
    Ok(finished)
}
