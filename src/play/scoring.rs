//! The scoring that all games share, and what a row keeps of each episode.

use super::{CLOCK, Plugin, Rules, feedback};
use crate::base::{Digest, Fault};
use crate::results::{
    By, Episode, FORFEIT_RATE, IntervalMethod, LEGAL_RATE, Metric, Metrics, OUTPUT_TOKENS,
    OpponentResult, Outcome, RejectionKind, Rejections, TRUNCATED_RATE, TaskRecord, Usage,
};

/// Rises when judging gains a mark or corrects a metric, and no score moves. An episode is judged
/// by the version that it records, so that `verify` can repeat what an earlier release found.
///
/// Version 1 counts a move that ran out of time as not played, and has gomoku's missed wins,
/// reasons for unsolved puzzles and turning points. Version 2 records feedback.
///
/// Raise it too when a feedback's kind or words change. That of an earlier version is never
/// checked or shown, but worked out again.
pub const JUDGE_VERSION: u32 = 2;

/// What `score` means in a match.
pub const MATCH_SCORE: &str = "100 for a win, 50 for a draw and 0 for a loss";
/// What `score` means where each case is solved or not.
pub const PUZZLE_SCORE: &str = "the percentage of puzzles that were solved";

/// A match game's score: 100 for a win, 50 for a draw, else 0.
pub fn match_score(outcome: Outcome) -> f64 {
    match outcome {
        Outcome::Win => 100.0,
        Outcome::Draw => 50.0,
        _ => 0.0,
    }
}

/// Every metric of a task: `score`, the game's own, and those that all games or matches have.
pub fn declared_metrics(rules: &dyn Rules, categories: &[String]) -> Vec<Metric> {
    let mut metrics = rules.metrics();
    metrics.extend([
        Metric::bounded(LEGAL_RATE, 1.0)
            .means("the share of moves that were playable at the first attempt"),
        Metric::bounded(FORFEIT_RATE, 1.0).lower_is_better(),
        Metric::bounded(TRUNCATED_RATE, 1.0).lower_is_better(),
        Metric::unbounded(OUTPUT_TOKENS, None)
            .lower_is_better()
            .means("the tokens that the player wrote in an episode"),
        Metric::of_row("distinct"),
    ]);
    if rules.is_match() {
        metrics.extend(["wins", "draws", "losses"].map(Metric::of_row));
        metrics.push(Metric::of_row("survival").means("the player's moves in an average loss"));
        metrics.push(Metric::of_row("moves_to_win"));
    }
    let of_category = |name| Metric::of_row(&format!("category.{name}"));
    metrics.extend(categories.iter().map(of_category));
    metrics
}

/// A task's record, as far as its game and its rules determine it.
pub fn task_record(plugin: &dyn Plugin, rules: &dyn Rules, categories: &[String]) -> TaskRecord {
    TaskRecord {
        game: plugin.name().to_owned(),
        revision: plugin.revision(),
        is_match: Some(rules.is_match()),
        settings: rules.settings(),
        metrics: declared_metrics(rules, categories),
        intervals: IntervalMethod::OwnSpread,
        ..TaskRecord::default()
    }
}

/// Has the game judge a finished episode, and adds the metrics that all games have. A game of a
/// round robin is judged from both sides.
pub fn judge(rules: &dyn Rules, episode: &mut Episode) -> Result<(), Fault> {
    if let Some(mut mirrored) = episode.mirrored() {
        judge_player(rules, &mut mirrored)?;
        episode.opponent_result = Some(OpponentResult {
            score: mirrored.score,
            metrics: mirrored.metrics,
            feedback: mirrored.feedback,
        });
    }
    judge_player(rules, episode)
}

fn judge_player(rules: &dyn Rules, episode: &mut Episode) -> Result<(), Fault> {
    episode.metrics = Metrics::default();
    let counts_the_clock = episode.judge_version >= 1;
    if counts_the_clock && episode.ending == CLOCK && !rules.is_match() {
        episode.outcome = Outcome::Forfeit;
    }
    rules.judge(episode)?;
    let declared = rules.metrics();
    check_declared(rules, &declared, &episode.metrics)?;
    if episode.judge_version >= JUDGE_VERSION {
        let full_score = declared.first().and_then(|score| score.max);
        episode.feedback = full_score.and_then(|full| feedback::work_out(rules, episode, full));
    }
    let share = |part: usize, whole: usize| part as f64 / whole as f64;
    let turns = episode.turns_by(By::Player).count();
    let playable_at_first = (episode.turns_by(By::Player))
        .filter(|turn| turn.played.is_some() || !counts_the_clock)
        .map(|turn| turn.attempts.iter().find(|attempt| attempt.decides()))
        .filter(|first| first.is_none_or(|first| first.rejection.is_none()))
        .count();
    let replies = episode.attempts_by(By::Player).count();
    let truncated = (episode.attempts_by(By::Player))
        .filter(|attempt| match &attempt.rejection {
            Some(rejection) => rejection.kind == RejectionKind::Truncated,
            None => attempt.truncated && !attempt.decides(),
        })
        .count();
    let forfeited = episode.outcome == Outcome::Forfeit;
    let metrics = &mut episode.metrics;
    metrics.set(LEGAL_RATE, share(playable_at_first, turns));
    metrics.set(FORFEIT_RATE, f64::from(forfeited));
    metrics.set(TRUNCATED_RATE, share(truncated, replies.max(1)));
    Ok(())
}

