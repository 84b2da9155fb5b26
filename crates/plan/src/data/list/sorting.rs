//! Sorts packed rows: first into buckets that fit the cache, and then each bucket by the first bytes of its rows.

use std::cmp::Ordering;

use super::RowList;
use crate::data::row::RowRef;
use crate::data::rows::Rows;

const BUCKET_BYTES: usize = 512 << 10;
/// With more, the ends that are being written to would not fit the cache themselves.
const MOST_BUCKETS: usize = 512;
const SAMPLES_PER_BUCKET: usize = 8;
const HEAD_BYTES: usize = 16;

/// Some bytes of a row, the index of its chunk, and its index in that.
type Entry = ([u64; 2], u32, u32);

/// The same rows in groups, each of which sorts before the next.
pub fn buckets(parts: Vec<Rows>) -> Vec<Vec<Rows>> {
    let wanted = (parts.iter().map(Rows::bytes).sum::<usize>() / BUCKET_BYTES).min(MOST_BUCKETS);
    if wanted < 4 {
        return vec![parts];
    }
    let splitters = splitters(&parts, wanted);
    let heads: Vec<_> = splitters.iter().map(|(row, _)| head(row.as_bytes())).collect();
    let mut buckets = vec![RowList::default(); heads.len() + 1];
    for part in parts {
        for (row, weight) in part.iter() {
            let own = head(row.as_bytes());
            let mut bucket = heads.partition_point(|&head| head < own);
            if heads.get(bucket) == Some(&own) {
                bucket = splitters_below(&splitters, bucket, heads.partition_point(|&head| head <= own), row);
            }
            buckets[bucket].push(row, weight);
        }
    }
    buckets.into_iter().map(|bucket| bucket.into_chunks().collect()).collect()
}

/// Sorted rows that have about as many of the others between each two.
fn splitters(parts: &[Rows], buckets: usize) -> Rows {
    let stride = parts.iter().map(Rows::len).sum::<usize>().div_ceil(buckets * SAMPLES_PER_BUCKET);
    let (mut samples, mut next) = (Vec::new(), 0);
    for part in parts {
        while next < part.len() {
            samples.push(part.get(next).0);
            next += stride;
        }
        next -= part.len();
    }
    samples.sort_unstable();
    let mut splitters = Rows::default();
    samples.into_iter().step_by(SAMPLES_PER_BUCKET).skip(1).for_each(|row| splitters.push(row, 1));
    splitters
}

/// How many are below the `row`, which is known to be from `least` to `most`.
fn splitters_below(splitters: &Rows, mut least: usize, mut most: usize, row: RowRef) -> usize {
    while least < most {
        let middle = least.midpoint(most);
        (least, most) = if splitters.get(middle).0 < row { (middle + 1, most) } else { (least, middle) };
    }
    least
}

/// Each row once, with the sum of its weights, unless that is zero.
pub fn in_order(chunks: &[Rows]) -> impl Iterator<Item = (RowRef<'_>, isize)> {
    let mut order = Vec::with_capacity(chunks.iter().map(Rows::len).sum());
    let halves = |head: u128| [(head >> 64) as u64, head as u64];
    for (chunk, rows) in (0_u32..).zip(chunks) {
        order.extend((0_u32..).zip(rows.iter()).map(|(index, (row, _))| (halves(head(row.0)), chunk, index)));
    }
    let row = |&(_, chunk, index): &Entry| chunks[chunk as usize].get(index as usize);
    let by_head = |&([high, low], ..): &Entry| u128::from(high) << 64 | u128::from(low);
    order.sort_unstable_by_key(by_head);
    for alike in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        let tail = |entry: &Entry| row(entry).0.0.get(HEAD_BYTES..).unwrap_or_default();
        alike.iter_mut().for_each(|entry| entry.0 = halves(head(tail(entry))));
        alike.sort_unstable_by(|a, b| by_head(a).cmp(&by_head(b)).then_with(|| row(a).0.cmp(&row(b).0)));
    }
    let mut order = order.into_iter().peekable();
    let net = std::iter::from_fn(move || {
        let entry = order.next()?;
        let (first, weight) = row(&entry);
        let mut total = weight as i128;
        while let Some(equal) = order.next_if(|next| next.0 == entry.0 && row(next).0 == first) {
            total += row(&equal).1 as i128;
        }
        Some((first, total.clamp(-isize::MAX as i128, isize::MAX as i128) as isize))
    });
    net.filter(|(_, weight)| *weight != 0)
}

/// As `cmp`, and mostly without a call.
#[inline(always)]
pub fn compare(a: RowRef, b: RowRef) -> Ordering {
    match head(a.0).cmp(&head(b.0)) {
        Ordering::Equal => a.cmp(&b),
        order => order,
    }
}

/// The first 16 bytes, padded with zeros.
#[inline(always)]
fn head(bytes: &[u8]) -> u128 {
    match (bytes.first_chunk(), bytes.first_chunk().zip(bytes.last_chunk())) {
        (Some(&all), _) => u128::from_be_bytes(all),
        (None, Some((&first, &last))) => {
            let [first, last] = [first, last].map(u64::from_be_bytes);
            u128::from(first) << 64 | u128::from(last.unbounded_shl(8 * (HEAD_BYTES - bytes.len()) as u32))
        }
        (None, None) => bytes.iter().zip((0..16).rev()).map(|(&byte, place)| u128::from(byte) << (8 * place)).sum(),
    }
}
