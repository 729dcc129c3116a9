//! A chat endpoint on loopback that answers at once and counts what it is asked.
//!
//! The model `life` gives a new board each time, and `slow` does so after a delay. `chess-N` names
//! the legal move that stands at place N, and `chess` gives the first as evalrun's prompt asks.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use axum::extract::State;
use axum::http::StatusCode;
use axum::{Json, Router, routing::post};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shakmaty::{CastlingMode, Chess, Position, fen::Fen};
use tokio::net::TcpSocket;

use crate::life;

pub const SLOW_REPLY: Duration = Duration::from_millis(500);
const BACKLOG: u32 = 4096;

pub struct Endpoint {
    pub url: String,
    seen: Arc<Mutex<Seen>>,
}

/// What has been asked since it was last taken.
#[derive(Default)]
pub struct Traffic {
    pub requests: usize,
    pub most_at_once: usize,
}

#[derive(Default)]
struct Seen {
    traffic: Traffic,
    in_flight: usize,
    last_messages: Vec<Message>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub role: String,
    pub content: String,
}

#[derive(Deserialize)]
struct Request {
    model: String,
    messages: Vec<Message>,
}

impl Endpoint {
    /// It serves on one thread until the process ends.
    pub fn start() -> Result<Self> {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().build()?;
        let listener = runtime.block_on(async {
            let socket = TcpSocket::new_v4()?;
            socket.bind(([127, 0, 0, 1], 0).into())?;
            socket.listen(BACKLOG)
        })?;
        let endpoint = Self {
            url: format!("http://{}/v1", listener.local_addr()?),
            seen: Arc::default(),
        };
        let routes = Router::new().route("/v1/chat/completions", post(answer));
        let routes = routes.with_state(Arc::clone(&endpoint.seen));
        std::thread::spawn(move || runtime.block_on(async { axum::serve(listener, routes).await }));
        Ok(endpoint)
    }

    /// The boards start again from the first, too.
    pub fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut self.seen.lock().unwrap().traffic)
    }

    pub fn last_messages(&self) -> Vec<Message> {
        self.seen.lock().unwrap().last_messages.clone()
    }
}

async fn answer(
    State(seen): State<Arc<Mutex<Seen>>>,
    Json(Request { model, messages }): Json<Request>,
) -> Result<Json<Value>, StatusCode> {
    let prompt_tokens = messages.iter().map(|it| it.content.len()).sum::<usize>() / 4;
    let chess = chess_reply(&model, &messages)?;
    let number = {
        let mut seen = seen.lock().unwrap();
        seen.last_messages = messages;
        seen.in_flight += 1;
        seen.traffic.most_at_once = seen.traffic.most_at_once.max(seen.in_flight);
        seen.traffic.requests += 1;
        seen.traffic.requests - 1
    };
    if model == "slow" {
        tokio::time::sleep(SLOW_REPLY).await;
    }
    seen.lock().unwrap().in_flight -= 1;
    let content = chess.unwrap_or_else(|| format!("{{\"board\": {:?}}}", life::cells(number)));
    let completion_tokens = content.len() / 2;
    Ok(Json(json!({
        "id": format!("chatcmpl-{number}"),
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{
            "index": 0,
            "message": {"role": "assistant", "content": content},
            "finish_reason": "stop",
        }],
        "usage": {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": completion_tokens,
            "total_tokens": prompt_tokens + completion_tokens,
        },
    })))
}

/// `None` if the model plays no chess.
fn chess_reply(model: &str, messages: &[Message]) -> Result<Option<String>, StatusCode> {
    let move_at = |place| chess_move(place, messages).ok_or(StatusCode::BAD_REQUEST);
    if model == "chess" {
        let played = move_at("0")?;
        let reply = format!("This keeps the position sound.\n\nMove: {played}");
        return Ok(Some(reply));
    }
    model.strip_prefix("chess-").map(move_at).transpose()
}

fn chess_move(place: &str, messages: &[Message]) -> Option<String> {
    let mut lines = messages.iter().flat_map(|it| it.content.lines());
    let fen: Fen = lines
        .find_map(|line| line.strip_prefix("FEN: "))?
        .parse()
        .ok()?;
    let position: Chess = fen.into_position(CastlingMode::Standard).ok()?;
    let moves = position.legal_moves();
    let played = moves.iter().cycle().nth(place.parse().ok()?)?;
    Some(played.to_uci(CastlingMode::Standard).to_string())
}
