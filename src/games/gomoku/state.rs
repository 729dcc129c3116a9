//! One play of gomoku.

use std::fmt::Write;

use async_trait::async_trait;
use serde_json::{Map, Value, json};

use super::board::{Board, RuleSet};
use super::notation::Coordinates;
use super::point::Point;
use super::wins::defence;
use super::{openings, picture};
use crate::base::{Fault, Rng, compute, to_map};
use crate::play::picture::Picture;
use crate::play::{End, Illegal, Notation, State};
use crate::results::Color;

/// The rules, board size and notation that all games of a task share.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Variant {
    pub rules: RuleSet,
    pub size: usize,
    pub notation: Coordinates,
}

impl Variant {
    pub fn board(self) -> Board {
        Board::new(self.size, self.rules)
    }

    /// The board after legal `moves`.
    pub fn board_after(self, moves: &[Point]) -> Board {
        let mut board = self.board();
        for (ply, &point) in moves.iter().enumerate() {
            board.place(point, mover_of(ply));
        }
        board
    }

    /// Every case starts here, and its opening leads to its position.
    pub fn empty_position(self) -> String {
        vec![".".repeat(self.size); self.size].join("/")
    }

    pub fn read(self, text: &str) -> Result<Point, Illegal> {
        self.notation.point(text, self.size)
    }

    pub fn write(self, point: Point) -> String {
        self.notation.write(point, self.size)
    }

    pub fn write_all(self, points: impl IntoIterator<Item = Point>) -> Vec<String> {
        points.into_iter().map(|point| self.write(point)).collect()
    }
}

/// Who makes move number `ply`, counted from 0.
pub fn mover_of(ply: usize) -> Color {
    [Color::Black, Color::White][ply % 2]
}

/// The moves that the player of a puzzle has yet to make, at most, with that many `stones` placed.
pub fn moves_left(stone_limit: usize, stones: usize) -> u32 {
    stone_limit.saturating_sub(stones).div_ceil(2) as u32
}

/// With no more moves left than this, a proof is quicker than handing it to another thread.
const INSTANT_PROOF: u32 = 2;

#[derive(Debug, Clone)]
pub struct GomokuState {
    variant: Variant,
    board: Board,
    moves: Vec<Point>,
    /// The number of stones at which a puzzle is over.
    stone_limit: Option<usize>,
    /// The stones at the start of a puzzle that ends once its win is proved lost.
    refutable_from: Option<usize>,
    /// A reply that was searched on another thread, and whether it refutes the player's attack.
    prepared: Option<(Point, bool)>,
    end: Option<End>,
}

impl GomokuState {
    pub fn new(variant: Variant, stone_limit: Option<usize>) -> Self {
        Self {
            variant,
            board: variant.board(),
            moves: Vec::new(),
            stone_limit,
            refutable_from: None,
            prepared: None,
            end: None,
        }
    }

    /// Lets a puzzle of that many `stones` end with any reply that is proved to refute the attack.
    pub fn end_when_refuted(&mut self, stones: usize) {
        self.refutable_from = Some(stones);
    }

    /// The moves that the player of a puzzle has yet to make, at most.
    pub fn moves_left(&self) -> u32 {
        moves_left(self.stone_limit.unwrap_or(0), self.moves.len())
    }

    /// Whether the move that brings the board to that many `stones` may refute an attack.
    fn may_refute(&self, stones: usize) -> bool {
        self.refutable_from
            .is_some_and(|start| stones > start && stones % 2 == start % 2)
    }

    /// Whether the reply that was just played at `point` puts the player's win out of reach.
    fn is_refuted_by(&self, point: Point) -> bool {
        if !self.may_refute(self.moves.len()) {
            return false;
        }
        match self.prepared {
            Some((searched, refutes)) if searched == point => refutes,
            _ => defence::is_out_of_reach(&self.board, self.mover(), self.moves_left()),
        }
    }

    pub fn board(&self) -> &Board {
        &self.board
    }

    pub fn moves(&self) -> &[Point] {
        &self.moves
    }

    /// The board for people, with the number of each move.
    pub fn numbered_picture(&self) -> Picture {
        picture::of_moves(self.variant, &self.moves)
    }

    pub fn mover(&self) -> Color {
        mover_of(self.moves.len())
    }

    /// Plays the move that `text` names, and returns its point.
    pub fn play(&mut self, text: &str) -> Result<Point, Illegal> {
        if self.end.is_some() {
            return Err(Illegal("the game is over".to_owned()));
        }
        let point = self.variant.read(text)?;
        let (mover, variant) = (self.mover(), self.variant);
        let refusal = |why: String| Illegal(format!("{} {why}", variant.write(point)));
        if let Some(owner) = self.board.at(point) {
            return Err(refusal(format!("is occupied by a {owner} stone")));
        }
        if let Some(foul) = self.board.foul(point, mover) {
            return Err(refusal(format!("is forbidden to Black: {foul}")));
        }
        self.board.place(point, mover);
        self.moves.push(point);
        self.end = self.end_after(point, mover);
        self.prepared = None;
        Ok(point)
    }

    fn end_after(&self, point: Point, mover: Color) -> Option<End> {
        let (winner, ending) = if self.board.makes_five(point, mover) {
            (Some(mover), "five")
        } else if self.stone_limit == Some(self.moves.len()) {
            (None, "answered")
        } else if self.board.is_full() {
            (None, "board_full")
        } else if !self.board.can_move(mover.other()) {
            (None, "no_legal_move")
        } else if self.is_refuted_by(point) {
            (None, "refuted")
        } else {
            return None;
        };
        Some(End { winner, ending })
    }

