//! Finds an earlier row like each planned one, and reads what its episodes took.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::prompt_change::PromptChange;
use crate::base::InputError;
use crate::results::{
    By, CaseResult, Conversation, Episode, ModelRecord, Price, PromptRecord, RUN_FILE, Row, Run,
    Status, SuiteRecord, Usage, read_episodes, run_folder,
};
use crate::run::estimate::{Estimate, tokens_in};
use crate::run::journal::{EpisodeId, row_id};
use crate::run::totals::key_of;
use crate::suite::{Plan, PlannedRow};

/// How like a planned row an earlier one of its game is, the least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    Any,
    /// It had the same model, and the same settings of the game.
    OtherPrompt,
    /// It had the same model, task and prompt.
    Alike,
}

/// What an earlier row tells about a planned one.
#[derive(Clone)]
pub struct EarlierRow {
    pub folder: String,
    pub kinship: Kinship,
    pub cases: Vec<CaseResult>,
    /// For each case, the mean cost of an episode at today's prices. `None` if any is unknown.
    pub usd: Option<Vec<f64>>,
    /// An episode's mean number of requests, for the player and the opponent.
    pub requests: [f64; 2],
    /// The mean and the longest time of an episode's replies. `None` if they were not timed.
    pub seconds: Option<[f64; 2]>,
}

/// For each row of the plan, its likeness in the run `from`, or else in the newest saved run that
/// has one. A new prompt takes a row in which its model had another. `estimates` are the plan's.
pub fn find(
    plan: &Plan,
    estimates: &[Estimate],
    from: Option<&Path>,
) -> Result<Vec<Option<EarlierRow>>, InputError> {
    let mut found = vec![None; plan.rows.len()];
    if let Some(from) = from {
        add_rows(&mut found, plan, estimates, from, Kinship::Any)?;
        return Ok(found);
    }
    let is_settled = |(row, found): (&PlannedRow, &Option<EarlierRow>)| {
        row.player.is_none() || found.as_ref().map(|it| it.kinship) == Some(Kinship::Alike)
    };
    for folder in saved_runs() {
        if plan.rows.iter().zip(&found).all(is_settled) {
            break;
        }
        // A damaged run is passed over, since nobody asked for it.
        let _ = add_rows(&mut found, plan, estimates, &folder, Kinship::OtherPrompt);
    }
    Ok(found)
}

/// The runs in `results/` and in its suites' folders, newest first.
fn saved_runs() -> Vec<PathBuf> {
    let inside = |folder: &Path| {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).collect::<Vec<_>>()
    };
    let upper = inside(Path::new("results"));
    let folders = upper.iter().flat_map(|it| inside(it)).chain(upper.clone());
    let with_time = |folder: PathBuf| {
        let written = folder.join(RUN_FILE).metadata().ok()?.modified().ok()?;
        Some((written, folder))
    };
    let mut runs: Vec<_> = folders.filter_map(with_time).collect();
    runs.sort();
    runs.into_iter().rev().map(|(_, folder)| folder).collect()
}

