//! What a prompt's options change in the reading of replies: a pattern, a tool's call, and votes.

use regex::Regex;
use serde_json::{Map, Value, json};

use super::{Notation, State, reply};
use crate::base::InputError;
use crate::results::{Attempt, PromptOptions, Rejection};

/// The name of the tool that plays a move.
pub const TOOL_NAME: &str = "play";

/// How one side's replies are read.
#[derive(Debug, Clone)]
pub struct Reading {
    pattern: Option<Regex>,
    /// The replies of each attempt.
    pub votes: usize,
}

impl Default for Reading {
    fn default() -> Self {
        let (pattern, votes) = (None, 1);
        Self { pattern, votes }
    }
}

impl Reading {
    pub fn new(options: &PromptOptions) -> Result<Self, InputError> {
        let pattern = options.pattern.as_deref().map(compile).transpose();
        Ok(Self {
            pattern: pattern.map_err(|error| error.under("pattern"))?,
            votes: options.votes.max(1) as usize,
        })
    }

    /// The well-formed move that a reply means.
    pub fn read(&self, attempt: &Attempt, state: &dyn State) -> Result<String, Rejection> {
        if attempt.malformed {
            return Err(reply::no_move(state));
        }
        let calls = (attempt.tool_calls.iter()).filter(|call| call.bare_name() == TOOL_NAME);
        let arguments: Vec<&str> = calls.map(|call| call.arguments.as_str()).collect();
        match &self.pattern {
            _ if attempt.truncated => Err(reply::truncated()),
            _ if !arguments.is_empty() => read_calls(&arguments, state),
            Some(pattern) => reply::read_with_pattern(pattern, &attempt.reply, state),
            None => reply::read(&attempt.reply, state),
        }
    }
}

/// The schema of an object that holds one answer: structured output, or the tool's arguments.
pub fn answer_schema(notation: &dyn Notation) -> Value {
    let key = notation.json_key();
    json!({
        "type": "object",
        "properties": {key: notation.json_schema()},
        "required": [key],
        "additionalProperties": false,
    })
}

/// The place of the first vote for the move that is named most often. A tie goes to the move that
/// was named first, and with no readable vote it is the first vote.
pub fn winning_vote(answers: &[Option<&str>], notation: &dyn Notation) -> usize {
    // The first vote for each move, the move, and its count.
    let mut tally: Vec<(usize, &str, usize)> = Vec::new();
    for (place, answer) in answers.iter().enumerate() {
        let Some(answer) = *answer else { continue };
        match (tally.iter_mut()).find(|(_, named, _)| notation.same_choice(named, answer)) {
            Some((.., count)) => *count += 1,
            None => tally.push((place, answer, 1)),
        }
    }
    let winner = tally.iter().rev().max_by_key(|(.., count)| *count);
    winner.map_or(0, |(place, ..)| *place)
}

/// Calls that name different moves offer a choice, and none of them is played.
fn read_calls(arguments: &[&str], state: &dyn State) -> Result<String, Rejection> {
    let key = state.json_key();
    let read = |arguments: &str| {
        let members = serde_json::from_str::<Map<String, Value>>(arguments).unwrap_or_default();
        match members
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))
        {
            Some((_, value)) => reply::read_value(value, state),
            None => Err(reply::unreadable(
                &format!("the call of `{TOOL_NAME}` has no argument `{key}`"),
                state,
            )),
        }
    };
    let meant = read(arguments[0])?;
    for other in &arguments[1..] {
        if !state.same_choice(&meant, &read(other)?) {
            return Err(reply::several_moves(state));
        }
    }
    Ok(meant)
}

fn compile(pattern: &str) -> Result<Regex, InputError> {
    let compiled = Regex::new(pattern).map_err(|error| {
        // The lines before the last one draw the pattern.
        let text = error.to_string();
        let cause = text.lines().last().unwrap_or_default();
        let cause = cause.trim_start_matches("error: ");
        InputError::new(format!("this is no valid regular expression: {cause}"))
    })?;
    match compiled.captures_len() {
        1 => Err(InputError::new("the pattern has no group")
            .help(r"put the answer's part in brackets, as in `MOVE=(\S+)`")),
        _ => Ok(compiled),
    }
}
