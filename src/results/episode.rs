//! One line of `episodes.jsonl`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Digest, Feedback, Metrics, OpponentResult, Served, Usage, is_default};

/// One player, with one prompt, playing one round to its end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Episode {
    /// The task's id.
    pub task: String,
    /// The player, as the suite calls it.
    pub player: String,
    /// The prompt; null for a control.
    pub prompt: Option<String>,
    /// The case's id.
    pub case: String,
    /// The case's place in its task, from 0.
    pub case_index: u32,
    /// A hash of the case's content.
    pub case_hash: Digest,
    /// The case's categories.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<String>,
    /// The case's weight in its row's score.
    pub weight: f64,
    /// The round, from 1.
    pub round: u32,
    /// The player's colour; null in a game that has none.
    pub color: Option<Color>,
    /// The rung of a ladder, or the other model of a round robin, that played the other side.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opponent: Option<String>,
    /// The position before the first turn.
    pub start: String,
    /// What else the game needs to play the case again, such as a puzzle's solution.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub details: Map<String, Value>,
    /// The position after the last turn.
    #[serde(rename = "final")]
    pub final_position: String,
    /// How it ended for the player.
    pub outcome: Outcome,
    /// Why it ended: `five`, `checkmate`, `move_cap`, `clock`, `context_window`, `opponent_forfeit`, ...
    pub ending: String,
    /// The score; higher is better.
    pub score: f64,
    /// The episode's other measures.
    pub metrics: Metrics,
    /// Why it lost points, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feedback: Option<Feedback>,
    /// In a round robin, the opponent's result. A game is recorded once, and counts in both rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opponent_result: Option<OpponentResult>,
    /// The version of the judge that marked it; 0, or absent, for that of the first release.
    #[serde(default, skip_serializing_if = "is_default")]
    pub judge_version: u32,
    /// Every turn, the opening's included.
    pub turns: Vec<Turn>,
}

impl Episode {
    /// The turns of one party.
    pub fn turns_by(&self, by: By) -> impl Iterator<Item = &Turn> {
        self.turns.iter().filter(move |turn| turn.by == by)
    }

    /// The attempts of one party, over all its turns.
    pub fn attempts_by(&self, by: By) -> impl Iterator<Item = &Attempt> {
        self.turns_by(by).flat_map(|turn| &turn.attempts)
    }
}

/// A side of a board game.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Color {
    /// Moves first in gomoku.
    Black,
    /// Moves first in chess.
    White,
}

impl Color {
    /// The other side.
    pub fn other(self) -> Self {
        match self {
            Self::Black => Self::White,
            Self::White => Self::Black,
        }
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How an episode ended for the player.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// The player won a match game.
    Win,
    /// Nobody won a match game.
    Draw,
    /// The player lost a match game.
    Loss,
    /// The player answered a position or a trial, well or badly.
    Answered,
    /// The player used up its attempts on one move, or ran out of time or context window in a position.
    Forfeit,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Whose turn it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum By {
    /// The one who is scored.
    Player,
    /// The one whom the player faces.
    Opponent,
    /// Nobody: the move belongs to the case.
    Opening,
}

/// One move, with the replies that it took.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Turn {
    /// Whose turn it was.
    pub by: By,
    /// The move; null when the turn was forfeited or ran out of time.
    #[serde(rename = "move")]
    pub played: Option<String>,
    /// What the game's judge found.
    pub judgement: Map<String, Value>,
    /// A model's replies, in order. Built-in players have none.
    pub attempts: Vec<Attempt>,
}

/// One request and its reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Attempt {
    /// The conversation that was sent, less its `earlier_messages`.
    pub messages: Vec<Message>,
    /// In a conversation of a whole game: how many messages were sent before `messages`. They are
    /// the first so many of the conversation of this side's previous attempt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier_messages: usize,
    /// The start of the reply that the prompt gave. `reply` begins with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prefill: Option<String>,
    /// The reply's text.
    pub reply: String,
    /// Reasoning that came apart from the text. It is never read for a move.
    pub reasoning: Option<String>,
    /// The tools that the reply called.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// What the provider wants back with the reply when the conversation goes on, in its own form,
    /// such as signed thinking.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub echo: Option<Value>,
    /// The provider's words when the model declined to answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// The provider's word for why the reply ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<String>,
    /// Whether a token limit cut the reply off.
    #[serde(default, skip_serializing_if = "is_default")]
    pub truncated: bool,
    /// Whether the provider found that the reply broke its schema or the form of a tool call.
    /// Such a reply is rejected unread.
    #[serde(default, skip_serializing_if = "is_default")]
    pub malformed: bool,
    /// Whether the reply used exactly the requested cap of tokens, though it was reported as whole.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at_token_cap: bool,
    /// Its part in a vote, if the prompt sets `votes`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vote: Option<Vote>,
    /// Why the reply gave no playable move; null when it gave one, or was a vote that did not decide.
    pub rejection: Option<Rejection>,
    /// What an earlier release made of the reply, which the referee then follows. It is no part of
    /// a record.
    #[serde(skip)]
    pub(crate) read_as: Option<Result<String, Rejection>>,
    /// What the response named as its source.
    #[serde(default, skip_serializing_if = "is_default")]
    pub served: Served,
    /// What the reply took.
    pub usage: Usage,
    /// How long the answered request took, in milliseconds. Waits, failed requests and time in
    /// which evalrun was suspended do not count.
    pub ms: u64,
}

