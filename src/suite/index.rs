//! Places in a plan's lists. Each has a type of its own, so that one cannot be used for another.

use std::ops::{Index, IndexMut};

macro_rules! index_type {
    ($name:ident, $about:literal) => {
        #[doc = $about]
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub usize);

        impl $name {
            /// Each item of a list that is in the plan's order, with its place.
            pub fn enumerate<I: IntoIterator>(list: I) -> impl Iterator<Item = (Self, I::Item)> {
                (0..).map(Self).zip(list)
            }
        }

        impl<T> Index<$name> for Vec<T> {
            type Output = T;

            fn index(&self, place: $name) -> &T {
                &self[place.0]
            }
        }

        impl<T> IndexMut<$name> for Vec<T> {
            fn index_mut(&mut self, place: $name) -> &mut T {
                &mut self[place.0]
            }
        }
    };
}

index_type!(RowIndex, "A place in `Plan::rows`.");
index_type!(
    TaskIndex,
    "A place in `Plan::tasks` and in the suite's record."
);
index_type!(
    ModelIndex,
    "A place in `Plan::models` and in the suite's record."
);
