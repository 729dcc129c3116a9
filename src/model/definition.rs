//! A model as it is written: in layers, from the model that it extends up to `--set`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::backend::Fields;
use super::providers::Provider;
use super::settings::Settings;
use super::{Environment, ModelSpec, json_file};
use crate::base::{Found, InputError, Workspace, files, names, settings, to_map, toml_file};

pub const EXTENSIONS: [&str; 2] = ["toml", "json"];
const TOML_HELP: &str = "write each line as key = value, once, with text in double quotes";
/// A longer chain of `extends` is taken for a circle.
const MAX_DEPTH: usize = 16;

/// Gives an error about a layer's keys its file and line.
pub type Locate<'a> = Arc<dyn Fn(InputError) -> InputError + Send + Sync + 'a>;

#[derive(Clone)]
struct Layer<'a> {
    keys: Value,
    locate: Locate<'a>,
}

/// It has no `Debug`, since it may hold keys.
#[derive(Clone, Default)]
pub struct Definition<'a> {
    /// What the results call the model.
    pub player: String,
    /// The later a layer, the stronger.
    layers: Vec<Layer<'a>>,
    /// What `--set` changes, by dotted key.
    changes: Fields,
    /// The folder of the file that names the command.
    folder: PathBuf,
    literal_key: Option<String>,
}

/// Where the names of models are looked up.
#[derive(Clone, Copy)]
pub struct Scope<'s, 'a> {
    pub workspace: &'s Workspace,
    /// The suite's inline models, which win over files.
    pub inline: &'s [Definition<'a>],
}

impl<'a> Definition<'a> {
    /// Finds an inline model, a name in `models/`, a path ending in `.toml` or `.json`, or
    /// `PROVIDER:MODEL-ID`. An error has a file only if it lies inside one.
    pub fn find(name: &str, scope: Scope<'_, 'a>) -> Result<Self, InputError> {
        Self::find_from(name, scope, None, 0)
    }

    /// A model that a suite in `folder` spells out.
    pub fn inline(
        id: &str,
        keys: Fields,
        folder: &Path,
        scope: Scope<'_, 'a>,
        locate: Locate<'a>,
    ) -> Result<Self, InputError> {
        Self::of_layer(id, keys, folder, scope, locate, 0)
    }

    /// Puts the model into a pool, unless it names one.
    pub fn in_pool(mut self, pool: &str) -> Self {
        let (keys, locate) = (json!({"pool": pool}), self.own_layer().locate.clone());
        self.layers.insert(0, Layer { keys, locate });
        self
    }

    /// Applies `--set`. A key has dots between its parts.
    pub fn changed(mut self, changes: &Fields) -> Self {
        if changes.contains_key("command") {
            self.folder = PathBuf::new();
        }
        self.changes.clone_from(changes);
        self
    }

    pub fn resolve(&self, environment: &Environment) -> Result<ModelSpec, InputError> {
        let nested = |(key, value): (&String, &Value)| Layer {
            keys: (key.rsplit('.')).fold(value.clone(), |inner, key| json!({key: inner})),
            locate: Arc::new(|error: InputError| error.in_file("--set")),
        };
        let mut layers = self.layers.clone();
        layers.extend(self.changes.iter().map(nested));
        // An error lies in the layer that has most of its keys, and in the last of several such.
        let locate = |error: InputError| {
            let depth = |layer: &&Layer<'_>| written_depth(&layer.keys, &error.keys);
            let layer = layers.iter().max_by_key(depth).filter(|it| depth(it) > 0);
            (layer.unwrap_or(self.own_layer()).locate)(error)
        };
        let mut keys = json!({});
        for layer in &layers {
            merge(&mut keys, &layer.keys);
        }
        let resolved = Settings::read(keys).and_then(|mut settings| {
            settings.literal_key.clone_from(&self.literal_key);
            ModelSpec::new(&self.player, settings, &self.folder, environment)
        });
        let mut spec = resolved.map_err(locate)?;
        spec.key = spec.key.map_err(locate);
        spec.headers = spec.headers.map_err(locate);
        spec.record_changes(&self.changes);
        Ok(spec)
    }

