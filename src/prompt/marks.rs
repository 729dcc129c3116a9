//! `role()` and `image()`, which leave marks in a block's text, and the messages that follow from them.
//!
//! A template may print what a model wrote, so a mark holds a number that is drawn afresh in each
//! process and is never sent. No reply can then pass for a mark.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use minijinja::{Error, ErrorKind};

use crate::base::InputError;
use crate::base::text::excerpt;
use crate::results::{Image, Message, Role};

/// Only digits, so that a filter such as `upper` leaves a mark as it is.
static SECRET: LazyLock<String> = LazyLock::new(|| {
    let random = RandomState::new();
    format!("{:020}{:020}", random.hash_one(0), random.hash_one(1))
});
const START: char = '\u{e000}';
const USER: char = '1';
const ASSISTANT: char = '2';
const IMAGE: char = '3';
const MAX_IMAGES: usize = 16;

fn mark(kind: char) -> String {
    format!("{START}{}{kind}", *SECRET)
}

pub fn role(name: &str) -> Result<String, Error> {
    match name.to_lowercase().as_str() {
        "user" => Ok(mark(USER)),
        "assistant" => Ok(mark(ASSISTANT)),
        _ => {
            let name = excerpt(name, 40);
            let message = format!("`role` takes \"user\" or \"assistant\", and not \"{name}\"");
            Err(Error::new(ErrorKind::InvalidOperation, message))
        }
    }
}

pub fn image() -> String {
    mark(IMAGE)
}

/// A block's text as one message. Each of its images shows `position`.
pub fn message(role: Role, text: &str, position: &str) -> Result<Message, InputError> {
    if !text.contains(&*SECRET) {
        return Ok(Message::new(role, text.trim().to_owned()));
    }
    if text.contains(&mark(USER)) || text.contains(&mark(ASSISTANT)) {
        return Err(InputError::new("`role()` belongs in the `examples` block")
            .help("move the example turns there, outside every other block"));
    }
    let (mut message, image) = (Message::new(role, String::new()), image());
    for (place, piece) in text.trim().split(&image).enumerate() {
        message.images.extend((place > 0).then(|| Image {
            at: message.content.len(),
            position: position.to_owned(),
        }));
        message.content += piece;
    }
    if message.content.contains(&*SECRET) {
        return Err(InputError::new(
            "a filter has changed what `role()` or `image()` gave",
        ));
    }
    if role != Role::User && !message.images.is_empty() {
        return Err(InputError::new("only a user's message can hold an image")
            .help("move `image()` to the `user` or `retry` block"));
    }
    if message.images.len() > MAX_IMAGES {
        let message = format!("a message holds more than {MAX_IMAGES} images");
        return Err(InputError::new(message));
    }
    Ok(message)
}

/// The turns of the `examples` block. Many servers refuse turns that do not alternate.
pub fn examples(text: &str, position: &str) -> Result<Vec<Message>, InputError> {
    let out_of_turn = |message: &str| {
        InputError::new(message)
            .help("write each example as {{ role(\"user\") }}...{{ role(\"assistant\") }}...")
    };
    let (user, assistant) = (mark(USER), mark(ASSISTANT));
    let mut examples = text.split(&user);
    if examples.next().is_some_and(|it| !it.trim().is_empty()) {
        return Err(out_of_turn("the examples must begin with a user's turn"));
    }
    let mut messages = Vec::new();
    for example in examples {
        let [asked, answered] = example.split(&assistant).collect::<Vec<_>>()[..] else {
            return Err(out_of_turn(
                "each user's turn in the examples must be followed by one assistant's turn",
            ));
        };
        for (role, text) in [(Role::User, asked), (Role::Assistant, answered)] {
            if text.trim().is_empty() {
                return Err(out_of_turn("a turn in the examples is empty"));
            }
            messages.push(message(role, text, position)?);
        }
    }
    Ok(messages)
}
