//! evalrun tells whether a model or a prompt got better or worse, by making it play games that
//! have an exact judge.

pub mod analysis;
mod base;
#[doc(hidden)]
pub mod cli;
mod games;
mod import;
pub mod life;
mod model;
mod play;
mod prompt;
mod report;
pub mod results;
mod run;
mod suite;
