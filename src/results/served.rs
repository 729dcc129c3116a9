//! What a server said had answered.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
