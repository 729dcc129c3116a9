//! Gets replies from models. `docs/reference/models.md` describes them.
//!
//! A [`Client`] paces and retries a [`Request`], and knows no API. Each try goes through `http`
//! or to a `command`, in the form that the model's `backend` gives it.

mod address;
mod advice;
mod backend;
mod batch;
mod billing;
mod cache;
mod client;
mod command;
mod connection;
mod definition;
pub mod echo;
mod ending;
mod environment;
mod error;
mod exchange;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod headers;
mod http;
mod json;
mod json_file;
mod pace;
mod prefill;
mod providers;
mod reply;
mod request;
mod secrets;
mod settings;
mod spec;

pub use backend::chat_form;
pub use batch::{
    Batch, BatchClient, Collected, MAX_BATCH_BYTES, MAX_BATCH_REQUESTS, Outcome, Search,
};
pub use cache::{Cache, CacheKey, Claim};
pub use client::{Client, ClientOptions, Meter, Notice};
pub use definition::{Definition, EXTENSIONS, Locate, Scope};
pub use environment::Environment;
pub use error::RequestError;
pub use pace::Pools;
pub use prefill::join as join_prefill;
pub use providers::PYTHON_FUNCTION;
pub use request::{Features, Message, Part, Reading, Request, Sample, Tool};
#[cfg(test)]
pub use settings::Settings;
pub use spec::ModelSpec;
