//! The one referee: it owns attempts, forfeits, the clock and the move cap, and keeps the turns.

use serde_json::Map;

use super::reading::{Reading, winning_vote};
use super::{Case, End, Illegal, Round, Rules, State};
use crate::base::Fault;
use crate::results::{
    Attempt, By, Color, Episode, Metrics, Outcome, PromptOptions, Rejection, RejectionKind, Turn,
    Vote,
};

pub(super) const FORFEIT: &str = "forfeit";
pub(super) const OPPONENT_FORFEIT: &str = "opponent_forfeit";
pub const CLOCK: &str = "clock";
/// A conversation of a whole game outgrew the model's context window. It is also the
/// `finish_reason` of the attempt that stands for the refused request.
pub const CONTEXT_WINDOW: &str = "context_window";
pub const RESIGNED: &str = "resigned";
/// The player to move stayed away.
pub const ABANDONED: &str = "abandoned";
/// The endings that [`Referee::concede`] takes.
pub const CONCESSIONS: [&str; 3] = [RESIGNED, CLOCK, ABANDONED];

/// The rules of play that are not the board's.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Limits {
    /// Replies for one move before a forfeit. People and arena agents have no such limit.
    pub attempts: Option<u32>,
    pub max_moves: Option<u32>,
    pub move_seconds: Option<f64>,
}

impl Limits {
    pub fn of(rules: &dyn Rules, attempts: Option<u32>) -> Self {
        Self {
            attempts,
            max_moves: rules.max_moves(),
            move_seconds: rules.move_seconds(),
        }
    }
}

/// Names a row.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RowKey {
    pub task: String,
    pub player: String,
    pub prompt: Option<String>,
}

impl RowKey {
    pub fn new(task: &str, player: &str, prompt: Option<&str>) -> Self {
        Self {
            task: task.to_owned(),
            player: player.to_owned(),
            prompt: prompt.map(str::to_owned),
        }
    }
}

/// One round in progress, seen from the player's side.
pub struct Referee {
    case: Case,
    round: Round,
    limits: Limits,
    is_match: bool,
    /// The player's and the opponent's.
    readings: [Reading; 2],
    state: Box<dyn State>,
    turns: Vec<Turn>,
    /// The replies of the current move: those of its rejected attempts, and the votes cast since.
    rejected: Vec<Attempt>,
    /// An end that the board does not show.
    ruling: Option<End>,
}

impl Referee {
    /// Sets up the case and plays its opening.
    pub async fn open(
        rules: &dyn Rules,
        case: Case,
        round: Round,
        limits: Limits,
    ) -> Result<Self, Fault> {
        let state = rules.open(&case).await?;
        let mut referee = Self::before_opening(rules, state, case, round, limits);
        for text in referee.case.opening.clone() {
            referee.state.prepare(&text).await?;
            referee.play_opening_move(&text)?;
        }
        Ok(referee)
    }

    /// [`Self::open`] for a built-in game, which never waits.
    pub fn new(rules: &dyn Rules, case: Case, round: Round, limits: Limits) -> Result<Self, Fault> {
        let state = rules.start(&case)?;
        let mut referee = Self::before_opening(rules, state, case, round, limits);
        for text in referee.case.opening.clone() {
            referee.play_opening_move(&text)?;
        }
        Ok(referee)
    }

    fn before_opening(
        rules: &dyn Rules,
        state: Box<dyn State>,
        case: Case,
        round: Round,
        limits: Limits,
    ) -> Self {
        Self {
            case,
            round,
            limits,
            is_match: rules.is_match(),
            readings: Default::default(),
            state,
            turns: Vec::new(),
            rejected: Vec::new(),
            ruling: None,
        }
    }

    fn play_opening_move(&mut self, text: &str) -> Result<(), Fault> {
        let played = (self.state.apply(text))
            .map_err(|illegal| Fault(format!("the opening move {text} is illegal: {illegal}")))?;
        self.close_turn(By::Opening, Some(played));
        Ok(())
    }

    /// Reads replies as the options of the player's prompt and of the opponent's say.
    pub fn with_options(self, [player, opponent]: [&PromptOptions; 2]) -> Result<Self, Fault> {
        let reading = |options| Reading::new(options).map_err(|error| Fault(error.to_string()));
        let readings = [reading(player)?, reading(opponent)?];
        Ok(Self { readings, ..self })
    }

