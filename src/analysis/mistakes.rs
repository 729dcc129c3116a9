//! Where a row's points went, by kind of mistake and by category, and how that differs between rows.

use std::collections::{BTreeMap, BTreeSet};

use super::interval::{self, Spread, Weighted};
use super::paired::{self, Pair};
use crate::play::Tally;
use crate::results::{
    CaseResult, CategoryScore, Metrics, Mistake, MistakeChange, SCORE, TaskRecord,
};

const MAX_WEAK_CATEGORIES: usize = 3;
/// An outside game may name any number of kinds. Only those that changed most are tested.
const MAX_CHANGES: usize = 10;
/// Smaller amounts of points are rounding.
const ROUNDING: f64 = 1e-6;

fn full_score(task: &TaskRecord) -> f64 {
    task.metric(SCORE).and_then(|it| it.max).unwrap_or(0.0)
}

/// Each round that has a mistake, as its kind and the points that it cost the case.
fn losses(rounds: &[Tally], full_score: f64) -> impl Iterator<Item = (&str, f64)> {
    let count = rounds.len() as f64;
    let lost = move |round: &Tally| (full_score - round.score) / count;
    (rounds.iter()).filter_map(move |round| Some((round.mistake.as_deref()?, lost(round))))
}

fn add(points: &mut Metrics, kind: &str, more: f64) {
    points.set(kind.to_owned(), points.get(kind).unwrap_or(0.0) + more);
}

/// The points that each kind cost one case.
pub fn of_case(task: &TaskRecord, rounds: &[Tally]) -> Metrics {
    let mut points = Metrics::default();
    for (kind, lost) in losses(rounds, full_score(task)) {
        add(&mut points, kind, lost);
    }
    points
}

/// The same for a case that pools the plays of several `parts`.
pub fn of_pooled(task: &TaskRecord, parts: &[&CaseResult]) -> Metrics {
    let plays: usize = parts.iter().map(|part| part.play_count(task)).sum();
    let mut points = Metrics::default();
    for part in parts {
        let share = part.play_count(task) as f64 / plays as f64;
        for (kind, lost) in part.mistakes.iter() {
            add(&mut points, kind, share * lost);
        }
    }
    points
}

/// The points add up to what the row's score lacks of the full one. `tallies` come sorted by case.
pub fn of_row(task: &TaskRecord, tallies: &[Tally]) -> BTreeMap<String, Mistake> {
    let cases = || tallies.chunk_by(|a, b| a.case_index == b.case_index);
    let total_weight: f64 = cases().map(|rounds| rounds[0].weight).sum();
    let full_score = full_score(task);
    let mut mistakes = BTreeMap::<&str, Mistake>::new();
    for rounds in cases() {
        let share = rounds[0].weight / total_weight.max(f64::MIN_POSITIVE);
        for (kind, lost) in losses(rounds, full_score) {
            let mistake = mistakes.entry(kind).or_default();
            mistake.episodes += 1;
            mistake.points += share * lost;
        }
    }
    let owned = |(kind, mistake): (&str, Mistake)| (kind.to_owned(), mistake);
    mistakes.into_iter().map(owned).collect()
}

/// The categories that lie furthest below the row's `score`, in standard errors, so that a rare
/// category with one bad case does not hide a common weakness. They come lowest first.
pub fn weakest(categories: &BTreeMap<&str, Vec<Weighted>>, score: f64) -> Vec<CategoryScore> {
    let mut weak = Vec::new();
    for (category, cases) in categories {
        if let Some(own) = interval::mean(cases.iter().copied())
            && own < score - ROUNDING
        {
            weak.push(CategoryScore {
                category: (*category).to_owned(),
                cases: cases.len() as u64,
                score: own,
            });
        }
    }
    let weakness = |it: &CategoryScore| (score - it.score) * (it.cases as f64).sqrt();
    weak.sort_by(|a, b| weakness(b).total_cmp(&weakness(a)));
    weak.truncate(MAX_WEAK_CATEGORIES);
    weak.sort_by(|a, b| a.score.total_cmp(&b.score));
    weak
}

/// The kinds whose points differ on the shared cases, the largest change first. There are none if
/// either side does not say where its points went, as a baseline of an earlier release does not.
pub fn between(task: &TaskRecord, base: &[CaseResult], new: &[CaseResult]) -> Vec<MistakeChange> {
    let pairs = paired::shared(task, base, new);
    let cases = || pairs.iter().flat_map(|(base, new)| [*base, *new]);
    let full_score = full_score(task);
    let is_explained = |case: &CaseResult| {
        let lost: f64 = case.mistakes.iter().map(|(_, points)| points).sum();
        (case.score + lost - full_score).abs() <= ROUNDING
    };
    if !cases().all(is_explained) {
        return Vec::new();
    }
    let totals = [false, true].map(|is_new| mean_points(&pairs, is_new));
    let kinds: BTreeSet<&str> = totals.iter().flat_map(BTreeMap::keys).copied().collect();
    let mut changes = Vec::new();
    for kind in &kinds {
        let [base, new] = [0, 1].map(|side| totals[side].get(kind).copied().unwrap_or(0.0));
        if (new - base).abs() > ROUNDING {
            changes.push(MistakeChange {
                kind: (*kind).to_owned(),
                base,
                new,
                significant: false,
            });
        }
    }
    let size = |change: &MistakeChange| (change.new - change.base).abs();
    changes.sort_by(|a, b| size(b).total_cmp(&size(a)));
    changes.truncate(MAX_CHANGES);
    // Each kind can move either way, and all of that shares one `alpha`.
    let confidence = 1.0 - task.gate.alpha / (2 * kinds.len().max(1)) as f64;
    for change in &mut changes {
        let half_width = half_width(&pairs, &change.kind, confidence);
        change.significant = half_width.is_some_and(|half_width| size(change) > half_width);
    }
    changes
}

