//! GomokuBench's result files: a model against its engine, or `dual` against another model.

use serde::Deserialize;
use serde_json::json;

use super::builder::{Builder, Imported, Move};
use super::layout::{Layout, add_metrics};
use crate::base::{Digest, InputError};
use crate::play::{Case, Round};
use crate::report::figures::number;
use crate::report::{Columns, Kind};
use crate::results::{Attempt, Color, ModelOpponent, Outcome};

pub const LAYOUT: Layout = Layout {
    game: "gomoku",
    ranked_by: &["gomokubench_score"],
    add_columns,
};
const HINT: &str = "GomokuBench's prompt listed the moves in the order of its engine's evaluation, so these \
                    results had a hint and cannot be set beside evalrun's. The judgement of the moves is evalrun's.";

#[derive(Deserialize)]
struct File {
    #[serde(flatten)]
    model: Model,
    black: Option<Model>,
    white: Option<Model>,
    #[serde(default)]
    generated_at: String,
    board_size: Option<usize>,
    ai_level: Option<String>,
    games: Vec<Game>,
}

#[derive(Deserialize)]
struct Model {
    model: Option<String>,
    model_name: Option<String>,
}

impl Model {
    fn name_and_id(&self) -> Result<(&str, &str), InputError> {
        let name = self.model_name.as_ref().or(self.model.as_ref());
        let name = name.ok_or_else(|| InputError::new("names no model"))?;
        Ok((name, self.model.as_ref().unwrap_or(name)))
    }
}

#[derive(Deserialize)]
struct Game {
    /// Absent in a dual game, whose row is the Black model's.
    llm_color: Option<Color>,
    ai_first: Option<bool>,
    first_player: Option<Color>,
    winner: Option<String>,
    #[serde(default)]
    termination_reason: String,
    error: Option<String>,
    moves: Vec<Stone>,
}

#[derive(Deserialize)]
struct Stone {
    color: Color,
    #[serde(rename = "move")]
    played: String,
    response: Option<String>,
}

pub fn import(text: &str) -> Imported {
    let file: File = super::parse(text, "a GomokuBench result")?;
    let (player, opponent) = match (&file.black, &file.white) {
        (Some(black), Some(white)) => (black.name_and_id()?, Some(white.name_and_id()?)),
        _ => (file.model.name_and_id()?, None),
    };
    let settings = json!({
        "size": file.board_size,
        "opponent": match opponent {
            Some((name, _)) => json!({ "model": name }),
            None => json!(file.ai_level),
        },
    });
    let mut builder = Builder::new("GomokuBench", &LAYOUT, settings, text)?;
    builder.started(file.generated_at.parse().ok());
    builder.run.warnings.push(HINT.to_owned());
    builder.add_row(player.0, player.1);
    if let Some((name, id)) = opponent {
        builder.add_model(name, id);
        builder.task.opponent = Some(ModelOpponent {
            model: name.to_owned(),
            prompt: builder.task.prompts.first().cloned(),
        });
    }
    for (number, game) in (1..).zip(&file.games) {
        add_game(&mut builder, number, game)
            .map_err(|why| InputError::new(format!("game {number}: {why}")))?;
    }
    let count = file.games.len();
    Ok(builder.finish(count, Digest::of([count.to_string()])))
}

fn add_game(builder: &mut Builder, number: u32, game: &Game) -> Result<(), String> {
    let own = game.llm_color.unwrap_or(Color::Black);
    let first_stone = game.moves.first().map(|stone| stone.color);
    let first = first_stone.or(game.first_player);
    let moves_first = first.map_or(game.ai_first != Some(true), |first| first == own);
    // GomokuBench lets White start. In evalrun, the side that starts is Black.
    let color = Some(if moves_first {
        Color::Black
    } else {
        Color::White
    });
    let rounds = vec![Round { number, color }];
    let case = Case::new(format!("game-{number}"), String::new(), rounds);

    let mut moves = Vec::new();
    for stone in &game.moves {
        let played = Some(stone.played.clone());
        let reply = stone.response.as_ref().map(|it| Attempt::unmetered(it, 0));
        moves.push(Move { played, reply });
    }
    if game.termination_reason.ends_with("forfeit") {
        moves.push(Move::forfeit(game.error.as_deref()));
    }
    let episode = builder.replay(case, moves)?;
    let winner = match episode.outcome {
        Outcome::Win => Some(own.to_string()),
        Outcome::Draw => None,
        _ => Some(own.other().to_string()),
    };
    if winner != game.winner {
        return Err("its moves do not lead to the winner that it records".to_owned());
    }
    builder.add(episode).map(drop)
}

fn add_columns(columns: &mut Columns<'_>) {
    columns.name("Model", |row| &row.name);
    add_metrics(
        columns,
        0,
        &[("Wins", "wins"), ("Losses", "losses"), ("Draws", "draws")],
    );
    let means = [
        ("Avg Moves (Win)", "moves_to_win"),
        ("Avg Moves (Loss)", "survival"),
        ("Score", "gomokubench_score"),
    ];
    add_metrics(columns, 2, &means);
    columns.add(Kind::Figure, "accuracy", |row| {
        number(row.value("accuracy"), 1)
    });
    for metric in ["missed_fives", "missed_blocks", "allowed_wins"] {
        columns.metric(metric);
    }
}
