//! Chess positions that take no time to judge, and scripts that play them and write prompts.
//! White has one pawn, and the right move pushes it two squares.

use crate::support::scripts::scrambled;
use crate::support::{Endpoint, Project, Received};

pub const SEARCH: &str = "optimize suite.yaml --writer w --out out";
const PROMPT: &str = "{% block system %}\nPlay well.\n{% endblock %}\n\
    {% block user %}\nFEN: {{ fen }}\n{% endblock %}\n";

/// A line of EPD. The 512 first numbers give different positions.
fn position(number: usize) -> String {
    let rank = |piece: char, file: usize| {
        let gap = |squares: usize| squares.to_string().replace('0', "");
        format!("{}{piece}{}", gap(file), gap(7 - file))
    };
    let [pawn, white, black] = [number % 8, number / 8 % 8, number / 64];
    let ranks = [rank('k', black), rank('P', pawn), rank('K', white)];
    let best = format!("{}4", char::from(b'a' + pawn as u8));
    let [eighth, second, first] = ranks;
    format!("{eighth}/8/8/8/8/8/{second}/{first} w - - bm {best}; id \"p{number}\";\n")
}

/// The boards that a text shows.
pub fn boards(text: &str) -> Vec<&str> {
    let words = text.split_whitespace();
    words
        .filter(|word| word.matches('/').count() == 7)
        .collect()
}

pub fn system(request: &Received) -> &str {
    request.body["messages"][0]["content"].as_str().unwrap()
}

pub fn is_to_writer(request: &Received) -> bool {
    request.body["model"] == "w"
}

/// The right move, or a legal one that is wrong.
pub fn push(request: &Received, is_right: bool) -> String {
    let prompt = request.prompt();
    let second_rank = boards(&prompt)[0].split('/').nth(6).unwrap();
    let file = second_rank[..1].parse().unwrap_or(0);
    let rank = if is_right { 4 } else { 3 };
    format!("Move: {}{rank}", char::from(b'a' + file))
}

/// Right so many times in 100, by a draw that the conversation decides.
fn with_chance(request: &Received, percent: u64) -> String {
    push(request, scrambled(request.prompt()) % 100 < percent)
}

/// A model that the word "twice" helps, and a writer whose request decides whether it says so.
pub fn helped_by_twice(request: &Received) -> String {
    if !is_to_writer(request) {
        return with_chance(
            request,
            if system(request).contains("twice") {
                90
            } else {
                20
            },
        );
    }
    let number = scrambled(request.prompt()) % 1000;
    let advice = if number.is_multiple_of(2) {
        "twice"
    } else {
        "once"
    };
    format!("<prompt>Look {advice}, for {number} seconds.</prompt>")
}

/// The model `m` on so many positions, and the writer `w`. `more` has top-level lines of the suite.
pub fn project(endpoint: &Endpoint, positions: usize, more: &str) -> Project {
    let task = "{game: chess, positions: {file: pawns.epd}, prompts: [plain.j2]}";
    let suite = format!("models: [m]\ncontrols: []\n{more}\ntasks: [{task}]\n");
    let project = Project::playing(&suite, endpoint, "");
    project
        .model("w", &endpoint.url(), "")
        .write("plain.j2", PROMPT)
        .write("pawns.epd", String::from_iter((0..positions).map(position)));
    project
}
