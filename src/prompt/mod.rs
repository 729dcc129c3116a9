//! Prompts: minijinja templates with the blocks `system`, `user` and `retry`, and perhaps
//! `options`, `examples` and `prefill`.

mod check;
mod library;
mod marks;
mod nesting;
mod outline;

use std::io;
use std::sync::Arc;

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, syntax::SyntaxConfig};
use serde_json::{Map, Value, json};

use self::check::Block;
pub use self::library::game_of;
use self::library::{Library, Source};
use crate::base::{InputError, Workspace};
use crate::results::{Message, PromptRecord, Rejection, Role};

const BLOCKS: [&str; 3] = ["system", "user", "retry"];
/// Blocks that a variant may add, though the prompt that it extends has none of them.
const ADDED_BLOCKS: [&str; 3] = ["options", "examples", "prefill"];
/// Template instructions for one message; the shipped prompts take a few thousand at most.
const FUEL: u64 = 2_000_000;
const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// What a template is given for one request.
#[derive(Debug, Clone)]
pub struct Scene<'a> {
    /// The game's variables.
    pub game: Map<String, Value>,
    /// What `image()` shows.
    pub position: String,
    pub vars: &'a Map<String, Value>,
    pub round: u32,
    pub attempt: u32,
}

impl Scene<'_> {
    fn into_context(self, rejection: Option<&Rejection>) -> Context {
        let mut variables = self.game;
        variables.insert("vars".into(), self.vars.clone().into());
        variables.insert("round".into(), self.round.into());
        variables.insert("attempt".into(), self.attempt.into());
        if let Some(rejection) = rejection {
            variables.insert("rejection".into(), json!(rejection));
        }
        Context {
            variables: Serde(variables).into(),
            position: self.position,
        }
    }
}

struct Context {
    variables: minijinja::Value,
    position: String,
}

/// A compiled prompt.
pub struct Prompt {
    /// The full name of its main template.
    name: String,
    /// The blocks that it has; no `user` when the whole file is the user message.
    blocks: Vec<Block>,
    environment: Environment<'static>,
    library: Arc<Library>,
}

impl Prompt {
    /// Loads a prompt of `game`, by its name or its path, with all that it extends and includes.
    pub fn load(name: &str, game: &str, workspace: &Workspace) -> Result<Self, InputError> {
        let library = Library::new(game, Source::Workspace(workspace.clone()));
        Self::new(library.open(name)?, library)
    }

    /// The prompt that a saved run recorded. No file is read.
    pub fn recorded(record: &PromptRecord, game: &str) -> Result<Self, InputError> {
        let library = Library::new(game, Source::Recorded(record.templates.clone()));
        Self::new(library.open(&record.name)?, library)
    }

    fn new(name: String, library: Library) -> Result<Self, InputError> {
        let library = Arc::new(library);
        let mut prompt = Self {
            name,
            blocks: Vec::new(),
            environment: environment(&library),
            library,
        };
        prompt.compile()?;
        Ok(prompt)
    }