    fn symbol_at(&self, point: Point) -> char {
        self.board.at(point).map_or('.', symbol)
    }

    /// The board with its column names and row numbers, and brackets around `marked`.
    fn drawing(&self, marked: Option<Point>) -> String {
        let Variant { size, notation, .. } = self.variant;
        let mut text = "  ".to_owned();
        for x in 0..size {
            // Writing to a string cannot fail.
            let _ = write!(text, "{:>3}", notation.column_name(x));
        }
        for y in 0..size {
            let _ = write!(text, "\n{:>2} ", notation.row_number(y, size));
            for point in (0..size).map(|x| Point::new(x, y)) {
                let [left, right] = if marked == Some(point) {
                    ['[', ']']
                } else {
                    [' ', ' ']
                };
                text.extend([left, self.symbol_at(point), right]);
            }
            text.truncate(text.trim_end().len());
        }
        text
    }
}

fn symbol(color: Color) -> char {
    match color {
        Color::Black => 'X',
        Color::White => 'O',
    }
}

impl Notation for GomokuState {
    fn leading_move<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        self.variant.notation.leading_move(text)
    }

    fn json_move(&self, value: &Value) -> Option<String> {
        self.variant.notation.json_move(value)
    }

    fn form(&self) -> String {
        self.variant.notation.form()
    }
}

#[async_trait]
impl State for GomokuState {
    fn to_move(&self) -> Option<Color> {
        Some(self.mover())
    }

    fn end(&self) -> Option<End> {
        self.end
    }

    fn variables(&self) -> Map<String, Value> {
        let (variant, board, mover) = (self.variant, &self.board, self.mover());
        let last_move = self.moves.last().map(|&point| variant.write(point));
        to_map(json!({
            "board": self.drawing(None),
            "size": variant.size,
            "rules": variant.rules,
            "notation": variant.notation,
            "color": mover,
            "symbol": symbol(mover),
            "moves": variant.write_all(self.moves.clone()),
            "black": variant.write_all(board.stones(Color::Black)),
            "white": variant.write_all(board.stones(Color::White)),
            "last_move": last_move,
            "legal_moves": variant.write_all(board.legal_points(mover)),
        }))
    }

    /// Keeps a long proof off the async threads.
    async fn prepare(&mut self, well_formed: &str) -> Result<(), Fault> {
        let left = self.moves_left();
        if self.may_refute(self.moves.len() + 1)
            && left > INSTANT_PROOF
            && let Ok(point) = self.variant.read(well_formed)
            && self.board.is_empty_at(point)
        {
            let player = self.mover().other();
            let mut board = self.board.clone();
            board.place(point, self.mover());
            let refutes = compute(move || defence::is_out_of_reach(&board, player, left)).await?;
            self.prepared = Some((point, refutes));
        }
        Ok(())
    }

    fn apply(&mut self, well_formed: &str) -> Result<String, Illegal> {
        self.play(well_formed)
            .map(|point| self.variant.write(point))
    }

    fn random_move(&self, rng: &mut Rng) -> Option<String> {
        let legal: Vec<Point> = self.board.legal_points(self.mover()).collect();
        let point = rng.pick(&legal).filter(|_| self.end.is_none())?;
        Some(self.variant.write(*point))
    }

    fn position(&self) -> String {
        let size = self.variant.size;
        let row = |y| (0..size).map(move |x| self.symbol_at(Point::new(x, y)));
        let rows: Vec<String> = (0..size).map(|y| row(y).collect()).collect();
        rows.join("/")
    }

    fn split_content(&self) -> String {
        openings::content(&self.moves)
    }

    fn diagram(&self) -> String {
        self.drawing(self.moves.last().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::gomoku::samples::{game, variant};

    #[test]
    fn an_overline_wins_only_where_the_rules_say() {
        let six_for_black = "A1 A9 B1 C9 C1 E9 E1 G9 F1 I9";
        let six_for_white = "A9 A1 C9 B1 E9 C1 G9 E1 I9 F1 A7";
        let after_d1 = |rules, moves| {
            let mut state = game(variant(rules, 9), moves);
            state
                .play("D1")
                .map(|_| state.end().and_then(|end| end.winner))
        };
        assert_eq!(
            after_d1(RuleSet::Freestyle, six_for_black),
            Ok(Some(Color::Black))
        );
        assert_eq!(after_d1(RuleSet::Exact, six_for_black), Ok(None));
        assert_eq!(after_d1(RuleSet::Exact, six_for_white), Ok(None));
        assert_eq!(
            after_d1(RuleSet::Renju, six_for_white),
            Ok(Some(Color::White))
        );
        let foul = Illegal("D1 is forbidden to Black: overline".to_owned());
        assert_eq!(after_d1(RuleSet::Renju, six_for_black), Err(foul));
    }

    #[test]
    fn only_the_diagram_marks_the_last_move() {
        let state = game(variant(RuleSet::Freestyle, 5), "A1 E4");
        assert_eq!(state.position(), "...../....O/...../...../X....");
        assert!(state.diagram().starts_with("    A  B  C  D  E\n 5  .  ."));
        assert!(state.diagram().contains("\n 4  .  .  .  . [O]\n"));
        let board = state.variables()["board"].clone();
        assert!(board.as_str().unwrap().contains("\n 4  .  .  .  .  O\n"));
    }
}
