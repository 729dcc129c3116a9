//! A checked task: a match, or positions and puzzles.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use shakmaty::Move;

use super::analysis::SHOWN_LINES;
use super::board;
use super::engine::{Engine, Engines};
use super::greedy;
use super::judgement::{self, Findings};
use super::ladder::LadderEngine;
use super::mates::Mates;
use super::openings::ChessOpenings;
use super::opponent::{self, OPPONENTS};
use super::positions::{self, Answer, TestPosition};
use super::rules::{ChessRules, meets_answer, move_of};
use super::state::ChessState;
use crate::base::{Fault, InputError, Seed, settings, text};
use crate::play::{
    Case, Cases, Context, ENGINE, GREEDY, Game, MoveEstimate, Opponent, OpponentKind, Rules, Seat,
    State, TaskKeys,
};
use crate::results::{Episode, Variation};

const DEFAULT_MAX_MOVES: u32 = 300;
/// A player's moves in a typical game.
const LIKELY_MOVES: u32 = 40;

pub struct Task {
    rules: Arc<ChessRules>,
    cases: Cases,
    /// The judge, which is also the `engine` control.
    engine: Option<Engine>,
    /// Only a match has one.
    opponent: Option<Opponent<Engine>>,
    ladder: Option<LadderEngine>,
    /// By id. A match has none, and nor has a set that is made from the seed.
    positions: HashMap<String, Arc<TestPosition>>,
}

impl Task {
    /// A task with no opponent and no listed positions.
    fn new(rules: ChessRules, cases: Cases, engine: Option<Engine>) -> Self {
        Self {
            rules: Arc::new(rules),
            cases,
            engine,
            opponent: None,
            ladder: None,
            positions: HashMap::new(),
        }
    }

    pub async fn of_match(
        keys: &TaskKeys,
        written: &Value,
        engine: Option<Engine>,
        engines: &Engines,
        context: Context<'_>,
    ) -> Result<Self, InputError> {
        let max_moves = keys.max_moves.unwrap_or(DEFAULT_MAX_MOVES);
        settings::within("max_moves", max_moves, 2..=20_000)?;
        let cases = Cases::of_match(keys, &ChessOpenings(context), context)?;
        let start = || opponent::start(written, engines, context.workspace);
        let opponent = OPPONENTS.open(written, start).await?;
        let ladder = match opponent {
            Opponent::Ladder(_) => {
                Some(LadderEngine::start(engine.as_ref(), engines, context.workspace).await?)
            }
            _ => None,
        };
        let rules = ChessRules {
            engine: engine.as_ref().map(Engine::record),
            ladder_engine: ladder.as_ref().map(LadderEngine::record),
            opponent: Some(opponent.recorded("chess", |engine| json!(engine.record()))),
            max_moves: Some(max_moves),
            move_seconds: keys.move_seconds,
            ..ChessRules::default()
        };
        Ok(Self {
            opponent: Some(opponent),
            ladder,
            ..Self::new(rules, cases, engine)
        })
    }

    pub fn of_positions(
        keys: &TaskKeys,
        engine: Option<Engine>,
        context: Context<'_>,
    ) -> Result<Self, InputError> {
        if keys.move_seconds.is_some() {
            return Err(TaskKeys::only_in_a_match("move_seconds"));
        }
        let mut wanted = keys.positions(context)?;
        if wanted.file.is_none() && wanted.set.is_none() {
            wanted.set = Some(positions::DEFAULT_SET.to_owned());
        }
        let mut rules = ChessRules {
            engine: engine.as_ref().map(Engine::record),
            mates: positions::names_mates(&wanted, context.workspace),
            ..ChessRules::default()
        };
        if rules.mates {
            let cases = Cases::generated(keys, wanted, context, Mates)?;
            return Ok(Self::new(rules, cases, engine));
        }
        let loaded = positions::load(&wanted, context.workspace, context.seed, context.limit)
            .map_err(|error| error.under("positions"))?;
        let mut entries = loaded.entries;
        let is_unjudged = |entry: &&TestPosition| entry.answer.is_none() && entry.key.is_none();
        if engine.is_some() {
            entries.iter_mut().for_each(|entry| entry.key = None);
        } else if let Some(open) = entries.iter().find(is_unjudged) {
            let (id, fen) = (text::excerpt(&open.id, 60), board::fen(&open.position));
            return Err(InputError::new(format!("nothing can judge the position `{id}` ({fen})"))
                .help("add `engine: stockfish` to the task, or write a key with `evalrun chess analyze`")
                .under("positions"));
        } else {
            let has_keys = entries.iter().any(|entry| entry.key.is_some());
            rules.engine = loaded.header.engine.or(has_keys.then(Map::new));
        }
        rules.puzzles = entries.iter().any(TestPosition::is_puzzle);
        let entries: Vec<Arc<TestPosition>> = entries.into_iter().map(Arc::new).collect();
        let by_id = entries.iter().map(|it| (it.id.clone(), Arc::clone(it)));
        let positions = by_id.collect();
        let count = entries.len();
        let key_digests: Vec<_> = entries.iter().map(|entry| entry.key_digest()).collect();
        let case = move |index: usize| entries[index].case(key_digests[index]);
        let cases = if wanted.adaptive {
            Cases::of_levels(keys, &wanted, loaded.levels, case)?
        } else {
            Cases::of_positions(keys, &wanted, count, loaded.categories, case)?
        };
        Ok(Self {
            positions,
            ..Self::new(rules, cases, engine)
        })
    }

