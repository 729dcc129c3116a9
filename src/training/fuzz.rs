//! The judge's lines, a row's `case`, and a session's messages.

use std::sync::Arc;

use serde_json::{Value, json};

use super::decision::with_checksum;
use super::{Choice, Environment, NumberedSessions};
use crate::suite::Document;

async fn environment() -> Environment {
    let mut document = Document::built(json!({"tasks": [
        {"game": "chess", "positions": {"set": "mates", "categories": ["mate-1"], "sample": 1}},
        {"game": "gomoku", "size": 7, "positions": {"set": "wins", "categories": ["win-1"], "sample": 1}},
        {"game": "life", "rows": 3, "cols": 3, "pinned_cells": 2, "rounds": 1},
    ]}));
    document.workspace = document.workspace.without_programs();
    let opened = Environment::open(document, Choice::default()).await;
    opened.expect("the suite is valid")
}

/// The first line is a case without its checksum and its `rules`, which are put right. The rest is
/// the reply.
pub async fn case(text: &str) -> bool {
    let environment = environment().await;
    let _ = environment.judge(text.as_bytes()).await;
    let (case, reply) = text.split_once('\n').unwrap_or((text, ""));
    let Ok(Value::Object(mut case)) = serde_json::from_str(case) else {
        return false;
    };
    let mut tasks = environment.tasks.iter();
    let task = tasks.find(|it| case.get("task") == Some(&json!(it.record.id)));
    case.insert("rules".to_owned(), json!(task.map(|it| it.rules_hash)));
    let line = json!({"case": with_checksum(&Value::from(case).to_string()), "reply": reply});
    environment.judge(line.to_string().as_bytes()).await.is_ok()
}

pub async fn session(text: &str) -> bool {
    let mut sessions = NumberedSessions::new(Arc::new(environment().await));
    let mut is_accepted = true;
    for line in text.lines() {
        is_accepted &= sessions.answer(Ok(line.as_bytes())).await["type"] != "error";
    }
    is_accepted
}
