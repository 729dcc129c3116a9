//! What a transcript shows and no record holds: the tool that a request offered, and why a vote that
//! did not decide was illegal. Both come from playing the round again.

use serde::Serialize;
use serde_json::json;

use crate::episode;
use crate::play::{Case, Rules, State, TOOL_NAME};
use crate::results::{AnswerForm, Attempt, By, PromptOptions, Turn};

/// What there is to say of one attempt.
#[derive(Serialize)]
pub struct Ruling {
    /// The tool's definition, as a place in the bundle's texts.
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<u32>,
    /// Why the rules refuse the move that it voted for.
    #[serde(skip_serializing_if = "Option::is_none")]
    illegal: Option<String>,
}

/// A round's record, with its rules if this version knows them.
pub struct Record<'a> {
    pub rules: Option<&'a dyn Rules>,
    pub case: &'a Case,
    pub turns: &'a [Turn],
    /// The options of the player's prompt, and of the opponent's.
    pub options: &'a [PromptOptions; 2],
}

impl Record<'_> {
    /// One for each attempt, in order; none at all if the prompts have no tool and no votes.
    /// `keep_text` gives a text's place in the bundle.
    pub fn rulings(&self, mut keep_text: impl FnMut(&str) -> u32) -> Vec<Ruling> {
        let is_plain = |it: &PromptOptions| it.answer != AnswerForm::Tool && it.votes <= 1;
        let mut rulings = Vec::new();
        if self.options.iter().all(is_plain) {
            return rulings;
        }
        let mut state = self.state_before(0);
        for (place, turn) in self.turns.iter().enumerate() {
            let options = &self.options[usize::from(turn.by == By::Opponent)];
            let is_offered = options.answer == AnswerForm::Tool && !turn.attempts.is_empty();
            let tool = is_offered.then(|| keep_text(&definition(options, state.as_deref())));
            rulings.extend(turn.attempts.iter().map(|attempt| Ruling {
                tool,
                illegal: self.why_illegal(place, attempt),
            }));
            state = state.and_then(|state| after(state, turn));
        }
        rulings
    }

    /// `None` for an outside game, whose program is not asked, and for a record that was edited.
    fn state_before(&self, place: usize) -> Option<Box<dyn State>> {
        let start = self.rules?.start(self.case).ok()?;
        self.turns[..place].iter().try_fold(start, after)
    }

    fn why_illegal(&self, place: usize, attempt: &Attempt) -> Option<String> {
        let turn = &self.turns[place];
        let answer = voted_move(attempt).filter(|_| !attempt.decides())?;
        let is_ruled_on = |it: &&Attempt| it.decides() && voted_move(it) == Some(answer);
        if let Some(ruled) = turn.attempts.iter().find(is_ruled_on) {
            return Some(ruled.rejection.as_ref()?.message.clone());
        }
        // A legal move would change the state, so each is tried on a state of its own.
        let refusal = self.state_before(place)?.apply(answer).err()?;
        Some(refusal.0)
    }
}

fn voted_move(attempt: &Attempt) -> Option<&str> {
    attempt.vote.as_ref()?.answer.as_deref()
}

fn after(mut state: Box<dyn State>, turn: &Turn) -> Option<Box<dyn State>> {
    if let Some(played) = &turn.played {
        state.apply(played).ok()?;
    }
    Some(state)
}

fn definition(options: &PromptOptions, state: Option<&dyn State>) -> String {
    let Some(tool) = state.and_then(|state| episode::tool(options, state)) else {
        return format!("{TOOL_NAME}, whose parameters cannot be worked out from this record");
    };
    let (name, description, parameters) = (tool.name, tool.description, tool.parameters);
    let written = json!({"name": name, "description": description, "parameters": parameters});
    format!("{written:#}")
}
