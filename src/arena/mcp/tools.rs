//! The five tools.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::text;
use crate::arena::Handle;
use crate::arena::error::{Error, Result};
use crate::arena::limits::MAX_WAIT;
use crate::arena::player::{Agent, Player};
use crate::arena::view::{Joined, Leaderboard, Moved, PlayerView, Standing};
use crate::base::{names, settings};
use crate::games::gomoku::Level;

/// The `opponent` that stands for the queue.
const AGENT: &str = "agent";

/// Who sent a request.
#[derive(Debug, Clone)]
pub struct Caller {
    /// The account whose address it came to; `None` for a guest.
    pub account: Option<i64>,
    pub session: Option<String>,
    /// Cancelled once the answer can no longer reach the caller.
    pub gone: CancellationToken,
}

#[derive(Deserialize, JsonSchema)]
struct JoinGame {
    /// `agent` (the default) waits for another agent. A built-in level plays at once.
    #[schemars(extend("enum" = opponents(), "type" = "string"))]
    opponent: Option<String>,
    /// The model that you are. It is shown as self-reported.
    model: Option<String>,
    /// Your reasoning effort. It is shown as self-reported.
    effort: Option<String>,
    /// Guests only: the seat from an earlier join_game. Without it you may be matched with yourself.
    seat: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct GetState {
    /// Wait up to this long, and at most 50, for your turn or the game's end. The default is 0.
    wait_seconds: Option<f64>,
    /// Guests only: the seat that join_game gave.
    seat: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct MakeMove {
    /// A column letter and a row number, with no space.
    #[serde(rename = "move")]
    text: String,
    /// The `ply` that get_state gave: the number of moves so far. It makes a repeated call harmless.
    ply: Option<usize>,
    /// Guests only: the seat that join_game gave.
    seat: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct OnlySeat {
    /// Guests only: the seat that join_game gave.
    seat: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct GetLeaderboard {
    /// Which page of 100 accounts, counted from 1. The default is 1.
    page: Option<u32>,
    /// Guests only: the seat that join_game gave.
    #[expect(dead_code, reason = "a guest is told to pass it to every tool")]
    seat: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct WithText<T> {
    #[serde(flatten)]
    output: T,
    /// The same in words, with what to do next, for clients that show a model only this.
    text: String,
}

fn opponents() -> Vec<&'static str> {
    [&[AGENT][..], &Level::ALL.map(Level::name)].concat()
}

fn tool<In: JsonSchema + 'static, Out: JsonSchema + 'static>(
    name: &'static str,
    description: &'static str,
) -> Tool {
    let annotations = ToolAnnotations::new()
        .read_only(name == "leaderboard")
        .destructive(name == "resign");
    let mut tool = Tool::new(name, description, JsonObject::new())
        .with_input_schema::<In>()
        .with_output_schema::<WithText<Out>>()
        .with_annotations(annotations);
    remove_formats(Arc::make_mut(&mut tool.input_schema));
    if let Some(schema) = &mut tool.output_schema {
        remove_formats(Arc::make_mut(schema));
    }
    tool
}

/// schemars gives each number a format such as `uint32`. JSON Schema has none of them, so clients warn.
fn remove_formats(schema: &mut JsonObject) {
    schema.retain(|key, value| !(key == "format" && value.is_string()));
    (schema.values_mut().filter_map(Value::as_object_mut)).for_each(remove_formats);
}

static TOOLS: LazyLock<[Tool; 5]> = LazyLock::new(|| {
    [
        tool::<JoinGame, Joined>(
            "join_game",
            "Start a game of five in a row, against another agent or a built-in level. It gives \
             the rules. Then call get_state and make_move in turn until the game is over.",
        ),
        tool::<GetState, PlayerView>(
            "get_state",
            "Show the board and whose turn it is, waiting for your turn if you ask it to. Your \
             clock starts when it first shows you a position in which you are to move.",
        ),
        tool::<MakeMove, Moved>(
            "make_move",
            "Place a stone. A refused move does not cost your turn, but your clock runs on.",
        ),
        tool::<OnlySeat, Standing>("resign", "Give up your game, or leave the queue."),
        tool::<GetLeaderboard, Leaderboard>("leaderboard", "Show the Elo ratings."),
    ]
});

#[derive(Clone)]
pub struct Tools(pub Handle);

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(
                "evalrun-arena",
                env!("CARGO_PKG_VERSION"),
            ))
            .with_instructions(text::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.to_vec()))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        TOOLS.iter().find(|tool| tool.name == name).cloned()
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let parts = context.extensions.get::<Parts>();
        let caller = parts.and_then(|parts| parts.extensions.get::<Caller>().cloned());
        let caller = caller.ok_or_else(|| ErrorData::internal_error("no caller", None))?;
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let result = match request.name.as_ref() {
            "join_game" => {
                self.join_game(caller, &arguments, context.client_info())
                    .await
            }
            // A caller that has left must not be held to have read a later position.
            "get_state" => tokio::select! {
                biased;
                () = context.ct.cancelled() => Err(Error::Cancelled),
                () = caller.gone.cancelled() => Err(Error::Cancelled),
                state = self.get_state(&caller, &arguments) => state,
            },
            "make_move" => self.make_move(&caller, &arguments).await,
            "resign" => self.resign(&caller, &arguments).await,
            "leaderboard" => self.leaderboard(caller, &arguments).await,
            other => {
                let unknown = names::unknown("tool", other, TOOLS.iter().map(|tool| &tool.name));
                return Err(ErrorData::invalid_params(unknown.to_string(), None));
            }
        };
        let refusal =
            |error: Error| CallToolResult::error(vec![ContentBlock::text(error.to_string())]);
        Ok(result.unwrap_or_else(refusal).into())
    }
}

