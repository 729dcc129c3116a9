//! Rows that the command line chooses by name.

use std::collections::HashSet;

use super::pairing::Pairing;
use crate::play::RowKey;
use crate::results::{Baseline, BaselineRow, Row, RowName, Run};

/// The rows of a player, of a prompt, or of both. With neither, it takes every model's row.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Choice {
    pub player: Option<String>,
    pub prompt: Option<String>,
}

impl Choice {
    fn takes(&self, (_, player, prompt): RowName<'_>) -> bool {
        let is_player = (self.player.as_ref()).map_or(prompt.is_some(), |name| name == player);
        is_player && self.takes_prompt(prompt)
    }

    fn takes_prompt(&self, prompt: Option<&str>) -> bool {
        self.prompt.as_ref().is_none_or(|it| is_prompt(it, prompt))
    }

    fn completed_by(&self, other: &Self, rows: Vec<RowName<'_>>) -> Self {
        let has_player = |name: &String| rows.iter().any(|(_, player, _)| player == name);
        let has_prompt = |name: &String| rows.iter().any(|&(.., prompt)| is_prompt(name, prompt));
        Self {
            player: (self.player.clone()).or(other.player.clone().filter(has_player)),
            prompt: (self.prompt.clone()).or(other.prompt.clone().filter(has_prompt)),
        }
    }

    pub fn takes_row(&self, row: &Row) -> bool {
        self.takes(row.key())
    }
}

/// Leaves only the chosen rows that pair. A name that one side gives holds for the other too, if
/// that side has it and gives none of its own.
pub fn keep_chosen_pairs(baseline: &mut Baseline, run: &mut Run, [base, new]: [Choice; 2]) {
    let of_base = base.completed_by(&new, baseline.rows.iter().map(BaselineRow::key).collect());
    let of_run = new.completed_by(&base, run.rows.iter().map(Row::key).collect());
    baseline.rows.retain(|row| of_base.takes(row.key()));
    run.rows.retain(|row| of_run.takes(row.key()));
    for task in &mut run.suite.tasks {
        task.prompts.retain(|name| of_run.takes_prompt(Some(name)));
    }

    let owned = |(task, player, prompt): RowName<'_>| RowKey::new(task, player, prompt);
    let (paired, partners): (HashSet<_>, HashSet<_>) = Pairing::of(baseline, run)
        .paired()
        .map(|(row, base)| (owned(row.key()), owned(base.key())))
        .unzip();
    run.rows.retain(|row| paired.contains(&owned(row.key())));
    baseline
        .rows
        .retain(|row| partners.contains(&owned(row.key())));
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
