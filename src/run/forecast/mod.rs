//! What a plan will cost, how long it will take and what its gate can detect, from earlier runs.

mod cached;
mod earlier;
mod prompt_change;
mod range;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde::Serialize;

use self::cached::Cached;
use self::earlier::{EarlierRow, Kinship};
use self::range::Sample;
pub use self::range::{Range, TRIAL_CASES};
use super::estimate::estimate;
use super::gate::fresh_rows;
use super::journal::planned_row_id;
use super::totals::row_label;
use crate::analysis::{self, Sensitivity};
use crate::base::InputError;
use crate::model::Cache;
use crate::play::RowKey;
use crate::results::Run;
use crate::suite::{Plan, PlannedRow, RowIndex};

/// Each figure is null if it is unknown for any row.
#[derive(Debug, Serialize)]
pub struct Forecast {
    /// Where a sequential gate has its baseline, this is for a night on which nothing has changed.
    pub usd: Option<Range>,
    pub seconds: Option<f64>,
    /// The folders of the runs that it rests on.
    pub from: Option<Vec<String>>,
    pub requests: Option<u64>,
    /// The likely cost if no row stops early.
    pub all_episodes_usd: Option<f64>,
    /// The likely cost on such a night, also before there is a baseline; null without `detect`.
    pub quiet_night_usd: Option<f64>,
    #[serde(skip)]
    pub rows: Vec<RowForecast>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct RowForecast {
    pub usd: Option<Range>,
    /// The replies that the cache holds.
    pub cached: u64,
    #[serde(flatten)]
    pub sensitivity: Sensitivity,
    /// Whether it sends requests, and no earlier run tells what they take.
    #[serde(skip)]
    pub needs_trial: bool,
    /// How many episodes are likely to be bought.
    #[serde(skip)]
    episodes: f64,
    #[serde(skip)]
    all_episodes_usd: Option<f64>,
}

/// `planned` is the plan's run, with the flags of its gate. Without `from`, saved runs are searched.
pub async fn forecast(
    plan: &Plan,
    planned: &Run,
    from: Option<&Path>,
) -> Result<Forecast, InputError> {
    let earlier = earlier::find(plan, &estimate(plan).await?, from)?;
    let earlier_cases: HashMap<_, _> = (plan.rows.iter().zip(&earlier))
        .filter_map(|(row, earlier)| Some((&row.key, earlier.as_ref()?.cases.as_slice())))
        .collect();
    let cases = |row: &RowKey| earlier_cases.get(row).copied().unwrap_or_default();
    let mut sensitivities = analysis::sensitivities(planned, &cases)?;
    let has_cache = plan.record.cache && !plan.models.is_empty();
    let cache = has_cache.then(Cache::open).transpose()?;
    let fresh_rows = fresh_rows(plan, &planned.gate_overrides)?;
    let (mut rows, mut warnings) = (Vec::new(), Vec::new());
    for (place, row) in RowIndex::enumerate(&plan.rows) {
        let sensitivity = sensitivities.remove(&row.key).unwrap_or_default();
        let reads_cache = row.player.is_some() && !fresh_rows.contains(&planned_row_id(row));
        let cached = match &cache {
            Some(cache) if reads_cache => cached::of_row(plan, place, cache).await?,
            _ => Cached::default(),
        };
        let earlier = earlier[place].as_ref();
        rows.push(of_row(plan, row, earlier, &cached, sensitivity));
        warnings.extend(earlier.and_then(|earlier| warning(&row.key, earlier)));
    }

    let folders: BTreeSet<_> = earlier
        .iter()
        .flatten()
        .map(|it| it.folder.clone())
        .collect();
    if let Some(from) = from.filter(|_| folders.is_empty() && !plan.models.is_empty()) {
        let error = InputError::new("no model has finished an episode of these games in this run");
        let help = "give a run of this suite, such as a trial with --limit";
        return Err(error.help(help).in_file(from.display()));
    }
    let bought = || rows.iter().zip(&earlier).filter(|it| it.0.episodes > 0.0);
    let requests = bought()
        .map(|(row, earlier)| Some(row.episodes * earlier.as_ref()?.requests.iter().sum::<f64>()));
    let on_quiet_night = |row: &RowForecast| {
        let share = row.sensitivity.quiet_night.map_or(1.0, |it| it.likely);
        Some(row.all_episodes_usd? * share)
    };
    let is_sequential = rows.iter().any(|it| it.sensitivity.quiet_night.is_some());
    Ok(Forecast {
        usd: (rows.iter()).try_fold(Range::default(), |sum, row| Some(sum + row.usd?)),
        seconds: seconds(plan, &rows, &earlier),
        from: (!folders.is_empty()).then(|| Vec::from_iter(folders)),
        requests: requests.sum::<Option<f64>>().map(|it| it.round() as u64),
        all_episodes_usd: rows.iter().map(|row| row.all_episodes_usd).sum(),
        quiet_night_usd: (rows.iter().map(on_quiet_night).sum::<Option<f64>>())
            .filter(|_| is_sequential),
        rows,
        warnings,
    })
}

fn of_row(
    plan: &Plan,
    row: &PlannedRow,
    earlier: Option<&EarlierRow>,
    cached: &Cached,
    sensitivity: Sensitivity,
) -> RowForecast {
    let (task, record) = (&plan.tasks[row.task], &plan.record.tasks[row.task]);
    let open = match row.player {
        Some(_) => task.episodes.saturating_sub(cached.whole_episodes) as f64,
        None => 0.0,
    };
    // An episode that the cache has begun still needs a reply.
    let length = earlier.map_or(1.0, |it| it.requests.iter().sum::<f64>().max(1.0));
    let episodes = (open - cached.partial_replies as f64 / length).max(open / length);
    let costs = earlier.and_then(|it| it.usd.as_deref());
    let of_all = if open > 0.0 {
        costs.map(|it| Sample::of(it).range(task.case_count, record.is_match()) * episodes)
    } else {
        Some(Range::default())
    };
    let share = (sensitivity.quiet_night).filter(|it| it.has_baseline && !plan.record.race);
    RowForecast {
        usd: of_all.map(|usd| match share {
            Some(share) => Range {
                likely: usd.likely * share.likely,
                low: usd.low * share.low,
                high: usd.high * share.high,
            },
            None => usd,
        }),
        cached: cached.replies,
        sensitivity,
        needs_trial: open > 0.0 && earlier.is_none(),
        episodes: episodes * share.map_or(1.0, |share| share.likely),
        all_episodes_usd: of_all.map(|usd| usd.likely),
    }
}

fn warning(row: &RowKey, earlier: &EarlierRow) -> Option<String> {
    let is_rough = (earlier.usd.as_deref()).is_some_and(|it| Sample::of(it).is_too_small());
    let cause = match earlier.kinship {
        Kinship::Any => "it rests on a row with another model, prompt or task",
        Kinship::OtherPrompt => {
            "it rests on a row with another prompt, and takes the replies to be as long as those"
        }
        Kinship::Alike if is_rough => {
            "the costs of its cases vary widely; a larger trial would settle it"
        }
        Kinship::Alike => return None,
    };
    let label = row_label(row);
    Some(format!("the forecast for {label} may miss: {cause}"))
}

/// The models play side by side, so the slowest one decides: by its concurrency or its rate limit.
fn seconds(plan: &Plan, rows: &[RowForecast], earlier: &[Option<EarlierRow>]) -> Option<f64> {
    #[derive(Clone, Default)]
    struct Load {
        episodes: f64,
        seconds: f64,
        /// By how much the longest episode of a row outlasts a usual one.
        straggler: f64,
        requests: f64,
    }
    // The models of a pool put their load on the first of them.
    let mut loads = vec![Load::default(); plan.models.len()];
    for ((planned, row), earlier) in plan.rows.iter().zip(rows).zip(earlier) {
        let Some(player) = planned.player.as_ref().filter(|_| row.episodes > 0.0) else {
            continue;
        };
        let earlier = earlier.as_ref()?;
        let [mean, longest] = earlier.seconds?;
        let load = &mut loads[plan.first_of_pool(player.model)];
        load.episodes += row.episodes;
        load.seconds += row.episodes * mean;
        load.straggler = load.straggler.max(longest - mean);
        for (seat, requests) in plan.seats_of(planned).zip(earlier.requests) {
            // A batch takes as long as its provider likes.
            if plan.record.models[seat.model].batch {
                return None;
            }
            loads[plan.first_of_pool(seat.model)].requests += row.episodes * requests;
        }
    }
    let mut slowest = 0.0f64;
    for (load, model) in loads.iter().zip(&plan.models) {
        let mean = load.seconds / load.episodes.max(1.0);
        let playing = mean * (load.episodes / model.concurrency as f64).ceil() + load.straggler;
        let paced = (model.spec.rate_limit_rpm).map_or(0.0, |rpm| 60.0 * load.requests / rpm);
        slowest = slowest.max(playing).max(paced);
    }
    Some((slowest * 1000.0).round() / 1000.0)
}
