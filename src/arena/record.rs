//! A game as it is stored, and its replay by the referee.

use std::sync::Arc;

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::player::Entrant;
use crate::base::{InputError, to_map};
use crate::games::Registry;
use crate::play::{CONCESSIONS, Case, Illegal, Limits, Referee, Round, Rules, State, reply};
use crate::results::{Attempt, Color, Rejection};

pub const GAME: &str = "gomoku";
/// The ending of a game that does not count.
pub const VOID: &str = "void";
/// In the order of their moves.
pub const COLORS: [Color; 2] = [Color::Black, Color::White];

/// The rules and the board of a game.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GameSettings {
    pub rules: String,
    pub size: u32,
}

impl GameSettings {
    /// Checks the settings, and spells them as records do.
    pub fn new(rules: &str, size: u32) -> std::result::Result<Self, InputError> {
        let rules = rules.trim().to_lowercase();
        let settings = Self { rules, size };
        settings.rules_against(Value::Null)?;
        Ok(settings)
    }

    /// The keys of a gomoku task with these settings.
    pub fn task_keys(&self, opponent: Value) -> Value {
        json!({
            "opponent": opponent,
            "rules": self.rules,
            "size": self.size,
            "notation": "letters",
            "openings": "empty",
        })
    }

    pub fn rules_against(
        &self,
        opponent: Value,
    ) -> std::result::Result<Arc<dyn Rules>, InputError> {
        Registry::built_in()
            .plugin(GAME)?
            .rules(&to_map(self.task_keys(opponent)))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Seat {
    pub entrant: Entrant,
    /// The rating before and after a rated game.
    pub ratings: Option<[f64; 2]>,
}

/// A move that was played, or one that was refused.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct MoveAttempt {
    pub color: Color,
    /// A played move as records write it; a refused one as it was sent.
    pub text: String,
    pub refusal: Option<String>,
    /// The time on the clock since the attempt before.
    pub ms: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict {
    pub winner: Option<Color>,
    pub ending: String,
}

impl Verdict {
    pub fn new(winner: Option<Color>, ending: &str) -> Self {
        let ending = ending.to_owned();
        Self { winner, ending }
    }

    /// What the game gave this side; `None` when it is void.
    pub fn points(&self, color: Color) -> Option<f64> {
        let points = (self.winner).map_or(0.5, |winner| f64::from(winner == color));
        (self.ending != VOID).then_some(points)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub id: i64,
    pub settings: GameSettings,
    pub move_seconds: f64,
    /// For a built-in level's choices.
    pub seed: u32,
    pub started: String,
    /// Black's, then White's.
    pub seats: [Seat; 2],
    pub attempts: Vec<MoveAttempt>,
    pub verdict: Option<Verdict>,
}

pub fn place_of(color: Color) -> usize {
    usize::from(color == Color::White)
}

impl Record {
    pub fn seat(&self, color: Color) -> &Seat {
        &self.seats[place_of(color)]
    }

    pub fn entrant(&self, color: Color) -> &Entrant {
        &self.seat(color).entrant
    }

    /// The moves that were played.
    pub fn moves(&self) -> impl Iterator<Item = &str> {
        let played = self.attempts.iter().filter(|it| it.refusal.is_none());
        played.map(|attempt| attempt.text.as_str())
    }

    /// The game so far, for those who need only its position.
    pub fn replay(&self) -> Result<Referee> {
        let rules = self.settings.rules_against(Value::Null)?;
        self.replay_as(rules.as_ref(), Color::Black)
    }

    /// The game so far, with `color` as the player.
    pub fn replay_as(&self, rules: &dyn Rules, color: Color) -> Result<Referee> {
        self.replay_moves(rules, color, true)
    }

    /// Whether today's reader refuses every text as it was refused when the game was played.
    pub fn is_read_as_today(&self, rules: &dyn Rules) -> bool {
        self.replay_moves(rules, Color::Black, false).is_ok()
    }

    /// An earlier release may have refused a text that is a move today, so a replay that
    /// `keeps_refusals` reads none of them.
    fn replay_moves(
        &self,
        rules: &dyn Rules,
        color: Color,
        keeps_refusals: bool,
    ) -> Result<Referee> {
        let round = Round::first(color);
        let mut case = Case::new(format!("game-{}", self.id), String::new(), vec![round]);
        case.start = rules.start(&case)?.position();
        case.details.insert("started".into(), json!(self.started));
        for color in COLORS {
            let Entrant { name, agent, .. } = self.entrant(color);
            let mut seat = json!(agent);
            seat["name"] = json!(name);
            case.details.insert(color.to_string(), seat);
        }
        let mut referee = Referee::new(rules, case, round, Limits::default())?;
        for attempt in &self.attempts {
            let refusal = if self.entrant(attempt.color).player.level().is_some() {
                referee.play(&attempt.text).err().map(|illegal| illegal.0)
            } else {
                let mut sent = Attempt::unmetered(&attempt.text, attempt.ms);
                if let Some(message) = attempt.refusal.as_ref().filter(|_| keeps_refusals) {
                    sent.read_as = Some(Err(rejection_with(message, referee.state())));
                }
                referee.submit(sent).err().map(|refused| refused.message)
            };
            if refusal != attempt.refusal {
                let message = format!("game {} was ruled otherwise when it was played", self.id);
                return Err(Error::Damaged(message));
            }
        }
        if let Some(Verdict { winner, ending }) = &self.verdict
            && let Some(winner) = winner
            && let Some(ending) = CONCESSIONS.iter().find(|known| *known == ending)
        {
            referee.concede(winner.other(), ending);
        }
        Ok(referee)
    }
}

/// The arena stores only the message of a rejection.
fn rejection_with(message: &str, state: &dyn State) -> Rejection {
    let unread = [
        reply::empty(),
        reply::no_move(state),
        reply::several_moves(state),
    ];
    let known = unread.into_iter().find(|it| it.message == message);
    known.unwrap_or_else(|| Illegal(message.to_owned()).into())
}
