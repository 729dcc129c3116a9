//! What differs between two resolved suites, as far as it could change a reply or a score.

use std::collections::BTreeSet;

use crate::analysis::Changes;
use crate::model::PYTHON_FUNCTION;
use crate::results::{Digest, ModelRecord, PromptRecord, Run, SuiteRecord, TaskRecord};

/// One phrase for each change. Budget, `max_fault_rate`, pacing, prices and checks are no change.
pub fn between(old: &Run, new: &Run) -> Vec<String> {
    let of_suites = between_suites(&old.suite, &new.suite);
    if !of_suites.is_empty() {
        return of_suites;
    }
    let players = |run: &Run| BTreeSet::from_iter(run.rows.iter().map(|row| row.player.clone()));
    let mut changes = Changes::default();
    changes.value("the list of players", &players(old), &players(new));
    changes.into_phrases()
}

pub fn between_suites(old: &SuiteRecord, new: &SuiteRecord) -> Vec<String> {
    let mut changes = Changes::default();
    changes.value("the seed", &old.seed, &new.seed);
    for (was, is) in paired(&mut changes, "task", &old.tasks, &new.tasks, |it| &it.id) {
        of_task(&mut changes, was, is);
    }
    let models = paired(&mut changes, "model", &old.models, &new.models, |it| {
        &it.player
    });
    for (was, is) in models {
        of_model(&mut changes, was, is);
    }
    let prompts = paired(&mut changes, "prompt", &old.prompts, &new.prompts, |it| {
        &it.name
    });
    for (was, is) in prompts {
        if !sends_the_same(was, is) {
            changes.prompt_text(&is.name);
        }
    }
    changes.into_phrases()
}

/// The hashes of a built-in template before and after it gained a part for a setting that is new.
/// A run that recorded the earlier text has no such setting, so it sends the same with the later.
const EXTENDED_TEMPLATES: [[&str; 2]; 1] = [["ebfdf398fab1c8a2", "f81b8574b6beae8c"]];

fn sends_the_same(was: &PromptRecord, is: &PromptRecord) -> bool {
    let is_same = |texts: (&String, &String)| {
        let hashes = [texts.0, texts.1].map(|text| Digest::of([text]).to_string());
        texts.0 == texts.1 || EXTENDED_TEMPLATES.iter().any(|known| hashes == *known)
    };
    was.templates.keys().eq(is.templates.keys())
        && (was.templates.values().zip(is.templates.values())).all(is_same)
}

fn of_task(changes: &mut Changes, was: &TaskRecord, is: &TaskRecord) {
    let of = |what: &str| format!("{what} of the task {}", is.id);
    let of_key = |key: &str| of(&format!("`{key}`"));
    let sorted = |task: &TaskRecord| task.prompts.iter().cloned().collect::<BTreeSet<_>>();
    changes.value(&of("the game"), &was.game, &is.game);
    changes.value(&of("the game's revision"), &was.revision, &is.revision);
    changes.settings(of_key, &was.settings, &is.settings);
    changes.value(&of("`attempts`"), &was.attempts, &is.attempts);
    changes.value(&of("`prompts`"), &sorted(was), &sorted(is));
    changes.value(&of("`vars`"), &was.vars, &is.vars);
    changes.value(&of("the opponent"), &was.opponent, &is.opponent);
    changes.value(&of("the list of rungs"), &was.rungs, &is.rungs);
    if was.cases_hash != is.cases_hash {
        changes.settings(of_key, &was.selection, &is.selection);
        changes.other(format!("{} changed", of("the cases")));
        changes.value("their number", &was.cases, &is.cases);
    }
}

fn of_model(changes: &mut Changes, was: &ModelRecord, is: &ModelRecord) {
    let of = |key: &str| format!("`{key}` of the model {}", is.player);
    changes.value(&of("model"), &was.model, &is.model);
    changes.value(&of("api"), &was.api, &is.api);
    changes.value(&of("base_url"), &was.base_url, &is.base_url);
    changes.value(&of("command"), &was.command, &is.command);
    changes.value(&of("input"), &was.json_input, &is.json_input);
    changes.settings(
        |key| of(&format!("extra_body.{key}")),
        &was.extra_body,
        &is.extra_body,
    );
    changes.settings(
        |key| of(&format!("headers.{key}")),
        &was.headers,
        &is.headers,
    );
    // Nothing else shows that a function has other weights.
    if is.base_url == PYTHON_FUNCTION {
        changes.settings(|key| of(&format!("tags.{key}")), &was.tags, &is.tags);
    }
}

/// Notes the items that only one list has, and returns those that both have.
fn paired<'t, T>(
    changes: &mut Changes,
    what: &str,
    old: &'t [T],
    new: &'t [T],
    name: fn(&T) -> &String,
) -> Vec<(&'t T, &'t T)> {
    let find = |items: &'t [T], item: &T| items.iter().find(|other| name(other) == name(item));
    for (items, others, fate) in [(old, new, "is gone"), (new, old, "is new")] {
        for item in items.iter().filter(|item| find(others, item).is_none()) {
            changes.other(format!("the {what} {} {fate}", name(item)));
        }
    }
    old.iter()
        .filter_map(|item| Some((item, find(new, item)?)))
        .collect()
}
