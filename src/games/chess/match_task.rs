//! A task of whole games.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value, json};

use super::engine::{Engine, Engines};
use super::openings::{self, Opening};
use super::opponent::Opponent;
use super::rules::{ChessRules, to_map};
use super::settings::Settings;
use super::state::ChessState;
use super::{board, judgement};
use crate::base::{Fault, InputError, Seed, settings};
use crate::play::{Case, Context, Game, MoveEstimate, Opposition, Round, Rules, Seat, State};
use crate::results::{Color, Episode};

const DEFAULT_ROUNDS: u32 = 10;
const MOST_ROUNDS: u32 = 100_000;
const DEFAULT_MAX_MOVES: u32 = 300;
/// A player's moves in a typical game.
const LIKELY_MOVES: u32 = 40;

pub struct MatchTask {
    rules: Arc<ChessRules>,
    opponent: Opponent,
    engine: Option<Engine>,
    rounds: u32,
    written_openings: Value,
    openings: Vec<Opening>,
}

impl MatchTask {
    pub async fn open(
        opponent: &Value,
        written: &Settings,
        engine: Option<Engine>,
        engines: &Engines,
        context: Context<'_>,
    ) -> Result<Self, InputError> {
        let rounds = context.rounds.or(written.rounds).unwrap_or(DEFAULT_ROUNDS);
        let pairs = settings::within("rounds", rounds, 1..=MOST_ROUNDS)?.div_ceil(2) as usize;
        let max_moves = written.max_moves.unwrap_or(DEFAULT_MAX_MOVES);
        settings::within("max_moves", max_moves, 2..=20_000)?;
        if let Some(seconds) = written.move_seconds {
            settings::within("move_seconds", seconds, 0.001..=86_400.0)?;
        }
        let written_openings = written.openings.clone().unwrap_or_else(|| json!("random"));
        let mut openings = openings::read(&written_openings, context.seed, pairs)
            .map_err(|error| error.under("openings"))?;
        openings.truncate(pairs);
        let opponent = Opponent::open(opponent, engines, context.workspace).await;
        let opponent = opponent.map_err(|error| error.under("opponent"))?;
        let rules = ChessRules {
            engine: engine.as_ref().map(Engine::record),
            puzzles: false,
            opponent: Some(opponent.record()),
            max_moves: Some(max_moves),
            move_seconds: written.move_seconds,
        };
        Ok(Self {
            rules: Arc::new(rules),
            opponent,
            engine,
            rounds,
            written_openings,
            openings,
        })
    }

    fn opposing_engine(&self) -> Option<&Engine> {
        match &self.opponent {
            Opponent::Uci(engine) => Some(engine),
            _ => None,
        }
    }
}

#[async_trait]
impl Game for MatchTask {
    fn rules(&self) -> Arc<dyn Rules> {
        self.rules.clone()
    }

    fn selection(&self) -> Map<String, Value> {
        let mut selection =
            to_map(json!({"rounds": self.rounds, "openings": self.written_openings}));
        for (key, engine) in [
            ("engine", self.engine.as_ref()),
            ("uci", self.opposing_engine()),
        ] {
            selection
                .extend(engine.map(|engine| (key.to_owned(), json!(engine.settings().command()))));
        }
        selection
    }

    fn case_count(&self) -> usize {
        self.openings.len()
    }

    /// With more rounds than the openings fill, an opening is played again as the same case.
    fn case(&self, index: usize) -> Case {
        let pairs = (index..self.rounds.div_ceil(2) as usize).step_by(self.openings.len());
        let rounds = pairs.flat_map(|pair| Round::paired(pair, self.rounds, Color::White));
        let Opening { id, start, moves } = self.openings[index].clone();
        Case {
            opening: moves,
            ..Case::new(id, start, rounds.collect())
        }
    }

    fn admits(&self, control: &str) -> bool {
        control != "engine" || self.engine.is_some()
    }

    fn opposition(&self) -> Opposition {
        match &self.opponent {
            Opponent::Model(opponent) => Opposition::Model(opponent.clone()),
            _ => Opposition::BuiltIn,
        }
    }

    fn is_timed(&self) -> bool {
        let mut engines = self.engine.iter().chain(self.opposing_engine());
        engines.any(|engine| engine.settings().is_unrepeatable())
    }

    fn move_estimate(&self, _: &Case) -> MoveEstimate {
        let most = self
            .rules
            .max_moves
            .unwrap_or(DEFAULT_MAX_MOVES)
            .div_ceil(2);
        MoveEstimate {
            likely: most.min(LIKELY_MOVES),
            most,
        }
    }

    async fn choose(
        &self,
        seat: Seat<'_>,
        _: &Case,
        state: &dyn State,
        seed: Seed,
    ) -> Result<String, Fault> {
        let history = state.downcast::<ChessState>()?.history();
        let chosen = match (seat, &self.engine, &self.opponent) {
            (Seat::Control(_), Some(engine), _) => {
                Some(board::uci(engine.analyze(history).await?.best().first))
            }
            (Seat::Opponent, _, Opponent::Uci(engine)) => {
                Some(board::uci(engine.play(history).await?))
            }
            (Seat::Opponent, _, Opponent::Random) => state.random_move(&mut seed.rng()),
            _ => None,
        };
        chosen.ok_or_else(|| Fault::new("internal error: no built-in player has this turn"))
    }

    async fn analyze(&self, episode: &mut Episode) -> Result<(), Fault> {
        match &self.engine {
            Some(engine) => judgement::record_findings(engine, episode).await,
            None => Ok(()),
        }
    }
}
