//! The example's Nexmark queries, with their rows as answers.

use crate::driver::Dataflow;
use crate::events::{Bid, Event};
use crate::lap::{Answer, packed};
use crate::queries::*;

pub struct Query {
    pub name: &'static str,
    pub dataflow: Dataflow<Event>,
    /// Whether dbsp runs it too.
    pub is_raced: bool,
    /// Whether it has a window or a time bound that a run passes many times.
    pub is_bounded: bool,
}

const fn query(name: &'static str, is_bounded: bool, dataflow: Dataflow<Event>) -> Query {
    Query { name, dataflow, is_raced: true, is_bounded }
}

pub const QUERIES: [Query; 10] = [
    query("q3", false, |events| {
        q3(events).map(|((name, city, state), id)| [id, name, city.into(), state.into()].map(i64::from))
    }),
    query("q4", true, |events| {
        q4(stream(events))
            .map(|(category, mean)| [category.into(), mean.expect("no price is null").to_f64() as i64, 0, 0])
    }),
    query("q5", true, |events| {
        q5(stream(events)).rows_as(|(), last, (auction, count)| [last + 1, auction.into(), count, 0])
    }),
    query("q7", true, |events| q7(stream(events)).rows_as(|(), _, bid| answer(bid))),
    // The bids are dropped at once, as they are for dbsp.
    query("q8", true, |events| {
        q8(stream(events.filter(|event| event.bid().is_none())))
            .rows_as(|id, _, (window, name)| [id.into(), name.into(), window.start, 0])
    }),
    query("q9", true, |events| q9(stream(events)).rows_as(|_, _, (_, bid)| answer(bid))),
    Query {
        is_raced: false,
        ..query("q11", true, |events| q11(stream(events)).rows_as(|id, last, (_, count)| [id.into(), last, count, 0]))
    },
    query("q15", false, |events| {
        q15(events).map(|(day, (bids, bidders, auctions))| [day, packed(bids), packed(bidders), packed(auctions)])
    }),
    query("q18", false, |events| q18(events).map(|(_, bid)| answer(bid))),
    query("q19", false, |events| q19(events).map(|(_, bid)| answer(bid))),
];

fn answer(bid: Bid) -> Answer {
    [bid.auction.into(), bid.bidder.into(), bid.price.into(), bid.time]
}
