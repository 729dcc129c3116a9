//! `evalrun env judge`

use std::io;
use std::sync::Arc;

use futures_util::future::try_join_all;
use serde_json::{Value, json};

use super::lines::{Line, Lines, write_lines};
use super::{CaseChoice, TaskChoice};
use crate::base::text::counted;
use crate::base::{InputError, cores};
use crate::cli::Exit;
use crate::training::Environment;

/// Answer each line {"case", "reply"} on standard input with {"reward", "legal", "move", "feedback"}
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  evalrun env judge suites/mine.yaml < replies.jsonl")]
pub struct Args {
    #[command(flatten)]
    tasks: TaskChoice,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let environment = Arc::new(args.tasks.open(CaseChoice::default()).await?);
    let mut input = Lines::new(io::stdin());
    let mut errors = 0;
    while let Some(lines) = input.next_lines()? {
        let answers = answer_on_all_cores(&environment, lines).await?;
        let refusals = answers.iter().filter(|it| it.get("error").is_some());
        errors += refusals.count();
        if !write_lines(&answers)? {
            break;
        }
    }
    if errors > 0 {
        let message = format!("{} could not be judged", counted(errors, "line"));
        return Err(InputError::new(message).help("the answer to each has the cause as `error`"));
    }
    Ok(Exit::Passed)
}

async fn answer_on_all_cores(
    environment: &Arc<Environment>,
    mut lines: Vec<Line>,
) -> Result<Vec<Value>, InputError> {
    let share = lines.len().div_ceil(cores());
    let own_lines: Vec<Line> = lines.drain(..share).collect();
    let mut others = Vec::new();
    while !lines.is_empty() {
        let part = lines.drain(..share.min(lines.len())).collect();
        others.push(tokio::spawn(answer(Arc::clone(environment), part)));
    }
    let mut answers = answer(Arc::clone(environment), own_lines).await;
    let others = try_join_all(others).await;
    let others = others.map_err(|error| InputError::new(format!("internal error: {error}")))?;
    answers.extend(others.into_iter().flatten());
    Ok(answers)
}

async fn answer(environment: Arc<Environment>, lines: Vec<Line>) -> Vec<Value> {
    let mut answers = Vec::new();
    for line in lines {
        let verdict = match line {
            Ok(line) => environment.judge(&line).await,
            Err(error) => Err(error),
        };
        answers.push(match verdict {
            Ok(verdict) => json!(verdict),
            Err(error) => json!({"error": error.to_string()}),
        });
    }
    answers
}
