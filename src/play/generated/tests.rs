use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::store::MAX_KEPT;
use super::{Generator, PuzzleList, Wanted};
use crate::base::{InputError, Seed, Workspace};
use crate::play::{Case, Cases, Context, TaskKeys};
use crate::results::TaskRecord;

/// Its puzzles say what was wanted. It counts them.
#[derive(Clone, Default)]
struct Counting(Arc<AtomicUsize>);

impl Counting {
    fn made(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    fn cases(&self, positions: Value, seed: u64) -> Result<Cases, InputError> {
        let keys = TaskKeys {
            positions: Some(positions),
            ..TaskKeys::default()
        };
        let context = Context {
            seed: Seed::new(seed).with("game"),
            workspace: &Workspace::current(),
            rounds: None,
            limit: None,
            split: None,
        };
        Cases::generated(&keys, keys.positions(context)?, context, self.clone())
    }
}

impl Generator for Counting {
    fn set(&self) -> &str {
        "sums"
    }

    fn category(&self) -> &str {
        "sum"
    }

    fn deepest(&self) -> u32 {
        3
    }

    fn recipe(&self) -> String {
        "sums 1".to_owned()
    }

    fn make(&self, wanted: Wanted) -> Case {
        self.0.fetch_add(1, Ordering::Relaxed);
        Case::new(String::new(), format!("{wanted:?}"), Vec::new())
    }
}

fn cases(positions: Value, seed: u64) -> Cases {
    Counting::default().cases(positions, seed).unwrap()
}

fn ids(cases: &Cases) -> Vec<String> {
    (0..cases.len()).map(|at| cases.outline(at).id).collect()
}

#[test]
fn the_largest_sample_is_described_with_no_puzzle_made() {
    let generator = Counting::default();
    let count = 10_000_000;
    let cases = generator.cases(json!({"sample": count}), 1).unwrap();
    let last = cases.outline(count - 1);
    assert_eq!(cases.index_of(&last.id, count), Some(count - 1));
    assert_eq!(cases.index_of(&last.id, count - 1), None);
    assert_eq!(cases.episodes(count), count as u64);
    assert_ne!(cases.hash(count), cases.hash(count - 1));
    let estimates = cases.move_estimates(count, |_| unreachable!());
    let episodes: Vec<_> = estimates.map(|(moves, of)| (moves.most, of)).collect();
    assert_eq!(episodes, [(1, 3_333_334), (2, 3_333_333), (3, 3_333_333)]);
    assert_eq!(generator.made(), 0);
}

#[test]
fn an_id_makes_its_puzzle_again_under_any_seed() {
    let drawn = cases(json!({"split": "test"}), 1);
    let puzzle = drawn.get(7);
    assert_eq!(puzzle.id, drawn.outline(7).id);
    assert_eq!(puzzle.rounds, drawn.outline(7).rounds);
    assert!(puzzle.start.contains("depth: 2, half: Test"));
    let typed = format!(" {} ", puzzle.id.to_uppercase());
    let listed = cases(json!({"ids": [typed, puzzle.id]}), 2);
    assert_eq!((listed.len(), listed.get(0)), (1, puzzle));
    assert_ne!(
        cases(json!({}), 2).get(7).start,
        cases(json!({}), 1).get(7).start
    );
}

#[test]
fn the_halves_share_out_the_set_and_each_has_both_colours() {
    let whole = ids(&cases(json!({"sample": 24}), 1));
    let mut halves = Vec::new();
    for half in ["dev", "test"] {
        let cases = cases(json!({"sample": 12, "split": half}), 1);
        let colors = [0, 3].map(|index| cases.outline(index).rounds[0].color);
        assert_ne!(colors[0], colors[1]);
        halves.extend(ids(&cases));
        let found = whole.iter().filter_map(|id| cases.index_of(id, 12));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(0..12));
    }
    assert_eq!(
        HashSet::<&String>::from_iter(&halves),
        HashSet::from_iter(&whole)
    );
}

#[test]
fn the_hash_follows_the_puzzles_and_not_the_sample_that_they_begin() {
    let hash = |positions, seed| cases(positions, seed).hash(9);
    assert_eq!(
        hash(json!({"sample": 9}), 1),
        hash(json!({"sample": 90}), 1)
    );
    let hashes = HashSet::from([
        hash(json!({}), 1),
        hash(json!({}), 2),
        hash(json!({"split": "dev"}), 1),
        hash(json!({"split": "test"}), 1),
        hash(json!({"categories": ["sum-1", "sum-2"]}), 1),
    ]);
    assert_eq!(hashes.len(), 5);
}

#[test]
fn a_record_gives_the_list_again() {
    let cases = cases(json!({"categories": ["SUM-3", "sum-1"], "split": "dev"}), 5);
    let task = TaskRecord {
        game: "game".to_owned(),
        generated: true,
        selection: cases.selection().clone(),
        cases: cases.len(),
        ..TaskRecord::default()
    };
    let list = PuzzleList::recorded(&task, 5).unwrap();
    let names = (0..list.len()).map(|index| list.name(list.get(index)));
    assert_eq!(Vec::from_iter(names), ids(&cases));
}

#[test]
fn a_mistaken_selection_is_refused() {
    let refused = [
        (json!({"categories": ["sum-4"]}), "unknown category `sum-4`"),
        (json!({"ids": ["sum-4-0000000a-1"]}), "unknown position"),
        (json!({"ids": ["sum-1-000000a-1"]}), "unknown position"),
        (json!({"ids": ["sum-1-0000000a-0"]}), "unknown position"),
        (
            json!({"ids": ["sum-1-0000000a-1"], "split": "test"}),
            "too few",
        ),
        (
            json!({"ids": ["sum-1-0000000a-1"], "categories": ["sum-2"]}),
            "none of these",
        ),
        (json!({"rating": [1, 2]}), "made from the seed"),
    ];
    for (positions, cause) in refused {
        let error = Counting::default().cases(positions, 1).err().unwrap();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn rows_share_one_making_and_nothing_past_the_sample_is_made() {
    let generator = Counting::default();
    let cases = generator.cases(json!({"sample": 20}), 1).unwrap();
    for index in 0..20 {
        let (one, other) = tokio::join!(cases.fetch(index), cases.fetch(index));
        assert_eq!(one.unwrap(), other.unwrap());
    }
    assert_eq!(generator.made(), 20);
}

#[test]
fn only_the_latest_puzzles_are_kept() {
    let generator = Counting::default();
    let cases = generator.cases(json!({"sample": 2 * MAX_KEPT}), 1).unwrap();
    for index in (0..=MAX_KEPT).chain([1, 0]) {
        cases.get(index);
    }
    assert_eq!(generator.made(), MAX_KEPT + 2);
}
