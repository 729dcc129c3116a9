//! A task's `positions` key, and seeded sampling.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{MAX_EPISODES, Split};
use crate::base::{InputError, Seed, settings};

/// The puzzles of an adaptive task that gives no `sample`. They place most players within half a move.
const DEFAULT_ADAPTIVE_SAMPLE: usize = 40;
/// So many puzzles of a file are kept at each of its levels.
const MAX_ADAPTIVE_SAMPLE: usize = 5_000;

/// Which positions a task plays.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Positions {
    /// The name of a position set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<String>,
    /// The path of a position file, relative to the suite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Only the positions with these ids.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ids: Option<Vec<String>>,
    /// Only the positions in any of these categories.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub categories: Option<Vec<String>>,
    /// Only the puzzles rated from the first number to the second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rating: Option<[u32; 2]>,
    /// Only the positions in this half. The halves share no position under any seed or sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<Split>,
    /// A seeded sample of this many. A larger sample contains a smaller one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample: Option<usize>,
    /// Whether each row's results so far pick the depth or the rating of its next puzzles.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub adaptive: bool,
}

impl Positions {
    /// Reads the value of `positions`; a bare string is a set's name. Errors are placed under that key.
    pub fn read(value: &Value) -> Result<Self, InputError> {
        let positions = match value {
            Value::String(set) => Ok(Self {
                set: Some(set.clone()),
                ..Self::default()
            }),
            other => settings::read(other),
        };
        positions
            .and_then(Self::checked)
            .map_err(|error| error.under("positions"))
    }

    fn checked(mut self) -> Result<Self, InputError> {
        if self.set.is_some() && self.file.is_some() {
            return Err(InputError::new("`set` and `file` are both given").help("keep one of them"));
        }
        for (key, list) in [("ids", &self.ids), ("categories", &self.categories)] {
            if list.as_ref().is_some_and(Vec::is_empty) {
                return Err(settings::empty_list("position").under(key));
            }
        }
        if let Some([min, max]) = self.rating.filter(|[min, max]| min > max) {
            return Err(InputError::new("the range is empty")
                .help(format!("write [{max}, {min}]"))
                .under("rating"));
        }
        let mut most = MAX_EPISODES as usize;
        if self.adaptive {
            if self.ids.is_some() {
                return Err(InputError::new("an adaptive task picks its own puzzles")
                    .help("remove `ids` or `adaptive`")
                    .under("ids"));
            }
            self.sample.get_or_insert(DEFAULT_ADAPTIVE_SAMPLE);
            most = MAX_ADAPTIVE_SAMPLE;
        }
        if let Some(sample) = self.sample {
            settings::within("sample", sample, 1..=most)?;
        }
        Ok(self)
    }

    /// Refuses, with this `message`, the keys that a set that is made from the seed cannot use.
    pub fn check_for_generated(&self, message: &str) -> Result<(), InputError> {
        let key = match (&self.file, self.rating) {
            (Some(_), _) => "file",
            (None, Some(_)) => "rating",
            (None, None) => return Ok(()),
        };
        let help = format!("remove `{key}`, and choose with `categories` and `sample`");
        Err(InputError::new(message).help(help).under(key))
    }

    /// The error for `adaptive` on positions that have no levels to pick from. A game replaces its
    /// help with one that names the sets that have them.
    pub fn cannot_adapt() -> InputError {
        InputError::new("these positions have no depths or ratings to pick by")
            .help("remove `adaptive`")
            .under("adaptive")
    }
}

/// Keeps a seeded sample of a stream, and no more than that in memory. Each id is hashed with the
/// seed and the lowest hashes stay, so a larger sample contains a smaller one and the stream's
/// order does not matter.
#[derive(Debug)]
pub struct Sampler<T> {
    seed: Seed,
    size: usize,
    kept: BTreeMap<Seed, T>,
}

impl<T> Sampler<T> {
    pub fn new(seed: Seed, size: usize) -> Self {
        Self {
            seed: seed.with("sample"),
            size,
            kept: BTreeMap::new(),
        }
    }

    /// Whether the item `id` would be kept for now.
    pub fn has_room_for(&self, id: &str) -> bool {
        let is_before = |(last, _): (&Seed, _)| self.seed.with(id) <= *last;
        self.kept.len() < self.size || self.kept.last_key_value().is_some_and(is_before)
    }

    /// Offers the item `id`, which is made only if it is kept for now. Returns the item that had
    /// the same id, if the sample held one.
    pub fn offer(&mut self, id: &str, make: impl FnOnce() -> T) -> Option<T> {
        if !self.has_room_for(id) {
            return None;
        }
        let repeated = self.kept.insert(self.seed.with(id), make());
        if self.kept.len() > self.size {
            self.kept.pop_last();
        }
        repeated
    }

    /// The sample, in the order of its hashes: a smaller sample is the start of a larger one.
    pub fn finish(self) -> Vec<T> {
        self.kept.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(size: usize, ids: impl Iterator<Item = u32>) -> Vec<u32> {
        let mut sampler = Sampler::new(Seed::new(1), size);
        for id in ids {
            sampler.offer(&id.to_string(), || id);
        }
        sampler.finish()
    }

    #[test]
    fn a_larger_sample_contains_a_smaller_in_any_order_of_the_stream() {
        let small = sample(5, 0..100);
        assert_eq!(small.len(), 5);
        assert_eq!(small, sample(20, (0..100).rev())[..5]);
    }
}
