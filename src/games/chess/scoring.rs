//! The arithmetic of chess scores: a move's loss, quality and accuracy, and a row's CBI and rating.

use crate::play::{Posterior, Prior, Strength};

/// Scores are centipawns for the side to move. Mate in n moves is `MATE - n`, and being mated in
/// n is the negative of that.
pub const MATE: i32 = 100_000;
/// Scores beyond this are mates.
pub const MAX_CENTIPAWNS: i32 = 90_000;
/// The cap of the metric `centipawn_loss`.
pub const LOSS_CAP: i32 = 1000;
/// The centipawn loss from which a move is a mistake, and not just an inaccuracy.
pub const MISTAKE: i32 = 100;

/// The moves to mate, negative for the side that is mated.
pub fn mate_in(score: i32) -> Option<i32> {
    (score.abs() > MAX_CENTIPAWNS).then(|| score.signum() * (MATE - score.abs()))
}

/// `+0.35`, `#3`, `#-2`.
pub fn display(score: i32) -> String {
    match mate_in(score) {
        Some(moves) => format!("#{moves}"),
        None => format!("{:+.2}", f64::from(score) / 100.0),
    }
}

pub fn loss(best: i32, played: i32) -> i32 {
    best.saturating_sub(played).max(0)
}

/// A move's score, from 100 for no loss to 0 for 600 centipawns or more.
pub fn quality(loss: i32) -> f64 {
    rounded(100.0 * (1.0 - (f64::from(loss.clamp(0, 600)) / 600.0).powf(0.75)))
}

/// Lichess's move accuracy, from 0 to 100.
pub fn accuracy(best: i32, played: i32) -> f64 {
    let win_percent =
        |score: i32| 100.0 / (1.0 + (-0.003_682_08 * f64::from(score.clamp(-1000, 1000))).exp());
    let lost = win_percent(best) - win_percent(played);
    if lost <= 0.0 {
        return 100.0;
    }
    rounded((103.1668 * (-0.04354 * lost).exp() - 2.1669).clamp(0.0, 100.0))
}

/// LLMCheesBench's index, up to 1,000, from the categories' scores (0 to 100), the share of
/// positions that got a legal move, and the share that got the top move.
pub fn cbi(category_scores: &[f64], legal_share: f64, top_move_share: f64) -> f64 {
    let count = category_scores.len() as f64;
    let fractions = || (category_scores.iter()).map(|score| (score / 100.0).max(0.01));
    let arithmetic = fractions().sum::<f64>() / count;
    let geometric = (fractions().map(f64::ln).sum::<f64>() / count).exp();
    rounded(600.0 * arithmetic + 250.0 * geometric + 100.0 * legal_share + 50.0 * top_move_share)
}

/// The Elo rating that explains some puzzles, each given as its rating and the share of its rounds
/// that were solved. A wide prior keeps it finite when all or none are solved.
pub fn puzzle_rating(puzzles: impl IntoIterator<Item = (u32, f64)>) -> Option<Strength> {
    let results = (puzzles.into_iter()).map(|(rating, solved)| (rating.into(), solved));
    let mut results = results.peekable();
    results.peek()?;
    Some(Posterior::new(Prior::PUZZLE_RATING, results).strength())
}

/// Drops the last bits, in which the machines' `powf` and `exp` differ.
fn rounded(value: f64) -> f64 {
    (value * 1e9).round() / 1e9
}
