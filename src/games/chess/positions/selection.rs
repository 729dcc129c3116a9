//! Narrows a stream of positions to those that a task plays, and keeps no others in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Loaded, TestPosition, rating_bands, set};
use crate::base::{InputError, Seed, names, text};
use crate::games::chess::{board, mates};
use crate::play::{MAX_EPISODES, Positions, Sampler};

/// The most ids, and the most categories, that are remembered to suggest in an error.
const MAX_NAMES: usize = 10_000;

pub struct Selection<'a> {
    wanted: &'a Positions,
    /// Each wanted id, without leading zeros, and whether it was met.
    ids: HashMap<&'a str, bool>,
    limit: usize,
    seed: Seed,
    /// An adaptive task has a sample for each band of ratings, and any other at most one.
    samples: BTreeMap<u32, Sampler<(usize, TestPosition)>>,
    /// Each with its line.
    kept: Vec<(usize, TestPosition)>,
    places: HashMap<String, usize>,
    /// Those of the positions past the limit.
    later_categories: BTreeSet<String>,
    met_ids: Vec<String>,
    met_categories: HashSet<String>,
    met_rating: bool,
}

/// YAML reads the id `00008` as the number 8.
fn unpadded(id: &str) -> &str {
    if id.bytes().all(|byte| byte.is_ascii_digit()) {
        id.trim_start_matches('0')
    } else {
        id
    }
}

impl<'a> Selection<'a> {
    pub fn new(wanted: &'a Positions, seed: Seed, limit: Option<usize>) -> Self {
        let unmet = |id: &'a String| (unpadded(id), false);
        Self {
            wanted,
            ids: wanted.ids.iter().flatten().map(unmet).collect(),
            limit: limit.unwrap_or(usize::MAX).max(1),
            seed,
            samples: BTreeMap::new(),
            kept: Vec::new(),
            places: HashMap::new(),
            later_categories: BTreeSet::new(),
            met_ids: Vec::new(),
            met_categories: HashSet::new(),
            met_rating: false,
        }
    }

    /// Takes the position on `line`, if the task plays it.
    pub fn offer(&mut self, line: usize, entry: TestPosition) -> Result<(), InputError> {
        if !self.admits(&entry) {
            return Ok(());
        }
        let band = match entry.rating() {
            _ if !self.wanted.adaptive => 0,
            Some(rating) => rating_bands::band_of(rating),
            None => return Ok(()),
        };
        let sampler = self.wanted.sample.map(|size| {
            let empty = || Sampler::new(self.seed, size);
            self.samples.entry(band).or_insert_with(empty)
        });
        if let Some(split) = self.wanted.split {
            // Finding the half is slow, so it is skipped where the sample has no room.
            let has_room = sampler.as_ref().is_none_or(|it| it.has_room_for(&entry.id));
            if !has_room || !split.holds(&board::epd(entry.history().position())) {
                return Ok(());
            }
        }
        if let Some(sampler) = sampler {
            let earlier = sampler.offer(&entry.id, || (line, entry.clone()));
            return earlier.map_or(Ok(()), |earlier| check_repeat(&earlier, line, &entry));
        }
        if let Some(place) = self.places.get(&entry.id) {
            return check_repeat(&self.kept[*place], line, &entry);
        }
        if self.kept.len() >= self.limit {
            self.later_categories.extend(entry.categories);
        } else if self.kept.len() >= MAX_EPISODES as usize {
            let message = format!("there are more than {MAX_EPISODES} positions");
            return Err(InputError::new(message).help("take a `sample` of them"));
        } else {
            self.places.insert(entry.id.clone(), self.kept.len());
            self.kept.push((line, entry));
        }
        Ok(())
    }

    fn admits(&mut self, entry: &TestPosition) -> bool {
        if self.met_ids.len() < MAX_NAMES {
            self.met_ids.push(entry.id.clone());
        }
        let rating = entry.rating();
        self.met_rating |= rating.is_some();
        let mut has_id = self.wanted.ids.is_none();
        if let Some(met) = self.ids.get_mut(unpadded(&entry.id)) {
            *met = true;
            has_id = true;
        }
        let has_category = self.wanted.categories.as_ref().is_none_or(|wanted| {
            let mut is_any_wanted = false;
            for category in &entry.categories {
                let is_wanted = wanted.iter().any(|it| it.eq_ignore_ascii_case(category));
                let has_room = is_wanted || self.met_categories.len() < MAX_NAMES;
                if has_room && !self.met_categories.contains(category) {
                    self.met_categories.insert(category.clone());
                }
                is_any_wanted |= is_wanted;
            }
            is_any_wanted
        });
        let is_in_range = |[min, max]: [u32; 2]| rating.is_some_and(|it| (min..=max).contains(&it));
        has_id && has_category && self.wanted.rating.is_none_or(is_in_range)
    }

