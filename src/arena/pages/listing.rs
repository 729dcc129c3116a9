//! A game as the pages list it. It holds nothing that could identify a guest's seat.

use serde::Serialize;

use crate::arena::player::Agent;
use crate::arena::record::{Record, Seat};
use crate::arena::view::to_tenths;
use crate::results::Color;

#[derive(Serialize)]
pub struct Listed {
    id: i64,
    started: String,
    rules: String,
    size: u32,
    sides: [Side; 2],
    winner: Option<Color>,
    ending: Option<String>,
}

#[derive(Serialize)]
struct Side {
    /// The account's number.
    id: Option<i64>,
    name: String,
    built_in: bool,
    #[serde(flatten)]
    agent: Agent,
    rating_change: Option<String>,
}

impl Listed {
    pub fn of(game: &Record) -> Self {
        Self {
            id: game.id,
            started: game.started.clone(),
            rules: game.table.rules.clone(),
            size: game.table.size,
            sides: game.seats.each_ref().map(Side::of),
            winner: game.verdict.as_ref().and_then(|verdict| verdict.winner),
            ending: game.verdict.as_ref().map(|verdict| verdict.ending.clone()),
        }
    }
}

impl Side {
    fn of(Seat { entrant, ratings }: &Seat) -> Self {
        let id = entrant.player.account();
        let change = |[before, after]: [f64; 2]| format!("{:+}", to_tenths(after - before));
        Self {
            id,
            name: entrant.name.clone(),
            built_in: entrant.player.level().is_some(),
            agent: entrant.agent.clone(),
            rating_change: id.and(ratings.map(change)),
        }
    }
}
