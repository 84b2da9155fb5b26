//! Joins, top-n and a rolling sum. All but the plain join cut event time into buckets, so that a change re-reads little.

use std::cmp::Reverse;

use crate::driver::Rows;
use crate::lap::Answer;
use crate::load::{FRAME, INTERVAL, Row, is_answer, is_dimension};

/// The bits of event time that the leaves of the top ten drop, and then each level above them.
const TOP_BITS: [u32; 4] = [13, 4, 4, 63];

pub fn join(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    let facts = rows.clone().filter(|row| !is_dimension(row));
    facts.join_map(rows.filter(is_dimension), |&user, left, right| [user.into(), left.0, right.0, left.1 - right.1])
}

pub fn top_ten(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    let mut level = rows.map(|(key, (time, value))| ((time, key), Reverse((value, time))));
    for bits in TOP_BITS {
        level = level.map(move |((stretch, key), row)| ((stretch >> bits, key), row)).reduce(|_, rows, out| {
            let mut wanted = 10;
            out.extend(rows.iter().map_while(|&(row, copies)| {
                let taken = copies.min(wanted);
                wanted -= taken;
                (taken > 0).then_some((*row, taken))
            }));
        });
    }
    level.map(|((_, key), Reverse((value, time)))| [key.into(), time, value, 0])
}

/// A row goes to its own bucket, and to the next, whose frames reach back to it.
pub fn rolling_sum(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    let buckets = rows.flat_map(|(key, row)| [0, 1].map(|ahead| ((row.0 / FRAME + ahead, key), row)));
    let sums = buckets.reduce(|&(bucket, _), rows, out| {
        let (mut sum, mut behind) = (0, rows.iter().peekable());
        for &(&(time, value), copies) in rows {
            sum += value * copies as i64;
            while let Some(((_, value), copies)) = behind.next_if(|(row, _)| row.0 < time - FRAME) {
                sum -= value * *copies as i64;
            }
            out.extend((time >= bucket * FRAME).then_some(((time, sum), copies)));
        }
    });
    sums.map(|((_, key), (time, sum))| [key.into(), time, sum, 0])
}

/// A left row goes to the two buckets that can hold its matches.
pub fn interval_join(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    let bucket = |key: u32, time: i64| ((time / INTERVAL) as u64) << 32 | u64::from(key);
    let left = rows
        .clone()
        .filter(|(_, row)| !is_answer(row.1))
        .flat_map(move |(key, row)| [0, INTERVAL].map(|ahead| (bucket(key, row.0 + ahead), row)));
    let right = rows.filter(|(_, row)| is_answer(row.1)).map(move |(key, row)| (bucket(key, row.0), row));
    left.join_core(right.arrange_by_key(), |&bucket, left, right| {
        (0..=INTERVAL).contains(&(right.0 - left.0)).then_some([
            (bucket as u32).into(),
            left.0,
            right.0,
            left.1 - right.1,
        ])
    })
}
