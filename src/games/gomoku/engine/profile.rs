//! What a stone would make on its four lines together, and what that is worth.

use std::sync::LazyLock;

use super::shape::Shape;

const SHAPES: usize = Shape::ALL.len();

/// The threat that a stone would make, from weakest to strongest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Threat {
    #[default]
    None,
    ClosedThree,
    /// A closed three, with an open two or more on another line.
    Pair,
    Three,
    DoubleThree,
    Four,
    FourThree,
    /// An open four or two fours.
    OpenFour,
    Five,
}

/// An empty point, for one colour.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Profile {
    pub threat: Threat,
    /// What the point adds to the position's value when its colour is on move, and when it waits.
    pub on_move: i16,
    pub waiting: i16,
    /// How early a search tries the point.
    pub priority: i16,
}

/// A point is worth each of its shapes `alone`, plus the product of `together` for each two.
struct Weights {
    alone: [i16; SHAPES],
    together: [i16; SHAPES],
}

// These two were fitted to the outcomes of 5,000 games of the engine against itself.
const ON_MOVE: Weights = Weights {
    alone: [0, -2, 0, 6, 14, -10, 28, 127, 190, 170, 800, 0],
    together: [0, 0, 0, 0, 5, 12, 4, 26, 44, 42, 0, 0],
};
const WAITING: Weights = Weights {
    alone: [0, -2, 0, 7, 8, -16, 23, 121, 140, 148, 300, 0],
    together: [0, 0, 0, 1, 4, 10, 5, 11, 16, 44, 0, 0],
};
const PRIORITY: Weights = Weights {
    alone: [0, 1, 2, 4, 10, 14, 14, 34, 44, 24, 400, 2000],
    together: [0, 0, 0, 1, 3, 4, 4, 9, 10, 11, 0, 0],
};

impl Weights {
    fn of(&self, shapes: [Shape; 4]) -> i16 {
        let (mut worth, mut earlier) = (0, 0);
        for shape in shapes {
            worth += self.alone[shape as usize] + earlier * self.together[shape as usize];
            earlier += self.together[shape as usize];
        }
        worth
    }
}

/// The profile for every four shapes.
pub struct Profiles(Vec<Profile>);

static FREE: LazyLock<Profiles> = LazyLock::new(|| Profiles::build(false));
static WITH_FOULS: LazyLock<Profiles> = LazyLock::new(|| Profiles::build(true));

impl Profiles {
    pub fn of(has_fouls: bool) -> &'static Self {
        if has_fouls { &WITH_FOULS } else { &FREE }
    }

    #[inline(always)]
    pub fn at(&self, shapes: [Shape; 4]) -> Profile {
        self.0[place_of(shapes)]
    }

    /// The order of the lines does not matter, so shapes out of order take an earlier profile.
    fn build(has_fouls: bool) -> Self {
        let mut profiles = Vec::with_capacity(SHAPES.pow(4));
        for place in 0..SHAPES.pow(4) {
            let shape = |unit: usize| Shape::ALL[place / unit % SHAPES];
            let [a, b] = [shape(SHAPES * SHAPES * SHAPES), shape(SHAPES * SHAPES)];
            let [c, d] = [shape(SHAPES), shape(1)];
            profiles.push(if a > b {
                profiles[place_of([b, a, c, d])]
            } else if b > c {
                profiles[place_of([a, c, b, d])]
            } else if c > d {
                profiles[place_of([a, b, d, c])]
            } else {
                profile([a, b, c, d], has_fouls)
            });
        }
        Self(profiles)
    }
}

#[inline(always)]
fn place_of([a, b, c, d]: [Shape; 4]) -> usize {
    ((a as usize * SHAPES + b as usize) * SHAPES + c as usize) * SHAPES + d as usize
}

/// The shapes are in rising order. A likely foul is worth nothing, but keeps its threat: only the
/// board can say that it is one.
fn profile(mut shapes: [Shape; 4], has_fouls: bool) -> Profile {
    let [_, third, second, first] = shapes;
    let threat = match (first, second) {
        (Shape::Five, _) => Threat::Five,
        (Shape::OpenFour, _) | (_, Shape::Four) => Threat::OpenFour,
        (Shape::Four, Shape::OpenThree | Shape::WideThree) => Threat::FourThree,
        (Shape::Four, _) => Threat::Four,
        (_, Shape::OpenThree | Shape::WideThree) => Threat::DoubleThree,
        (Shape::OpenThree | Shape::WideThree, _) => Threat::Three,
        (Shape::Three, _) if second >= Shape::OpenTwo => Threat::Pair,
        (Shape::Three, _) => Threat::ClosedThree,
        _ => Threat::None,
    };
    let is_double = second >= Shape::Four || threat == Threat::DoubleThree || third.is_open_three();
    if has_fouls && is_double && threat != Threat::Five {
        shapes = Default::default();
    }
    Profile {
        threat,
        on_move: ON_MOVE.of(shapes),
        waiting: WAITING.of(shapes),
        priority: PRIORITY.of(shapes),
    }
}
