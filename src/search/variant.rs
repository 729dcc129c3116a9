//! A candidate is a template that extends one of the task's prompts, and gives one block new text.

use std::sync::Arc;

use serde_json::Value;

use crate::base::InputError;
use crate::prompt::Prompt;
use crate::results::{Message, PromptOptions, Role};
use crate::suite::{Plan, TaskIndex};

/// So many cases show whether a block's text depends on the position.
const PROBED_CASES: usize = 4;
/// They mark a block's text in a request.
const BEGIN: &str = "<<<evalrun-begin>>>";
const END: &str = "<<<evalrun-end>>>";

/// One of the task's own prompts.
pub struct Origin {
    pub prompt: Arc<Prompt>,
    pub options: PromptOptions,
    game: String,
    /// `None` without a writer.
    pub block: Option<Block>,
}

pub struct Block {
    name: String,
    /// What the writer is shown first.
    pub text: String,
    /// Plain text cannot stand in for a block that shows the position, and is added to it instead.
    pub is_added: bool,
}

impl Origin {
    pub async fn new(
        plan: &Plan,
        prompt: &Arc<Prompt>,
        block: Option<&str>,
    ) -> Result<Self, InputError> {
        let task = &plan.record.tasks[0];
        let mut origin = Self {
            prompt: Arc::clone(prompt),
            options: task.options_of(prompt.name()).clone(),
            game: task.game.clone(),
            block: None,
        };
        if let Some(name) = block {
            origin.block = Some(origin.read_block(plan, name).await?);
        }
        Ok(origin)
    }

    async fn read_block(&self, plan: &Plan, name: &str) -> Result<Block, InputError> {
        let no_block = || {
            let prompt = self.prompt.name();
            InputError::new(format!(
                "the prompt {prompt} sends no block `{name}` to write anew"
            ))
            .help("name another in `optimize: { block: NAME }`, or add this one to the prompt")
        };
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(no_block());
        }
        let marked = format!("{BEGIN}{{{{ super() }}}}{END}");
        let source = extends(self.prompt.name()) + &in_block(name, &marked);
        let probe = self.compile("probe", source).map_err(|_| no_block())?;
        let mut texts = Vec::new();
        for index in 0..plan.tasks[0].case_count.min(PROBED_CASES) {
            let case = plan.tasks[0].game.cases().fetch(index).await?;
            for &round in case.rounds.iter().take(2) {
                let preview = plan.preview(TaskIndex(0), &probe, case.clone(), round);
                if let Some(preview) = preview.await.map_err(|_| no_block())? {
                    let mut sent = preview.messages;
                    sent.push(preview.retry);
                    sent.extend(preview.prefill.map(|it| Message::new(Role::Assistant, it)));
                    texts.push(sent.iter().find_map(marked_text));
                }
            }
        }
        let first = texts.iter().flatten().next().ok_or_else(no_block)?;
        let is_added = first.has_image || texts.iter().any(|it| it.as_ref() != Some(first));
        Ok(Block {
            name: name.to_owned(),
            text: if is_added {
                String::new()
            } else {
                first.text.clone()
            },
            is_added,
        })
    }

    /// The template that has `text` in its block. It calls this prompt `parent`.
    pub fn source(&self, parent: &str, text: Option<&str>) -> String {
        let Some((block, text)) = self.block.as_ref().zip(text) else {
            return extends(parent);
        };
        let kept = if block.is_added {
            "{{ super() }}\n"
        } else {
            ""
        };
        extends(parent) + &in_block(&block.name, &format!("{kept}{}", literal(text)))
    }

    pub fn variant(&self, name: &str, text: &str) -> Result<Arc<Prompt>, InputError> {
        let source = self.source(self.prompt.name(), Some(text));
        self.compile(name, source).map(Arc::new)
    }

    /// No file is read, so editing one cannot change a search that has begun.
    fn compile(&self, name: &str, source: String) -> Result<Prompt, InputError> {
        let mut record = self.prompt.record();
        name.clone_into(&mut record.name);
        record.templates.insert(name.to_owned(), source);
        Prompt::recorded(&record, &self.game)
    }
}

#[derive(PartialEq)]
struct MarkedText {
    text: String,
    has_image: bool,
}

fn marked_text(message: &Message) -> Option<MarkedText> {
    let start = message.content.find(BEGIN)? + BEGIN.len();
    let end = start + message.content[start..].find(END)?;
    Some(MarkedText {
        text: message.content[start..end].trim().to_owned(),
        has_image: message
            .images
            .iter()
            .any(|it| (start..=end).contains(&it.at)),
    })
}

fn extends(parent: &str) -> String {
    format!("{{% extends {} %}}\n", Value::from(parent))
}

fn in_block(name: &str, body: &str) -> String {
    format!("{{% block {name} %}}\n{body}\n{{% endblock %}}\n")
}

/// Template code that prints just `text`. Every tag begins with one of three pairs of characters,
/// so it is enough to break those up.
fn literal(text: &str) -> String {
    let (mut code, mut characters) = (String::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        if character == '{' && matches!(characters.peek(), Some('{' | '%' | '#')) {
            code += r#"{{ "{" }}"#;
        } else {
            code.push(character);
        }
    }
    code
}

/// The system message of a variant that has `text` in that block.
#[cfg(any(test, fuzzing))]
pub fn sent_as_system(text: &str) -> String {
    let base = in_block("system", "Old.") + &in_block("user", "Play.");
    let variant = extends("base") + &in_block("system", &literal(text));
    let record = crate::results::PromptRecord {
        name: "variant".to_owned(),
        templates: [("base".to_owned(), base), ("variant".to_owned(), variant)].into(),
    };
    let scene = crate::prompt::Scene {
        game: serde_json::Map::new(),
        position: String::new(),
        vars: &serde_json::Map::new(),
        round: 1,
        attempt: 1,
    };
    let messages = Prompt::recorded(&record, "game").and_then(|prompt| prompt.ask(scene));
    messages.expect("any text compiles").swap_remove(0).content
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PIECES: [&str; 16] = [
        "{",
        "}",
        "%",
        "#",
        "-",
        " ",
        "\n",
        "\"",
        "\\",
        "a",
        "{{ fen }}",
        "{% endraw %}",
        "{% endblock %}",
        "{{ role('user') }}",
        "{#",
        "<|im_start|>",
    ];

    proptest! {
        #![proptest_config(crate::base::seeded(100))]
        #[test]
        fn any_text_is_sent_as_it_is(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 1..12)) {
            let text = pieces.concat();
            let text = text.trim();
            if !text.is_empty() {
                prop_assert_eq!(sent_as_system(text), text);
            }
        }
    }
}
