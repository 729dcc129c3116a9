//! The reward for one reply.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::decision::Decision;
use super::environment::{Environment, TrainingTask, play_known_move};
use crate::base::text::excerpt;
use crate::base::{Fault, InputError};
use crate::episode::OpenEpisode;
use crate::model::join_prefill;
use crate::play::{Game, Reading, Referee};
use crate::results::{Attempt, By, Feedback, PromptOptions, Rejection};

/// A line for the judge. Other keys are allowed, so that a whole row can be sent.
#[derive(Deserialize)]
struct JudgeRequest {
    case: String,
    reply: String,
    #[serde(default)]
    truncated: bool,
    /// Finding the feedback takes much longer than finding the reward.
    feedback: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Verdict {
    pub reward: f64,
    pub legal: bool,
    #[serde(rename = "move")]
    pub played: Option<String>,
    pub feedback: Option<Feedback>,
}

impl Verdict {
    /// On the move that the referee has just accepted, with no reward yet.
    pub fn accepted(referee: &Referee) -> Self {
        Self {
            legal: true,
            played: referee.turns().last().and_then(|turn| turn.played.clone()),
            ..Self::default()
        }
    }

    pub fn rejected(rejection: Rejection) -> Self {
        Self {
            feedback: Some(Feedback {
                kind: rejection.kind.to_string(),
                text: rejection.message,
            }),
            ..Self::default()
        }
    }
}

/// A reply that goes on from a prefill is read together with it, as in a run.
pub fn attempt(prefill: Option<&str>, reply: &str, truncated: bool) -> Attempt {
    let whole = join_prefill(prefill.unwrap_or_default(), reply, true);
    Attempt {
        truncated,
        ..Attempt::unmetered(&whole, 0)
    }
}

impl Environment {
    /// Answers one line of JSON, which has a `case` and a `reply`.
    pub async fn judge(&self, line: &[u8]) -> Result<Verdict, InputError> {
        let request: JudgeRequest = serde_json::from_slice(line).map_err(|error| {
            InputError::new(excerpt(&error.to_string(), 200))
                .help(r#"write each line as {"case": "...", "reply": "..."}"#)
        })?;
        let decision = Decision::read(&request.case)?;
        let task = self.task_of(&decision)?;
        let prefill = decision.prefill.as_deref();
        let attempt = attempt(prefill, &request.reply, request.truncated);
        let game = task.judging_game().await?;
        let wants_feedback = request.feedback.unwrap_or(true);
        task.judge(game, &decision, &attempt, wants_feedback).await
    }

    fn task_of(&self, decision: &Decision) -> Result<&TrainingTask, InputError> {
        let id = excerpt(&decision.task, 80);
        let Some(task) = self.tasks.iter().find(|it| it.record.id == decision.task) else {
            return Err(
                InputError::new(format!("the case is of another task, `{id}`"))
                    .help("judge it with the suite and the task that it was made from"),
            );
        };
        if task.rules_hash != decision.rules {
            let message = format!("the task {id} had other settings when the case was made");
            return Err(InputError::new(message).help("restore them, or write the rows again"));
        }
        if task.rules.is_match() {
            return Err(task.takes_several_moves());
        }
        Ok(task)
    }
}

impl TrainingTask {
    pub async fn judge(
        &self,
        game: &Arc<dyn Game>,
        decision: &Decision,
        attempt: &Attempt,
        wants_feedback: bool,
    ) -> Result<Verdict, InputError> {
        let mut episode = self.reach(game, decision).await?;
        let reading = Reading::new(&PromptOptions {
            pattern: decision.pattern.clone(),
            ..PromptOptions::default()
        })?;
        let ruling = match reading.read(attempt, episode.referee().state()) {
            Ok(meant) => episode.take_move(&meant).await?.map_err(Rejection::from),
            Err(rejection) => Err(rejection),
        };
        if let Err(mut rejection) = ruling {
            let explained = (episode.referee().state()).explain_illegal(&rejection.message);
            rejection.message = explained.unwrap_or(rejection.message);
            return Ok(Verdict::rejected(rejection));
        }
        let referee = episode.referee();
        let mut verdict = Verdict::accepted(referee);
        match self.rules.keeps_win(referee.case(), referee.state())? {
            Some(true) => verdict.reward = 1.0,
            Some(false) if wants_feedback => {
                verdict.feedback = match self.rules.explain_lost_win(referee.state()) {
                    Some(feedback) => Some(feedback),
                    // A proof that ran out of nodes leaves no move to go on with, and nothing to say.
                    None => self.play_out(game, episode).await.ok().flatten(),
                };
            }
            Some(false) => {}
            None if referee.turn().is_some() => return Err(self.takes_several_moves()),
            None => {
                let judged = self.finish(episode).await?;
                verdict.reward = self.rules.reward(&judged)?;
                verdict.feedback = judged.feedback;
            }
        }
        Ok(verdict)
    }

    /// The episode at the moment of the decision.
    async fn reach(&self, game: &Arc<dyn Game>, decision: &Decision) -> Result<OpenEpisode, Fault> {
        let mut episode =
            OpenEpisode::new(self.setup(game), decision.case(), decision.round()).await?;
        for played in &decision.moves {
            play_known_move(&mut episode, played).await?;
        }
        if episode.referee().turn() != Some(By::Player) {
            return Err(Fault::new("the case leaves the player no move to make"));
        }
        Ok(episode)
    }

    /// What a run would say if the player made no further mistake.
    async fn play_out(
        &self,
        game: &Arc<dyn Game>,
        mut episode: OpenEpisode,
    ) -> Result<Option<Feedback>, Fault> {
        while episode.referee().turn().is_some() {
            self.play_right_move(game, &mut episode).await?;
        }
        Ok(self.finish(episode).await?.feedback)
    }
}
