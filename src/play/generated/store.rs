//! Makes puzzles when they are asked for, and keeps the latest, so that a task's rows share them.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::{Generator, PuzzleId, PuzzleList};
use crate::base::{Digest, Fault, compute, cores, locked};
use crate::play::{Case, Outline, Round};

/// A puzzle takes about 3 kB. A row that falls further behind than this makes its puzzles again.
pub(super) const MAX_KEPT: usize = 4096;

pub struct PuzzleStore {
    pub list: PuzzleList,
    generator: Box<dyn Generator>,
    repeats: u32,
    /// No puzzle past this many is made ahead.
    played: usize,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    puzzles: HashMap<PuzzleId, Arc<OnceCell<Case>>>,
    oldest_first: VecDeque<PuzzleId>,
}

impl PuzzleStore {
    pub fn new(
        list: PuzzleList,
        generator: Box<dyn Generator>,
        repeats: u32,
        played: usize,
    ) -> Self {
        Self {
            list,
            generator,
            repeats,
            played,
            kept: Mutex::default(),
        }
    }

    pub fn repeats(&self) -> u32 {
        self.repeats
    }

    /// Stands for the content of the first `count` puzzles.
    pub fn hash(&self, count: usize) -> Digest {
        Digest::of([
            self.generator.recipe().as_bytes(),
            &self.list.hash(count).to_bytes(),
            &self.repeats.to_le_bytes(),
        ])
    }

    pub fn outline(&self, id: PuzzleId) -> Outline {
        let color = Some(id.color());
        let rounds = (1..=self.repeats).map(|number| Round { number, color });
        Outline {
            id: self.list.name(id),
            rounds: rounds.collect(),
            weight: 1.0,
        }
    }

    /// Makes the puzzle on this thread, unless it is kept.
    pub fn get(&self, id: PuzzleId) -> Case {
        let place = self.place_of(id);
        if let Some(case) = place.get() {
            return case.clone();
        }
        let case = self.make(id);
        // This fails only if another thread has the same puzzle in hand.
        let _ = place.set(case.clone());
        case
    }

    /// Makes the puzzle off the async threads, unless it is kept or is being made.
    pub async fn fetch(self: &Arc<Self>, id: PuzzleId) -> Result<Case, Fault> {
        let store = Arc::clone(self);
        let make = || compute(move || store.make(id));
        let place = self.place_of(id);
        place.get_or_try_init(make).await.cloned()
    }

    /// Sets the other cores to work on the puzzles after the one at `index`, if the puzzles are
    /// being played in order. In any other order that work would be wasted.
    pub fn make_ahead(self: &Arc<Self>, index: usize) {
        let is_kept = |index| {
            locked(&self.kept)
                .puzzles
                .contains_key(&self.list.get(index))
        };
        if index == 0 || !is_kept(index - 1) {
            return;
        }
        let end = self.played.min(index + 1 + cores());
        for later in (index + 1..end).filter(|&later| !is_kept(later)) {
            let id = self.list.get(later);
            let store = Arc::clone(self);
            // With its place taken, the puzzle is not started twice.
            self.place_of(id);
            // The episode that needs the puzzle will meet any fault again.
            tokio::spawn(async move { drop(store.fetch(id).await) });
        }
    }

    fn place_of(&self, id: PuzzleId) -> Arc<OnceCell<Case>> {
        let mut kept = locked(&self.kept);
        if let Some(place) = kept.puzzles.get(&id) {
            return Arc::clone(place);
        }
        if kept.oldest_first.len() == MAX_KEPT
            && let Some(oldest) = kept.oldest_first.pop_front()
        {
            kept.puzzles.remove(&oldest);
        }
        kept.oldest_first.push_back(id);
        Arc::clone(kept.puzzles.entry(id).or_default())
    }

    fn make(&self, id: PuzzleId) -> Case {
        let outline = self.outline(id);
        Case {
            id: outline.id,
            rounds: outline.rounds,
            weight: outline.weight,
            categories: vec![self.list.category_of(id.depth)],
            ..self.generator.make(id.wanted(self.generator.set()))
        }
    }
}
