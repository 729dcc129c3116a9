//! Follows the rule with made-up players, whose true skill is known.

use std::collections::HashSet;

use statrs::distribution::{ContinuousCDF, Normal};

use super::rule::{self, Funds, Rule, Scored, Step};
use super::sizing::{self, Outline, Prices};
use crate::base::{Rng, Seed};
use crate::results::{Ending, Gate, Generation};
use crate::run::Amount;

const REQUEST: Amount = Amount {
    requests: 1.0,
    tokens: 0.0,
    usd: 0.0,
};
const PRICES: Prices = Prices {
    play: REQUEST,
    reply: REQUEST,
};
const RULE: Rule = Rule {
    own_prompts: 1,
    has_writer: true,
    dev_cases: 5000,
    rungs: 0,
};

struct Simulated {
    generations: Vec<Generation>,
    /// Of each candidate, in logits.
    skills: Vec<f64>,
    requests: usize,
    ending: Ending,
}

fn normal(rng: &mut Rng, mean: f64, deviation: f64) -> f64 {
    let share = rng.unit().max(1e-12);
    mean + deviation * Normal::standard().inverse_cdf(share)
}

/// Cases are passed or failed. `child` gives a new candidate's skill from its parent's, or `None`
/// for a reply that is refused.
fn simulate(
    rule: Rule,
    budget: usize,
    mut skills: Vec<f64>,
    rng: &mut Rng,
    child: impl Fn(f64, &mut Rng) -> Option<f64>,
) -> Simulated {
    let (mut generations, mut requests) = (Vec::new(), 0);
    loop {
        let funds = Funds {
            spare: REQUEST * (budget as f64 - requests as f64),
            play: REQUEST,
            reply: REQUEST,
        };
        match rule.next_step(&mut generations, &funds, true) {
            Step::Write { parent, replies } => {
                let first = skills.len();
                let of_parent = skills[parent];
                skills.extend((0..replies).filter_map(|_| child(of_parent, rng)));
                rule::enter(&mut generations, &Vec::from_iter(first..skills.len()));
                requests += replies;
            }
            Step::Play(stage) => {
                let mut scores = vec![0.0; stage.candidates.len()];
                for _ in 0..stage.cases {
                    let difficulty = normal(rng, 0.0, 2.0);
                    for (score, &id) in scores.iter_mut().zip(&stage.candidates) {
                        let passes = rng.unit() < 1.0 / (1.0 + (difficulty - skills[id]).exp());
                        *score += 100.0 * f64::from(passes) / stage.cases as f64;
                    }
                }
                requests += scores.len() * stage.cases;
                rule::finish_stage(&mut generations, scores.into_iter().map(Some).collect());
            }
            Step::End(ending) => {
                return Simulated {
                    generations,
                    skills,
                    requests,
                    ending,
                };
            }
        }
    }
}

fn rewrite(parent: f64, rng: &mut Rng) -> Option<f64> {
    Some(parent + normal(rng, -0.05, 0.3))
}

#[test]
fn a_search_climbs_though_most_rewrites_do_harm() {
    let mut rng = Seed::new(1).rng();
    let mut skill_of_winner = || {
        let found = simulate(RULE, 1500, vec![0.0], &mut rng, rewrite);
        found.skills[rule::parent(&found.generations)]
    };
    let mean = (0..100).map(|_| skill_of_winner()).sum::<f64>() / 100.0;
    // Choosing at random would give -0.7.
    assert!(mean > 1.0, "{mean}");
}

#[test]
fn any_budget_is_kept_and_no_case_is_used_twice() {
    let mut rng = Seed::new(2).rng();
    for (budget, own_prompts) in [
        (20, 1),
        (75, 1),
        (200, 3),
        (333, 5),
        (1000, 20),
        (20_000, 1),
    ] {
        let rule = Rule {
            own_prompts,
            ..RULE
        };
        let found = simulate(rule, budget, vec![0.0; own_prompts], &mut rng, rewrite);
        assert!(found.requests <= budget, "{} of {budget}", found.requests);
        assert!(
            found.requests + 110 > budget,
            "{} of {budget}",
            found.requests
        );
        assert!(found.skills.len() <= own_prompts + rule::MAX_WRITTEN);
        let mut used = HashSet::new();
        for stage in found.generations.iter().flat_map(|it| &it.stages) {
            let mut cases = stage.first_case..stage.first_case + stage.cases;
            assert!(cases.all(|case| used.insert(case)));
        }
        let is_ahead = |id: &usize| rule::dropped(&found.generations, *id).is_none();
        let ahead = Vec::from_iter((0..found.skills.len()).filter(is_ahead));
        assert_eq!(ahead, [rule::parent(&found.generations)]);
    }
}

