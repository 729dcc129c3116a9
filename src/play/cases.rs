//! The cases of a task, each with its rounds. They are made when they are asked for.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::generated::{Generator, PuzzleList, PuzzleStore};
use super::{
    Case, Context, MAX_EPISODES, MoveEstimate, Outline, Positions, Round, Split, TaskKeys,
    with_case,
};
use crate::base::{Digest, Fault, InputError, names, settings, to_map};
use crate::results::{Color, Difficulty, Level};

pub const DEFAULT_ROUNDS: u32 = 10;

pub struct Cases {
    count: usize,
    make: Box<dyn Fn(usize) -> Case + Send + Sync>,
    /// Only a generated set has one. Its cases are costly to make.
    puzzles: Option<Arc<PuzzleStore>>,
    /// Only an adaptive task has any. It has more cases than the `count` that one row plays.
    levels: Vec<Level>,
    categories: Vec<String>,
    selection: Map<String, Value>,
    holds_nothing_out: bool,
    sample: Option<usize>,
}

/// Where the games of one case of a match begin.
#[derive(Debug, Clone)]
pub struct Opening {
    pub id: String,
    pub start: String,
    /// As records write them.
    pub moves: Vec<String>,
}

/// What a game knows of the openings of its matches.
pub trait Openings {
    /// Who moves first from the usual start. The player has this colour in odd rounds.
    const FIRST: Color;
    /// Random openings are all drawn before a run starts, which limits a match's length.
    const MAX_ROUNDS: u32;
    /// Without `rounds`, each listed opening gets two games, and the match at least this many.
    const MIN_LISTED_ROUNDS: u32 = 2;

    /// The first `count` openings of the seed. A larger count begins with those of a smaller.
    fn random(&self, count: usize) -> Result<Vec<Opening>, InputError>;

    /// The cases of a match of `pairs` pairs of games from the usual start.
    fn empty(&self, pairs: usize) -> Vec<Opening>;

    /// What `split` goes by: equal for openings that reach one position. With `None`, an opening
    /// has nothing to tell it apart, and its id is used.
    fn content(&self, opening: &Opening) -> Option<String>;

    /// The openings that a task lists, in any form but a single word.
    fn listed(&self, written: &Value) -> Result<Vec<Opening>, InputError>;
}

impl Cases {
    /// A match: each opening is one case, and is played with both colours. With an odd number of
    /// rounds the last opening is played once.
    pub fn of_match<O: Openings>(
        keys: &TaskKeys,
        openings: &O,
        context: Context<'_>,
    ) -> Result<Self, InputError> {
        let split = context.or_split(keys.split).split;
        let half = |mut all: Vec<Opening>| {
            let Some(split) = split else { return Ok(all) };
            all.retain(|it| split.holds(openings.content(it).as_ref().unwrap_or(&it.id)));
            if all.is_empty() {
                return Err(split.too_few());
            }
            Ok(all)
        };
        let drawn = |wanted| split.map_or(wanted, |_| Split::candidates(wanted));
        let written = keys.openings.clone().unwrap_or_else(|| json!("random"));
        let word = written.as_str().map(str::to_lowercase);
        let listed = match word.as_deref() {
            Some("random" | "empty") => Ok(None),
            Some(word) => Err(names::unknown("openings", word, ["random", "empty"])),
            None if written == json!([]) => Err(settings::empty_list("opening")),
            None => openings.listed(&written).and_then(half).map(Some),
        };
        let listed = listed.map_err(|error| error.under("openings"))?;
        let usual = (listed.as_ref()).map_or(DEFAULT_ROUNDS, |listed| {
            O::MIN_LISTED_ROUNDS.max(2 * listed.len() as u32)
        });
        let rounds = context.rounds.or(keys.rounds).unwrap_or(usual);
        let pairs = settings::within("rounds", rounds, 1..=O::MAX_ROUNDS)?.div_ceil(2) as usize;
        let is_empty = word.as_deref() == Some("empty");
        let chosen = match listed {
            Some(listed) => listed,
            None if is_empty => half(openings.empty(drawn(pairs)))?,
            None => half(openings.random(drawn(context.wanted(pairs)))?)?,
        };
        // Under `--limit`, only the first of the random openings are drawn.
        let is_cut_short =
            word.as_deref() == Some("random") && chosen.len() >= context.wanted(pairs);
        let count = if is_cut_short {
            pairs
        } else {
            pairs.min(chosen.len())
        };
        let selection = json!({"rounds": rounds, "openings": word.map_or(written, Value::from)});
        let first = O::FIRST;
        let cases = Self::new(count, selection, move |index| {
            // A list that is too short is played again, and that makes no new case.
            let own_pairs = (index..pairs).step_by(count);
            let own_rounds = own_pairs.flat_map(|pair| Round::paired(pair, rounds, first));
            let Opening { id, start, moves } = chosen[index].clone();
            Case {
                opening: moves,
                ..Case::new(id, start, own_rounds.collect())
            }
        });
        Ok(cases.in_half(split, !is_empty))
    }

