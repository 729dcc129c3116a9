//! Which half of its cases a task played.

use super::{SuiteRecord, TaskRecord};

impl TaskRecord {
    /// `dev` or `test`, if the task played only that half of its cases.
    pub fn split(&self) -> Option<&str> {
        self.selection.get("split")?.as_str()
    }
}

impl SuiteRecord {
    /// The half that all its tasks played, or `by task` if they differ.
    pub(crate) fn split(&self) -> Option<&str> {
        let first = self.tasks.first()?.split();
        if self.tasks.iter().all(|task| task.split() == first) {
            first
        } else {
            Some("by task")
        }
    }
}

/// What the title of a table says of its split.
pub(crate) fn split_in_title(split: Option<&str>) -> String {
    split.map_or(String::new(), |split| format!(", split {split}"))
}
