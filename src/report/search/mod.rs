//! The result of a search for a prompt, in words. The terminal and the page share them.

mod page;
mod tree;

pub use page::write_page;

use super::figures::{self, Style};
use super::table::{Kind, Table};
use crate::base::text::{counted, one_line};
use crate::results::{Ending, SCORE, Search, TaskRecord, TestedPrompt, Usage, Verdict};

/// Between even players, a point of score is about so many of Elo.
const ELO_PER_POINT: f64 = 7.0;
const HEADINGS: [&str; 3] = ["input tokens", "output tokens", "cost"];

/// For the terminal, once the search is complete.
pub fn summary(search: &Search) -> String {
    let mut paragraphs = vec![format!("{}\n{}", headline(search), finding(search))];
    if let Some(rows) = test_rows(search) {
        let cases = counted(search.test.cases.unwrap_or(0), "test case");
        let on_test = format!("on {cases}");
        let metric = (Kind::Figure, search.metric.as_str());
        let [input, output, cost] = HEADINGS.map(|heading| (Kind::Figure, heading));
        let columns = [(Kind::Name, on_test.as_str()), metric, input, output, cost];
        let table = Table::of(columns, rows.into_iter()).text();
        paragraphs.push(table + &cost_change(search).unwrap_or_default());
    }
    paragraphs.extend(search.diff.clone());
    if let Some(line) = search.suite_line.as_ref().filter(|_| is_improved(search)) {
        let task = one_line(&search.task);
        paragraphs.push(format!(
            "To use it, give the task {task} this line:\n  {line}"
        ));
    }
    paragraphs.push(account(search).join("\n"));
    Vec::from_iter(paragraphs.iter().map(|it| it.trim_end())).join("\n\n")
}

fn is_improved(search: &Search) -> bool {
    search.verdict == Some(Verdict::Improved)
}

fn headline(search: &Search) -> String {
    let first = one_line(&search.candidates[0].name);
    match search.verdict {
        None => "The search is unfinished, and has no verdict yet.".to_owned(),
        Some(Verdict::Improved) => format!("The search found a better prompt than {first}."),
        Some(_) => format!("No gain was proved, so keep {first}."),
    }
}

/// The result of the final test.
fn finding(search: &Search) -> String {
    let (Some(verdict), Some(winner)) = (search.verdict, search.winner) else {
        return "Only the final test tells whether a candidate is better.".to_owned();
    };
    if winner == 0 {
        return "No candidate beat it on dev, so there was nothing to test.".to_owned();
    }
    let mut finding = format!(
        "On test, {} differs by {} in {} (95% interval {}): {verdict}.",
        one_line(&search.candidates[winner].name),
        figures::signed(search.difference, style(search)),
        search.metric,
        figures::range(search.interval, style(search), figures::signed),
    );
    if verdict == Verdict::Inconclusive {
        let gain = gain_in_words(&search.suite.tasks[0], search.test.detectable);
        finding += &format!("\nA test of this size may miss a gain of less than {gain}.");
    }
    finding
}

fn style(search: &Search) -> Style {
    Style::of(search.suite.tasks[0].metric(&search.metric))
}

/// A gain that is given in percent of the score's scale.
pub fn gain_in_words(task: &TaskRecord, percent: f64) -> String {
    let bounded = task.metric(SCORE).filter(|score| score.bounded);
    match bounded.and_then(|score| score.max) {
        _ if task.is_ladder() => format!("{:.0} Elo", percent * ELO_PER_POINT),
        Some(max) => format!("{:.0} points", percent * max / 100.0),
        None => format!("{percent:.0}% of the score"),
    }
}

/// For each side of the final test: its name, its value, and a figure for each of the [`HEADINGS`].
fn test_rows(search: &Search) -> Option<[[String; 5]; 2]> {
    let row = |side: &TestedPrompt| {
        [
            side.prompt.clone(),
            figures::number(side.value, style(search)),
            figures::tokens(side.usage.input_tokens),
            figures::tokens(side.usage.output_tokens),
            figures::cost(side.usage.usd),
        ]
    };
    Some([search.test.base.as_ref()?, search.test.new.as_ref()?].map(row))
}

