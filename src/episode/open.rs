//! One episode, from its first move to its judged record.

use std::sync::Arc;

use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::conversation::History;
use super::question::{Place, Pngs, Question, reply_schema, scene, tool};
use super::{built_in_move, retry};
use crate::base::{Fault, InputError, Seed, compute};
use crate::play::{self, Case, Game, Illegal, Limits, Referee, Round, RowKey, Seat};
use crate::prompt::{Prompt, Scene};
use crate::results::{
    AnswerForm, Attempt, By, Conversation, Episode, OpponentResult, PromptOptions, TaskRecord,
    schema,
};

/// Who moves for one side.
pub enum Side {
    /// A model, which is asked with this prompt.
    Prompted(Arc<Prompt>),
    Control(String),
    Rung(String),
    /// The task's built-in opponent.
    Opponent,
    /// A person, whose moves the caller brings.
    Person,
}

/// A task, and who plays it.
pub struct Setup<'a> {
    pub task: &'a TaskRecord,
    pub game: &'a Arc<dyn Game>,
    /// The suite's seed, narrowed to the game.
    pub seed: Seed,
    pub player: Side,
    pub opponent: Side,
}

/// What an episode needs in order to go on.
#[allow(clippy::large_enum_variant)]
pub enum Need {
    Reply(Question),
    /// A move for a side that no model plays.
    Move(By),
}

pub struct OpenEpisode {
    game: Arc<dyn Game>,
    seed: Seed,
    vars: Map<String, Value>,
    /// Names the game, the case and the round.
    name: String,
    /// The round's number, which in a round robin is that of the pair.
    own_round: u32,
    referee: Referee,
    player: Seated,
    opponent: Seated,
}

struct Seated {
    side: Side,
    options: PromptOptions,
    pngs: Pngs,
}

impl Seated {
    fn new(side: Side, task: &TaskRecord) -> Self {
        let options = match &side {
            Side::Prompted(prompt) => task.options_of(prompt.name()).clone(),
            _ => PromptOptions::default(),
        };
        Self {
            side,
            options,
            pngs: Pngs::default(),
        }
    }
}

impl OpenEpisode {
    pub async fn new(setup: Setup<'_>, mut case: Case, round: Round) -> Result<Self, Fault> {
        let (task, rules) = (setup.task, setup.game.rules());
        // A pair's own round, so that its cached replies outlast a change to the other pairs.
        let (_, own_round) = task.pair_and_round(round.number);
        let name = format!("{} {} {own_round}", task.game, case.id);
        let player = Seated::new(setup.player, task);
        let opponent = Seated::new(setup.opponent, task);
        case.rounds = vec![round];
        let limits = Limits::of(rules.as_ref(), Some(task.attempts));
        let referee = Referee::open(rules.as_ref(), case, round, limits).await?;
        Ok(Self {
            game: Arc::clone(setup.game),
            seed: setup.seed,
            vars: task.vars.clone(),
            name,
            own_round,
            referee: referee.with_options([&player.options, &opponent.options])?,
            player,
            opponent,
        })
    }

    pub fn referee(&self) -> &Referee {
        &self.referee
    }

    /// `None` once the round has ended.
    pub fn need(&self) -> Result<Option<Need>, Fault> {
        let Some(by) = self.referee.turn() else {
            return Ok(None);
        };
        Ok(Some(match &self.seated(by).side {
            Side::Prompted(prompt) => Need::Reply(self.question(by, prompt)?),
            _ => Need::Move(by),
        }))
    }

    pub async fn take_reply(&mut self, question: Question, reply: Attempt) -> Result<(), Fault> {
        let attempt = question.into_attempt(reply);
        // The referee keeps a rejection with its attempt, and counts it.
        let _ = self.referee.rule_on_reply(attempt).await?;
        Ok(())
    }

    pub async fn take_move(&mut self, well_formed: &str) -> Result<Result<(), Illegal>, Fault> {
        self.referee.rule_on_move(well_formed).await
    }

