//! How numbers are written in tables.

use crate::analysis::Finding;
use crate::results::{Metric, Metrics};

/// Stands for a figure that is unknown or does not exist.
pub const NONE: &str = "-";

pub fn or_none<T>(value: Option<T>, write: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| NONE.to_owned(), write)
}

/// The decimals that a metric's values need: rates run only to 1, and mistakes in a game are few.
pub fn decimals(metric: Option<&Metric>) -> usize {
    match metric {
        Some(metric) if metric.max.is_some_and(|max| max <= 1.0) => 2,
        Some(metric) if metric.per_case && metric.max.is_none() => 2,
        _ => 1,
    }
}

pub fn number(value: Option<f64>, decimals: usize) -> String {
    or_none(value, |value| format!("{value:.decimals$}"))
}

pub fn signed(value: Option<f64>, decimals: usize) -> String {
    or_none(value, |value| format!("{value:+.decimals$}"))
}

/// An interval whose ends are written by [`number`] or [`signed`].
pub fn range(
    ends: Option<[f64; 2]>,
    decimals: usize,
    write: fn(Option<f64>, usize) -> String,
) -> String {
    or_none(ends, |ends| {
        ends.map(|end| write(Some(end), decimals)).join(" to ")
    })
}

pub fn difference_interval(finding: &Finding, decimals: usize) -> String {
    match finding.interval {
        Some(_) if finding.changed == 0 => "no case changed".to_owned(),
        ends => range(ends, decimals, signed),
    }
}

pub fn tokens(count: Option<u64>) -> String {
    or_none(count, |count| match count {
        0..10_000 => count.to_string(),
        10_000..999_500 => format!("{:.0}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    })
}

pub fn cost(usd: Option<f64>) -> String {
    or_none(usd, |usd| {
        let decimals = if usd > 0.0 && usd < 0.1 { 4 } else { 2 };
        format!("${usd:.decimals$}")
    })
}

/// Wins, draws and losses.
pub fn record(metrics: &Metrics) -> String {
    ["wins", "draws", "losses"]
        .map(|name| number(metrics.get(name), 0))
        .join("-")
}

/// The metrics that are worth a column, the game's own first. Wins, draws and losses share one
/// column of their own, and the failures are told as rejections.
pub fn main_metrics(metrics: &[Metric]) -> impl Iterator<Item = &Metric> {
    const APART: [&str; 8] = [
        "score",
        "wins",
        "draws",
        "losses",
        "moves_to_win",
        "distinct",
        "forfeit_rate",
        "truncated_rate",
    ];
    metrics
        .iter()
        .filter(|metric| !APART.contains(&&*metric.name))
}