fn cost_change(search: &Search) -> Option<String> {
    let sides = [search.test.base.as_ref()?, search.test.new.as_ref()?];
    let change = |figure: fn(&Usage) -> Option<f64>| {
        let [base, new] = sides.map(|side| Some(figure(&side.usage)? / side.episodes as f64));
        let percent = 100.0 * (new? / base? - 1.0);
        percent.is_finite().then(|| format!("{percent:+.0}%"))
    };
    let tokens = change(|usage| Some(usage.tokens()? as f64))?;
    let cost = change(|usage| usage.usd).map(|cost| format!(", and the cost by {cost}"));
    let cost = cost.unwrap_or_default();
    Some(format!(
        "  The new prompt changes the tokens by {tokens}{cost}."
    ))
}

/// What the search did and took.
fn account(search: &Search) -> Vec<String> {
    let mut lines = Vec::new();
    if search.writer.is_some() {
        let written = search.candidates.iter().filter(|it| it.parent.is_some());
        let refused = written.clone().filter(|it| it.refused.is_some()).count();
        let generations = search.generations.iter().filter(|it| it.replies > 0);
        let mut line = format!(
            "The writer gave {} in {}",
            counted(written.count(), "candidate"),
            counted(generations.count(), "generation")
        );
        if refused > 0 {
            line += &format!(", with {refused} refused");
        }
        lines.push(line + ".");
    }
    lines.extend(search.ending.and_then(early_ending).map(str::to_owned));
    let requests = counted(search.usage.requests, "request");
    let tokens = figures::tokens(search.usage.tokens());
    let took = match (search.usage.tokens(), search.usage.usd) {
        (Some(_), usd @ Some(_)) => {
            format!("{requests}, {tokens} tokens and {}", figures::cost(usd))
        }
        (Some(_), None) => format!("{requests} and {tokens} tokens"),
        (None, _) => requests,
    };
    lines.push(format!(
        "It took {took}. Of the requests, {} went to dev, {} to the writer and {} to test.",
        search.dev_usage.requests, search.writer_usage.requests, search.test.usage.requests
    ));
    lines
}

fn early_ending(ending: Ending) -> Option<&'static str> {
    match ending {
        Ending::Budget | Ending::Generations | Ending::NoWriter => None,
        Ending::NoMistakes => {
            Some("The search ended early, since its winner lost no points on dev.")
        }
        Ending::Refusals => Some(
            "The search ended early, since the writer's replies kept being refused. The report says why.",
        ),
    }
}

/// A line of progress, if the newest generation has ended. It gives no score, since one from `dev`
/// would be taken for the gain.
pub fn generation_line(search: &Search) -> Option<String> {
    let (number, generation) = search.generations.iter().enumerate().next_back()?;
    let winner = generation.winner?;
    let name = one_line(&search.candidates[winner].name);
    let mut line = match generation.entrants.len() {
        1 if generation.replies > 0 => format!("Generation {number}: {name} stays"),
        1 => format!(
            "Generation {number}: {name} played {}",
            counted(generation.cases_of(winner), "case")
        ),
        entrants => format!("Generation {number}: {name} is the best of {entrants} on dev"),
    };
    let own = search
        .candidates
        .iter()
        .filter(|it| it.generation == number);
    let causes = Vec::from_iter(own.filter_map(|it| it.refused.as_deref()));
    if let Some(first) = causes.first() {
        line += &format!("; {} refused ({})", causes.len(), one_line(first));
    }
    Some(line)
}

/// The key of a task that gives it this one prompt.
pub fn suite_line(prompt: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-".contains(c);
    if prompt.chars().all(is_plain) {
        format!("prompts: [{prompt}]")
    } else {
        format!("prompts: [{}]", serde_json::Value::from(prompt))
    }
}
