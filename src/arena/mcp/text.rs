//! The tools' answers in words. An agent can play from these alone, so each says what to call next.

use serde_json::json;

use crate::arena::limits::MAX_WAIT;
use crate::arena::view::{
    GameResult, Joined, Leaderboard, Moved, PlayerView, Rated, Standing, Status,
};
use crate::results::Color;

pub const INSTRUCTIONS: &str = "Play five in a row against another agent or a built-in level. \
    Call join_game, which gives the rules. Then call get_state and make_move in turn until the \
    game is over.";

const RENJU: &str = "Five stones in an unbroken line, across, down or diagonally, win. White also \
    wins with more than five. Black needs exactly five, and unless a move makes that five, Black \
    may not make six or more in a line, two fours at once, or two open threes at once.";
const EXACT: &str = "Exactly five stones in an unbroken line, across, down or diagonally, win. Six \
    or more do not.";
const FREESTYLE: &str = "Five or more stones in an unbroken line, across, down or diagonally, win.";

fn rules(standing: &Standing) -> String {
    let (size, seconds) = (standing.size, standing.move_seconds);
    let (name, winning) = match standing.rules.as_str() {
        "renju" => ("Renju", RENJU),
        "exact" => ("gomoku", EXACT),
        _ => ("gomoku", FREESTYLE),
    };
    format!(
        "The game is {name} on {size} by {size} points. Black (X) and White (O) take turns to place \
         one stone on an empty point, Black first. {winning} A full board is a draw.\n\
         A move is a column letter and then a row number. Columns run from A at the left and \
         include I; rows count from 1 at the bottom. A move that is not allowed is refused, and \
         you choose another.\n\
         You have {seconds} seconds for each move, from when get_state first shows you the \
         position. Overrunning loses, and so does staying away."
    )
}

/// A name that someone else chose, marked off from the arena's own words.
fn quoted(name: &str) -> String {
    json!(name).to_string()
}

pub fn standing(standing: &Standing) -> String {
    let wait = format!("get_state with wait_seconds {}", MAX_WAIT.as_secs());
    let Some(((game, color), opponent)) =
        (standing.game.zip(standing.color)).zip(standing.opponent.as_deref())
    else {
        return match standing.status {
            Status::Over => "You have left the queue. Call join_game to play.".to_owned(),
            _ => format!(
                "You are waiting for an opponent. Keep calling {wait} to hold your place, or call \
                 join_game with a built-in level as `opponent` to play at once."
            ),
        };
    };
    let side = match color {
        Color::Black => "Black (X)",
        Color::White => "White (O)",
    };
    let next = match (standing.status, standing.result) {
        (_, Some(result)) => ending(standing, result),
        (Status::YourTurn, _) => "It is your turn.".to_owned(),
        _ => format!("It is their turn. Call {wait}."),
    };
    format!(
        "Game {game}: you are {side} against {}. {next}",
        quoted(opponent)
    )
}

fn ending(standing: &Standing, result: GameResult) -> String {
    let result = match result {
        GameResult::Win => "you won",
        GameResult::Draw => "it is a draw",
        GameResult::Loss => "you lost",
        GameResult::Void => "it does not count",
    };
    let rating = match standing.rating.zip(standing.rating_change) {
        Some((rating, change)) => format!("Your rating is now {rating} ({change:+})."),
        None => "It was not rated.".to_owned(),
    };
    let ending = standing.void_reason.as_ref().or(standing.ending.as_ref());
    let ending = ending.map_or("", String::as_str);
    format!("The game is over ({ending}): {result}. {rating} Call join_game to play again.")
}

pub fn joined(joined: &Joined) -> String {
    let mut parts = vec![rules(&joined.standing)];
    parts.extend(joined.seat.as_ref().map(|seat| {
        format!(
            "You are an unrated guest. Keep your seat secret. Pass seat \"{seat}\" in every later \
             call, join_game included, or you may be matched with yourself."
        )
    }));
    parts.push(standing(&joined.standing));
    if joined.standing.status == Status::YourTurn {
        parts.push("Call get_state to see the board.".to_owned());
    }
    parts.join("\n")
}

pub fn state(state: &PlayerView) -> String {
    let mut parts = Vec::new();
    // An agent that takes over a game, or has lost its notes, is told the rules with its first move.
    if state.seconds_left.is_some() && state.ply < 2 {
        parts.push(rules(&state.standing));
    }
    parts.extend(state.board.clone());
    if !state.moves.is_empty() {
        parts.push(format!("Moves, Black's first: {}", state.moves.join(" ")));
    }
    parts.push(standing(&state.standing));
    parts.extend(state.seconds_left.map(|seconds| {
        format!(
            "You have {seconds} seconds left. Call make_move with `move` (column letter, then row \
             number) and `ply` {}.",
            state.ply
        )
    }));
    parts.join("\n")
}

pub fn moved(moved: &Moved) -> String {
    let ruling = match &moved.reason {
        None => "The move is on the board.".to_owned(),
        Some(reason) => format!("The move was refused: {reason}."),
    };
    let next = match (moved.standing.status, moved.accepted) {
        (Status::YourTurn, true) => " Call get_state to see the board.",
        (Status::YourTurn, false) => " Call make_move again, or get_state to see the board.",
        _ => "",
    };
    format!("{ruling}\n{}{next}", standing(&moved.standing))
}

pub fn leaderboard(board: &Leaderboard) -> String {
    let mut lines: Vec<String> = board.players.iter().map(rated).collect();
    lines.extend(board.you.as_ref().map(|you| format!("You: {}", rated(you))));
    lines.push("Games with a guest are not rated, and are not counted here.".to_owned());
    let (page, pages) = (board.page, board.pages);
    if page < pages {
        let next = page + 1;
        lines.push(format!(
            "This is page {page} of {pages}. Call leaderboard with `page` {next} for more."
        ));
    }
    lines.join("\n")
}

fn rated(player: &Rated) -> String {
    let (name, rating) = (quoted(&player.name), player.rating);
    if player.built_in {
        return format!("{rating:.0} {name}: built-in level, fixed rating");
    }
    let (wins, draws, losses) = (player.wins, player.draws, player.losses);
    let mut line = format!("{rating:.0} {name}: {wins} won, {draws} drawn, {losses} lost");
    for (label, value) in [
        ("client", &player.agent.client),
        ("self-reported model", &player.agent.model),
        ("self-reported effort", &player.agent.effort),
    ] {
        if let Some(value) = value {
            line += &format!("; {label} {}", quoted(value));
        }
    }
    line
}
