use super::simulation::{Solver, horizon_of, mates};
use super::*;
use crate::analysis::waves::{picks, wrong_pick};
use crate::base::Seed;

/// A player that solves every puzzle up to this depth, and no deeper one.
fn exact(depth: f64) -> Solver {
    Solver {
        half_solved_at: depth + 0.5,
        slope: 100.0,
    }
}

fn played(solver: Solver, task: &TaskRecord, count: u32) -> Vec<Tally> {
    solver.play_picked(task, count, &mut Seed::new(1).rng())
}

/// Ranges of 100 from 800 to 2399, with this many puzzles in each.
fn rated(puzzles: usize) -> TaskRecord {
    let level = |lowest: u16| Level {
        name: lowest.to_string(),
        difficulty: Difficulty::Rating(lowest + 50),
        puzzles,
    };
    TaskRecord {
        levels: (800..2400).step_by(100).map(level).collect(),
        ..TaskRecord::default()
    }
}

#[test]
fn a_player_that_sees_just_so_far_is_placed_before_the_next_depth() {
    let task = mates();
    for depth in [1.0, 3.0, 6.0] {
        let found = horizon_of(&task, &played(exact(depth), &task, 24));
        assert!(
            (found.value - depth - 0.5).abs() < 0.2,
            "{depth}: {found:?}"
        );
    }
}

#[test]
fn solving_nothing_or_everything_gives_a_finite_horizon_past_the_levels() {
    let task = mates();
    let none = horizon_of(&task, &played(exact(0.0), &task, 24));
    let all = horizon_of(&task, &played(exact(7.0), &task, 24));
    assert!(
        none.interval[0] >= 0.0 && none.interval[1] < 1.0,
        "{none:?}"
    );
    assert!(all.interval[0] > 7.0 && all.interval[1] <= 9.0, "{all:?}");
}

#[test]
fn a_row_has_its_share_at_each_level_beside_the_curve() {
    let task = mates();
    let mut row = Row::default();
    fill(&task, &played(exact(3.0), &task, 24), &mut row);
    assert_eq!(row.levels.iter().map(|it| it.puzzles).sum::<u32>(), 24);
    for result in &row.levels {
        let is_within_reach = result.level.as_str() <= "mate-3";
        assert_eq!(result.solved, u32::from(is_within_reach) * result.puzzles);
        assert_eq!(result.fitted > 0.5, is_within_reach, "{result:?}");
    }
}

#[test]
fn a_wave_ignores_its_own_puzzles_and_the_order_of_earlier_ones() {
    let task = mates();
    let mut puzzles = played(exact(4.0), &task, 16);
    let of_earlier = picks(&task, &(8..12), &puzzles[..8]);
    puzzles.reverse();
    assert_eq!(picks(&task, &(8..12), &puzzles), of_earlier);
}

#[test]
fn a_puzzle_of_another_level_than_was_picked_is_found() {
    let task = mates();
    let mut puzzles = played(exact(4.0), &task, 12);
    assert_eq!(wrong_pick(&task, &puzzles), None);
    puzzles[9].categories = vec!["mate-1".to_owned()];
    let problem = wrong_pick(&task, &puzzles).unwrap();
    assert!(
        problem.contains("the case 9 was played in its place"),
        "{problem}"
    );
}

#[test]
fn rated_puzzles_close_in_on_the_player() {
    let task = rated(100);
    let solver = Solver {
        half_solved_at: 2000.0,
        slope: ELO_SLOPE,
    };
    let last = played(solver, &task, 40).pop().unwrap();
    let rating = task.levels[level_of(&task.levels, &last).unwrap()]
        .difficulty
        .value();
    assert!((rating - 2000.0).abs() <= 200.0, "{rating}");
}

#[test]
fn a_level_that_runs_out_gives_way_to_the_nearest_and_no_puzzle_comes_twice() {
    let task = rated(1);
    let puzzles = played(exact(0.0), &task, 20);
    let mut levels: Vec<_> = puzzles
        .iter()
        .map(|it| level_of(&task.levels, it))
        .collect();
    levels.sort();
    assert_eq!(levels, Vec::from_iter((0..16).map(Some)));
}
