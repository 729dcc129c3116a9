//! What the columns of some tables mean, said once below them all.

use super::section::Section;
use crate::analysis::grouping::{distinct, in_groups};

/// The meaning of one column of one task's table.
#[derive(Debug, Clone)]
pub struct Explanation {
    pub heading: String,
    pub meaning: String,
    pub task: String,
}

/// A line for each meaning. It names its tasks only where a heading means something else in others.
pub fn legend(explained: Vec<&Explanation>) -> Option<Section> {
    let line = |meaning: &str| {
        let own = || explained.iter().filter(|it| it.meaning == meaning);
        let headings = distinct(own().map(|it| &*it.heading));
        let is_ambiguous =
            (explained.iter()).any(|it| it.meaning != meaning && headings.contains(&&*it.heading));
        let place = if is_ambiguous {
            format!(" in {}", distinct(own().map(|it| &*it.task)).join(", "))
        } else {
            String::new()
        };
        format!("{}{place}: {meaning}.", headings.join(", "))
    };
    // The meanings of one heading stand together.
    let by_heading = in_groups(explained.iter().copied(), |it| &it.heading);
    let meanings = by_heading.iter().flatten().map(|it| &*it.meaning);
    let notes: Vec<String> = distinct(meanings).into_iter().map(line).collect();
    (!notes.is_empty()).then(|| Section {
        title: "What the columns mean".to_owned(),
        tables: Vec::new(),
        notes,
    })
}
