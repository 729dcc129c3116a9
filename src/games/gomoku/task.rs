//! A checked task: its cases and its built-in players.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value, json};

use super::level::Level;
use super::openings::{self, Openings};
use super::point::Point;
use super::rules::GomokuRules;
use super::settings::{Opponent, Settings};
use super::state::{GomokuState, mover_of};
use super::tactics::{self, Category, Goal, Puzzle, PuzzleId};
use crate::base::{Fault, InputError, Seed, compute, settings};
use crate::play::{
    Case, Context, Game, MAX_EPISODES, MoveEstimate, Opposition, Positions, Round, Rules, Seat,
    State,
};
use crate::results::Color;

const DEFAULT_ROUNDS: u32 = 10;
/// The openings are all drawn before the suite's episodes can be counted.
const MOST_ROUNDS: u32 = 1_000_000;
/// A model's moves in a usual game against a built-in level.
const LIKELY_MOVES: u32 = 12;

pub struct Task {
    rules: Arc<GomokuRules>,
    opponent: Opponent,
    selection: Map<String, Value>,
    cases: Cases,
}

enum Cases {
    Match {
        rounds: u32,
        /// How many openings the rounds are shared among.
        count: usize,
        /// Their moves; none at all when every game starts on the empty board.
        openings: Vec<Vec<Point>>,
    },
    Puzzles {
        repeats: u32,
        ids: Vec<PuzzleId>,
        puzzles: Vec<Puzzle>,
    },
}

impl Task {
    pub async fn open(written: &Settings, context: Context<'_>) -> Result<Self, InputError> {
        match &written.positions {
            Some(positions) => {
                Self::of_puzzles(written, Positions::read(positions)?, context).await
            }
            None => Self::of_match(written, context).await,
        }
    }

    async fn of_puzzles(
        written: &Settings,
        positions: Positions,
        context: Context<'_>,
    ) -> Result<Self, InputError> {
        let ids = tactics::select(&positions).map_err(|error| error.under("positions"))?;
        let most_repeats = MAX_EPISODES / ids.len() as u32;
        let repeats = settings::within("repeats", written.repeats.unwrap_or(1), 1..=most_repeats)?;
        let puzzles = tactics::make(&ids, written.table(), context).await?;
        let positions = Positions {
            set: Some(tactics::SET.to_owned()),
            sample: Some(ids.len()),
            ..positions
        };
        Ok(Self {
            rules: Arc::new(GomokuRules::new(written, None)),
            opponent: Opponent::Level(Level::Master),
            selection: Map::from_iter([
                ("positions".to_owned(), json!(positions)),
                ("repeats".to_owned(), repeats.into()),
            ]),
            cases: Cases::Puzzles {
                repeats,
                ids,
                puzzles,
            },
        })
    }

    async fn of_match(written: &Settings, context: Context<'_>) -> Result<Self, InputError> {
        let table = written.table();
        let openings = match &written.openings {
            Some(value) => Openings::read(value, table).map_err(|e| e.under("openings"))?,
            None => Openings::Random,
        };
        let rounds = (context.rounds.or(written.rounds)).unwrap_or(match &openings {
            Openings::Listed(lists) => 2 * lists.len() as u32,
            _ => DEFAULT_ROUNDS,
        });
        settings::within("rounds", rounds, 1..=MOST_ROUNDS)?;
        let mut selection = Map::from_iter([
            ("rounds".to_owned(), rounds.into()),
            ("openings".to_owned(), openings.recorded(table)),
        ]);
        let pairs = rounds.div_ceil(2) as usize;
        let (count, openings) = match openings {
            Openings::Empty => (pairs, Vec::new()),
            Openings::Listed(lists) => (pairs.min(lists.len()), lists),
            Openings::Random => {
                let count = pairs.min(context.limit.unwrap_or(pairs)).max(1);
                (pairs, openings::random(context.seed, table, count)?)
            }
        };
        let opponent = Opponent::open(written, context.workspace).await;
        let opponent = opponent.map_err(|error| error.under("opponent"))?;
        if let Opponent::Engine(engine) = &opponent {
            selection.insert("piskvork".to_owned(), json!(engine.settings.piskvork));
        }
        Ok(Self {
            rules: Arc::new(GomokuRules::new(written, Some(opponent.recorded()))),
            opponent,
            selection,
            cases: Cases::Match {
                rounds,
                count,
                openings,
            },
        })
    }

