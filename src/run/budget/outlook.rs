//! How a budget will hold a plan back, worked out before any request.

use super::account::Account;
use super::amount::Amount;
use crate::base::text::{counted, one_line};
use crate::results::Budget;
use crate::suite::{ModelIndex, Plan};

/// How many of a model's requests, with prompts of so many bytes, the budget lets be in flight at
/// the start. `None` if it sets no limit in dollars or tokens.
pub fn requests_covered(plan: &Plan, model: ModelIndex, prompt_bytes: u64) -> Option<u64> {
    let mut account = Account::new(plan, model);
    account.note_prompt(prompt_bytes);
    let budget = Budget {
        requests: None,
        ..plan.record.budget
    };
    let times = Amount::limit_of(budget).times(account.reserve());
    let whole = if plan.models[model].spec.token_cap().is_some() {
        times.floor()
    } else {
        times.ceil()
    };
    whole.is_finite().then_some(whole as u64)
}

/// Advice, if a model with no token cap would have to wait for the budget.
pub fn note_on_caps(plan: &Plan) -> Option<String> {
    ModelIndex::enumerate(&plan.models).find_map(|(place, model)| {
        let covered = requests_covered(plan, place, 0)?.max(1);
        let mut wanted = plan.episodes_of_model(place);
        if !model.spec.record.batch {
            wanted = wanted.min(model.concurrency as u64);
        }
        (model.spec.token_cap().is_none() && covered < wanted).then(|| {
            format!(
                "{} has no token cap, so the budget must allow for very long replies, and covers \
                 only {} at a time at first; a cap (`max_tokens` in `extra_body`) would make the \
                 run faster, and its limit exact",
                one_line(&model.spec.record.player),
                counted(covered, "request"),
            )
        })
    })
}