    /// The judge and the opponent, each with the key that records its command.
    fn engines(&self) -> impl Iterator<Item = (&str, &Engine)> {
        let opponent = self.opponent.as_ref().and_then(Opponent::engine);
        let opponent = opponent.or(self.ladder.as_ref().map(|it| &it.0));
        let engines = [("engine", self.engine.as_ref()), ("uci", opponent)];
        (engines.into_iter()).filter_map(|(key, engine)| Some((key, engine?)))
    }

    /// The move that a puzzle's line, a position's answer, or else its key asks for.
    fn known_move(&self, case: &Case, state: &ChessState) -> Option<Move> {
        if let Some(next) = state.next_in_line() {
            return Some(next);
        }
        let entry = self.positions.get(&case.id)?;
        match &entry.answer {
            Some(Answer::Moves { best, avoid }) => (best.iter().copied())
                .chain(board::sorted_moves(&entry.position))
                .find(|played| meets_answer(&entry.position, best, avoid, *played)),
            _ => Some(entry.key.as_ref()?.best().first),
        }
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

    fn has_listed_positions(&self) -> bool {
        !self.positions.is_empty()
    }

    fn commands(&self) -> Vec<(&str, &str)> {
        self.engines()
            .map(|(key, engine)| (key, engine.settings().command()))
            .collect()
    }

    fn admits(&self, control: &str) -> bool {
        control != "engine" || self.engine.is_some() || self.opponent.is_none()
    }

    fn warning(&self) -> Option<&str> {
        let is_measured =
            self.ladder.as_ref()?.is_measured() && self.rules.max_moves == Some(DEFAULT_MAX_MOVES);
        (!is_measured).then_some(
            "has another engine or `max_moves` than the rungs were rated with, so its ratings are \
             rough; `evalrun calibrate SUITE` shows by how much",
        )
    }

    fn opponent(&self) -> OpponentKind<'_> {
        (self.opponent.as_ref()).map_or(OpponentKind::BuiltIn, Opponent::kind)
    }

    fn variations(&self) -> Vec<Variation> {
        let of_each = (self.engines()).flat_map(|(_, engine)| engine.settings().variations());
        of_each.collect()
    }

    fn move_estimate(&self, case: &Case) -> MoveEstimate {
        let answer = (self.positions.get(&case.id)).and_then(|entry| entry.answer.as_ref());
        match (self.rules.max_moves, answer) {
            (Some(max_moves), _) => MoveEstimate::of_match(LIKELY_MOVES, max_moves),
            (_, Some(Answer::Puzzle { line, .. })) => MoveEstimate::of_match(2, line.len() as u32),
            _ => MoveEstimate { likely: 1, most: 1 },
        }
    }

    async fn choose(
        &self,
        seat: Seat<'_>,
        case: &Case,
        state: &dyn State,
        seed: Seed,
    ) -> Result<String, Fault> {
        let state: &ChessState = state.downcast()?;
        let history = state.history();
        let chosen = match (seat, &self.engine, &self.opponent) {
            (Seat::Control(GREEDY) | Seat::Rung(GREEDY), ..) => {
                greedy::choose(history.position(), &mut seed.rng())
            }
            (Seat::Rung(level), ..) => match &self.ladder {
                Some(ladder) => Some(ladder.play(level, history).await?),
                None => None,
            },
            (Seat::Control(_), Some(engine), _) => {
                Some(engine.analyze(history).await?.best().first)
            }
            (Seat::Opponent, _, Some(Opponent::Engine(engine))) => {
                Some(engine.play(history, engine.settings().limits()).await?)
            }
            (Seat::Opponent, _, Some(Opponent::Level(_))) => state.any_move(&mut seed.rng()),
            _ => self.known_move(case, state),
        };
        let uci = chosen.map(board::uci);
        uci.ok_or_else(|| Fault::new("internal error: no built-in player has this turn"))
    }

    /// A position's own answer goes before the engine's opinion.
    async fn right_move(
        &self,
        case: &Case,
        state: &dyn State,
        seed: Seed,
    ) -> Result<String, Fault> {
        match self.known_move(case, state.downcast()?) {
            Some(known) => Ok(board::uci(known)),
            None => self.choose(Seat::Control(ENGINE), case, state, seed).await,
        }
    }

    async fn analyze(&self, episode: &mut Episode) -> Result<(), Fault> {
        if let Some(engine) = &self.engine {
            return judgement::record_findings(engine, episode).await;
        }
        if let Some(entry) = self.positions.get(&episode.case)
            && let (Some(key), Some(turn)) = (&entry.key, episode.turns.first_mut())
        {
            let line = move_of(turn, &entry.position)?.and_then(|it| key.line_of(it).cloned());
            Findings::new(key, SHOWN_LINES, line).record(&mut turn.judgement);
        }
        Ok(())
    }
}
