//! Plays an unfinished episode from its lines, and reads each reply so that the next line fits.

use std::collections::HashMap;

use super::readings::{self, Readings};
use super::{Entry, uncut_question};
use crate::base::{Digest, Fault};
use crate::episode::{Need, OpenEpisode, Question};
use crate::results::Attempt;
use crate::run::steps::{Step, next_move_key};
use crate::suite::{Job, Plan};

pub struct Replay<'a> {
    plan: &'a Plan,
    job: Job,
    entries: &'a mut [Entry],
    /// The place of each entry that has a key.
    places: HashMap<Digest, usize>,
    /// The keys of the episode's requests that are still in a batch.
    batched_keys: Vec<Digest>,
    taken: Vec<Taken>,
}

/// An entry that the episode has used.
struct Taken {
    place: usize,
    key: Digest,
    input: Input,
}

#[allow(clippy::large_enum_variant)]
enum Input {
    Reply(Question, Attempt),
    Move(String),
}

/// A saved reply, and what it answered.
struct Answer {
    place: usize,
    question: Question,
    reply: Attempt,
}

impl<'a> Replay<'a> {
    pub fn new(
        plan: &'a Plan,
        job: Job,
        entries: &'a mut [Entry],
        batched_keys: Vec<Digest>,
    ) -> Self {
        let places = (entries.iter().enumerate())
            .filter_map(|(place, entry)| Some((entry.line.key?, place)))
            .collect();
        Self {
            plan,
            job,
            entries,
            places,
            batched_keys,
            taken: Vec::new(),
        }
    }

    /// Gives each entry that the episode uses its key and its reading.
    pub async fn convert(mut self) -> Result<(), Fault> {
        let mut episode = self.plan.open_episode(self.job).await?;
        self.take_moves(&mut episode).await;
        while let Some(answers) = self.whole_attempt(&episode) {
            if !self.take_attempt(&mut episode, &answers).await? {
                break;
            }
        }
        for Taken { place, key, input } in self.taken {
            let read_as = match input {
                Input::Reply(_, reply) => reply.read_as,
                Input::Move(_) => None,
            };
            let entry = &mut self.entries[place];
            entry.is_changed = entry.line.key != Some(key) || entry.line.read_as != read_as;
            entry.line.key = Some(key);
            entry.line.read_as = read_as;
        }
        Ok(())
    }

    /// Takes the replies of an attempt, and the built-in moves that follow. Tells whether the
    /// journal goes on after them. If not, they are left to today's reader.
    async fn take_attempt(
        &mut self,
        episode: &mut OpenEpisode,
        answers: &[Answer],
    ) -> Result<bool, Fault> {
        let votes: Vec<Attempt> = answers.iter().map(|it| it.reply.clone()).collect();
        let unchanged = readings::as_they_stand(&votes);
        let is_last = self.taken.len() + votes.len() >= self.entries.len();
        if !is_last || !self.batched_keys.is_empty() {
            let is_unkeyed = self.entries[answers[0].place].line.key.is_none();
            let guess =
                is_unkeyed.then(|| readings::of_first_release(&votes[0], episode.referee()));
            let likely = guess.flatten().into_iter().chain([unchanged.clone()]);
            if self
                .take_first_fit(episode, answers, likely.collect())
                .await?
            {
                return Ok(true);
            }
            let others = readings::others(&votes, episode.referee());
            if self.take_first_fit(episode, answers, others).await? {
                return Ok(true);
            }
        }
        self.taken.extend(taken_as(answers, unchanged));
        Ok(false)
    }

