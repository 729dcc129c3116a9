//! One play of a game.

use std::any::Any;
use std::borrow::Cow;

use async_trait::async_trait;
use serde_json::{Map, Value, json};

use crate::base::{Fault, Rng};
use crate::results::Color;

/// Why and for whom a game ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct End {
    /// Nobody wins a draw. Outside a match the winner is not read.
    pub winner: Option<Color>,
    /// The episode's `ending`.
    pub ending: &'static str,
}

/// A well-formed move that the rules refuse. The message goes to the player, so it names the
/// cause, and never another move.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Illegal(pub String);

/// What tells a game's moves from other text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// They have a form of their own.
    Fixed,
    /// They may be any text, and the legal ones are listed.
    Listed,
    /// They may be any text.
    Free,
}

/// How a game's moves are written. It finds the move that was meant, and never asks whether that
/// move is legal. Every method must take time in proportion to the text that it consumes.
pub trait Notation {
    fn syntax(&self) -> Syntax {
        Syntax::Fixed
    }

    /// The well-formed move at the very start of `text`, in a form that [`State::apply`] takes,
    /// and the rest of the text. It is tried at every word of a reply, so it must fail quickly.
    fn leading_move<'t>(&self, text: &'t str) -> Option<(String, &'t str)>;

    /// The well-formed move in a JSON value that is not a string, such as `[9, 10]`.
    fn json_move(&self, _value: &Value) -> Option<String> {
        None
    }

    /// A move as records write it, in the form that [`Self::json_schema`] describes.
    fn json_value(&self, played: &str) -> Value {
        played.into()
    }

    /// The key under which a JSON object declares its answer.
    fn json_key(&self) -> &'static str {
        "move"
    }

    /// The JSON schema of the value under [`Self::json_key`]. It shows no playable move.
    fn json_schema(&self) -> Value {
        json!({"type": "string", "description": self.form()})
    }

    /// Whether two well-formed moves are spellings of one move, as in `Nf3 (g1f3)`.
    fn same_move(&self, first: &str, second: &str) -> bool {
        first == second
    }

    /// Of two spellings of one move, the first, unless it leaves open what the second settles.
    fn fuller_spelling<'m>(&self, first: &'m str, _second: &'m str) -> &'m str {
        first
    }

    /// Whether two whole answers, such as two votes, name one move. [`Self::same_move`] may be
    /// looser, since it judges a remark beside an answer.
    fn same_choice(&self, first: &str, second: &str) -> bool {
        self.same_move(first, second)
    }

    /// Puts each move that is written over several lines on one line.
    fn join_lines<'t>(&self, text: &'t str) -> Cow<'t, str> {
        text.into()
    }

    /// What a move looks like, for the message of an `unreadable` rejection. It shows no playable
    /// move: "one move in UCI or SAN".
    fn form(&self) -> String;
}

/// A position and what led to it. Only [`Self::prepare`] may wait or reach outside the process.
#[async_trait]
pub trait State: Notation + Any + Send + Sync {
    /// Who moves next; `None` in a game without colours.
    fn to_move(&self) -> Option<Color>;

    /// The end that the game's own rules have reached. The referee adds forfeits, caps and clocks.
    fn end(&self) -> Option<End>;

    /// The template's variables, for the side to move. Every state of a game gives the same names,
    /// and none hints at the answer.
    fn variables(&self) -> Map<String, Value>;

    /// Finds out whatever [`Self::apply`] needs from another process to rule on this move.
    /// It leaves the position as it is.
    async fn prepare(&mut self, _well_formed: &str) -> Result<(), Fault> {
        Ok(())
    }

    /// Plays a well-formed move and returns it as records write it. That form is well formed too.
    /// A refused move changes nothing. Any text at all may arrive here from an edited record.
    fn apply(&mut self, well_formed: &str) -> Result<String, Illegal>;

    /// For feedback, a fuller form of the `message` with which [`Self::apply`] has refused a move.
    fn explain_illegal(&self, _message: &str) -> Option<String> {
        None
    }

    /// Any legal move, uniformly; `None` once the game has ended.
    fn random_move(&self, rng: &mut Rng) -> Option<String>;

    /// The position as text, for an episode's `start` and `final`.
    fn position(&self) -> String;

    /// What would decide the half of a case that starts here, unless its set is a generated one.
    fn split_content(&self) -> String {
        self.position()
    }

    /// What the turn that led here keeps in its `judgement`, because the recorded settings and
    /// moves would not give it again.
    fn record(&self) -> Map<String, Value> {
        Map::new()
    }

    /// The board for a terminal, with the last move marked.
    fn diagram(&self) -> String;
}

impl dyn State {
    /// The state as its own game's type, for that game's built-in players.
    pub fn downcast<S: State>(&self) -> Result<&S, Fault> {
        (self as &dyn Any)
            .downcast_ref()
            .ok_or_else(|| Fault::new("internal error: a state of another game"))
    }
}
