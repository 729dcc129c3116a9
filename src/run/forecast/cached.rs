//! Finds what the reply cache holds of a row, by playing its episodes up to their first miss.

use crate::base::Fault;
use crate::episode::Need;
use crate::model::Cache;
use crate::suite::{Job, Plan, RowIndex};

#[derive(Debug, Default)]
pub struct Cached {
    pub replies: u64,
    /// The episodes that need no request.
    pub whole_episodes: u64,
    /// The replies that belong to the others.
    pub partial_replies: u64,
}

pub async fn of_row(plan: &Plan, row: RowIndex, cache: &Cache) -> Result<Cached, Fault> {
    let mut cached = Cached::default();
    // An adaptive task's cases depend on results that are not worked out here, and to make every
    // puzzle of a generated set would take too long.
    let record = &plan.record.tasks[plan.rows[row].task];
    if record.is_adaptive() || record.generated {
        return Ok(cached);
    }
    for case_index in 0..plan.tasks[plan.rows[row].task].case_count as u32 {
        for job in plan.jobs_of_case(row, case_index) {
            let (replies, is_whole) = play(plan, job, cache).await?;
            cached.replies += replies;
            if is_whole {
                cached.whole_episodes += 1;
            } else {
                cached.partial_replies += replies;
            }
        }
    }
    Ok(cached)
}

/// The replies that were found, and whether they end the episode.
async fn play(plan: &Plan, job: Job, cache: &Cache) -> Result<(u64, bool), Fault> {
    let mut episode = plan.open_episode(job).await?;
    let mut replies = 0;
    while let Some(need) = episode.need()? {
        match need {
            Need::Move(_) => drop(episode.play_built_in_move().await?),
            Need::Reply(question) => {
                let spec = &plan.models[plan.seat(job.row, question.by).model].spec;
                let key = spec.cache_key(&question.request(), &question.scope());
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
