//! The queries again, as loops over all the events that stand.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use recant::{Number, Window};

use crate::events::{Auction, Bid, DAY, Event, HOP, Person, WINDOW};

fn printed(rows: impl IntoIterator<Item = impl Debug>) -> Vec<String> {
    rows.into_iter().map(|row| format!("{row:?}")).collect()
}

fn grouped<K: Ord, V>(rows: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<K, Vec<V>>::new();
    rows.into_iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

fn window(time: i64, size: i64) -> Window {
    Window { start: time / size * size, end: time / size * size + size }
}

fn mean(prices: impl Iterator<Item = u32>) -> Option<Number> {
    let prices: Vec<_> = prices.map(f64::from).collect();
    Some((prices.iter().sum::<f64>() / prices.len() as f64).into())
}

fn by_rank(bids: &[Bid], figure: impl Fn(Vec<&Bid>) -> usize) -> (i64, i64, i64, i64) {
    let within = |from, to| figure(bids.iter().filter(|bid| (from..to).contains(&bid.price)).collect()) as i64;
    (within(0, u32::MAX), within(0, 10_000), within(10_000, 1_000_000), within(1_000_000, u32::MAX))
}

fn activity(bids: &[Bid]) -> impl Debug + use<> {
    let distinct =
        |field: fn(&Bid) -> u32| by_rank(bids, |bids| bids.into_iter().map(field).collect::<BTreeSet<_>>().len());
    (by_rank(bids, |bids| bids.len()), distinct(|bid| bid.bidder), distinct(|bid| bid.auction))
}

/// A query's rows as `Debug` prints them, in any order.
pub fn answer(query: u8, events: &[Event]) -> Vec<String> {
    let people: Vec<Person> = events.iter().filter_map(|event| event.person()).collect();
    let auctions: Vec<Auction> = events.iter().filter_map(|event| event.auction()).collect();
    let mut bids: Vec<Bid> = events.iter().filter_map(|event| event.bid()).collect();
    bids.sort_unstable();
    let (bids, by_price) = (bids.iter().copied(), |bid: &Bid| -i64::from(bid.price));
    let winners = auctions.iter().filter_map(|&auction| {
        let times = auction.time..=auction.time + i64::from(auction.length);
        Some((
            auction,
            bids.clone().filter(|bid| bid.auction == auction.id && times.contains(&bid.time)).min_by_key(by_price)?,
        ))
    });
    let euros = |bid: Bid| format!("{}e-3", u64::from(bid.price) * 908).parse::<Number>().expect("it is a number");
    match query {
        0 => printed(bids),
        1 => printed(bids.map(|bid| (bid, euros(bid)))),
        2 => printed(bids.filter(|bid| bid.auction % 123 == 0).map(|bid| (bid.auction, bid.price))),
        3 => printed(auctions.iter().filter(|auction| auction.category == 10).flat_map(|auction| {
            let sellers =
                people.iter().filter(|person| person.id == auction.seller && [0, 1, 2].contains(&person.state));
            sellers.map(|person| ((person.name, person.city, person.state), auction.id))
        })),
        4 => printed(
            grouped(winners.map(|(auction, bid)| (auction.category, bid.price)))
                .into_iter()
                .map(|(category, prices)| (category, mean(prices.into_iter()))),
        ),
        5 => {
            let spread = bids
                .flat_map(|bid| (1..=WINDOW / HOP).map(move |hop| (bid.time / HOP * HOP + hop * HOP - 1, bid.auction)));
            printed(grouped(spread).into_iter().flat_map(|(last, auctions)| {
                let counts = grouped(auctions.into_iter().map(|auction| (auction, ())));
                let most = counts.values().map(Vec::len).max();
                counts
                    .into_iter()
                    .filter(move |(_, bids)| Some(bids.len()) == most)
                    .map(move |(auction, bids)| ((), (last, (auction, bids.len()))))
            }))
        }
        6 => printed(
            grouped(winners.map(|(auction, bid)| (auction.seller, (bid.time, bid.price)))).into_iter().flat_map(
                |(seller, mut sales)| {
                    sales.sort_unstable();
                    (0..sales.len()).map(move |sale| {
                        (
                            seller,
                            (
                                sales[sale].0,
                                (sales[sale].1, mean(sales[..=sale].iter().rev().take(10).map(|sale| sale.1))),
                            ),
                        )
                    })
                },
            ),
        ),
        7 => {
            printed(grouped(bids.map(|bid| (window(bid.time, WINDOW), bid))).into_iter().flat_map(|(window, bids)| {
                let highest = bids.iter().map(|bid| bid.price).max();
                bids.into_iter()
                    .filter(move |bid| Some(bid.price) == highest)
                    .map(move |bid| ((), (window.end - 1, bid)))
            }))
        }
        8 => printed(people.iter().filter_map(|person| {
            let joined = window(person.time, WINDOW);
            let sells =
                auctions.iter().any(|auction| auction.seller == person.id && window(auction.time, WINDOW) == joined);
            sells.then_some((person.id, (joined.end - 1, (joined, person.name))))
        })),
        9 => printed(winners.map(|(auction, bid)| (auction.id, (auction.time, (auction, bid))))),
        11 => printed(grouped(bids.map(|bid| (bid.bidder, bid.time))).iter().flat_map(|(bidder, times)| {
            times.chunk_by(|earlier, later| later - earlier < WINDOW).map(move |times| {
                let session = Window { start: times[0], end: times[times.len() - 1] + WINDOW };
                (bidder, (session.end - 1, (session, times.len())))
            })
        })),
        13 => {
            printed(bids.map(|bid| (bid.auction % 10_000, (bid.time, (bid, format!("lot {}", bid.auction % 10_000))))))
        }
        14 => printed(bids.filter(|bid| (1_101_322..=55_066_079).contains(&bid.price)).map(|bid| {
            let hour = (bid.time / 3_600_000 % 24) as usize;
            let part =
                if [7, 19].contains(&hour) { "other" } else { ["night", "day"][usize::from(7 < hour && hour < 19)] };
            (bid, part, bid.url().chars().filter(|letter| *letter == 'c').count())
        })),
        15 => printed(grouped(bids.map(|bid| (bid.time / DAY, bid))).iter().map(|(day, bids)| (day, activity(bids)))),
        16 => printed(grouped(bids.map(|bid| ((bid.channel, window(bid.time, DAY)), bid))).iter().map(
            |((channel, day), bids)| {
                (
                    channel,
                    (day.end - 1, (day, (bids.last().map(|bid| (bid.time - day.start) / 60_000), activity(bids)))),
                )
            },
        )),
        17 => printed(grouped(bids.map(|bid| ((bid.auction, window(bid.time, DAY)), bid))).iter().map(
            |((auction, day), bids)| {
                let prices = bids.iter().map(|bid| bid.price);
                let [least, most] = [prices.clone().min(), prices.clone().max()].map(|price| price.map(Number::from));
                let figures =
                    (least, most, mean(prices.clone()), Some(Number::from(prices.map(u64::from).sum::<u64>())));
                (auction, (day.end - 1, (day, (by_rank(bids, |bids| bids.len()), figures))))
            },
        )),
        18 => printed(
            grouped(bids.map(|bid| ((bid.bidder, bid.auction), bid)))
                .iter()
                .filter_map(|(key, bids)| Some((key, bids.last()?))),
        ),
        19 => printed(grouped(bids.map(|bid| (bid.auction, bid))).into_iter().flat_map(|(auction, mut bids)| {
            bids.sort_by_key(by_price);
            bids.into_iter().take(10).map(move |bid| (auction, bid))
        })),
        20 => printed(bids.flat_map(|bid| {
            auctions
                .iter()
                .filter(move |auction| auction.id == bid.auction && auction.category == 10)
                .map(move |auction| (bid, auction))
        })),
        21 => printed(
            bids.filter(|bid| bid.channel < 4 || bid.channel % 10 != 0).map(|bid| (bid, bid.channel.to_string())),
        ),
        22 => printed(bids.map(|bid| {
            (
                bid,
                [("c", u32::from(bid.channel) % 7), ("a", bid.auction % 11), ("b", bid.bidder % 13)]
                    .map(|(name, number)| format!("{name}{number}")),
            )
        })),
        _ => panic!("there is no q{query}"),
    }
}