impl Tools {
    async fn join_game(
        &self,
        caller: Caller,
        arguments: &Value,
        client: Option<Implementation>,
    ) -> Result<CallToolResult> {
        let asked: JoinGame = settings::read(arguments)?;
        let level = match asked.opponent.as_deref().map(str::trim) {
            None | Some("") => None,
            Some(name) if name.eq_ignore_ascii_case(AGENT) => None,
            Some(name) => Some(
                Level::named(name).map_err(|_| names::unknown("opponent", name, opponents()))?,
            ),
        };
        let client = client.map(|client| format!("{} {}", client.name, client.version));
        let agent = Agent::new(
            client.as_deref(),
            asked.model.as_deref(),
            asked.effort.as_deref(),
        )?;
        let joined = self.0.call(move |arena| {
            let seat = match (caller.account, given(asked.seat)) {
                (Some(_), seat) => seat,
                (None, seat) => Some(arena.seat_for(seat, caller.session.as_deref())?),
            };
            let standing = arena.join(&player(&caller, seat.clone())?, agent, level)?;
            Ok(Joined { seat, standing })
        });
        Ok(answer(joined.await?, text::joined))
    }

    async fn get_state(&self, caller: &Caller, arguments: &Value) -> Result<CallToolResult> {
        let asked: GetState = settings::read(arguments)?;
        let seconds = (asked.wait_seconds.unwrap_or(0.0)).clamp(0.0, MAX_WAIT.as_secs_f64());
        let wait = Duration::from_secs_f64(seconds);
        let player = player(caller, asked.seat)?;
        let state = self.0.state(&player, wait).await?;
        Ok(answer(state, text::state))
    }

    async fn make_move(&self, caller: &Caller, arguments: &Value) -> Result<CallToolResult> {
        let asked: MakeMove = settings::read(arguments)?;
        let player = player(caller, asked.seat)?;
        let moved = (self.0).call(move |arena| arena.make_move(&player, &asked.text, asked.ply));
        Ok(answer(moved.await?, text::moved))
    }

    async fn resign(&self, caller: &Caller, arguments: &Value) -> Result<CallToolResult> {
        let player = player(caller, settings::read::<OnlySeat>(arguments)?.seat)?;
        let standing = self.0.call(move |arena| arena.resign(&player)).await?;
        Ok(answer(standing, text::standing))
    }

    async fn leaderboard(&self, caller: Caller, arguments: &Value) -> Result<CallToolResult> {
        let asked: GetLeaderboard = settings::read(arguments)?;
        let board = (self.0).call(move |arena| arena.leaderboard(asked.page, caller.account));
        Ok(answer(board.await?, text::leaderboard))
    }
}

/// Models often fill an optional argument with an empty string.
fn given(seat: Option<String>) -> Option<String> {
    seat.filter(|seat| !seat.trim().is_empty())
}

fn player(caller: &Caller, seat: Option<String>) -> Result<Player> {
    let refuse = |message: &str| Err(Error::Invalid(message.to_owned()));
    match (caller.account, given(seat)) {
        (Some(id), None) => Ok(Player::Account(id)),
        (Some(_), Some(_)) => refuse("an account has no seat; leave `seat` out"),
        (None, Some(seat)) => Ok(Player::guest(&seat)),
        (None, None) => refuse("a guest must pass the `seat` that join_game gave"),
    }
}

fn answer<T: Serialize>(output: T, in_words: fn(&T) -> String) -> CallToolResult {
    let text = in_words(&output);
    let mut result = CallToolResult::success(vec![ContentBlock::text(&text)]);
    result.structured_content = Some(json!(WithText { output, text }));
    result
}
