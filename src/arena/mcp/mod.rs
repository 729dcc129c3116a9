//! MCP over Streamable HTTP, for the revisions with sessions and the stateless one alike.

mod answers;
mod sessions;
mod text;
mod tools;

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::RwLock;
use tokio_util::sync::CancellationToken;

use self::sessions::StoredSessions;
use self::tools::{Caller, Tools};
use super::Handle;
use super::error::{Error, Result};
use super::limits::{MAX_BODY_BYTES, MAX_SESSIONS};
use super::player::hash_of;

const SESSION_HEADER: &str = "mcp-session-id";

struct Endpoint {
    handle: Handle,
    service: StreamableHttpService<Tools, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    /// The accounts of the tokens seen so far, by hash. It saves each request a wait for the disk.
    accounts: RwLock<HashMap<String, i64>>,
}

pub fn routes(handle: Handle) -> Router {
    // The server's own guard checks Host and Origin, for pages and tools alike.
    let mut config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES);
    config.session_store = Some(Arc::new(StoredSessions(handle.clone())));
    let sessions = Arc::new(LocalSessionManager::default());
    let tools = Tools(handle.clone());
    let endpoint = Endpoint {
        handle,
        service: StreamableHttpService::new(move || Ok(tools.clone()), sessions.clone(), config),
        sessions,
        accounts: RwLock::default(),
    };
    Router::new()
        .route("/mcp", any(as_guest))
        .route("/mcp/", any(as_guest))
        .route("/mcp/{token}", any(as_account))
        .route("/mcp/{token}/", any(as_account))
        .with_state(Arc::new(endpoint))
}

async fn as_guest(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Result<Response> {
    endpoint.handle(None, request).await
}

async fn as_account(
    State(endpoint): State<Arc<Endpoint>>,
    Path(token): Path<String>,
    request: Request,
) -> Result<Response> {
    match endpoint.account_of(token).await? {
        Some(id) => endpoint.handle(Some(id), request).await,
        // A 401 would send clients looking for an OAuth server.
        None => {
            let message = "no account has this address; /join makes one, and /mcp plays as a guest";
            Ok((StatusCode::NOT_FOUND, message).into_response())
        }
    }
}

impl Endpoint {
    async fn account_of(&self, token: String) -> Result<Option<i64>> {
        let hash = hash_of(&token);
        if let Some(id) = self.accounts.read().await.get(&hash) {
            return Ok(Some(*id));
        }
        let found = (self.handle).call(move |arena| Ok(arena.store.account_of_token(&token)?));
        let found = found.await?;
        (self.accounts.write().await).extend(found.map(|id| (hash, id)));
        Ok(found)
    }

    /// A session is bound to no token, so the account goes with each request.
    async fn handle(&self, account: Option<i64>, mut request: Request) -> Result<Response> {
        let headers = request.headers();
        let header = |name| Some(headers.get(name)?.to_str().ok()?.to_owned());
        let session = header(SESSION_HEADER);
        let may_open_session =
            session.is_none() && header("mcp-method").is_none_or(|method| method == "initialize");
        if may_open_session && self.sessions.sessions.read().await.len() >= MAX_SESSIONS {
            return Err(Error::Busy(format!(
                "the arena's limit of {MAX_SESSIONS} MCP sessions is reached; try again later"
            )));
        }
        let method = request.method().clone();
        let closed = session.clone().filter(|_| method == Method::DELETE);
        let gone = CancellationToken::new();
        // The server drops this future when the connection closes.
        let _connected = gone.clone().drop_guard();
        request.extensions_mut().insert(Caller {
            account,
            session,
            gone,
        });
        let response = self.service.handle(request).await.into_response();
        if let Some(id) = closed.filter(|_| response.status().is_success()) {
            let remove =
                move |arena: &mut super::state::Arena| Ok(arena.store.remove_session(&id)?);
            self.handle.call(remove).await?;
            // rmcp answers 202, which Python's SDK reports as a failure.
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        Ok(match method {
            Method::POST => answers::as_json(response).await,
            _ => response,
        })
    }
}
