use super::simulation::{Solver, horizon_of, mates};
use super::*;
use crate::analysis::waves::wrong_pick;
use crate::base::Seed;

/// A player that solves every puzzle up to this depth, and no deeper one.
fn exact(depth: f64) -> Solver {
    Solver {
        half_solved_at: depth + 0.5,
        slope: 100.0,
    }
}

fn played(solver: Solver, task: &TaskRecord) -> Vec<Tally> {
    solver.play_picked(task, &mut Seed::new(1).rng())
}

/// Ranges of 100 from 800 to 2399, with this many puzzles in each.
fn rated(puzzles: usize, cases: usize) -> TaskRecord {
    let level = |lowest: u16| Level {
        name: lowest.to_string(),
        difficulty: Difficulty::Rating(lowest + 50),
        puzzles,
    };
    TaskRecord {
        levels: (800..2400).step_by(100).map(level).collect(),
        cases,
        ..TaskRecord::default()
    }
}

#[test]
fn a_player_that_sees_just_so_far_is_placed_before_the_next_depth() {
    let task = mates(24);
    for depth in [1.0, 3.0, 6.0] {
        let found = horizon_of(&task, &played(exact(depth), &task));
        assert!(
            (found.value - depth - 0.5).abs() < 0.2,
            "{depth}: {found:?}"
        );
    }
}

#[test]
fn solving_nothing_or_everything_gives_a_finite_horizon_past_the_levels() {
    let task = mates(24);
    let none = horizon_of(&task, &played(exact(0.0), &task));
    let all = horizon_of(&task, &played(exact(7.0), &task));
    assert!(
        none.interval[0] >= 0.0 && none.interval[1] < 1.0,
        "{none:?}"
    );
    assert!(all.interval[0] > 7.0 && all.interval[1] <= 9.0, "{all:?}");
}

#[test]
fn a_row_has_its_share_at_each_level_beside_the_curve() {
    let task = mates(24);
    let mut row = Row::default();
    fill(&task, &played(exact(3.0), &task), &mut row);
    assert_eq!(row.levels.iter().map(|it| it.puzzles).sum::<u32>(), 24);
    for result in &row.levels {
        let is_within_reach = result.level.as_str() <= "mate-3";
        assert_eq!(result.solved, u32::from(is_within_reach) * result.puzzles);
        assert_eq!(result.fitted > 0.5, is_within_reach, "{result:?}");
    }
}

#[test]
fn a_shorter_task_plays_the_first_puzzles_of_a_longer_one() {
    let indices = |cases: usize| -> Vec<u32> {
        let puzzles = played(exact(4.0), &mates(cases));
        puzzles.iter().map(|puzzle| puzzle.case_index).collect()
    };
    assert_eq!(indices(6), indices(14)[..6]);
}

#[test]
fn a_puzzle_that_the_results_did_not_pick_is_found() {
    let task = mates(12);
    let mut puzzles = played(exact(4.0), &task);
    puzzles.reverse();
    assert_eq!(wrong_pick(&task, &puzzles), None);
    // A row may stop inside a wave, but cannot go on without all of it.
    assert_eq!(wrong_pick(&task, &puzzles[2..]), None);
    assert!(wrong_pick(&task, &puzzles[..11]).is_some());
    puzzles[0].case_index += 7 * 5;
    let problem = wrong_pick(&task, &puzzles).unwrap();
    assert!(problem.contains("do not pick it"), "{problem}");
}

#[test]
fn levels_of_any_sizes_number_their_puzzles_without_a_gap() {
    let mut levels = mates(2).levels[..3].to_vec();
    levels[1].puzzles = 1;
    levels[2].puzzles = 3;
    let order = [(0, 0), (1, 0), (2, 0), (0, 1), (2, 1), (2, 2)];
    let indices = order.map(|(level, place)| Level::case_index(&levels, level, place));
    assert_eq!(indices, [0, 1, 2, 3, 4, 5]);
}

#[test]
fn rated_puzzles_close_in_on_the_player() {
    let task = rated(40, 40);
    let solver = Solver {
        half_solved_at: 2000.0,
        slope: ELO_SLOPE,
    };
    let last = played(solver, &task).pop().unwrap();
    let rating = task.levels[level_of(&task.levels, &last).unwrap()]
        .difficulty
        .value();
    assert!((rating - 2000.0).abs() <= 200.0, "{rating}");
}

#[test]
fn a_level_that_runs_out_gives_way_to_the_nearest_and_no_puzzle_comes_twice() {
    let task = rated(1, 16);
    let puzzles = played(exact(0.0), &task);
    let mut levels: Vec<_> = puzzles
        .iter()
        .map(|it| level_of(&task.levels, it))
        .collect();
    levels.sort();
    assert_eq!(levels, Vec::from_iter((0..16).map(Some)));
}
