//! The standard workload, which the benchmarks include too.
//!
//! One event for each millisecond, over 100 keys and 100,000 users, with lognormal values (median 1,000, sigma 1).
//! 1% of rows are late by up to 10 minutes, and 1% of changes retract a live row. A seed fixes the whole stream.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// In milliseconds, and on a five-minute boundary.
const START: i64 = 1_700_000_100_000;
const KEYS: u32 = 100;
const USERS: u32 = 100_000;
const MEDIAN_VALUE: f64 = 1_000.0;
const LATE_SHARE: f64 = 0.01;
const LONGEST_DELAY: i64 = 600_000;
const RETRACTED_SHARE: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Event {
    pub key: u32,
    pub time: i64,
    pub user: u32,
    pub value: i64,
}

/// An endless stream of events with their diffs. It remembers the live ones, at 24 bytes each.
pub struct Workload {
    random: Xoshiro256PlusPlus,
    now: i64,
    live: Vec<Event>,
    retracts: bool,
}

impl Workload {
    pub fn new(seed: u64) -> Self {
        Self { random: Xoshiro256PlusPlus::seed_from_u64(seed), now: START, live: Vec::new(), retracts: true }
    }

    /// The stream only inserts. [`Self::correction`] still works.
    pub fn without_retractions(self) -> Self {
        Self { retracts: false, ..self }
    }

    /// Retracts a random live row.
    ///
    /// # Panics
    ///
    /// If no row is live.
    pub fn correction(&mut self) -> (Event, isize) {
        let index = self.random.random_range(0..self.live.len());
        (self.live.swap_remove(index), -1)
    }

    fn insertion(&mut self) -> (Event, isize) {
        let random = &mut self.random;
        let delay = if random.random_bool(LATE_SHARE) { random.random_range(1..=LONGEST_DELAY) } else { 0 };
        let event = Event {
            key: random.random_range(0..KEYS),
            time: self.now - delay,
            user: random.random_range(0..USERS),
            value: (MEDIAN_VALUE * random.sample::<f64, _>(StandardNormal).exp()).ceil() as i64,
        };
        self.now += 1;
        self.live.push(event);
        (event, 1)
    }
}

impl Iterator for Workload {
    type Item = (Event, isize);

    fn next(&mut self) -> Option<Self::Item> {
        let retract = self.retracts && !self.live.is_empty() && self.random.random_bool(RETRACTED_SHARE);
        Some(if retract { self.correction() } else { self.insertion() })
    }
}
