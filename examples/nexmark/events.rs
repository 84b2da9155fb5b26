//! A seeded auction site, after the Nexmark benchmark, which the race includes too.
//!
//! Of 50 events, one is a person, three are auctions and the others are bids. Half of the bids go to one hot auction, and
//! three in four come from one hot bidder. 1% of the events are late, and 1% of the changes retract a recent one. Names,
//! cities and channels are numbers, and times are milliseconds.

use std::collections::VecDeque;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

/// On a boundary of ten seconds.
const START: i64 = 1_700_000_000_000;
pub const LONGEST_AUCTION: i64 = 2_000;
/// How far the watermark trails.
pub const LATENESS: i64 = 4_000;
/// The size of every window, and the gap between sessions.
pub const WINDOW: i64 = 10_000;
pub const HOP: i64 = 2_000;
pub const DAY: i64 = 86_400_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Event {
    Person(Person),
    Auction(Auction),
    Bid(Bid),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Person {
    pub time: i64,
    pub id: u32,
    pub name: u32,
    pub city: u8,
    /// One of six.
    pub state: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Auction {
    pub time: i64,
    pub id: u32,
    pub seller: u32,
    /// How long it takes bids.
    pub length: u16,
    /// From 10 to 14.
    pub category: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Bid {
    pub time: i64,
    pub auction: u32,
    pub bidder: u32,
    /// In cents.
    pub price: u32,
    pub channel: u16,
}

impl Event {
    pub fn time(&self) -> i64 {
        let (Self::Person(Person { time, .. }) | Self::Auction(Auction { time, .. }) | Self::Bid(Bid { time, .. })) =
            self;
        *time
    }

    pub fn person(self) -> Option<Person> {
        if let Self::Person(person) = self { Some(person) } else { None }
    }

    pub fn auction(self) -> Option<Auction> {
        if let Self::Auction(auction) = self { Some(auction) } else { None }
    }

    pub fn bid(self) -> Option<Bid> {
        if let Self::Bid(bid) = self { Some(bid) } else { None }
    }
}

impl Bid {
    /// 0 below $100, 1 below $10,000, and otherwise 2.
    pub fn rank(&self) -> usize {
        usize::from(self.price >= 10_000) + usize::from(self.price >= 1_000_000)
    }

    pub fn url(&self) -> String {
        let query =
            if self.channel.is_multiple_of(10) { String::new() } else { format!("&channel_id={}", self.channel) };
        format!(
            "https://example.com/c{}/a{}/b{}/item.htm?query=1{query}",
            self.channel % 7,
            self.auction % 11,
            self.bidder % 13
        )
    }
}

/// An endless stream of events with their diffs.
pub struct Site {
    random: Xoshiro256PlusPlus,
    per_second: i64,
    /// How far back a late event or a retraction reaches.
    reach: i64,
    events: i64,
    /// In order of arrival. Those that have been retracted are `None`.
    recent: VecDeque<Option<Event>>,
}

impl Site {
    pub fn new(seed: u64, per_second: i64, reach: i64) -> Self {
        Self { random: Xoshiro256PlusPlus::seed_from_u64(seed), per_second, reach, events: 0, recent: VecDeque::new() }
    }

    fn event(&mut self, now: i64) -> Event {
        let (random, round, place) = (&mut self.random, (self.events / 50) as u32, self.events % 50);
        let time = now - if random.random_bool(0.01) { random.random_range(1..=self.reach) } else { 0 };
        // The hot one changes with every hundredth id.
        let mut recent = |latest: u32, among: u32, hot_share| match random.random_bool(hot_share) {
            true => latest / 100 * 100,
            false => latest - random.random_range(0..among.min(latest + 1)),
        };
        let (person, auction) = (recent(round, 1_000, 0.75), recent(3 * round + 2, 100, 0.5));
        match place {
            0 => Event::Person(Person {
                time,
                id: round,
                name: random.random(),
                city: random.random_range(0..10),
                state: random.random_range(0..6),
            }),
            1..=3 => {
                let (id, length) = (3 * round + place as u32 - 1, random.random_range(1..=LONGEST_AUCTION as u16));
                Event::Auction(Auction { time, id, seller: person, length, category: random.random_range(10..15) })
            }
            _ => {
                let (price, channels) =
                    (10_f64.powf(random.random_range(2.0..8.0)) as u32, if random.random() { 4 } else { 10_000 });
                Event::Bid(Bid { time, auction, bidder: person, price, channel: random.random_range(0..channels) })
            }
        }
    }
}

impl Iterator for Site {
    type Item = (Event, isize);

    fn next(&mut self) -> Option<Self::Item> {
        let now = START + self.events * 1_000 / self.per_second;
        let is_in_reach = |event: &Event| event.time() >= now - self.reach;
        while self.recent.pop_front_if(|event| !event.as_ref().is_some_and(is_in_reach)).is_some() {}
        if !self.recent.is_empty() && self.random.random_bool(0.01) {
            let index = self.random.random_range(0..self.recent.len());
            if let Some(event) = self.recent[index].take().filter(is_in_reach) {
                return Some((event, -1));
            }
        }
        let event = self.event(now);
        self.events += 1;
        self.recent.push_back(Some(event));
        Some((event, 1))
    }
}
