//! The permutation test, for rows with different numbers of plays of a case: if nothing changed,
//! any of a case's plays were as likely to be the new ones.

use statrs::function::factorial::binomial;

use super::sign_flip::{self, DRAWS, Tails};

/// The plays of one case, before and now.
pub struct Plays {
    pub base: Vec<f64>,
    pub new: Vec<f64>,
    pub weight: f64,
}

/// In how many ways a test can arrange one case with this many plays on each side.
pub fn arrangements(base: usize, new: usize) -> f64 {
    if base == new || base.min(new) == 0 {
        2.0
    } else {
        binomial((base + new) as u64, new as u64)
    }
}

/// Tests the weighted sum of the cases' differences.
pub fn test(cases: &[Plays]) -> Tails {
    let mut sums = vec![0.0; DRAWS];
    let mut rng = sign_flip::rng_for(cases.iter().flat_map(|case| &case.new));
    let (mut observed, mut squares, mut size) = (0.0, 0.0, 0.0);
    for Plays { base, new, weight } in cases {
        // A case's difference is the sum of these terms over the side that has fewer plays.
        let (fewer, sign) = if new.len() <= base.len() {
            (new, 1.0)
        } else {
            (base, -1.0)
        };
        let scale = sign * weight * (1.0 / base.len() as f64 + 1.0 / new.len() as f64);
        let mean = base.iter().chain(new).sum::<f64>() / (base.len() + new.len()) as f64;
        let term = |value: &f64| (value - mean) * scale;
        let mut terms: Vec<f64> = base.iter().chain(new).map(term).collect();
        terms.sort_by(f64::total_cmp);
        let extremes = terms.iter().rev().zip(&terms).take(fewer.len());
        let range: f64 = extremes.map(|(high, low)| high - low).sum();
        if range < 1e-9 {
            continue;
        }
        observed += fewer.iter().map(term).sum::<f64>();
        squares += range * range / 4.0;
        size += range;
        for sum in &mut sums {
            for place in 0..fewer.len() {
                let drawn = place + rng.below(terms.len() - place);
                terms.swap(place, drawn);
                *sum += terms[place];
            }
        }
    }
    Tails::of_draws(&sums, observed, size * 1e-10, squares)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_draws_are_a_little_more_cautious_than_the_exact_answer() {
        // One failure among five plays is the new one with a chance of 1 in 5.
        let cases = |base: &[f64], new: &[f64]| {
            [(); 2].map(|()| Plays {
                base: base.to_vec(),
                new: new.to_vec(),
                weight: 1.0,
            })
        };
        let fell = test(&cases(&[100.0; 4], &[0.0]));
        assert!(
            (0.04..0.05).contains(&fell.fall) && fell.rise == 1.0,
            "{fell:?}"
        );
        let rose = test(&cases(&[0.0], &[100.0; 4]));
        assert!(
            (0.04..0.05).contains(&rose.rise) && rose.fall == 1.0,
            "{rose:?}"
        );
        let constant = test(&cases(&[70.0; 4], &[70.0]));
        assert_eq!((constant.fall, constant.rise), (1.0, 1.0));
    }
}
