//! An episode that is played step by step: the same for a match, a position and a trial.
//!
//! It says what it needs next, takes a reply or a move, and finishes. Where those come from is
//! the business of its caller.

use std::sync::Arc;

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::retry;
use crate::base::{Fault, compute};
use crate::play::{self, Case, Illegal, Limits, Referee, Round};
use crate::results::{Attempt, By, Episode, Message, TaskRecord, schema};
use crate::suite::{ModelSeat, Plan, PlannedRow, Task, scene};

/// One episode of a plan, before it starts.
pub struct Job {
    /// Its place in the plan's rows.
    pub row: usize,
    pub case_index: u32,
    pub case: Case,
    pub round: Round,
}

impl Job {
    pub fn new(row: usize, case_index: u32, case: &Case, round: Round) -> Self {
        let mut case = case.clone();
        case.rounds = vec![round];
        Self {
            row,
            case_index,
            case,
            round,
        }
    }
}

/// What an episode needs in order to go on.
pub enum Need {
    Reply(Question),
    /// A move for a side that no model plays.
    Move(By),
}

/// What a model is to be asked.
pub struct Question {
    pub by: By,
    /// The model's place in the plan.
    pub model: usize,
    pub messages: Vec<Message>,
    /// Whether it follows a rejected reply.
    pub is_retry: bool,
    pub reply_schema: Option<Value>,
    /// Names the case, round, turn and attempt, so that ten samples are not one sample ten times.
    pub scope: String,
}

pub struct OpenEpisode {
    plan: Arc<Plan>,
    row: usize,
    case_index: u32,
    referee: Referee,
}

impl OpenEpisode {
    /// `reader` is the version of reply reading.
    pub async fn new(plan: &Arc<Plan>, job: Job, reader: u32) -> Result<Self, Fault> {
        let task = plan.rows[job.row].task;
        let rules = plan.tasks[task].rules.as_ref();
        let limits = Limits::of(rules, Some(plan.record.tasks[task].attempts));
        Ok(Self {
            plan: Arc::clone(plan),
            row: job.row,
            case_index: job.case_index,
            referee: (Referee::open(rules, job.case, job.round, limits).await?).with_reader(reader),
        })
    }

    pub fn row(&self) -> &PlannedRow {
        &self.plan.rows[self.row]
    }

    pub fn case_index(&self) -> u32 {
        self.case_index
    }

    pub fn referee(&self) -> &Referee {
        &self.referee
    }

    /// `None` once the round has ended.
    pub fn need(&self) -> Result<Option<Need>, Fault> {
        let (by, seat) = match self.referee.turn() {
            None => return Ok(None),
            Some(By::Player) => (By::Player, &self.row().player),
            Some(by) => (by, &self.task().opponent),
        };
        let Some(seat) = seat else {
            return Ok(Some(Need::Move(by)));
        };
        let referee = &self.referee;
        let (case, round) = (&referee.case().id, referee.round().number);
        let (turn, attempt) = (referee.turns().len(), referee.rejected().len());
        Ok(Some(Need::Reply(Question {
            by,
            model: seat.model,
            messages: self.conversation(seat)?,
            is_retry: attempt > 0,
            reply_schema: self.task().game.reply_schema(),
            scope: format!("{} {case} {round} {turn} {attempt}", self.record().game),
        })))
    }

    pub async fn take_reply(&mut self, question: Question, reply: Attempt) -> Result<(), Fault> {
        let messages = question.messages;
        // The referee keeps a rejection with its attempt, and counts it.
        let _ = (self.referee.rule_on_reply(Attempt { messages, ..reply })).await?;
        Ok(())
    }

    pub async fn take_move(&mut self, well_formed: &str) -> Result<Result<(), Illegal>, Fault> {
        self.referee.rule_on_move(well_formed).await
    }

    /// Has the control or the built-in opponent play, and returns its move.
    pub async fn play_built_in_move(&mut self) -> Result<String, Fault> {
        let is_control = self.referee.turn() == Some(By::Player);
        let control = is_control.then_some(self.row().key.player.as_str());
        let chosen = self.task().built_in_move(&self.referee, control).await?;
        match self.take_move(&chosen).await? {
            Ok(()) => Ok(chosen),
            Err(why) => Err(Fault(format!(
                "the engine played {chosen}, which is illegal: {why}"
            ))),
        }
    }

    /// Judges the ended round, and checks its record against the schema. `None` if `halt` came
    /// while an engine was at work.
    pub async fn finish(self, halt: &CancellationToken) -> Result<Option<Episode>, Fault> {
        let row = &self.plan.rows[self.row];
        let task = &self.plan.tasks[row.task];
        let episode = self.referee.finish(row.key.clone(), self.case_index);
        let mut episode = episode.ok_or_else(|| Fault::new("internal error: the game goes on"))?;
        tokio::select! {
            biased;
            analyzed = task.game.analyze(&mut episode) => analyzed?,
            () = halt.cancelled() => return Ok(None),
        }
        let rules = Arc::clone(&task.rules);
        let judge = move || {
            play::judge(rules.as_ref(), &mut episode)?;
            match schema::EPISODE.check_written(&episode) {
                Ok(()) => Ok(Some(episode)),
                Err(problem) => Err(Fault(format!("internal error: in an episode, {problem}"))),
            }
        };
        compute(judge).await?
    }

    fn task(&self) -> &Task {
        &self.plan.tasks[self.row().task]
    }

    fn record(&self) -> &TaskRecord {
        &self.plan.record.tasks[self.row().task]
    }

    /// Each move is a new conversation. After a rejection it goes on with the reply and `retry`.
    fn conversation(&self, seat: &ModelSeat) -> Result<Vec<Message>, Fault> {
        let scene = scene(self.record(), &self.referee);
        let rejected = self.referee.rejected();
        let rendered = match rejected.last().and_then(|last| last.rejection.as_ref()) {
            None => seat.prompt.ask(scene),
            Some(rejection) => (seat.prompt.retry(scene, rejection))
                .map(|message| retry::conversation(rejected, message)),
        };
        rendered.map_err(|error| Fault(error.to_string()))
    }
}
