//! Drives one episode of a run: with the journal's steps where it has them, and else with new ones.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::join_all;

use super::batch::{Batches, Wave};
use super::budget::{Commitment, Purchase};
use super::disk_reserve::DiskReserve;
use super::error::EpisodeError;
use super::events::Event;
use super::journal::{EpisodeId, Journal, JournalLine};
use super::log::Log;
use super::models::{Answer, Models};
use super::options::Options;
use super::recorder::Recorder;
use super::steps::{SavedSteps, Step, next_move_key};
use super::totals::Totals;
use super::{old_journal, resume};
use crate::base::{InputError, files};
use crate::episode::{Need, OpenEpisode, Question};
use crate::play::Tally;
use crate::results::{Attempt, FaultRecord, Run};
use crate::suite::{Job, ModelIndex, Plan};

pub struct Driver {
    pub plan: Arc<Plan>,
    pub models: Models,
    pub batches: Option<Batches>,
    pub recorder: Recorder,
}

/// An episode that has started. After a wait it goes on where it stood.
pub struct Started {
    job: Job,
    id: EpisodeId,
    episode: OpenEpisode,
    saved: SavedSteps,
    commitment: Commitment,
}

/// How far an episode got.
pub enum Played {
    Finished(Box<Tally>),
    /// Its request is queued, and it can go on after the next wave of batches.
    AwaitsBatch(Box<Started>),
    /// A request gave no reply, or the run stopped. It could go on where it stood.
    CutOff(Box<Started>, EpisodeError),
}

impl Driver {
    /// Opens the files of the folder that `episodes` lies in, and counts what they hold. It also
    /// gives the episodes that are finished. `run` is the plan's, before its first episode.
    pub async fn open(
        plan: Arc<Plan>,
        run: &Run,
        models: Models,
        episodes: Log,
        options: &Options,
    ) -> Result<(Self, HashSet<EpisodeId>), InputError> {
        let folder = &files::folder_of(episodes.path()).to_owned();
        let (ledger, listeners) = (&models.ledger, options.listeners.clone());
        let reserve = DiskReserve::set_aside(&plan, &models.concurrency, folder)?;
        let mut totals = Totals::with_rules(run, &plan.rules_by_task())?;
        let finished = resume::read_finished(&episodes, &mut totals, ledger)?;
        old_journal::convert(run, folder, &plan, &finished, &listeners).await?;
        let carry_over = |purchase, reply: &_| ledger.count_reply(purchase, reply);
        let journal = Journal::open(folder, |episode| finished.contains(episode), carry_over)?;
        ledger.open_log(folder, options.resume)?;
        if let Some(damage) = journal.damage() {
            listeners.emit(&Event::Warned(&damage));
        }
        let halt = models.halt.clone();
        let driver = Self {
            batches: Batches::open(&plan, folder, options)?,
            recorder: Recorder::new(journal, episodes, totals, listeners, halt, reserve),
            plan,
            models,
        };
        Ok((driver, finished))
    }

    /// Brings the run's rows and faults up to date. The rows must have their stops by now.
    pub fn fill(&self, run: &mut Run) {
        self.recorder.fill(run, &self.models.ledger);
        let spent_budget = self.models.ledger.stop_cause();
        run.faults.extend(spent_budget.map(FaultRecord::stop));
    }

