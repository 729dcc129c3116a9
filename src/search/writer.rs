//! What the writer is asked, and which of its replies become candidates.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::dev_episodes::Excerpt;
use super::quotes::{KnownStarts, quotes};
use super::reply::{self, Refusal};
use crate::base::{InputError, to_map};
use crate::episode::Question;
use crate::prompt::{Prompt, Scene};
use crate::results::{Attempt, Feedback, ModelRecord, WriterRecord};

const SHOWN_FAILURES: usize = 4;
/// A kind with more failures than this shows only its worse half.
const MANY_FAILURES: usize = 24;
/// So many other cases tell a template's words from those of one case.
const COMPARED_CASES: usize = 30;

pub struct Writer {
    pub prompt: Arc<Prompt>,
    pub block: String,
    pub max_words: usize,
    pub known_starts: KnownStarts,
    pub game: String,
    pub vars: Map<String, Value>,
}

/// A candidate, as the writer sees it.
pub struct Parent<'a> {
    pub text: &'a str,
    pub is_added: bool,
    /// At least one has lost points.
    pub episodes: &'a [Excerpt],
}

impl Writer {
    pub fn record(&self, model: &ModelRecord) -> WriterRecord {
        WriterRecord {
            model: model.clone(),
            prompt: self.prompt.record(),
            block: self.block.clone(),
            max_words: self.max_words,
        }
    }

    /// Renders the template for made-up episodes, so that a mistake in it costs no request.
    pub fn check(&self) -> Result<(), InputError> {
        if self.prompt.calls_image() {
            let error =
                InputError::new("the writer's prompt has no position for `image()` to show");
            return Err(self.prompt.in_block("user", error));
        }
        let feedback = Feedback {
            kind: "illegal".to_owned(),
            text: "No piece stands there.".to_owned(),
        };
        let explained = Excerpt {
            moves: vec![String::new()],
            feedback: Some(feedback),
            has_lost_points: true,
            ..Excerpt::default()
        };
        let parent = Parent {
            text: "",
            is_added: false,
            episodes: &[explained],
        };
        self.prompt.check_variables(&self.scene(&parent, 1))?;
        self.question(&parent, 1).map(drop)
    }

    /// The request for the candidate with this `id`.
    pub fn question(&self, parent: &Parent<'_>, id: usize) -> Result<Question, InputError> {
        let messages = self.prompt.ask(self.scene(parent, id))?;
        Ok(Question::new(format!("candidate {id}"), messages))
    }

    fn scene(&self, parent: &Parent<'_>, id: usize) -> Scene<'_> {
        let mistake = |failures: &Vec<&Excerpt>| {
            let Feedback { kind, text } = failures[0].feedback.as_ref()?;
            Some(json!({"kind": kind, "episodes": failures.len(), "text": text}))
        };
        let variables = json!({
            "game": self.game,
            "block": self.block,
            "text": parent.text,
            "is_added": parent.is_added,
            "max_words": self.max_words,
            "episodes": parent.episodes.len(),
            "mistakes": Vec::from_iter(failures_by_kind(parent.episodes).iter().filter_map(mistake)),
            "failures": shown_failures(parent.episodes, id),
        });
        Scene {
            game: to_map(variables),
            position: String::new(),
            vars: &self.vars,
            round: id as u32,
            attempt: 1,
        }
    }

    /// The text of the candidate with this `id`. `siblings` are the texts of those before it.
    pub fn text_of(
        &self,
        reply: &Attempt,
        parent: &Parent<'_>,
        id: usize,
        siblings: &[String],
    ) -> Result<String, Refusal> {
        let text = reply::read(&reply.reply, self.max_words).map_err(|mut refusal| {
            if reply.truncated {
                refusal.cause += "; a token limit cut it off";
            }
            refusal
        })?;
        let cause = if text == parent.text {
            "it is its parent's text"
        } else if siblings.contains(&text) {
            "another candidate of its generation has the same text"
        } else if self.known_starts.is_quoted_in(&text) || quotes_a_shown_case(&text, parent, id) {
            "it quotes a case"
        } else {
            return Ok(text);
        };
        let cause = cause.to_owned();
        Err(Refusal { cause, text })
    }
}

fn quotes_a_shown_case(text: &str, parent: &Parent<'_>, id: usize) -> bool {
    shown_failures(parent.episodes, id).iter().any(|shown| {
        let episodes = parent.episodes.iter();
        let of_other_cases = episodes.filter(|other| other.case_index != shown.case_index);
        let mut others = vec![parent.text];
        for other in of_other_cases.take(COMPARED_CASES) {
            others.extend([other.question.as_str(), other.start.as_str()]);
        }
        quotes(text, &shown.question, &others) || quotes(text, &shown.start, &others)
    })
}

/// The commonest kind comes first, and in each kind the worst score.
fn failures_by_kind(episodes: &[Excerpt]) -> Vec<Vec<&Excerpt>> {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for failure in episodes.iter().filter(|it| it.has_lost_points) {
        let kind = failure.feedback.as_ref().map(|it| &it.kind);
        by_kind.entry(kind).or_default().push(failure);
    }
    let mut kinds = Vec::from_iter(by_kind.into_values());
    kinds.sort_by_key(|failures| std::cmp::Reverse(failures.len()));
    for failures in &mut kinds {
        failures.sort_by(|a, b| a.score.total_cmp(&b.score));
    }
    kinds
}

/// The kinds take turns, so a rare one is seen too, and each candidate gets other episodes of them.
fn shown_failures(episodes: &[Excerpt], id: usize) -> Vec<&Excerpt> {
    let mut kinds = failures_by_kind(episodes);
    for failures in &mut kinds {
        if failures.len() > MANY_FAILURES {
            failures.truncate(failures.len() / 2);
        }
        let first = id * SHOWN_FAILURES % failures.len();
        failures.rotate_left(first);
    }
    if kinds.len() > SHOWN_FAILURES {
        let first = id % kinds.len();
        kinds.rotate_left(first);
    }
    let in_turn = |place: usize| kinds.iter().filter_map(move |it| it.get(place).copied());
    (0..SHOWN_FAILURES)
        .flat_map(in_turn)
        .take(SHOWN_FAILURES)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_kind_is_shown_beside_a_common_one_and_a_success_is_not() {
        let episode = |case_index: u32| Excerpt {
            case_index,
            has_lost_points: case_index > 0,
            feedback: Some(Feedback {
                kind: if case_index == 20 { "rare" } else { "common" }.to_owned(),
                text: String::new(),
            }),
            ..Excerpt::default()
        };
        let episodes = Vec::from_iter((0..=20).map(episode));
        let shown =
            |id| Vec::from_iter(shown_failures(&episodes, id).iter().map(|it| it.case_index));
        assert_eq!([shown(0), shown(1)], [[1, 20, 2, 3], [5, 20, 6, 7]]);
    }
}
