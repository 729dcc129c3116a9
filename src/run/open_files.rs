//! Fits a run's concurrency to the limit on open files, since each request in flight is a socket.

use crate::suite::{ModelIndex, Plan};

/// Beside a quarter of the limit, for the run's own files, the cache and the engines' pipes.
const RESERVED_FILES: usize = 32;

/// The episodes at once for each model of the plan, with a warning if the limit lowered them.
pub fn fitted_concurrency(plan: &Plan) -> (Vec<usize>, Option<String>) {
    let asked: Vec<usize> = plan.models.iter().map(|model| model.concurrency).collect();
    let needed: Vec<usize> = ModelIndex::enumerate(&asked)
        .map(|(model, &asked)| asked.min(plan.episodes_of_model(model) as usize))
        .collect();
    let (total, limit) = (needed.iter().sum::<usize>(), limit());
    let room = (limit - limit / 4).saturating_sub(RESERVED_FILES).max(1);
    if total <= room {
        return (asked, None);
    }
    let fitted: Vec<usize> = needed.iter().map(|it| (it * room / total).max(1)).collect();
    let warning = format!(
        "the limit of {limit} open files lowers the concurrency from {total} to {}; raise it with \
         `ulimit -n`",
        fitted.iter().sum::<usize>()
    );
    (fitted, Some(warning))
}

fn limit() -> usize {
    #[cfg(unix)]
    {
        // SAFETY: the call only reads a setting of the process.
        if let Ok(limit) = usize::try_from(unsafe { libc::sysconf(libc::_SC_OPEN_MAX) }) {
            return limit;
        }
    }
    usize::MAX
}