    pub fn case(&self) -> &Case {
        &self.case
    }

    pub fn round(&self) -> Round {
        self.round
    }

    pub fn state(&self) -> &dyn State {
        self.state.as_ref()
    }

    /// The turns so far.
    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    /// The replies of the current move: those of its rejected attempts, and the votes cast since.
    pub fn rejected(&self) -> &[Attempt] {
        &self.rejected
    }

    /// How many attempts at the current move were rejected.
    pub fn attempts_made(&self) -> usize {
        self.rejected.len() / self.reading().votes
    }

    /// How many votes the current attempt has so far.
    pub fn votes_cast(&self) -> usize {
        self.rejected.len() % self.reading().votes
    }

    /// Whose turn it is; `None` once the round has ended.
    pub fn turn(&self) -> Option<By> {
        match self.end() {
            Some(_) => None,
            None if self.state.to_move() == self.round.color => Some(By::Player),
            None => Some(By::Opponent),
        }
    }

    pub fn end(&self) -> Option<End> {
        let moves = self.turns.len() - self.case.opening.len();
        let is_capped = (self.limits.max_moves).is_some_and(|cap| moves >= cap as usize);
        self.ruling.or_else(|| self.state.end()).or_else(|| {
            is_capped.then_some(End {
                winner: None,
                ending: "move_cap",
            })
        })
    }

    /// Plays a built-in player's well-formed move.
    pub async fn rule_on_move(&mut self, well_formed: &str) -> Result<Result<(), Illegal>, Fault> {
        self.state.prepare(well_formed).await?;
        Ok(self.play(well_formed))
    }

    /// [`Self::rule_on_move`] for a built-in game.
    pub fn play(&mut self, well_formed: &str) -> Result<(), Illegal> {
        let by = self.turn().ok_or_else(game_over)?;
        let played = self.state.apply(well_formed)?;
        self.close_turn(by, Some(played));
        Ok(())
    }

    /// Keeps the reply of the side to move, and rules on it, or with the last vote on the attempt.
    /// A reply that overran the clock loses the game, whatever it says.
    pub async fn rule_on_reply(
        &mut self,
        attempt: Attempt,
    ) -> Result<Result<(), Rejection>, Fault> {
        let Some(by) = self.turn() else {
            return Ok(Err(game_over().into()));
        };
        let Some((place, meant)) = self.keep(by, attempt) else {
            return Ok(Ok(()));
        };
        if let Ok(meant) = &meant {
            self.state.prepare(meant).await?;
        }
        Ok(self.rule(by, place, meant))
    }

    /// [`Self::rule_on_reply`] for a built-in game.
    pub fn submit(&mut self, attempt: Attempt) -> Result<(), Rejection> {
        let by = self.turn().ok_or_else(game_over)?;
        (self.keep(by, attempt)).map_or(Ok(()), |(place, meant)| self.rule(by, place, meant))
    }

    /// The well-formed move that a reply of the side to move means.
    pub fn read(&self, attempt: &Attempt) -> Result<String, Rejection> {
        match &attempt.read_as {
            Some(earlier_reading) => earlier_reading.clone(),
            None => self.reading().read(attempt, self.state()),
        }
    }

    /// How the replies of the side to move are read.
    fn reading(&self) -> &Reading {
        &self.readings[usize::from(self.state.to_move() != self.round.color)]
    }

    /// Gives the place of the reply that decides the attempt, and the move that it means.
    /// `None` if votes are still to come, or the game is lost without a ruling.
    fn keep(&mut self, by: By, mut attempt: Attempt) -> Option<(usize, Result<String, Rejection>)> {
        (attempt.rejection, attempt.vote) = (None, None);
        if attempt.earlier_messages > 0 && attempt.finish_reason.as_deref() == Some(CONTEXT_WINDOW)
        {
            self.rejected.push(attempt);
            self.lose_turn(by, CONTEXT_WINDOW);
            return None;
        }
        let (votes, meant) = (self.reading().votes, self.read(&attempt));
        attempt.vote = (votes > 1).then(|| Vote {
            number: self.votes_cast() as u32 + 1,
            answer: meant.clone().ok(),
            decides: false,
        });
        self.rejected.push(attempt);
        if self.votes_cast() > 0 {
            return None;
        }
        if self.is_out_of_time() {
            self.lose_turn(by, CLOCK);
            return None;
        }
        let first = self.rejected.len() - votes;
        if votes == 1 {
            return Some((first, meant));
        }
        let answers: Vec<_> = (self.rejected[first..].iter())
            .map(|reply| reply.vote.as_ref()?.answer.as_deref())
            .collect();
        let place = first + winning_vote(&answers, self.state());
        self.rejected[place].vote.as_mut()?.decides = true;
        Some((place, self.read(&self.rejected[place])))
    }