#[test]
fn each_stage_halves_the_candidates_and_doubles_their_cases() {
    let found = simulate(RULE, 120, vec![0.0], &mut Seed::new(3).rng(), rewrite);
    let stages = found.generations[1].stages.iter();
    let sizes = Vec::from_iter(stages.map(|it| [it.candidates.len(), it.cases]));
    assert_eq!(sizes, [[8, 6], [4, 6], [2, 12]]);
}

#[test]
fn a_child_that_only_equals_its_parent_does_not_replace_it() {
    let hopeless = |_, _: &mut Rng| Some(-100.0);
    let found = simulate(RULE, 500, vec![-100.0], &mut Seed::new(4).rng(), hopeless);
    assert!(found.skills.len() > 20);
    assert_eq!(rule::parent(&found.generations), 0);
}

#[test]
fn a_writer_that_is_always_refused_is_given_up_on() {
    let found = simulate(RULE, 3000, vec![0.0], &mut Seed::new(5).rng(), |_, _| None);
    assert_eq!((found.ending, found.requests), (Ending::Refusals, 12 + 21));
}

#[test]
fn without_a_writer_the_best_of_the_own_prompts_wins() {
    let rule = Rule {
        own_prompts: 5,
        has_writer: false,
        ..RULE
    };
    let skills = vec![0.0, -1.0, 0.2, 1.5, 0.0];
    let found = simulate(rule, 600, skills, &mut Seed::new(6).rng(), rewrite);
    assert_eq!(
        (found.ending, rule::parent(&found.generations)),
        (Ending::NoWriter, 3)
    );
}

#[test]
fn a_ladder_moves_to_the_rung_that_fits() {
    let rule = Rule { rungs: 3, ..RULE };
    let found = simulate(rule, 200, vec![100.0], &mut Seed::new(7).rng(), rewrite);
    let stages = found.generations.iter().flat_map(|it| &it.stages);
    assert_eq!(
        Vec::from_iter(stages.take(4).filter_map(|it| it.rung)),
        [0, 1, 2, 2]
    );
}

#[test]
fn a_fault_is_no_loss() {
    let won = Some(Scored {
        score: 100.0,
        weight: 1.0,
    });
    let lost = won.map(|it| Scored { score: 0.0, ..it });
    let with_a_hole = [vec![won, lost], vec![won, None]];
    assert_eq!(rule::stage_scores(&with_a_hole, 0.0), None);
    assert_eq!(
        rule::stage_scores(&with_a_hole, 0.1),
        Some(vec![Some(100.0); 2])
    );
    assert_eq!(rule::stage_scores(&[vec![None], vec![None]], 1.0), None);
    let always_refused = [vec![won, lost], vec![None, None]];
    assert_eq!(
        rule::stage_scores(&always_refused, 0.0),
        Some(vec![Some(50.0), None])
    );
}

#[test]
fn the_search_leaves_the_test_its_share_and_a_tiny_budget_is_refused() {
    let gate = Gate::default();
    for budget in [70, 100, 400, 3000, 50_000] {
        let limit = REQUEST * f64::from(budget);
        assert!(sizing::is_enough(&RULE, limit, PRICES, &gate), "{budget}");
        let cases = sizing::test_cases(limit, REQUEST);
        let left = limit - Outline::of(&RULE, limit, PRICES, cases).cost(PRICES);
        let pair = sizing::cautious(REQUEST, 12) + sizing::cautious(REQUEST, 24);
        assert_eq!(sizing::fitting_cases(cases, left, pair), cases, "{budget}");
    }
    assert_eq!(sizing::test_cases(REQUEST * 3000.0, REQUEST), 375);
    assert!(!sizing::is_enough(&RULE, REQUEST * 50.0, PRICES, &gate));
    let least = sizing::least_budget(&RULE, PRICES, &gate).unwrap();
    assert!(sizing::is_enough(&RULE, least, PRICES, &gate) && least.requests <= 70.0);
}

/// The two prompts lie on either side of a coin's toss, and no case is easier than another.
#[test]
fn the_gain_that_is_announced_is_shown_four_times_in_five() {
    let mut rng = Seed::new(8).rng();
    for cases in [30, 120] {
        let gain = sizing::detectable(cases, &Gate::default(), true) / 100.0;
        let mut is_shown = || {
            let mut passes = |chance: f64| f64::from(rng.unit() < chance);
            let changes = (0..cases).map(|_| passes(0.5 + gain / 2.0) - passes(0.5 - gain / 2.0));
            let changes = Vec::from_iter(changes.filter(|change| *change != 0.0));
            // The sign test, in its normal form.
            (changes.iter().sum::<f64>() - 1.0) / (changes.len() as f64).sqrt() > 1.96
        };
        let shown = (0..400).filter(|_| is_shown()).count();
        assert!(
            (285..=360).contains(&shown),
            "{shown} of 400, with {cases} cases"
        );
    }
}
