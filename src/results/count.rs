//! The limit on counts of episodes. A saved file is not trusted, and its counts decide how much
//! memory a comparison takes, so one that no run can reach is refused as the file is read.

use serde::de::{Deserialize, Deserializer, Error};

/// The most episodes in one run, and so the most rounds or cases in one task.
pub const MAX_EPISODES: u32 = 10_000_000;

pub fn of_episodes<'de, D: Deserializer<'de>, T: TryFrom<u64>>(count: D) -> Result<T, D::Error> {
    let count = u64::deserialize(count)?;
    let within = T::try_from(count)
        .ok()
        .filter(|_| count <= MAX_EPISODES.into());
    within.ok_or_else(|| {
        Error::custom(format!(
            "{count} is more than the limit of {MAX_EPISODES} episodes"
        ))
    })
}
