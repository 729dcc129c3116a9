//! Which puzzles a task plays, worked out with none of them made.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Generator, Wanted};
use crate::base::text::excerpt;
use crate::base::{Digest, InputError, Seed, names, settings};
use crate::play::{Positions, Split};
use crate::results::{Color, TaskRecord};

/// The sample for each depth, when the task gives none.
const DEFAULT_SAMPLE_PER_DEPTH: usize = 10;

/// All that is needed to make a puzzle of a set. It is written as in `mate-3-9f3a61c2-17`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct PuzzleId {
    pub depth: u32,
    /// Stands for the seed, so that the id makes the same puzzle in any suite.
    stream: u32,
    /// Counts from 1 at each depth. The odd numbers are the `dev` half.
    number: u64,
}

impl PuzzleId {
    fn read(name: &str, category: &str) -> Option<Self> {
        let name = name.trim().to_ascii_lowercase();
        let parts: Vec<&str> = name.strip_prefix(category)?.split('-').collect();
        let ["", depth, stream, number] = parts[..] else {
            return None;
        };
        let id = Self {
            depth: depth.parse().ok()?,
            stream: u32::from_str_radix(stream, 16).ok()?,
            number: number.parse().ok()?,
        };
        // An id that has lost a digit must not stand for another puzzle.
        (id.number > 0 && id.name(category) == name).then_some(id)
    }

    fn name(self, category: &str) -> String {
        let (depth, stream, number) = (self.depth, self.stream, self.number);
        format!("{category}-{depth}-{stream:08x}-{number}")
    }

    fn half(self) -> Split {
        if self.number % 2 == 1 {
            Split::Dev
        } else {
            Split::Test
        }
    }

    /// The colours take turns in each half, and from one depth to the next.
    pub fn color(self) -> Color {
        let turn = (self.number - 1) / 2 + u64::from(self.depth);
        if turn % 2 == 1 {
            Color::White
        } else {
            Color::Black
        }
    }

    pub(super) fn wanted(self, set: &str) -> Wanted {
        let stream = Seed::new(self.stream.into()).with(set);
        Wanted {
            depth: self.depth,
            half: self.half(),
            color: self.color(),
            seed: stream.numbered(self.depth.into()).numbered(self.number),
        }
    }
}

/// A task's puzzles, in order. Unless the task lists ids, the depths take turns, so every sample is
/// even and a larger one begins with a smaller.
#[derive(Debug, Clone)]
pub struct PuzzleList {
    category: String,
    /// From the shallowest.
    depths: Vec<u32>,
    stream: u32,
    split: Option<Split>,
    count: usize,
    /// Whether a row may be given `count` puzzles of any one depth.
    is_adaptive: bool,
    /// The task's `ids`, and the place of each. Both are empty if it gives none.
    listed: Vec<PuzzleId>,
    places: HashMap<PuzzleId, usize>,
}

impl PuzzleList {
    /// The puzzles of the generator's set that `positions` selects. `seed` is the game's.
    pub(in crate::play) fn select(
        positions: &Positions,
        generator: &dyn Generator,
        seed: Seed,
    ) -> Result<Self, InputError> {
        let set = generator.set();
        positions.check_for_generated(&format!("the set `{set}` is made from the seed"))?;
        let depths = 1..=generator.deepest();
        Self::new(positions, generator.category(), depths.collect(), seed)
    }

    /// The puzzles that a recorded task plays, if its set is a generated one.
    pub fn recorded(task: &TaskRecord, suite_seed: u64) -> Option<Self> {
        if !task.generated {
            return None;
        }
        let positions = Positions::read(task.selection.get("positions")?).ok()?;
        let mut category = "";
        let mut depths = Vec::new();
        for name in positions.categories.as_ref()? {
            let (word, depth) = name.rsplit_once('-')?;
            category = word;
            depths.push(depth.parse().ok()?);
        }
        let seed = Seed::new(suite_seed).with(&task.game);
        let mut list = Self::new(&positions, category, depths, seed).ok()?;
        list.count = list.count.min(task.cases);
        Some(list)
    }

    fn new(
        positions: &Positions,
        category: &str,
        all_depths: Vec<u32>,
        seed: Seed,
    ) -> Result<Self, InputError> {
        let mut list = Self {
            category: category.to_owned(),
            depths: all_depths.clone(),
            stream: (seed.with("puzzles").rng().next_u64() >> 32) as u32,
            split: positions.split,
            count: 0,
            is_adaptive: positions.adaptive,
            listed: Vec::new(),
            places: HashMap::new(),
        };
        if let Some(names) = &positions.categories {
            let wanted = settings::each(names, |name| list.depth_named(name))
                .map_err(|error| error.under("categories"))?;
            list.depths.retain(|depth| wanted.contains(depth));
        }
        let usual = DEFAULT_SAMPLE_PER_DEPTH * list.depths.len();
        list.count = positions.sample.unwrap_or(usual);
        if let Some(names) = &positions.ids {
            let ids = settings::each(names, |name| list.id_named(name, &all_depths))
                .map_err(|error| error.under("ids"))?;
            list.keep_only(ids, positions.sample.unwrap_or(usize::MAX))?;
        }
        Ok(list)
    }

