//! A task's `gate` and `expect`, checked against the metrics that its game declares.

use std::collections::{BTreeMap, BTreeSet};

use super::file::GateFile;
use crate::base::{InputError, names, settings};
use crate::results::{Bound, FORFEIT_RATE, Figure, Gate, Metric};

/// Checks what needs no task. Errors are placed under `gate`.
pub fn check_gate(gate: &GateFile) -> Result<(), InputError> {
    let check = || {
        if gate.metrics.as_ref().is_some_and(Vec::is_empty) {
            return Err(InputError::new("an empty list tests nothing")
                .help("name at least one metric, or remove the key")
                .under("metrics"));
        }
        settings::if_given("margin", gate.margin, 0.0..=100.0)?;
        settings::if_given("alpha", gate.alpha, 0.000_001..=0.5)?;
        settings::if_given("detect", gate.detect, 0.1..=100.0)?;
        settings::if_given("power", gate.power, 0.5..=0.9999)
    };
    check().map_err(|error| error.under("gate"))
}

/// A task's gate. Of the suite's metrics it takes those that it has.
pub fn gate(own: &GateFile, suite: &GateFile, metrics: &[Metric]) -> Result<Gate, InputError> {
    check_gate(own)?;
    let default = Gate::default();
    let inherited = suite.metrics.as_ref().unwrap_or(&default.metrics);
    let declared = |name: &String| gated_metric(name, metrics);
    let mut gated = match &own.metrics {
        Some(own) => gated_metrics(own, metrics)?,
        None => inherited.iter().flat_map(declared).collect(),
    };
    if let Some(Err(mut error)) = inherited.first().filter(|_| gated.is_empty()).map(declared) {
        error.message = format!("the suite's gate does not fit this task: {}", error.message);
        return Err(error);
    }
    gate_forfeits_with_counts(&mut gated, metrics);
    let mut seen = BTreeSet::new();
    gated.retain(|name| seen.insert(name.clone()));
    let gate = Gate {
        metrics: gated,
        margin: own.margin.or(suite.margin).unwrap_or(default.margin),
        alpha: own.alpha.or(suite.alpha).unwrap_or(default.alpha),
        detect: own.detect.or(suite.detect),
        power: own.power.or(suite.power),
    };
    if gate.detect.is_some() {
        (gate.metrics.iter()).try_for_each(|name| require_range("`detect`", name, metrics))?;
    } else if own.power.is_some() {
        let error = InputError::new("`power` is the chance of catching a drop of `detect`");
        return Err(error
            .help("add `detect`, such as `detect: 10`")
            .under("power")
            .under("gate"));
    }
    Ok(gate)
}

/// A forfeit cuts an episode's mistakes short, so their count alone would call it a gain.
pub fn gate_forfeits_with_counts(gated: &mut Vec<String>, metrics: &[Metric]) {
    let counts_moves = |name: &String| find(name, metrics).is_some_and(|it| it.counts_moves);
    if gated.iter().any(counts_moves) && !gated.iter().any(|name| name == FORFEIT_RATE) {
        gated.push(FORFEIT_RATE.to_owned());
    }
}

/// Early stopping bets on each play, and must know how much one play can lose.
pub fn require_range(purpose: &str, name: &str, metrics: &[Metric]) -> Result<(), InputError> {
    if find(name, metrics).is_none_or(|metric| metric.bounded) {
        return Ok(());
    }
    let help = match metrics.iter().find(|it| it.per_case && it.bounded) {
        Some(other) => format!("give this task `gate: {{ metrics: [{}] }}`", other.name),
        None => format!("do without {purpose}"),
    };
    let message = format!("{purpose} needs a metric with a fixed range, and `{name}` has none");
    Err(InputError::new(message).help(help))
}

/// The declared names of a gate's `metrics`.
pub fn gated_metrics(names: &[String], metrics: &[Metric]) -> Result<Vec<String>, InputError> {
    settings::each(names, |name| gated_metric(name, metrics))
        .map_err(|error| error.under("metrics").under("gate"))
}

fn gated_metric(name: &str, metrics: &[Metric]) -> Result<String, InputError> {
    let Some(metric) = find(name, metrics) else {
        let per_case = metrics.iter().filter(|metric| metric.per_case);
        return Err(names::unknown("metric", name, per_case.map(|it| &it.name)));
    };
    if !metric.per_case && !Figure::is_declared_as(metric) {
        let error = InputError::new(format!("`{name}` has no value for each case"));
        return Err(error.help("bound it with `expect` instead"));
    }
    Ok(metric.name.clone())
}

/// A task's bounds, under the metrics' declared names. Errors are placed under `expect`.
pub fn expect(
    bounds: BTreeMap<String, Bound>,
    metrics: &[Metric],
) -> Result<BTreeMap<String, Bound>, InputError> {
    let checked = |(name, bound): (String, Bound)| {
        let declared = || metrics.iter().map(|metric| &metric.name);
        (find(&name, metrics).ok_or_else(|| names::unknown("metric", &name, declared())))
            .and_then(|metric| check_bound(bound, metric).map(|()| (metric.name.clone(), bound)))
            .map_err(|error| error.under(&name).under("expect"))
    };
    bounds.into_iter().map(checked).collect()
}

fn check_bound(bound: Bound, metric: &Metric) -> Result<(), InputError> {
    // 10 for a rate of 10% would be a bound that cannot fail, or cannot pass.
    if metric.bounded && metric.max == Some(1.0) {
        for (key, limit) in [("min", bound.min), ("max", bound.max)] {
            settings::if_given(key, limit, 0.0..=1.0)?;
        }
    }
    match (bound.min, bound.max) {
        (None, None) => {
            Err(InputError::new("this bounds nothing").help("give `min`, `max` or both"))
        }
        (Some(min), Some(max)) if min > max => Err(InputError::new("`min` is above `max`")),
        _ => Ok(()),
    }
}

fn find<'m>(name: &str, metrics: &'m [Metric]) -> Option<&'m Metric> {
    (metrics.iter()).find(|metric| metric.name.eq_ignore_ascii_case(name))
}
