//! Drives one episode of a run: with the journal's steps where it has them, and else with new ones.

use futures_util::future::join_all;

use super::batch::{Batches, Wave};
use super::episode::{Need, OpenEpisode, Question};
use super::error::EpisodeError;
use super::events::Event;
use super::journal::{EpisodeId, Line};
use super::models::Models;
use super::recorder::Recorder;
use super::steps::{SavedSteps, Step, next_move_key};
use crate::results::Attempt;

pub struct Driver {
    pub models: Models,
    pub batches: Option<Batches>,
    pub recorder: Recorder,
}

/// An episode that has started. After a transient fault, or a wait for a batch, it goes on where it stood.
pub struct Started {
    pub episode: OpenEpisode,
    pub id: EpisodeId,
    saved: SavedSteps,
}

impl Driver {
    pub fn start(&self, episode: OpenEpisode) -> Started {
        let id = EpisodeId::of_open(&episode);
        let saved = self.recorder.journal.take_steps(id);
        Started { episode, id, saved }
    }

    /// `None` in a run without batches.
    pub fn wave(&self) -> Option<Wave<'_>> {
        Some(Wave {
            batches: self.batches.as_ref()?,
            models: &self.models,
            recorder: &self.recorder,
        })
    }

    /// Plays the round to its end.
    pub async fn play(&self, started: &mut Started) -> Result<(), EpisodeError> {
        let Started { episode, id, saved } = started;
        saved.extend(self.recorder.journal.take_steps(*id));
        loop {
            if episode.referee().votes_cast() == 0 {
                self.recorder.listeners.emit(&Event::Advanced(episode));
            }
            match episode.need()? {
                None => return Ok(()),
                Some(Need::Reply(mut question)) => {
                    let reply = match saved.take_reply(episode.referee(), &mut question) {
                        Some(reply) => reply,
                        None => self.ask_votes(*id, episode, &question, saved).await?,
                    };
                    episode.take_reply(question, reply).await?;
                }
                Some(Need::Move(_)) => {
                    let is_played = match saved.take_move(episode.referee()) {
                        Some(played) => episode.take_move(&played).await?.is_ok(),
                        None => false,
                    };
                    if !is_played {
                        self.play_built_in_move(*id, episode).await?;
                    }
                }
            }
        }
    }

    /// Judges the ended round, and records it.
    pub async fn finish(&self, started: Started) -> Result<(), EpisodeError> {
        let judged = started.episode.finish(&self.recorder.halt).await?;
        (self.recorder).finished(started.id, &judged.ok_or(EpisodeError::RunStopped)?)
    }

    /// Asks the question together with the later votes of its attempt, whose replies wait in `saved`.
    /// If one request fails, all the replies wait there, so that none is bought again.
    async fn ask_votes(
        &self,
        id: EpisodeId,
        episode: &OpenEpisode,
        question: &Question,
        saved: &mut SavedSteps,
    ) -> Result<Attempt, EpisodeError> {
        let later: Vec<_> = (question.later_votes().filter(|it| !saved.has(it.key()))).collect();
        if later.is_empty() {
            return self.ask(id, episode, question).await;
        }
        let votes: Vec<&Question> = [question].into_iter().chain(&later).collect();
        let requests: Vec<_> = (votes.iter().map(|vote| self.ask(id, episode, vote))).collect();
        let (by, mut failure) = (question.by, None);
        for (reply, vote) in join_all(requests).await.into_iter().zip(votes) {
            match reply {
                Ok(attempt) => saved.add(Some(vote.key()), Step::Reply { by, attempt }),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.map_or(Ok(()), Err)?;
        (saved.take_keyed_reply(question.key())).ok_or(EpisodeError::NoSavedReply)
    }

    async fn ask(
        &self,
        id: EpisodeId,
        episode: &OpenEpisode,
        question: &Question,
    ) -> Result<Attempt, EpisodeError> {
        let key = question.key();
        let answer = match (self.batches.as_ref()).filter(|it| it.serves(question.model)) {
            Some(batches) => batches.ask((id, key), question, &self.models).await?,
            None => self.models.ask(episode, question).await?,
        };
        let line = Line::of_reply(id, key, question.by, &answer.attempt, &question.messages);
        let recorded = self.recorder.reply(&line).await;
        self.models.cache(&answer);
        recorded?;
        self.recorder
            .listeners
            .emit(&Event::Replied(&answer.attempt));
        Ok(answer.attempt)
    }

    /// An engine's search is given up when the run halts. A control's moves cost nothing to make
    /// again, so they are not saved.
    async fn play_built_in_move(
        &self,
        id: EpisodeId,
        episode: &mut OpenEpisode,
    ) -> Result<(), EpisodeError> {
        let key = (episode.row().player.as_ref()).map(|_| next_move_key(episode.referee()));
        let played = (self.recorder.halt).run_until_cancelled(episode.play_built_in_move());
        let played = played.await.ok_or(EpisodeError::RunStopped)??;
        key.map_or(Ok(()), |key| {
            self.recorder.built_in_move(&Line::of_move(id, key, played))
        })
    }
}
