//! Spends a short budget on finishing episodes: one begins only if what is left can finish it too,
//! and the older ones go first when they turn out longer than was expected.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::amount::Amount;
use crate::play::MoveEstimate;
use crate::run::journal::EpisodeId;

/// What one request of a row takes.
#[derive(Debug, Clone, Copy, Default)]
pub struct RequestCost {
    pub likely: Amount,
    /// Allows for how few replies have been seen.
    pub cautious: Amount,
    /// What is held while it is in flight.
    pub reserve: Amount,
}

/// The requests of a row's episodes.
pub struct Length {
    likely: f64,
    /// Over the finished episodes and one cautious guess.
    sum: f64,
    count: f64,
    has_begun: bool,
}

impl Length {
    pub fn new(moves: MoveEstimate, requests_per_move: u32) -> Self {
        let requests = |moves: u32| f64::from(moves) * f64::from(requests_per_move);
        let for_rejections = requests(moves.likely.saturating_sub(1)) / 3.0;
        Self {
            likely: requests(moves.likely),
            sum: requests(moves.most.min(2 * moves.likely)) + for_rejections,
            count: 1.0,
            has_begun: false,
        }
    }

    fn left_after(&self, used: f64) -> f64 {
        let mean = self.sum / self.count;
        (mean - used).max(mean / 4.0).max(1.0)
    }
}

#[derive(Debug, Clone, Copy)]
struct Unfinished {
    id: EpisodeId,
    row: usize,
    /// Its requests so far.
    used: f64,
}

pub struct Episodes {
    /// For each row of the plan.
    lengths: Vec<Length>,
    /// Those that are being played, oldest first.
    open: Vec<Unfinished>,
    /// The requests of the other unfinished ones.
    paused: HashMap<EpisodeId, f64>,
}

impl Episodes {
    pub fn new(lengths: Vec<Length>) -> Self {
        Self {
            lengths,
            open: Vec::new(),
            paused: HashMap::new(),
        }
    }

    /// Begins one of the episodes, which are given with their rows, and returns its place. It is
    /// the first that `left` can finish. If there is none and nothing else is being played, the
    /// shortest gets the rest, since its replies are kept and the estimate may be wrong.
    pub fn begin_one_of(
        &mut self,
        waiting: &[(EpisodeId, usize)],
        left: Amount,
        costs: &[RequestCost],
    ) -> Option<usize> {
        let with_use = |&(id, row): &(EpisodeId, usize)| {
            let used = self.paused.get(&id).copied().unwrap_or(0.0);
            Unfinished { id, row, used }
        };
        let mut waiting: Vec<_> = waiting.iter().map(with_use).enumerate().collect();
        waiting.sort_by_key(|(_, episode)| episode.used == 0.0);

        let need = |episode: &Unfinished| self.need(episode, costs);
        let promised: Amount = self.open.iter().map(need).sum();
        let fits = |(_, episode): &&(usize, Unfinished)| {
            let length = &self.lengths[episode.row];
            // Caution must not keep a whole row out of the run.
            let own = match length.has_begun {
                true => need(episode),
                false => costs[episode.row].likely * length.likely,
            };
            (promised + own).is_within(left)
        };
        let requests_left = |it: &&(usize, Unfinished)| need(&it.1).requests.ceil() as u64;
        let shortest = || waiting.iter().min_by_key(requests_left);
        let fitting = waiting.iter().find(fits);
        let &(place, episode) = match self.open.is_empty() {
            true => fitting.or_else(shortest)?,
            false => {
                // While the first request could not be sent, the choice is better made later.
                let reserves = self.open.iter().map(|it| costs[it.row].reserve);
                fitting.filter(|_| reserves.sum::<Amount>().is_below(left))?
            }
        };
        self.paused.remove(&episode.id);
        self.lengths[episode.row].has_begun = true;
        self.open.push(episode);
        Some(place)
    }

    /// The places of the paused episodes that `left` can finish together, those furthest on first.
    /// If there is none, one gets the rest. An episode is listed once for each of its requests.
    pub fn finishable(
        &self,
        waiting: &[(EpisodeId, usize)],
        left: Amount,
        costs: &[RequestCost],
    ) -> Vec<usize> {
        let used = |place: usize| self.paused.get(&waiting[place].0).copied().unwrap_or(0.0);
        let mut places: Vec<usize> = (0..waiting.len()).collect();
        places.sort_by_key(|place| Reverse(used(*place) as u64));
        let (first, mut promised, mut chosen) =
            (places.first().copied(), Amount::default(), HashMap::new());
        places.retain(|&place| {
            let ((id, row), used) = (waiting[place], used(place));
            *chosen.entry(id).or_insert_with(|| {
                let with_it = promised + self.need(&Unfinished { id, row, used }, costs);
                if with_it.is_within(left) {
                    promised = with_it;
                }
                with_it.is_within(left)
            })
        });
        if places.is_empty() {
            let first = first.map(|place| waiting[place].0);
            places.extend((0..waiting.len()).filter(|place| Some(waiting[*place].0) == first));
        }
        places
    }

    /// Whether `left` has more than the episodes that began before this one need.
    pub fn may_go_on(&self, id: EpisodeId, left: Amount, costs: &[RequestCost]) -> bool {
        let place = self.open.iter().position(|it| it.id == id).unwrap_or(0);
        // All but an episode's next request count double, so that the older ones do finish.
        let with_margin = |it: &Unfinished| self.need(it, costs) * 2.0 - costs[it.row].cautious;
        let needs = self.open[..place].iter().map(with_margin);
        place == 0 || needs.sum::<Amount>().is_below(left)
    }

    pub fn count_request(&mut self, id: EpisodeId) {
        match self.open.iter_mut().find(|it| it.id == id) {
            Some(open) => open.used += 1.0,
            None => *self.paused.entry(id).or_default() += 1.0,
        }
    }

    /// Notes that an episode is no longer being played.
    pub fn pause(&mut self, id: EpisodeId) {
        if let Some(place) = self.open.iter().position(|it| it.id == id) {
            self.paused.insert(id, self.open.remove(place).used);
        }
    }

    pub fn finish(&mut self, id: EpisodeId, row: usize) {
        self.pause(id);
        let length = &mut self.lengths[row];
        length.sum += self.paused.remove(&id).unwrap_or(0.0);
        length.count += 1.0;
        length.has_begun = true;
    }

    fn need(&self, episode: &Unfinished, costs: &[RequestCost]) -> Amount {
        costs[episode.row].cautious * self.lengths[episode.row].left_after(episode.used)
    }
}
