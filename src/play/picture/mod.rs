//! A board as flat shapes, which become a PNG for a model or an SVG for a page.
//!
//! Records keep only a position, and the viewer draws it again. So a change to any drawing changes
//! what saved runs seem to have sent, and loses their cached replies. A test pins the bytes.

mod font;
mod png;
mod svg;

/// Red, green and blue.
pub type Rgb = [u8; 3];

/// The space on each side of a board, which holds its coordinates.
const MARGIN: u32 = 44;
const COORDINATE_COLOR: Rgb = [0x1b, 0x1b, 0x1f];

/// All lengths are in pixels, from the top left. Later shapes cover earlier ones.
#[derive(Debug, Clone)]
pub struct Picture {
    width: u32,
    height: u32,
    shapes: Vec<Shape>,
}

#[derive(Debug, Clone)]
enum Shape {
    Rectangle {
        corner: [u32; 2],
        size: [u32; 2],
        color: Rgb,
    },
    Path {
        /// As in SVG.
        data: String,
        origin: [f32; 2],
        scale: f32,
        paint: Paint,
    },
}

#[derive(Debug, Clone, Copy)]
pub struct Paint {
    pub fill: Option<Rgb>,
    /// The colour and the width of the outline, whose ends and corners are round.
    pub stroke: Option<(Rgb, f32)>,
}

/// A board's columns and rows of square cells.
#[derive(Debug, Clone, Copy)]
pub struct Grid {
    pub columns: usize,
    pub rows: usize,
    /// The side of a cell.
    pub pitch: u32,
}

impl Grid {
    pub fn corner(self, column: usize, row: usize) -> [u32; 2] {
        [column, row].map(|index| MARGIN + index as u32 * self.pitch)
    }

    pub fn centre(self, column: usize, row: usize) -> [f32; 2] {
        (self.corner(column, row)).map(|edge| edge as f32 + self.pitch as f32 / 2.0)
    }
}

impl Picture {
    /// An empty board, with the names of its columns and rows on all four sides. Where the cells
    /// are too small for that, only every second, fifth or tenth is named.
    pub fn board(
        grid: Grid,
        background: Rgb,
        column_name: impl Fn(usize) -> String,
        row_name: impl Fn(usize) -> String,
    ) -> Self {
        let [width, height] = (grid.corner(grid.columns, grid.rows)).map(|edge| edge + MARGIN);
        let mut picture = Self {
            width,
            height,
            shapes: Vec::new(),
        };
        picture.rectangle([0, 0], [width, height], background);
        let pitch = grid.pitch as f32;
        let size = (pitch * 0.4).clamp(12.0, 20.0).round();
        let widest = font::width(&column_name(grid.columns - 1), size).max(size);
        let step = ([1, 2, 5].into_iter())
            .find(|step| *step as f32 * pitch >= widest + size / 2.0)
            .unwrap_or(10);
        let named =
            |count: usize| (0..count).filter(move |it| count < step || (it + 1) % step == 0);
        let sides = |length: u32| [MARGIN / 2, length - MARGIN / 2].map(|it| it as f32);
        for (column, y) in named(grid.columns).flat_map(|it| sides(height).map(|y| (it, y))) {
            let [x, _] = grid.centre(column, 0);
            picture.text(&column_name(column), [x, y], size, COORDINATE_COLOR);
        }
        for (row, x) in named(grid.rows).flat_map(|it| sides(width).map(|x| (it, x))) {
            let [_, y] = grid.centre(0, row);
            picture.text(&row_name(row), [x, y], size, COORDINATE_COLOR);
        }
        picture
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        [self.width, self.height]
    }

    /// It must lie within the picture.
    pub fn rectangle(&mut self, corner: [u32; 2], size: [u32; 2], color: Rgb) {
        self.shapes.push(Shape::Rectangle {
            corner,
            size,
            color,
        });
    }

    /// `data` is an SVG path, whose lengths, like the outline's width, are multiplied by `scale`.
    pub fn path(&mut self, data: &str, origin: [f32; 2], scale: f32, paint: Paint) {
        self.shapes.push(Shape::Path {
            data: data.to_owned(),
            origin,
            scale,
            paint,
        });
    }

    pub fn circle(&mut self, centre: [f32; 2], radius: f32, paint: Paint) {
        self.path(&circle_path([0.0, 0.0], radius), centre, 1.0, paint);
    }

    /// `size` is the height of a digit.
    pub fn text(&mut self, text: &str, [x, y]: [f32; 2], size: f32, color: Rgb) {
        let scale = size / font::HEIGHT;
        let paint = Paint {
            fill: None,
            stroke: Some((color, font::WEIGHT)),
        };
        let left = x - font::width(text, size) / 2.0;
        for (place, character) in text.chars().enumerate() {
            let origin = [left + place as f32 * font::ADVANCE * scale, y - size / 2.0];
            self.path(font::glyph(character), origin, scale, paint);
        }
    }
}

/// A circle as an SVG path.
pub fn circle_path([x, y]: [f32; 2], radius: f32) -> String {
    let half = |to: f32| format!("A{radius} {radius} 0 0 1 {to} {y}");
    let (left, right) = (x - radius, x + radius);
    format!("M{left} {y}{}{}z", half(right), half(left))
}
