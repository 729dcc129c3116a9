//! The page, and the JSON that it asks for.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lab::Changes;
use super::opened::OpenRun;
use super::{Guard, Lab, Live, SavedRuns, Socket};
use crate::base::{InputError, locked};
use crate::games::Registry;
use crate::report::page::{self, Bundle, RunView};
use crate::results::Status;

/// The key of the run that this process is playing.
const LIVE: &str = "live";

/// What a server shows.
pub struct Viewer {
    /// The view that `/` opens on.
    home: String,
    saved_runs: Mutex<SavedRuns>,
    lab: Option<Arc<Lab>>,
    live: Option<Arc<Live>>,
}

type Shared = State<Arc<Viewer>>;
type HttpResult = Result<Response, HttpError>;

/// A failed request. The page shows its text.
struct HttpError(StatusCode, String);

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}

impl From<InputError> for HttpError {
    fn from(error: InputError) -> Self {
        Self(StatusCode::UNPROCESSABLE_ENTITY, error.to_string())
    }
}

impl HttpError {
    fn missing(what: &str) -> Self {
        Self(StatusCode::NOT_FOUND, format!("There is no such {what}."))
    }

    fn internal(error: impl ToString) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}

impl Viewer {
    /// Saved runs, with the lab. `home` is a view of the page, such as `leaderboard`.
    pub fn of_saved_runs(saved_runs: SavedRuns, lab: Option<Arc<Lab>>, home: &str) -> Self {
        Self {
            home: home.to_owned(),
            saved_runs: Mutex::new(saved_runs),
            lab,
            live: None,
        }
    }

    /// The run that `live` listens to, and nothing else.
    pub fn of_live(live: Arc<Live>, games: Registry) -> Self {
        let no_runs = SavedRuns::new(Vec::new(), games);
        Self {
            live: Some(live),
            ..Self::of_saved_runs(no_runs, None, &format!("run?run={LIVE}"))
        }
    }

    /// Answers on the socket until the process ends. `names` are more hosts to answer to.
    pub fn spawn(self, socket: Socket, names: Vec<String>) {
        let home = async |State(viewer): Shared| page_on(&viewer.home);
        let router = Router::new()
            .route("/", get(home))
            .route("/benchmark", get(async || page_on("leaderboard")))
            .route("/api/features", get(features))
            .route("/api/site", get(site))
            .route("/api/run", get(run))
            .route("/api/episode", get(episode))
            .route("/api/lab", get(lab))
            .route("/api/lab/score", post(score))
            .route("/api/lab/ask", post(ask))
            .with_state(Arc::new(self));
        let router = Guard::new(socket.address, names).protect(router);
        tokio::spawn(axum::serve(socket.listener, router).into_future());
    }

    fn lab(&self) -> Result<&Lab, HttpError> {
        self.lab
            .as_deref()
            .ok_or_else(|| HttpError::missing("page"))
    }

    /// Calls `answer` with the run as it is now, and for the live run with its listener.
    fn with_run(
        &self,
        key: &str,
        answer: impl FnOnce(&mut OpenRun, Option<&Live>) -> HttpResult,
    ) -> HttpResult {
        let mut saved_runs = locked(&self.saved_runs);
        let Some(live) = self.live.as_deref().filter(|_| key == LIVE) else {
            let opened = saved_runs.open(key)?;
            return answer(opened.ok_or_else(|| HttpError::missing("run"))?, None);
        };
        let Some(file) = live.file() else {
            // No error: the run is about to begin, and the page asks again.
            return json_of(&Value::Null);
        };
        answer(saved_runs.open_file(key, &file, true)?, Some(live))
    }
}

fn page_on(home: &str) -> HttpResult {
    Ok(Html(page::for_server(home).map_err(HttpError::internal)?).into_response())
}

fn json_of(value: &impl Serialize) -> HttpResult {
    let body = serde_json::to_vec(value).map_err(HttpError::internal)?;
    Ok(([(header::CONTENT_TYPE, "application/json")], body).into_response())
}

/// Reading runs takes too long for an async thread.
async fn blocking(work: impl FnOnce() -> HttpResult + Send + 'static) -> HttpResult {
    // With a box, tokio's task code is compiled once, and not once for each route.
    let work: Box<dyn FnOnce() -> HttpResult + Send> = Box::new(work);
    (tokio::task::spawn_blocking(work).await).map_err(HttpError::internal)?
}

/// Stepping boards keeps a core busy, so only as many are stepped at once as there are cores.
async fn computing(work: impl FnOnce() -> HttpResult + Send + 'static) -> HttpResult {
    (crate::base::compute(work).await).map_err(HttpError::internal)?
}

async fn features(State(viewer): Shared) -> Json<Value> {
    let repeats = viewer.live.as_ref().is_some_and(|live| live.repeats);
    Json(json!({"site": viewer.live.is_none(), "lab": viewer.lab.is_some(), "repeats": repeats}))
}

