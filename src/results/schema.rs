//! The JSON schemas of the records, and checking against them.

use std::sync::LazyLock;

use jsonschema::Validator;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::Value;

use super::{CaseResult, Episode, Run};
use crate::base::text;

pub static RUN: LazyLock<Checker> = LazyLock::new(Checker::of::<Run>);
pub static CASE: LazyLock<Checker> = LazyLock::new(Checker::of::<CaseResult>);
pub static EPISODE: LazyLock<Checker> = LazyLock::new(Checker::of::<Episode>);

/// The schema of a record, as `schemas/` holds it.
pub fn schema_of<T: JsonSchema>() -> Value {
    (SchemaGenerator::default().into_root_schema_for::<T>()).to_value()
}

/// One compiled schema.
pub struct Checker(Validator);

impl Checker {
    fn of<T: JsonSchema>() -> Self {
        Self(jsonschema::validator_for(&schema_of::<T>()).expect("schemars writes valid schemas"))
    }

    /// The first place where `record` breaks the schema.
    pub fn check(&self, record: &Value) -> Result<(), String> {
        if self.0.is_valid(record) {
            return Ok(());
        }
        self.0.validate(record).map_err(|error| {
            let problem = text::excerpt(&error.to_string(), 200);
            format!("`{}` breaks the schema: {problem}", error.instance_path())
        })
    }

    /// Checks a record as it would be written.
    pub fn check_written(&self, record: &impl serde::Serialize) -> Result<(), String> {
        self.check(&serde_json::to_value(record).map_err(|error| error.to_string())?)
    }
}