    fn own_layer(&self) -> &Layer<'a> {
        &self.layers[self.layers.len() - 1]
    }

    /// A path is relative to `folder`, if a file names it.
    fn find_from(
        name: &str,
        scope: Scope<'_, 'a>,
        folder: Option<&Path>,
        depth: usize,
    ) -> Result<Self, InputError> {
        let (name, workspace) = (name.trim(), scope.workspace);
        if let Some(inline) = scope.inline.iter().find(|it| it.player == name) {
            return Ok(inline.clone());
        }
        if files::has_extension(name, &EXTENSIONS) {
            let path = match folder {
                Some(folder) => workspace.consult(folder.join(name)),
                None => workspace.path(name),
            };
            if !path.exists() {
                return Err(InputError::new(format!("there is no model file {}", path.display()))
                    .help("a path is relative to the file that names it or, on the command line, to the current folder"));
            }
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            return Self::of_file(&stem, Found::File(path.clone()), workspace, depth);
        }
        if let Some(found) = workspace.find("models", name, &EXTENSIONS) {
            return Self::of_file(name, found, workspace, depth);
        }
        match name.split_once(':') {
            Some((provider, model)) if !provider.contains('/') => {
                Provider::named(provider)?;
                if model.trim().is_empty() {
                    return Err(InputError::new(format!("`{name}` names no model"))
                        .help("write PROVIDER:MODEL-ID, as in openrouter:openai/gpt-5.5"));
                }
                let keys = to_map(json!({"model": model, "provider": provider}));
                // The user wrote no keys to point at.
                let locate = Arc::new(|error: InputError| InputError {
                    keys: Vec::new(),
                    ..error
                });
                Self::of_layer(name, keys, Path::new(""), scope, locate, depth)
            }
            _ => {
                let mut known = workspace.names("models", &EXTENSIONS);
                known.extend(scope.inline.iter().map(|it| it.player.clone()));
                let error = names::unknown("model", name, known);
                let choices = error.help.clone().unwrap_or_default();
                Err(error.help(format!(
                    "{choices}. A model with no file is written PROVIDER:MODEL-ID, as in openrouter:openai/gpt-5.5"
                )))
            }
        }
    }

    fn of_file(
        player: &str,
        found: Found,
        workspace: &Workspace,
        depth: usize,
    ) -> Result<Self, InputError> {
        let text: Arc<str> = found.read(files::SMALL_FILE)?.into();
        let (folder, is_json) = match &found {
            Found::File(path) => (
                path.parent().unwrap_or(path).to_owned(),
                files::has_extension(path, &["json"]),
            ),
            Found::BuiltIn { .. } => (PathBuf::new(), false),
        };
        let source = Arc::clone(&text);
        let locate = Arc::new(move |error: InputError| match (&error.file, is_json) {
            (Some(_), _) => error,
            (None, true) => json_file::locate(error, &source).in_file(&found),
            (None, false) => toml_file::locate(error, &source).in_file(&found),
        });
        let read = if is_json {
            json_file::read(&text, player).map(|it| (to_map(&it), it.literal_key))
        } else {
            toml_file::read(&text, TOML_HELP).map(|keys| (keys, None))
        };
        let (keys, literal_key) = read.map_err(&*locate)?;
        let inline = &[];
        let scope = Scope { workspace, inline };
        let mut model = Self::of_layer(player, keys, &folder, scope, locate, depth)?;
        model.literal_key = literal_key.or(model.literal_key);
        Ok(model)
    }

    /// Lays `keys` over the model that they extend, if they do.
    fn of_layer(
        player: &str,
        mut keys: Fields,
        folder: &Path,
        scope: Scope<'_, 'a>,
        locate: Locate<'a>,
        depth: usize,
    ) -> Result<Self, InputError> {
        let extend = |name: Value| {
            if depth >= MAX_DEPTH {
                return Err(InputError::new("the models extend one another in a circle")
                    .help("a file cannot extend a model of its own name"));
            }
            let name: String = settings::read(&name)?;
            Self::find_from(&name, scope, Some(folder), depth + 1)
        };
        let base = keys.shift_remove("extends").map(extend).transpose();
        let base = base.map_err(|error| locate(error.under("extends")))?;
        let mut model = base.unwrap_or_default();
        player.clone_into(&mut model.player);
        if keys.contains_key("command") {
            folder.clone_into(&mut model.folder);
        }
        // Two models must not be displayed under one name.
        keys.entry("name").or_insert(Value::Null);
        let keys = keys.into();
        model.layers.push(Layer { keys, locate });
        Ok(model)
    }
}

/// Objects are merged key by key. A null takes an inherited key away, and all else replaces.
fn merge(base: &mut Value, over: &Value) {
    let (Value::Object(entries), Value::Object(over)) = (&mut *base, over) else {
        return base.clone_from(over);
    };
    for (key, value) in over {
        match entries.get_mut(key) {
            Some(_) if value.is_null() => drop(entries.shift_remove(key)),
            Some(inherited) => merge(inherited, value),
            None => drop(entries.insert(key.clone(), value.clone())),
        }
    }
}

/// How many of `keys`, from the first on, lead into `value`.
fn written_depth(value: &Value, keys: &[String]) -> usize {
    let step = |value: &mut &Value, key: &String| {
        *value = value.get(key)?;
        Some(())
    };
    keys.iter().scan(value, step).count()
}
