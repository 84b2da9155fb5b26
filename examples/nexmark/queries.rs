//! The queries of Nexmark. q10 writes files and q12 reads a clock, so they are left out.
//!
//! One that has a window or a bound in time takes a [`Stream`], and frees its state. The others take a plain collection.

use std::cmp::Reverse;

use recant::differential_dataflow::VecCollection;
use recant::prelude::*;

use super::events::{Auction, Bid, DAY, Event, HOP, LATENESS, LONGEST_AUCTION, Person, WINDOW};

pub type Rows<'s, D> = VecCollection<'s, u64, D>;
pub type Events<'s> = Rows<'s, Event>;
pub type Stream<'s, K = (), V = Event> = Timed<'s, u64, K, V>;

pub fn stream(events: Events<'_>) -> Stream<'_> {
    Timed::of_events(events, Lateness::new(LATENESS).expect("it is positive"), Event::time)
}

fn tumbling(size: i64) -> Tumbling {
    Tumbling::new(size).expect("it is positive")
}

fn bids<'s, K: Clone + 'static>(events: Stream<'s>, key: impl Fn(&Bid) -> K + 'static) -> Stream<'s, K, Bid> {
    events.flat_map(move |(), event| event.bid().map(|bid| (key(&bid), bid)))
}

fn bids_by<'s, K: Clone + 'static>(events: Events<'s>, key: impl Fn(&Bid) -> K + 'static) -> Rows<'s, (K, Bid)> {
    events.flat_map(move |event| event.bid().map(|bid| (key(&bid), bid)))
}

