//! A checked task of an outside game: its cases and its built-in players.

use std::convert::Infallible;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Outside;
use super::cases::{self, Drawn};
use super::client::{Client, PROTOCOL};
use super::rules::{DEFAULT_MAX_MOVES, OutsideRules, Recorded};
use super::state::OutsideState;
use crate::base::{Fault, InputError, Seed};
use crate::play::{
    Case, Cases, Context, Game, MoveEstimate, Opponent, OpponentKind, Opponents, RANDOM, Rules,
    Seat, State, TaskKeys,
};
use crate::results::ModelOpponent;

/// The protocol does not tell how long a game is. This is a guess at a player's moves in one.
const LIKELY_MOVES: u32 = 12;

#[derive(Deserialize, JsonSchema)]
struct OwnKeys {
    /// What the game's program is given with every request.
    settings: Option<Map<String, Value>>,
    /// The rules in words, in place of those that the program gives.
    rules: Option<String>,
}

pub fn schema(generator: &mut SchemaGenerator) -> Schema {
    let described = json!({
        "opponent": {
            "description": "Who the player faces: `random` (the default), one of the game's levels, a model, or `round-robin`.",
            "anyOf": [{"type": "string"}, generator.subschema_for::<ModelOpponent>()],
        },
        "openings": {
            "description": "`random` (the default) starts each case with the game's `opening_moves`, and `empty` with none.",
            "enum": ["random", "empty"],
        },
    });
    let mut schema = TaskKeys::schema::<OwnKeys>(generator, described);
    if let Some(keys) = schema.get_mut("properties").and_then(Value::as_object_mut) {
        keys.retain(|key, _| key != "positions" && key != "repeats");
    }
    schema
}

pub struct Task {
    client: Arc<Client>,
    rules: Arc<OutsideRules>,
    drawn: Drawn,
    /// `None` in a game for one player.
    opponent: Option<Opponent<Infallible>>,
}

impl Task {
    pub async fn open(
        game: &Outside,
        written: &Value,
        context: Context<'_>,
    ) -> Result<Self, InputError> {
        let (keys, own): (TaskKeys, OwnKeys) = TaskKeys::read(written)?;
        let connected = game.connect(own.settings.unwrap_or_default()).await;
        let mut client = connected.map_err(|error| match written.get("settings") {
            Some(_) => error.under("settings"),
            None => error.under("game"),
        })?;
        if let Some(rules) = &own.rules {
            client.description.rules = rules.clone();
        }
        let opponent = opponent(&client, &keys).map_err(|error| error.under("opponent"))?;
        let drawn = cases::draw(&client, &keys, context).await?;
        if matches!(&opponent, Some(Opponent::Level(it)) if it == RANDOM) && !drawn.lists_moves {
            let message = "`random` cannot play, since the game gives no `legal_moves`";
            let error = InputError::new(message).help("name one of its levels, or a model");
            return Err(error.under("opponent"));
        }
        let recorded = Recorded {
            protocol: PROTOCOL,
            revision: client.description.revision.clone(),
            players: client.description.players,
            settings: client.settings.clone(),
            rules: own.rules,
            opponent: (opponent.as_ref())
                .map(|it| it.recorded(&game.name, |never| match *never {})),
            max_moves: keys.max_moves.unwrap_or(DEFAULT_MAX_MOVES),
            move_seconds: keys.move_seconds,
        };
        client.is_examined = false;
        let client = Arc::new(client);
        Ok(Self {
            rules: Arc::new(OutsideRules::new(recorded, Some(Arc::clone(&client)))),
            client,
            drawn,
            opponent,
        })
    }

    /// The level that plays as the control `engine`.
    fn strongest(&self) -> Option<&str> {
        self.client.description.levels.last().map(String::as_str)
    }
}

fn opponent(client: &Client, keys: &TaskKeys) -> Result<Option<Opponent<Infallible>>, InputError> {
    if client.description.players == 1 {
        let error = InputError::new("a game for one player has no opponent").help("remove the key");
        return keys.opponent.as_ref().map_or(Ok(None), |_| Err(error));
    }
    let own = client.description.levels.iter().map(String::as_str);
    let levels: Vec<&str> = [RANDOM].into_iter().chain(own).collect();
    let opponents = Opponents {
        levels: &levels,
        engine_key: None,
        rungs: &[],
    };
    let written = keys.opponent.clone().unwrap_or_else(|| RANDOM.into());
    opponents.read(&written).map(Some)
}

#[async_trait]
impl Game for Task {
    fn rules(&self) -> Arc<dyn Rules> {
        self.rules.clone()
    }

    fn cases(&self) -> &Cases {
        &self.drawn.cases
    }

    fn admits(&self, control: &str) -> bool {
        match control {
            RANDOM => self.drawn.lists_moves,
            _ => self.strongest().is_some(),
        }
    }

    fn warning(&self) -> Option<&str> {
        let warning = "has no rules in words, so a model must guess them; give the task `rules`";
        (self.client.description.rules.trim().is_empty()).then_some(warning)
    }

    fn opponent(&self) -> OpponentKind<'_> {
        (self.opponent.as_ref()).map_or(OpponentKind::BuiltIn, Opponent::kind)
    }

    fn move_estimate(&self, _case: &Case) -> MoveEstimate {
        let most = self.rules.max_moves().unwrap_or(DEFAULT_MAX_MOVES);
        if self.rules.is_match() {
            return MoveEstimate::of_match(LIKELY_MOVES, most);
        }
        let likely = if self.drawn.lists_moves {
            LIKELY_MOVES.min(most)
        } else {
            1
        };
        MoveEstimate { likely, most }
    }

    async fn choose(
        &self,
        seat: Seat<'_>,
        _case: &Case,
        state: &dyn State,
        seed: Seed,
    ) -> Result<String, Fault> {
        let level = match (seat, &self.opponent) {
            (Seat::Control(_), _) => self.strongest(),
            (_, Some(Opponent::Level(level))) if level == RANDOM => {
                let unlisted = "`random` cannot play on, since the game gives no `legal_moves`";
                return (state.random_move(&mut seed.rng())).ok_or_else(|| Fault::new(unlisted));
            }
            (_, Some(Opponent::Level(level))) => Some(level.as_str()),
            _ => None,
        };
        let level = level.ok_or_else(|| Fault::new("internal error: no level is to move"))?;
        state.downcast::<OutsideState>()?.choose(level, seed).await
    }
}
