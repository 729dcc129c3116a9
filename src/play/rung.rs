//! How a rung of a ladder plays: as one of its game's levels, with some of its moves random.

use crate::base::{InputError, Seed};

/// The level that plays any legal move. Every game has it.
pub const RANDOM: &str = "random";

/// A level, and how often a random move takes the place of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WeakenedLevel<'a> {
    pub level: &'a str,
    random_percent: usize,
}

impl<'a> WeakenedLevel<'a> {
    /// Reads a rung's name: `hard`, or `hard+20%random`.
    pub fn read(name: &'a str) -> Result<Self, InputError> {
        let (level, percent) = name.split_once('+').unwrap_or((name, "0%random"));
        let percent = percent
            .strip_suffix("%random")
            .and_then(|it| it.parse().ok());
        let random_percent = percent.filter(|it| *it <= 100).ok_or_else(|| {
            InputError::new(format!("`{name}` is not the name of a rung"))
                .help("write LEVEL or LEVEL+N%random, with N from 0 to 100")
        })?;
        Ok(Self {
            level,
            random_percent,
        })
    }

    /// Whether the move with this seed is a random one.
    pub fn moves_at_random(self, seed: Seed) -> bool {
        self.level == RANDOM || seed.with("weakened").rng().below(100) < self.random_percent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_the_share_of_random_moves() {
        let random_moves = |name| {
            let rung = WeakenedLevel::read(name).unwrap();
            (0..1000)
                .filter(|n| rung.moves_at_random(Seed::new(*n)))
                .count()
        };
        assert_eq!(["hard", "random"].map(random_moves), [0, 1000]);
        assert!((160..240).contains(&random_moves("hard+20%random")));
        for name in ["hard+", "hard+20", "hard+101%random", "hard+-1%random"] {
            assert!(WeakenedLevel::read(name).is_err(), "{name}");
        }
    }
}
