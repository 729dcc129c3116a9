//! Talking to models: model files, the two APIs, retry, pacing, cost and the reply cache.
//! `docs/models.md` describes them.

mod address;
mod anomalies;
mod anthropic;
mod body;
mod cache;
mod chat;
mod client;
mod environment;
mod exchange;
mod json;
mod json_file;
mod pace;
mod providers;
mod reply;
mod request;
mod secrets;
mod settings;
mod spec;
mod toml_file;
mod trouble;
mod wording;

pub use anomalies::Anomalies;
pub use cache::{Cache, Claim};
pub use client::{Client, ClientOptions, Notice, RequestError};
pub use environment::Environment;
pub use request::Request;
pub use spec::ModelSpec;

/// Settings for a property test that draws the same inputs on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