    /// If no candidate leads to a further entry, the episode is left as it was.
    async fn take_first_fit(
        &mut self,
        episode: &mut OpenEpisode,
        answers: &[Answer],
        candidates: Vec<Readings>,
    ) -> Result<bool, Fault> {
        let before = self.taken.len();
        for readings in candidates {
            self.taken.extend(taken_as(answers, readings));
            let is_played = play(episode, &self.taken[before..]).await.is_ok();
            if is_played && (self.take_moves(episode).await || self.is_answered(episode)) {
                return Ok(true);
            }
            // An episode cannot be copied, so it is played again up to here.
            self.taken.truncate(before);
            *episode = self.plan.open_episode(self.job).await?;
            play(episode, &self.taken).await?;
        }
        Ok(false)
    }

    /// Plays the saved built-in moves that come next. Tells whether there were any.
    async fn take_moves(&mut self, episode: &mut OpenEpisode) -> bool {
        let before = self.taken.len();
        while matches!(episode.need(), Ok(Some(Need::Move(_)))) {
            let key = next_move_key(episode.referee());
            let Some(place) = self.place_of(key) else {
                break;
            };
            let Step::Move(played) = self.entries[place].line.step.clone() else {
                break;
            };
            if !matches!(episode.take_move(&played).await, Ok(Ok(()))) {
                break;
            }
            let input = Input::Move(played);
            self.taken.push(Taken { place, key, input });
        }
        self.taken.len() > before
    }

    /// The saved replies to the episode's next attempt, if it has all of them.
    fn whole_attempt(&self, episode: &OpenEpisode) -> Option<Vec<Answer>> {
        let questions = next_questions(episode).into_iter();
        let answers: Option<Vec<_>> = questions.map(|it| self.answer(episode, it)).collect();
        answers.filter(|answers| !answers.is_empty())
    }

    /// Whether any request of the episode's next attempt has been paid for.
    fn is_answered(&self, episode: &OpenEpisode) -> bool {
        next_questions(episode).into_iter().any(|question| {
            self.batched_keys.contains(&question.key()) || self.answer(episode, question).is_some()
        })
    }

    fn answer(&self, episode: &OpenEpisode, question: Question) -> Option<Answer> {
        let uncut = uncut_question(episode.referee(), &question);
        uncut.into_iter().chain([question]).find_map(|question| {
            let place = self.place_of(question.key())?;
            let line = &self.entries[place].line;
            let Step::Reply { by, attempt } = &line.step else {
                return None;
            };
            let reply = Attempt {
                read_as: line.read_as.clone(),
                ..attempt.clone()
            };
            (*by == question.by).then_some(Answer {
                place,
                question,
                reply,
            })
        })
    }

    /// The first release wrote no keys, so its entries hold only in their order, up to a gap.
    fn place_of(&self, key: Digest) -> Option<usize> {
        let next = self.taken.len();
        match self.entries.get(next) {
            Some(entry) if entry.line.key.is_none() && !entry.follows_gap => Some(next),
            _ => self.places.get(&key).copied(),
        }
    }
}

/// One for each vote; none if no model is to move.
fn next_questions(episode: &OpenEpisode) -> Vec<Question> {
    let Ok(Some(Need::Reply(first))) = episode.need() else {
        return Vec::new();
    };
    let mut questions: Vec<_> = first.later_votes().collect();
    questions.insert(0, first);
    questions
}

fn taken_as(answers: &[Answer], readings: Readings) -> impl Iterator<Item = Taken> {
    answers.iter().zip(readings).map(|(answer, read_as)| {
        let reply = Attempt {
            read_as,
            ..answer.reply.clone()
        };
        Taken {
            place: answer.place,
            key: answer.question.key(),
            input: Input::Reply(answer.question.clone(), reply),
        }
    })
}

async fn play(episode: &mut OpenEpisode, steps: &[Taken]) -> Result<(), Fault> {
    for step in steps {
        match &step.input {
            Input::Reply(question, reply) => {
                episode.take_reply(question.clone(), reply.clone()).await?;
            }
            Input::Move(played) => {
                let ruling = episode.take_move(played).await?;
                ruling.map_err(|illegal| Fault(illegal.0))?;
            }
        }
    }
    Ok(())
}
