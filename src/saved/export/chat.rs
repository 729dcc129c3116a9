//! A model's accepted moves as conversations, in the form that fine-tuning libraries read.

use std::ops::Range;

use serde_json::{Value, json};

use crate::base::Fault;
use crate::episode::{Pngs, parts, tool};
use crate::model::{self, Request, Tool};
use crate::play::{Case, Rules};
use crate::results::{Attempt, By, Episode, Message, Role, TaskRecord, Turn};

/// The conversations of one episode. Each accepted move stands in just one of them, so a whole game
/// that was one conversation gives one.
pub fn conversations(
    episode: &Episode,
    task: &TaskRecord,
    rules: &dyn Rules,
) -> impl Iterator<Item = Result<Value, Fault>> {
    let options = task.options_of(episode.prompt.as_deref().unwrap_or_default());
    // An outside game has no state without its program, which a saved run never starts.
    let state = rules.start(&Case::of(episode)).ok();
    let tool = state.and_then(|state| tool(options, state.as_ref()));
    let turns: Vec<&Turn> = episode.turns_by(By::Player).collect();
    let all: Vec<Vec<Message>> = turns
        .chunk_by(|_, next| continues_conversation(next))
        .filter_map(accepted_messages)
        .collect();
    all.into_iter()
        .map(move |messages| encode(&messages, tool.clone(), rules))
}

fn continues_conversation(turn: &Turn) -> bool {
    let first = turn.attempts.first();
    first.is_some_and(|attempt| attempt.earlier_messages > 0)
}

/// One conversation up to its last accepted reply, without the rejected replies and the requests
/// to try again. Nobody should learn those.
fn accepted_messages(turns: &[&Turn]) -> Option<Vec<Message>> {
    let last = turns.iter().rposition(|turn| accepted(turn).is_some())?;
    let mut sent = Vec::new();
    let mut retries: Vec<Range<usize>> = Vec::new();
    for turn in &turns[..=last] {
        let (first, later) = turn.attempts.split_first()?;
        first.extend_conversation(&mut sent);
        let asked = sent.len();
        for attempt in later {
            attempt.extend_conversation(&mut sent);
        }
        retries.push(asked..sent.len());
    }
    let mut messages = Vec::new();
    for (place, message) in sent.into_iter().enumerate() {
        if !retries.iter().any(|retry| retry.contains(&place)) {
            messages.push(message);
        }
    }
    // Games from the arena and from other programs do not record what was asked.
    if messages.is_empty() {
        return None;
    }
    let reply = accepted(turns[last])?;
    messages.push(Message {
        tool_calls: reply.tool_calls.clone(),
        ..Message::new(Role::Assistant, reply.reply.clone())
    });
    Some(messages)
}

/// The reply whose move was played.
fn accepted(turn: &Turn) -> Option<&Attempt> {
    let is_accepted = |attempt: &&Attempt| attempt.decides() && attempt.rejection.is_none();
    let attempt = turn.attempts.iter().rfind(is_accepted);
    attempt.filter(|_| turn.played.is_some())
}

fn encode(messages: &[Message], tool: Option<Tool>, rules: &dyn Rules) -> Result<Value, Fault> {
    let pngs = Pngs::default().of(messages, rules)?;
    let conversation = messages
        .iter()
        .map(|message| model::Message::new(message.role, parts(message, &pngs)))
        .collect();
    let mut line = model::chat_form(&Request {
        conversation,
        tool,
        ..Request::default()
    });
    fit_calls_to_templates(&mut line);
    Ok(line)
}

/// The API's form of a tool call is not that of chat templates. Most of them encode a string of
/// arguments twice or refuse it, some print a null content as `None`, and Mistral's take only ids
/// of nine letters and digits.
fn fit_calls_to_templates(line: &mut Value) {
    let parameter = line.pointer("/tools/0/function/parameters/required/0");
    let parameter = parameter
        .and_then(Value::as_str)
        .unwrap_or("move")
        .to_owned();
    let (mut calls, mut results) = (0, 0);
    let next_id = |count: &mut u32| {
        *count += 1;
        json!(format!("call{count:05}"))
    };
    for message in line["messages"].as_array_mut().into_iter().flatten() {
        if message["content"].is_null() {
            message["content"] = json!("");
        }
        // Every call is answered once, and in order.
        if let Some(id) = message.get_mut("tool_call_id") {
            *id = next_id(&mut results);
        }
        let own_calls = message.get_mut("tool_calls").and_then(Value::as_array_mut);
        for call in own_calls.into_iter().flatten() {
            call["id"] = next_id(&mut calls);
            let arguments = &mut call["function"]["arguments"];
            *arguments = as_object(arguments.as_str().unwrap_or_default(), &parameter);
        }
    }
}

/// A model may have given the bare value of the tool's one parameter.
fn as_object(arguments: &str, parameter: &str) -> Value {
    match serde_json::from_str(arguments) {
        Ok(object @ Value::Object(_)) => object,
        Ok(value) => json!({ parameter: value }),
        Err(_) => json!({ parameter: arguments }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_of_any_form_become_an_object() {
        for arguments in [r#"{"move": "e4"}"#, r#""e4""#, "e4"] {
            assert_eq!(as_object(arguments, "move"), json!({"move": "e4"}));
        }
    }
}
