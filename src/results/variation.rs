//! Why the seed alone may not repeat a task's result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TaskRecord;

/// Something in a task that the seed does not fix.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Variation {
    /// A time limit: `movetime` or `move_seconds`.
    Clock,
    /// An engine that searches on several threads.
    Threads,
    /// An engine that is weakened by `elo` or `Skill Level`, and draws its own mistakes.
    WeakenedEngine,
}

impl Variation {
    fn cause(self) -> &'static str {
        match self {
            Self::Clock => "a clock takes part",
            Self::Threads => "an engine searches on several threads",
            Self::WeakenedEngine => "an engine is weakened, and makes its mistakes at random",
        }
    }
}

impl TaskRecord {
    /// A sentence that says why the seed alone does not repeat the task, if it does not.
    pub(crate) fn repeat_note(&self) -> Option<String> {
        let causes: Vec<&str> = self.varies_by.iter().map(|it| it.cause()).collect();
        let causes = if causes.is_empty() {
            // Earlier releases did not record the cause.
            "a clock or an engine's own randomness takes part".to_owned()
        } else {
            causes.join(" and ")
        };
        (self.timed).then(|| format!("The seed alone does not repeat this task, since {causes}."))
    }
}
