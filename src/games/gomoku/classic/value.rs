//! GomokuBench's static value of one line. Its quirks are part of the opponent that published
//! scores were measured against, so they are kept.

/// What one colour's stones are worth when that colour is on move, and when it is waiting.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Worth {
    pub on_move: i32,
    pub waiting: i32,
}

/// By a group's size and open ends: on move solid and gapped, then waiting solid and gapped.
const GROUP_WORTH: [[[i32; 4]; 3]; 6] = [
    [[0; 4]; 3],
    [[0; 4], [1; 4], [2; 4]],
    [[0; 4], [3; 4], [5, 6, 5, 6]],
    [[0; 4], [10, 9, 2, 1], [1000, 900, 200, 180]],
    [[0; 4], [2500, 1000, 375, 150], [10000, 4000, 1500, 600]],
    [[100_000, 8000, 100_000, 8000]; 3],
];

/// The worth of `stones` on a line whose empty points are `empty`.
///
/// A group is one run, or two with one empty point between them. Such a bridged group counts as
/// gapped only if its tail is open. Otherwise its hole is blamed on the next group, however far
/// away, which then cannot bridge: that group is *shadowed*.
#[inline]
pub fn worth(mut stones: u32, empty: u32) -> Worth {
    let mut total = Worth::default();
    let mut is_shadowed = false;
    while stones != 0 {
        let start = stones.trailing_zeros();
        let mut size = (stones >> start).trailing_ones();
        let mut tail = start + size;
        let is_bridged = !is_shadowed && (empty >> tail) & (stones >> tail >> 1) & 1 == 1;
        if is_bridged {
            let second = (stones >> tail >> 1).trailing_ones();
            size += second;
            tail += 1 + second;
        }
        stones &= u32::MAX << tail;
        let (open_head, open_tail) = (empty << 1 >> start & 1, empty >> tail & 1);
        let has_hole = is_bridged || is_shadowed;
        let gapped = usize::from(has_hole && open_tail == 1);
        is_shadowed = has_hole && open_tail == 0;
        let group = &GROUP_WORTH[size.min(5) as usize][(open_head + open_tail) as usize];
        total.on_move += group[gapped];
        total.waiting += group[2 + gapped];
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quirks_are_kept() {
        for (line, on_move, waiting) in [
            ("..XXX..", 1000, 200),
            ("OXX.XX..", 1000, 150),
            ("..XX.XXO", 2500, 375),
            ("OXX.XXO", 0, 0),
            (".X.X.X.", 8, 8),
            (".XXX.XXO", 100_000, 100_000),
            (".XXXXX.X.", 8000, 8000),
            (".X.XO..XXXX..", 4003, 603),
            (".X.XO.XX.XX.", 14, 14),
            (".X.XOXO.XXX.", 903, 183),
        ] {
            let bits = |wanted| line.match_indices(wanted).map(|(at, _)| 1 << at).sum();
            let expected = Worth { on_move, waiting };
            assert_eq!(worth(bits('X'), bits('.')), expected, "{line}");
        }
    }
}
