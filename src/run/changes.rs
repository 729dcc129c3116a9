//! What differs between two resolved suites, as far as it could change a reply or a score.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::base::json::differences;
use crate::base::text::excerpt;
use crate::results::{Digest, ModelRecord, PromptRecord, Run, TaskRecord};

/// One phrase for each change. Budget, `max_fault_rate`, pacing, prices and checks are no change.
pub fn between(old: &Run, new: &Run) -> Vec<String> {
    let mut changes = Changes::default();
    let (was, is) = (&old.suite, &new.suite);
    changes.value("the seed", &was.seed, &is.seed);
    for (was, is) in changes.paired("task", &was.tasks, &is.tasks, |task| &task.id) {
        changes.task(was, is);
    }
    for (was, is) in changes.paired("model", &was.models, &is.models, |model| &model.player) {
        changes.model(was, is);
    }
    for (was, is) in changes.paired("prompt", &was.prompts, &is.prompts, |prompt| &prompt.name) {
        if !sends_the_same(was, is) {
            changes
                .0
                .push(format!("the text of the prompt {} changed", is.name));
        }
    }
    if changes.0.is_empty() {
        let players = |run: &Run| -> BTreeSet<String> {
            run.rows.iter().map(|row| row.player.clone()).collect()
        };
        changes.value("the players and controls", &players(old), &players(new));
    }
    changes.0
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

#[derive(Default)]
struct Changes(Vec<String>);

impl Changes {
    fn task(&mut self, was: &TaskRecord, is: &TaskRecord) {
        let of = |what: &str| format!("{what} of the task {}", is.id);
        let sorted = |task: &TaskRecord| task.prompts.iter().cloned().collect::<BTreeSet<_>>();
        self.value(&of("the game"), &was.game, &is.game);
        self.value(&of("the game's revision"), &was.revision, &is.revision);
        self.keys(&of, &was.settings, &is.settings);
        self.value(&of("`attempts`"), &was.attempts, &is.attempts);
        self.value(&of("`prompts`"), &sorted(was), &sorted(is));
        self.value(&of("`vars`"), &was.vars, &is.vars);
        self.value(&of("the opponent"), &was.opponent, &is.opponent);
        self.value(&of("the rungs"), &was.rungs, &is.rungs);
        if was.cases_hash != is.cases_hash {
            self.keys(&of, &was.selection, &is.selection);
            self.0.push(match was.cases == is.cases {
                true => format!("{} changed", of("the cases")),
                false => format!(
                    "{} changed from {} to {}",
                    of("the cases"),
                    was.cases,
                    is.cases
                ),
            });
        }
    }

    fn model(&mut self, was: &ModelRecord, is: &ModelRecord) {
        let of = |what: &str| format!("{what} of the model {}", is.player);
        self.value(&of("`model`"), &was.model, &is.model);
        self.value(&of("`api`"), &was.api, &is.api);
        self.value(&of("`base_url`"), &was.base_url, &is.base_url);
        self.value(&of("`command`"), &was.command, &is.command);
        self.value(&of("`input`"), &was.json_input, &is.json_input);
        self.keys(
            &|key| of(&format!("{key} in `extra_body`")),
            &was.extra_body,
            &is.extra_body,
        );
    }

    /// Notes the items that only one list has, and returns those that both have.
    fn paired<'t, T>(
        &mut self,
        what: &str,
        old: &'t [T],
        new: &'t [T],
        name: fn(&T) -> &String,
    ) -> Vec<(&'t T, &'t T)> {
        let find = |items: &'t [T], item: &T| items.iter().find(|other| name(other) == name(item));
        for (items, others, fate) in [(old, new, "is gone"), (new, old, "is new")] {
            let alone = items.iter().filter(|item| find(others, item).is_none());
            self.0
                .extend(alone.map(|item| format!("the {what} {} {fate}", name(item))));
        }
        old.iter()
            .filter_map(|item| Some((item, find(new, item)?)))
            .collect()
    }

    fn keys(
        &mut self,
        of: &dyn Fn(&str) -> String,
        was: &Map<String, Value>,
        is: &Map<String, Value>,
    ) {
        for it in differences(&json!(was), &json!(is)) {
            self.value(&of(&format!("`{}`", it.path)), &it.left, &it.right);
        }
    }

    fn value<T: PartialEq + Serialize>(&mut self, what: &str, was: &T, is: &T) {
        if was != is {
            let show = |value| excerpt(&serde_json::to_string(value).unwrap_or_default(), 80);
            self.0
                .push(format!("{what} changed from {} to {}", show(was), show(is)));
        }
    }
}
