//! What a stone would make on one line.

use std::sync::LazyLock;

/// The points on each side of a stone that matter: four for a five, and one more for an overline.
pub const REACH: u32 = 5;
const WINDOW: usize = 2 * REACH as usize + 1;
const NEIGHBOURS: usize = WINDOW - 1;
const NEIGHBOURHOODS: usize = 3usize.pow(NEIGHBOURS as u32);

/// Each shape is one stone short of the next larger one of its kind. A *wide* shape is an open
/// one with several ways to grow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// It can never be part of a five.
    #[default]
    Dead,
    One,
    OpenOne,
    Two,
    OpenTwo,
    WideTwo,
    Three,
    OpenThree,
    WideThree,
    /// One point makes it five.
    Four,
    /// Two points make it five.
    OpenFour,
    Five,
}

impl Shape {
    pub const ALL: [Self; 12] = [
        Self::Dead,
        Self::One,
        Self::OpenOne,
        Self::Two,
        Self::OpenTwo,
        Self::WideTwo,
        Self::Three,
        Self::OpenThree,
        Self::WideThree,
        Self::Four,
        Self::OpenFour,
        Self::Five,
    ];

    pub fn is_open_three(self) -> bool {
        matches!(self, Self::OpenThree | Self::WideThree)
    }

    /// The shape that is one stone short of `self`, in that many `ways`.
    fn smaller(self, ways: u32) -> Self {
        match (self, ways) {
            (Self::Five, 1) => Self::Four,
            (Self::Five, _) => Self::OpenFour,
            (Self::OpenFour, 1) => Self::OpenThree,
            (Self::OpenFour, _) => Self::WideThree,
            (Self::Four, _) => Self::Three,
            (Self::WideThree, _) => Self::WideTwo,
            (Self::OpenThree, _) => Self::OpenTwo,
            (Self::Three, _) => Self::Two,
            (Self::WideTwo | Self::OpenTwo, _) => Self::OpenOne,
            (Self::Two, _) => Self::One,
            (Self::OpenOne | Self::One | Self::Dead, _) => Self::Dead,
        }
    }
}

/// The shape for every neighbourhood: a number in base 3 with a digit for each neighbour, which
/// is 0 for an empty point, 1 for an own stone and 2 for anything else.
pub struct Shapes(Vec<Shape>);

static WITH_OVERLINES: LazyLock<Shapes> = LazyLock::new(|| Shapes::build(true));
static EXACT: LazyLock<Shapes> = LazyLock::new(|| Shapes::build(false));

/// A window's bits as digits in base 3, without the middle one.
static DIGITS: [u16; 1 << WINDOW] = {
    let mut digits = [0; 1 << WINDOW];
    let mut window: usize = 1;
    while window < digits.len() {
        let lowest = window.trailing_zeros();
        let digit = match lowest {
            REACH => 0,
            ..REACH => 3u16.pow(lowest),
            _ => 3u16.pow(lowest - 1),
        };
        digits[window] = digits[window & (window - 1)] + digit;
        window += 1;
    }
    digits
};

impl Shapes {
    pub fn of(overline_wins: bool) -> &'static Self {
        if overline_wins {
            &WITH_OVERLINES
        } else {
            &EXACT
        }
    }

    /// The shape of a stone at `bit`, among `own` stones and `empty` points.
    #[inline(always)]
    pub fn at(&self, own: u32, empty: u32, bit: u32) -> Shape {
        let mask = DIGITS.len() - 1;
        let own = ((own as u64) << REACH >> bit) as usize & mask;
        let empty = ((empty as u64) << REACH >> bit) as usize & mask;
        self.0[DIGITS[own] as usize + 2 * DIGITS[!(own | empty) & mask] as usize]
    }

    /// Another own stone makes a larger number, so the table fills from its end.
    fn build(overline_wins: bool) -> Self {
        let places: [usize; NEIGHBOURS] = std::array::from_fn(|place| 3usize.pow(place as u32));
        let mut shapes = vec![Shape::Dead; NEIGHBOURHOODS];
        let mut digits = [2u8; NEIGHBOURS];
        for number in (0..NEIGHBOURHOODS).rev() {
            let (left, right) = digits.split_at(REACH as usize);
            let run = 1
                + left.iter().rev().take_while(|&&digit| digit == 1).count()
                + right.iter().take_while(|&&digit| digit == 1).count();
            let (mut best, mut ways) = (Shape::Dead, 0);
            for (digit, place) in digits.iter().zip(&places) {
                if *digit == 0 {
                    let grown = shapes[number + place];
                    if grown > best {
                        (best, ways) = (grown, 0);
                    }
                    ways += u32::from(grown == best);
                }
            }
            shapes[number] = if run == 5 || (run > 5 && overline_wins) {
                Shape::Five
            } else {
                best.smaller(ways)
            };
            for digit in &mut digits {
                *digit = (*digit + 2) % 3;
                if *digit != 2 {
                    break;
                }
            }
        }
        Self(shapes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The shape of a stone at the `*`.
    fn shape(line: &str, overline_wins: bool) -> Shape {
        let bits = |wanted| line.match_indices(wanted).map(|(at, _)| 1 << at).sum();
        let at = line.find('*').unwrap() as u32;
        Shapes::of(overline_wins).at(bits('X'), bits('.'), at)
    }

    #[test]
    fn shapes_follow_the_room_on_the_line() {
        assert_eq!(shape("..XX*..", true), Shape::WideThree);
        assert_eq!(shape("O.XX*..", true), Shape::OpenThree);
        assert_eq!(shape("O.XX*.O", true), Shape::Three);
        assert_eq!(shape("OXX*XO", true), Shape::Dead);
        assert_eq!(shape("X.X*X.X", true), Shape::OpenFour);
    }

    #[test]
    fn an_overline_counts_only_where_it_wins() {
        assert_eq!(shape("XXX*XX", true), Shape::Five);
        assert_eq!(shape("XXX*XX", false), Shape::Dead);
        assert_eq!(shape("X.XXX*.", true), Shape::OpenFour);
        assert_eq!(shape("X.XXX*.", false), Shape::Four);
    }
}
