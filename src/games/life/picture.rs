//! The board as a picture: a live cell is black, a dead one white, and a free one grey.

use super::Settings;
use crate::play::picture::{Grid, Picture, Rgb};

const BACKGROUND: Rgb = [0xf1, 0xf1, 0xf4];
const LINE: Rgb = [0x6c, 0x70, 0x7c];
const ALIVE: Rgb = [0x14, 0x15, 0x1a];
const DEAD: Rgb = [0xff, 0xff, 0xff];
const FREE: Rgb = [0xb9, 0xc0, 0xcf];
/// A smaller free cell has no room for its question mark.
const MIN_MARKED_PITCH: u32 = 20;

/// `position` is as [`State::position`](crate::play::State::position) writes it. Rows and columns
/// count from 1 at the top left, as those of pins do.
pub fn of_position(settings: &Settings, position: &str) -> Picture {
    let (columns, rows) = (settings.cols, settings.rows);
    // Cells stay large enough to be numbered, until a provider would scale the picture down.
    let side = columns.max(rows) as u32;
    let pitch = (640 / side).clamp(28, 64).min(1280 / side);
    let grid = Grid {
        columns,
        rows,
        pitch,
    };
    let number = |index: usize| (index + 1).to_string();
    let mut picture = Picture::board(grid, BACKGROUND, number, number);
    let size = [columns, rows].map(|count| count as u32 * pitch + 1);
    picture.rectangle(grid.corner(0, 0), size, LINE);
    for (row, marks) in position.split('/').take(rows).enumerate() {
        for (column, mark) in marks.chars().take(columns).enumerate() {
            let color = match mark {
                '1' => ALIVE,
                '0' => DEAD,
                _ => FREE,
            };
            let corner = grid.corner(column, row).map(|edge| edge + 1);
            picture.rectangle(corner, [pitch - 1; 2], color);
            if color == FREE && pitch >= MIN_MARKED_PITCH {
                picture.text("?", grid.centre(column, row), pitch as f32 * 0.35, LINE);
            }
        }
    }
    picture
}
