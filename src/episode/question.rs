//! What a model is to be asked, and the request and the record that it becomes.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::{Map, Value, json};

use super::retry;
use crate::base::{Digest, Fault, locked};
use crate::model::{self, Part, Request, Sample, Tool};
use crate::play::{CONTEXT_WINDOW, Game, Referee, Rules, State, TOOL_NAME, answer_schema};
use crate::prompt::Scene;
use crate::results::{AnswerForm, Attempt, By, Conversation, Message, Piece, PromptOptions};

/// The result of a call whose answer stands elsewhere.
const SEE_NEXT: &str = "See what follows.";

/// It is painted when it is first sent, so going through saved replies paints nothing.
type Png = Arc<LazyLock<Vec<u8>, Box<dyn FnOnce() -> Vec<u8> + Send>>>;

#[derive(Clone)]
pub struct Question {
    pub by: By,
    /// The whole conversation.
    pub messages: Vec<Message>,
    /// Names the game, the case and the round.
    pub(super) round_name: String,
    /// The round's number, from 1.
    pub(super) round: u32,
    pub(super) place: Place,
    pub options: PromptOptions,
    /// How many of the messages earlier attempts have recorded.
    pub(super) earlier: usize,
    pub(super) echoes: Vec<(usize, Value)>,
    /// By position.
    pub(super) pngs: HashMap<String, Png>,
    pub(super) prefill: Option<String>,
    pub(super) reply_schema: Option<Value>,
    pub(super) tool: Option<Tool>,
}

impl Question {
    /// A question that needs no game, such as one to the writer of a prompt. `name` keeps its cached
    /// reply apart from those to other questions with the same messages.
    pub fn new(name: String, messages: Vec<Message>) -> Self {
        Self {
            by: By::Player,
            messages,
            round_name: name,
            round: 1,
            place: Place::default(),
            options: PromptOptions::default(),
            earlier: 0,
            echoes: Vec::new(),
            pngs: HashMap::new(),
            prefill: None,
            reply_schema: None,
            tool: None,
        }
    }

    /// The key under which the journal keeps its reply.
    pub fn key(&self) -> Digest {
        let prefill = self.prefill.as_deref();
        reply_key(self.place, &self.options, &self.messages, prefill)
    }

    /// The questions of the attempt's remaining votes. They need not wait for this one's reply,
    /// but the episode takes the replies in order.
    pub fn later_votes(&self) -> impl Iterator<Item = Self> {
        let votes = self.place.vote + 1..self.options.votes as usize;
        votes.map(|vote| Self {
            place: Place { vote, ..self.place },
            ..self.clone()
        })
    }

    /// Whether the conversation holds a reply of the model's own, which may make it too long.
    pub fn is_retry(&self) -> bool {
        self.place.attempt > 0 || self.earlier > 0
    }

    /// Names the case, round, turn, attempt and vote, so that ten samples are not one sample ten times.
    pub fn scope(&self) -> String {
        let place = self.place;
        let mut scope = format!("{} {} {}", self.round_name, place.turn, place.attempt);
        if self.options.votes > 1 {
            scope += &format!(" vote {}", place.vote);
        }
        // A reply that was cached for a single move lacks its echo.
        if self.options.conversation == Conversation::Game {
            scope += " game";
        }
        scope
    }

    pub fn request(&self) -> Request<'_> {
        let mut conversation: Vec<_> = (self.messages.iter())
            .map(|message| model::Message::new(message.role, parts(message, &self.pngs)))
            .collect();
        for (place, echo) in &self.echoes {
            conversation[*place].echo = Some(echo);
        }
        Request {
            conversation,
            reply_schema: self.reply_schema.clone(),
            tool: self.tool.clone(),
            prefill: self.prefill.as_deref(),
            continues: self.options.conversation == Conversation::Game,
            sample: Sample {
                round: self.round.saturating_sub(1),
                vote: self.place.vote,
            },
        }
    }

    /// The record of a reply to this question.
    pub(super) fn into_attempt(mut self, mut reply: Attempt) -> Attempt {
        if self.earlier > 0 && retry::is_window_exceeded(&reply) {
            (reply.finish_reason, reply.truncated) = (Some(CONTEXT_WINDOW.to_owned()), false);
        }
        Attempt {
            messages: self.messages.split_off(self.earlier),
            earlier_messages: self.earlier,
            prefill: self.prefill,
            ..reply
        }
    }
}

