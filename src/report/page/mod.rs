//! The viewer: one HTML page, which holds its data in a file and asks for it on a server.

mod archive;
mod differences;
mod document;
mod gate;
mod pairs;
mod rulings;
mod selection;
mod site;
mod transcript;
mod trim;
mod view;

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

pub use self::archive::{Archive, RulesByTask};
pub use self::document::THEME;
pub use self::site::Site;
pub use self::transcript::{Bundle, PendingRound};
pub use self::view::{Findings, RunView};
use crate::base::{InputError, files};
use crate::results::{Episode, Run};

pub const REPORT_FILE: &str = "report.html";

/// A run to put into a file.
pub struct PageRun<'a> {
    run: &'a Run,
    archive: Archive,
    findings: Findings,
}

impl<'a> PageRun<'a> {
    pub fn new(run: &'a Run, mut archive: Archive) -> Self {
        Self {
            run,
            findings: Findings::of(run, &mut archive),
            archive,
        }
    }
}

/// What the page starts from. `assets/data.js` has its type.
#[derive(Serialize)]
#[serde(tag = "mode", rename_all = "lowercase")]
enum Data<'a> {
    File {
        /// The view to open on when the address names none.
        home: &'a str,
        site: Option<Box<Site>>,
        runs: Vec<Embedded<'a>>,
    },
    Server {
        home: &'a str,
    },
}

#[derive(Serialize)]
struct Embedded<'a> {
    view: RunView<'a>,
    bundle: Bundle,
}

/// Writes a run's `report.html`.
pub fn write_report(run: &Run, folder: &Path, rules: RulesByTask) -> Result<(), InputError> {
    let mut shown = PageRun::new(run, Archive::open(run, folder, rules)?);
    let path = folder.join(REPORT_FILE);
    files::write_whole(&path, |out| write_run(&mut shown, out))
        .map_err(|error| files::cannot_write(&path, &error))
}

/// A page that shows one episode alone, as a page of the site that sends it, and leads back to that
/// site's root.
pub fn exhibit(run: &Run, episode: Episode, rules: RulesByTask) -> io::Result<Vec<u8>> {
    let archive = Archive::holding(run, &[episode], rules).map_err(io::Error::other)?;
    let mut page = Vec::new();
    write_opening_on("exhibit", &mut PageRun::new(run, archive), &mut page)?;
    Ok(page)
}

/// The page of one run.
pub fn write_run(shown: &mut PageRun<'_>, out: &mut dyn Write) -> io::Result<()> {
    write_opening_on("run", shown, out)
}

fn write_opening_on(home: &str, shown: &mut PageRun<'_>, out: &mut dyn Write) -> io::Result<()> {
    let run = shown.run;
    let data = Data::File {
        home,
        site: None,
        runs: vec![embed(&run.id, shown, 1)],
    };
    document::write(&data, &run.suite.name, out)
}

/// The page of many runs, which opens on their leaderboard.
pub fn write_site(
    shown: &mut [PageRun<'_>],
    notices: Vec<String>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let runs: Vec<&Run> = shown.iter().map(|shown| shown.run).collect();
    let keys = Site::keys(&runs);

    let data = Data::File {
        home: "leaderboard",
        site: Some(Box::new(Site::of(&runs, notices))),
        runs: (keys.iter().zip(shown))
            .map(|(key, shown)| embed(key, shown, runs.len()))
            .collect(),
    };
    document::write(&data, "Leaderboard", out)
}

/// The page that a server sends. It opens on the view `home`.
pub fn for_server(home: &str) -> io::Result<Vec<u8>> {
    let mut page = Vec::new();
    document::write(&Data::Server { home }, "Viewer", &mut page)?;
    Ok(page)
}

fn embed<'a>(key: &'a str, shown: &'a mut PageRun<'_>, runs: usize) -> Embedded<'a> {
    let bundle = selection::bundle(shown.run, &shown.findings, &mut shown.archive, runs);
    Embedded {
        view: RunView::of(key, shown.run, &shown.archive, &shown.findings),
        bundle,
    }
}
