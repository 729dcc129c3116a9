//! Finds the mistakes that rendering would pass over: a block that is never sent, and an unknown
//! variable in a branch that only a later move takes.

use serde_json::{Map, Value};

use super::library::{Library, Template};
use super::{ADDED_BLOCKS, BLOCKS, Prompt, Scene};
use crate::base::{InputError, names};

const OF_ALL_GAMES: [&str; 4] = ["vars", "round", "attempt", "rejection"];
const OF_JINJA: [&str; 6] = ["self", "super", "loop", "caller", "varargs", "kwargs"];

/// A block that has a meaning to evalrun, and where it was last written.
pub struct Block {
    pub name: &'static str,
    pub file: String,
    pub line: usize,
}

/// The blocks of the prompt `main`. It has no `user` when the whole file is the user message.
pub fn blocks(library: &Library, main: &str) -> Result<Vec<Block>, InputError> {
    let templates = library.templates();
    let mut lineage: Vec<(String, &Template)> = Vec::new();
    let mut next = Some(main.to_owned());
    while let Some((name, template)) = next.and_then(|name| templates.get_key_value(&name)) {
        if lineage.iter().any(|(seen, _)| seen == name) {
            return Err(InputError::new("the template extends itself")
                .help("give the variant a name of its own")
                .in_file(&template.found));
        }
        next = (template.outline.extends.as_ref()).map(|parent| library.resolve(parent, name));
        lineage.push((name.clone(), template));
    }
    let Some(((_, root), variants)) = lineage.split_last() else {
        return Ok(Vec::new());
    };
    // A block inside a message has no special meaning, whatever it is called.
    let is_ordinary = |name: &str| lineage.iter().any(|(_, it)| it.outline.nests(name));
    let added: Vec<&str> = (ADDED_BLOCKS.into_iter().filter(|it| !is_ordinary(it))).collect();
    if !root.outline.outer_blocks.is_empty() {
        check_sent(root, &[&BLOCKS[..], &added].concat())?;
        if root.outline.outer_block("user").is_none() {
            return Err(InputError::new("the prompt has no `user` block")
                .help("add {% block user %}...{% endblock %}")
                .in_file(&root.found));
        }
    }
    let mut inherited: Vec<&str> = root.outline.blocks.iter().map(String::as_str).collect();
    let is_new = |name: &&&str| root.outline.outer_block(name).is_none();
    inherited.extend(added.iter().filter(is_new));
    for (_, variant) in variants.iter().rev() {
        check_sent(variant, &inherited)?;
        inherited.extend(variant.outline.blocks.iter().map(String::as_str));
    }
    let last_written = |name| {
        lineage.iter().find_map(|(_, template)| {
            let line = template.outline.outer_block(name)?.line;
            let file = template.found.to_string();
            Some(Block { name, file, line })
        })
    };
    let sent = (BLOCKS.into_iter()).filter(|name| root.outline.outer_block(name).is_some());
    Ok(sent.chain(added).filter_map(last_written).collect())
}

/// Checks that all of a template's text stands in one of the blocks that are sent.
fn check_sent(template: &Template, sent: &[&str]) -> Result<(), InputError> {
    let place = |error: InputError, line| error.in_file(&template.found).at_line(line);
    let mut outer_blocks = template.outline.outer_blocks.iter();
    if let Some(block) = outer_blocks.find(|block| !sent.contains(&block.name.as_str())) {
        let mut error = names::unknown("block", &block.name, sent);
        if template.outline.extends.is_some() {
            error.message += ": a variant can only replace blocks of the prompt that it extends";
        }
        return Err(place(error, block.line));
    }
    match template.outline.loose_text {
        Some(line) => {
            let error = InputError::new("this text stands outside every block").help(
                "move it into the block `system`, `user` or `retry`, or into {# a comment #}",
            );
            Err(place(error, line))
        }
        None => Ok(()),
    }
}

impl Prompt {
    /// Checks every variable that the templates name, on every branch, against what they get.
    pub fn check_variables(&self, scene: &Scene<'_>) -> Result<(), InputError> {
        let templates = self.library.templates();
        let outlines = || templates.values().map(|template| &template.outline);
        let is_provided = |root: &str| {
            OF_JINJA.contains(&root)
                || self.environment.globals().any(|(name, _)| name == root)
                || outlines().any(|outline| outline.assigned.iter().any(|name| name == root))
        };
        let is_guarded = |path: &str| {
            let mut mentions = outlines().flat_map(|outline| &outline.mentions);
            mentions.any(|mention| mention.is_guarded && begins_with(path, &mention.name))
        };
        for (name, template) in &templates {
            let compiled = self.environment.get_template(name);
            let used = compiled
                .map_err(|error| self.explain(&error))?
                .undeclared_variables(true);
            let mentions = template.outline.mentions.iter();
            for mention in mentions.filter(|it| used.contains(&it.name)) {
                let root = mention.root();
                match check_variable(mention.variable(), scene) {
                    // `round` is a variable of ours, whatever else has that name.
                    Err(_) if !OF_ALL_GAMES.contains(&root) && is_provided(root) => {}
                    Err(_) if root == "vars" && is_guarded(&mention.name) => {}
                    Err(_) if !OF_ALL_GAMES.contains(&root) && is_guarded(root) => {}
                    Err(error) => return Err(error.in_file(&template.found).at_line(mention.line)),
                    Ok(()) => {}
                }
            }
        }
        Ok(())
    }
}

/// Whether the path `a.b.c` is `prefix`, or goes on from it.
fn begins_with(path: &str, prefix: &str) -> bool {
    (path.strip_prefix(prefix)).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn check_variable(path: &str, scene: &Scene<'_>) -> Result<(), InputError> {
    let mut parts = path.split('.');
    match parts.next().unwrap_or_default() {
        "vars" => check_vars(path, parts, scene.vars),
        "rejection" => match parts.next() {
            None | Some("kind" | "message") => Ok(()),
            Some(_) => Err(names::unknown(
                "variable",
                path,
                ["rejection.kind", "rejection.message"],
            )),
        },
        root if OF_ALL_GAMES.contains(&root) || scene.game.contains_key(root) => Ok(()),
        root => {
            let known = scene.game.keys().map(String::as_str).chain(OF_ALL_GAMES);
            Err(names::unknown("variable", root, known))
        }
    }
}

fn check_vars<'p>(
    path: &str,
    keys: impl Iterator<Item = &'p str>,
    mut vars: &Map<String, Value>,
) -> Result<(), InputError> {
    for key in keys {
        match vars.get(key) {
            Some(Value::Object(inner)) => vars = inner,
            Some(_) => break,
            None => {
                let set: Vec<&String> = vars.keys().collect();
                let help = match names::nearest(key, &set) {
                    Some(nearest) => format!("did you mean `{nearest}`?"),
                    None => format!("set `{key}` in the task's `vars`, or give it a `default`"),
                };
                return Err(InputError::new(format!("unknown variable `{path}`")).help(help));
            }
        }
    }
    Ok(())
}
