//! How numbers are written in tables.

use crate::analysis::Finding;
use crate::results::{
    CATEGORY_PREFIX, DISTINCT, DRAWS, FORFEIT_RATE, Figure, HORIZON_SLOPE, LOSSES, MOVES_TO_WIN,
    Metric, Metrics, OUTPUT_TOKENS, SCORE, TRUNCATED_RATE, TaskRecord, WINS,
};

/// Stands for a figure that is unknown or does not exist.
pub const NONE: &str = "-";

pub fn or_none<T>(value: Option<T>, write: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| NONE.to_owned(), write)
}

/// How the values of one metric are written. A plain number is a count of decimals.
#[derive(Debug, Clone, Copy)]
pub struct Style {
    decimals: usize,
    is_percent: bool,
}

impl From<usize> for Style {
    fn from(decimals: usize) -> Self {
        Self {
            decimals,
            is_percent: false,
        }
    }
}

impl Style {
    /// Rates are stored from 0 to 1, and shown as percentages, since scores run to 100.
    pub const RATE: Self = Self {
        decimals: 1,
        is_percent: true,
    };

    pub fn of(metric: Option<&Metric>) -> Self {
        let is_of = |figure: &Figure| {
            metric.is_some_and(|it| !it.per_case && figure.metrics().contains(&it.name.as_str()))
        };
        if let Some(figure) = Figure::ALL.into_iter().find(is_of) {
            return figure.decimals().into();
        }
        match metric {
            Some(metric) if metric.bounded && metric.max == Some(1.0) => Self::RATE,
            // Mistakes in a game are few.
            Some(metric) if metric.per_case && metric.max.is_none() => 2.into(),
            _ => 1.into(),
        }
    }
}

/// The style of a finding's figures.
pub fn style_of(finding: &Finding, task: Option<&TaskRecord>) -> Style {
    Style::of(task.and_then(|task| task.metric(&finding.metric)))
}

pub fn number(value: Option<f64>, style: impl Into<Style>) -> String {
    let style = style.into();
    let decimals = style.decimals;
    match value {
        None => NONE.to_owned(),
        Some(value) if style.is_percent => format!("{:.decimals$}%", value * 100.0),
        Some(value) => format!("{value:.decimals$}"),
    }
}

pub fn signed(value: Option<f64>, style: impl Into<Style>) -> String {
    match value {
        Some(size) if size.is_sign_positive() => format!("+{}", number(value, style)),
        _ => number(value, style),
    }
}

/// An interval whose ends are written by [`number`] or [`signed`].
pub fn range(
    ends: Option<[f64; 2]>,
    style: impl Into<Style>,
    write: fn(Option<f64>, Style) -> String,
) -> String {
    let style = style.into();
    or_none(ends, |ends| {
        ends.map(|end| write(Some(end), style)).join(" to ")
    })
}

pub fn difference_interval(finding: &Finding, style: Style) -> String {
    match finding.interval {
        Some(_) if finding.changed == 0 => "no case changed".to_owned(),
        ends => range(ends, style, signed),
    }
}

/// "fell from 61.0 to 48.5".
pub fn movement(base: f64, new: f64, style: Style) -> String {
    let verb = if new < base { "fell" } else { "rose" };
    format!("{verb} from {}", range(Some([base, new]), style, number))
}

pub fn p_value(p: Option<f64>) -> String {
    match p {
        None => NONE.to_owned(),
        Some(p) if p < 0.001 => format!("{p:.0e}"),
        Some(p) => format!("{p:.3}"),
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
    [WINS, DRAWS, LOSSES]
        .map(|name| number(metrics.get(name), 0))
        .join("-")
}

/// The metrics that are worth a column, the game's own first. Wins, draws and losses share one
/// column of their own, and the failures are told as rejections. The `figure` that ranks an
/// adaptive task has its own columns, and its categories are too unevenly played to be compared.
pub fn main_metrics(metrics: &[Metric], figure: Option<Figure>) -> impl Iterator<Item = &Metric> {
    const APART: [&str; 10] = [
        SCORE,
        WINS,
        DRAWS,
        LOSSES,
        MOVES_TO_WIN,
        DISTINCT,
        FORFEIT_RATE,
        TRUNCATED_RATE,
        HORIZON_SLOPE,
        OUTPUT_TOKENS,
    ];
    metrics.iter().filter(move |metric| {
        let name = metric.name.as_str();
        let is_told_by =
            |figure: Figure| figure.metrics().contains(&name) || name.starts_with(CATEGORY_PREFIX);
        !APART.contains(&name) && !figure.is_some_and(is_told_by)
    })
}
