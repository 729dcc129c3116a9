//! The games of a PGN file.
//!
//! `pgn-reader` passes over a word that it cannot read, and takes any blank line for the end of a
//! game. Either would silently give another position, so it gets one checked game at a time.

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use pgn_reader::{RawTag, Reader, SanPlus, Visitor};
use regex::Regex;

use super::lines::{Lines, is_padding};
use crate::base::{InputError, text};
use crate::games::chess::board::{self, History};
use crate::games::chess::notation;

const MAX_GAME_BYTES: usize = 1 << 20;
const RESULTS: [&str; 5] = ["1-0", "0-1", "1/2-1/2", "½-½", "*"];
const RESULT: &str = r"1-0|0-1|1/2-1/2|½-½|\*";
/// A comment, which may be open, or a tag.
const REMARK: &str = r#"\{[^}]*\}?|;.*|\[\w+\s+".*?"\s*\]"#;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\s*\[[A-Za-z0-9_]+\s+""#));
static FIRST_MOVE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*1\.\s*(?:[a-h][34]|N[acfh]3)(?:[\s!?]|$)"));
/// Comments, tags, glyphs, move numbers and results.
static NO_MOVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\{[^}]*\}|;.*|(?m:^\[.*)|\$[0-9]+|e\.p\.|(?-u:\b)[0-9]+\.+|1-0|0-1|1/2-1/2|½-½")
});

/// A comment, a tag, or a result with the start of another game after it.
static LINE_PART: LazyLock<Regex> = LazyLock::new(|| {
    let next_game = format!(r#"(?:{RESULT})\s*(?:\{{[^}}]*\}}\s*)*(?<next>1\.|\[\w+\s+")"#);
    pattern(&format!(r"{REMARK}|{next_game}"))
});
static REMARKS: LazyLock<Regex> = LazyLock::new(|| pattern(REMARK));
/// A comment that never ends, or that runs over moves or tags into the next comment.
static OPEN_COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\{(?:[^}]*$|[^}]*(?:[a-h][1-8]|\[\w+\s+")[^}]*\{)"#));
/// A main line that comes to its first move again, or goes on after its result.
static SECOND_GAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?s)[a-h][1-8].*\s1\.\s*[A-Za-z]|(?:{RESULT})\s.*[a-h][1-8]"
    ))
});

pub fn opens_game(line: &str) -> bool {
    TAG.is_match(line) || FIRST_MOVE.is_match(line)
}

/// Calls `each` with the first line and the main line of each game.
pub fn read(
    text: impl Read,
    mut each: impl FnMut(usize, History) -> Result<(), InputError>,
) -> Result<(), InputError> {
    let mut finish = |game: Game| {
        if game.text.is_empty() {
            Ok(())
        } else {
            (game.play().and_then(|history| each(game.line, history)))
                .map_err(|error| error.at_line(game.line))
        }
    };
    let (mut lines, mut game) = (Lines::new(text), Game::default());
    while let Some((number, line)) = lines.next_bytes()? {
        // PGN's own encoding is Latin-1, which matters only in names and comments.
        let line = String::from_utf8_lossy(line);
        let mut line = line.trim_matches(|c| is_padding(c) || c == '\u{feff}');
        if game.ends_before(line) {
            finish(std::mem::take(&mut game))?;
        }
        while let Some(next_game) = game.push(number, line)? {
            finish(std::mem::take(&mut game))?;
            line = next_game;
        }
    }
    finish(game)
}

#[derive(Default)]
struct Game {
    line: usize,
    text: String,
    has_moves: bool,
    is_in_comment: bool,
}

impl Game {
    fn ends_before(&self, line: &str) -> bool {
        let has_result = RESULTS.iter().any(|it| self.text.trim_end().ends_with(it));
        let has_tags = self.text.starts_with('[');
        // A game that is only a position may have no moves, and then its tags come again.
        let name = TAG.find(line).map(|tag| tag.as_str());
        let repeats_tag = || {
            name.is_some_and(|name| {
                ["[Event \"", "[FEN \""].contains(&name) && self.text.contains(name)
            })
        };
        let opens_next = name.is_some() || (!has_tags && FIRST_MOVE.is_match(line)) || has_result;
        !self.is_in_comment && (self.has_moves && opens_next || repeats_tag())
    }

