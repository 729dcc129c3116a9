//! The position set `tactics`, which is made from the seed.

mod puzzle;

use futures_util::future::join_all;

use self::puzzle::{Category, Puzzle};
use super::goal::Goal;
use super::state::{Variant, mover_of};
use super::{openings, wins};
use crate::base::{InputError, Seed, compute, names, settings, to_map};
use crate::play::{Case, Cases, Context, Positions, Round, Split, TaskKeys};

pub const SET: &str = "tactics";
const DEFAULT_SAMPLE: usize = 60;
const MAX_PUZZLES: usize = 100_000;
/// A smaller board has too few positions for fresh ones, and a guess is right too often.
const MIN_BOARD_SIZE: usize = 9;
const PUZZLES_PER_JOB: usize = 12;

/// A puzzle's place in the set. The puzzle depends on this, the seed, the rules and the size alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct PuzzleId {
    category: Category,
    number: usize,
}

impl PuzzleId {
    fn name(self) -> String {
        format!("{}-{:03}", self.category.name(), self.number)
    }

    fn named(name: &str) -> Result<Self, InputError> {
        let parsed = name.rsplit_once('-').and_then(|(category, number)| {
            Some(Self {
                category: category_named(category).ok()?,
                number: number.parse().ok().filter(|&number| number > 0)?,
            })
        });
        let number = 1;
        let firsts = Category::ALL.map(|category| Self { category, number }.name());
        parsed.ok_or_else(|| names::unknown("position", name, firsts))
    }
}

fn category_named(name: &str) -> Result<Category, InputError> {
    (Category::ALL.into_iter())
        .find(|category| category.name().eq_ignore_ascii_case(name.trim()))
        .ok_or_else(|| names::unknown("category", name, Category::ALL.map(Category::name)))
}

/// The cases of a task with `positions`.
pub async fn cases(
    keys: &TaskKeys,
    variant: Variant,
    context: Context<'_>,
) -> Result<Cases, InputError> {
    let mut positions = keys.positions(context)?;
    let mut ids = select(&positions).map_err(|error| error.under("positions"))?;
    let (wanted, seed) = (context.wanted(ids.len()), context.seed.with(SET));
    let puzzles = match (positions.split, &positions.ids) {
        (None, _) => make(&ids[..wanted], variant, seed).await?,
        (Some(split), None) => next_in_half(&ids[..wanted], split, variant, seed).await?,
        (Some(split), Some(_)) => {
            let mut puzzles = make(&ids, variant, seed).await?;
            puzzles.retain(|(_, puzzle)| split.holds(&openings::content(&puzzle.moves)));
            ids = puzzles.iter().map(|(id, _)| *id).collect();
            if ids.is_empty() {
                return Err(split.too_few());
            }
            puzzles
        }
    };
    (positions.set, positions.sample) = (Some(SET.to_owned()), Some(ids.len()));
    let categories = (Category::ALL.into_iter())
        .filter(|category| ids.iter().any(|id| id.category == *category))
        .map(Category::name)
        .collect();
    Cases::of_positions(keys, &positions, ids.len(), categories, move |index| {
        let (id, puzzle) = &puzzles[index];
        let round = Round::first(mover_of(puzzle.moves.len()));
        Case {
            opening: variant.write_all(puzzle.moves.clone()),
            details: to_map(goal_of(puzzle, variant)),
            categories: vec![puzzle.category.name()],
            ..Case::new(id.name(), variant.empty_position(), vec![round])
        }
    })
}

