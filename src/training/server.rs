//! Sessions over OpenEnv's WebSocket.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, mpsc};
use tokio::time::timeout;

use super::session::{Session, refusal};
use super::{Environment, MAX_REQUEST_BYTES};
use crate::web::Guard;

/// How long a client is given to take the server's last words.
const CLOSING_TIME: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy)]
pub struct ServerLimits {
    pub sessions: usize,
    /// A session is closed when its client has sent no message for so long. Pings do not count.
    pub idle: Duration,
}

struct Server {
    environment: Arc<Environment>,
    limits: ServerLimits,
    places: Semaphore,
}

pub fn router(environment: Arc<Environment>, limits: ServerLimits, guard: Guard) -> Router {
    let metadata = json!({
        "name": "evalrun",
        "description": "Games with an exact judge. Each action is a model's reply as text.",
        "version": env!("CARGO_PKG_VERSION"),
        "tasks": Vec::from_iter(environment.tasks.iter().map(|task| &task.record.id)),
    });
    let server = Server {
        environment,
        limits,
        places: Semaphore::new(limits.sessions),
    };
    let routes = Router::new()
        .route("/ws", get(upgrade))
        .route("/health", get(Json(json!({"status": "healthy"}))))
        .route("/metadata", get(Json(metadata)))
        .route("/schema", get(Json(schema())));
    guard.protect(routes.with_state(Arc::new(server)))
}

fn schema() -> Value {
    let object = |properties: Value| json!({"type": "object", "properties": properties});
    let optional = |kind: &str| json!({"type": [kind, "null"]});
    let mut action = object(json!({"reply": {"type": "string"}, "truncated": {"type": "boolean"}}));
    action["required"] = json!(["reply"]);
    json!({
        "action": action,
        "observation": object(json!({
            "messages": {"type": "array", "items": {"type": "object"}},
            "prefill": optional("string"),
            "task": {"type": "string"},
            "seed": {"type": "integer"},
            "legal": optional("boolean"),
            "move": optional("string"),
            "feedback": optional("object"),
            "outcome": optional("string"),
        })),
        "state": object(json!({"episode_id": optional("string"), "step_count": {"type": "integer"}})),
    })
}

async fn upgrade(State(server): State<Arc<Server>>, request: WebSocketUpgrade) -> Response {
    let limited = request.max_message_size(MAX_REQUEST_BYTES);
    limited.on_upgrade(|socket| serve(server, socket))
}

async fn serve(server: Arc<Server>, socket: WebSocket) {
    let (mut sink, stream) = socket.split();
    let (sender, mut requests) = mpsc::channel(1);
    // Reading goes on during a step, so that the client's pings are answered.
    tokio::select! {
        () = read_requests(stream, sender) => {}
        () = answer_requests(&server, &mut requests, &mut sink) => {}
    }
    // The client may have gone.
    let _ = timeout(CLOSING_TIME, sink.close()).await;
}

async fn read_requests(mut stream: SplitStream<WebSocket>, requests: mpsc::Sender<Message>) {
    while let Some(Ok(message)) = stream.next().await {
        let is_request = matches!(message, Message::Text(_) | Message::Binary(_));
        if is_request && requests.send(message).await.is_err() {
            return;
        }
    }
}

async fn answer_requests(
    server: &Server,
    requests: &mut mpsc::Receiver<Message>,
    sink: &mut SplitSink<WebSocket, Message>,
) {
    let ServerLimits { sessions, idle } = server.limits;
    let text = |answer: Value| Message::Text(answer.to_string().into());
    let Ok(_place) = server.places.try_acquire() else {
        // A client that is turned away before it has asked would see only a closed socket.
        let _ = timeout(CLOSING_TIME, requests.recv()).await;
        let message = format!("all {sessions} sessions are taken; raise --max-sessions");
        let answer = text(refusal("CAPACITY_REACHED", message));
        let _ = timeout(CLOSING_TIME, sink.send(answer)).await;
        return;
    };
    let mut session = Session::new(Arc::clone(&server.environment));
    while let Ok(Some(request)) = timeout(idle, requests.recv()).await {
        let Some(answer) = session.answer_text(&request.into_data()).await else {
            return;
        };
        if !matches!(timeout(idle, sink.send(text(answer))).await, Ok(Ok(()))) {
            return;
        }
    }
}
