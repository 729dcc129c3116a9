//! Metrics: what a game declares about them, and their values.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What a task says about one of its metrics. `score` is declared like any other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Metric {
    /// The name in `metrics`, `gate` and `expect`.
    pub name: String,
    /// Whether each case has a value, so that the metric can be gated.
    pub per_case: bool,
    /// Whether a fall is an improvement.
    pub lower_is_better: bool,
    /// Whether values spread over the range from 0 to `max`, as a rate's do.
    pub bounded: bool,
    /// The highest value possible, if there is one.
    pub max: Option<f64>,
    /// What it measures, as a phrase for a table's legend.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meaning: Option<Cow<'static, str>>,
    /// Whether it counts some of the player's moves, so that a row with no move has no value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub counts_moves: bool,
}

impl Metric {
    /// A metric with a value from 0 to `max` for each case.
    pub(crate) fn bounded(name: &str, max: f64) -> Self {
        Self {
            bounded: true,
            ..Self::unbounded(name, Some(max))
        }
    }

    /// A metric with a value from 0 up for each case. A `cap` only cuts off its tail.
    pub(crate) fn unbounded(name: &str, cap: Option<f64>) -> Self {
        Self {
            name: name.to_owned(),
            per_case: true,
            lower_is_better: false,
            bounded: false,
            max: cap,
            meaning: None,
            counts_moves: false,
        }
    }

    /// The number of the player's moves in an episode that were mistakes of one kind.
    pub(crate) fn of_mistakes(name: &str) -> Self {
        Self {
            lower_is_better: true,
            counts_moves: true,
            ..Self::unbounded(name, None)
        }
    }

    /// A metric that only a whole row has.
    pub(crate) fn of_row(name: &str) -> Self {
        Self {
            per_case: false,
            ..Self::unbounded(name, None)
        }
    }

    /// How much worse `value` could get.
    pub(crate) fn room_to_worsen(&self, value: f64) -> f64 {
        if self.lower_is_better {
            self.max.unwrap_or(f64::INFINITY) - value
        } else {
            value
        }
    }

    pub(crate) fn means(self, meaning: &'static str) -> Self {
        Self {
            meaning: Some(meaning.into()),
            ..self
        }
    }

    pub(crate) fn lower_is_better(self) -> Self {
        Self {
            lower_is_better: true,
            ..self
        }
    }
}

/// How the intervals of a task's scores are worked out. A run records it, so that `verify` can
/// repeat what an earlier release found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum IntervalMethod {
    /// As if a bounded score spread as widely as passes and fails do. Runs that name no method have it.
    #[default]
    WidestSpread,
    /// From the spread that the scores have.
    OwnSpread,
}

/// Values by metric name. A metric that has no value is absent.
// A run holds one for every episode, so those with the same names can share them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Metrics {
    /// Sorted.
    names: Arc<Vec<Cow<'static, str>>>,
    values: Vec<f64>,
}

impl Metrics {
    /// The value of the metric `name`.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.place(name).ok().map(|index| self.values[index])
    }

    /// Every name with its value, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        (self.names.iter().map(Cow::as_ref)).zip(self.values.iter().copied())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Sets a value. One that is not finite is no value, and is left out.
    pub(crate) fn set(&mut self, name: impl Into<Cow<'static, str>>, value: f64) {
        let name = name.into();
        match self.place(&name) {
            _ if !value.is_finite() => {}
            Ok(index) => self.values[index] = value,
            Err(index) => {
                Arc::make_mut(&mut self.names).insert(index, name);
                self.values.insert(index, value);
            }
        }
    }

    /// Like [`Self::iter`], with names that are cheap to keep.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (Cow<'static, str>, f64)> {
        (self.names.iter().cloned()).zip(self.values.iter().copied())
    }

    /// Saves memory if one of the first few `others` has the same names.
    pub(crate) fn share_names<'a>(&mut self, others: impl Iterator<Item = &'a Self>) {
        if let Some(same) = others.take(8).find(|other| other.names == self.names) {
            self.names = Arc::clone(&same.names);
        }
    }

    fn place(&self, name: &str) -> Result<usize, usize> {
        (self.names).binary_search_by(|other| other.as_ref().cmp(name))
    }
}

impl<N: Into<Cow<'static, str>>> FromIterator<(N, f64)> for Metrics {
    fn from_iter<I: IntoIterator<Item = (N, f64)>>(values: I) -> Self {
        let mut metrics = Self::default();
        for (name, value) in values {
            metrics.set(name, value);
        }
        metrics
    }
}

impl Serialize for Metrics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Metrics {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = BTreeMap::<Cow<'static, str>, f64>::deserialize(deserializer)?;
        let (names, values) = values.into_iter().unzip();
        let names = Arc::new(names);
        Ok(Self { names, values })
    }
}

impl JsonSchema for Metrics {
    fn schema_name() -> Cow<'static, str> {
        "Metrics".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        BTreeMap::<String, f64>::json_schema(generator)
    }
}
