//! Ctrl-C, SIGTERM and SIGHUP.

use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use tokio_util::sync::CancellationToken;

use crate::run::Options;

/// Signals that come this close together are one request to stop: `timeout`, systemd and a
/// closing terminal each send two.
const SAME_REQUEST: Duration = Duration::from_millis(100);
/// The Python package gives its process's id here.
#[cfg(unix)]
const CALLER_VARIABLE: &str = "EVALRUN_CALLER_PID";
#[cfg(unix)]
const CALLER_CHECK_INTERVAL: Duration = Duration::from_millis(100);

pub struct Interrupts {
    /// Cancelled by the first signal.
    pub interrupt: CancellationToken,
    /// Cancelled by the second, which gives up the requests in flight.
    pub abandon: CancellationToken,
}

impl Interrupts {
    /// From here on the signals no longer end the process.
    pub fn listen() -> Self {
        let (interrupt, abandon) = (CancellationToken::new(), CancellationToken::new());
        let (mut signals, first, second) = (signals(), interrupt.clone(), abandon.clone());
        tokio::spawn(async move {
            signals.next().await?;
            first.cancel();
            let _ = tokio::time::timeout(SAME_REQUEST, signals.by_ref().count()).await;
            signals.next().await.map(|()| second.cancel())
        });
        #[cfg(unix)]
        tokio::spawn(interrupt_when_caller_ends(interrupt.clone()));
        Self { interrupt, abandon }
    }

    /// The options of a run that these signals stop.
    pub fn options(&self) -> Options {
        Options {
            interrupt: self.interrupt.clone(),
            abandon: self.abandon.clone(),
            ..Options::default()
        }
    }

    pub fn happened(&self) -> bool {
        self.interrupt.is_cancelled()
    }
}

/// A run that Python started gets none of its signals, and would go on paying after Python's end.
#[cfg(unix)]
async fn interrupt_when_caller_ends(interrupt: CancellationToken) {
    use std::os::unix::process::parent_id;
    let caller = parent_id();
    // The programs that a run starts inherit the variable, and it is not meant for them.
    if std::env::var(CALLER_VARIABLE) != Ok(caller.to_string()) {
        return;
    }
    while parent_id() == caller {
        tokio::time::sleep(CALLER_CHECK_INTERVAL).await;
    }
    interrupt.cancel();
}

#[cfg(unix)]
fn signals() -> BoxStream<'static, ()> {
    use tokio::signal::unix::{SignalKind, signal};
    // SAFETY: with no new action, the call only fills in `action`, for which zeros are valid.
    let is_under_nohup = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    };
    let hangup = (!is_under_nohup).then(SignalKind::hangup);
    let kinds = [SignalKind::interrupt(), SignalKind::terminate()];
    let streams = (kinds.into_iter().chain(hangup))
        .filter_map(|kind| signal(kind).ok())
        .map(|mut signal| stream::poll_fn(move |context| signal.poll_recv(context)));
    stream::select_all(streams).boxed()
}

#[cfg(not(unix))]
fn signals() -> BoxStream<'static, ()> {
    let next = |()| async { tokio::signal::ctrl_c().await.ok().map(|()| ((), ())) };
    stream::unfold((), next).boxed()
}
