//! Verdicts on overall scores, which test the ranks of a leaderboard.
//!
//! They fail no gate. Its rows have all of `alpha` already, and a further test would add false alarms.

use super::scale::Scale;
use super::{counted_row, obstacle, overall, scale_of};
use crate::analysis::experiment::conclude;
use crate::analysis::faults::Side;
use crate::analysis::pairing::Pairing;
use crate::analysis::verdict::{Purpose, Test, decide};
use crate::results::{
    Conclusion, Finding, Gate, Metric, Overall, Row, RowVerdict, Run, TaskRecord, Verdict,
};

/// Stands for both the task and the metric in a verdict on the overall score.
const OVERALL: &str = "overall";

/// Two models' rows in each task that counts, the base first.
struct Contest<'a> {
    players: [&'a str; 2],
    sides: Vec<[Side<'a>; 2]>,
}

/// A verdict for each model that has been compared with its baseline in every task that counts.
/// `rows` are the verdicts on the run's rows.
pub fn against_baseline(run: &Run, pairing: &Pairing<'_>, rows: &[RowVerdict]) -> Vec<RowVerdict> {
    let Some(scale) = scale_of_several_tasks(run) else {
        return Vec::new();
    };
    let partner = |row: &Row| {
        let is_incomparable =
            |it: &RowVerdict| it.finding.verdict == Verdict::Incomparable && it.key() == row.key();
        let (_, base) = pairing.paired().find(|(it, _)| std::ptr::eq(*it, row))?;
        (!rows.iter().any(is_incomparable)).then_some(base)
    };
    let scores = overall(run).scores;
    let mut contests = Vec::new();
    for model in &scores {
        let player = model.player.as_str();
        let mut base_player = player;
        let mut sides = Vec::new();
        for task in scale.tasks() {
            if let Some(row) = counted_row(run, task, model)
                && let Some(base) = partner(row)
            {
                base_player = &base.player;
                sides.push([Side::of_baseline(base), Side::of_row(row, task)]);
            }
        }
        if sides.len() == scale.tasks().count() {
            let players = [base_player, player];
            contests.push(Contest { players, sides });
        }
    }
    judge(&scale, &contests, Purpose::Gate)
}

/// A verdict for every pair of the run's models, with the better as `new`, and which is the best.
pub fn between_models(run: &Run) -> Option<(Vec<RowVerdict>, Conclusion)> {
    let scale = scale_of_several_tasks(run)?;
    let task = TaskRecord {
        id: OVERALL.to_owned(),
        ..TaskRecord::default()
    };
    let mut models = overall(run).scores;
    models.reverse();
    // A conclusion is drawn from rows, so each model stands here as one.
    let as_row = |model: &Overall| Row {
        player: model.player.clone(),
        prompt: Some(String::new()),
        score: Some(model.score),
        ..Row::default()
    };
    let rows: Vec<Row> = models.iter().map(as_row).collect();
    let mut pairs = Vec::new();
    let mut contests = Vec::new();
    for worse in 0..models.len() {
        for better in worse + 1..models.len() {
            let pair = [&models[worse], &models[better]];
            let sides = |task: &TaskRecord| {
                let [base, new] = pair.map(|model| counted_row(run, task, model));
                Some([Side::of_row(base?, task), Side::of_row(new?, task)])
            };
            let sides = scale.tasks().map(sides).collect::<Option<_>>()?;
            let players = pair.map(|model| model.player.as_str());
            pairs.push([&rows[worse], &rows[better]]);
            contests.push(Contest { players, sides });
        }
    }
    if pairs.is_empty() {
        return None;
    }
    let verdicts = judge(&scale, &contests, Purpose::Pair);
    let mut findings: Vec<Vec<Finding>> = Vec::new();
    for verdict in &verdicts {
        // The stand-ins hold the overall score as their `score`.
        let metric = task.deciding_metric().to_owned();
        findings.push(vec![Finding {
            metric,
            ..verdict.finding.clone()
        }]);
    }
    let level = gate_of(&scale).alpha / Purpose::Pair.sides() / pairs.len() as f64;
    let conclusion = conclude(&task, &pairs, &findings, level);
    Some((verdicts, conclusion))
}

/// With one task, the overall score would only repeat that task's verdict.
fn scale_of_several_tasks(run: &Run) -> Option<Scale<'_>> {
    let scale = scale_of(run);
    (obstacle(run).is_none() && scale.tasks().count() > 1).then_some(scale)
}

/// The `margin` and `alpha` of the first task that counts.
fn gate_of(scale: &Scale<'_>) -> Gate {
    let first = scale.tasks().next().map(|task| task.gate.clone());
    Gate {
        detect: None,
        ..first.unwrap_or_default()
    }
}

fn judge(scale: &Scale<'_>, contests: &[Contest<'_>], purpose: Purpose) -> Vec<RowVerdict> {
    let metric = Metric::of_row(OVERALL);
    let gate = gate_of(scale);
    let test = |contest: &Contest<'_>| {
        Test::of_gap(&metric, &gate, scale.gap(&contest.sides), 100.0, purpose)
    };
    let tests: Vec<Test<'_>> = contests.iter().map(test).collect();
    let mut verdicts = Vec::new();
    for (contest, mut finding) in contests.iter().zip(decide(&tests, 0)) {
        for [base, new] in &contest.sides {
            finding.base_faults += base.faults;
            finding.faults += new.faults;
        }
        // The episodes that faults left out could have changed the verdict.
        if finding.base_faults + finding.faults > 0 {
            finding.verdict = Verdict::Inconclusive;
        }
        // A model may have had another prompt in each task, and no prompt would mean a control.
        let [base, new] = contest.players.map(|player| (OVERALL, player, Some("")));
        verdicts.push(RowVerdict::new(new, Some(base), finding));
    }
    verdicts
}
