//! Names that tell apart the different models which runs have called the same.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value};

use crate::base::text::excerpt;
use crate::results::{ModelRecord, Run};

/// What makes a model the one it is, by the setting's dotted name. Its address and price are no
/// part of it, since the same model may be served from elsewhere tomorrow.
type Identity = BTreeMap<String, String>;

/// A name for each model of some runs.
#[derive(Debug, Default)]
pub struct ModelNames(HashMap<Namesakes, Vec<(Identity, String)>>);

/// The program that played, which ranks apart, and the player.
type Namesakes = (Option<String>, String);

impl ModelNames {
    pub fn among(runs: &[&Run]) -> Self {
        let mut identities = HashMap::<Namesakes, Vec<Identity>>::new();
        for run in runs {
            for model in &run.suite.models {
                let key = (run.imported_from.clone(), model.player.clone());
                let (known, identity) = (identities.entry(key).or_default(), identity(model));
                if !known.contains(&identity) {
                    known.push(identity);
                }
            }
        }
        let shared = identities.into_iter().filter(|(_, all)| all.len() > 1);
        let named = shared.map(|(key, all)| {
            let names = names(&key.1, &all);
            (key, all.into_iter().zip(names).collect())
        });
        Self(named.collect())
    }

    /// `player` itself, unless another run gave that name to another model: then `m (gpt-5.5)`.
    pub fn of<'a>(&'a self, run: &Run, player: &'a str) -> &'a str {
        let told_apart = || {
            let all = self
                .0
                .get(&(run.imported_from.clone(), player.to_owned()))?;
            let own = identity(run.suite.model(player)?);
            all.iter().find(|(identity, _)| *identity == own)
        };
        told_apart().map_or(player, |(_, name)| name)
    }
}

fn identity(model: &ModelRecord) -> Identity {
    fn add(identity: &mut Identity, prefix: &str, fields: &Map<String, Value>) {
        for (key, value) in fields {
            let key = format!("{prefix}{key}");
            match value {
                Value::Object(inner) => add(identity, &format!("{key}."), inner),
                Value::String(text) => drop(identity.insert(format!("{key}="), text.clone())),
                other => drop(identity.insert(format!("{key}="), other.to_string())),
            }
        }
    }
    // The id or the command has no key, so it sorts first and is shown bare.
    let what = model.command.as_ref().unwrap_or(&model.model);
    let mut identity = Identity::from([(String::new(), what.clone())]);
    add(&mut identity, "", &model.extra_body);
    // A server may give each checkpoint the same id, and then only the tags tell them apart.
    add(&mut identity, "tags.", &model.tags);
    identity
}

/// A name for each of the models called `player`, with the settings in which it differs from some other.
fn names(player: &str, all: &[Identity]) -> Vec<String> {
    let mut seen = HashMap::<String, usize>::new();
    let name = |own: &Identity| {
        let differing = (own.iter())
            .filter(|(key, value)| all.iter().any(|other| other.get(*key) != Some(value)));
        let mut facts: Vec<String> = differing.map(|(key, it)| format!("{key}{it}")).collect();
        if facts.is_empty() {
            facts.push("defaults".to_owned());
        }
        let facts = excerpt(&facts.join(", "), 60);
        match seen
            .entry(facts.clone())
            .and_modify(|it| *it += 1)
            .or_insert(1)
        {
            1 => format!("{player} ({facts})"),
            count => format!("{player} ({facts}, version {count})"),
        }
    };
    all.iter().map(name).collect()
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
