//! Where the replies of a merged or rescored run came from.

use crate::results::{Row, Run};

/// The ids of the runs that hold this run's replies, its own included.
pub fn origins(run: &Run) -> Vec<String> {
    let mut ids = run.made_from.clone().unwrap_or_default();
    ids.push(run.id.clone());
    ids
}

/// Whether some replies stand in both runs, which are then not separate evidence.
pub fn share_replies(first: &Run, second: &Run) -> bool {
    let of_second = origins(second);
    if origins(first).iter().any(|id| of_second.contains(id)) {
        return true;
    }
    // Earlier releases recorded no origin, but a run that they rescored kept every reply's time.
    let is_unrecorded = first.made_from.is_none() && second.made_from.is_none();
    let rows = model_rows(first);
    is_unrecorded && rows.iter().any(|row| row.ms > 0) && rows == model_rows(second)
}

fn model_rows(run: &Run) -> Vec<&Row> {
    run.rows.iter().filter(|row| !row.control).collect()
}
