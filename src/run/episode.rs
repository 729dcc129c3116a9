//! An episode that is played step by step: the same for a match, a position and a trial.
//!
//! It says what it needs next, takes a reply or a move, and finishes. Where those come from is
//! the business of its caller.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::conversation::History;
use super::question::Pngs;
pub use super::question::Question;
use super::retry;
use super::steps::Place;
use crate::base::{Fault, InputError, compute};
use crate::play::{self, Case, Illegal, Limits, Referee, Round};
use crate::prompt::{Prompt, Scene};
use crate::results::{
    AnswerForm, Attempt, By, Conversation, Episode, OpponentResult, PromptOptions, TaskRecord,
    schema,
};
use crate::suite::{ModelSeat, Plan, PlannedRow, Task, scene};

/// One episode of a plan, before it starts.
pub struct Job {
    /// Its place in the plan's rows.
    pub row: usize,
    pub case_index: u32,
    pub case: Case,
    pub round: Round,
    /// On a ladder, the name of the opponent.
    pub rung: Option<String>,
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
            rung: None,
        }
    }
}

/// What an episode needs in order to go on.
#[allow(clippy::large_enum_variant)]
pub enum Need {
    Reply(Question),
    /// A move for a side that no model plays.
    Move(By),
}

pub struct OpenEpisode {
    plan: Arc<Plan>,
    row: usize,
    case_index: u32,
    referee: Referee,
    rung: Option<String>,
    /// The player's and the opponent's.
    pngs: [Pngs; 2],
}

impl OpenEpisode {
    pub async fn new(plan: &Arc<Plan>, job: Job) -> Result<Self, Fault> {
        let task = plan.rows[job.row].task;
        let rules = plan.tasks[task].rules.as_ref();
        let limits = Limits::of(rules, Some(plan.record.tasks[task].attempts));
        let options =
            plan.record.tasks[task].options_of_sides(plan.rows[job.row].key.prompt.as_deref());
        let referee = Referee::open(rules, job.case, job.round, limits).await?;
        Ok(Self {
            plan: Arc::clone(plan),
            row: job.row,
            case_index: job.case_index,
            referee: referee.with_options(options)?,
            rung: job.rung,
            pngs: Default::default(),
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
            Some(By::Player) => (By::Player, self.row().player.as_ref()),
            Some(by) => (by, self.plan.opponent_of(self.row())),
        };
        Ok(Some(match seat {
            Some(seat) => Need::Reply(self.question(by, seat)?),
            None => Need::Move(by),
        }))
    }

    pub async fn take_reply(&mut self, question: Question, reply: Attempt) -> Result<(), Fault> {
        // The referee keeps a rejection with its attempt, and counts it.
        let _ = (self.referee.rule_on_reply(question.into_attempt(reply))).await?;
        Ok(())
    }

    pub async fn take_move(&mut self, well_formed: &str) -> Result<Result<(), Illegal>, Fault> {
        self.referee.rule_on_move(well_formed).await
    }

    /// Has the control or the built-in opponent play, and returns its move.
    pub async fn play_built_in_move(&mut self) -> Result<String, Fault> {
        let is_control = self.referee.turn() == Some(By::Player);
        let control = is_control.then_some(self.row().key.player.as_str());
        let chosen = match self.rung.as_deref().filter(|_| !is_control) {
            Some(rung) => self.task().rung_move(&self.referee, rung).await?,
            None => self.task().built_in_move(&self.referee, control).await?,
        };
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
        episode.opponent = self.rung.or(row.rival_name().map(str::to_owned));
        episode.opponent_result = row.rival.as_ref().map(|_| OpponentResult::default());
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
        match task.rules.is_quick_to_judge() {
            true => judge(),
            false => compute(judge).await?,
        }
    }

    fn task(&self) -> &Task {
        &self.plan.tasks[self.row().task]
    }

    fn record(&self) -> &TaskRecord {
        &self.plan.record.tasks[self.row().task]
    }

    fn question(&self, by: By, seat: &ModelSeat) -> Result<Question, Fault> {
        let (record, task, referee) = (self.record(), self.task(), &self.referee);
        let (options, scene) = (
            record.options_of(seat.prompt.name()),
            scene(record, referee),
        );
        let fault = |error: InputError| Fault(error.to_string());
        let prefill = seat.prompt.prefill(&scene).map_err(fault)?;
        let history = (self.history(by, &seat.prompt, options, scene)).map_err(fault)?;
        let pngs = &self.pngs[usize::from(by != By::Player)];
        // A pair's own round, so that its cached replies outlast a change to the other pairs.
        let (case, (_, round)) = (
            &referee.case().id,
            record.pair_and_round(referee.round().number),
        );
        let question = Question {
            by,
            model: seat.model,
            is_retry: referee.attempts_made() > 0 || history.earlier > 0,
            scope: String::new(),
            round_name: format!("{} {case} {round}", record.game),
            round,
            place: Place {
                turn: referee.turns().len(),
                attempt: referee.attempts_made(),
                vote: 0,
            },
            options: options.clone(),
            pngs: pngs.of(&history.messages, task.rules.as_ref())?,
            messages: history.messages,
            earlier: history.earlier,
            echoes: history.echoes,
            prefill,
            reply_schema: task.reply_schema(options, referee.state()),
            tool: Task::tool(options, referee.state()),
        };
        Ok(question.for_vote(referee.votes_cast()))
    }

    /// A conversation goes on from the side's replies in this move, or in the whole game.
    fn history(
        &self,
        by: By,
        prompt: &Prompt,
        options: &PromptOptions,
        scene: Scene<'_>,
    ) -> Result<History, InputError> {
        let is_game = options.conversation == Conversation::Game;
        let turns = (self.referee.turns().iter()).filter(|turn| is_game && turn.by == by);
        let replies = (turns.flat_map(|turn| &turn.attempts)).chain(self.referee.rejected());
        let replies: Vec<&Attempt> = replies.filter(|reply| reply.decides()).collect();
        let next = match replies.last().map(|last| &last.rejection) {
            None => return Ok(History::new(prompt.ask(scene)?)),
            Some(None) => prompt.ask_again(scene)?,
            Some(Some(rejection)) => prompt.retry(scene, rejection)?,
        };
        Ok(match is_game {
            true => History::of_game(&replies, next),
            false => retry::conversation(&replies, next, options.answer == AnswerForm::Tool),
        })
    }
}
