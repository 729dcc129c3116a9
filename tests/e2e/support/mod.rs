//! What the tests share.

pub mod batch_service;
mod endpoint;
mod project;
pub mod scripts;

pub use endpoint::{Endpoint, INPUT_TOKENS, OUTPUT_TOKENS, Received, Response};
pub use project::{Project, Ran, binary, reference_data, repository};
