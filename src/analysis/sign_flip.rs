//! The sign-flip test: if nothing changed, each difference was as likely to have the other sign.

use statrs::distribution::{Binomial, DiscreteCDF};

use crate::base::{Rng, Seed};

/// Up to this many differences, every pattern of signs is counted.
const ENUMERATED: usize = 24;
pub const DRAWS: usize = 9_999;

/// One-sided p-values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tails {
    /// The chance of a sum this low or lower.
    pub fall: f64,
    /// The chance of a sum this high or higher.
    pub rise: f64,
}

impl Tails {
    /// From sums drawn as if nothing had changed. Sums within `tie` are equal, and `squares` adds
    /// up the squares of half of each case's range.
    pub fn of_draws(sums: &[f64], observed: f64, tie: f64, squares: f64) -> Self {
        let tail = |sign: f64| {
            let limit = sign * observed + tie;
            let as_far = sums.iter().filter(|&&drawn| sign * drawn <= limit).count();
            let drawn = (as_far + 1) as f64 / (DRAWS + 1) as f64;
            // Two standard errors more, so that the luck of the draws makes no verdict.
            let cautious = drawn + 2.0 * (drawn * (1.0 - drawn) / DRAWS as f64).sqrt();
            // Hoeffding's bound holds for certain, and goes below what the draws can resolve.
            let bound = (-limit.min(0.0).powi(2) / (2.0 * squares)).exp();
            bound.min(cautious)
        };
        Self {
            fall: tail(1.0),
            rise: tail(-1.0),
        }
    }
}

/// Tests differences, none of which is zero. Their order does not matter.
pub fn test(differences: &[f64]) -> Tails {
    let mut sizes: Vec<f64> = differences.iter().map(|each| each.abs()).collect();
    sizes.sort_by(f64::total_cmp);
    let tie = sizes.iter().sum::<f64>() * 1e-10;
    let sum: f64 = differences.iter().sum();
    if sizes.len() <= ENUMERATED {
        let (left, right) = sizes.split_at(sizes.len() / 2);
        let (left, mut right) = (signed_sums(left), signed_sums(right));
        right.sort_by(f64::total_cmp);
        let at_most = |limit: f64| {
            let partners = |first: &f64| right.partition_point(|second| first + second <= limit);
            left.iter().map(partners).sum::<usize>() as f64 / (left.len() * right.len()) as f64
        };
        return Tails {
            fall: at_most(sum + tie),
            rise: at_most(-sum + tie),
        };
    }
    if let Some(tails) = coin_tosses(differences, &sizes) {
        return tails;
    }
    let squares = sizes.iter().map(|size| size * size).sum();
    let sums = drawn_sums(&sizes);
    Tails::of_draws(&sums, sum, tie, squares)
}

/// Seeded by the values. With one seed for all, every row of a gate would err in the same direction.
pub fn rng_for<'a>(values: impl IntoIterator<Item = &'a f64>) -> Rng {
    let mix = |seed: u64, value: &f64| {
        (seed.rotate_left(7)).wrapping_add((*value as f32).to_bits().into())
    };
    Seed::new(values.into_iter().fold(0, mix)).rng()
}

/// The fewest changed cases that can reach a p-value of `level`, if the test can arrange each in
/// this many ways. A sign has two.
pub fn fewest_cases(level: f64, arrangements: f64) -> usize {
    (-level.log2() / arrangements.log2()).ceil().max(1.0) as usize
}

/// Differences of one size, as pass and fail give, have an exact answer however many they are.
fn coin_tosses(differences: &[f64], sorted_sizes: &[f64]) -> Option<Tails> {
    if sorted_sizes.first() != sorted_sizes.last() || differences.len() > 10_000 {
        return None;
    }
    let tosses = differences.len() as u64;
    let rises = differences.iter().filter(|&&each| each > 0.0).count() as u64;
    let heads = Binomial::new(0.5, tosses).ok()?;
    Some(Tails {
        fall: heads.cdf(rises),
        rise: heads.cdf(tosses - rises),
    })
}

/// The sum under every pattern of signs.
fn signed_sums(sizes: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0];
    for size in sizes {
        for index in 0..sums.len() {
            sums.push(sums[index] + size);
            sums[index] -= size;
        }
    }
    sums
}

/// Sums under random signs. One random byte signs eight differences at once.
fn drawn_sums(sizes: &[f64]) -> Vec<f64> {
    let mut rng = rng_for(sizes);
    let mut sums = vec![0.0; DRAWS];
    for eight in sizes.chunks(8) {
        let table = signed_sums(eight);
        let mask = table.len() - 1;
        for sums in sums.chunks_mut(8) {
            let mut bits = rng.next_u64();
            for sum in sums {
                *sum += table[bits as usize & mask];
                bits >>= 8;
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_differences_are_counted_exactly() {
        assert_eq!(
            test(&[]),
            Tails {
                fall: 1.0,
                rise: 1.0
            }
        );
        assert_eq!(test(&[-100.0; 5]).fall, 1.0 / 32.0);
        // Of the eight sums of ±0.1 ±0.2 ±0.3, two are 0 but for rounding.
        assert_eq!(
            test(&[0.1, 0.2, -0.3]),
            Tails {
                fall: 0.625,
                rise: 0.625
            }
        );
        assert_eq!([0.05, 0.05 / 3.0].map(|it| fewest_cases(it, 2.0)), [5, 6]);
        assert_eq!(fewest_cases(0.05, 5.0), 2);
    }

    #[test]
    fn drawing_is_a_little_more_cautious_than_the_exact_answer() {
        let mut differences = [vec![-1.0; 20], vec![1.0; 10]].concat();
        let exact = test(&differences);
        assert!((exact.fall - 0.049_368_57).abs() < 1e-7, "{exact:?}");
        differences[0] -= 1e-12;
        let drawn = test(&differences);
        assert!(
            (0.0..0.01).contains(&(drawn.fall - exact.fall)),
            "{drawn:?}"
        );
        assert!(
            (0.0..0.01).contains(&(drawn.rise - exact.rise)),
            "{drawn:?}"
        );
    }

    #[test]
    fn a_plain_fall_gets_a_p_below_the_resolution_of_the_draws() {
        let differences: Vec<f64> = (1..=100).map(|size| -f64::from(size)).collect();
        assert!(test(&differences).fall < 1e-12);
    }
}
