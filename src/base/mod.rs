//! What every other layer stands on: errors, files, settings, seeds and child processes.

pub mod clock;
mod compute;
mod digest;
mod error;
pub mod files;
pub mod json;
pub mod names;
pub mod process;
pub mod process_group;
mod seed;
pub mod settings;
pub mod text;
pub mod toml_file;
mod workspace;

pub use compute::{compute, cores};
pub use digest::{Digest, sha256};
pub use error::{Fault, InputError};
pub use seed::{Rng, Seed};
pub use workspace::{Found, Workspace, built_in_files};

/// The fields of a struct, or the entries of a JSON object. Any other value has none.
pub fn to_map(value: impl serde::Serialize) -> serde_json::Map<String, serde_json::Value> {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::Object(map)) => map,
        _ => serde_json::Map::new(),
    }
}

/// Locks a mutex. Our critical sections leave their data whole, so a panic elsewhere spoils nothing.
pub fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Property tests are seeded, and write no files.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..proptest::test_runner::Config::with_cases(cases)
    }
}
