//! The search on `dev`: it does what the rule says next, until the rule ends it.

use std::ops::Range;

use futures_util::stream::{self, StreamExt};

use super::{Optimizer, Stopped, candidate_name};
use crate::report;
use crate::results::{Attempt, Candidate, Stage};
use crate::run::{EpisodeError, Event};
use crate::search::dev_episodes::shortened;
use crate::search::reply::Refusal;
use crate::search::rule::{self, Scored, Step};
use crate::search::writer::{Parent, Writer};
use crate::suite::{Job, RowIndex};

/// So many characters of a refused reply are kept in `search.json`. The journal has all of it.
const MAX_REFUSED_TEXT: usize = 2000;
/// A stage's first part leaves the final test its share even if it costs so many times its forecast.
const COST_LEEWAY: usize = 10;

impl Optimizer {
    pub(super) async fn search_on_dev(&mut self) -> Result<(), Stopped> {
        while self.search.ending.is_none() {
            self.grow_test();
            let funds = self.funds();
            let parent = &self.search.candidates[rule::parent(&self.search.generations)];
            let has_failures = self.episodes.has_failures(&parent.name);
            match (self.rule).next_step(&mut self.search.generations, &funds, has_failures) {
                Step::Write { parent, replies } => {
                    self.count_usage();
                    self.save()?;
                    self.write_children(parent, replies).await?;
                }
                Step::Play(stage) => {
                    self.save()?;
                    self.play(&stage).await?;
                }
                Step::End(ending) => {
                    self.search.ending = Some(ending);
                    break;
                }
            }
            if let Some(news) = report::search::generation_line(&self.search) {
                self.options.listeners.emit(&Event::Noted(&news));
            }
        }
        Ok(())
    }

    async fn write_children(&mut self, parent_id: usize, replies: usize) -> Result<(), Stopped> {
        let writer = self.writer.as_ref().ok_or(Stopped(None))?;
        let candidate = &self.search.candidates[parent_id];
        let block = self.origin_of(parent_id).block.as_ref();
        let parent = Parent {
            text: candidate.text.as_deref().unwrap_or_default(),
            is_added: block.is_some_and(|block| block.is_added),
            episodes: &self.episodes.excerpts(&candidate.name),
        };
        let first = self.search.candidates.len();
        let answers = self
            .ask_writer(writer, &parent, first..first + replies)
            .await?;
        let (mut children, mut texts) = (Vec::new(), Vec::new());
        for (id, answer) in (first..).zip(answers) {
            let read = answer.and_then(|reply| writer.text_of(&reply, &parent, id, &texts));
            texts.extend(read.iter().cloned());
            let (text, refused) = match read {
                Ok(text) => (text, None),
                Err(Refusal { cause, text }) => (shortened(&text, MAX_REFUSED_TEXT), Some(cause)),
            };
            children.push(Candidate {
                id,
                name: candidate_name(id),
                parent: Some(parent_id),
                generation: self.search.generations.len() - 1,
                text: Some(text),
                refused,
                dropped: None,
            });
        }
        let accepted = children.iter().filter(|child| child.refused.is_none());
        let accepted: Vec<usize> = accepted.map(|child| child.id).collect();
        self.search.candidates.extend(children);
        rule::enter(&mut self.search.generations, &accepted);
        accepted.into_iter().try_for_each(|id| self.seat(id))?;
        Ok(())
    }