    /// `count` positions, each played `repeats` times. `make` gives one with its first round.
    pub fn of_positions(
        keys: &TaskKeys,
        selected: &Positions,
        count: usize,
        categories: Vec<String>,
        make: impl Fn(usize) -> Case + Send + Sync + 'static,
    ) -> Result<Self, InputError> {
        if selected.adaptive {
            return Err(Positions::cannot_adapt().under("positions"));
        }
        let repeats = keys.repeats.unwrap_or(1);
        settings::within("repeats", repeats, 1..=MAX_EPISODES / count as u32)?;
        let selection = json!({"positions": selected, "repeats": repeats});
        let cases = Self::new(count, selection, move |index| {
            let mut case = make(index);
            let color = case.rounds[0].color;
            case.rounds = (1..=repeats)
                .map(|number| Round { number, color })
                .collect();
            case
        });
        Ok(Self {
            categories,
            sample: selected.sample,
            ..cases.in_half(selected.split, true)
        })
    }

    /// The puzzles from which the rows of an adaptive task are given theirs. `make` gives them in
    /// the order of [`Level::case_index`].
    pub fn of_levels(
        keys: &TaskKeys,
        selected: &Positions,
        levels: Vec<Level>,
        make: impl Fn(usize) -> Case + Send + Sync + 'static,
    ) -> Result<Self, InputError> {
        if keys.repeats.is_some_and(|repeats| repeats != 1) {
            return Err(InputError::new("an adaptive task plays each puzzle once")
                .help("remove `repeats`, and raise `sample`: a new puzzle tells more than a repeat")
                .under("repeats"));
        }
        let available = Level::total(&levels);
        let count = selected.sample.unwrap_or(available);
        if count > available {
            let message =
                format!("{count} are more than the {available} rated puzzles to pick from");
            return Err(InputError::new(message)
                .help("lower `sample`, or give the task more puzzles")
                .under("sample")
                .under("positions"));
        }
        let selection = json!({"positions": selected, "repeats": 1});
        Ok(Self {
            categories: levels.iter().map(|level| level.name.clone()).collect(),
            levels,
            ..Self::new(count, selection, make).in_half(selected.split, true)
        })
    }

    /// The puzzles of a generated set that `positions` selects. None is made yet.
    pub fn generated(
        keys: &TaskKeys,
        mut positions: Positions,
        context: Context<'_>,
        generator: impl Generator,
    ) -> Result<Self, InputError> {
        let list = PuzzleList::select(&positions, &generator, context.seed)
            .map_err(|error| error.under("positions"))?;
        let count = list.len();
        let categories = list.categories();
        // With these filled in, the record alone tells which puzzles the task has.
        positions.set = Some(generator.set().to_owned());
        positions.sample = Some(count);
        positions.categories = Some(categories.clone());
        if positions.ids.is_some() {
            let ids = (0..count).map(|index| list.name(list.get(index)));
            positions.ids = Some(ids.collect());
        }
        let repeats = keys.repeats.unwrap_or(1);
        let level = |&depth: &u32| Level {
            name: list.category_of(depth),
            difficulty: Difficulty::Depth(depth as u8),
            puzzles: count,
        };
        let levels: Vec<Level> = list.depths().iter().map(level).collect();
        // Nobody knows which puzzles an adaptive row needs next, so none is made ahead for it.
        let in_order = if positions.adaptive {
            0
        } else {
            context.wanted(count)
        };
        let store = PuzzleStore::new(list, Box::new(generator), repeats, in_order);
        let store = Arc::new(store);
        let puzzles = Some(Arc::clone(&store));
        let make = move |index| store.get(store.list.get(index));
        let cases = if positions.adaptive {
            Self::of_levels(keys, &positions, levels, make)?
        } else {
            Self::of_positions(keys, &positions, count, categories, make)?
        };
        Ok(Self { puzzles, ..cases })
    }