    /// What the results call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn record(&self) -> PromptRecord {
        PromptRecord {
            name: self.name.clone(),
            templates: (self.library.templates().into_iter())
                .map(|(name, template)| (name, template.text.clone()))
                .collect(),
        }
    }

    /// The messages that begin a conversation, and ask for a move.
    pub fn ask(&self, scene: Scene<'_>) -> Result<Vec<Message>, InputError> {
        let context = scene.into_context(None);
        let system = self.message("system", Role::System, &context)?;
        let mut messages = Vec::from_iter(system.filter(|it| !it.content.is_empty()));
        if let Some(text) = self.render("examples", &context)? {
            let examples = marks::examples(&text, &context.position);
            messages.extend(examples.map_err(|error| self.in_block("examples", error))?);
        }
        messages.push(self.user_message("user", &context)?);
        Ok(messages)
    }

    /// The message that asks for a later move in the same conversation.
    pub fn ask_again(&self, scene: Scene<'_>) -> Result<Message, InputError> {
        self.user_message("user", &scene.into_context(None))
    }

    /// The message that follows a rejected reply.
    pub fn retry(&self, scene: Scene<'_>, rejection: &Rejection) -> Result<Message, InputError> {
        if self.block("retry").is_some() {
            return self.user_message("retry", &scene.into_context(Some(rejection)));
        }
        let cause = &rejection.message;
        let content = format!("That was not accepted: {cause}. Answer again.");
        Ok(Message::new(Role::User, content))
    }

    /// The start of the reply, if the prompt gives one.
    pub fn prefill(&self, scene: &Scene<'_>) -> Result<Option<String>, InputError> {
        self.plain_text("prefill", scene)
    }

    /// The text of the `options` block, if it has any.
    pub fn options(&self, scene: &Scene<'_>) -> Result<Option<String>, InputError> {
        self.plain_text("options", scene)
    }

    /// Whether any branch calls `image()`, even one that only a later move takes.
    pub fn calls_image(&self) -> bool {
        let templates = self.library.templates();
        let outlines = || templates.values().map(|template| &template.outline);
        let is_own = outlines().any(|it| it.assigned.iter().any(|name| name == "image"));
        let mut mentions = outlines().flat_map(|it| &it.mentions);
        !is_own && mentions.any(|it| it.is_called && it.name == "image")
    }

    /// Places an error where that block was last written.
    pub fn in_block(&self, name: &str, error: InputError) -> InputError {
        match self.block(name) {
            Some(block) => error.in_file(&block.file).at_line(block.line),
            None => error.in_file(self.library.file_of(&self.name)),
        }
    }

    fn block(&self, name: &str) -> Option<&Block> {
        self.blocks.iter().find(|block| block.name == name)
    }

    fn plain_text(&self, block: &str, scene: &Scene<'_>) -> Result<Option<String>, InputError> {
        if self.block(block).is_none() {
            return Ok(None);
        }
        let message = self.message(block, Role::Assistant, &scene.clone().into_context(None))?;
        Ok((message.map(|it| it.content)).filter(|text| !text.is_empty()))
    }

    fn user_message(&self, block: &str, context: &Context) -> Result<Message, InputError> {
        let message = self.message(block, Role::User, context)?;
        (message.filter(|it| !it.pieces().is_empty())).ok_or_else(|| {
            InputError::new(format!("the `{block}` message is empty"))
                .help("write what the model is to be asked")
                .in_file(self.library.file_of(&self.name))
        })
    }

    fn message(
        &self,
        block: &str,
        role: Role,
        context: &Context,
    ) -> Result<Option<Message>, InputError> {
        let text = self.render(block, context)?;
        let message = text.map(|text| marks::message(role, &text, &context.position));
        (message.transpose()).map_err(|error| self.in_block(block, error))
    }

    fn compile(&mut self) -> Result<(), InputError> {
        for name in self.library.templates().keys() {
            (self.environment.get_template(name)).map_err(|error| self.explain(&error))?;
        }
        self.blocks = check::blocks(&self.library, &self.name)?;
        // One block is rendered as a child that blanks the others, so that `extends`, `super()`
        // and what a file sets outside its blocks all work as they do in Jinja.
        let names: Vec<&str> = self.blocks.iter().map(|block| block.name).collect();
        let added = names.iter().filter(|name| ADDED_BLOCKS.contains(name));
        for block in &names {
            let mut child = format!("{{% extends {} %}}", Value::from(self.name.as_str()));
            for other in (BLOCKS.iter().chain(added.clone())).filter(|other| *other != block) {
                child += &format!("{{% block {other} %}}{{% endblock %}}");
            }
            let added = self.environment.add_template_owned(only(block), child);
            added.map_err(|error| self.explain(&error))?;
        }
        Ok(())
    }

    /// `None` if the prompt has no such block.
    fn render(&self, block: &str, context: &Context) -> Result<Option<String>, InputError> {
        let template = match self.block(block) {
            Some(_) => only(block),
            None if block == "user" => self.name.clone(),
            None => return Ok(None),
        };
        let mut text = Bounded(Vec::new());
        (self.environment.get_template(&template))
            .and_then(|template| {
                let mut done = template.render_captured_to(context.variables.clone(), &mut text)?;
                if !ADDED_BLOCKS.contains(&block) {
                    return Ok(());
                }
                // Jinja passes over a block that the root template lacks, so it is called by name.
                text.0.clear();
                done.with_state_mut(|state| state.render_block_to_write(block, &mut text))
            })
            .map_err(|error| self.explain(&error))?;
        Ok(Some(String::from_utf8_lossy(&text.0).into_owned()))
    }

    /// The innermost error is the one that names the user's file and line.
    fn explain(&self, mut error: &minijinja::Error) -> InputError {
        use minijinja::ErrorKind::{OutOfFuel, SyntaxError, UndefinedError, WriteFailure};
        while let Some(cause) = std::error::Error::source(error) {
            if let Some(unreadable) = cause.downcast_ref::<InputError>() {
                return unreadable.clone();
            }
            let Some(inner) = cause.downcast_ref() else {
                break;
            };
            error = inner;
        }
        let message = match error.detail() {
            Some(detail) => format!("{}: {detail}", error.kind()),
            None => error.kind().to_string(),
        };
        let explained = match error.kind() {
            OutOfFuel => InputError::new(format!("the template takes more than {FUEL} steps"))
                .help("look for a loop or a recursion that is too long"),
            WriteFailure => InputError::new("the message is larger than the limit of 16 MB"),
            UndefinedError => InputError::new(message).help(
                "correct the name or give it a `default`; only the `retry` block has `rejection`",
            ),
            _ => InputError::new(message),
        };
        match (
            error.name().filter(|name| !name.starts_with('<')),
            error.line(),
        ) {
            (Some(name), Some(line)) => {
                let located = explained.in_file(self.library.file_of(name)).at_line(line);
                match self.library.templates().get(name) {
                    Some(template) if error.kind() == SyntaxError => {
                        located.naming_invisibles(&template.text)
                    }
                    _ => located,
                }
            }
            _ => explained.in_file(self.library.file_of(&self.name)),
        }
    }
}

