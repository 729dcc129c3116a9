//! What a server said had answered.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most names that a row keeps of each kind. Some servers make up a fingerprint for every reply.
const MAX_NAMES: usize = 32;

/// What a response named as its source. Each field is absent if the response did not have it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Served {
    /// The model, which may differ from the one that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The server's mark for its weights and its configuration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system_fingerprint: Option<String>,
    /// The provider to which a router passed the request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
}

/// The different names that a row's responses gave, up to the first 32 in alphabetical order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ServedNames {
    /// The models.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub model: BTreeSet<String>,
    /// The servers' marks for their weights and their configuration.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub system_fingerprint: BTreeSet<String>,
    /// The providers behind a router.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub provider: BTreeSet<String>,
}

impl ServedNames {
    pub(crate) fn add(&mut self, served: &Served) {
        insert(&mut self.model, &served.model);
        insert(&mut self.system_fingerprint, &served.system_fingerprint);
        insert(&mut self.provider, &served.provider);
    }

    pub(crate) fn join(&mut self, other: &Self) {
        insert(&mut self.model, &other.model);
        insert(&mut self.system_fingerprint, &other.system_fingerprint);
        insert(&mut self.provider, &other.provider);
    }

    /// Each field's name, with its values here and in `other`.
    pub(crate) fn beside<'a>(
        &'a self,
        other: &'a Self,
    ) -> [(&'static str, &'a BTreeSet<String>, &'a BTreeSet<String>); 3] {
        [
            ("model", &self.model, &other.model),
            (
                "system_fingerprint",
                &self.system_fingerprint,
                &other.system_fingerprint,
            ),
            ("provider", &self.provider, &other.provider),
        ]
    }
}

/// What is kept does not depend on the order in which the names arrive.
fn insert<'a>(known: &mut BTreeSet<String>, names: impl IntoIterator<Item = &'a String>) {
    for name in names {
        if !known.contains(name) {
            known.insert(name.clone());
        }
        if known.len() > MAX_NAMES {
            known.pop_last();
        }
    }
}
