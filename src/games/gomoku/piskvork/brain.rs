//! A built-in level as an engine for any Gomocup manager.

use super::{RULE_CODES, command, numbers, write_point};
use crate::base::{Rng, Seed, text};
use crate::games::gomoku::board::{Board, RuleSet};
use crate::games::gomoku::engine::MASTER_NODES;
use crate::games::gomoku::level::Level;
use crate::games::gomoku::point::{MAX_SIZE, MIN_SIZE, POINTS, Point};
use crate::games::gomoku::state::mover_of;
use crate::results::Color;

/// Time limits are turned into nodes at a rate that slow machines reach, so play stays repeatable.
const NODES_PER_MS: u64 = 500;
/// A move may use this part of the time that is left in the match.
const MOVES_TO_PLAN_FOR: u64 = 20;

/// A command's reply, if it has one, or the cause of its `ERROR`.
type Reply = Result<Option<String>, String>;

#[derive(Debug, Clone, Copy)]
struct Stone {
    point: Point,
    is_own: bool,
}

/// A position that is being sent, up to its `DONE`.
struct Listing {
    stones: Vec<Stone>,
    wants_move: bool,
    error: Option<String>,
}

/// The engine's side of the conversation, one line at a time.
pub struct Brain {
    level: Level,
    seed: Seed,
    rng: Rng,
    size: Option<usize>,
    /// `Err` holds a value of `INFO rule` that names no rule set of ours.
    rules: Result<RuleSet, u64>,
    max_node: Option<u64>,
    timeout_turn: Option<u64>,
    time_left: Option<u64>,
    stones: Vec<Stone>,
    listing: Option<Listing>,
    has_ended: bool,
}

