//! The template files of one prompt, found by name or by path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use super::outline::Outline;
use crate::base::files::{SMALL_FILE, folder_of, has_extension};
use crate::base::text::with_unix_line_ends;
use crate::base::{Found, InputError, Workspace, locked, names};

const EXTENSIONS: [&str; 1] = ["j2"];
/// The default prompt of a game that has none of its own.
const COMMON_DEFAULT: &str = "outside/default";
/// More files than this in one prompt can only be a chain of names that never ends.
const MAX_TEMPLATES: usize = 100;

/// The game folder that a prompt's name or path gives: `chess` for `chess/blind`.
pub fn game_of(prompt: &str) -> Option<&str> {
    Path::new(prompt).parent()?.file_name()?.to_str()
}

pub struct Template {
    pub found: Found,
    pub text: String,
    pub outline: Outline,
}

/// Where templates come from.
pub enum Source {
    Workspace(Workspace),
    /// The texts that a saved run holds, by their full names.
    Recorded(BTreeMap<String, String>),
}

#[derive(Default)]
struct Loaded {
    /// The files of the templates that are named by a path.
    paths: BTreeMap<String, PathBuf>,
    templates: BTreeMap<String, Arc<Template>>,
}

pub struct Library {
    game: String,
    source: Source,
    loaded: Mutex<Loaded>,
}

impl Library {
    pub fn new(game: &str, source: Source) -> Self {
        Self {
            game: game.to_owned(),
            source,
            loaded: Mutex::default(),
        }
    }

    /// Reads a prompt and every template that it names, and returns the prompt's full name.
    pub fn open(&self, written: &str) -> Result<String, InputError> {
        let name = match &self.source {
            Source::Workspace(workspace) if has_extension(written, &EXTENSIONS) => {
                let path = workspace.path(written);
                if !path.is_file() {
                    return Err(
                        InputError::new(format!("there is no file {}", path.display())).help(
                            "a prompt that ends in .j2 is a path; leave that off to use a name",
                        ),
                    );
                }
                self.loaded().paths.insert(written.to_owned(), path);
                written.to_owned()
            }
            _ => self.full_name(written),
        };
        let main = self.get(&name)?.ok_or_else(|| self.unknown(&name))?;
        let mut unread = vec![(name.clone(), main)];
        while let Some((parent, template)) = unread.pop() {
            for reference in &template.outline.references {
                let name = self.resolve(&reference.name, &parent);
                if self.loaded().templates.contains_key(&name) {
                    continue;
                }
                match self.get(&name)? {
                    Some(referenced) => unread.push((name, referenced)),
                    None if reference.is_optional => {}
                    None => {
                        let error = self.unknown(&name).in_file(&template.found);
                        return Err(error.at_line(reference.line));
                    }
                }
            }
        }
        Ok(name)
    }

    /// The full name of what the template `parent` calls `written`: a file beside it, or a prompt.
    pub fn resolve(&self, written: &str, parent: &str) -> String {
        let parts = written.rsplit_once('.');
        let Some((stem, _)) = parts.filter(|_| has_extension(written, &EXTENSIONS)) else {
            return self.full_name(written);
        };
        let Some(holder) = self.loaded().templates.get(parent).cloned() else {
            return written.to_owned();
        };
        let beside = Path::new(parent).with_file_name(written);
        let beside = beside.display().to_string();
        match (&self.source, &holder.found) {
            (Source::Recorded(texts), _) if texts.contains_key(&beside) => return beside,
            (Source::Workspace(workspace), Found::File(file)) => {
                let path = workspace.consult(folder_of(file).join(written));
                if path.is_file() {
                    self.loaded().paths.insert(beside.clone(), path);
                    return beside;
                }
            }
            _ => {}
        }
        self.full_name(stem.trim_start_matches("./"))
    }

    /// The template with this full name, read now if it has not been.
    pub fn get(&self, name: &str) -> Result<Option<Arc<Template>>, InputError> {
        let mut loaded = self.loaded();
        if let Some(template) = loaded.templates.get(name) {
            return Ok(Some(Arc::clone(template)));
        }
        let by_path = loaded.paths.get(name).cloned().map(Found::File);
        let Some(found) = by_path.or_else(|| self.find(name)) else {
            return Ok(None);
        };
        if loaded.templates.len() >= MAX_TEMPLATES {
            let message = format!("one prompt uses more than {MAX_TEMPLATES} templates");
            return Err(InputError::new(message).in_file(found));
        }
        let text = match &self.source {
            Source::Workspace(_) => found.read(SMALL_FILE)?,
            Source::Recorded(texts) => texts[name].clone(),
        };
        // The editor's line ends must not change what the model is sent.
        let text = with_unix_line_ends(&text);
        let outline = Outline::of(&text).map_err(|error| error.in_file(&found))?;
        let template = Arc::new(Template {
            found,
            text,
            outline,
        });
        loaded
            .templates
            .insert(name.to_owned(), Arc::clone(&template));
        Ok(Some(template))
    }

    /// Every template that has been read, by its full name.
    pub fn templates(&self) -> BTreeMap<String, Arc<Template>> {
        self.loaded().templates.clone()
    }

    /// What messages call the template's file.
    pub fn file_of(&self, name: &str) -> String {
        (self.loaded().templates.get(name)).map_or(name.to_owned(), |it| it.found.to_string())
    }

    /// `blind` is short for `chess/blind`, unless `prompts/` itself holds that name.
    fn full_name(&self, name: &str) -> String {
        if name.contains('/') || self.find(name).is_some() {
            name.to_owned()
        } else {
            format!("{}/{name}", self.game)
        }
    }

    fn find(&self, name: &str) -> Option<Found> {
        match &self.source {
            Source::Workspace(workspace) => {
                let find = |name: &str| workspace.find("prompts", name, &EXTENSIONS);
                let is_default = name == format!("{}/default", self.game);
                find(name).or_else(|| is_default.then(|| find(COMMON_DEFAULT))?)
            }
            Source::Recorded(texts) => texts.contains_key(name).then(|| Found::File(name.into())),
        }
    }

    fn unknown(&self, name: &str) -> InputError {
        let Source::Workspace(workspace) = &self.source else {
            return InputError::new(format!("the run did not record the template `{name}`"));
        };
        let known = workspace.names(&format!("prompts/{}", self.game), &EXTENSIONS);
        let known = known.iter().map(|known| format!("{}/{known}", self.game));
        names::unknown("prompt", name, known)
    }

    fn loaded(&self) -> MutexGuard<'_, Loaded> {
        locked(&self.loaded)
    }
}