/// What each kind cost one side of the pairs, on the scale of its score.
fn mean_points<'a>(pairs: &[Pair<'a>], is_new: bool) -> BTreeMap<&'a str, f64> {
    let total_weight: f64 = pairs.iter().map(|(_, new)| new.weight).sum();
    let mut totals = BTreeMap::new();
    for &(base, new) in pairs {
        let share = new.weight / total_weight.max(f64::MIN_POSITIVE);
        let case = if is_new { new } else { base };
        for (kind, points) in case.mistakes.iter() {
            *totals.entry(kind).or_default() += share * points;
        }
    }
    totals
}

/// Of the interval around a kind's mean change.
fn half_width(pairs: &[Pair<'_>], kind: &str, confidence: f64) -> Option<f64> {
    let points = |case: &CaseResult| case.mistakes.get(kind).unwrap_or(0.0);
    let difference = |(base, new): &Pair<'_>| Weighted {
        value: points(new) - points(base),
        weight: new.weight,
    };
    let differences: Vec<Weighted> = pairs.iter().map(difference).collect();
    let mut spread = Spread::of(&differences)?;
    // As for a score, the spread allows for one more change, as large as any seen.
    let sizes = differences.iter().map(|it| it.value.abs());
    let largest = sizes.fold(0.0, f64::max);
    spread.squares += largest * largest;
    spread.half_width(confidence)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures;
    use crate::base::Seed;
    use crate::results::Metric;

    fn task() -> TaskRecord {
        TaskRecord {
            metrics: vec![Metric::bounded("score", 100.0)],
            ..TaskRecord::default()
        }
    }

    fn tally(case: u32, weight: f64, score: f64, kind: &str) -> Tally {
        Tally {
            weight,
            mistake: (score < 100.0).then(|| kind.into()),
            ..fixtures::tally(case, score)
        }
    }

    /// Each case is solved, or lost to its kind.
    fn cases(kinds: impl IntoIterator<Item = Option<&'static str>>) -> Vec<CaseResult> {
        let case = |(place, kind): (usize, Option<&'static str>)| CaseResult {
            case: place.to_string(),
            rounds: 1,
            weight: 1.0,
            score: if kind.is_some() { 0.0 } else { 100.0 },
            mistakes: kind.map(|kind| (kind, 100.0)).into_iter().collect(),
            ..CaseResult::default()
        };
        kinds.into_iter().enumerate().map(case).collect()
    }

    #[test]
    fn points_follow_weights_and_rounds() {
        let tallies = [
            tally(0, 3.0, 0.0, "a"),
            tally(0, 3.0, 100.0, "a"),
            tally(1, 1.0, 60.0, "b"),
        ];
        let found = of_row(&task(), &tallies);
        let figures = |kind: &str| (found[kind].episodes, found[kind].points);
        assert_eq!([figures("a"), figures("b")], [(1, 37.5), (1, 10.0)]);
    }

    #[test]
    fn a_rare_category_does_not_hide_a_common_weakness() {
        let of = |count, value| vec![Weighted { value, weight: 1.0 }; count];
        let mut categories = BTreeMap::from(["a", "b", "c"].map(|rare| (rare, of(1, 0.0))));
        categories.extend([("common", of(40, 30.0)), ("strong", of(100, 70.0))]);
        let names = Vec::from_iter(weakest(&categories, 57.0).into_iter().map(|it| it.category));
        assert_eq!(names, ["a", "b", "common"]);
    }

    #[test]
    fn a_shift_between_kinds_shows_though_the_score_is_the_same() {
        let failing = |kind| cases((0..40).map(move |case| (case < 16).then_some(kind)));
        let (base, mut new) = (failing("a"), failing("b"));
        let found = between(&task(), &base, &new);
        let told: Vec<_> = (found.iter())
            .map(|it| (&*it.kind, (it.new - it.base).round(), it.significant))
            .collect();
        assert_eq!(told, [("a", -40.0, true), ("b", 40.0, true)]);
        new[0].mistakes = Metrics::default();
        assert_eq!(between(&task(), &base, &new), []);
    }

    #[test]
    fn chance_alone_seldom_makes_a_change_significant() {
        let mut rng = Seed::new(1).rng();
        let kinds = [None, None, Some("a"), Some("a"), Some("b"), Some("c")];
        let mut draw = || {
            cases(Vec::from_iter(
                (0..30).map(|_| kinds[rng.below(kinds.len())]),
            ))
        };
        let is_alarm =
            |_: &u32| (between(&task(), &draw(), &draw()).iter()).any(|it| it.significant);
        let alarms = (0..300).filter(is_alarm).count();
        assert!(alarms <= 15, "{alarms}");
    }
}
