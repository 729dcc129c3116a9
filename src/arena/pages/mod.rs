//! The public pages. None shows a seat, and only `/join` shows a token, to its new owner.

mod join;

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{Error, Result};
use super::export::replay_page;
use super::limits::{MAX_BODY_BYTES, PAGE_ROWS};
use super::player::Player;
use super::record::{MoveAttempt, Record, Seat, VOID};
use super::store::Store;
use super::view::{Leaderboard, to_tenths};
use super::{Handle, PublicUrl};
use crate::base::compute;
use crate::games::gomoku::GomokuState;
use crate::report::page::THEME;

/// These pages run no script and load nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'";

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    for (name, text) in [
        ("theme", THEME),
        ("layout", include_str!("layout.html")),
        ("parts", include_str!("parts.html")),
        ("home", include_str!("home.html")),
        ("games", include_str!("games.html")),
        ("game", include_str!("game.html")),
        ("join", include_str!("join.html")),
        ("missing", include_str!("missing.html")),
    ] {
        templates
            .add_template(name, text)
            .expect("a valid template");
    }
    templates
});

struct Site {
    handle: Handle,
    public_url: Option<PublicUrl>,
}

/// Which page of games: those with a number below `before`.
#[derive(Deserialize)]
struct Paging {
    before: Option<i64>,
}

pub fn routes(handle: Handle, public_url: Option<PublicUrl>) -> Router {
    Router::new()
        .route("/", get(home))
        .route("/leaderboard", get(home))
        .route("/games", get(finished_games))
        .route("/games/{id}", get(game))
        .route("/players/{id}", get(player))
        .route("/join", get(join::form).post(join::submit))
        .fallback(async || missing())
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(Arc::new(Site { handle, public_url }))
}

fn page(status: StatusCode, template: &str, context: &Value) -> Response {
    let template = TEMPLATES.get_template(template);
    match template.and_then(|template| template.render(Serde(context))) {
        Ok(html) => (
            status,
            [(header::CONTENT_SECURITY_POLICY, POLICY)],
            Html(html),
        )
            .into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

fn missing() -> Response {
    page(StatusCode::NOT_FOUND, "missing", &json!({}))
}

/// A game as the pages list it. It holds nothing that could identify a guest's seat.
fn listed(game: &Record) -> Value {
    let side = |Seat { entrant, ratings }: &Seat| {
        let id = entrant.player.account();
        let change = |[before, after]: [f64; 2]| format!("{:+}", to_tenths(after - before));
        let mut side = json!(entrant.agent);
        side["id"] = json!(id);
        side["name"] = json!(entrant.name);
        side["built_in"] = json!(entrant.player.level().is_some());
        side["rating_change"] = json!(id.and(ratings.map(change)));
        side
    };
    json!({
        "id": game.id,
        "started": game.started,
        "rules": game.settings.rules,
        "size": game.settings.size,
        "sides": game.seats.each_ref().map(side),
        "winner": game.verdict.as_ref().map(|verdict| verdict.winner),
        "ending": game.verdict.as_ref().map(|verdict| &verdict.ending),
    })
}

async fn home(State(site): State<Arc<Site>>) -> Result<Response> {
    let context = site.handle.call(|arena| {
        let open: Vec<Value> = (arena.open_games().take(PAGE_ROWS as usize).map(listed)).collect();
        Ok(json!({
            "players": Leaderboard::new(arena.store.best_accounts()?, None).players,
            "open": open,
            "open_count": arena.open_games().count(),
        }))
    });
    Ok(page(StatusCode::OK, "home", &context.await?))
}

/// A page of games, and where the next one begins.
fn page_of(store: &Store, ids: &[i64]) -> Result<Value> {
    let mut games = Vec::new();
    for id in ids {
        games.extend(store.game_without_moves(*id)?.as_ref().map(listed));
    }
    Ok(json!({"games": games, "next": ids.get(PAGE_ROWS as usize - 1)}))
}

async fn finished_games(
    State(site): State<Arc<Site>>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    let before = paging.before.unwrap_or(i64::MAX);
    let context = (site.handle)
        .call(move |arena| page_of(&arena.store, &arena.store.finished_game_ids(before)?));
    Ok(page(StatusCode::OK, "games", &context.await?))
}

async fn player(
    State(site): State<Arc<Site>>,
    Path(id): Path<i64>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    let before = paging.before.unwrap_or(i64::MAX);
    let context = site.handle.call(move |arena| {
        let Some(account) = arena.store.account(id)? else {
            return Ok(None);
        };
        let ids = arena.store.game_ids_of(&Player::Account(id), before)?;
        let mut context = page_of(&arena.store, &ids)?;
        context["player"] = json!(account);
        Ok(Some(context))
    });
    let found = |context| page(StatusCode::OK, "games", &context);
    Ok(context.await?.map_or_else(missing, found))
}

/// A game in progress shows its board alone, since the judge's marks would be advice.
async fn game(State(site): State<Arc<Site>>, Path(id): Path<i64>) -> Result<Response> {
    let Some(game) = (site.handle.call(move |arena| Ok(arena.store.game(id)?))).await? else {
        return Ok(missing());
    };
    if (game.verdict.as_ref()).is_some_and(|verdict| verdict.ending != VOID) {
        let replay = compute(move || replay_page(&game))
            .await
            .map_err(Error::from)?;
        return Ok(Html(replay?).into_response());
    }
    let attempt = |attempt: &MoveAttempt| json!({"color": attempt.color, "text": attempt.text, "refusal": attempt.refusal});
    let referee = game.replay()?;
    let state = (referee.state().downcast::<GomokuState>()).map_err(Error::from)?;
    let context = json!({
        "game": listed(&game),
        "diagram": referee.state().diagram(),
        "picture": state.numbered_picture().svg(),
        "attempts": game.attempts.iter().map(attempt).collect::<Vec<_>>(),
    });
    Ok(page(StatusCode::OK, "game", &context))
}
