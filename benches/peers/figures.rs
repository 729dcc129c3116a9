//! Prints the figures, each ratio beside its target.

use std::fmt::Display;

use anyhow::Result;

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    Under(f64),
}

/// A figure that has no target of its own.
pub fn show(what: impl Display, figure: impl Display) {
    println!("  {what:<52} {figure}");
}

/// `unit` follows both the value and the target.
pub fn judge(what: impl Display, value: f64, unit: &str, target: Target) {
    let (words, bound, is_met) = match target {
        Target::AtLeast(bound) => ("at least", bound, value >= bound),
        Target::AtMost(bound) => ("at most", bound, value <= bound),
        Target::Under(bound) => ("under", bound, value < bound),
    };
    let figure = format!("{} {unit}", rounded(value));
    let verdict = if is_met { "met" } else { "MISSED" };
    show(what, format!("{figure:<16} {verdict}: {words} {bound}"));
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.001 => format!("{} µs", rounded(seconds * 1e6)),
        ..1.0 => format!("{} ms", rounded(seconds * 1e3)),
        _ => format!("{} s", rounded(seconds)),
    }
}

/// To three figures, or to a whole number.
pub fn rounded(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

/// The hardware, and how busy it is.
pub fn machine() -> Result<()> {
    let processors = std::fs::read_to_string("/proc/cpuinfo")?;
    let name = (processors
        .lines()
        .find(|line| line.starts_with("model name")))
    .and_then(|line| line.split_once(": "))
    .map_or("an unnamed processor", |(_, name)| name);
    let cores = std::thread::available_parallelism()?;
    let loads = std::fs::read_to_string("/proc/loadavg")?;
    let load = loads.split(' ').next().unwrap_or_default();
    println!("\n{cores} cores of {name}, load {load} over the last minute");
    Ok(())
}