    /// The trials of a game for one player, each played once. `start` is given a trial's id.
    /// A split goes by the starts if `starts_differ`, and else by the ids.
    pub fn of_trials(
        rounds: Option<u32>,
        context: Context<'_>,
        starts_differ: bool,
        start: impl Fn(&str) -> String + Send + Sync + 'static,
    ) -> Result<Self, InputError> {
        settings::if_given("rounds", rounds, 1..=MAX_EPISODES)?;
        let rounds = context.rounds.or(rounds).unwrap_or(DEFAULT_ROUNDS) as usize;
        let mut numbers = Vec::new();
        if let Some(split) = context.split {
            let wanted = context.wanted(rounds);
            let content = |id: String| if starts_differ { start(&id) } else { id };
            let candidates = 1..=Split::candidates(wanted) as u32;
            let in_half = candidates.filter(|&it| split.holds(&content(Case::trial_id(it))));
            numbers.extend(in_half.take(wanted));
            if numbers.len() < wanted {
                return Err(split.too_few());
            }
        }
        let cases = Self::new(rounds, json!({"rounds": rounds}), move |index| {
            let number = numbers.get(index).copied().unwrap_or(index as u32 + 1);
            Case::trial(number, start(&Case::trial_id(number)))
        });
        Ok(cases.in_half(context.split, starts_differ))
    }

    /// Notes that the cases are those of one half, if they are.
    pub fn in_half(mut self, split: Option<Split>, cases_differ: bool) -> Self {
        if let Some(split) = split {
            self.selection.insert("split".to_owned(), json!(split));
            self.holds_nothing_out = !cases_differ;
        }
        self
    }

    /// `selection` has the keys of the task that chose the cases.
    pub fn new(
        count: usize,
        selection: Value,
        make: impl Fn(usize) -> Case + Send + Sync + 'static,
    ) -> Self {
        Self {
            count,
            make: Box::new(make),
            puzzles: None,
            levels: Vec::new(),
            categories: Vec::new(),
            selection: to_map(selection),
            holds_nothing_out: false,
            sample: None,
        }
    }

    /// At least 1.
    pub fn len(&self) -> usize {
        self.count
    }

    /// The case at `index`, which is [`Self::within_reach`] of [`Context::wanted`] of [`Self::len`].
    /// A deep puzzle can take a second to make, so a run uses [`Self::fetch`].
    pub fn get(&self, index: usize) -> Case {
        (self.make)(index)
    }

    /// Like [`Self::get`], but a puzzle is made off the async threads, and so are the next few.
    pub async fn fetch(&self, index: usize) -> Result<Case, Fault> {
        let Some(puzzles) = &self.puzzles else {
            return Ok(self.get(index));
        };
        puzzles.make_ahead(index);
        puzzles.fetch(puzzles.list.get(index)).await
    }

    /// The id, rounds and weight of the case at `index`. It makes no puzzle.
    pub fn outline(&self, index: usize) -> Outline {
        if let Some(puzzles) = &self.puzzles {
            return puzzles.outline(puzzles.list.get(index));
        }
        let Case {
            id, rounds, weight, ..
        } = self.get(index);
        Outline { id, rounds, weight }
    }

    pub fn is_generated(&self) -> bool {
        self.puzzles.is_some()
    }

