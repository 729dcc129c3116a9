//! A task of positions or puzzles.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use shakmaty::Move;

use super::analysis::SHOWN_LINES;
use super::board;
use super::engine::Engine;
use super::judgement::{self, Findings};
use super::positions::{self, Answer, Entry};
use super::rules::{ChessRules, meets_answer, recorded_move, to_map};
use super::state::ChessState;
use crate::base::{Fault, InputError, Seed, text};
use crate::play::{Case, Context, Game, MoveEstimate, Positions, Rules, Seat, State};
use crate::results::Episode;

pub struct PositionTask {
    rules: Arc<ChessRules>,
    wanted: Positions,
    repeats: u32,
    entries: Vec<Entry>,
    places: HashMap<String, usize>,
    categories: Vec<String>,
    engine: Option<Engine>,
}

impl PositionTask {
    pub fn open(
        mut wanted: Positions,
        repeats: u32,
        engine: Option<Engine>,
        context: Context<'_>,
    ) -> Result<Self, InputError> {
        if wanted.file.is_none() {
            wanted
                .set
                .get_or_insert_with(|| positions::DEFAULT_SET.to_owned());
        }
        let loaded = positions::load(&wanted, context.workspace, context.seed, context.limit)
            .map_err(|error| error.under("positions"))?;
        let mut entries = loaded.entries;
        let judge = if let Some(engine) = &engine {
            entries.iter_mut().for_each(|entry| entry.key = None);
            Some(engine.record())
        } else if let Some(open) = entries
            .iter()
            .find(|e| e.answer.is_none() && e.key.is_none())
        {
            let (id, fen) = (text::excerpt(&open.id, 60), board::fen(&open.position));
            return Err(InputError::new(format!("nothing can judge the position `{id}` ({fen})"))
                .help("add `engine: stockfish` to the task, or write a key with `evalrun chess analyze`")
                .under("positions"));
        } else {
            let has_keys = entries.iter().any(|entry| entry.key.is_some());
            loaded.header.engine.or(has_keys.then(Map::new))
        };
        let rules = ChessRules {
            engine: judge,
            puzzles: entries
                .iter()
                .any(|entry| matches!(entry.answer, Some(Answer::Puzzle { .. }))),
            ..ChessRules::default()
        };
        let places = (entries.iter().enumerate()).map(|(place, entry)| (entry.id.clone(), place));
        Ok(Self {
            rules: Arc::new(rules),
            wanted,
            repeats,
            places: places.collect(),
            entries,
            categories: loaded.categories,
            engine,
        })
    }

    fn entry(&self, id: &str) -> Result<&Entry, Fault> {
        let place = self.places.get(id);
        let place = place.ok_or_else(|| Fault(format!("the task has no position `{id}`")))?;
        Ok(&self.entries[*place])
    }
}

/// The move that the answer, or else the key, asks for.
fn recorded_best(entry: &Entry) -> Option<Move> {
    match &entry.answer {
        Some(Answer::Moves { best, avoid }) => (best.iter().copied())
            .chain(board::sorted_moves(&entry.position))
            .find(|played| meets_answer(&entry.position, best, avoid, *played)),
        _ => Some(entry.key.as_ref()?.best().first),
    }
}

#[async_trait]
impl Game for PositionTask {
    fn rules(&self) -> Arc<dyn Rules> {
        self.rules.clone()
    }

    fn selection(&self) -> Map<String, Value> {
        let mut selection = to_map(json!({"positions": self.wanted, "repeats": self.repeats}));
        if let Some(engine) = &self.engine {
            selection.insert("engine".to_owned(), json!(engine.settings().command()));
        }
        selection
    }

    fn case_count(&self) -> usize {
        self.entries.len()
    }

    fn case(&self, index: usize) -> Case {
        self.entries[index].case(self.repeats)
    }

    fn categories(&self) -> Vec<String> {
        self.categories.clone()
    }

    fn is_timed(&self) -> bool {
        (self.engine.as_ref()).is_some_and(|engine| engine.settings().is_unrepeatable())
    }

    fn move_estimate(&self, case: &Case) -> MoveEstimate {
        let most = match self.entry(&case.id).map(|entry| &entry.answer) {
            Ok(Some(Answer::Puzzle { line, .. })) => line.len() as u32 / 2,
            _ => 1,
        };
        MoveEstimate {
            likely: most.min(2),
            most,
        }
    }

    async fn choose(
        &self,
        seat: Seat<'_>,
        case: &Case,
        state: &dyn State,
        _: Seed,
    ) -> Result<String, Fault> {
        let state: &ChessState = state.downcast()?;
        let chosen = match (&self.engine, seat) {
            (Some(engine), Seat::Control(_)) => {
                Some(engine.analyze(state.history()).await?.best().first)
            }
            _ => state
                .next_in_line()
                .or(recorded_best(self.entry(&case.id)?)),
        };
        chosen
            .map(board::uci)
            .ok_or_else(|| Fault::new("the position has no answer"))
    }

    async fn analyze(&self, episode: &mut Episode) -> Result<(), Fault> {
        if let Some(engine) = &self.engine {
            return judgement::record_findings(engine, episode).await;
        }
        let entry = self.entry(&episode.case)?;
        if let (Some(key), Some(turn)) = (&entry.key, episode.turns.first_mut()) {
            let played = turn
                .played
                .as_deref()
                .map(|uci| recorded_move(&entry.position, uci));
            let line = played
                .transpose()?
                .and_then(|played| key.line_of(played).cloned());
            Findings::new(key, SHOWN_LINES, line).write(&entry.position, &mut turn.judgement);
        }
        Ok(())
    }
}
