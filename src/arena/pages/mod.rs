//! The public pages. None shows a seat, and only `/join` shows a token, to its new owner.

mod join;

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use rusqlite::OptionalExtension;
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Error;
use super::export::replay_page;
use super::limits::MAX_BODY_BYTES;
use super::player::Player;
use super::record::{Record, Seat, VOID};
use super::store::{GameList, Store};
use super::view::{Rated, to_tenths};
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
        ("failure", include_str!("failure.html")),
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

#[derive(Deserialize)]
struct Paging {
    /// Which page of the leaderboard.
    page: Option<u32>,
    /// Which page of games: those with a number below this.
    before: Option<i64>,
}

type AskedId = Result<Path<i64>, PathRejection>;
type AskedPaging = Result<Query<Paging>, QueryRejection>;
type PageResult = Result<Response, Failure>;

/// Why a page is not shown. The reader gets a page that says so.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("there is no such page")]
    Missing,
    #[error(transparent)]
    Path(#[from] PathRejection),
    #[error(transparent)]
    Query(#[from] QueryRejection),
    #[error(transparent)]
    Arena(#[from] Error),
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let (status, error) = match self {
            Self::Missing | Self::Path(_) | Self::Query(_) | Self::Arena(Error::Invalid(_)) => {
                (StatusCode::NOT_FOUND, None)
            }
            Self::Arena(error) => (error.status(), Some(error.to_string())),
        };
        page(status, "failure", &json!({"error": error}))
    }
}

pub fn routes(handle: Handle, public_url: Option<PublicUrl>) -> Router {
    Router::new()
        .route("/", get(home))
        .route("/leaderboard", get(home))
        .route("/games", get(finished_games))
        .route("/games/{id}", get(game))
        .route("/players/{id}", get(player))
        .route("/join", get(join::form).post(join::submit))
        .fallback(async || Failure::Missing)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(Arc::new(Site { handle, public_url }))
}

fn page(status: StatusCode, template: &str, context: &Value) -> Response {
    let template = TEMPLATES.get_template(template);
    match template.and_then(|template| template.render(Serde(context))) {
        Ok(html) => {
            let headers = [(header::CONTENT_SECURITY_POLICY, POLICY)];
            (status, headers, Html(html)).into_response()
        }
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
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
        "is_rated": game.seats.iter().all(|seat| seat.ratings.is_some()),
        "winner": game.verdict.as_ref().map(|verdict| verdict.winner),
        "ending": game.verdict.as_ref().map(|verdict| &verdict.ending),
    })
}

/// The tools' rating is rounded to tenths, and rounding that again could add a point.
fn ranked(player: &Rated) -> Value {
    let mut row = json!(player);
    row["rating"] = json!(format!("{:.0}", player.rating));
    row
}

fn game_page(store: &Store, list: &GameList, before: Option<i64>) -> Result<Value, Error> {
    let page = store.game_page(list, before)?;
    let games: Vec<Value> = page.games.iter().map(listed).collect();
    Ok(json!({"games": games, "older": page.older, "has_newer": before.is_some()}))
}

async fn home(State(site): State<Arc<Site>>, paging: AskedPaging) -> PageResult {
    let Query(paging) = paging?;
    let context = site.handle.call(move |arena| {
        let board = arena.leaderboard(paging.page, None)?;
        let players: Vec<Value> = board.players.iter().map(ranked).collect();
        Ok(json!({
            "board": {"players": players, "page": board.page, "pages": board.pages},
            "list": game_page(&arena.store, &GameList::InProgress, paging.before)?,
            "open_count": arena.open_game_count(),
        }))
    });
    Ok(page(StatusCode::OK, "home", &context.await?))
}

async fn finished_games(State(site): State<Arc<Site>>, paging: AskedPaging) -> PageResult {
    let before = paging?.before;
    let list =
        (site.handle).call(move |arena| game_page(&arena.store, &GameList::Finished, before));
    let list = list.await?;
    Ok(page(StatusCode::OK, "games", &json!({"list": list})))
}

async fn player(State(site): State<Arc<Site>>, id: AskedId, paging: AskedPaging) -> PageResult {
    let (Path(id), before) = (id?, paging?.before);
    let context = site.handle.call(move |arena| {
        let Some(account) = arena.store.account(id)? else {
            return Ok(None);
        };
        let player = Player::Account(id);
        Ok(Some(json!({
            "player": ranked(&account),
            "unrated": arena.store.unrated_results(&player)?,
            "list": game_page(&arena.store, &GameList::Of(player), before)?,
        })))
    });
    let context = context.await?.ok_or(Failure::Missing)?;
    Ok(page(StatusCode::OK, "games", &context))
}

/// A game in progress shows its board alone, since the judge's marks would be advice.
async fn game(State(site): State<Arc<Site>>, id: AskedId) -> PageResult {
    let Path(id) = id?;
    let found = site.handle.call(move |arena| {
        let game = arena.store.game(id).optional()?;
        Ok((game, arena.turn_in(id), arena.store.void_reason(id)?))
    });
    let (game, turn, void_reason) = found.await?;
    let game = game.ok_or(Failure::Missing)?;
    if (game.verdict.as_ref()).is_some_and(|verdict| verdict.ending != VOID) {
        let replay = compute(move || replay_page(&game)).await;
        return Ok(Html(replay.map_err(Error::from)??).into_response());
    }
    let referee = game.replay()?;
    let state = (referee.state().downcast::<GomokuState>()).map_err(Error::from)?;
    let context = json!({
        "game": listed(&game),
        "turn": turn,
        "void_reason": void_reason,
        "diagram": referee.state().diagram(),
        "picture": state.numbered_picture().svg(),
        "attempts": game.attempts,
    });
    Ok(page(StatusCode::OK, "game", &context))
}
