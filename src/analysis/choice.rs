//! Rows that the command line chooses by name.

use std::collections::HashSet;

use super::pairing::Pairing;
use crate::play::RowKey;
use crate::results::{Baseline, BaselineRow, Row, Run};

/// The rows of a player, of a prompt, or of both. With neither, it takes every model's row.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Choice {
    pub player: Option<String>,
    pub prompt: Option<String>,
}

impl Choice {
    pub fn takes(&self, player: &str, prompt: Option<&str>) -> bool {
        let is_player = (self.player.as_ref()).map_or(prompt.is_some(), |name| name == player);
        is_player && (self.prompt.as_ref()).is_none_or(|name| is_prompt(name, prompt))
    }

    fn completed_by<'a>(
        &self,
        other: &Self,
        rows: impl Iterator<Item = (&'a str, Option<&'a str>)> + Clone,
    ) -> Self {
        let has_player = |name: &String| rows.clone().any(|row| row.0 == name);
        let has_prompt = |name: &String| rows.clone().any(|row| is_prompt(name, row.1));
        Self {
            player: (self.player.clone()).or(other.player.clone().filter(has_player)),
            prompt: (self.prompt.clone()).or(other.prompt.clone().filter(has_prompt)),
        }
    }

    pub fn takes_row(&self, row: &Row) -> bool {
        self.takes(&row.player, row.prompt.as_deref())
    }
}

/// Leaves only the chosen rows that pair. A name that one side gives holds for the other too, if
/// that side has it and gives none of its own.
pub fn keep_chosen_pairs(baseline: &mut Baseline, run: &mut Run, [base, new]: [Choice; 2]) {
    let of_base = baseline
        .rows
        .iter()
        .map(|row| (&*row.player, row.prompt.as_deref()));
    let of_run = run
        .rows
        .iter()
        .map(|row| (&*row.player, row.prompt.as_deref()));
    let (base, new) = (
        base.completed_by(&new, of_base),
        new.completed_by(&base, of_run),
    );
    (baseline.rows).retain(|row| base.takes(&row.player, row.prompt.as_deref()));
    run.rows.retain(|row| new.takes_row(row));
    for task in &mut run.suite.tasks {
        (task.prompts)
            .retain(|prompt| (new.prompt.as_ref()).is_none_or(|it| is_prompt(it, Some(prompt))));
    }

    let key = |row: &Row| RowKey::new(&row.task, &row.player, row.prompt.as_deref());
    let base_key = |row: &BaselineRow| RowKey::new(&row.task, &row.player, row.prompt.as_deref());
    let (paired, partners): (HashSet<_>, HashSet<_>) = (Pairing::of(baseline, run).rows.iter())
        .filter_map(|&(row, _, partner)| Some((key(row), base_key(partner?))))
        .unzip();
    run.rows.retain(|row| paired.contains(&key(row)));
    (baseline.rows).retain(|row| partners.contains(&base_key(row)));
}

/// The first row that `name` stands for: a player, a prompt, or both with a space between.
pub fn find_named<'a>(name: &str, rows: &[&'a Row]) -> Option<&'a Row> {
    let is_named = |row: &&Row| {
        let after_player = name
            .strip_prefix(&row.player)
            .and_then(|it| it.strip_prefix(' '));
        let prompt = after_player.map_or(name, |rest| rest.trim_start_matches("/ "));
        name == row.player || is_prompt(prompt, row.prompt.as_deref())
    };
    rows.iter().copied().find(is_named)
}

/// A prompt may be named without its game, as in a suite.
fn is_prompt(name: &str, prompt: Option<&str>) -> bool {
    prompt.is_some_and(|full| full == name || full.split_once('/').is_some_and(|it| it.1 == name))
}
