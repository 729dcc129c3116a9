//! Judges and shows an outside game's episodes from what their turns recorded.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::cases::seed_of;
use super::client::{Client, check_scores};
use super::state::{OutsideState, SCORED, SIDES, winner};
use crate::base::{Digest, Fault, InputError, settings, to_map};
use crate::play::{Case, Drawing, Replay, Rules, State, Step, Tone, match_score};
use crate::results::{Episode, Feedback, Metric, Outcome, Turn};

/// A game that never ends must not spend without end.
pub const DEFAULT_MAX_MOVES: u32 = 1000;

pub const DRAWING: Drawing = Drawing {
    scripts: &[include_str!("view.js")],
    style: include_str!("view.css"),
};

/// A task's `settings` in its run.
#[derive(Serialize, Deserialize)]
pub struct Recorded {
    pub protocol: u32,
    /// The program's own.
    pub revision: String,
    pub players: usize,
    /// What the program is given.
    pub settings: Map<String, Value>,
    /// The task's words in place of the program's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opponent: Option<Value>,
    pub max_moves: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub move_seconds: Option<f64>,
}

impl Recorded {
    pub fn read(recorded: &Map<String, Value>) -> Result<Self, InputError> {
        let recorded: Self = settings::read(&recorded.clone().into())?;
        settings::within("players", recorded.players, 1..=2)?;
        Ok(recorded)
    }
}

pub struct OutsideRules {
    recorded: Recorded,
    /// Only playing needs it.
    client: Option<Arc<Client>>,
}

impl OutsideRules {
    pub fn new(recorded: Recorded, client: Option<Arc<Client>>) -> Self {
        Self { recorded, client }
    }

    /// The scores that the program gave in a turn.
    fn scores(&self, turn: &Turn) -> Result<Option<Vec<f64>>, Fault> {
        let Some(scores) = turn.judgement.get("scores") else {
            return Ok(None);
        };
        let scores = Vec::<f64>::deserialize(scores).map_err(|_| "gave no list of `scores`".into());
        let checked = scores.and_then(|it| check_scores(&it, self.recorded.players).map(|()| it));
        (checked.map(Some)).map_err(|wrong| Fault(format!("the game {wrong}")))
    }
}

fn view_of(turn: &Turn) -> Option<&str> {
    turn.judgement.get("view")?.as_str()
}

#[async_trait]
impl Rules for OutsideRules {
    fn settings(&self) -> Map<String, Value> {
        to_map(&self.recorded)
    }

    fn is_match(&self) -> bool {
        self.recorded.players == 2
    }

    fn max_moves(&self) -> Option<u32> {
        Some(self.recorded.max_moves)
    }

    fn move_seconds(&self) -> Option<f64> {
        self.recorded.move_seconds
    }

    fn start(&self, _case: &Case) -> Result<Box<dyn State>, Fault> {
        Err(Fault::new("this game cannot be played without its program"))
    }

    async fn open(&self, case: &Case) -> Result<Box<dyn State>, Fault> {
        let Some(client) = &self.client else {
            return self.start(case);
        };
        let seed = seed_of(case)?;
        let state = OutsideState::start(Arc::clone(client), seed).await?;
        if state.position() != case.start {
            return Err(Fault(format!(
                "the game's first view for the seed {seed} is not the one that it gave before; \
                 `evalrun game check` finds out whether it repeats"
            )));
        }
        Ok(Box::new(state))
    }

    fn judge(&self, episode: &mut Episode) -> Result<(), Fault> {
        // Earlier releases ignored the key, so a game that is played again must not add it.
        if episode.judge_version < 2
            && let Some(last) = episode.turns.last_mut()
        {
            last.judgement.shift_remove("feedback");
        }
        let last_view = episode.turns.iter().rev().find_map(view_of);
        episode.final_position = last_view.unwrap_or(&episode.start).to_owned();
        let scores = (episode.turns.last()).map_or(Ok(None), |turn| self.scores(turn))?;
        if scores.is_some() != (episode.ending == SCORED) {
            return Err(Fault::new("its ending does not fit the game's last answer"));
        }
        episode.score = match scores {
            None => match_score(episode.outcome),
            Some(scores) if self.is_match() => {
                episode.outcome = match winner(&scores) {
                    None => Outcome::Draw,
                    winner if winner == episode.color => Outcome::Win,
                    Some(_) => Outcome::Loss,
                };
                scores[usize::from(episode.color == Some(SIDES[1]))]
            }
            Some(scores) => scores[0],
        };
        Ok(())
    }

    fn mistake(&self, episode: &Episode) -> Option<Feedback> {
        let side = usize::from(episode.color == Some(SIDES[1]));
        let of_each_side = episode.turns.last()?.judgement.get("feedback")?;
        Feedback::deserialize(&of_each_side[side]).ok()
    }

    fn metrics(&self) -> Vec<Metric> {
        vec![Metric::bounded("score", 100.0).means("the game's own score, from 0 to 100")]
    }

    fn replay(&self, case: &Case, turns: &[Turn]) -> Result<Replay, Fault> {
        let step = |turn: &Turn| {
            let scores = self.scores(turn)?.unwrap_or_default();
            let shown = |score: f64| (score * 10.0).round() / 10.0;
            Ok(Step {
                label: turn.played.clone(),
                story: match scores[..] {
                    [score] => format!("scores {}", shown(score)),
                    [black, white] => format!(
                        "ends the game, with {} for black and {} for white",
                        shown(black),
                        shown(white)
                    ),
                    _ => String::new(),
                },
                tone: Tone::Plain,
                frame: view_of(turn).into(),
            })
        };
        Ok(Replay {
            start: case.start.as_str().into(),
            steps: turns.iter().map(step).collect::<Result<_, Fault>>()?,
        })
    }

    /// Chance can give the same moves another course, which the views and the score show.
    fn play_hash(&self, episode: &Episode) -> Option<Digest> {
        let score = episode.score.to_string();
        let mut parts = vec![episode.start.as_str(), &score];
        for turn in &episode.turns {
            match &turn.played {
                Some(played) => parts.extend([played, view_of(turn).unwrap_or_default()]),
                None => parts.extend(turn.attempts.iter().map(|attempt| attempt.reply.as_str())),
            }
        }
        Some(Digest::of(parts))
    }
}