/// The name of the made-up template that renders one block.
fn only(block: &str) -> String {
    format!("<{block}>")
}

fn syntax() -> SyntaxConfig {
    let mut builder = SyntaxConfig::builder();
    let syntax = builder.trim_blocks(true).lstrip_blocks(true).build();
    syntax.expect("the default delimiters are valid")
}

fn environment(library: &Arc<Library>) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(FUEL));
    environment.set_debug(true);
    environment.set_syntax(syntax());
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function(nesting::FUNCTION, nesting::checked);
    environment.add_function("role", marks::role);
    environment.add_function("image", marks::image);
    let names = Arc::clone(library);
    environment.set_path_join_callback(move |name, parent| names.resolve(name, parent).into());
    let texts = Arc::clone(library);
    environment.set_loader(move |name| {
        let template = texts.get(name).map_err(|error| {
            minijinja::Error::from(minijinja::ErrorKind::BadInclude).with_source(error)
        })?;
        Ok(template.map(|template| nesting::with_checks(&template)))
    });
    environment
}

/// A buffer that a runaway template cannot grow without end.
struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_MESSAGE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recorded_prompt_renders_without_its_files() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("a.j2", "{% include 'b.j2' %}{% include 'c' %}"),
            ("b.j2", "b"),
            ("prompts/life/c.j2", "{{ round }}"),
        ] {
            let write = |file: &mut dyn io::Write| file.write_all(text.as_bytes());
            crate::base::files::write_whole(&folder.path().join(name), write).unwrap();
        }
        let loaded = Prompt::load("a.j2", "life", &Workspace::around(folder.path())).unwrap();
        drop(folder);
        let recorded = Prompt::recorded(&loaded.record(), "life").unwrap();
        let (game, vars) = (Map::new(), &Map::new());
        let asked = recorded.ask(Scene {
            game,
            position: String::new(),
            vars,
            round: 7,
            attempt: 1,
        });
        assert_eq!(asked.unwrap()[0].content, "b7");
        assert_eq!(recorded.record(), loaded.record());
    }
}
