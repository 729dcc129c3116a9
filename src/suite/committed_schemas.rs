//! Keeps `schemas/` equal to what the types generate.

use std::path::Path;

use super::schema::suite_schema;
use crate::results::schema::schema_of;
use crate::results::{Baseline, Episode, Run};

#[test]
fn the_committed_schemas_are_those_of_the_types() {
    let schemas = [
        ("suite", suite_schema()),
        ("run", schema_of::<Run>()),
        ("episode", schema_of::<Episode>()),
        ("baseline", schema_of::<Baseline>()),
    ];
    for (name, schema) in schemas {
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("schemas/{name}.schema.json"));
        let text = format!("{schema:#}\n");
        if std::env::var_os("EVALRUN_WRITE_SCHEMAS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).is_ok_and(|committed| committed == text),
            "{} is out of date; run `EVALRUN_WRITE_SCHEMAS=1 cargo test schemas`",
            path.display()
        );
    }
}