    pub fn is_unused(&self) -> bool {
        self.met_ids.is_empty()
    }

    /// Errors are placed under the key that is at fault.
    pub fn finish(self, header: set::Header) -> Result<Loaded, InputError> {
        self.check_all_were_met()?;
        let mut samples: Vec<_> = (self.samples.into_iter())
            .map(|(band, sampler)| (band, sampler.finish()))
            .collect();
        samples.push((0, self.kept));
        samples.retain(|(_, sample)| !sample.is_empty());
        if samples.is_empty() {
            return Err(match self.wanted.split {
                Some(split) => split.too_few(),
                None => InputError::new("the selection holds no position")
                    .help("widen `ids`, `categories` or `rating`"),
            });
        }
        check_ids_differ(samples.iter().flat_map(|(_, sample)| sample))?;

        let mut bands = Vec::new();
        for (band, sample) in samples {
            bands.push((band, sample.into_iter().map(|(_, entry)| entry).collect()));
        }
        let (levels, entries) = if self.wanted.adaptive {
            rating_bands::into_levels(bands)
        } else {
            let entries = bands.into_iter().flat_map(|(_, entries)| entries);
            (Vec::new(), entries.collect())
        };
        let mut categories = self.later_categories;
        for entry in &entries {
            categories.extend(entry.categories.iter().cloned());
        }
        Ok(Loaded {
            header,
            entries,
            categories: categories.into_iter().collect(),
            levels,
        })
    }

    /// Refuses an id, a category or a use of ratings that no position answered to.
    fn check_all_were_met(&self) -> Result<(), InputError> {
        for (index, id) in self.wanted.ids.iter().flatten().enumerate() {
            if !self.ids[unpadded(id)] {
                let mut error = names::unknown("position id", id, &self.met_ids);
                if id.parse::<f64>().is_ok() {
                    error = error.help("put an id in quotes where YAML could read it as a number");
                }
                return Err(error.under(index).under("ids"));
            }
        }
        let met: BTreeSet<&String> = self.met_categories.iter().collect();
        for (index, name) in self.wanted.categories.iter().flatten().enumerate() {
            if !met.iter().any(|other| other.eq_ignore_ascii_case(name)) {
                let error = names::unknown("category", name, &met);
                return Err(error.under(index).under("categories"));
            }
        }
        if self.wanted.rating.is_some() && !self.met_rating {
            return Err(InputError::new("these positions have no ratings")
                .help("remove `rating`: only Lichess puzzles have one")
                .under("rating"));
        }
        if self.wanted.adaptive && !self.met_rating {
            return Err(Positions::cannot_adapt().help(format!(
                "remove `adaptive`, or use the set `{}` or a file of Lichess puzzles",
                mates::SET
            )));
        }
        Ok(())
    }
}

/// Each sample finds a repeat among its own ids, but one id may also stand with two ratings.
fn check_ids_differ<'k>(
    kept: impl Iterator<Item = &'k (usize, TestPosition)>,
) -> Result<(), InputError> {
    let mut by_id = HashMap::new();
    for numbered in kept {
        let (line, entry) = numbered;
        if let Some(other) = by_id.insert(&entry.id, numbered) {
            check_repeat(other, *line, entry)?;
        }
    }
    Ok(())
}

/// A position that is written twice counts once, but one id cannot name two.
fn check_repeat(
    (first_line, first): &(usize, TestPosition),
    line: usize,
    again: &TestPosition,
) -> Result<(), InputError> {
    if first == again {
        return Ok(());
    }
    let id = text::excerpt(&first.id, 60);
    Err(InputError::new(format!(
        "the id `{id}` is already that of line {first_line}"
    ))
    .help("give each position an id of its own, or remove one of the two")
    .at_line(line))
}
