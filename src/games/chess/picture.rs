//! The board as a picture, and the shapes of the pieces, which the viewer draws too.

use serde::Serialize;
use serde_json::Value;
use shakmaty::{Board, Color, Piece, Role};

use crate::play::picture::{Grid, Paint, Picture, Rgb, circle_path};

const GRID: Grid = Grid {
    columns: 8,
    rows: 8,
    pitch: 72,
};
const BACKGROUND: Rgb = [0xfa, 0xf7, 0xf0];
const LIGHT_SQUARE: Rgb = [0xf0, 0xdc, 0xb6];
const DARK_SQUARE: Rgb = [0xb8, 0x8e, 0x64];
const OUTLINE: Rgb = [0x17, 0x18, 0x1d];
const WHITE: Rgb = [0xff, 0xff, 0xff];
const BLACK: Rgb = [0x2b, 0x2d, 0x35];
const DETAIL_ON_BLACK: Rgb = [0xc9, 0xcb, 0xd4];

/// A piece as SVG paths, in a square of 100 by 100.
#[derive(Serialize)]
struct Shape {
    /// Filled, from the back to the front.
    outlines: Vec<String>,
    /// In the contrasting colour.
    lines: String,
}

/// `fen` needs only its first field. White is at the bottom, as in the prompts' diagram.
pub fn of_position(fen: &str) -> Option<Picture> {
    let board: Board = fen.split(' ').next()?.parse().ok()?;
    let file = |column| char::from(b'a' + column as u8).to_string();
    let mut picture = Picture::board(GRID, BACKGROUND, file, |row| (8 - row).to_string());
    for (column, row) in (0..64).map(|square| (square % 8, square / 8)) {
        let color = [LIGHT_SQUARE, DARK_SQUARE][(column + row) % 2];
        picture.rectangle(GRID.corner(column, row), [GRID.pitch; 2], color);
    }
    for (square, piece) in board {
        let corner = GRID.corner(square.file() as usize, 7 - square.rank() as usize);
        add_piece(&mut picture, piece, corner.map(|edge| edge as f32));
    }
    Some(picture)
}

/// The shapes of the pieces, by their small letters in a FEN.
pub fn shapes() -> Value {
    let entry = |role: Role| (role.char().to_string(), serde_json::json!(shape(role)));
    Role::ALL.into_iter().map(entry).collect()
}

fn add_piece(picture: &mut Picture, piece: Piece, corner: [f32; 2]) {
    let (Shape { outlines, lines }, scale) = (shape(piece.role), GRID.pitch as f32 / 100.0);
    let (body, detail) = match piece.color {
        Color::White => (WHITE, (OUTLINE, 3.0)),
        Color::Black => (BLACK, (DETAIL_ON_BLACK, 2.2)),
    };
    for outline in outlines {
        let (fill, stroke) = (Some(body), Some((OUTLINE, 3.0)));
        picture.path(&outline, corner, scale, Paint { fill, stroke });
    }
    let (fill, stroke) = (None, Some(detail));
    picture.path(&lines, corner, scale, Paint { fill, stroke });
}

fn shape(role: Role) -> Shape {
    const BASE: &str = "M25 88h50v-6a5 5 0 0 0-5-5H30a5 5 0 0 0-5 5z";
    // A ball is its centre and its radius.
    let (outlines, balls, lines): (&[&str], &[[u8; 3]], &str) = match role {
        Role::Pawn => (
            &[
                "M34 77c7-6 10-13 10-23h12c0 10 3 17 10 23z",
                "M39 47h22a3.5 3.5 0 0 1 0 7H39a3.5 3.5 0 0 1 0-7z",
            ],
            &[[50, 35, 12]],
            "",
        ),
        Role::Rook => (
            &[
                "M32 77l4-37h28l4 37z",
                "M28 17h10v8h7v-8h10v8h7v-8h10v16l-8 7H36l-8-7z",
            ],
            &[],
            "M38 40h24",
        ),
        Role::Knight => (
            &[
                "M31 77c0-12 10-17 17-29-5 2-9 3-13 7-3 3-7 4-10 1l-4-4c-2-2-2-5 0-8l13-17 4-4 1-11 9 8c20 1 28 22 23 57z",
            ],
            &[],
            "M39 33l-1 1M54 29c8 6 11 20 10 38",
        ),
        Role::Bishop => (
            &[
                "M34 77c6-3 8-8 8-13h16c0 5 2 10 8 13z",
                "M50 20c11 8 17 16 17 25 0 6-4 10-8 12H41c-4-2-8-6-8-12 0-9 6-17 17-25z",
                "M38 57h24a3.5 3.5 0 0 1 0 7H38a3.5 3.5 0 0 1 0-7z",
            ],
            &[[50, 15, 5]],
            "M56 33l-7 12",
        ),
        Role::Queen => (
            &["M32 77l-3-13-12-32 18 19-2-28 12 25 5-30 5 30 12-25-2 28 18-19-12 32-3 13z"],
            &[
                [16, 29, 5],
                [32, 20, 5],
                [50, 15, 5],
                [68, 20, 5],
                [84, 29, 5],
            ],
            "M35 66c10-3 20-3 30 0",
        ),
        Role::King => (
            &[
                "M47.5 7h5v6h6v5h-6v10h-5V18h-6v-5h6z",
                "M50 27c12 0 11 13 0 29-11-16-12-29 0-29z",
                "M32 77l-1-11C13 55 16 37 30 37c9 0 16 7 20 16 4-9 11-16 20-16 14 0 17 18-1 29l-1 11z",
            ],
            &[],
            "M50 54v9M36 67c9-3 19-3 28 0",
        ),
    };
    let ball = |&[x, y, radius]: &[u8; 3]| circle_path([x.into(), y.into()], radius.into());
    let outlines = outlines.iter().chain(&[BASE]).map(|it| (*it).to_owned());
    Shape {
        outlines: outlines.chain(balls.iter().map(ball)).collect(),
        lines: format!("{lines}M35 77h30"),
    }
}
