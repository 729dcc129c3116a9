//! A search's folder: which one it is, and whether a search may begin or go on there.

use std::path::{Component, Path, PathBuf};

use crate::base::{InputError, files};
use crate::report::page::REPORT_FILE;
use crate::results::{RUN_FILE, Run, SEARCH_FILE, Search, Status, SuiteRecord};
use crate::run::{changes, folder};
use crate::suite::Document;

pub const DEV_FOLDER: &str = "dev";
pub const TEST_FOLDER: &str = "test";
pub const PROMPT_FILE: &str = "prompt.j2";

pub struct Destination {
    pub folder: PathBuf,
    /// The search that is resumed.
    pub earlier: Option<Search>,
}

impl Destination {
    /// Nothing is written yet.
    pub fn choose(
        document: &Document,
        out: Option<&Path>,
        resume: bool,
    ) -> Result<Self, InputError> {
        let suite = document.value["name"].as_str().unwrap_or(&document.stem);
        let folder = match out {
            Some(folder) => folder.to_owned(),
            None if resume => folder::newest(suite, "search", start_of_unfinished)?,
            None => folder::suite_folder(suite).join(format!("search-{}", Run::starting_now().id)),
        };
        let refusal = |message: &str, help: &str| {
            InputError::new(message)
                .help(help)
                .in_file(folder.display())
        };
        if !resume && folder.join(SEARCH_FILE).exists() {
            let help = "add --resume to go on with it, or choose another --out";
            return Err(refusal("this folder already holds a search", help));
        }
        let earlier = Search::read(&folder)?;
        let taken = [RUN_FILE, REPORT_FILE, PROMPT_FILE, TEST_FOLDER];
        if earlier.is_none()
            && let Some(name) = taken.iter().find(|name| folder.join(name).exists())
        {
            let message = format!("this folder holds `{name}`, which is no search's");
            return Err(refusal(&message, "choose another --out"));
        }
        Ok(Self { folder, earlier })
    }

    /// Refuses to go on with a search whose replies or cases would now be other ones.
    pub(super) fn check_unchanged(&self, planned: &Search) -> Result<(), InputError> {
        let Some(earlier) = &self.earlier else {
            return Ok(());
        };
        let mut found = changes::between_suites(&earlier.suite, &planned.suite);
        let [was, is] = [earlier, planned].map(writer_as_suite);
        found.extend(changes::between_suites(&was, &is));
        let [was, is] =
            [earlier, planned].map(|it| it.writer.as_ref().map(|it| (&it.block, it.max_words)));
        if was.zip(is).is_some_and(|(was, is)| was != is) {
            found.push("`block` or `max_words` changed".to_owned());
        }
        let [was, is] = [earlier, planned].map(|search| &search.suite.tasks[0]);
        if found.is_empty() && was.prompts != is.prompts {
            found.push("the order of the prompts changed".to_owned());
        }
        if found.is_empty() {
            return Ok(());
        }
        let message = format!("this search cannot be resumed: {}", found.join("; "));
        Err(InputError::new(message)
            .help("undo that, or start a new search without --resume and in another folder")
            .in_file(self.folder.display()))
    }
}

/// Its template is left out. That only proposes candidates, and may need mending half-way.
fn writer_as_suite(search: &Search) -> SuiteRecord {
    SuiteRecord {
        models: search.writer.iter().map(|it| it.model.clone()).collect(),
        ..SuiteRecord::default()
    }
}

fn start_of_unfinished(folder: &Path) -> Option<String> {
    let search = Search::read(folder).ok()??;
    (search.status != Status::Complete).then_some(search.started)
}

/// The path that leads from `folder` to `file`, as a suite or a template would write it.
pub fn relative_path(folder: &Path, file: &Path) -> String {
    // `..` leads to the parent of a link's target, so links are followed first.
    let real = |path: &Path| {
        path.canonicalize()
            .unwrap_or_else(|_| files::absolute(path))
    };
    let folder = real(folder);
    let file = real(files::folder_of(file)).join(file.file_name().unwrap_or_default());
    let pairs = folder.components().zip(file.components());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    let upwards = folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    let path: PathBuf = upwards.chain(file.components().skip(shared)).collect();
    if shared == 0 { file } else { path }.display().to_string()
}