/// Puts the rows of one run into `found`, where they are of the `least` kinship and closer than
/// what it has.
fn add_rows(
    found: &mut [Option<EarlierRow>],
    plan: &Plan,
    estimates: &[Estimate],
    path: &Path,
    least: Kinship,
) -> Result<(), InputError> {
    let run = Run::read(path)?;
    let mut matches = Vec::new();
    for (place, planned) in plan.rows.iter().enumerate() {
        let played = run
            .rows
            .iter()
            .filter(|row| !row.control && row.episodes > 0);
        let rated = played.filter_map(|row| Some((likeness(plan, planned, &run, row)?, row)));
        if let Some(((kinship, _), row)) = rated.rev().max_by_key(|(likeness, _)| *likeness)
            && kinship >= least
            && found[place].as_ref().is_none_or(|it| it.kinship < kinship)
        {
            let id = row_id(&key_of(row), planned.rival_name());
            matches.push((place, id, row, kinship));
        }
    }
    if matches.is_empty() {
        return Ok(());
    }
    let mut took: HashMap<_, _> = matches
        .iter()
        .map(|(_, id, ..)| (*id, Vec::new()))
        .collect();
    for episode in read_episodes(path)? {
        let episode = episode?;
        if let Some(of_row) = took.get_mut(&EpisodeId::of(&episode).row) {
            of_row.push(Took::of(&episode));
        }
    }
    for (place, id, row, kinship) in matches {
        let (planned, episodes) = (&plan.rows[place], &took[&id]);
        let count = episodes.len() as f64;
        let change = match kinship {
            Kinship::Alike => None,
            _ => prompt_change(plan, planned, &estimates[place], &run, row, episodes),
        };
        let change = change.unwrap_or(PromptChange::NONE);
        let requests = |side: usize| {
            let of = |it: &Took| it.usage[side].replies() as f64;
            episodes.iter().map(of).sum::<f64>() / count
        };
        let seconds = || episodes.iter().map(|episode| episode.seconds);
        let (mean, longest) = (
            seconds().sum::<f64>() / count,
            seconds().fold(0.0, f64::max),
        );
        let models = models_of(&run.suite, &row.task, &row.player, planned.rival_name());
        let was_timed = models.iter().flatten().all(|model| !model.batch);
        found[place] = (count > 0.0).then(|| EarlierRow {
            folder: run_folder(path).display().to_string(),
            kinship,
            cases: row.cases.clone(),
            usd: case_costs(plan, planned, &run, row, episodes, change),
            requests: [change.votes * requests(0), requests(1)],
            seconds: was_timed.then_some([mean, longest]),
        });
    }
    Ok(())
}

/// What one episode took, for the player and the opponent.
struct Took {
    case: u32,
    /// Of the first request, counted as an estimate counts them.
    prompt_tokens: Option<u64>,
    usage: [Usage; 2],
    seconds: f64,
}

impl Took {
    fn of(episode: &Episode) -> Self {
        let attempts = episode.turns.iter().flat_map(|turn| &turn.attempts);
        let first = episode.attempts_by(By::Player).next();
        let usage = |by| episode.attempts_by(by).map(|attempt| attempt.usage).sum();
        Self {
            case: episode.case_index,
            prompt_tokens: first.map(|first| first.messages.iter().map(tokens_in).sum()),
            usage: [By::Player, By::Opponent].map(usage),
            seconds: attempts.map(|attempt| attempt.ms as f64 / 1000.0).sum(),
        }
    }
}

/// The player's model and the opponent's, which in a round robin is the `rival`.
fn models_of<'s>(
    suite: &'s SuiteRecord,
    task: &str,
    player: &str,
    rival: Option<&str>,
) -> [Option<&'s ModelRecord>; 2] {
    let opponent = suite.task(task).and_then(|task| task.opponent.as_ref());
    [Some(player), rival.or(opponent.map(|it| it.model.as_str()))].map(|name| suite.model(name?))
}

fn is_same_model(a: &ModelRecord, b: &ModelRecord) -> bool {
    (a.model == b.model && a.extra_body == b.extra_body)
        && (a.player == b.player || a.base_url == b.base_url)
}

/// In what two rows of one game and kind agree, the weightiest first.
fn likeness(
    plan: &Plan,
    planned: &PlannedRow,
    run: &Run,
    row: &Row,
) -> Option<(Kinship, [bool; 5])> {
    let (was, is) = (run.suite.task(&row.task)?, &plan.record.tasks[planned.task]);
    let model = &plan.record.models[planned.player.as_ref()?.model];
    if was.game != is.game || was.is_match() != is.is_match() {
        return None;
    }
    let prompt = row.prompt.as_deref();
    let has_task = was.id == is.id;
    let has_model = is_same_model(run.suite.model(&row.player)?, model);
    let wording = |suite: &SuiteRecord| {
        let recorded = suite.prompts.iter().find(|it| Some(&*it.name) == prompt);
        recorded.map(PromptRecord::digest)
    };
    let has_prompt = (row.prompt == planned.key.prompt && was.vars == is.vars)
        && wording(&run.suite) == wording(&plan.record)
        && was.options_of_sides(prompt) == is.options_of_sides(prompt);
    let has_settings = was.settings == is.settings && was.attempts == is.attempts;
    let kinship = if !has_model || !has_settings {
        Kinship::Any
    } else if has_task && has_prompt {
        Kinship::Alike
    } else {
        Kinship::OtherPrompt
    };
    let has_player = row.player == planned.key.player;
    let agreements = [has_task, has_model, has_prompt, has_settings, has_player];
    Some((kinship, agreements))
}

