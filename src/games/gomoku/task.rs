//! A checked task: its cases and its built-in players.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::goal::Goal;
use super::level::Level;
use super::openings::GomokuOpenings;
use super::piskvork::Engine;
use super::rules::GomokuRules;
use super::settings::Settings;
use super::state::GomokuState;
use super::{engine, greedy, ladder, tactics, wins};
use crate::base::{Fault, InputError, Seed, compute};
use crate::play::{
    Case, Cases, Context, GREEDY, Game, MoveEstimate, Opponent, OpponentKind, Opponents, Rules,
    Seat, State,
};
use crate::results::Variation;

pub const OPPONENTS: Opponents<'_> = Opponents {
    levels: &Level::NAMES,
    engine_key: Some("piskvork"),
    rungs: &ladder::RUNGS,
};
/// A model's moves in a usual game against a built-in level.
const LIKELY_MOVES: u32 = 12;

pub struct Task {
    rules: Arc<GomokuRules>,
    cases: Cases,
    opponent: Opponent<Engine>,
}

impl Task {
    pub async fn open(written: &Value, context: Context<'_>) -> Result<Self, InputError> {
        let (keys, settings) = Settings::read(written)?;
        let (variant, seed) = (settings.variant(), context.seed);
        if keys.positions.is_some() {
            let rules = Arc::new(GomokuRules::new(&keys, &settings, None));
            let cases = if rules.is_wins {
                wins::cases(&keys, variant, context)?
            } else {
                tactics::cases(&keys, variant, context).await?
            };
            return Ok(Self {
                rules,
                cases,
                opponent: Opponent::Level(Level::Master.name().to_owned()),
            });
        }
        let cases = Cases::of_match(&keys, &GomokuOpenings { variant, seed }, context)?;
        let opponent = (keys.opponent.clone()).unwrap_or(json!(Level::Standard.name()));
        let start = || Engine::open(&opponent, variant, context.workspace);
        let opponent = OPPONENTS.open(&opponent, start).await?;
        let recorded = opponent.recorded("gomoku", Engine::recorded);
        Ok(Self {
            rules: Arc::new(GomokuRules::new(&keys, &settings, Some(recorded))),
            cases,
            opponent,
        })
    }
}

#[async_trait]
impl Game for Task {
    fn rules(&self) -> Arc<dyn Rules> {
        self.rules.clone()
    }

    fn cases(&self) -> &Cases {
        &self.cases
    }

    fn commands(&self) -> Vec<(&str, &str)> {
        let engine = self.opponent.engine();
        Vec::from_iter(engine.map(|engine| ("piskvork", engine.settings.piskvork.as_str())))
    }

    fn warning(&self) -> Option<&str> {
        let is_measured =
            ladder::is_measured_on(self.rules.variant) && self.rules.max_moves().is_none();
        (matches!(self.opponent, Opponent::Ladder(_)) && !is_measured).then_some(
            "sets `rules`, `size` or `max_moves`, and the rungs were rated with the defaults, so its \
             ratings are rough",
        )
    }

    fn opponent(&self) -> OpponentKind<'_> {
        self.opponent.kind()
    }

    fn variations(&self) -> Vec<Variation> {
        let is_timed = self.opponent.engine().is_some_and(Engine::is_timed);
        Vec::from_iter(is_timed.then_some(Variation::Clock))
    }

    fn move_estimate(&self, case: &Case) -> MoveEstimate {
        if let Ok(goal) = Goal::read(&case.details) {
            let most = goal.moves() as u32;
            return MoveEstimate { likely: most, most };
        }
        let empty = (self.rules.variant.size.pow(2) - case.opening.len()) as u32;
        MoveEstimate::of_match(
            LIKELY_MOVES,
            self.rules.max_moves().unwrap_or(empty).min(empty),
        )
    }

    async fn choose(
        &self,
        seat: Seat<'_>,
        _case: &Case,
        state: &dyn State,
        seed: Seed,
    ) -> Result<String, Fault> {
        let (variant, state) = (self.rules.variant, state.downcast::<GomokuState>()?);
        let level = match (seat, &self.opponent) {
            (Seat::Control(level) | Seat::Rung(level), _) => level,
            (_, Opponent::Level(level)) => level.as_str(),
            (_, Opponent::Engine(engine)) => return Ok(variant.write(engine.choose(state).await?)),
            _ => return Err(Fault::new("internal error: no level is to move")),
        };
        // A rung must play as it did when it was rated.
        let (level, nodes) = match seat {
            Seat::Rung(_) => ladder::level_and_nodes(level),
            _ => (level, self.rules.master_nodes),
        };
        let (board, mover, left) = (state.board().clone(), state.mover(), state.moves_left());
        let point = if self.rules.is_wins && seat == Seat::Opponent {
            compute(move || wins::defence::reply(&board, mover, left)).await?
        } else if level == GREEDY {
            greedy::choose(&board, mover)
        } else {
            // Only `master` takes longer than handing its move to another thread would.
            match Level::of_control(level).map_err(|error| Fault(error.to_string()))? {
                Level::Master if self.rules.is_wins => {
                    compute(move || wins::master_move(&board, mover, left, nodes)).await?
                }
                Level::Master => compute(move || engine::choose(&board, mover, nodes)).await?,
                level => level.choose(&board, mover, nodes, &mut seed.rng()),
            }
        };
        (point.map(|point| variant.write(point)))
            .ok_or_else(|| Fault::new("internal error: no legal move is left"))
    }
}
