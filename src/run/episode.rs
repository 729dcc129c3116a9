//! The episode loop: the same for a match, a position and a trial.

use std::collections::VecDeque;
use std::sync::Arc;

use super::events::{Event, Playing};
use super::journal::{EpisodeId, Step};
use super::recorder::{Recorder, Unwritable};
use super::scheduler::{Job, Shared};
use crate::base::{Fault, compute};
use crate::model::{Request, RequestError};
use crate::play::{self, Limits, Referee, reply};
use crate::results::{Attempt, By, Message, Role, TaskRecord};
use crate::suite::{ModelSeat, PlannedRow, Task, scene};

/// Providers refuse a conversation with an empty message in it.
const NO_ANSWER: &str = "(no answer)";

/// Why an episode did not finish.
pub enum Unfinished {
    Fault(String),
    /// A fault that every further request to that model would meet.
    ModelStopped(String),
    /// The run is ending, or its budget is spent.
    Stopped,
}

impl From<Fault> for Unfinished {
    fn from(Fault(message): Fault) -> Self {
        Self::Fault(message)
    }
}

impl From<Unwritable> for Unfinished {
    fn from(_: Unwritable) -> Self {
        Self::Stopped
    }
}

/// Plays one episode from its start, with the journal's steps first, and records it.
pub async fn play(shared: &Shared, job: Job) -> Result<(), Unfinished> {
    let row = &shared.plan.rows[job.row];
    let (record, task) = (
        &shared.plan.record.tasks[row.task],
        &shared.plan.tasks[row.task],
    );
    let rules = task.rules.as_ref();
    let limits = Limits::of(rules, Some(record.attempts));
    let mut table = Table {
        shared,
        row,
        record,
        task,
        id: job.id,
        earlier: shared.recorder.journal.take_steps(job.id),
        referee: Referee::new(rules, job.case, job.round, limits)?,
    };
    table.announce();
    while let Some(by) = table.referee.turn() {
        let seat = match by {
            By::Player => &row.player,
            _ => &task.opponent,
        };
        match seat {
            Some(seat) => table.model_turn(seat, by).await?,
            None => table.built_in_turn(by).await?,
        }
        table.announce();
    }
    table.finish().await
}

struct Table<'a> {
    shared: &'a Shared,
    row: &'a PlannedRow,
    record: &'a TaskRecord,
    task: &'a Task,
    id: EpisodeId,
    /// What an earlier sitting left of this episode.
    earlier: VecDeque<Step>,
    referee: Referee,
}

impl Table<'_> {
    fn announce(&self) {
        self.shared
            .recorder
            .listeners
            .emit(&Event::Advanced(Playing {
                row: &self.row.key,
                case_index: self.id.case,
                referee: &self.referee,
            }));
    }

    async fn built_in_turn(&mut self, by: By) -> Result<(), Unfinished> {
        let (chosen, is_new) = match self.earlier.pop_front() {
            Some(Step::Move(chosen)) => (chosen, false),
            Some(Step::Reply { .. }) => return Err(journal_mismatch()),
            None => {
                let control = (by == By::Player).then_some(self.row.key.player.as_str());
                let choice = self.task.built_in_move(&self.referee, control);
                (unless_halted(&self.shared.recorder, choice).await?, true)
            }
        };
        self.referee.play(&chosen).map_err(|illegal| {
            Fault(format!(
                "the engine played {chosen}, which is illegal: {illegal}"
            ))
        })?;
        if is_new && self.row.player.is_some() {
            self.shared.recorder.built_in_move(self.id, &chosen)?;
        }
        Ok(())
    }

    async fn model_turn(&mut self, seat: &ModelSeat, by: By) -> Result<(), Unfinished> {
        let messages = self.conversation(seat)?;
        let attempt = match self.earlier.pop_front() {
            Some(Step::Reply {
                by: theirs,
                attempt,
            }) if theirs == by => attempt,
            Some(_) => return Err(journal_mismatch()),
            None => self.request(seat, by, &messages).await?,
        };
        // The referee keeps a rejection with its attempt, and counts it.
        let _ = self.referee.submit(Attempt {
            messages,
            ..attempt
        });
        Ok(())
    }

    /// Each move is a new conversation. After a rejection it goes on with the reply and `retry`.
    fn conversation(&self, seat: &ModelSeat) -> Result<Vec<Message>, Fault> {
        let scene = scene(self.record, &self.referee);
        let last = self.referee.rejected().last();
        let rendered = match last.and_then(|last| Some((last, last.rejection.as_ref()?))) {
            None => seat.prompt.ask(scene),
            Some((last, rejection)) => seat.prompt.retry(scene, rejection).map(|retry| {
                let said = reply::without_reasoning(&last.reply).trim();
                let said = Message {
                    role: Role::Assistant,
                    content: if said.is_empty() { NO_ANSWER } else { said }.to_owned(),
                };
                last.messages.iter().cloned().chain([said, retry]).collect()
            }),
        };
        rendered.map_err(|error| Fault(error.to_string()))
    }

    async fn request(
        &self,
        seat: &ModelSeat,
        by: By,
        messages: &[Message],
    ) -> Result<Attempt, Unfinished> {
        let Shared {
            models,
            recorder,
            plan,
            ..
        } = self.shared;
        let reply_schema = self.task.game.reply_schema();
        let request = Request::new(messages, reply_schema.as_ref());
        let scope = || {
            let (case, round) = (self.referee.case(), self.referee.round().number);
            let (turn, attempt) = (self.referee.turns().len(), self.referee.rejected().len());
            format!("{} {} {round} {turn} {attempt}", self.record.game, case.id)
        };
        let blame = |message| match by {
            By::Opponent => {
                format!(
                    "the opponent {}: {message}",
                    plan.record.models[seat.model].player
                )
            }
            _ => message,
        };
        let answer = models
            .ask(seat.model, &request, messages, scope, recorder)
            .await;
        let answer = answer.map_err(|failure| match failure {
            RequestError::Transient(message)
            | RequestError::ContextWindow(message)
            | RequestError::Permanent(message) => Unfinished::Fault(blame(message)),
            RequestError::ModelStopped(message) => Unfinished::ModelStopped(blame(message)),
            RequestError::Cancelled => Unfinished::Stopped,
        })?;
        let recorded = recorder.reply(self.id, by, &answer.attempt).await;
        models.cache(&answer);
        recorded?;
        Ok(answer.attempt)
    }

    async fn finish(self) -> Result<(), Unfinished> {
        let Self {
            shared,
            row,
            task,
            id,
            ..
        } = self;
        let episode = self.referee.finish(row.key.clone(), id.case);
        let mut episode = episode.ok_or_else(|| Fault::new("internal error: the game goes on"))?;
        unless_halted(&shared.recorder, task.game.analyze(&mut episode)).await?;
        let rules = Arc::clone(&task.rules);
        let judged = compute(move || {
            play::judge(rules.as_ref(), &mut episode)?;
            Recorder::check(&episode).map(|()| episode)
        });
        Ok(shared.recorder.finished(id, &row.key, &judged.await??)?)
    }
}

/// Gives up on an engine's work when the run halts. A request in flight is always waited for.
async fn unless_halted<T>(
    recorder: &Recorder,
    work: impl Future<Output = Result<T, Fault>>,
) -> Result<T, Unfinished> {
    tokio::select! {
        biased;
        done = work => Ok(done?),
        () = recorder.halt.cancelled() => Err(Unfinished::Stopped),
    }
}

fn journal_mismatch() -> Unfinished {
    Unfinished::Fault("the journal does not fit this episode; it may have been edited".to_owned())
}