fn prompt_change(
    plan: &Plan,
    planned: &PlannedRow,
    estimate: &Estimate,
    run: &Run,
    row: &Row,
    episodes: &[Took],
) -> Option<PromptChange> {
    let was = run.suite.task(&row.task)?.options_of(row.prompt.as_ref()?);
    let is = plan.record.tasks[planned.task].options_of(planned.key.prompt.as_ref()?);
    let earlier: Vec<u64> = episodes.iter().filter_map(|it| it.prompt_tokens).collect();
    let earlier_length = earlier.iter().sum::<u64>() as f64 / earlier.len() as f64;
    let length = estimate.input_tokens as f64 / estimate.requests as f64 / earlier_length;
    // The first request of a whole game's conversation says little about the later ones.
    let is_known = length.is_finite() && was.conversation != Conversation::Game;
    Some(PromptChange {
        length: if is_known { length } else { 1.0 },
        votes: f64::from(is.votes) / f64::from(was.votes.max(1)),
    })
}

fn case_costs(
    plan: &Plan,
    planned: &PlannedRow,
    run: &Run,
    row: &Row,
    episodes: &[Took],
    change: PromptChange,
) -> Option<Vec<f64>> {
    let rival = planned.rival_name();
    let then = models_of(&run.suite, &row.task, &row.player, rival);
    let now = models_of(&plan.record, &planned.key.task, &planned.key.player, rival);
    let cost = |usage: [Usage; 2]| -> Option<f64> {
        let of_side = |side: usize| match then[side].zip(now[side]) {
            Some((then, now)) => cost_today(usage[side], then, now),
            // An opponent that the earlier row lacked has an unknown cost.
            None => now[side].is_none().then_some(0.0),
        };
        let input_price = now[0]
            .and_then(|model| model.price)
            .map(|price| price.input);
        Some(change.cost(of_side(0)?, usage[0], input_price) + of_side(1)?)
    };
    // In a complete run, what no episode holds went on failures, which will recur.
    let failures = cost([row.unfinished_usage, row.unfinished_opponent_usage])
        .filter(|_| run.status == Status::Complete)
        .map_or(0.0, |usd| usd / episodes.len() as f64);
    let mut cases = BTreeMap::<_, (f64, f64)>::new();
    for episode in episodes {
        let (sum, count) = cases.entry(episode.case).or_default();
        (*sum, *count) = (*sum + cost(episode.usage)?, *count + 1.0);
    }
    let mean = |(sum, count): (f64, f64)| sum / count + failures;
    Some(cases.into_values().map(mean).collect())
}

/// What was paid stands while the model and its price are the same.
fn cost_today(usage: Usage, then: &ModelRecord, now: &ModelRecord) -> Option<f64> {
    let paid = usage.full_usd().filter(|_| then.model == now.model);
    let priced = now.price.and_then(|price| at_price(usage, price));
    if then.price == now.price {
        paid.or(priced)
    } else {
        priced.or(paid)
    }
}

fn at_price(usage: Usage, price: Price) -> Option<f64> {
    let (input, output) = (usage.input_tokens? as f64, usage.output_tokens? as f64);
    let cached = usage.cached_input_tokens.unwrap_or(0) as f64;
    let saved = cached * (price.input - price.cached_input.unwrap_or(price.input));
    Some((input * price.input - saved + output * price.output) / 1e6)
}
