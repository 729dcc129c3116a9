//! Ctrl-C and SIGTERM.

use std::io::IsTerminal;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::output;

/// How long requests in flight are waited for when nobody is there to press Ctrl-C again.
/// Schedulers and CI systems kill a job about ten seconds after asking it to end.
const UNATTENDED_GRACE: Duration = Duration::from_secs(3);
const QUIET_GRACE: Duration = Duration::from_millis(300);

pub struct Interrupts {
    /// Cancelled by the first signal.
    pub interrupt: CancellationToken,
    /// Cancelled when the requests in flight are given up.
    pub abandon: CancellationToken,
}

impl Interrupts {
    /// From here on the signals no longer end the process.
    pub fn listen() -> Self {
        let (interrupt, abandon) = (CancellationToken::new(), CancellationToken::new());
        let mut signals = Signals::new();
        let tokens = (interrupt.clone(), abandon.clone());
        tokio::spawn(async move {
            let is_attended =
                signals.next().await == Signal::CtrlC && std::io::stderr().is_terminal();
            tokens.0.cancel();
            let grace = async {
                if !is_attended {
                    return tokio::time::sleep(UNATTENDED_GRACE).await;
                }
                tokio::time::sleep(QUIET_GRACE).await;
                output::note(
                    "\nWaiting for the replies in flight, which are paid for. Ctrl-C again drops them.",
                );
                std::future::pending().await
            };
            tokio::select! {
                () = grace => {}
                _ = signals.next() => {}
            }
            tokens.1.cancel();
        });
        Self { interrupt, abandon }
    }

    pub fn happened(&self) -> bool {
        self.interrupt.is_cancelled()
    }
}

#[derive(PartialEq)]
enum Signal {
    CtrlC,
    #[cfg(unix)]
    Terminate,
}

#[cfg(unix)]
struct Signals(Option<[tokio::signal::unix::Signal; 2]>);

#[cfg(unix)]
impl Signals {
    fn new() -> Self {
        use tokio::signal::unix::{SignalKind, signal};
        let pair = signal(SignalKind::interrupt())
            .ok()
            .zip(signal(SignalKind::terminate()).ok());
        Self(pair.map(Into::into))
    }

    async fn next(&mut self) -> Signal {
        let Some([ctrl_c, terminate]) = &mut self.0 else {
            return std::future::pending().await;
        };
        tokio::select! {
            _ = ctrl_c.recv() => Signal::CtrlC,
            _ = terminate.recv() => Signal::Terminate,
        }
    }
}

#[cfg(not(unix))]
struct Signals;

#[cfg(not(unix))]
impl Signals {
    fn new() -> Self {
        Self
    }

    async fn next(&mut self) -> Signal {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending::<()>().await;
        }
        Signal::CtrlC
    }
}