    async fn level_move(
        &self,
        level: Level,
        state: &GomokuState,
        seed: Seed,
    ) -> Result<Point, Fault> {
        let (board, mover) = (state.board().clone(), state.mover());
        let nodes = self.rules.master_nodes;
        let choose = move || level.choose(&board, mover, nodes, &mut seed.rng());
        let point = match level.is_instant() {
            true => choose(),
            false => compute(choose).await?,
        };
        point.ok_or_else(|| Fault::new("internal error: no legal move is left"))
    }
}

#[async_trait]
impl Game for Task {
    fn rules(&self) -> Arc<dyn Rules> {
        self.rules.clone()
    }

    fn selection(&self) -> Map<String, Value> {
        self.selection.clone()
    }

    fn case_count(&self) -> usize {
        match &self.cases {
            Cases::Match { count, .. } => *count,
            Cases::Puzzles { ids, .. } => ids.len(),
        }
    }

    fn case(&self, index: usize) -> Case {
        let (table, start) = (self.rules.table, self.rules.empty_board());
        match &self.cases {
            Cases::Match {
                rounds,
                count,
                openings,
            } => {
                // A list that is too short is played again, and a replay is no new case.
                let pairs = (index..rounds.div_ceil(2) as usize).step_by(*count);
                let rounds = pairs.flat_map(|pair| Round::paired(pair, *rounds, Color::Black));
                let id = format!("opening-{:03}", index + 1);
                Case {
                    opening: table.write_all(openings.get(index).into_iter().flatten().copied()),
                    ..Case::new(id, start, rounds.collect())
                }
            }
            Cases::Puzzles {
                repeats,
                ids,
                puzzles,
            } => {
                let puzzle = &puzzles[index];
                let rounds = Round::repeated(*repeats, mover_of(puzzle.moves.len()));
                Case {
                    opening: table.write_all(puzzle.moves.clone()),
                    details: Goal::of(puzzle, table).details(),
                    categories: vec![puzzle.category.name()],
                    ..Case::new(ids[index].name(), start, rounds)
                }
            }
        }
    }

    fn categories(&self) -> Vec<String> {
        let Cases::Puzzles { ids, .. } = &self.cases else {
            return Vec::new();
        };
        (Category::ALL.into_iter())
            .filter(|category| ids.iter().any(|id| id.category == *category))
            .map(Category::name)
            .collect()
    }

    fn opposition(&self) -> Opposition {
        match &self.opponent {
            Opponent::Model(model) => Opposition::Model(model.clone()),
            _ => Opposition::BuiltIn,
        }
    }

    fn is_timed(&self) -> bool {
        self.rules.move_seconds().is_some()
            || matches!(&self.opponent, Opponent::Engine(engine) if engine.is_timed())
    }

    fn move_estimate(&self, case: &Case) -> MoveEstimate {
        if let Ok(goal) = Goal::read(&case.details) {
            let most = goal.moves() as u32;
            return MoveEstimate { likely: most, most };
        }
        let empty = (self.rules.table.size.pow(2) - case.opening.len()) as u32;
        let most = (self.rules.max_moves().unwrap_or(empty).min(empty)).div_ceil(2);
        let likely = LIKELY_MOVES.min(most);
        MoveEstimate { likely, most }
    }

    async fn choose(
        &self,
        seat: Seat<'_>,
        _case: &Case,
        state: &dyn State,
        seed: Seed,
    ) -> Result<String, Fault> {
        let state = state.downcast::<GomokuState>()?;
        let point = match (seat, &self.opponent) {
            (Seat::Control(control), _) => {
                let level = Level::of_control(control).map_err(|e| Fault(e.to_string()))?;
                self.level_move(level, state, seed).await?
            }
            (Seat::Opponent, Opponent::Level(level)) => {
                self.level_move(*level, state, seed).await?
            }
            (Seat::Opponent, Opponent::Engine(engine)) => engine.choose(state).await?,
            (Seat::Opponent, Opponent::Model(_)) => {
                return Err(Fault::new("internal error: the opponent is a model"));
            }
        };
        Ok(self.rules.table.write(point))
    }
}
