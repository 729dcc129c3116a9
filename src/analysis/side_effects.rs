//! Changes that a score hides. Retries can make up for unreadable replies, and longer replies only
//! raise the bill, so both are looked for beside every verdict.

use super::mistakes;
use super::paired::{self, Paired};
use crate::results::{CaseResult, Finding, LEGAL_RATE, OUTPUT_TOKENS, SideEffect, TaskRecord};

const WATCHED: [&str; 2] = [LEGAL_RATE, OUTPUT_TOKENS];
/// Each watched metric can move either way, and all of that shares one `alpha`.
const TESTS: f64 = 2.0 * WATCHED.len() as f64;

impl Finding {
    /// Adds what else changed between two models' rows. Only a row's first finding has this.
    pub(super) fn add_side_effects(
        &mut self,
        task: &TaskRecord,
        base: &[CaseResult],
        new: &[CaseResult],
    ) {
        self.side_effects = between(task, base, new);
        self.mistakes = mistakes::between(task, base, new);
    }
}

/// The proved changes in the watched metrics. One that the task gates has a verdict of its own.
fn between(task: &TaskRecord, base: &[CaseResult], new: &[CaseResult]) -> Vec<SideEffect> {
    let pairs = paired::shared(task, base, new);
    let proved = |name: &str| {
        let metric = task.metric(name)?;
        let means = Paired::of(task, &pairs, metric)?;
        let margin = task.gate.margin / 100.0 * means.scale;
        if means.difference.abs() <= margin {
            return None;
        }
        let tails = paired::test(task, &pairs, metric);
        let p_adjusted = TESTS * tails.fall.min(tails.rise);
        (p_adjusted <= task.gate.alpha).then(|| SideEffect {
            metric: name.to_owned(),
            base: means.base,
            new: means.new,
            p_adjusted,
        })
    };
    let is_gated = |name: &str| task.gate.metrics.iter().any(|gated| gated == name);
    let ungated = WATCHED.into_iter().filter(|name| !is_gated(name));
    ungated.filter_map(proved).collect()
}