async fn site(State(viewer): Shared) -> HttpResult {
    blocking(move || json_of(&locked(&viewer.saved_runs).site())).await
}

#[derive(Deserialize)]
struct RunQuery {
    run: String,
}

async fn run(State(viewer): Shared, Query(RunQuery { run: key }): Query<RunQuery>) -> HttpResult {
    #[derive(Serialize)]
    struct WithPending<'a> {
        #[serde(flatten)]
        view: RunView<'a>,
        pending: Vec<Value>,
        growing: Vec<Value>,
        /// Why a row's model has stopped while the run goes on, by the row's place.
        stopped_models: &'a BTreeMap<usize, String>,
        /// Whether this process is still at work on it, whatever its status says.
        is_going: bool,
        /// Whether not even `--resume` can add to the run.
        is_final: bool,
    }
    blocking(move || {
        let is_going = viewer.live.as_ref().is_some_and(|live| !live.has_ended());
        let answer = viewer.with_run(&key, |opened, live| {
            let (run, archive) = (&opened.run, &opened.archive);
            let is_running = run.status == Status::Running;
            let live = live.filter(|_| is_running);
            let none = BTreeMap::new();
            let stopped_models = opened.follower.as_ref().map_or(&none, |it| &it.stopped);
            // A shard plays only some of the cases, so the others are not waiting.
            let pending =
                live.map(|live| live.pending(archive, stopped_models, run.shard.is_none()));
            json_of(&WithPending {
                view: RunView::of(&key, run, archive, &opened.findings),
                pending: pending.unwrap_or_default(),
                growing: live.map(|live| live.evidence()).unwrap_or_default(),
                stopped_models,
                is_going,
                is_final: !is_going
                    && run.status == Status::Complete
                    && run.is_whole()
                    && !run.is_trial(),
            })
        });
        if let Some(live) = &viewer.live {
            live.note_answer(!is_going);
        }
        answer
    })
    .await
}

#[derive(Deserialize)]
struct EpisodeQuery {
    run: String,
    /// The run's id. The key of the live run stands for one run after another.
    id: String,
    row: usize,
    case: String,
    round: u32,
}

/// Null when the key no longer names the run that the page shows.
async fn episode(State(viewer): Shared, Query(query): Query<EpisodeQuery>) -> HttpResult {
    blocking(move || {
        let (row, case, round) = (query.row, &query.case, query.round);
        viewer.with_run(&query.run, |opened, live| {
            if opened.run.id != query.id {
                return json_of(&Value::Null);
            }
            // Asked first: a round that ends in between is then found in the archive.
            let unfinished = live.and_then(|live| live.unfinished(row, case, round));
            opened.catch_up()?;
            let mut bundle = Bundle::default();
            let added = match (opened.archive.find(row, case, round), unfinished) {
                (Some(place), _) => bundle.add(&mut opened.archive, place),
                (None, Some(round)) => bundle.add_unfinished(&opened.archive, round),
                (None, None) => return Err(HttpError::missing("episode")),
            };
            added.map_err(|error| InputError::new(format!("The episode is damaged: {error}")))?;
            json_of(&bundle)
        })
    })
    .await
}

#[derive(Deserialize)]
struct LabQuery {
    /// The changed settings, as JSON.
    settings: Option<String>,
}

async fn lab(State(viewer): Shared, Query(query): Query<LabQuery>) -> HttpResult {
    let changes: Changes = serde_json::from_str(query.settings.as_deref().unwrap_or("{}"))
        .map_err(|error| InputError::new(format!("the settings are not a JSON object: {error}")))?;
    computing(move || json_of(&viewer.lab()?.describe(&changes)?)).await
}

#[derive(Deserialize)]
struct Drawn {
    board: String,
    #[serde(default)]
    settings: Changes,
}

async fn score(State(viewer): Shared, Json(drawn): Json<Drawn>) -> HttpResult {
    computing(move || json_of(&viewer.lab()?.score(&drawn.board, &drawn.settings)?)).await
}

#[derive(Deserialize)]
struct Asked {
    model: String,
    #[serde(default)]
    settings: Changes,
}

async fn ask(State(viewer): Shared, Json(asked): Json<Asked>) -> HttpResult {
    if !viewer.lab()?.may_call_models {
        let why = "Off loopback the lab calls no model, unless the server has --allow-model-calls.";
        return Err(HttpError(StatusCode::FORBIDDEN, why.to_owned()));
    }
    // In a task of its own, so that the paid reply is saved even if the page is closed.
    let asking = tokio::spawn(async move {
        let finished = viewer.lab()?.ask(&asked.model, &asked.settings).await?;
        locked(&viewer.saved_runs).add_unlisted(&finished.run, &finished.folder);
        json_of(&json!({"run": finished.run.id}))
    });
    asking.await.map_err(HttpError::internal)?
}
