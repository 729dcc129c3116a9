//! Runs made from bare scores, for tests.

use crate::base::Digest;
use crate::play::Tally;
use crate::results::{CaseResult, Metric, Outcome, Row, Run, Status, TaskRecord};

/// A complete run in which the model `m` has these scores, a list for each task. Every case was
/// played in a way of its own.
pub fn run_of(score: &Metric, tasks: &[Vec<f64>]) -> Run {
    let mut run = Run {
        status: Status::Complete,
        ..Run::default()
    };
    for (index, scores) in tasks.iter().enumerate() {
        let id = format!("task-{index}");
        let cases = scores.iter().enumerate().map(|(index, &score)| CaseResult {
            case: index.to_string(),
            play: Digest::of([index.to_le_bytes()]),
            rounds: 1,
            weight: 1.0,
            score,
            ..CaseResult::default()
        });
        run.rows.push(Row {
            task: id.clone(),
            player: "m".to_owned(),
            prompt: Some("p".to_owned()),
            score: Some(scores.iter().sum::<f64>() / scores.len() as f64),
            cases: cases.collect(),
            ..Row::default()
        });
        run.suite.tasks.push(TaskRecord {
            id,
            prompts: vec!["p".to_owned()],
            metrics: vec![score.clone()],
            cases: scores.len(),
            ..TaskRecord::default()
        });
    }
    run
}

/// The first run, with the plays of all the runs as its repeats.
pub fn pooled(runs: &[Run]) -> Run {
    let mut run = runs[0].clone();
    for (row, pooled) in (run.rows.iter_mut()).zip(super::pool(runs).unwrap().baseline.rows) {
        row.cases = pooled.cases;
    }
    run
}

/// The only round of a case, which was played in a way of its own.
pub fn tally(case_index: u32, score: f64) -> Tally {
    Tally {
        case: case_index.to_string(),
        case_index,
        case_hash: Digest::default(),
        categories: Vec::new(),
        weight: 1.0,
        round: 1,
        opponent: None,
        outcome: Outcome::Answered,
        score,
        metrics: Default::default(),
        mistake: None,
        own_moves: 0,
        play: Digest::of([case_index.to_le_bytes()]),
        rejections: Default::default(),
        usage: Default::default(),
        opponent_usage: None,
        ms: 0,
    }
}
