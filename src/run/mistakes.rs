//! Gives the rows of an earlier release the mistakes that it did not record.

use std::path::Path;

use super::totals::Totals;
use crate::games::Registry;
use crate::results::{EPISODES_FILE, Row, Run, read_episodes, run_folder};

/// Works them out from the episodes of the run at `path`. A row whose episodes cannot all be read
/// stays without them.
pub fn add_mistakes(run: &mut Run, path: &Path, games: &Registry) {
    let lacks_them = |row: &Row| row.episodes > 0 && row.mistakes.is_none();
    // A saved run may hold a pipe, which would never end.
    let has_episodes = run_folder(path).join(EPISODES_FILE).is_file();
    if run.imported_from.is_some() || !has_episodes || !run.rows.iter().any(lacks_them) {
        return;
    }
    let Ok(mut totals) = Totals::new(run, games) else {
        return;
    };
    for episode in read_episodes(path).into_iter().flatten().flatten() {
        // A report on one game leaves the other games' rows out.
        let _ = totals.add(&episode);
    }
    let mut worked_out = run.clone();
    totals.fill(&mut worked_out);
    for (row, found) in run.rows.iter_mut().zip(worked_out.rows) {
        if (row.episodes, row.cases.len()) != (found.episodes, found.cases.len()) {
            continue;
        }
        row.mistakes = found.mistakes;
        row.weakest_categories = found.weakest_categories;
        for (case, found) in row.cases.iter_mut().zip(found.cases) {
            case.mistakes = found.mistakes;
        }
    }
}