impl Brain {
    pub fn new(level: Level, seed: Seed) -> Self {
        Self {
            level,
            seed,
            rng: seed.rng(),
            size: None,
            rules: Ok(RuleSet::Freestyle),
            max_node: None,
            timeout_turn: None,
            time_left: None,
            stones: Vec::new(),
            listing: None,
            has_ended: false,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The reply to one line, if it has one. A refused command changes nothing.
    pub fn answer(&mut self, line: &str) -> Option<String> {
        let line = line.trim();
        let reply = match self.listing.take() {
            listing if line.is_empty() || line.eq_ignore_ascii_case("END") => {
                self.listing = listing;
                self.has_ended |= !line.is_empty();
                Ok(None)
            }
            Some(listing) => self.list(listing, line),
            None => self.obey(line),
        };
        reply.unwrap_or_else(|cause| Some(format!("ERROR {cause}")))
    }

    fn obey(&mut self, line: &str) -> Reply {
        let (word, rest) = command(line);
        match word.as_str() {
            "START" => self.start(numbers(rest).map(|[size]| size)),
            "RECTSTART" => self.start(numbers(rest).and_then(|[w, h]| (w == h).then_some(w))),
            "RESTART" => self.start(Some(self.size()? as i64)),
            "INFO" => {
                self.note(rest);
                Ok(None)
            }
            "BEGIN" => self.play(self.stones.clone()),
            "TURN" => {
                let turn = self.stone(numbers(rest), false)?;
                self.play([&self.stones[..], &[turn]].concat())
            }
            "BOARD" | "YXBOARD" => {
                self.listing = Some(Listing {
                    stones: Vec::new(),
                    wants_move: word == "BOARD",
                    error: None,
                });
                Ok(None)
            }
            "TAKEBACK" => {
                let point = self.stone(numbers(rest), false)?.point;
                let place = self.stones.iter().position(|stone| stone.point == point);
                self.stones.remove(place.ok_or("no stone is there")?);
                Ok(Some("OK".to_owned()))
            }
            "YXSHOWFORBID" => self.forbidden().map(Some),
            "ABOUT" => Ok(Some(format!(
                "name=\"evalrun-{}\", version=\"{}\"",
                self.level.name(),
                env!("CARGO_PKG_VERSION")
            ))),
            _ => Ok(Some(format!("UNKNOWN {}", text::excerpt(&word, 40)))),
        }
    }

    fn start(&mut self, size: Option<i64>) -> Reply {
        let size = size.and_then(|size| usize::try_from(size).ok());
        let size = (size.filter(|size| (MIN_SIZE..=MAX_SIZE).contains(size)))
            .ok_or_else(|| format!("the board must be a square of {MIN_SIZE} to {MAX_SIZE}"))?;
        self.size = Some(size);
        self.stones.clear();
        Ok(Some("OK".to_owned()))
    }

    /// `INFO` has no reply, so what it gets wrong is refused when a move is asked for.
    fn note(&mut self, setting: &str) {
        let (key, value) = command(setting);
        let Ok(value) = value.parse::<u64>() else {
            return;
        };
        match key.as_str() {
            "RULE" => {
                // Yixin's managers write Renju as 2, and some set the bit for exactly five with it.
                let code = if matches!(value, 2 | 5) { 4 } else { value };
                let known = RULE_CODES.iter().find(|(_, known)| *known == code);
                self.rules = known.map(|(rules, _)| *rules).ok_or(value);
            }
            "MAX_NODE" => self.max_node = Some(value).filter(|&nodes| nodes > 0),
            "TIMEOUT_TURN" => self.timeout_turn = Some(value),
            "TIME_LEFT" => self.time_left = Some(value).filter(|&ms| ms > 0),
            _ => {}
        }
    }

    fn list(&mut self, mut listing: Listing, line: &str) -> Reply {
        if !line.eq_ignore_ascii_case("DONE") {
            let stone = match numbers(line) {
                _ if listing.stones.len() > POINTS => Err("there are too many stones".to_owned()),
                Some([x, y, owner @ (1 | 2)]) => self.stone(Some([x, y]), owner == 1),
                _ => Err("a stone is written x,y,1 or x,y,2".to_owned()),
            };
            match stone {
                Ok(stone) => listing.stones.push(stone),
                Err(cause) => _ = listing.error.get_or_insert(cause),
            }
            self.listing = Some(listing);
            return Ok(None);
        }
        match listing.error {
            Some(cause) => Err(cause),
            None if listing.wants_move => self.play(listing.stones),
            None => {
                self.board(&listing.stones, Color::Black)?;
                self.stones = listing.stones;
                Ok(None)
            }
        }
    }

    fn size(&self) -> Result<usize, String> {
        self.size.ok_or_else(|| "START comes first".to_owned())
    }

    fn stone(&self, at: Option<[i64; 2]>, is_own: bool) -> Result<Stone, String> {
        let [x, y] = at.ok_or("a point is written x,y")?;
        let point = Point::within(x, y, self.size()?).ok_or("the point is off the board")?;
        Ok(Stone { point, is_own })
    }

    fn board(&self, stones: &[Stone], own: Color) -> Result<Board, String> {
        let rules = (self.rules).map_err(|code| format!("rule {code} is not supported"))?;
        let mut board = Board::new(self.size()?, rules);
        for stone in stones {
            if !board.is_empty_at(stone.point) {
                return Err(format!("{} is occupied", write_point(stone.point)));
            }
            board.place(stone.point, if stone.is_own { own } else { own.other() });
        }
        Ok(board)
    }

    /// Moves in the position `stones`, which then becomes the game.
    fn play(&mut self, mut stones: Vec<Stone>) -> Reply {
        let own_count = stones.iter().filter(|stone| stone.is_own).count();
        let own = match stones.len().checked_sub(2 * own_count) {
            Some(lead @ (0 | 1)) => mover_of(lead),
            _ => own_color_by_first(&stones),
        };
        let board = self.board(&stones, own)?;
        // A manager may start a process for each move, so the tosses follow the position too.
        let layout = (stones.iter()).fold(self.rng.next_u64(), |layout, stone| {
            layout.wrapping_mul(POINTS as u64 + 1) ^ stone.point.index() as u64
        });
        let mut rng = self.seed.numbered(layout).rng();
        let point = self.level.choose(&board, own, self.nodes(), &mut rng);
        let point = point.ok_or("no legal move is left")?;
        stones.push(Stone {
            point,
            is_own: true,
        });
        self.stones = stones;
        Ok(Some(write_point(point)))
    }

    fn nodes(&self) -> u64 {
        let share = self.time_left.map(|ms| ms / MOVES_TO_PLAN_FOR);
        let times = [self.timeout_turn, share].into_iter().flatten();
        (times.map(|ms| ms.max(1).saturating_mul(NODES_PER_MS)))
            .fold(self.max_node.unwrap_or(MASTER_NODES), u64::min)
    }

    /// The list is empty when Black has just moved.
    fn forbidden(&self) -> Result<String, String> {
        let board = self.board(&self.stones, own_color_by_first(&self.stones))?;
        let last = self.stones.last().and_then(|stone| board.at(stone.point));
        let black_leads =
            2 * board.stones(Color::Black).into_iter().count() == self.stones.len() + 1;
        let mover = if black_leads && last == Some(Color::Black) {
            Color::White
        } else {
            Color::Black
        };
        let points: String = (board.empty_points().into_iter())
            .filter(|&point| board.foul(point, mover).is_some())
            .map(|point| format!("{:02}{:02}", point.x(), point.y()))
            .collect();
        Ok(format!("FORBID {points}."))
    }
}

/// The first stone is Black's.
fn own_color_by_first(stones: &[Stone]) -> Color {
    if stones.first().is_none_or(|stone| stone.is_own) {
        Color::Black
    } else {
        Color::White
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The replies to `lines`, which have `;` between them.
    fn replies(level: Level, lines: &str) -> Vec<String> {
        let mut brain = Brain::new(level, Seed::new(0));
        (lines.split(';').filter_map(|line| brain.answer(line))).collect()
    }

    #[test]
    fn it_keeps_the_game_from_turn_to_turn() {
        let lines = "START 19;TURN 9,9;TURN 10,10;TAKEBACK 10,10;TAKEBACK 9,9;turn 10, 8;RESTART";
        assert_eq!(
            replies(Level::Standard, lines),
            [
                "OK",
                "10,10",
                "ERROR 10,10 is occupied",
                "OK",
                "OK",
                "9,9",
                "OK"
            ]
        );
    }

    #[test]
    fn it_shows_fouls_only_in_renju_with_black_to_move() {
        let stones = "7,9,1;0,0,2;7,8,1;0,2,2;5,7,1;0,4,2;6,7,1";
        let forbidden = |rule, more| {
            let lines =
                format!("START 15;INFO rule {rule};YXBOARD;{stones};{more};DONE;YXSHOWFORBID");
            replies(Level::Master, &lines).remove(1)
        };
        assert_eq!(forbidden(4, "0,6,2"), "FORBID 0707.");
        assert_eq!(forbidden(4, ""), "FORBID .");
        assert_eq!(forbidden(0, "0,6,2"), "FORBID .");
        assert_eq!(forbidden(8, "0,6,2"), "ERROR rule 8 is not supported");
    }

    proptest! {
        #![proptest_config(crate::base::seeded(256))]

        #[test]
        fn after_any_lines_it_can_start_again(
            lines in "((START [4-6]|BEGIN|(TURN|TAKEBACK) -?[0-6],[0-6]|(YX)?BOARD|[0-5],[0-5],[1-3]|DONE|YXSHOWFORBID|INFO rule [0-8]|\\PC{0,4});){0,40}",
            level in 0..Level::ALL.len(),
        ) {
            let lines = format!("INFO max_node 50;START 5;{lines}DONE;START 5");
            prop_assert_eq!(replies(Level::ALL[level], &lines).pop(), Some("OK".to_owned()));
        }
    }
}
