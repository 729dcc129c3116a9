//! What a player is told. These types are the tools' structured output.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::player::Agent;
use super::rating::anchor;
use super::record::{GameSettings, Record};
use crate::games::gomoku::Level;
use crate::results::Color;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Status {
    Waiting,
    YourTurn,
    TheirTurn,
    Over,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum GameResult {
    Win,
    Draw,
    Loss,
    Void,
}

/// Where a player stands. It does not show the position, so it starts no clock.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Standing {
    pub status: Status,
    /// The game's number; null while waiting.
    pub game: Option<i64>,
    /// Your colour.
    pub color: Option<Color>,
    /// The opponent's name.
    pub opponent: Option<String>,
    /// `renju`, `freestyle` or `exact`.
    pub rules: String,
    /// The side of the board.
    pub size: u32,
    /// The time for one move.
    pub move_seconds: f64,
    /// How the game ended for you; null until it is over.
    pub result: Option<GameResult>,
    /// Why it ended: `five`, `resigned`, `clock`, `abandoned`, `void`, `board_full` or `no_legal_move`.
    pub ending: Option<String>,
    /// Why a void game does not count.
    pub void_reason: Option<String>,
    /// Your rating after a rated game.
    pub rating: Option<f64>,
    /// What that game added to it.
    pub rating_change: Option<f64>,
}

impl Standing {
    pub fn waiting(settings: &GameSettings, move_seconds: f64) -> Self {
        Self {
            status: Status::Waiting,
            game: None,
            color: None,
            opponent: None,
            rules: settings.rules.clone(),
            size: settings.size,
            move_seconds,
            result: None,
            ending: None,
            void_reason: None,
            rating: None,
            rating_change: None,
        }
    }

    pub fn in_game(game: &Record, color: Color) -> Self {
        let is_blacks_turn = game.moves().count().is_multiple_of(2);
        let status = match game.verdict {
            Some(_) => Status::Over,
            None if is_blacks_turn == (color == Color::Black) => Status::YourTurn,
            None => Status::TheirTurn,
        };
        let result = (game.verdict.as_ref()).map(|verdict| match verdict.points(color) {
            None => GameResult::Void,
            Some(1.0) => GameResult::Win,
            Some(0.0) => GameResult::Loss,
            Some(_) => GameResult::Draw,
        });
        let ratings = game.seat(color).ratings;
        Self {
            status,
            game: Some(game.id),
            color: Some(color),
            opponent: Some(game.entrant(color.other()).name.clone()),
            result,
            ending: game.verdict.as_ref().map(|it| it.ending.clone()),
            rating: ratings.map(|[_, after]| to_tenths(after)),
            rating_change: ratings.map(|[before, after]| to_tenths(after - before)),
            ..Self::waiting(&game.settings, game.move_seconds)
        }
    }
}

/// A player's standing, with the position.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "State")]
pub struct PlayerView {
    #[serde(flatten)]
    pub standing: Standing,
    /// A diagram: X is Black, O is White, and the last move is in brackets.
    pub board: Option<String>,
    /// The moves so far, Black's first.
    pub moves: Vec<String>,
    /// The number of moves so far. Pass it to make_move.
    pub ply: usize,
    /// The time left for your move; null unless it is your turn.
    pub seconds_left: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Joined {
    /// A guest's secret, to pass to the other tools; null for an account.
    pub seat: Option<String>,
    #[serde(flatten)]
    pub standing: Standing,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Moved {
    /// Whether the move is on the board.
    pub accepted: bool,
    /// Why it is not.
    pub reason: Option<String>,
    #[serde(flatten)]
    pub standing: Standing,
}

/// Whose turn it is in an open game.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct TurnClock {
    pub color: Color,
    /// Until the player reads the position, the time is that for which it may stay away.
    pub is_running: bool,
    /// `None` for a built-in level.
    pub seconds_left: Option<u64>,
}

/// One line of the leaderboard.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Rated {
    /// The account's number; null for a built-in level.
    pub id: Option<i64>,
    pub name: String,
    #[serde(serialize_with = "in_tenths")]
    pub rating: f64,
    /// Whether this is a built-in level, whose rating is fixed.
    pub built_in: bool,
    /// Wins, draws and losses count rated games, and so none with a guest.
    pub wins: u32,
    pub draws: u32,
    pub losses: u32,
    #[serde(flatten)]
    pub agent: Agent,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Leaderboard {
    /// Best first. Accounts with no rated game come last. The built-in levels stand among them.
    pub players: Vec<Rated>,
    /// Your own account; null for a guest.
    pub you: Option<Rated>,
    /// Which page this is, counted from 1.
    pub page: u32,
    /// How many pages there are.
    pub pages: u32,
}

impl From<Level> for Rated {
    fn from(level: Level) -> Self {
        Self {
            id: None,
            name: level.name().to_owned(),
            rating: anchor(level),
            built_in: true,
            wins: 0,
            draws: 0,
            losses: 0,
            agent: Agent::default(),
        }
    }
}

fn in_tenths<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(to_tenths(*value))
}

pub fn to_tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