    /// Votes are asked for together, so an attempt takes as long as its slowest.
    fn is_out_of_time(&self) -> bool {
        let ms = (self.rejected.chunks(self.reading().votes))
            .filter_map(|votes| votes.iter().map(|vote| vote.ms).max())
            .fold(0, u64::saturating_add);
        (self.limits.move_seconds).is_some_and(|seconds| ms as f64 > seconds * 1000.0)
    }

    fn rule(
        &mut self,
        by: By,
        place: usize,
        meant: Result<String, Rejection>,
    ) -> Result<(), Rejection> {
        match meant.and_then(|meant| self.state.apply(&meant).map_err(Rejection::from)) {
            Ok(played) => {
                self.close_turn(by, Some(played));
                Ok(())
            }
            Err(rejection) => {
                self.rejected[place].rejection = Some(rejection.clone());
                if (self.limits.attempts).is_some_and(|max| self.attempts_made() >= max as usize) {
                    let is_player = by == By::Player;
                    self.lose_turn(by, if is_player { FORFEIT } else { OPPONENT_FORFEIT });
                }
                Err(rejection)
            }
        }
    }

    /// Leaves the latest rejected attempt out of the record, where attempts have no limit.
    pub fn forget_last_rejection(&mut self) {
        self.rejected.pop();
    }

    /// Ends the round with a loss that no reply shows, by one of [`CONCESSIONS`].
    pub fn concede(&mut self, loser: Color, ending: &'static str) {
        let Some(by) = self.turn() else { return };
        if !self.rejected.is_empty() {
            self.close_turn(by, None);
        }
        let winner = Some(loser.other());
        self.ruling = Some(End { winner, ending });
    }

    /// The episode, not yet judged; `None` while the round goes on.
    pub fn finish(self, row: RowKey, case_index: u32) -> Option<Episode> {
        let end = self.end()?;
        let outcome = match end.winner {
            _ if end.ending == FORFEIT => Outcome::Forfeit,
            _ if end.ending == CONTEXT_WINDOW && !self.is_match => Outcome::Forfeit,
            _ if !self.is_match => Outcome::Answered,
            None => Outcome::Draw,
            winner if winner == self.round.color => Outcome::Win,
            Some(_) => Outcome::Loss,
        };
        Some(Episode {
            task: row.task,
            player: row.player,
            prompt: row.prompt,
            case_index,
            case_hash: self.case.hash(),
            case: self.case.id,
            categories: self.case.categories,
            weight: self.case.weight,
            round: self.round.number,
            color: self.round.color,
            opponent: None,
            start: self.case.start,
            details: self.case.details,
            final_position: self.state.position(),
            outcome,
            ending: end.ending.to_owned(),
            score: 0.0,
            metrics: Metrics::default(),
            feedback: None,
            opponent_result: None,
            judge_version: super::JUDGE_VERSION,
            turns: self.turns,
        })
    }

    fn lose_turn(&mut self, by: By, ending: &'static str) {
        let winner = self.state.to_move().map(Color::other);
        self.close_turn(by, None);
        self.ruling = Some(End { winner, ending });
    }

    fn close_turn(&mut self, by: By, played: Option<String>) {
        for attempt in &mut self.rejected {
            attempt.read_as = None;
        }
        self.turns.push(Turn {
            by,
            judgement: (played.as_ref()).map_or_else(Map::new, |_| self.state.record()),
            played,
            attempts: std::mem::take(&mut self.rejected),
        });
    }
}

fn game_over() -> Illegal {
    Illegal("the game is over".to_owned())
}

impl From<Illegal> for Rejection {
    fn from(Illegal(message): Illegal) -> Self {
        let kind = RejectionKind::Illegal;
        Self { kind, message }
    }
}
