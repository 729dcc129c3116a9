//! What a gate comes to, and why it did not pass, in words.

use super::reasons::explanation;
use crate::analysis::{Comparison, Expectation, Verdict};
use crate::base::text::counted;
use crate::results::{GateOutcome, Run, Unchecked};

pub fn is_idle(comparison: &Comparison) -> bool {
    comparison.rows.is_empty()
        && comparison.expect.is_empty()
        && comparison.warnings.is_empty()
        && comparison.unchecked.is_none()
}

/// The gate's last line: what it comes to, and what that rests on.
pub fn outcome(comparison: &Comparison, run: &Run) -> String {
    use Verdict::*;
    let failing = [Regressed, Missing, Incomparable, Inconclusive];
    let mut counts = Vec::new();
    for verdict in failing.into_iter().chain([Improved, Held, Same, New]) {
        let count = comparison.with_verdict(verdict).count();
        if count > 0 {
            counts.push(format!("{count} {verdict}"));
        }
    }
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
    let (counts, coverage) = (counts.join(", "), coverage(comparison, run));
    format!("The gate {word}: {counts}. {coverage}")
}

/// How many models were compared, on how many replies. A merged or rescored run bought none.
pub fn coverage(comparison: &Comparison, run: &Run) -> String {
    let models = counted(comparison.models, "model");
    let has_sources = run.made_from.as_ref().is_some_and(|ids| !ids.is_empty());
    let noun = if has_sources {
        "saved reply"
    } else {
        "fresh reply"
    };
    let replies = counted(comparison.fresh_replies, noun);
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
    let mut lines = Vec::new();
    if let Some(why) = &comparison.incomplete {
        lines.push(format!("{why}, so any verdict is provisional."));
    }
    for row in comparison.rows.iter().filter(|row| !row.passed) {
        lines.push(format!("{}: {}.", row.label(), explanation(row, run)));
    }
    for bound in comparison.expect.iter().filter(|bound| !bound.passed) {
        lines.push(format!("{}: {}.", bound.label(), expectation(bound)));
    }
    for warning in &comparison.warnings {
        lines.push(format!("warning: {warning}."));
    }
    if let Some(cause) = comparison.unchecked {
        lines.push(format!("unchecked: {}.", unchecked(cause)));
    }
    lines
}

/// A bound and the row's value, in a sentence.
pub fn expectation(bound: &Expectation) -> String {
    let limits = [("at least", bound.bound.min), ("at most", bound.bound.max)];
    let limits: Vec<String> = (limits.iter())
        .filter_map(|(words, limit)| Some(format!("{words} {}", (*limit)?)))
        .collect();
    let mut value = match bound.value {
        Some(value) => format!("is {}", bound_value(bound, value)),
        None => "has no value".to_owned(),
    };
    if bound.faults > 0 {
        let episodes = counted(bound.faults, "episode");
        value += &format!(" with {episodes} left out by faults");
    }
    if let Some(worst) = bound.worst_case {
        value += &format!(", or {} at worst", bound_value(bound, worst));
    }
    let (metric, limits) = (&bound.metric, limits.join(" and "));
    format!("{metric} {value}, and `expect` asks for {limits}")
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
}