/// Every bid.
pub fn q0(events: Events<'_>) -> Rows<'_, Bid> {
    events.flat_map(Event::bid)
}

/// Every bid with its price in euros.
pub fn q1(events: Events<'_>) -> Rows<'_, (Bid, Number)> {
    q0(events).map(|bid| (bid, Number::decimal(i128::from(bid.price) * 908, -3)))
}

/// The prices bid in some auctions.
pub fn q2(events: Events<'_>) -> Rows<'_, (u32, u32)> {
    q0(events).filter(|bid| bid.auction.is_multiple_of(123)).map(|bid| (bid.auction, bid.price))
}

/// Who sells in one category, from three of the states: (name, city, state) and the auction.
pub fn q3(events: Events<'_>) -> Rows<'_, ((u32, u8, u8), u32)> {
    let events = events.filter(|event| event.bid().is_none());
    let seller = |person: Person| (person.state < 3).then_some((person.id, (person.name, person.city, person.state)));
    let offer = |auction: Auction| (auction.category == 10).then_some((auction.seller, auction.id));
    let people = events.clone().flat_map(move |event| seller(event.person()?));
    people.inner_join(events.flat_map(move |event| offer(event.auction()?))).map(|(_, pair)| pair)
}

/// Each auction's highest bid in time, and of those the earliest.
fn winners(events: Stream<'_>) -> Stream<'_, u32, (Auction, Bid)> {
    // The key and the event time need not be in the values too.
    let auctions = events
        .clone()
        .flat_map(|(), event| event.auction().map(|a| (a.id, (a.time + i64::from(a.length), a.category, a.seller))));
    let bids = events.flat_map(|(), event| event.bid().map(|bid| (bid.auction, (bid.price, bid.bidder, bid.channel))));
    let pairs = auctions.interval_join(bids, 0..=LONGEST_AUCTION);
    let in_time = pairs.filter(|_, ((closes, ..), (time, _))| time <= closes);
    let best = in_time.dedup_by(|&(_, (_, (price, ..)))| Reverse(price)).with_time();
    best.map(|id, (opens, ((closes, category, seller), (time, (price, bidder, channel))))| {
        let auction = Auction { time: opens, id, seller, length: (closes - opens) as u16, category };
        (id, (auction, Bid { time, auction: id, bidder, price, channel }))
    })
}

/// The mean winning price in each category.
pub fn q4(events: Stream<'_>) -> Rows<'_, (u8, Option<Number>)> {
    winners(events).rows_as(|_, _, (auction, bid)| (auction.category, bid.price)).group(Mean).results
}

/// The auctions with the most bids in each sliding window, with their number.
pub fn q5(events: Stream<'_>) -> Stream<'_, (), (u32, i64)> {
    let counts = bids(events, |bid| bid.auction).window(Sliding::new(WINDOW, HOP).expect("both are positive"), Count);
    counts.map(|auction, (_, count)| ((), (auction, count))).top_with_ties_by(1, |&(_, count)| Reverse(count))
}

/// Each winning price, with the mean of its seller's last ten.
pub fn q6(events: Stream<'_>) -> Stream<'_, u32, (u32, Option<Number>)> {
    let won = winners(events).retime(0, |_, (_, bid)| bid.time).map(|_, (auction, bid)| (auction.seller, bid.price));
    won.rolling(Frame::rows(10).expect("it is positive"), Mean)
}

/// The highest bids of each window.
pub fn q7(events: Stream<'_>) -> Stream<'_, (), Bid> {
    let windowed = bids(events, |_| ()).in_windows(tumbling(WINDOW)).map(|(), (_, bid)| ((), bid));
    windowed.top_with_ties_by(1, |bid| Reverse(bid.price))
}

/// The people who open an auction in the window in which they join, with their names.
pub fn q8(events: Stream<'_>) -> Stream<'_, u32, (Window, u32)> {
    let people = events.clone().flat_map(|(), event| event.person().map(|person| (person.id, person.name)));
    let sellers = events.flat_map(|(), event| event.auction().map(|auction| (auction.seller, ())));
    let selling = people.window_join_as(JoinKind::Semi, sellers, tumbling(WINDOW));
    selling.flat_map(|id, (window, (name, _))| Some((id, (window, name?))))
}

/// Each auction with its winning bid.
pub fn q9(events: Stream<'_>) -> Stream<'_, u32, (Auction, Bid)> {
    winners(events)
}

/// The number of bids in each bidder's sessions.
pub fn q11(events: Stream<'_>) -> Stream<'_, u32, (Window, i64)> {
    bids(events, |bid| bid.bidder).window(Session::new(WINDOW).expect("it is positive"), Count)
}

/// Each bid with its auction's entry in a table.
pub fn q13<'s>(events: Stream<'s>, table: Rows<'s, (u32, String)>) -> Stream<'s, u32, (Bid, String)> {
    bids(events, |bid| bid.auction % 10_000).table_join(table)
}

/// The bids in a range of prices, with the time of day and the number of times that the URL has a `c`.
pub fn q14(events: Events<'_>) -> Rows<'_, (Bid, String, usize)> {
    q1(events).filter(|(_, euros)| *euros > 1_000_000.into() && *euros < 50_000_000.into()).map(|(bid, _)| {
        let part = match bid.time % DAY / 3_600_000 {
            8..=18 => "day",
            ..=6 | 20.. => "night",
            _ => "other",
        };
        (bid, part.into(), bid.url().matches('c').count())
    })
}

/// A figure of all bids, and of those in each of the three ranks of price.
pub type ByRank = (i64, i64, i64, i64);

fn by_rank(aggregate: impl Aggregate<Bid, Output = i64>) -> impl Aggregate<Bid, Output = ByRank> {
    let of_rank = |rank| aggregate.clone().filter(move |bid: &Bid| bid.rank() == rank);
    (aggregate.clone(), of_rank(0), of_rank(1), of_rank(2))
}

/// The numbers of bids, of bidders and of auctions.
pub type Activity = (ByRank, ByRank, ByRank);

fn activity() -> impl Aggregate<Bid, Output = Activity> {
    (
        by_rank(Count),
        by_rank(ExactDistinct.of(|bid: &Bid| bid.bidder)),
        by_rank(ExactDistinct.of(|bid: &Bid| bid.auction)),
    )
}

/// Each day's activity.
pub fn q15(events: Events<'_>) -> Rows<'_, (i64, Activity)> {
    bids_by(events, |bid| bid.time / DAY).group(activity()).results
}

/// Each channel's activity on each day, with the minute of its latest bid.
pub fn q16(events: Stream<'_>) -> Stream<'_, u16, (Window, (Option<i64>, Activity))> {
    bids(events, |bid| bid.channel).window(tumbling(DAY), (Last.of(|bid: &Bid| bid.time % DAY / 60_000), activity()))
}

/// The least, the greatest, the mean and the sum.
pub type Prices = (Option<Number>, Option<Number>, Option<Number>, Option<Number>);

/// Each auction's bids and prices on each day.
pub fn q17(events: Stream<'_>) -> Stream<'_, u32, (Window, (ByRank, Prices))> {
    bids(events, |bid| bid.auction)
        .window(tumbling(DAY), (by_rank(Count), (Min, Max, Mean, Sum).of(|bid: &Bid| bid.price)))
}

/// Each bidder's last bid in each auction.
pub fn q18(events: Events<'_>) -> Rows<'_, ((u32, u32), Bid)> {
    bids_by(events, |bid| (bid.bidder, bid.auction)).dedup_by(|bid| Reverse((bid.time, bid.price)))
}

/// Each auction's ten highest bids.
pub fn q19(events: Events<'_>) -> Rows<'_, (u32, Bid)> {
    bids_by(events, |bid| bid.auction).top_by(10, |bid| Reverse(bid.price))
}

/// The bids in one category, with their auctions.
pub fn q20(events: Events<'_>) -> Rows<'_, (Bid, Auction)> {
    let auctions = events.clone().flat_map(|event| event.auction().filter(|auction| auction.category == 10));
    bids_by(events, |bid| bid.auction).inner_join(auctions.map(|auction| (auction.id, auction))).map(|(_, pair)| pair)
}

/// Each bid with its channel's id: one of the first four, or else the one in its URL.
pub fn q21(events: Events<'_>) -> Rows<'_, (Bid, String)> {
    q0(events).flat_map(|bid| match bid.channel {
        0..4 => Some((bid, bid.channel.to_string())),
        _ => Some((bid, bid.url().split_once("channel_id=")?.1.to_owned())),
    })
}

/// Each bid with the three folders of its URL.
pub fn q22(events: Events<'_>) -> Rows<'_, (Bid, Vec<String>)> {
    q0(events).map(|bid| (bid, bid.url().split('/').skip(3).take(3).map(String::from).collect()))
}