    /// `None` in a run without batches.
    pub fn wave(&self) -> Option<Wave<'_>> {
        Some(Wave {
            batches: self.batches.as_ref()?,
            models: &self.models,
            recorder: &self.recorder,
        })
    }

    pub async fn begin(&self, job: Job, commitment: Commitment) -> Result<Played, EpisodeError> {
        let started = Started {
            job,
            id: EpisodeId::of_job(&self.plan, job),
            episode: self.plan.open_episode(job).await?,
            saved: SavedSteps::default(),
            commitment,
        };
        self.play(Box::new(started)).await
    }

    /// Plays an episode until it is judged and recorded, or has to wait.
    pub async fn play(&self, mut started: Box<Started>) -> Result<Played, EpisodeError> {
        match self.play_moves(&mut started).await {
            Ok(true) => {}
            Ok(false) => return Ok(Played::AwaitsBatch(started)),
            Err(error @ EpisodeError::Fault(_)) => return Err(error),
            Err(error) => return Ok(Played::CutOff(started, error)),
        }
        // Judging can take long, and costs nothing.
        drop(started.commitment);
        let (row, case_index) = (&self.plan.rows[started.job.row], started.job.case_index);
        let (key, halt) = (row.key.clone(), &self.recorder.halt);
        let judged = started
            .episode
            .finish(key, case_index, row.rival_name(), halt);
        let episode = judged.await?.ok_or(EpisodeError::RunStopped)?;
        let tally = self.recorder.finished(started.id, &episode)?;
        Ok(Played::Finished(Box::new(tally)))
    }

    /// Counts an episode that met a fault. `stopped` tells whether that stopped its model.
    pub fn record_fault(&self, job: Job, message: String, stopped: bool) {
        let row = &self.plan.rows[job.row];
        let cases = self.plan.tasks[row.task].game.cases();
        let case = cases.outline(job.case_index as usize).id;
        (self.recorder).faulted(row, job, &case, message, stopped);
    }

    /// Tells whether the round has ended. If not, it waits for a batch.
    async fn play_moves(&self, started: &mut Started) -> Result<bool, EpisodeError> {
        let later_steps = self.recorder.journal.take_steps(started.id);
        started.saved.extend(later_steps);
        loop {
            let referee = started.episode.referee();
            if referee.votes_cast() == 0 {
                self.recorder.listeners.emit(&Event::Advanced {
                    row: &self.plan.rows[started.job.row].key,
                    case_index: started.job.case_index,
                    referee,
                });
            }
            match started.episode.need()? {
                None => return Ok(true),
                Some(Need::Reply(mut question)) => {
                    let reply = match started.saved.take_reply(referee, &mut question) {
                        None => self.ask_votes(started, &question).await?,
                        saved => saved,
                    };
                    let Some(reply) = reply else {
                        return Ok(false);
                    };
                    started.episode.take_reply(question, reply).await?;
                }
                Some(Need::Move(_)) => self.play_built_in_move(started).await?,
            }
        }
    }

    /// Asks the question together with the later votes of its attempt, whose replies wait among the
    /// saved steps. If one request fails, all the replies wait there, so that none is bought again.
    async fn ask_votes(
        &self,
        started: &mut Started,
        question: &Question,
    ) -> Result<Option<Attempt>, EpisodeError> {
        let (id, saved) = (started.id, &mut started.saved);
        let model = self.plan.seat(started.job.row, question.by).model;
        let later = question.later_votes().filter(|it| !saved.has(it.key()));
        let later: Vec<_> = later.collect();
        if later.is_empty() {
            return self.ask(id, model, question).await;
        }
        let votes: Vec<&Question> = [question].into_iter().chain(&later).collect();
        let requests: Vec<_> = votes.iter().map(|vote| self.ask(id, model, vote)).collect();
        let (by, mut shortfall) = (question.by, None);
        for (asked, vote) in join_all(requests).await.into_iter().zip(votes) {
            match asked {
                Ok(Some(attempt)) => saved.add(vote.key(), Step::Reply { by, attempt }),
                unanswered => shortfall = shortfall.or(Some(unanswered)),
            }
        }
        shortfall.unwrap_or_else(|| {
            let reply = saved.take_keyed_reply(question.key());
            reply.map(Some).ok_or(EpisodeError::NoSavedReply)
        })
    }

    /// Asks a model within the budget, and returns once the reply is in the journal, under `id`.
    /// It needs no episode: any question can be asked under an id in one of the model's rows.
    /// `None` if the request is queued for a batch.
    pub async fn ask(
        &self,
        id: EpisodeId,
        model: ModelIndex,
        question: &Question,
    ) -> Result<Option<Attempt>, EpisodeError> {
        let key = question.key();
        let (models, recorder) = (&self.models, &self.recorder);
        let answer = match self.batches.as_ref().filter(|it| it.serves(model)) {
            Some(batches) => batches.ask((id, key), model, question, models).await?,
            None => Some(models.ask(id, model, question).await?),
        };
        let Some(Answer { attempt, uncached }) = answer else {
            return Ok(None);
        };
        let line = JournalLine::of_reply(Purchase::of(id, question), key, &attempt);
        let written = recorder.write_step(&line);
        if written.is_err() && attempt.usage.requests > 0 {
            recorder.count_lost_reply();
            models.ledger.count_lost(id, question.by, &attempt);
        }
        let recorded = match written {
            Ok(length) => recorder.sync(&recorder.journal.log, length).await,
            Err(error) => Err(error),
        };
        if let Some(claim) = &uncached {
            models.cache(claim, &attempt);
        }
        recorded?;
        recorder.listeners.emit(&Event::Replied(&attempt));
        Ok(Some(attempt))
    }

    /// An engine's search is given up when the run halts. A control's moves cost nothing to make
    /// again, so they are not saved.
    async fn play_built_in_move(&self, started: &mut Started) -> Result<(), EpisodeError> {
        let episode = &mut started.episode;
        if let Some(saved) = started.saved.take_move(episode.referee())
            && episode.take_move(&saved).await?.is_ok()
        {
            return Ok(());
        }
        let model = self.plan.rows[started.job.row].player.as_ref();
        let key = model.map(|_| next_move_key(episode.referee()));
        let halt = &self.recorder.halt;
        let played = halt.run_until_cancelled(episode.play_built_in_move()).await;
        let played = played.ok_or(EpisodeError::RunStopped)??;
        if let Some(key) = key {
            // The sync of the next reply puts the move on disk too; until then nothing depends on it.
            let line = JournalLine::of_move(started.id, key, played);
            self.recorder.write_step(&line)?;
        }
        Ok(())
    }
}