    fn depth_named(&self, name: &str) -> Result<u32, InputError> {
        let is_named = |depth: &u32| self.category_of(*depth).eq_ignore_ascii_case(name.trim());
        let depth = self.depths.iter().copied().find(is_named);
        depth.ok_or_else(|| names::unknown("category", name, self.categories()))
    }

    fn id_named(&self, name: &str, all_depths: &[u32]) -> Result<PuzzleId, InputError> {
        let id = PuzzleId::read(name, &self.category).filter(|id| all_depths.contains(&id.depth));
        id.ok_or_else(|| {
            let example = self.name(self.get(0));
            InputError::new(format!("unknown position `{}`", excerpt(name, 80)))
                .help(format!("copy a whole id from a run, such as `{example}`"))
        })
    }

    /// Narrows the list to the first `most` of these ids that are in its categories and its half.
    fn keep_only(&mut self, mut ids: Vec<PuzzleId>, most: usize) -> Result<(), InputError> {
        ids.retain(|id| self.depths.contains(&id.depth));
        if ids.is_empty() {
            return Err(InputError::new("none of these is in the `categories`").under("ids"));
        }
        if let Some(split) = self.split {
            ids.retain(|id| id.half() == split);
            if ids.is_empty() {
                return Err(split.too_few().under("ids"));
            }
        }
        for id in ids {
            if self.listed.len() < most && !self.places.contains_key(&id) {
                self.places.insert(id, self.listed.len());
                self.listed.push(id);
            }
        }
        self.count = self.listed.len();
        let depths: BTreeSet<u32> = self.listed.iter().map(|id| id.depth).collect();
        self.depths = Vec::from_iter(depths);
        Ok(())
    }

    /// At least 1.
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn depths(&self) -> &[u32] {
        &self.depths
    }

    pub fn category_of(&self, depth: u32) -> String {
        format!("{}-{depth}", self.category)
    }

    pub fn categories(&self) -> Vec<String> {
        let depths = self.depths.iter();
        depths.map(|&depth| self.category_of(depth)).collect()
    }

    pub fn name(&self, id: PuzzleId) -> String {
        id.name(&self.category)
    }

    pub fn get(&self, index: usize) -> PuzzleId {
        if let Some(&id) = self.listed.get(index) {
            return id;
        }
        let turns = self.depths.len();
        self.at_depth(index / turns, self.depths[index % turns])
    }

    /// The puzzle at `index` among those of one depth in the task's half.
    fn at_depth(&self, index: usize, depth: u32) -> PuzzleId {
        let index = index as u64;
        let number = match self.split {
            None => index + 1,
            Some(Split::Dev) => 2 * index + 1,
            Some(Split::Test) => 2 * index + 2,
        };
        PuzzleId {
            depth,
            stream: self.stream,
            number,
        }
    }

    /// The place of the puzzle with this id, if it is in the list.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        let id = PuzzleId::read(name, &self.category)?;
        let index = if self.listed.is_empty() {
            let step = if self.split.is_some() { 2 } else { 1 };
            let earlier = usize::try_from((id.number - 1) / step).ok()?;
            let turn = self.depths.iter().position(|&depth| depth == id.depth)?;
            earlier.checked_mul(self.depths.len())?.checked_add(turn)?
        } else {
            *self.places.get(&id)?
        };
        let within_reach = if self.is_adaptive {
            self.count.saturating_mul(self.depths.len())
        } else {
            self.count
        };
        (index < within_reach && self.get(index) == id).then_some(index)
    }

    /// Whether these are the ids of the whole list, in its order.
    pub fn is_exactly<'n>(&self, names: impl Iterator<Item = &'n str>) -> bool {
        let places = names.map(|name| self.index_of(name));
        places.eq((0..self.count).map(Some))
    }

    /// How many of the first `count` puzzles have each depth.
    pub(in crate::play) fn counts_by_depth(&self, count: usize) -> BTreeMap<u32, usize> {
        let mut counts = BTreeMap::new();
        if self.listed.is_empty() {
            for (turn, &depth) in self.depths.iter().enumerate().take(count) {
                counts.insert(depth, (count - turn).div_ceil(self.depths.len()));
            }
        }
        for id in self.listed.iter().take(count) {
            *counts.entry(id.depth).or_default() += 1;
        }
        counts
    }

    /// A hash of the ids of the first `count` puzzles.
    pub(in crate::play) fn hash(&self, count: usize) -> Digest {
        // Two turns of the depths show the order, the half and the seed, from which the rest follow.
        let telling = self.listed.len().max(2 * self.depths.len()).min(count);
        let names = (0..telling).map(|index| self.name(self.get(index)));
        Digest::of(names.chain([count.to_string()]))
    }
}
