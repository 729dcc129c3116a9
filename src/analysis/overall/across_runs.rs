//! The overall scores of a leaderboard, where a model's rows may come from several runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::notes::{Notes, SOME_TASKS_ONLY};
use super::scale::Scale;
use super::winners::{Winners, winners};
use super::{first_prompt, has_one_task};
use crate::analysis::grouping::by_key;
use crate::analysis::latest::{Latest, LatestRow};
use crate::base::text::counted;
use crate::results::{Overall, Row, Run, TaskRecord, split_in_title};

/// The tasks behind overall scores that can be compared with each other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OverallGroup {
    /// The name of the latest suite that had these tasks.
    pub suite: String,
    /// A heading that tells the group from others.
    pub title: String,
    /// The ids of the tasks that count.
    pub tasks: Vec<String>,
    /// The score of the `greedy` control, for scale, if it has played all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub greedy: Option<Overall>,
    /// What the scores mean, and why a model has none.
    pub notes: Vec<String>,
}

/// A model's place by its overall score.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OverallStanding {
    /// The place of its group in `overall_groups`, from 0.
    pub group: usize,
    /// The place in its group, from 1; equal scores share one.
    pub rank: usize,
    /// The player, with as much more as tells it from the others in its group.
    pub label: String,
    /// The prompt in each of its group's tasks.
    pub prompts: Vec<String>,
    /// The player and its score.
    #[serde(flatten)]
    pub overall: Overall,
}

/// A suite's tasks, each as its group of comparable rows and its id.
type TaskSet<'a> = BTreeSet<(Option<usize>, &'a str)>;

/// A group for each suite among `runs`, which come oldest first, and the scores of all groups.
pub fn across_runs<'a>(
    runs: &[&'a Run],
    latest: &Latest<'a>,
) -> (Vec<OverallGroup>, Vec<OverallStanding>) {
    let tasks_of = |run: &&'a Run| -> TaskSet<'a> {
        let tasks = run.suite.tasks.iter();
        tasks
            .map(|it| (latest.group_of(run, it), &*it.id))
            .collect()
    };
    // A predecessor's order is that of one game.
    let is_own = |run: &&Run| run.imported_from.is_none() && run.ranked_by.is_empty();
    let suites = by_key(runs.iter().copied().filter(is_own), tasks_of);
    // Part of a suite must not give a model a score that the whole suite denies it.
    let is_part =
        |tasks: &TaskSet<'a>| (suites.keys()).any(|it| it != tasks && it.is_superset(tasks));
    let mut whole: Vec<&Vec<&Run>> = (suites.iter())
        .filter_map(|(tasks, runs)| (!is_part(tasks)).then_some(runs))
        .collect();
    whole.sort_by_key(|runs| std::cmp::Reverse(case_count(&runs[0].suite.tasks)));

    let (mut groups, mut standings) = (Vec::new(), Vec::new());
    for runs in whole {
        let (group, ranked) = rank_suite(runs, latest, groups.len());
        if !ranked.is_empty()
            || (!has_one_task(&runs[runs.len() - 1].suite) && !group.notes.is_empty())
        {
            groups.push(group);
            standings.extend(ranked);
        }
    }
    (groups, standings)
}

fn case_count(tasks: &[TaskRecord]) -> usize {
    (tasks.iter()).fold(0, |sum, task| task.cases.saturating_add(sum))
}

/// The latest rows of one suite's tasks.
#[derive(Default)]
struct SuiteRows<'a> {
    /// By task and player.
    controls: HashMap<(&'a str, &'a str), &'a Row>,
    /// By the model's name on the leaderboard, and then by task and prompt.
    models: BTreeMap<&'a str, HashMap<(&'a str, &'a str), &'a LatestRow<'a>>>,
}

impl<'a> SuiteRows<'a> {
    fn of(run: &'a Run, latest: &'a Latest<'a>) -> Self {
        let mut rows = Self::default();
        for task in &run.suite.tasks {
            let group = latest.group_of(run, task).into_iter();
            for each in group.flat_map(|group| &latest.groups[group]) {
                let row = each.row;
                match &row.prompt {
                    None => drop(rows.controls.insert((&task.id, &row.player), row)),
                    Some(prompt) if row.task == task.id => {
                        let own = rows.models.entry(each.name()).or_default();
                        own.insert((&task.id, prompt), each);
                    }
                    Some(_) => {}
                }
            }
        }
        rows
    }
}

