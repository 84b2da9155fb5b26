//! The same queries in SQL, which the race includes too.

use super::events::{Auction, Bid, Event, Person};

/// As in Rust, retractions are trusted.
pub const TABLES: &str = "
    CREATE TABLE person (time BIGINT, id BIGINT, name BIGINT, city BIGINT, state BIGINT)
    WITH (time = 'time', lateness = 4000, diff = 'diff', trust_diffs = true);
    CREATE TABLE auction (time BIGINT, id BIGINT, seller BIGINT, length BIGINT, category BIGINT)
    WITH (time = 'time', lateness = 4000, diff = 'diff', trust_diffs = true);
    CREATE TABLE bid (time BIGINT, auction BIGINT, bidder BIGINT, price BIGINT, channel BIGINT)
    WITH (time = 'time', lateness = 4000, diff = 'diff', trust_diffs = true);
    CREATE TABLE lots (lot BIGINT, label TEXT);

    CREATE VIEW winners AS
    SELECT a.time AS opens, a.id, seller, length, category, b.*
    FROM auction a JOIN bid b ON b.auction = a.id AND b.time BETWEEN a.time AND a.time + 2000 AND b.time <= a.time + length
    QUALIFY row_number() OVER (PARTITION BY a.id, a.time ORDER BY price DESC, b.time, bidder, channel) = 1;

    CREATE VIEW linked AS
    SELECT *, concat('https://example.com/c', channel % 7, '/a', auction % 11, '/b', bidder % 13, '/item.htm?query=1',
                     CASE WHEN channel % 10 <> 0 THEN concat('&channel_id=', channel) END) AS url
    FROM bid";

const BID: &str = "time, auction, bidder, price, channel";
const DAYS: &str = "tumble(bid, time, 86400000)";

/// The event's table, and its cells.
pub fn row(event: Event) -> (&'static str, [i64; 5]) {
    match event {
        Event::Person(Person { time, id, name, city, state }) => {
            ("person", [time, id.into(), name.into(), city.into(), state.into()])
        }
        Event::Auction(Auction { time, id, seller, length, category }) => {
            ("auction", [time, id.into(), seller.into(), length.into(), category.into()])
        }
        Event::Bid(Bid { time, auction, bidder, price, channel }) => {
            ("bid", [time, auction.into(), bidder.into(), price.into(), channel.into()])
        }
    }
}

fn by_rank(count: &str) -> String {
    let ranks = ["price < 10000", "price >= 10000 AND price < 1000000", "price >= 1000000"];
    format!("{count}, {}", ranks.map(|rank| format!("{count} FILTER (WHERE {rank})")).join(", "))
}

pub fn query(number: u8) -> String {
    let activity = ["count(*)", "count(DISTINCT bidder)", "count(DISTINCT auction)"].map(by_rank).join(", ");
    match number {
        0 => "SELECT * FROM bid".into(),
        1 => "SELECT *, price * 0.908 FROM bid".into(),
        2 => "SELECT auction, price FROM bid WHERE auction % 123 = 0".into(),
        3 => "SELECT name, city, state, a.id FROM person p JOIN auction a ON seller = p.id WHERE state < 3 AND category = 10".into(),
        4 => "SELECT category, avg(price) AS mean FROM winners GROUP BY category".into(),
        5 => "SELECT window_end, auction, count(*) AS bids FROM hop(bid, time, 2000, 10000) GROUP BY window_end, auction
              QUALIFY rank() OVER (PARTITION BY window_end ORDER BY count(*) DESC) = 1".into(),
        6 => "SELECT seller, time, price, avg(price) OVER (PARTITION BY seller ORDER BY time, price ROWS 9 PRECEDING) FROM winners".into(),
        7 => format!("SELECT window_end, {BID} FROM tumble(bid, time, 10000)
              QUALIFY rank() OVER (PARTITION BY window_end ORDER BY price DESC) = 1"),
        8 => "SELECT id, window_start, window_end, name FROM tumble(person, time, 10000) p
              WHERE EXISTS (SELECT 1 FROM tumble(auction, time, 10000) a WHERE seller = p.id AND a.window_start = p.window_start)".into(),
        9 => "SELECT * FROM winners".into(),
        11 => "SELECT bidder, window_start, window_end, count(*) AS bids FROM session(bid, time, 10000, bidder) GROUP BY ALL".into(),
        13 => "SELECT * FROM bid JOIN lots ON lot = auction % 10000".into(),
        14 => format!("SELECT {BID}, CASE WHEN time % 86400000 / 3600000 BETWEEN 8 AND 18 THEN 'day'
                   WHEN time % 86400000 / 3600000 NOT BETWEEN 7 AND 19 THEN 'night' ELSE 'other' END,
                   length(url) - length(replace(url, 'c', ''))
               FROM linked WHERE price * 0.908 > 1000000 AND price * 0.908 < 50000000"),
        15 => format!("SELECT time / 86400000 AS day, {activity} FROM bid GROUP BY day"),
        16 => format!("SELECT channel, window_start, window_end, max(time % 86400000 / 60000), {activity} FROM {DAYS} GROUP BY ALL"),
        17 => format!("SELECT auction, window_start, window_end, {}, min(price), max(price), avg(price), sum(price) FROM {DAYS} GROUP BY ALL", by_rank("count(*)")),
        18 => "SELECT * FROM bid QUALIFY row_number() OVER (PARTITION BY bidder, auction ORDER BY time DESC, price DESC, channel) = 1".into(),
        19 => "SELECT * FROM bid QUALIFY row_number() OVER (PARTITION BY auction ORDER BY price DESC, time, bidder, channel) <= 10".into(),
        20 => "SELECT b.*, a.time AS opens, id, seller, length, category FROM bid b JOIN auction a ON auction = id WHERE category = 10".into(),
        21 => format!("SELECT {BID}, CASE WHEN channel < 4 THEN CAST(channel AS TEXT) ELSE split_part(url, 'channel_id=', 2) END
               FROM linked WHERE channel < 4 OR url LIKE '%channel_id=%'"),
        _ => format!("SELECT {BID}, split_part(url, '/', 4), split_part(url, '/', 5), split_part(url, '/', 6) FROM linked"),
    }
}
