//! A row from its episodes.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use super::interval::{self, Weighted, plain_mean};
use super::plays::per_case;
use super::{head_to_head, ladder, levels, mistakes, waves};
use crate::base::Digest;
use crate::base::text::{counted, one_line};
use crate::play::{RowKey, Rules, Tally};
use crate::results::{
    CATEGORY_PREFIX, CaseResult, DISTINCT, DRAWS, Figure, LOSSES, MOVES_TO_WIN, Metrics,
    OUTPUT_TOKENS, Outcome, Row, Run, SCORE, SURVIVAL, TaskRecord, WINS,
};

/// One row from its finished episodes, which come sorted by case, then round. The caller fills in
/// `planned`, `faults` and the usage of unfinished episodes.
pub fn row(task: &TaskRecord, rules: &dyn Rules, key: &RowKey, tallies: &[Tally]) -> Row {
    let mut row = Row {
        task: key.task.clone(),
        game: task.game.clone(),
        player: key.player.clone(),
        control: key.prompt.is_none(),
        prompt: key.prompt.clone(),
        episodes: tallies.len() as u64,
        ..Row::default()
    };
    if tallies.is_empty() {
        return row;
    }
    let tallies = &*without_empty_counts(task, tallies);
    for tally in tallies {
        row.usage += tally.usage;
        row.opponent_usage += tally.opponent_usage.as_deref().copied().unwrap_or_default();
        row.ms = row.ms.saturating_add(tally.ms);
        for (kind, count) in tally.rejections.by_kind() {
            row.rejections.add(kind, count);
        }
    }

    let mut categories: BTreeMap<&str, Vec<Weighted>> = BTreeMap::new();
    let by_case = tallies.chunk_by(|a, b| a.case_index == b.case_index);
    row.cases.reserve_exact(by_case.clone().count());
    for rounds in by_case {
        let mut case = case_result(task, rounds);
        (case.metrics).share_names(row.cases.iter().rev().map(|it| &it.metrics));
        // No view compares a control's mistakes case by case.
        if !row.control {
            case.mistakes = mistakes::of_case(task, rounds);
        }
        (case.mistakes).share_names(row.cases.iter().rev().map(|it| &it.mistakes));
        for category in &rounds[0].categories {
            let scores = categories.entry(category).or_default();
            scores.extend(Weighted::of(&case, SCORE));
        }
        row.cases.push(case);
    }
    for (category, scores) in &categories {
        if let Some(score) = interval::mean(scores.iter().copied()) {
            row.metrics
                .set(format!("{CATEGORY_PREFIX}{category}"), score);
        }
    }
    let mean_of = |name| interval::mean_of(&row.cases, name);
    row.score = mean_of(SCORE);
    row.mistakes = Some(mistakes::of_row(task, tallies));
    // An adaptive task plays its categories too unevenly for them to be compared.
    if let Some(score) = row.score.filter(|_| task.levels.is_empty()) {
        row.weakest_categories = mistakes::weakest(&categories, score);
    }
    for metric in task.metrics.iter().filter(|metric| metric.name != SCORE) {
        if let Some(mean) = mean_of(&metric.name) {
            row.metrics.set(metric.name.clone(), mean);
        }
    }

    let mut plays = HashSet::new();
    let independent: Vec<Weighted> = (row.cases.iter())
        .filter(|case| plays.insert(case.play))
        .filter_map(|case| Weighted::of(case, SCORE))
        .collect();
    row.metrics.set(DISTINCT, independent.len() as f64);
    row.interval = (row.score.zip(task.metric(SCORE)))
        .and_then(|(score, metric)| interval::around(score, &independent, metric, task.intervals));
    if rules.is_match() {
        add_record(&mut row.metrics, tallies);
    }
    row.opponents = head_to_head::of(task, tallies);
    if task.is_ladder() {
        Figure::Rating.write(ladder::rating(&task.rungs, tallies), &mut row.metrics);
    }
    for (name, value) in rules.summarize(tallies).entries() {
        row.metrics.set(name, value);
    }
    if !task.levels.is_empty() {
        levels::fill(task, tallies, &mut row);
    }
    row
}

/// What a reader of the models' scores should know.
pub fn warnings(run: &Run) -> Vec<String> {
    let played_alike = |row: &Row| {
        let distinct = row.metrics.get(DISTINCT)? as usize;
        (distinct < row.cases.len()).then(|| {
            format!(
                "{}: {} were played in only {}; equal plays show no more skill, so they count once \
                 in the score's interval, and each counts in a test",
                row.label(),
                counted(row.cases.len(), "case"),
                counted(distinct, "way"),
            )
        })
    };
    let mut warnings = Vec::new();
    for (row, task) in run.rows_with_tasks().filter(|(row, _)| !row.control) {
        warnings.extend(played_alike(row));
        warnings.extend(waves::one_sided(task, row));
        warnings.extend(served_by_several(row));
    }
    warnings
}

