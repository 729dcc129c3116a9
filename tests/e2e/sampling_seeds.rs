//! A model's `seed` makes a run repeat, and does not make its samples equal.

use std::collections::BTreeSet;

use crate::support::{Endpoint, Project};

#[test]
fn each_vote_repeat_and_trial_has_a_seed_of_its_own() {
    for (task, field, requests) in [
        (
            "game: chess, opponent: random, rounds: 1, max_moves: 2, prompts: [chess/votes]",
            "seed",
            5,
        ),
        (
            "game: gomoku, positions: {set: tactics, categories: [win-1], sample: 1}, repeats: 3",
            "seed",
            3,
        ),
        ("game: life, rounds: 4", "random_seed", 4),
    ] {
        let endpoint = Endpoint::replying(|_| "I pass.".to_owned());
        let suite = format!("{{models: [m], controls: [], attempts: 1, tasks: [{{{task}}}]}}");
        let project = Project::playing(&suite, &endpoint, &format!("extra_body.{field} = 7"));
        let seeds_of_a_run = || -> BTreeSet<u64> {
            let earlier = endpoint.requests().len();
            project.run("suite.yaml").exits(0);
            let sent = endpoint.requests().split_off(earlier);
            assert_eq!(sent.len(), requests);
            sent.iter()
                .map(|it| it.body[field].as_u64().unwrap())
                .collect()
        };
        let seeds = seeds_of_a_run();
        assert_eq!(seeds.len(), requests, "{task}");
        assert!(seeds.contains(&7) && seeds.iter().all(|seed| *seed < 1 << 31));
        assert_eq!(seeds_of_a_run(), seeds);
    }
}
