//! Drives one episode of a run: with the journal's steps first, and then with new ones.

use super::episode::{Need, OpenEpisode, Question};
use super::error::EpisodeError;
use super::events::Event;
use super::journal::{EpisodeId, Step};
use super::models::Models;
use super::recorder::Recorder;
use crate::base::Fault;
use crate::results::Attempt;

pub struct Driver {
    pub models: Models,
    pub recorder: Recorder,
}

impl Driver {
    /// Plays the episode from its start, and records it.
    pub async fn play(&self, mut episode: OpenEpisode) -> Result<(), EpisodeError> {
        let id = EpisodeId::of_open(&episode);
        let mut saved = self.recorder.journal.take_steps(id);
        let halt = &self.recorder.halt;
        let mismatch = || Fault::new("the journal does not fit this episode");
        loop {
            self.recorder.listeners.emit(&Event::Advanced(&episode));
            let Some(need) = episode.need()? else { break };
            match (need, saved.pop_front()) {
                (Need::Reply(question), None) => {
                    let reply = self.ask(id, &question).await?;
                    episode.take_reply(question, reply);
                }
                (Need::Reply(question), Some(Step::Reply { by, attempt })) if by == question.by => {
                    episode.take_reply(question, attempt);
                }
                (Need::Move(_), None) => {
                    let chosen = halt.run_until_cancelled(episode.play_built_in_move()).await;
                    let chosen = chosen.ok_or(EpisodeError::RunStopped)??;
                    if episode.row().player.is_some() {
                        self.recorder.built_in_move(id, &chosen)?;
                    }
                }
                (Need::Move(_), Some(Step::Move(chosen))) => {
                    episode.take_move(&chosen).map_err(|_| mismatch())?;
                }
                _ => return Err(mismatch().into()),
            }
        }
        let judged = episode
            .finish(halt)
            .await?
            .ok_or(EpisodeError::RunStopped)?;
        self.recorder.finished(id, &judged)
    }

    async fn ask(&self, id: EpisodeId, question: &Question) -> Result<Attempt, EpisodeError> {
        let answer = self.models.ask(question).await?;
        let recorded = self.recorder.reply(id, question.by, &answer.attempt).await;
        self.models.cache(&answer);
        recorded?;
        Ok(answer.attempt)
    }
}
