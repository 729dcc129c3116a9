//! Finds what the reply cache holds of a row, by playing its episodes up to their first miss.

use std::sync::Arc;

use crate::base::Fault;
use crate::model::Cache;
use crate::run::episode::{Job, Need, OpenEpisode};
use crate::suite::Plan;

#[derive(Debug, Default)]
pub struct Cached {
    pub replies: u64,
    /// The episodes that need no request.
    pub whole_episodes: u64,
    /// The replies that belong to the others.
    pub partial_replies: u64,
}

pub async fn of_row(plan: &Arc<Plan>, row: usize, cache: &Cache) -> Result<Cached, Fault> {
    let mut cached = Cached::default();
    let task = &plan.tasks[plan.rows[row].task];
    // A ladder's games depend on results that are not worked out here, and to make every
    // puzzle of a generated set would take too long.
    let record = &plan.record.tasks[plan.rows[row].task];
    if record.is_ladder() || record.generated {
        return Ok(cached);
    }
    for case_index in 0..task.case_count {
        let mut case = task.game.cases().get(case_index);
        for round in std::mem::take(&mut case.rounds) {
            let job = Job::new(row, case_index as u32, &case, plan.round_of(row, round));
            let episode = OpenEpisode::new(plan, job).await?;
            let (replies, is_whole) = play(plan, episode, cache).await?;
            cached.replies += replies;
            match is_whole {
                true => cached.whole_episodes += 1,
                false => cached.partial_replies += replies,
            }
        }
    }
    Ok(cached)
}

/// The replies that were found, and whether they end the episode.
async fn play(plan: &Plan, mut episode: OpenEpisode, cache: &Cache) -> Result<(u64, bool), Fault> {
    let mut replies = 0;
    while let Some(need) = episode.need()? {
        match need {
            Need::Move(_) => drop(episode.play_built_in_move().await?),
            Need::Reply(question) => {
                let key = (plan.models[question.model].spec)
                    .cache_key(&question.request(), &question.scope);
                let Some(reply) = cache.claim(key).await.get() else {
                    return Ok((replies, false));
                };
                episode.take_reply(question, reply).await?;
                replies += 1;
            }
        }
    }
    Ok((replies, true))
}
