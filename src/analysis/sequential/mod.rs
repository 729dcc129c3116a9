//! Tests that stay valid when they are looked at after every play, so that a run can stop as soon
//! as it knows. `docs/reference/statistics.md` gives the method.

mod bet;
mod bound;
mod evidence;
mod finding;
mod monitor;
mod order;
mod race;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

pub(super) use evidence::{DropBets, Pool};
pub(crate) use finding::{BaseValues, episode_values, judge, play_values};
pub(crate) use monitor::{Admission, Monitor, RowProgress};
pub(crate) use order::order_of_pass;