/// Rows hold only declared metrics, so one with a mistyped name would be lost unseen.
fn check_declared(rules: &dyn Rules, declared: &[Metric], metrics: &Metrics) -> Result<(), Fault> {
    for (name, _) in metrics.iter() {
        let is_declared = (declared.iter()).any(|metric| metric.per_case && metric.name == name);
        if !is_declared && !rules.private_metrics().contains(&name) {
            return Err(Fault(format!(
                "the game gave the metric `{name}`, and does not declare it"
            )));
        }
    }
    Ok(())
}

/// An episode without its transcript: all that its row needs.
#[derive(Debug, Clone, PartialEq)]
pub struct Tally {
    pub case: String,
    pub case_index: u32,
    pub case_hash: Digest,
    pub categories: Vec<String>,
    pub weight: f64,
    pub round: u32,
    /// The rung, or the other model of a round robin.
    pub opponent: Option<Box<str>>,
    pub outcome: Outcome,
    pub score: f64,
    /// All of the episode's metrics, also those that the game keeps only for `Rules::summarize`.
    pub metrics: Metrics,
    /// The kind of its feedback.
    pub mistake: Option<Box<str>>,
    /// The moves that the player made.
    pub own_moves: u32,
    pub play: Digest,
    pub rejections: Rejections,
    pub usage: Usage,
    /// Boxed, since few episodes have a model opponent. In a round robin it has a row of its own.
    pub opponent_usage: Option<Box<Usage>>,
    pub ms: u64,
}

impl Tally {
    pub fn of(rules: &dyn Rules, episode: &Episode) -> Self {
        let usage_of = |by| -> Usage { episode.attempts_by(by).map(|attempt| attempt.usage).sum() };
        let mut rejections = Rejections::default();
        let mut ms = 0u64;
        for attempt in episode.attempts_by(By::Player) {
            ms = ms.saturating_add(attempt.ms);
            if let Some(rejection) = &attempt.rejection {
                rejections.add(rejection.kind, 1);
            }
        }
        let own_moves = episode
            .turns_by(By::Player)
            .filter(|turn| turn.played.is_some());
        Self {
            case: episode.case.clone(),
            case_index: episode.case_index,
            case_hash: episode.case_hash,
            categories: episode.categories.clone(),
            weight: episode.weight,
            round: episode.round,
            opponent: episode.opponent.as_deref().map(Box::from),
            outcome: episode.outcome,
            score: episode.score,
            metrics: episode.metrics.clone(),
            mistake: feedback::feedback_of(rules, episode).map(|it| it.kind.as_str().into()),
            own_moves: own_moves.count() as u32,
            play: play_hash(rules, episode),
            rejections,
            usage: usage_of(By::Player),
            opponent_usage: (episode.attempts_by(By::Opponent).next())
                .filter(|_| episode.rival().is_none())
                .map(|_| Box::new(usage_of(By::Opponent))),
            ms,
        }
    }
}

/// In a match, the same moves are another play from the other side, or when the other side resigns.
fn play_hash(rules: &dyn Rules, episode: &Episode) -> Digest {
    let moves = (rules.play_hash(episode)).unwrap_or_else(|| moves_hash(episode));
    if !rules.is_match() {
        return moves;
    }
    Digest::of([serde_json::json!([moves, episode.color, episode.outcome]).to_string()])
}

/// A turn with no move counts by its replies: forfeits that differ are independent samples.
fn moves_hash(episode: &Episode) -> Digest {
    let mut parts = vec![episode.start.as_str()];
    for turn in &episode.turns {
        match &turn.played {
            Some(played) => parts.push(played),
            None => parts.extend(turn.attempts.iter().flat_map(|attempt| {
                let calls = attempt.tool_calls.iter().map(|call| &call.arguments);
                [&attempt.reply]
                    .into_iter()
                    .chain(calls)
                    .map(String::as_str)
            })),
        }
    }
    Digest::of(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_metric_that_is_not_declared_is_a_fault() {
        let rules = crate::games::life::Life.rules(&Default::default()).unwrap();
        let check = |name| {
            check_declared(
                rules.as_ref(),
                &rules.metrics(),
                &Metrics::from_iter([(name, 1.0)]),
            )
        };
        assert!(check("percentile").is_ok());
        assert!(check("percentlie").unwrap_err().0.contains("`percentlie`"));
    }
}
