//! Nexmark. Events are filtered, cut down and keyed on their way in. Nothing is freed, which would only add work.

use std::cmp::Ordering;

use dbsp::CmpFunc;
use dbsp::utils::{Tup2, Tup3, Tup4};

use crate::Result;
use crate::circuit::{Indexed, drive_inputs, sink};
use crate::events::{Bid, DAY, Event, HOP, WINDOW};
use crate::jobs::{pair, split};
use crate::lap::{Answer, Lap, packed};
use crate::load::Load;

type Events = Load<Event>;
/// A bid as (minus its price, its time, its auction and bidder), so that the best is the least.
type Offer = Tup3<i64, i64, u64>;

fn offer(bid: Bid) -> Offer {
    Tup3(-i64::from(bid.price), bid.time, pair(bid.auction, bid.bidder))
}

fn answer(&Tup3(price, time, who): &Offer) -> Option<Answer> {
    Some([split(who).0.into(), split(who).1.into(), -price, time])
}

struct Ascending;

impl<T: Ord> CmpFunc<T> for Ascending {
    fn cmp(left: &T, right: &T) -> Ordering {
        left.cmp(right)
    }
}

pub fn q3(load: &Events, workers: usize) -> Result<Lap> {
    let project = |event| match event {
        Event::Person(p) if p.state < 3 => {
            Some((0, (p.id.into(), pair(p.name, u32::from(p.city) << 8 | u32::from(p.state)))))
        }
        Event::Auction(auction) if auction.category == 10 => Some((1, (auction.seller.into(), auction.id.into()))),
        _ => None,
    };
    drive_inputs(load, workers, project, |[people, auctions]| {
        sink(&people.join(auctions, |_, &person, &auction| Tup2(auction, person)), |&Tup2(auction, person), ()| {
            let (name, place) = split(person);
            Some([auction as u32, name, place >> 8, place & 255].map(i64::from))
        });
    })
}

/// Each auction's winning bid, under its category and id.
fn winners(load: &Events, workers: usize, finish: fn(&Indexed<Offer>)) -> Result<Lap> {
    let project = |event| match event {
        Event::Auction(a) => Some((0, (a.id.into(), Tup3(a.time, a.time + i64::from(a.length), a.category.into())))),
        Event::Bid(bid) => Some((1, (bid.auction.into(), offer(bid)))),
        Event::Person(_) => None,
    };
    drive_inputs(load, workers, project, move |[auctions, bids]| {
        let in_time = auctions.join_index(bids, |&id, &Tup3(opens, closes, category), &bid| {
            (opens..=closes).contains(&bid.1).then_some((pair(id as u32, category as u32), bid))
        });
        finish(&in_time.aggregate(dbsp::operator::Min));
    })
}

pub fn q4(load: &Events, workers: usize) -> Result<Lap> {
    winners(load, workers, |winners| {
        let prices = winners.map_index(|(&key, bid)| (split(key).1, -bid.0));
        let means = prices.aggregate_linear_postprocess(|&price| Tup2(price, 1_i64), |Tup2(sum, count)| sum / count);
        sink(&means, |&category, &mean| Some([category.into(), mean, 0, 0]));
    })
}

pub fn q5(load: &Events, workers: usize) -> Result<Lap> {
    let project = |event: Event| event.bid().map(|bid| (0, (pair((bid.time / HOP) as u32, bid.auction), ())));
    drive_inputs(load, workers, project, |[bids]| {
        let windows =
            bids.flat_map_index(|(&key, ())| (1..=(WINDOW / HOP) as u32).map(move |hop| (key + pair(hop, 0), ())));
        let counts = windows.weighted_count().map_index(|(&key, &count)| (split(key).0, Tup2(-count, split(key).1)));
        let hottest = counts.topk_rank_custom_order::<Ascending, _, _, _>(1, |a, b| a.0 == b.0, |_, row| *row);
        sink(&hottest, |&end, row| Some([i64::from(end) * HOP, row.1.into(), -row.0, 0]));
    })
}