impl Attempt {
    /// Whether the referee ruled on this reply. Of the votes of an attempt, it rules on one.
    pub fn decides(&self) -> bool {
        self.vote.as_ref().is_none_or(|vote| vote.decides)
    }

    /// Turns the conversation of this side's previous attempt into all that this attempt was sent.
    pub fn extend_conversation(&self, conversation: &mut Vec<Message>) {
        conversation.truncate(self.earlier_messages);
        conversation.extend_from_slice(&self.messages);
    }

    /// A reply that was made elsewhere, so that its tokens and cost are unknown.
    pub(crate) fn unmetered(reply: &str, ms: u32) -> Self {
        Self {
            reply: reply.to_owned(),
            ms: ms.into(),
            usage: Usage {
                requests: 1,
                input_tokens: None,
                output_tokens: None,
                usd: None,
                ..Usage::default()
            },
            ..Self::default()
        }
    }
}

/// One of several replies to the same request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Vote {
    /// Its place among them, from 1.
    pub number: u32,
    /// The move that it names, legal or not; null when none could be read.
    pub answer: Option<String>,
    /// Whether the referee ruled on it: it is the first for the winning move, or the first of all
    /// when none could be read.
    pub decides: bool,
}

/// A model's call of a tool.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolCall {
    /// The id by which its result refers to it.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments as the model wrote them, which should be a JSON object.
    pub arguments: String,
}

impl ToolCall {
    /// The name without a namespace before it or a special token after it, which some servers
    /// leave in: `functions.play` and `play<|channel|>commentary` both call `play`.
    pub(crate) fn bare_name(&self) -> &str {
        let name = self.name.split("<|").next().unwrap_or_default().trim();
        match name.split_once(['.', ':', '/']) {
            Some(("functions" | "function" | "tools" | "default_api", bare)) => bare,
            _ => name,
        }
    }
}

/// One message of a conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Message {
    /// Who says it.
    pub role: Role,
    /// The text.
    pub content: String,
    /// The images among the text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// The calls of a reply that is sent back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// The calls of the message before, if this one is sent as their result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_call_ids: Vec<String>,
}

/// A stretch of a message.
pub(crate) enum Piece<'a> {
    Text(&'a str),
    /// The image of this position.
    Image(&'a str),
}

impl Message {
    pub(crate) fn new(role: Role, content: String) -> Self {
        Self {
            role,
            content,
            images: Vec::new(),
            tool_calls: Vec::new(),
            tool_call_ids: Vec::new(),
        }
    }

    pub(crate) fn is_only_text(&self) -> bool {
        self.images.is_empty() && self.tool_calls.is_empty() && self.tool_call_ids.is_empty()
    }

    /// Its texts and images in order, less any blank text, which APIs refuse.
    pub(crate) fn pieces(&self) -> Vec<Piece<'_>> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for image in &self.images {
            let end = self.content.floor_char_boundary(image.at).max(start);
            pieces.push(Piece::Text(&self.content[start..end]));
            pieces.push(Piece::Image(&image.position));
            start = end;
        }
        pieces.push(Piece::Text(&self.content[start..]));
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.trim().is_empty()));
        pieces
    }
}

/// A picture of the board, which the task's game can draw again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Image {
    /// How many bytes of the message's `content`, in UTF-8, come before it.
    pub at: usize,
    /// The position that it shows, written as an episode's `start` is.
    pub position: String,
}

/// Who says a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// The prompt's `system` block.
    System,
    /// The prompt's `user` or `retry` block, or the question of an example.
    User,
    /// An earlier reply, or the answer of an example.
    Assistant,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a reply gave no playable move.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rejection {
    /// The kind.
    pub kind: RejectionKind,
    /// The cause, as the model is told it.
    pub message: String,
}

/// The kinds of rejection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RejectionKind {
    /// No text is left once the reasoning is set aside.
    Empty,
    /// A token limit cut the reply off.
    Truncated,
    /// The reply names no single move.
    Unreadable,
    /// The move is well formed, and the rules refuse it.
    Illegal,
}

impl fmt::Display for RejectionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
