//! When a model's next request may start. All its episodes share one pacer, as do the models of a pool.
//!
//! A rate limit makes everyone wait, halves the number of requests at once, and spaces their
//! starts. Each reply undoes a little of that.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::ModelSpec;
use crate::base::locked;

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(8);
const MAX_PAUSE: Duration = Duration::from_secs(60);
const FIRST_GAP: Duration = Duration::from_millis(20);
const MAX_GAP: Duration = Duration::from_secs(2);
/// The resolution of the timer.
const TICK: Duration = Duration::from_millis(1);

/// The pacers that several models share, by the name of their pool.
#[derive(Default)]
pub struct Pools(HashMap<String, Arc<Pacer>>);

impl Pools {
    /// `share` is this process's share of `rate_limit_rpm`.
    pub(super) fn pacer(&mut self, spec: &ModelSpec, concurrency: usize, share: f64) -> Arc<Pacer> {
        let per_minute = spec.rate_limit_rpm.map(|rpm| rpm * share);
        let new = |concurrency| Arc::new(Pacer::new(concurrency, per_minute));
        let Some(pool) = spec.pool.clone() else {
            return new(concurrency);
        };
        // `concurrency` may have been lowered to what this one model needs.
        let shared = || new(spec.concurrency.unwrap_or(concurrency));
        Arc::clone(self.0.entry(pool).or_insert_with(shared))
    }
}

pub struct Pacer {
    max_concurrency: f64,
    /// The time between starts that `rate_limit_rpm` asks for.
    interval: Duration,
    /// The request that holds this lock starts next. Requests get it in order of arrival.
    queue: tokio::sync::Mutex<()>,
    freed: Notify,
    state: Mutex<Pacing>,
}

struct Pacing {
    in_flight: usize,
    concurrency_limit: f64,
    /// The time between starts. Each rate limit widens it, and each reply narrows it.
    gap: Duration,
    next_start: Instant,
    paused_until: Instant,
    /// How many pauses there have been.
    pauses: u64,
    /// When the rate limits began, and the pauses since then, if no reply has come between them.
    streak: Option<(Instant, u32)>,
}

/// Permission to have one request in flight.
pub struct Permit<'a> {
    pacer: &'a Pacer,
    pauses_before: u64,
}

/// What a rate limit led to.
pub struct Pause {
    /// How long everyone waits; `None` if the request met a limit that is already known.
    pub wait: Option<Duration>,
    /// How long there has been nothing but rate limits, and how many pauses that made. `None`
    /// while another request is in flight: a slow model may be at work on it.
    pub streak: Option<(Duration, u32)>,
}

impl Pacer {
    pub fn new(concurrency: usize, per_minute: Option<f64>) -> Self {
        let now = Instant::now();
        let max_concurrency = concurrency.max(1) as f64;
        Self {
            max_concurrency,
            interval: per_minute.map_or(Duration::ZERO, |rpm| {
                Duration::from_secs_f64((60.0 / rpm).min(1e9))
            }),
            queue: tokio::sync::Mutex::new(()),
            freed: Notify::new(),
            state: Mutex::new(Pacing {
                in_flight: 0,
                concurrency_limit: max_concurrency,
                gap: Duration::ZERO,
                next_start: now,
                paused_until: now,
                pauses: 0,
                streak: None,
            }),
        }
    }

    pub async fn start(&self) -> Permit<'_> {
        let _first_in_line = self.queue.lock().await;
        loop {
            let not_before = {
                let mut state = locked(&self.state);
                let (now, due) = (Instant::now(), state.next_start.max(state.paused_until));
                let has_room = state.in_flight < state.concurrency_limit as usize;
                if has_room && due <= now {
                    state.in_flight += 1;
                    // A late timer must not lower the rate, and idle time must not allow a burst.
                    let from = if now - due <= 2 * TICK { due } else { now };
                    state.next_start = from + self.interval.max(state.gap);
                    return Permit {
                        pacer: self,
                        pauses_before: state.pauses,
                    };
                }
                has_room.then_some(due)
            };
            match not_before {
                Some(due) => sleep_until(due).await,
                None => self.freed.notified().await,
            }
        }
    }
}