fn served_by_several(row: &Row) -> Option<String> {
    let names: Vec<&str> = row.served.model.iter().map(String::as_str).collect();
    (names.len() > 1).then(|| {
        format!(
            "{}: the server named more than one model ({}), so the score may mix their play",
            row.label(),
            one_line(&names.join(", "))
        )
    })
}

/// A row's name in a message.
pub fn label(task: &str, player: &str, prompt: Option<&str>) -> String {
    let parts: Vec<&str> = [task, player].into_iter().chain(prompt).collect();
    one_line(&parts.join(" / ")).into_owned()
}

/// A row's name within its task. The prompt is named only where the task has several.
pub fn short_label(player: &str, prompt: Option<&str>, names_prompt: bool) -> String {
    match prompt {
        None => format!("{player} (control)"),
        Some(prompt) if names_prompt => format!("{player} {prompt}"),
        Some(_) => player.to_owned(),
    }
}

impl Row {
    pub(crate) fn name_in(&self, task: &TaskRecord) -> String {
        short_label(&self.player, self.prompt.as_deref(), task.prompts.len() > 1)
    }

    pub(crate) fn label(&self) -> String {
        label(&self.task, &self.player, self.prompt.as_deref())
    }
}

impl Run {
    /// Each row with its task. A row of an edited run may have none, and is left out.
    pub(crate) fn rows_with_tasks(&self) -> impl Iterator<Item = (&Row, &TaskRecord)> {
        (self.rows.iter()).filter_map(|row| Some((row, self.suite.task(&row.task)?)))
    }
}

/// A player that made no move made no wrong one either, and must not look best for that.
fn without_empty_counts<'t>(task: &TaskRecord, tallies: &'t [Tally]) -> Cow<'t, [Tally]> {
    let has_counts = task.metrics.iter().any(|metric| metric.counts_moves);
    if !has_counts || tallies.iter().any(|tally| tally.own_moves > 0) {
        return Cow::Borrowed(tallies);
    }
    let is_count = |name: &str| task.metric(name).is_some_and(|metric| metric.counts_moves);
    let mut tallies = tallies.to_vec();
    for tally in &mut tallies {
        let others = tally.metrics.entries().filter(|(name, _)| !is_count(name));
        tally.metrics = others.collect();
    }
    Cow::Owned(tallies)
}

fn case_result(task: &TaskRecord, rounds: &[Tally]) -> CaseResult {
    let mut metrics = Metrics::default();
    for (name, _) in rounds.iter().flat_map(|round| round.metrics.entries()) {
        let is_per_case = || task.metric(&name).is_some_and(|metric| metric.per_case);
        if metrics.get(&name).is_none() && is_per_case() {
            let mean = plain_mean(rounds.iter().filter_map(|round| round.metrics.get(&name)));
            metrics.set(name, mean.unwrap_or(f64::NAN));
        }
    }
    if task.metric(OUTPUT_TOKENS).is_some()
        && let Some(mean) = plain_mean(rounds.iter().filter_map(output_tokens))
    {
        metrics.set(OUTPUT_TOKENS, mean);
    }
    let mut case = CaseResult {
        case: rounds[0].case.clone(),
        hash: rounds[0].case_hash,
        play: Digest::of(rounds.iter().map(|round| round.play.to_bytes())),
        rounds: rounds.len() as u32,
        weight: rounds[0].weight,
        score: plain_mean(rounds.iter().map(|round| round.score)).unwrap_or_default(),
        metrics,
        mistakes: Metrics::default(),
        plays: BTreeMap::new(),
    };
    if rounds.len() > 1 && !task.is_match() {
        case.set_plays(per_case(task).map(|metric| {
            let value = |round: &Tally| match metric.name.as_str() {
                SCORE => Some(round.score),
                OUTPUT_TOKENS => output_tokens(round),
                other => round.metrics.get(other),
            };
            let values = rounds.iter().filter_map(value);
            (metric.name.clone(), values.collect())
        }));
    }
    case
}

/// `None` for a control, and where the provider did not count them.
fn output_tokens(round: &Tally) -> Option<f64> {
    let tokens = round.usage.output_tokens?;
    (round.usage.replies() > 0).then_some(tokens as f64)
}