    /// A request that the provider refuses costs one candidate. An outage, or the refusal of every
    /// request, stops the search.
    async fn ask_writer(
        &self,
        writer: &Writer,
        parent: &Parent<'_>,
        ids: Range<usize>,
    ) -> Result<Vec<Result<Attempt, Refusal>>, Stopped> {
        let mut questions = Vec::new();
        for id in ids {
            questions.push((id as u32, writer.question(parent, id)?));
        }
        let models = &self.session.plan().models;
        let at_once = models.last().map_or(1, |writer| writer.concurrency);
        let mut requests = Vec::new();
        for (id, question) in &questions {
            requests.push(self.session.ask(self.writer_row(), *id, question));
        }
        let answers: Vec<_> = stream::iter(requests).buffered(at_once).collect().await;
        let has_replies = answers.iter().any(Result::is_ok);
        let sort = |answer: Result<Attempt, EpisodeError>| match answer {
            Ok(reply) => Ok(Ok(reply)),
            Err(EpisodeError::Fault(fault)) if has_replies => Ok(Err(Refusal {
                cause: format!("the request failed: {fault}"),
                text: String::new(),
            })),
            Err(EpisodeError::RunStopped) => Err(Stopped(None)),
            Err(error) => Err(Stopped(Some(format!("the writer: {error}")))),
        };
        answers.into_iter().map(sort).collect()
    }

    async fn play(&mut self, stage: &Stage) -> Result<(), Stopped> {
        let played = self.play_in_parts(stage).await;
        let results_of = |&id: &usize| {
            (0..played)
                .map(|place| self.result(id, stage, place))
                .collect()
        };
        let results: Vec<Vec<_>> = stage.candidates.iter().map(results_of).collect();
        if self.session.has_stopped() && results.iter().flatten().any(Option::is_none) {
            return Err(Stopped(None));
        }
        let scores = rule::stage_scores(&results, self.search.suite.max_fault_rate);
        let scores = scores.ok_or(Stopped(None))?;
        if let Some(open) = rule::last_stage(&mut self.search.generations) {
            open.cases = played;
        }
        rule::finish_stage(&mut self.search.generations, scores);
        Ok(())
    }

    /// A stage may cost far more than it was sized for, so it is played in growing parts, and ends
    /// early when only the final test's share is left. This gives the cases that count.
    async fn play_in_parts(&mut self, stage: &Stage) -> usize {
        // What an earlier process paid for is always used.
        let fewest = self.begun_cases(stage).max(1);
        let mut played = 0;
        while played < stage.cases {
            let affordable = self.affordable_cases(stage, played);
            let part = affordable.min(played.max(affordable / COST_LEEWAY));
            let end = (played + part).max(fewest).min(stage.cases);
            if end == played {
                break;
            }
            let mut jobs = Vec::new();
            for &id in &stage.candidates {
                jobs.extend((played..end).flat_map(|place| self.jobs(id, stage, place)));
            }
            self.session.play(jobs).await;
            if self.session.has_stopped() {
                return stage.cases;
            }
            played = end;
        }
        played
    }

    /// The stage's cases up to the last one that a candidate has finished.
    fn begun_cases(&self, stage: &Stage) -> usize {
        let is_begun = |place: usize| {
            let mut candidates = stage.candidates.iter();
            candidates.any(|&id| self.result(id, stage, place).is_some())
        };
        let last = (0..stage.cases).rfind(|&place| is_begun(place));
        last.map_or(0, |place| place + 1)
    }

    fn result(&self, id: usize, stage: &Stage, place: usize) -> Option<Scored> {
        let name = &self.search.candidates[id].name;
        self.episodes.result(name, &self.jobs(id, stage, place))
    }

    /// A candidate's episodes of the case at this place in the stage. Once the `dev` half is used up
    /// it begins again, with higher rounds, so that each play is an episode of its own.
    fn jobs(&self, id: usize, stage: &Stage, place: usize) -> Vec<Job> {
        let case = stage.first_case + place;
        let (pass, index) = (case / self.rule.dev_cases, case % self.rule.dev_cases);
        let mut jobs = Vec::from_iter(self.session.plan().jobs_of_case(RowIndex(id), index as u32));
        let last_round = jobs.iter().map(|job| job.round.number).max().unwrap_or(0);
        for job in &mut jobs {
            job.round.number += pass as u32 * last_round;
            job.rung = stage.rung;
        }
        jobs
    }
}
