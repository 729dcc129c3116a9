//! The searches that are refused before any request, though their suite is sound.

use super::costs::Costs;
use super::forecast::Forecast;
use super::rule::Rule;
use super::sizing;
use crate::base::InputError;
use crate::base::text::counted;
use crate::play::{OpponentKind, Split};
use crate::report::figures;
use crate::results::{Budget, TaskRecord};
use crate::run::Amount;
use crate::suite::{self, Document, Overrides, Plan, PlannedModel, Purpose};

pub const FEWEST_DEV_CASES: usize = 4;

/// The one task and the budget. The suite is checked as it is written, and must leave one model.
pub async fn chosen_task(
    document: &Document,
    overrides: &Overrides,
    requests: Option<u64>,
) -> Result<(TaskRecord, Budget), InputError> {
    let overrides = Overrides {
        limit: Some(1),
        ..overrides.clone()
    };
    let plan = suite::load(document, &overrides, Purpose::Reading).await?;
    let [task] = &plan.record.tasks[..] else {
        let ids = Vec::from_iter(plan.record.tasks.iter().map(|task| task.id.as_str()));
        let error = InputError::new(format!("a search takes one task, not {}", ids.len()));
        return Err(error.help(format!("choose one with --task: {}", ids.join(", "))));
    };
    if plan.tasks[0].game.opponent() == OpponentKind::RoundRobin {
        return Err(InputError::new(format!(
            "the task {} is a round robin, in which all models share one prompt",
            task.id
        ))
        .help("search on a task with `opponent: { model: NAME }`"));
    }
    let model_rows = plan.rows.iter().filter(|row| row.player.is_some());
    let players = model_rows.count() / task.prompts.len();
    if players != 1 {
        let error = InputError::new(format!("a search takes one model, not {players}"));
        return Err(error.help("name it with --model"));
    }
    let mut budget = plan.record.budget;
    budget.requests = requests.or(budget.requests);
    if budget == Budget::default() {
        return Err(InputError::new("a search needs a budget")
            .help("add --requests N, such as 3000, or give the suite a `budget`"));
    }
    Ok((task.clone(), budget))
}

pub fn refuse_batches<'a>(
    mut models: impl Iterator<Item = &'a PlannedModel>,
) -> Result<(), InputError> {
    let Some(batched) = models.find(|model| model.spec.record.batch) else {
        return Ok(());
    };
    Err(InputError::new(format!(
        "`{}` is asked in batches, and each of a search's many stages could wait a day for one",
        batched.spec.record.player
    ))
    .help("remove `batch = true` from its model file"))
}

pub fn check_budget(
    budget: Budget,
    costs: &Costs,
    rule: &Rule,
    task: &TaskRecord,
) -> Result<(), InputError> {
    if budget.requests.is_none() && budget.tokens.is_none() && !costs.is_priced {
        return Err(InputError::new(
            "the budget is in dollars, and nothing tells yet what a case costs, so the final test \
             cannot be sized",
        )
        .help(
            "add --requests N, give the model a `price`, or first run the suite with --limit 12",
        ));
    }
    let limit = Amount::limit_of(budget) - costs.headroom;
    if sizing::is_enough(rule, limit, costs.prices, &task.gate) {
        return Ok(());
    }
    let error =
        InputError::new("the budget is too small for a search and a test that could show a gain");
    let Some(least) = sizing::least_budget(rule, costs.prices, &task.gate) else {
        return Err(error);
    };
    let least = least + costs.headroom;
    let whole = |amount: f64, noun| counted(amount.ceil() as u64, noun);
    let parts = [
        budget.requests.map(|_| whole(least.requests, "request")),
        budget.tokens.map(|_| whole(least.tokens, "token")),
        budget.usd.map(|_| figures::cost(Some(least.usd))),
    ];
    Err(error.help(format!(
        "the least that could show even a huge gain is about {}; a useful search takes twenty times that",
        Vec::from_iter(parts.into_iter().flatten()).join(" and ")
    )))
}

/// Refuses a search whose final test would need a larger gain than a score can make.
pub fn check_gain(forecast: &Forecast) -> Result<(), InputError> {
    let task = &forecast.record;
    // A ladder is tested by its rating, which has no top.
    let has_top = task.metric("score").is_some_and(|score| score.bounded) && !task.is_ladder();
    if !has_top || forecast.detectable <= 100.0 {
        return Ok(());
    }
    let message = format!(
        "with a `margin` of {}, a final test of {} could show no gain within the score's range",
        task.gate.margin,
        counted(forecast.test_cases, "case")
    );
    Err(InputError::new(message).help(
        "lower `margin` in the gate, or give the test more cases with a larger budget or set",
    ))
}

pub fn check_cases(dev: &Plan, test: &Plan) -> Result<(), InputError> {
    let task = &test.record.tasks[0];
    let needs = [
        (test, Split::Test, sizing::fewest_test_cases(&task.gate)),
        (dev, Split::Dev, FEWEST_DEV_CASES),
    ];
    for (plan, half, fewest) in needs {
        let cases = plan.tasks[0].case_count;
        if cases < fewest {
            return Err(InputError::new(format!(
                "the set of the task {} is too small to show a gain: its `{half}` half has {}, and \
                 a search needs at least {fewest}",
                task.id,
                counted(cases, "case")
            ))
            .help("choose a larger set, or one that is made from the seed"));
        }
    }
    Ok(())
}