    /// Has the control, the rung or the built-in opponent play, and returns its move.
    pub async fn play_built_in_move(&mut self) -> Result<String, Fault> {
        let seat = match self.referee.turn().map(|by| &self.seated(by).side) {
            Some(Side::Control(name)) => Seat::Control(name),
            Some(Side::Rung(name)) => Seat::Rung(name),
            Some(Side::Opponent) => Seat::Opponent,
            _ => return Err(Fault::new("internal error: no built-in player is to move")),
        };
        let chosen = built_in_move(self.game.as_ref(), self.seed, seat, &self.referee).await?;
        match self.take_move(&chosen).await? {
            Ok(()) => Ok(chosen),
            Err(why) => Err(Fault(format!(
                "the engine played {chosen}, which is illegal: {why}"
            ))),
        }
    }

    /// Judges the ended round, and checks its record against the schema. `rival` is the other model
    /// of a round robin. `None` if `halt` came while an engine was at work.
    pub async fn finish(
        self,
        row: RowKey,
        case_index: u32,
        rival: Option<&str>,
        halt: &CancellationToken,
    ) -> Result<Option<Episode>, Fault> {
        let episode = self.referee.finish(row, case_index);
        let mut episode = episode.ok_or_else(|| Fault::new("internal error: the game goes on"))?;
        episode.opponent = match self.opponent.side {
            Side::Rung(name) => Some(name),
            _ => rival.map(str::to_owned),
        };
        episode.opponent_result = rival.map(|_| OpponentResult::default());
        tokio::select! {
            biased;
            analyzed = self.game.analyze(&mut episode) => analyzed?,
            () = halt.cancelled() => return Ok(None),
        }
        let rules = self.game.rules();
        let is_quick = rules.is_quick_to_judge();
        let judge = move || {
            play::judge(rules.as_ref(), &mut episode)?;
            match schema::EPISODE.check_written(&episode) {
                Ok(()) => Ok(Some(episode)),
                Err(problem) => Err(Fault(format!("internal error: in an episode, {problem}"))),
            }
        };
        if is_quick {
            judge()
        } else {
            compute(judge).await?
        }
    }

    fn seated(&self, by: By) -> &Seated {
        match by {
            By::Player => &self.player,
            _ => &self.opponent,
        }
    }

    fn question(&self, by: By, prompt: &Prompt) -> Result<Question, Fault> {
        let (Seated { options, pngs, .. }, referee) = (self.seated(by), &self.referee);
        let scene = scene(&self.vars, referee);
        let fault = |error: InputError| Fault(error.to_string());
        let prefill = prompt.prefill(&scene).map_err(fault)?;
        let history = self.history(by, prompt, scene).map_err(fault)?;
        Ok(Question {
            by,
            round: self.own_round,
            place: Place {
                turn: referee.turns().len(),
                attempt: referee.attempts_made(),
                vote: referee.votes_cast(),
            },
            options: options.clone(),
            pngs: pngs.of(&history.messages, self.game.rules().as_ref())?,
            earlier: history.earlier,
            echoes: history.echoes,
            prefill,
            reply_schema: reply_schema(self.game.as_ref(), options, referee.state()),
            tool: tool(options, referee.state()),
            ..Question::new(self.name.clone(), history.messages)
        })
    }

    /// A conversation goes on from the side's replies in this move, or in the whole game.
    fn history(&self, by: By, prompt: &Prompt, scene: Scene<'_>) -> Result<History, InputError> {
        let options = &self.seated(by).options;
        let is_game = options.conversation == Conversation::Game;
        let mut replies: Vec<&Attempt> = Vec::new();
        if is_game {
            let own_turns = self.referee.turns().iter().filter(|turn| turn.by == by);
            replies.extend(own_turns.flat_map(|turn| &turn.attempts));
        }
        replies.extend(self.referee.rejected());
        replies.retain(|reply| reply.decides());
        let next = match replies.last().map(|last| &last.rejection) {
            None => return Ok(History::new(prompt.ask(scene)?)),
            Some(None) => prompt.ask_again(scene)?,
            Some(Some(rejection)) => prompt.retry(scene, rejection)?,
        };
        if is_game {
            return Ok(History::of_game(&replies, next));
        }
        let offers_tool = options.answer == AnswerForm::Tool;
        Ok(retry::conversation(&replies, next, offers_tool))
    }
}