pub fn q7(load: &Events, workers: usize) -> Result<Lap> {
    let project = |event: Event| event.bid().map(|bid| (0, ((bid.time / WINDOW) as u64, offer(bid))));
    drive_inputs(load, workers, project, |[bids]| {
        sink(&bids.topk_rank_custom_order::<Ascending, _, _, _>(1, |a, b| a.0 == b.0, |_, bid| *bid), |_, bid| {
            answer(bid)
        });
    })
}

pub fn q8(load: &Events, workers: usize) -> Result<Lap> {
    let project = |event| match event {
        Event::Person(person) => Some((0, (pair((person.time / WINDOW) as u32, person.id), person.name))),
        Event::Auction(auction) => Some((1, (pair((auction.time / WINDOW) as u32, auction.seller), 0))),
        Event::Bid(_) => None,
    };
    drive_inputs(load, workers, project, |[people, sellers]| {
        sink(&people.join(&sellers.distinct(), |&key, &name, _| Tup2(key, name)), |&Tup2(key, name), ()| {
            Some([split(key).1.into(), name.into(), i64::from(split(key).0) * WINDOW, 0])
        });
    })
}

pub fn q9(load: &Events, workers: usize) -> Result<Lap> {
    winners(load, workers, |winners| sink(winners, |_, bid| answer(bid)))
}

/// Each bidder and auction is kept once, with its number of bids in each rank.
pub fn q15(load: &Events, workers: usize) -> Result<Lap> {
    let project = |event: Event| {
        event.bid().map(|bid| (0, ((bid.time / DAY) as u64, Tup2(pair(bid.bidder, bid.auction), bid.rank() as u32))))
    };
    drive_inputs(load, workers, project, |[bids]| {
        let one_of = |rank: u32| Tup3(i64::from(rank == 0), i64::from(rank == 1), i64::from(rank == 2));
        let spread = |Tup3(a, b, c): Tup3<i64, i64, i64>| Tup4(a + b + c, a, b, c);
        let seen =
            |Tup4(all, a, b, c): Tup4<i64, i64, i64, i64>| packed((all.signum(), a.signum(), b.signum(), c.signum()));
        let ids = bids.flat_map_index(|(&day, &Tup2(who, rank))| {
            [(pair(2 * day as u32, split(who).0), rank), (pair(2 * day as u32 + 1, split(who).1), rank)]
        });
        let ids = ids.aggregate_linear_postprocess(move |&rank| one_of(rank), move |counts| seen(spread(counts)));
        let distinct = ids.map_index(|(&key, &seen)| match split(key).0 {
            day if day % 2 == 0 => (u64::from(day / 2), Tup3(0, seen, 0)),
            day => (u64::from(day / 2), Tup3(0, 0, seen)),
        });
        let counts = bids.stream_aggregate_linear(move |row| spread(one_of(row.1)));
        let counts = counts.map_index(|(&day, &Tup4(all, a, b, c))| (day, Tup3(packed((all, a, b, c)), 0, 0)));
        let days = counts.plus(&distinct).aggregate_linear_postprocess(|&figures| figures, |figures| figures);
        sink(&days, |&day, &Tup3(bids, bidders, auctions)| Some([day as i64, bids, bidders, auctions]));
    })
}

/// The channel keeps bids apart that are otherwise the same, since dbsp would give all the copies of a row.
pub fn q18(load: &Events, workers: usize) -> Result<Lap> {
    let latest = |bid: Bid| Tup2(-bid.time, -i64::from(bid.price) << 16 | i64::from(bid.channel));
    let project = |event: Event| event.bid().map(|bid| (0, (pair(bid.auction, bid.bidder), latest(bid))));
    drive_inputs(load, workers, project, |[bids]| {
        sink(&bids.topk_asc(1), |&who, bid| answer(&Tup3(bid.1 >> 16, -bid.0, who)));
    })
}

pub fn q19(load: &Events, workers: usize) -> Result<Lap> {
    let project = |event: Event| event.bid().map(|bid| (0, (bid.auction.into(), offer(bid))));
    drive_inputs(load, workers, project, |[bids]| sink(&bids.topk_asc(10), |_, bid| answer(bid)))
}
