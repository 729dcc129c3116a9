//! The moves of controls, built-in opponents and rungs. `seed` is that of the task.

use crate::base::{Fault, Seed};
use crate::play::{Game, RANDOM, Referee, Seat, WeakenedLevel};

/// A rung is named in full here, as in `hard+20%random`.
pub async fn built_in_move(
    game: &dyn Game,
    seed: Seed,
    mut seat: Seat<'_>,
    referee: &Referee,
) -> Result<String, Fault> {
    let move_seed = move_seed(seed, referee);
    let mut is_random = seat == Seat::Control(RANDOM);
    if let Seat::Rung(name) = seat {
        let rung = WeakenedLevel::read(name).map_err(|error| Fault(error.to_string()))?;
        is_random = rung.moves_at_random(move_seed);
        seat = Seat::Rung(rung.level);
    }
    if is_random {
        return random_move(seed, referee);
    }
    let (case, state) = (referee.case(), referee.state());
    game.choose(seat, case, state, move_seed).await
}

pub fn random_move(seed: Seed, referee: &Referee) -> Result<String, Fault> {
    let mut rng = move_seed(seed, referee).rng();
    let chosen = referee.state().random_move(&mut rng);
    chosen.ok_or_else(|| Fault::new("`random` cannot play on, since the game lists no move"))
}

/// Each move has a seed of its own, so nothing depends on the player or on what ran before.
fn move_seed(seed: Seed, referee: &Referee) -> Seed {
    seed.with(&referee.case().id)
        .numbered(referee.round().number.into())
        .numbered(referee.turns().len() as u64)
}
