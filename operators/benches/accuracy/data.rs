//! Seeded events, their exact counts, and the three ways in which they reach an aggregate.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, LogNormal, Pareto, Uniform, Zipf};
use recant_operators::aggregate::{Aggregate, AppendOnly, Context, Rebuilt, Summary};

use crate::report::{percent, row, table};

pub const EVENTS: usize = 10_000_000;
pub const ROWS_PER_TIME: usize = 10_000;

/// Whole numbers, so that every sketch can take the same events.
pub struct Data {
    name: &'static str,
    pub events: Vec<u64>,
    retracted: Vec<u64>,
    before: Vec<(u64, u64)>,
    after: Vec<(u64, u64)>,
}

impl Data {
    pub fn uniform() -> Self {
        Self::draw("uniform", 1, Uniform::new(0.0, 1e7).expect("a range"))
    }

    pub fn lognormal() -> Self {
        Self::draw("lognormal", 2, LogNormal::new(1e5_f64.ln(), 2.0).expect("a finite sigma"))
    }

    pub fn pareto() -> Self {
        Self::draw("Pareto", 3, Pareto::new(1e3, 1.2).expect("a positive scale and shape"))
    }

    pub fn zipf() -> Self {
        Self::draw("Zipf", 4, Zipf::new(1e6, 1.1).expect("a positive size and exponent"))
    }

    fn draw(name: &'static str, seed: u64, distribution: impl Distribution<f64>) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let events: Vec<_> = (0..EVENTS).map(|_| distribution.sample(&mut random).ceil() as u64).collect();
        let (retracted, kept): (Vec<_>, Vec<_>) = events.iter().partition(|_| random.random_bool(0.5));
        Self { name, before: count(events.clone()), after: count(kept), events, retracted }
    }

    /// Before and after the retractions.
    pub fn cases(&self) -> [Case<'_>; 2] {
        [
            Case::new(self.name.to_owned(), &self.events, &[], &self.before),
            Case::new(format!("{}, half retracted", self.name), &self.events, &self.retracted, &self.after),
        ]
    }
}

/// Each distinct value with its count, in rising order.
pub fn count(mut values: Vec<u64>) -> Vec<(u64, u64)> {
    values.sort_unstable();
    values.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u64)).collect()
}

/// Some changes, and the exact counts that they leave.
pub struct Case<'a> {
    pub name: String,
    inserted: &'a [u64],
    retracted: &'a [u64],
    pub counts: &'a [(u64, u64)],
}

impl<'a> Case<'a> {
    pub fn new(name: String, inserted: &'a [u64], retracted: &'a [u64], counts: &'a [(u64, u64)]) -> Self {
        Self { name, inserted, retracted, counts }
    }

    pub fn total(&self) -> u64 {
        (self.inserted.len() - self.retracted.len()) as u64
    }

    /// The ten commonest values with their counts, by falling count and then by rising value.
    pub fn top_ten(&self) -> Vec<(u64, u64)> {
        let mut counts = self.counts.to_vec();
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counts[..10].to_vec()
    }

    /// Gives the aggregate every insert and then every retraction, one at a time.
    pub fn streamed<A: Aggregate<u64>>(&self, aggregate: A) -> Outcome<A::Output> {
        let mut state = aggregate.make();
        for (values, diff) in [(self.inserted, 1), (self.retracted, -1)] {
            for time in values.chunks(ROWS_PER_TIME) {
                time.iter().for_each(|value| aggregate.update(&mut state, value, diff));
                aggregate.settle(&mut state);
            }
        }
        Outcome::of(&aggregate, &state)
    }

    /// `None` if there are retractions.
    pub fn appended<S: Summary<u64>>(&self, summary: S) -> Option<Outcome<S::Output>> {
        self.retracted.is_empty().then(|| self.streamed(AppendOnly(summary)))
    }

    /// The state of `Rebuilt` is the net counts, so it is given those and not their history.
    pub fn rebuilt<S: Summary<u64>>(&self, summary: S) -> Outcome<S::Output> {
        let aggregate = Rebuilt(summary);
        let mut state = aggregate.make();
        self.counts.iter().for_each(|(value, count)| aggregate.update(&mut state, value, *count as isize));
        Outcome::of(&aggregate, &state)
    }
}

pub struct Outcome<O> {
    pub output: O,
    pub state_bytes: usize,
}

impl<O> Outcome<O> {
    fn of<A: Aggregate<u64, Output = O>>(aggregate: &A, state: &A::State) -> Self {
        let state_bytes = size_of::<A::State>() + aggregate.heap_bytes(state);
        Self { output: aggregate.read(state, &Context::default()), state_bytes }
    }
}

pub fn describe(all: &[Data]) {
    let legend = "Values are rounded up to whole numbers: uniform to 10^7; lognormal with median 10^5 and sigma 2; \
                  Pareto with scale 1,000 and shape 1.2; Zipf over 10^6 items with exponent 1.1. A coin decides \
                  whether each event is retracted. Every sketch has its default size.";
    table("The data", legend, &["Data", "Live events", "Distinct values", "Share of the tenth commonest"]);
    for case in all.iter().flat_map(Data::cases) {
        let tenth = case.top_ten()[9].1 as f64 / case.total() as f64;
        row(&case.name, &[case.total().to_string(), case.counts.len().to_string(), percent(tenth)]);
    }
}
