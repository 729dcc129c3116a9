//! Checks a saved ladder row's rungs against its games.

use crate::analysis::ladder::{rungs_of_wave, waves};
use crate::play::Tally;
use crate::results::Rung;

/// Names the first of a row's games whose opponent the ladder would not have picked. They come
/// sorted by case.
pub fn wrong_rung(rungs: &[Rung], games: &[Tally]) -> Option<String> {
    // A wave begins after the earlier ones, so a case past this one is out of turn.
    let last = games.last()?.case_index.min(games.len() as u32);
    let mut rest = games;
    for wave in waves().take_while(|wave| wave.start <= last) {
        let picked = rungs_of_wave(rungs, &wave, games);
        let own;
        (own, rest) = rest.split_at(rest.partition_point(|game| game.case_index < wave.end));
        for game in own {
            let rung = &picked.get((game.case_index - wave.start) as usize)?.name;
            if game.opponent.as_deref() != Some(rung) {
                let case = &game.case;
                return Some(format!(
                    "the ladder picks {rung} for the case {case}, and another opponent played it"
                ));
            }
        }
    }
    let early = rest.first()?;
    Some(format!(
        "the case {} was played before the waves that pick its opponent",
        early.case
    ))
}
