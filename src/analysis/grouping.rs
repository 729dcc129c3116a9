//! Sorts items into groups. Each group keeps the order of its items.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::Hash;

/// The first of each set of equal items.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    let is_new = |item: &T| seen.insert(item.clone());
    items.into_iter().filter(is_new).collect()
}

pub fn by_key<T, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> BTreeMap<K, Vec<T>> {
    let mut groups = BTreeMap::<K, Vec<T>>::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups
}

/// The groups come in the order of their first items, and none is empty.
pub fn in_groups<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut places = HashMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(places.len(), Vec::new);
        groups[place].push(item);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_keep_their_order() {
        let items = [21, 10, 20, 21];
        let tens = |item: &i32| item / 10;
        assert_eq!(distinct(items), [21, 10, 20]);
        assert_eq!(in_groups(items, tens), [vec![21, 20, 21], vec![10]]);
        assert_eq!(by_key(items, tens)[&2], [21, 20, 21]);
    }
}
