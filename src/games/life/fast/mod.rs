//! Bit-parallel simulation: a board in one word, many such boards at once, or a grid of words.

mod cycle;
mod grid;
mod lanes;
mod logic;
mod vectors;
mod word;

#[cfg(test)]
mod tests;

use cycle::Dynamics;
pub use cycle::Repeat;
use grid::Grid;
use logic::{AnyRule, Conway};
pub use vectors::Vectors;
use word::{AnyWord, DefaultWord, Shape};

use super::{Board, Rule, Settings};

/// Runs `$work` with `$step` bound to the quickest stepper for one-word boards.
macro_rules! with_word_stepper {
    ($settings:expr, |$step:ident| $work:expr) => {
        if DefaultWord::fits($settings) {
            let $step = DefaultWord;
            $work
        } else if $settings.rule == Rule::CONWAY {
            let $step = AnyWord(Shape::of($settings), Conway);
            $work
        } else {
            let $step = AnyWord(Shape::of($settings), AnyRule::of($settings.rule));
            $work
        }
    };
}

/// The first repeat of the board with these bits, if it comes within `max_steps`.
pub fn first_repeat(bits: &[u64], settings: &Settings, vectors: Vectors) -> Option<Repeat> {
    let max_steps = settings.max_steps;
    if let [word] = bits {
        return with_word_stepper!(settings, |step| vectors.run(
            #[inline(always)]
            || cycle::first_repeat(&mut { step }, word, max_steps)
        ));
    }
    let mut grid = Grid::new(settings);
    let start = grid.load(bits);
    vectors.run(
        #[inline(always)]
        || cycle::first_repeat(&mut grid, &start, max_steps),
    )
}

/// [`first_repeat`] for many boards, whose bits stand one after another.
pub fn first_repeats(boards: &[u64], settings: &Settings, vectors: Vectors) -> Vec<Option<Repeat>> {
    if settings.words() > 1 {
        let boards = boards.chunks(settings.words());
        return (boards.map(|bits| first_repeat(bits, settings, vectors))).collect();
    }
    let mut repeats = vec![None; boards.len()];
    for (boards, repeats) in (boards.chunks(lanes::BATCH)).zip(repeats.chunks_mut(lanes::BATCH)) {
        with_word_stepper!(settings, |step| vectors.run(
            #[inline(always)]
            || lanes::first_repeats(&step, boards, settings.max_steps, repeats)
        ));
    }
    repeats
}

/// The board after so many steps.
pub fn generation(board: &Board, settings: &Settings, steps: u32) -> Board {
    let mut grid = Grid::new(settings);
    let mut state = grid.load(board.bits());
    let mut next = state.clone();
    for _ in 0..steps {
        grid.advance(&state, &mut next);
        std::mem::swap(&mut state, &mut next);
    }
    grid.board(&state)
}

/// The board and all that follow it, without end.
pub fn generations(board: &Board, settings: &Settings) -> impl Iterator<Item = Board> + use<> {
    let mut grid = Grid::new(settings);
    let mut state = grid.load(board.bits());
    let mut next = state.clone();
    std::iter::repeat_with(move || {
        let board = grid.board(&state);
        grid.advance(&state, &mut next);
        std::mem::swap(&mut state, &mut next);
        board
    })
}