/// Ranks the models on the tasks that `runs` share, by the weights of the last of them.
fn rank_suite<'a>(
    runs: &[&'a Run],
    latest: &'a Latest<'a>,
    place: usize,
) -> (OverallGroup, Vec<OverallStanding>) {
    let whole = || (runs.iter().copied()).filter(|run| !run.suite.narrowing.tasks);
    let last = whole().next_back().unwrap_or(runs[0]);
    let suite = &last.suite;
    let mut group = OverallGroup {
        suite: suite.name.clone(),
        title: format!(
            "overall: {}, {}{}, seed {}",
            suite.name,
            counted(case_count(&suite.tasks), "case"),
            split_in_title(suite.split()),
            suite.seed
        ),
        tasks: Vec::new(),
        greedy: None,
        notes: Vec::new(),
    };
    if runs.iter().all(|run| run.is_trial()) {
        group.title += " (trial)";
    }
    let rows = SuiteRows::of(last, latest);
    if rows.models.is_empty() {
        return (group, Vec::new());
    }
    if suite.narrowing.tasks {
        group.notes.push(SOME_TASKS_ONLY.to_owned());
        return (group, Vec::new());
    }
    let scale = Scale::of(&suite.tasks, |task, control| {
        rows.controls.get(&(&*task.id, control)).copied()
    });
    let prompts_in = |run: &'a Run| -> Vec<&'a str> {
        let tasks = scale.tasks().filter_map(|task| run.suite.task(&task.id));
        tasks.map(first_prompt).collect()
    };
    let with_models = whole().filter(|run| run.has_model());
    let mut choices: BTreeSet<Vec<&str>> = with_models.map(prompts_in).collect();
    if choices.is_empty() {
        choices.insert(prompts_in(last));
    }

    let (mut standings, mut notes) = (Vec::new(), Notes::default());
    let mut known_winners = HashMap::<_, Winners<'_>>::new();
    // A row's own run says whether another prompt beat it.
    let mut winner_over = |first: &LatestRow<'a>| {
        let LatestRow { run, task, row, .. } = *first;
        let found =
            (known_winners.entry((&run.id, &task.id))).or_insert_with(|| winners(run, task));
        let is_first = row.prompt.as_deref() == Some(first_prompt(task));
        found.get(&*row.player).copied().filter(|_| is_first)
    };
    for (name, own) in &rows.models {
        let before = standings.len();
        for prompts in &choices {
            let found = (scale.tasks().zip(prompts))
                .map(|(task, prompt)| own.get(&(&*task.id, *prompt)).copied());
            let Some(mut found) = found.collect::<Option<Vec<&LatestRow<'a>>>>() else {
                continue;
            };
            let mut prompts = prompts.clone();
            let mut winning = BTreeMap::new();
            for (place, task) in scale.tasks().enumerate() {
                if let Some(winner) = winner_over(found[place])
                    && let Some(row) = own.get(&(&*task.id, winner))
                {
                    (found[place], prompts[place]) = (*row, winner);
                    winning.insert(task.id.clone(), winner.to_owned());
                }
            }
            if (standings[before..].iter()).any(|it: &OverallStanding| it.prompts == prompts) {
                continue;
            }
            let rows: Vec<&Row> = found.iter().map(|latest| latest.row).collect();
            let Some(mut scored) = scale.score(&rows) else {
                continue;
            };
            scored.overall.winners = winning;
            let label = label(name, &prompts, &choices) + &prompt_versions(&found);
            notes.scored(&label, &scored);
            standings.push(OverallStanding {
                group: place,
                rank: 0,
                label,
                prompts: prompts.iter().map(|&prompt| prompt.into()).collect(),
                overall: scored.overall,
            });
        }
        if standings.len() == before {
            let lacks = |id: &&str| own.keys().all(|(task, _)| task != id);
            let lacking: Vec<&str> = scale.tasks().map(|it| &*it.id).filter(lacks).collect();
            let reason = if lacking.is_empty() {
                "the prompts are not those that the suite lists first".to_owned()
            } else {
                format!("no whole result covers {}", lacking.join(", "))
            };
            notes.unscored(name, reason);
        }
    }
    rank(&mut standings);
    group.greedy = scale.greedy().filter(|_| !standings.is_empty());
    group.tasks = scale.tasks().map(|task| task.id.clone()).collect();
    group.notes = notes.sentences(&scale);
    (group, standings)
}

/// A model's name, with those of its prompts that other runs chose otherwise.
fn label(name: &str, prompts: &[&str], choices: &BTreeSet<Vec<&str>>) -> String {
    let mut words = vec![name];
    for (place, prompt) in prompts.iter().enumerate() {
        if choices.iter().any(|other| other[place] != *prompt) {
            words.push(prompt);
        }
    }
    words.dedup();
    words.join(" ")
}

/// Marks a score that rests on prompts which other models were given in another wording.
fn prompt_versions(rows: &[&LatestRow<'_>]) -> String {
    let version = |latest: &&LatestRow<'_>| {
        let version = latest.prompt_version?;
        Some(format!("{} prompt v{version}", latest.row.task))
    };
    let versions: Vec<String> = rows.iter().filter_map(version).collect();
    if versions.is_empty() {
        return String::new();
    }
    format!(" ({})", versions.join(", "))
}

fn rank(standings: &mut [OverallStanding]) {
    standings.sort_by(|a, b| b.overall.score.total_cmp(&a.overall.score));
    let mut rank = 1;
    for equals in standings.chunk_by_mut(|a, b| a.overall.score == b.overall.score) {
        equals.iter_mut().for_each(|it| it.rank = rank);
        rank += equals.len();
    }
}
