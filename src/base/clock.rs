//! A clock that stands still while this process is suspended, by Ctrl-Z, SIGSTOP or a laptop's sleep.
//!
//! Requests and engines are timed with it, so that a suspension is nobody's time-out. No system
//! clock leaves out a SIGSTOP. A thread therefore reads the system's clock many times a second,
//! and a long gap between two readings is taken for a suspension.

use std::ops::Add;
use std::pin::pin;
use std::sync::{LazyLock, Mutex};
use std::time::{self, Duration};

use super::locked;

const READING_INTERVAL: Duration = Duration::from_millis(40);
/// A shorter gap between readings may come from a busy machine, and counts as running time.
const MIN_SUSPENSION: Duration = Duration::from_millis(250);

/// The time of the last reading, on the system's clock and on this one.
static LAST_READING: LazyLock<Mutex<(time::Instant, Instant)>> = LazyLock::new(|| {
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(READING_INTERVAL);
            Instant::now();
        }
    });
    Mutex::new((time::Instant::now(), Instant(Duration::ZERO)))
});

/// A point in the time that this process has spent running.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(Duration);

impl Instant {
    pub fn now() -> Self {
        let (system, running) = &mut *locked(&LAST_READING);
        let gap = system.elapsed();
        *system += gap;
        if gap < MIN_SUSPENSION {
            running.0 += gap;
        }
        *running
    }

    pub fn elapsed(self) -> Duration {
        Self::now().0 - self.0
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration))
    }
}

/// The result of `work`, or `None` if the deadline comes first.
pub async fn timeout_at<T>(deadline: Instant, work: impl Future<Output = T>) -> Option<T> {
    let mut work = pin!(work);
    loop {
        let left = deadline.0.saturating_sub(Instant::now().0);
        match tokio::time::timeout(left, &mut work).await {
            Ok(result) => return Some(result),
            Err(_) if Instant::now() >= deadline => return None,
            // Tokio's timer ran on through a suspension.
            Err(_) => {}
        }
    }
}