/// Wins, draws and losses, and how many moves they took. A forfeit is a loss.
fn add_record(metrics: &mut Metrics, games: &[Tally]) {
    let moves_in = |outcomes: &[Outcome]| -> Vec<f64> {
        let games = games.iter().filter(|game| outcomes.contains(&game.outcome));
        games.map(|game| f64::from(game.own_moves)).collect()
    };
    let won = moves_in(&[Outcome::Win]);
    let lost = moves_in(&[Outcome::Loss, Outcome::Forfeit]);
    metrics.set(WINS, won.len() as f64);
    metrics.set(DRAWS, moves_in(&[Outcome::Draw]).len() as f64);
    metrics.set(LOSSES, lost.len() as f64);
    for (name, moves) in [(MOVES_TO_WIN, won), (SURVIVAL, lost)] {
        metrics.set(name, plain_mean(moves.into_iter()).unwrap_or(f64::NAN));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;
    use crate::games::Registry;
    use crate::play::{declared_metrics, match_score};

    fn game(case: u32, outcome: Outcome, own_moves: u32) -> Tally {
        Tally {
            case: case.to_string(),
            case_index: case,
            case_hash: Digest::default(),
            categories: vec![if case == 0 { "first" } else { "rest" }.to_owned()],
            weight: f64::from(case + 1),
            round: 1,
            opponent: None,
            outcome,
            score: match_score(outcome),
            metrics: Metrics::from_iter([
                ("forfeit_rate", f64::from(outcome == Outcome::Forfeit)),
                ("private", 1.0),
            ]),
            mistake: None,
            own_moves,
            play: Digest::of([own_moves.to_le_bytes()]),
            rejections: Default::default(),
            usage: Default::default(),
            opponent_usage: None,
            ms: 1,
        }
    }

    #[test]
    fn a_row_without_a_move_has_no_count_of_mistakes() {
        let registry = Registry::built_in();
        let rules = registry.plugin("gomoku").unwrap().rules(&Map::new());
        let rules = rules.unwrap();
        let key = RowKey::new("t", "m", None);
        let missed_fives = |task: &TaskRecord, last_moves: u32| {
            let mut games = [
                game(0, Outcome::Loss, 0),
                game(1, Outcome::Loss, last_moves),
            ];
            games[0].metrics.set("missed_fives", 0.0);
            games[1].metrics.set("missed_fives", last_moves.into());
            let row = row(task, rules.as_ref(), &key, &games);
            assert_eq!(row.value("forfeit_rate"), Some(0.0));
            [
                row.value("missed_fives"),
                row.cases[0].value("missed_fives"),
            ]
        };
        let mut task = TaskRecord {
            metrics: declared_metrics(rules.as_ref(), &[]),
            ..TaskRecord::default()
        };
        assert_eq!(missed_fives(&task, 0), [None, None]);
        assert_eq!(missed_fives(&task, 1), [Some(0.5), Some(0.0)]);

        // The rows of an earlier release must come out as they were stored.
        for metric in &mut task.metrics {
            metric.counts_moves = false;
        }
        assert_eq!(missed_fives(&task, 0), [Some(0.0), Some(0.0)]);
    }

    #[test]
    fn rounds_make_cases_and_only_scores_are_weighted() {
        let rules = Registry::built_in()
            .plugin("gomoku")
            .unwrap()
            .rules(&Map::new())
            .unwrap();
        let task = TaskRecord {
            metrics: declared_metrics(rules.as_ref(), &[]),
            ..TaskRecord::default()
        };
        let key = RowKey {
            task: "t".to_owned(),
            player: "m".to_owned(),
            prompt: Some("p".to_owned()),
        };
        let games = [
            game(0, Outcome::Win, 9),
            game(0, Outcome::Loss, 6),
            game(1, Outcome::Forfeit, 3),
            game(2, Outcome::Draw, 50),
            game(3, Outcome::Draw, 50),
        ];
        let row = row(&task, rules.as_ref(), &key, &games);
        assert_eq!(
            (row.score, row.episodes, row.cases.len()),
            (Some(40.0), 5, 4)
        );
        let names = [
            "forfeit_rate",
            "category.first",
            "distinct",
            "losses",
            "survival",
            "moves_to_win",
            "private",
        ];
        assert_eq!(
            json!(names.map(|name| row.value(name))),
            json!([0.25, 50.0, 3.0, 2.0, 4.5, 9.0, null])
        );
        let mut run = Run {
            rows: vec![row],
            ..Run::default()
        };
        run.suite.tasks.push(TaskRecord {
            id: key.task,
            ..task
        });
        assert!(warnings(&run)[0].starts_with("t / m / p: 4 cases were played in only 3 ways"));

        run.rows[0].served.model.insert("q8".to_owned());
        assert_eq!(warnings(&run).len(), 1);
        run.rows[0].served.model.insert("q4".to_owned());
        assert!(warnings(&run)[1].contains("more than one model (q4, q8)"));
    }
}