    /// The depths or ratings from which an adaptive task picks its puzzles, easiest first.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// How many cases a row that plays `count` of them may be given.
    pub fn within_reach(&self, count: usize) -> usize {
        count.max(Level::total(&self.levels))
    }

    /// The place of the case with this id, among those of a row that plays `count`.
    pub fn index_of(&self, id: &str, count: usize) -> Option<usize> {
        let count = self.within_reach(count);
        match &self.puzzles {
            Some(puzzles) => puzzles.list.index_of(id).filter(|&index| index < count),
            None => (0..count).find(|&index| self.get(index).id == id),
        }
    }

    /// The rounds of the first `count` cases.
    pub fn episodes(&self, count: usize) -> u64 {
        let rounds = |index| self.outline(index).rounds.len() as u64;
        match &self.puzzles {
            Some(puzzles) => count as u64 * u64::from(puzzles.repeats()),
            None => (0..count).map(rounds).sum(),
        }
    }

    /// A hash of the cases and rounds that a row which plays `count` may be given.
    pub fn hash(&self, count: usize) -> Digest {
        if self.levels.is_empty() {
            return self.hash_of_first(count);
        }
        let all = self.hash_of_first(self.within_reach(count));
        Digest::of([&all.to_bytes()[..], &(count as u64).to_le_bytes()])
    }

    fn hash_of_first(&self, count: usize) -> Digest {
        if let Some(puzzles) = &self.puzzles {
            return puzzles.hash(count);
        }
        (0..count).fold(Digest::default(), |hash, index| {
            let case = self.get(index);
            with_case(hash, &case.id, case.hash(), case.rounds.len() as u32)
        })
    }

    /// The player's moves in the first `count` cases, each estimate with the episodes that it holds
    /// for. `of_case` is not asked about a generated puzzle, whose depth says enough.
    pub fn move_estimates<'c>(
        &'c self,
        count: usize,
        of_case: impl Fn(&Case) -> MoveEstimate + Send + 'c,
    ) -> Box<dyn Iterator<Item = (MoveEstimate, u64)> + Send + 'c> {
        if self.levels.is_empty() {
            return self.moves_in_first(count, of_case);
        }
        // An adaptive row may be led to any level, and at most is given only the longest puzzles.
        let all = self.within_reach(count);
        let mut likely_moves = 0;
        let mut most = 0;
        for (moves, episodes) in self.moves_in_first(all, of_case) {
            likely_moves += u64::from(moves.likely) * episodes;
            most = most.max(moves.most);
        }
        let likely = likely_moves.div_ceil(all as u64) as u32;
        let moves = MoveEstimate { likely, most };
        Box::new(std::iter::once((moves, count as u64)))
    }

    fn moves_in_first<'c>(
        &'c self,
        count: usize,
        of_case: impl Fn(&Case) -> MoveEstimate + Send + 'c,
    ) -> Box<dyn Iterator<Item = (MoveEstimate, u64)> + Send + 'c> {
        let Some(puzzles) = &self.puzzles else {
            let cases = (0..count).map(|index| self.get(index));
            return Box::new(cases.map(move |case| (of_case(&case), case.rounds.len() as u64)));
        };
        let counts = puzzles.list.counts_by_depth(count).into_iter();
        Box::new(counts.map(|(depth, cases)| {
            let moves = MoveEstimate {
                likely: depth,
                most: depth,
            };
            (moves, self.episodes(cases))
        }))
    }

    /// Each is a metric `category.NAME`.
    pub fn categories(&self) -> &[String] {
        &self.categories
    }

    /// Whether the cases are split though they all start alike.
    pub fn holds_nothing_out(&self) -> bool {
        self.holds_nothing_out
    }

    /// The `sample` that was asked for, if there are not so many positions.
    pub fn unmet_sample(&self) -> Option<usize> {
        self.sample.filter(|sample| *sample > self.count)
    }

    /// The settings that chose these cases.
    pub fn selection(&self) -> &Map<String, Value> {
        &self.selection
    }
}
