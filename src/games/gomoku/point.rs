//! Points, and the lines that run through them.

pub const MIN_SIZE: usize = 5;
pub const MAX_SIZE: usize = 25;
const STRIDE: usize = 32;
/// The length of a table with an entry for each [`Point::index`].
pub const POINTS: usize = MAX_SIZE * STRIDE;
/// The length of a table with an entry for each [`Line::index`].
pub const LINES: usize = 6 * STRIDE;
/// From a point's index to the next on its row, column, diagonal and anti-diagonal.
const STEPS: [i32; 4] = [1, STRIDE as i32, STRIDE as i32 + 1, STRIDE as i32 - 1];

/// A point, counted from 0 at the top left. Points sort in reading order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point(u16);

/// One of the four lines through a point. The stones of a line are the bits of a number.
#[derive(Debug, Clone, Copy)]
pub struct Line {
    pub index: usize,
    /// The point's own bit: its x on a row, else its y.
    pub bit: u32,
}

impl Point {
    pub fn new(x: usize, y: usize) -> Self {
        Self((y * STRIDE + x) as u16)
    }

    /// `None` when `x` or `y` is off a board of that size.
    pub fn within(x: i64, y: i64, size: usize) -> Option<Self> {
        let range = 0..size as i64;
        (range.contains(&x) && range.contains(&y)).then(|| Self::new(x as usize, y as usize))
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub fn x(self) -> usize {
        self.index() % STRIDE
    }

    #[inline(always)]
    pub fn y(self) -> usize {
        self.index() / STRIDE
    }

    /// The row, column, diagonal and anti-diagonal. A *direction* is an index into these.
    #[inline(always)]
    pub fn lines(self) -> [Line; 4] {
        let (x, y) = (self.x(), self.y());
        let crossing = |index| Line {
            index,
            bit: y as u32,
        };
        let row = Line {
            index: y,
            bit: x as u32,
        };
        [
            row,
            crossing(STRIDE + x),
            crossing(3 * STRIDE + x - y),
            crossing(4 * STRIDE + x + y),
        ]
    }

    /// The point `steps` bits along one of this point's lines. It must be on the board.
    #[inline(always)]
    pub fn along(self, direction: usize, steps: i32) -> Self {
        Self((self.0 as i32 + STEPS[direction] * steps) as u16)
    }

    pub fn shares_line(self, other: Self) -> bool {
        let (across, down) = (self.x().abs_diff(other.x()), self.y().abs_diff(other.y()));
        across == 0 || down == 0 || across == down
    }

    /// The point's image under one of the board's eight symmetries.
    pub fn mirrored(self, symmetry: u8, size: usize) -> Self {
        let flip = |bit: u8, at: usize| match symmetry & bit {
            0 => at,
            _ => size - 1 - at,
        };
        let (x, y) = (flip(1, self.x()), flip(2, self.y()));
        match symmetry & 4 {
            0 => Self::new(x, y),
            _ => Self::new(y, x),
        }
    }
}

/// The `most` points with the highest ratings, from the best. Ties stay in reading order.
pub fn best_first(mut rated: Vec<(i32, Point)>, most: usize) -> Vec<Point> {
    let order = |(rating, point): &(i32, Point)| point.0 as i64 - ((*rating as i64) << 16);
    if most < rated.len() {
        rated.select_nth_unstable_by_key(most, order);
        rated.truncate(most);
    }
    rated.sort_unstable_by_key(order);
    rated.into_iter().map(|(_, point)| point).collect()
}

/// The places of a number's set bits, from the lowest.
pub struct Bits(pub u32);

impl Iterator for Bits {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        if self.0 == 0 {
            return None;
        }
        let bit = self.0.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(bit)
    }
}

/// A set of points, which iterates in reading order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PointSet {
    rows: [u32; MAX_SIZE],
}

impl PointSet {
    pub fn from_rows(rows: [u32; MAX_SIZE]) -> Self {
        Self { rows }
    }

    #[inline(always)]
    pub fn toggle(&mut self, point: Point) {
        self.rows[point.y()] ^= 1 << point.x();
    }

    pub fn insert(&mut self, point: Point) {
        self.rows[point.y()] |= 1 << point.x();
    }

    pub fn contains(&self, point: Point) -> bool {
        self.rows[point.y()] >> point.x() & 1 == 1
    }

    pub fn add(&mut self, other: &Self) {
        for (row, other) in self.rows.iter_mut().zip(&other.rows) {
            *row |= other;
        }
    }
}

impl IntoIterator for PointSet {
    type Item = Point;
    type IntoIter = Points;

    fn into_iter(self) -> Points {
        Points {
            rows: self.rows,
            y: 0,
        }
    }
}

pub struct Points {
    rows: [u32; MAX_SIZE],
    y: usize,
}

impl Iterator for Points {
    type Item = Point;

    #[inline]
    fn next(&mut self) -> Option<Point> {
        while self.y < MAX_SIZE {
            let row = self.rows[self.y];
            if row != 0 {
                self.rows[self.y] = row & (row - 1);
                return Some(Point::new(row.trailing_zeros() as usize, self.y));
            }
            self.y += 1;
        }
        None
    }
}