    /// Adds a line, and returns its rest if another game begins there.
    fn push<'l>(&mut self, number: usize, line: &'l str) -> Result<Option<&'l str>, InputError> {
        if self.text.is_empty() {
            // A title or a remark between the games.
            if !opens_game(line) && !line.starts_with("1.") {
                return Ok(None);
            }
            self.line = number;
        }
        let is_tag = !self.is_in_comment && TAG.is_match(line);
        let next_game = self.scan(line);
        let line = &line[..line.len() - next_game.map_or(0, str::len)];
        self.has_moves |= !is_tag || RESULTS.iter().any(|it| line.ends_with(it));
        self.text
            .extend([if is_tag { "" } else { " " }, line, "\n"]);
        if self.text.len() > MAX_GAME_BYTES {
            return Err(
                InputError::new("the game is longer than the limit of 1 MB").at_line(self.line)
            );
        }
        Ok(next_game)
    }

    /// Follows the comments of a line, up to the start of another game.
    fn scan<'l>(&mut self, mut line: &'l str) -> Option<&'l str> {
        if self.is_in_comment {
            line = line.split_once('}')?.1;
            self.is_in_comment = false;
        }
        LINE_PART.captures_iter(line).find_map(|part| {
            self.is_in_comment = part[0].starts_with('{') && !part[0].ends_with('}');
            Some(&line[part.name("next")?.start()..])
        })
    }

    /// Refuses a text that would give the moves of two games as one.
    fn check_is_one_game(&self) -> Result<(), InputError> {
        if (REMARKS.find_iter(&self.text)).any(|it| OPEN_COMMENT.is_match(it.as_str())) {
            return Err(InputError::new("a comment in this game is not closed")
                .help("end it with `}` before the next `{`"));
        }
        let (mut main_line, mut depth) = (REMARKS.replace_all(&self.text, " ").into_owned(), 0);
        main_line.retain(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        });
        if SECOND_GAME.is_match(&main_line) {
            return Err(InputError::new("this game runs into another")
                .help("end each game with its result or `*`, and begin the next with `1.`"));
        }
        Ok(())
    }

    fn play(&self) -> Result<History, InputError> {
        self.check_is_one_game()?;
        let moves = NO_MOVE.replace_all(&self.text, " ");
        let is_move = |word: &str| word.replace('0', "O").parse::<SanPlus>().is_ok();
        let mut words = moves.split(|c: char| c.is_whitespace() || "().!?*".contains(c));
        if let Some(word) = words.find(|it| it.contains(char::is_alphabetic) && !is_move(it)) {
            let word = text::excerpt(word, 40);
            return Err(
                InputError::new(format!("`{word}` in this game is not a move in SAN"))
                    .help("write moves as in `1. e4 e5 2. Nf3`, and comments in {braces}"),
            );
        }
        if moves.matches('(').count() != moves.matches(')').count() {
            return Err(InputError::new("a variation in this game is not closed"));
        }
        let reader = Reader::build(self.text.as_bytes()).set_supported_tag_line_length(4096);
        let game = reader.finish().read_game(&mut MainLine);
        let game = game.map_err(|error| InputError::new(format!("this game has an {error}")))?;
        game.unwrap_or_else(|| Ok(History::default()))
    }
}

struct MainLine;

fn or_break<T, U>(result: Result<T, InputError>) -> ControlFlow<Result<U, InputError>, T> {
    result.map_or_else(
        |error| ControlFlow::Break(Err(error)),
        ControlFlow::Continue,
    )
}

impl Visitor for MainLine {
    type Tags = History;
    type Movetext = History;
    type Output = Result<History, InputError>;

    fn begin_tags(&mut self) -> ControlFlow<Self::Output, History> {
        ControlFlow::Continue(History::default())
    }

    fn tag(
        &mut self,
        game: &mut History,
        name: &[u8],
        value: RawTag<'_>,
    ) -> ControlFlow<Self::Output> {
        let value = value.decode_utf8_lossy();
        let is_standard = ["", "standard", "normal", "chess", "from position"]
            .contains(&value.to_lowercase().as_str());
        match name.trim_ascii().to_ascii_lowercase().as_slice() {
            b"fen" => *game = History::starting_at(or_break(board::parse_fen(&value))?),
            b"variant" if !is_standard => {
                let message = format!(
                    "the variant `{}` is not supported",
                    text::excerpt(&value, 40)
                );
                return ControlFlow::Break(Err(InputError::new(message)));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    fn begin_movetext(&mut self, game: History) -> ControlFlow<Self::Output, History> {
        ControlFlow::Continue(game)
    }

    fn san(&mut self, game: &mut History, san: SanPlus) -> ControlFlow<Self::Output> {
        let played = notation::resolve(game.position(), &san.to_string()).map_err(|illegal| {
            let number = board::move_number(game.position());
            InputError::new(format!("in this game, {number} {illegal}"))
        });
        game.push(or_break(played)?);
        ControlFlow::Continue(())
    }

    fn end_game(&mut self, game: History) -> Self::Output {
        Ok(game)
    }
}
