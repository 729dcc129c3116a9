//! Mines positions from engine self-play.
//!
//! Each place in a set has its own category, colour and seeded series of games, and takes the
//! first position in them that passes. So a set does not depend on the number of workers, a larger
//! set contains a smaller one, and no two positions come from one game.

mod category;

use std::collections::{BTreeMap, HashSet};

use futures_util::{StreamExt, stream};
use shakmaty::{Color, Move, Position};

use self::category::Category;
use super::analysis::Analysis;
use super::board::History;
use super::engine::{ALL_MOVES, Engine, Limits};
use super::positions::TestPosition;
use super::scoring::loss;
use crate::base::{Fault, Rng, Seed};

/// Self-play is shallow: it is cheap, and its mistakes make the positions.
const PLAY_NODES: u64 = 1500;
const PLAY_LINES: usize = 4;
const SCREEN_NODES: u64 = 12_000;
const CONFIRM_NODES: u64 = 100_000;
const MAX_GAME_PLIES: usize = 160;
const MAX_GAMES: u64 = 1000;

/// Mines `count` positions with their keys, and calls `on_found` for each.
pub async fn generate(
    engine: &Engine,
    seed: u64,
    count: usize,
    workers: usize,
    mut on_found: impl FnMut(),
) -> Result<Vec<TestPosition>, Fault> {
    let seed = Seed::new(seed).with("chess generate");
    let mine = |index| async move { (index, Place::new(engine, seed, index).mine(0).await) };
    // Some places take far longer than others, and must not hold those up.
    let mut found = (stream::iter(0..count).map(mine)).buffer_unordered(workers.max(1));
    let mut mined = BTreeMap::new();
    while let Some((index, result)) = found.next().await {
        mined.insert(index, result?);
        on_found();
    }
    let mut seen = HashSet::new();
    let mut entries = Vec::new();
    for (index, (mut entry, mut game)) in mined {
        while !seen.insert(entry.position.clone()) {
            (entry, game) = Place::new(engine, seed, index).mine(game + 1).await?;
        }
        entries.push(entry);
    }
    Ok(entries)
}

/// One place in the set.
struct Place<'a> {
    engine: &'a Engine,
    seed: Seed,
    category: Category,
    /// Counted from 1 within the category.
    number: usize,
    color: Color,
}

impl<'a> Place<'a> {
    fn new(engine: &'a Engine, seed: Seed, index: usize) -> Self {
        let (row, column) = (index / Category::ALL.len(), index % Category::ALL.len());
        Self {
            engine,
            seed: seed.numbered(index as u64),
            category: Category::ALL[column],
            number: row + 1,
            color: Color::from_white((row + column) % 2 == 0),
        }
    }

    /// The position, and the number of the game that gave it.
    async fn mine(self, first_game: u64) -> Result<(TestPosition, u64), Fault> {
        let name = self.category.name();
        for game in first_game..first_game + MAX_GAMES {
            if let Some((history, key)) = self.play(self.seed.numbered(game).rng()).await? {
                let entry = TestPosition {
                    id: format!("{name}-{:03}", self.number),
                    position: history.position().clone(),
                    categories: vec![name.to_owned()],
                    weight: 1.0,
                    answer: None,
                    key: Some(key),
                };
                return Ok((entry, game));
            }
        }
        Err(Fault(format!(
            "{MAX_GAMES} games gave no `{name}` position; try Stockfish with its default settings"
        )))
    }

    async fn play(&self, mut rng: Rng) -> Result<Option<(History, Analysis)>, Fault> {
        let mut history = History::default();
        while history.ending().is_none()
            && history.steps().len() < MAX_GAME_PLIES
            && !self.category.is_past(history.position())
        {
            let top = self.analyze(&history, PLAY_NODES, PLAY_LINES).await?;
            if self.is_candidate(&history, &top)
                && let Some(key) = self.examine(&history).await?
            {
                return Ok(Some((history, key)));
            }
            let hopeless = if self.category == Category::Mate {
                1100
            } else {
                700
            };
            let is_mate_near = self.category == Category::Mate && top.best().score.abs() > 10_000;
            if top.best().score.abs() > hopeless && !is_mate_near {
                break;
            }
            history.push(self.pick(&history, &top, &mut rng));
        }
        Ok(None)
    }

    async fn analyze(&self, game: &History, nodes: u64, lines: usize) -> Result<Analysis, Fault> {
        let limits = Limits::nodes(nodes);
        self.engine.quick_analysis(game, limits, lines).await
    }

    /// Any of the top moves that is nearly the best, and now and then any of them at all.
    fn pick(&self, history: &History, top: &Analysis, rng: &mut Rng) -> Move {
        let is_opponent = history.position().turn() != self.color;
        let errs_often = is_opponent && matches!(self.category, Category::Tactic | Category::Mate);
        let tolerance = match history.steps().len() {
            0..10 => 80,
            _ if errs_often && rng.below(4) == 0 => 250,
            _ => 30,
        };
        let is_near = |score| loss(top.best().score, score) <= tolerance;
        let near = top.lines().partition_point(|line| is_near(line.score));
        top.lines()[rng.below(near)].first
    }

    fn is_candidate(&self, history: &History, top: &Analysis) -> bool {
        let spread = top
            .lines()
            .last()
            .map_or(0, |last| loss(top.best().score, last.score));
        history.position().turn() == self.color
            && self.category.suits(history.position())
            && self.category.fits_top_lines(top)
            && spread >= 60
            && !is_recapture(history, top)
    }

    /// Searches of rising cost, each of which can turn the position down. The narrow one goes
    /// much deeper than the key's, and must find the same move.
    async fn examine(&self, history: &History) -> Result<Option<Analysis>, Fault> {
        let passes = |analysis| self.category.fits(analysis) && !is_recapture(history, analysis);
        // A set holds no moves that led to a position, so its key must not depend on them.
        let alone = History::starting_at(history.position().clone());
        let screen = self.analyze(&alone, SCREEN_NODES, ALL_MOVES).await?;
        if !passes(&screen) {
            return Ok(None);
        }
        let deep = self.analyze(&alone, CONFIRM_NODES, 1).await?;
        if deep.best().first != screen.best().first {
            return Ok(None);
        }
        let key = self.engine.key(&alone).await?;
        let is_sound = key.best().first == deep.best().first && passes(&key);
        Ok(is_sound.then_some(key))
    }
}

/// Taking back what was just taken tests nothing.
fn is_recapture(history: &History, analysis: &Analysis) -> bool {
    (history.last_move())
        .is_some_and(|last| last.is_capture() && last.to() == analysis.best().first.to())
}