impl Permit<'_> {
    pub fn answered(self) {
        let mut state = locked(&self.pacer.state);
        state.streak = None;
        state.concurrency_limit = (state.concurrency_limit + 0.25).min(self.pacer.max_concurrency);
        state.gap = Some(state.gap.mul_f64(0.9))
            .filter(|gap| *gap > TICK)
            .unwrap_or_default();
    }

    pub fn rate_limited(self, asked: Option<Duration>) -> Pause {
        let mut state = locked(&self.pacer.state);
        let now = Instant::now();
        let (since, mut pauses) = state.streak.unwrap_or((now, 0));
        // Requests that were in flight together met one limit, not one each.
        let is_new = self.pauses_before == state.pauses;
        let wait = is_new.then(|| {
            // The longer a limit lasts, the longer the wait, even if the provider asks for less.
            let wait = asked
                .unwrap_or_else(|| backoff(pauses))
                .max(((now - since) / 4).min(MAX_PAUSE));
            pauses += 1;
            state.pauses += 1;
            state.streak = Some((since, pauses));
            state.concurrency_limit = (state.concurrency_limit / 2.0).max(1.0);
            state.gap = (state.gap * 2).clamp(FIRST_GAP, MAX_GAP).min(wait / 2);
            wait
        });
        state.paused_until = state
            .paused_until
            .max(now + wait.or(asked).unwrap_or_default());
        Pause {
            wait,
            streak: (state.in_flight == 1).then_some((now - since, pauses)),
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        locked(&self.pacer.state).in_flight -= 1;
        self.pacer.freed.notify_one();
    }
}

/// The wait after `failures` earlier ones: it doubles, less up to a quarter by chance, so that
/// requests that failed together do not come back together.
pub fn backoff(failures: u32) -> Duration {
    let chance = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
    (FIRST_BACKOFF * (1 << failures.min(16)))
        .min(MAX_BACKOFF)
        .mul_f64(1.0 - chance / 4.0)
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[tokio::test(start_paused = true)]
    async fn starts_are_spaced_and_idle_time_buys_no_burst() {
        let pacer = Pacer::new(8, Some(30.0));
        tokio::time::sleep(60 * SECOND).await;
        let began = Instant::now();
        for _ in 0..4 {
            pacer.start().await;
        }
        assert_eq!(began.elapsed(), 6 * SECOND);
    }

    #[tokio::test(start_paused = true)]
    async fn a_rate_limit_holds_everyone_once_and_the_pace_recovers() {
        let pacer = Pacer::new(4, None);
        let mut permits = Vec::new();
        for _ in 0..4 {
            permits.push(pacer.start().await);
        }
        assert!(pacer.start().now_or_never().is_none());
        let began = Instant::now();
        let waits: Vec<_> = permits
            .drain(..)
            .map(|p| p.rate_limited(Some(SECOND)).wait)
            .collect();
        assert_eq!(waits, [Some(SECOND), None, None, None]);

        permits.extend([pacer.start().await, pacer.start().await]);
        assert_eq!(began.elapsed(), SECOND + FIRST_GAP);
        assert!(tokio::time::timeout(SECOND, pacer.start()).await.is_err());

        permits.clear();
        for _ in 0..40 {
            pacer.start().await.answered();
        }
        permits.extend((0..5).filter_map(|_| pacer.start().now_or_never()));
        assert_eq!(permits.len(), 4);
    }

    #[tokio::test(start_paused = true)]
    async fn rate_limits_are_no_streak_while_a_slow_request_is_in_flight() {
        let pacer = Pacer::new(8, None);
        let slow = pacer.start().await;
        assert_eq!(pacer.start().await.rate_limited(Some(SECOND)).streak, None);
        drop(slow);
        let pause = pacer.start().await.rate_limited(Some(SECOND));
        assert_eq!(pause.streak, Some((SECOND, 2)));
    }

    #[test]
    fn backoff_doubles_up_to_its_cap() {
        for (failures, max) in [(0, 0.5), (1, 1.0), (4, 8.0), (1000, 8.0)] {
            assert!((max * 0.75..=max).contains(&backoff(failures).as_secs_f64()));
        }
    }
}