/// Which request of an episode is meant. Each number counts from 0.
#[derive(Debug, Clone, Copy, Default)]
pub struct Place {
    pub turn: usize,
    pub attempt: usize,
    pub vote: usize,
}

/// The key of the reply to a whole conversation. Only what a request holds beyond text adds to it,
/// so that the keys in older journals still match.
pub fn reply_key(
    place: Place,
    options: &PromptOptions,
    messages: &[Message],
    prefill: Option<&str>,
) -> Digest {
    let mut request = format!("reply {} {}", place.turn, place.attempt);
    let kind = (place.vote, options.conversation, options.answer, prefill);
    if kind != (0, Conversation::Move, AnswerForm::Text, None) {
        request += &json!(kind).to_string();
    }
    for (index, message) in messages.iter().enumerate() {
        if !message.is_only_text() {
            let more = (&message.images, &message.tool_calls, &message.tool_call_ids);
            request += &json!([index, more]).to_string();
        }
    }
    let roles: String = messages.iter().map(|it| it.role.to_string()).collect();
    let texts = messages.iter().map(|message| &message.content);
    Digest::of([&request, &roles].into_iter().chain(texts))
}

/// What a template is given for the referee's next attempt.
pub fn scene<'t>(vars: &'t Map<String, Value>, referee: &Referee) -> Scene<'t> {
    Scene {
        game: referee.state().variables(),
        position: referee.state().position(),
        vars,
        round: referee.round().number,
        attempt: referee.attempts_made() as u32 + 1,
    }
}

/// The schema that a request binds its reply to.
pub fn reply_schema(game: &dyn Game, options: &PromptOptions, state: &dyn State) -> Option<Value> {
    match options.answer {
        AnswerForm::Json => Some(answer_schema(state)),
        _ => game.reply_schema(),
    }
}

/// The tool that a request offers.
pub fn tool(options: &PromptOptions, state: &dyn State) -> Option<Tool> {
    (options.answer == AnswerForm::Tool).then(|| Tool {
        name: TOOL_NAME.to_owned(),
        description: format!("Plays your {}.", state.json_key()),
        parameters: answer_schema(state),
    })
}

/// A text that answers calls is the last one's result, since some servers refuse a user's turn
/// after a result. Few APIs take an image in a result, so such a message follows the results.
pub fn parts<'a>(message: &'a Message, pngs: &'a HashMap<String, Png>) -> Vec<Part<'a>> {
    let result = |id: &'a String, text| Part::ToolResult { call_id: id, text };
    let ids = &message.tool_call_ids;
    if let Some((last, others)) = ids.split_last().filter(|_| message.images.is_empty()) {
        let others = others.iter().map(|id| result(id, SEE_NEXT));
        return others.chain([result(last, &message.content)]).collect();
    }
    let pieces = message.pieces().into_iter().map(|piece| match piece {
        Piece::Text(text) => Part::Text(text),
        Piece::Image(position) => Part::Image(pngs[position].as_slice()),
    });
    let results = ids.iter().map(|id| result(id, SEE_NEXT));
    let calls = message.tool_calls.iter().map(Part::ToolCall);
    results.chain(pieces).chain(calls).collect()
}

/// The images of one side's latest question. A conversation of a whole game sends them again.
#[derive(Default)]
pub struct Pngs(Mutex<HashMap<String, Png>>);

impl Pngs {
    /// The images that `messages` hold, by position.
    pub fn of(
        &self,
        messages: &[Message],
        rules: &dyn Rules,
    ) -> Result<HashMap<String, Png>, Fault> {
        let (mut known, mut needed) = (locked(&self.0), HashMap::new());
        for image in messages.iter().flat_map(|message| &message.images) {
            let png: Png = match known.get(&image.position) {
                Some(png) => Arc::clone(png),
                None => {
                    let picture = rules.picture(&image.position);
                    let picture = picture.ok_or_else(|| Fault::new("this game has no image"))?;
                    let paint: Box<dyn FnOnce() -> Vec<u8> + Send> =
                        Box::new(move || picture.png());
                    Arc::new(LazyLock::new(paint))
                }
            };
            needed.insert(image.position.clone(), png);
        }
        known.clone_from(&needed);
        Ok(needed)
    }
}
