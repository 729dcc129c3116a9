//! Names that tell apart the different models which runs have called the same.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value};

use crate::base::text::excerpt;
use crate::results::{ModelRecord, Run};

/// The most characters that a name gets to tell its model apart.
const MAX_DIFFERENCES: usize = 60;

/// What makes a model the one it is, by the setting's dotted name. Its address and price are no
/// part of it, since the same model may be served from elsewhere tomorrow.
type Identity = BTreeMap<String, String>;

/// A name for each model of some runs.
#[derive(Debug, Default)]
pub struct ModelNames(HashMap<Namesakes, HashMap<Identity, String>>);

/// The program that played, which ranks apart, and the player.
type Namesakes = (Option<String>, String);

impl ModelNames {
    pub fn among(runs: &[&Run]) -> Self {
        let mut identities = HashMap::<Namesakes, Vec<Identity>>::new();
        for run in runs {
            for model in &run.suite.models {
                let key = (run.imported_from.clone(), model.player.clone());
                let known = identities.entry(key).or_default();
                let identity = identity(model);
                if !known.contains(&identity) {
                    known.push(identity);
                }
            }
        }
        let mut named = HashMap::new();
        for ((program, player), all) in identities {
            if all.len() > 1 {
                let names = names(&player, &all);
                named.insert((program, player), all.into_iter().zip(names).collect());
            }
        }
        Self(named)
    }

    /// `player` itself, unless another run gave that name to another model: then `m (gpt-5.5)`.
    pub fn of<'a>(&'a self, run: &Run, player: &'a str) -> &'a str {
        let key = (run.imported_from.clone(), player.to_owned());
        if let Some(names) = self.0.get(&key)
            && let Some(model) = run.suite.model(player)
            && let Some(name) = names.get(&identity(model))
        {
            return name;
        }
        player
    }
}

fn identity(model: &ModelRecord) -> Identity {
    // The id or the command has no key, so it sorts first and is shown bare.
    let what = model.command.as_ref().unwrap_or(&model.model);
    let mut identity = Identity::from([(String::new(), what.clone())]);
    add_settings(&mut identity, "", &model.extra_body);
    // A server may give each checkpoint the same id, and then only the tags tell them apart.
    add_settings(&mut identity, "tags.", &model.tags);
    identity
}

fn add_settings(identity: &mut Identity, prefix: &str, settings: &Map<String, Value>) {
    for (key, value) in settings {
        if let Value::Object(inner) = value {
            add_settings(identity, &format!("{prefix}{key}."), inner);
        } else {
            let text = value.as_str().map_or(value.to_string(), str::to_owned);
            identity.insert(format!("{prefix}{key}="), text);
        }
    }
}

/// A name for each of the models called `player`, with the settings in which it differs from some other.
fn names(player: &str, all: &[Identity]) -> Vec<String> {
    let mut uses = HashMap::<String, usize>::new();
    let mut names = Vec::new();
    for own in all {
        let mut differences = excerpt(&differences(own, all), MAX_DIFFERENCES);
        // Two long lists may be cut to the same text.
        let count = uses.entry(differences.clone()).or_default();
        *count += 1;
        if *count > 1 {
            differences += &format!(", version {count}");
        }
        names.push(format!("{player} ({differences})"));
    }
    names
}

fn differences(own: &Identity, all: &[Identity]) -> String {
    let mut settings = Vec::new();
    for (key, value) in own {
        if all.iter().any(|other| other.get(key) != Some(value)) {
            settings.push(format!("{key}{value}"));
        }
    }
    if settings.is_empty() {
        "defaults".to_owned()
    } else {
        settings.join(", ")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::to_map;

    fn names_of(models: &[(&str, &str, Value)]) -> Vec<String> {
        let run = |(id, base_url, extra_body): &(&str, &str, Value)| {
            let mut run = Run::default();
            run.suite.models.push(ModelRecord {
                player: "m".to_owned(),
                model: (*id).to_owned(),
                base_url: (*base_url).to_owned(),
                extra_body: to_map(extra_body),
                ..ModelRecord::default()
            });
            run
        };
        let runs: Vec<Run> = models.iter().map(run).collect();
        let names = ModelNames::among(&Vec::from_iter(&runs));
        runs.iter().map(|run| names.of(run, "m").into()).collect()
    }

    #[test]
    fn a_name_says_only_what_differs() {
        let none = || json!({});
        assert_eq!(
            names_of(&[("a", "x", none()), ("a", "y", none())]),
            ["m", "m"]
        );
        assert_eq!(
            names_of(&[("a", "", none()), ("b", "", none()), ("a", "", none())]),
            ["m (a)", "m (b)", "m (a)"]
        );
        let effort = json!({"top_p": 1, "reasoning": {"effort": "low"}});
        assert_eq!(
            names_of(&[("a", "", json!({"top_p": 1})), ("a", "", effort)]),
            ["m (defaults)", "m (reasoning.effort=low)"]
        );
        let [a, b] = ["a", "b"].map(|end| "long/".repeat(20) + end);
        let long = names_of(&[(&a, "", none()), (&b, "", none())]);
        assert_ne!(long[0], long[1]);
    }
}
