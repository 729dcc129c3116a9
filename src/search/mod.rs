//! Searches for a better prompt. `docs/reference/optimize.md` gives the method.
//!
//! `rule` and `sizing` make every decision, and do no I/O. `setup` checks all that can be checked
//! before a request, and `optimizer` carries the decisions out.

mod checks;
mod costs;
mod dev_episodes;
mod final_test;
mod folder;
mod forecast;
mod halves;
mod optimizer;
mod quotes;
mod reply;
mod rule;
mod setup;
#[cfg(test)]
mod simulation;
mod sizing;
mod variant;
mod writer;

pub use folder::Destination;
pub use forecast::Forecast;
pub use optimizer::Optimizer;
pub use setup::{Request, Setup};

/// Whether a writer's reply gives a text. If so, a model must be sent just that text.
#[cfg(any(test, fuzzing))]
pub fn fuzz_reply(reply: &str) -> bool {
    let Ok(text) = reply::read(reply, 300) else {
        return false;
    };
    assert_eq!(variant::sent_as_system(&text), text);
    true
}
