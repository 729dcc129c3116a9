//! The board as a picture.

use super::point::Point;
use super::state::{Variant, mover_of};
use crate::play::picture::{Grid, Paint, Picture, Rgb};
use crate::results::Color;

const WOOD: Rgb = [0xeb, 0xcb, 0x8e];
const LINE: Rgb = [0x7d, 0x5d, 0x2b];
const BLACK: Rgb = [0x1d, 0x1f, 0x26];
const WHITE: Rgb = [0xff, 0xff, 0xff];
const LATEST: Rgb = [0x24, 0x47, 0xd0];
const LINE_WIDTH: u32 = 2;

/// `position` is as [`State::position`](crate::play::State::position) writes it.
pub fn of_position(variant: Variant, position: &str) -> Picture {
    let (grid, mut picture) = empty_board(variant);
    for (row, marks) in position.split('/').take(variant.size).enumerate() {
        for (column, mark) in marks.chars().take(variant.size).enumerate() {
            match mark {
                'X' => add_stone(&mut picture, grid, [column, row], Color::Black),
                'O' => add_stone(&mut picture, grid, [column, row], Color::White),
                _ => {}
            }
        }
    }
    picture
}

/// For people: each stone has its number, and the last one a ring.
pub fn of_moves(variant: Variant, moves: &[Point]) -> Picture {
    let (grid, mut picture) = empty_board(variant);
    let pitch = grid.pitch as f32;
    for (ply, point) in moves.iter().enumerate() {
        let (color, centre) = (mover_of(ply), grid.centre(point.x(), point.y()));
        add_stone(&mut picture, grid, [point.x(), point.y()], color);
        let number = (ply + 1).to_string();
        let size = pitch * if number.len() > 2 { 0.27 } else { 0.33 };
        picture.text(&number, centre, size, stone_color(color.other()));
        if ply + 1 == moves.len() {
            let (fill, stroke) = (None, Some((LATEST, pitch * 0.1)));
            picture.circle(centre, pitch * 0.47, Paint { fill, stroke });
        }
    }
    picture
}

/// It has no star points, which a model could take for stones.
fn empty_board(Variant { size, notation, .. }: Variant) -> (Grid, Picture) {
    // An even pitch puts the lines on whole pixels.
    let pitch = 2 * (300 / size as u32).clamp(20, 40);
    let grid = Grid {
        columns: size,
        rows: size,
        pitch,
    };
    let row_name = |row| notation.row_number(row, size).to_string();
    let mut picture = Picture::board(grid, WOOD, |column| notation.column_name(column), row_name);
    let start = |column, row| (grid.corner(column, row)).map(|it| it + (pitch - LINE_WIDTH) / 2);
    let length = (size as u32 - 1) * pitch + LINE_WIDTH;
    for line in 0..size {
        picture.rectangle(start(0, line), [length, LINE_WIDTH], LINE);
        picture.rectangle(start(line, 0), [LINE_WIDTH, length], LINE);
    }
    (grid, picture)
}

fn add_stone(picture: &mut Picture, grid: Grid, [column, row]: [usize; 2], color: Color) {
    let paint = Paint {
        fill: Some(stone_color(color)),
        stroke: Some((BLACK, 1.5)),
    };
    picture.circle(grid.centre(column, row), grid.pitch as f32 * 0.43, paint);
}

fn stone_color(color: Color) -> Rgb {
    match color {
        Color::Black => BLACK,
        Color::White => WHITE,
    }
}
