//! The order in which a task's cases are played when a row may stop early.

use crate::base::Seed;

/// The indices of a task's cases, in the order of one pass over them. Every case is played once
/// before any is played again.
pub fn order_of_pass(order_seed: u64, task: &str, cases: usize, pass: u32) -> Vec<u32> {
    let seed = Seed::new(order_seed).with(task).numbered(pass.into());
    let mut order: Vec<u32> = (0..cases as u32).collect();
    seed.rng().shuffle(&mut order);
    order
}
