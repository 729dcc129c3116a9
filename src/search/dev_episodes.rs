//! What a search keeps in memory of its episodes on `dev`: their scores, and what the writer may see.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use serde::Serialize;

use super::rule::Scored;
use crate::base::locked;
use crate::results::{Attempt, By, Episode, Feedback, Role};
use crate::run::{Event, Listener};
use crate::suite::Job;

/// In characters. A longer text loses its middle.
const MAX_QUESTION: usize = 3000;
const MAX_REPLY: usize = 1200;
const MAX_MOVES: usize = 200;

/// One episode, as the writer's template gets it.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Excerpt {
    pub system: String,
    /// The request for the player's last move.
    pub question: String,
    pub reply: String,
    /// The moves of both sides, if the player had more than one turn.
    pub moves: Vec<String>,
    /// To one decimal.
    pub score: f64,
    pub feedback: Option<Feedback>,
    #[serde(skip)]
    pub scored: Scored,
    #[serde(skip)]
    pub case_index: u32,
    #[serde(skip)]
    pub start: String,
    #[serde(skip)]
    pub has_lost_points: bool,
}

/// A candidate's episodes, by the case's index and the round.
type Episodes = BTreeMap<(u32, u32), Excerpt>;

pub struct DevEpisodes {
    best_score: Option<f64>,
    by_prompt: Mutex<HashMap<String, Episodes>>,
}

impl DevEpisodes {
    pub fn new(best_score: Option<f64>) -> Self {
        Self {
            best_score,
            by_prompt: Mutex::default(),
        }
    }

    pub fn add(&self, episode: &Episode) {
        let excerpt = self.excerpt(episode);
        let mut by_prompt = locked(&self.by_prompt);
        let own = by_prompt.entry(episode.prompt.clone().unwrap_or_default());
        own.or_default()
            .insert((episode.case_index, episode.round), excerpt);
    }

    /// The mean over the rounds of one case, if they are all finished.
    pub fn result(&self, prompt: &str, rounds: &[Job]) -> Option<Scored> {
        let by_prompt = locked(&self.by_prompt);
        let own = by_prompt.get(prompt)?;
        let mut mean = Scored::default();
        for job in rounds {
            let Scored { score, weight } = own.get(&(job.case_index, job.round.number))?.scored;
            mean.score += score / rounds.len() as f64;
            mean.weight = weight;
        }
        Some(mean)
    }

    pub fn has_failures(&self, prompt: &str) -> bool {
        let by_prompt = locked(&self.by_prompt);
        let mut own = by_prompt.get(prompt).into_iter().flat_map(Episodes::values);
        own.any(|excerpt| excerpt.has_lost_points)
    }

    /// In the order of the cases, whatever order they were finished in.
    pub fn excerpts(&self, prompt: &str) -> Vec<Excerpt> {
        let by_prompt = locked(&self.by_prompt);
        let own = by_prompt.get(prompt).into_iter().flat_map(Episodes::values);
        own.cloned().collect()
    }

    pub fn forget(&self, prompt: &str) {
        locked(&self.by_prompt).remove(prompt);
    }

    fn excerpt(&self, episode: &Episode) -> Excerpt {
        let turns = Vec::from_iter(episode.turns_by(By::Player));
        let attempts = turns.last().map_or(&[][..], |turn| &turn.attempts);
        let last_said_by = |attempt: Option<&Attempt>, role: Role| {
            let message = attempt.and_then(|it| it.messages.iter().rfind(|it| it.role == role));
            shortened(message.map_or("", |it| &it.content), MAX_QUESTION)
        };
        let reply = attempts.iter().rfind(|it| it.decides()).map(said);
        let mut moves = Vec::new();
        if turns.len() > 1 {
            let played = episode.turns.iter().filter_map(|turn| turn.played.clone());
            moves.extend(played.take(MAX_MOVES));
        }
        let is_below_best = self.best_score.is_none_or(|best| episode.score < best);
        Excerpt {
            system: last_said_by(episode.attempts_by(By::Player).next(), Role::System),
            question: last_said_by(attempts.first(), Role::User),
            reply: shortened(&reply.unwrap_or_default(), MAX_REPLY),
            moves,
            score: (episode.score * 10.0).round() / 10.0,
            feedback: episode.feedback.clone(),
            scored: Scored {
                score: episode.score,
                weight: episode.weight,
            },
            case_index: episode.case_index,
            start: episode.start.clone(),
            has_lost_points: is_below_best && !attempts.is_empty(),
        }
    }
}

impl Listener for DevEpisodes {
    fn on_event(&self, event: &Event<'_>) {
        if let Event::Finished(episode) = event {
            self.add(episode);
        }
    }
}

fn said(attempt: &Attempt) -> String {
    let mut parts = vec![attempt.reply.as_str()];
    parts.extend(attempt.tool_calls.iter().map(|it| it.arguments.as_str()));
    parts.join("\n").trim().to_owned()
}

/// The start and the end of a text that has more than `limit` characters.
pub fn shortened(text: &str, limit: usize) -> String {
    let count = text.chars().count();
    if count <= limit {
        return text.to_owned();
    }
    let start: String = text.chars().take(limit / 2).collect();
    let end: String = text.chars().skip(count - limit / 2).collect();
    format!("{start}\n[...]\n{end}")
}