/// The puzzles that `positions` names. The categories take turns, so every sample is even.
fn select(positions: &Positions) -> Result<Vec<PuzzleId>, InputError> {
    if let Some(set) = (positions.set.as_ref()).filter(|set| !set.eq_ignore_ascii_case(SET)) {
        return Err(names::unknown("position set", set, [SET, wins::SET]).under("set"));
    }
    positions.check_for_generated("gomoku's puzzles are made from the seed")?;
    if positions.adaptive {
        let help = format!("remove `adaptive`, or use the set `{}`", wins::SET);
        return Err(Positions::cannot_adapt().help(help));
    }
    let mut categories = Category::ALL.to_vec();
    if let Some(names) = &positions.categories {
        let wanted = settings::each(names, |name| category_named(name))
            .map_err(|error| error.under("categories"))?;
        categories.retain(|category| wanted.contains(category));
    }
    let Some(names) = &positions.ids else {
        let sample = positions.sample.unwrap_or(DEFAULT_SAMPLE);
        let id = |index: usize| PuzzleId {
            category: categories[index % categories.len()],
            number: index / categories.len() + 1,
        };
        return Ok((0..settings::within("sample", sample, 1..=MAX_PUZZLES)?)
            .map(id)
            .collect());
    };
    let mut ids =
        settings::each(names, |name| PuzzleId::named(name)).map_err(|error| error.under("ids"))?;
    let mut seen = std::collections::HashSet::new();
    ids.retain(|id| categories.contains(&id.category) && seen.insert(id.name()));
    ids.truncate(positions.sample.unwrap_or(MAX_PUZZLES));
    if ids.is_empty() {
        Err(InputError::new("none of these is in the `categories`").under("ids"))
    } else {
        Ok(ids)
    }
}

/// For each of `places`, the next puzzle of its category that is in the half.
async fn next_in_half(
    places: &[PuzzleId],
    split: Split,
    variant: Variant,
    seed: Seed,
) -> Result<Vec<(PuzzleId, Puzzle)>, InputError> {
    let mut chosen = Vec::new();
    for category in Category::ALL {
        let wanted = places.iter().filter(|id| id.category == category).count();
        let (mut numbers, mut found) = (1.., Vec::new());
        while found.len() < wanted {
            let next = numbers.by_ref().take(wanted - found.len());
            let ids: Vec<_> = next.map(|number| PuzzleId { category, number }).collect();
            let made = make(&ids, variant, seed).await?.into_iter();
            found.extend(made.filter(|(_, puzzle)| split.holds(&openings::content(&puzzle.moves))));
        }
        chosen.extend(found.into_iter().enumerate());
    }
    // The sort is stable, so the categories take turns.
    chosen.sort_by_key(|(turn, _)| *turn);
    Ok(chosen.into_iter().map(|(_, puzzle)| puzzle).collect())
}

/// Makes the puzzles with these ids.
async fn make(
    ids: &[PuzzleId],
    variant: Variant,
    seed: Seed,
) -> Result<Vec<(PuzzleId, Puzzle)>, InputError> {
    let too_small = || {
        let help = format!("use {} or more", MIN_BOARD_SIZE.max(variant.size + 1));
        let error = InputError::new("the board is too small for these puzzles");
        error.help(help).under("size")
    };
    if variant.size < MIN_BOARD_SIZE {
        return Err(too_small());
    }
    let jobs = ids.chunks(PUZZLES_PER_JOB).map(|ids| {
        let ids = ids.to_vec();
        let make = move |id: PuzzleId| Puzzle::make(variant, id.category, seed.with(&id.name()));
        compute(move || ids.into_iter().map(make).collect::<Option<Vec<_>>>())
    });
    let mut puzzles = Vec::with_capacity(ids.len());
    for job in join_all(jobs).await {
        puzzles.extend(job?.ok_or_else(too_small)?);
    }
    Ok(ids.iter().copied().zip(puzzles).collect())
}

fn goal_of(puzzle: &Puzzle, variant: Variant) -> Goal {
    let solution = variant.write_all(puzzle.solution.clone());
    match puzzle.category {
        Category::Win(moves) => Goal::Five {
            within: moves as u8,
            line: solution,
        },
        Category::Block | Category::Defend => Goal::Answer { answers: solution },
    }
}
