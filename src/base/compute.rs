//! Keeps search off the async threads, and within the machine's cores.

use std::sync::LazyLock;

use tokio::sync::Semaphore;

use super::Fault;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
static SLOTS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(cores()));

pub fn cores() -> usize {
    *CORES
}

/// Runs `work` on a thread of its own once a core is free.
pub async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Fault> {
    let slot = SLOTS.acquire().await;
    tokio::task::spawn_blocking(move || {
        // Held by the thread, which goes on even when its caller has gone.
        let _slot = slot;
        work()
    })
    .await
    .map_err(|error| Fault(format!("internal error: {error}")))
}
