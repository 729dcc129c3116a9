//! `--watch`: runs again whenever a file of the suite is saved.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::ending::{announce_built_in, tell};
use super::{LivePage, RunFlags, conclude, play};
use crate::base::InputError;
use crate::cli::signals::Interrupts;
use crate::cli::{Exit, output};
use crate::report;
use crate::results::Run;
use crate::run::{Amount, Options};
use crate::suite::{self, Document, Overrides, Purpose};

/// A suite has a few dozen files, and asking for their times works on every file system.
const POLL_INTERVAL: Duration = Duration::from_millis(150);

/// The time and size of each file; nothing for one that is not there.
#[derive(Default, PartialEq)]
struct Stamps(BTreeMap<PathBuf, Option<(SystemTime, u64)>>);

impl Stamps {
    /// Adds the files that it does not know yet, as they are now.
    fn add(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            self.0.entry(path).or_insert_with_key(|path| {
                let metadata = path.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len()))
            });
        }
    }

    fn renewed(&self) -> Self {
        let mut renewed = Self::default();
        renewed.add(self.0.keys().cloned());
        renewed
    }

    /// Waits for a change, and then for the editor to finish writing.
    async fn changed(&self) -> Self {
        let mut last = None;
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let now = self.renewed();
            if now != *self && last.as_ref() == Some(&now) {
                return now;
            }
            last = Some(now);
        }
    }
}

pub async fn watch(
    read: &dyn Fn() -> Result<Document, InputError>,
    overrides: &Overrides,
    flags: &RunFlags,
) -> Result<Exit, InputError> {
    let interrupts = Interrupts::listen();
    let page = LivePage::start(flags).await?;
    let mut stamps = Stamps::default();
    let mut previous: Option<Run> = None;
    let mut spent = Amount::default();
    loop {
        let pass = async {
            let add_file = |error: &InputError| stamps.add(error.file.iter().map(PathBuf::from));
            let document = read().inspect_err(add_file)?;
            announce_built_in(&document, flags.json);
            stamps.add(document.path.clone());
            let plan = suite::load(&document, overrides, Purpose::Running).await;
            stamps.add(document.workspace.consulted());
            let carried = Options {
                spent_before: spent,
                ..Options::default()
            };
            play(plan?.into(), flags, &interrupts, page.as_ref(), carried).await
        };
        match pass.await {
            Ok(finished) => {
                conclude(&finished, flags.json, &flags.gate, interrupts.happened());
                if let Some(previous) = previous.filter(|_| !interrupts.happened()) {
                    let changes = report::changes(&previous, &finished.run);
                    tell(flags.json, &format!("\n{changes}"));
                }
                spent = finished.spent;
                previous = Some(finished.run);
            }
            // No file exists, so there is nothing to watch for a correction.
            Err(error) if stamps.0.values().all(Option::is_none) => return Err(error),
            Err(error) => output::error(error),
        }
        if !interrupts.happened() {
            output::note(
                "\nWatching the suite, its templates and its models. Ctrl-C ends the watch.",
            );
        }
        let changed = interrupts.interrupt.run_until_cancelled(stamps.changed());
        match changed.await {
            Some(changed) => stamps = changed,
            None => break,
        }
        output::note("\nA file changed; running again.");
    }
    if let Some(page) = page {
        page.show_the_end().await;
    }
    Ok(Exit::Interrupted)
}
