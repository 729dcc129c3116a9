//! Keeps search off the async threads, and within the machine's cores.

use std::sync::LazyLock;

use tokio::sync::{Semaphore, oneshot};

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
    let (sender, result) = oneshot::channel();
    in_slot(Box::new(move || drop(sender.send(work())))).await?;
    Ok(result.await.expect("the work has sent its result"))
}

/// It is not generic, so that tokio's code for a task is compiled only once.
async fn in_slot(work: Box<dyn FnOnce() + Send>) -> Result<(), Fault> {
    let slot = SLOTS.acquire().await;
    tokio::task::spawn_blocking(move || {
        // Held by the thread, which goes on even when its caller has gone.
        let _slot = slot;
        work();
    })
    .await
    .map_err(|error| Fault(format!("internal error: {error}")))
}
