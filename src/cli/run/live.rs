//! `--show-web`: the page of the run that is going.

use std::io::{IsTerminal, stderr, stdin};
use std::sync::Arc;
use std::time::Duration;

use super::RunFlags;
use crate::base::InputError;
use crate::cli::output;
use crate::cli::signals::Interrupts;
use crate::games::Registry;
use crate::web::{Live, Socket, Viewer};

pub const USUAL_WEB_PORT: u16 = 8765;
/// How long an open page gets to fetch the end of an unattended run.
const FINAL_FETCH_TIMEOUT: Duration = Duration::from_secs(3);
/// A little longer than a page pauses between two requests.
const TIME_FOR_OTHER_PAGES: Duration = Duration::from_millis(600);

pub struct LivePage {
    pub live: Arc<Live>,
    url: String,
}

impl LivePage {
    /// Starts the server, if the flags ask for one.
    pub async fn start(flags: &RunFlags) -> Result<Option<Self>, InputError> {
        if !flags.show_web {
            return Ok(None);
        }
        let socket = Socket::bind_or("127.0.0.1", flags.web_port, USUAL_WEB_PORT).await?;
        let (live, url) = (Arc::new(Live::new(flags.watch)), socket.url());
        Viewer::of_live(Arc::clone(&live), Registry::built_in()).spawn(socket, Vec::new());
        output::note(format!("Watch the run at {url}"));
        Ok(Some(Self { live, url }))
    }

    /// At a terminal the page stays until Ctrl-C. A script must not be kept waiting.
    pub async fn linger(&self, interrupts: &Interrupts) {
        if stdin().is_terminal() && stderr().is_terminal() && !interrupts.happened() {
            output::note(format!("The page stays at {} until Ctrl-C.", self.url));
            return interrupts.interrupt.cancelled().await;
        }
        self.show_the_end().await;
    }

    /// Gives the open pages time to fetch the run as it ended.
    pub async fn show_the_end(&self) {
        // A page that has been closed never asks again.
        let shown = tokio::time::timeout(FINAL_FETCH_TIMEOUT, self.live.shown_to_the_end());
        if self.live.is_watched() && shown.await.is_ok() {
            tokio::time::sleep(TIME_FOR_OTHER_PAGES).await;
        }
    }
}
