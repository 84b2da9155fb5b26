//! Sorts packed rows: first into buckets that fit the cache, and then each bucket by the first bits in which its rows differ.

use std::cmp::Ordering;

use super::RowList;
use crate::data::row::{Row, RowRef};
use crate::data::rows::Rows;

const BUCKET_BYTES: usize = 512 << 10;
/// With more, the ends that are being written to would not fit the cache themselves.
const MOST_BUCKETS: usize = 512;
const SAMPLES_PER_BUCKET: usize = 8;
const HEAD_BYTES: usize = 16;
/// So few rows, and those that still tie after so many rounds, are compared whole.
const FEW_ROWS: usize = 8;
const MOST_ROUNDS: usize = 8;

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
    let mut rows = Vec::with_capacity(chunks.iter().map(Rows::len).sum());
    chunks.iter().for_each(|chunk| rows.extend(chunk.iter()));
    let (mut order, mask) = (Vec::from_iter(0..rows.len() as u64), rows.len().next_power_of_two() as u64 - 1);
    sort(&mut order, &|entry| rows[(entry & mask) as usize].0.0, mask, 0, MOST_ROUNDS);
    let (mut order, row) = (order.into_iter().peekable(), move |entry: u64| rows[(entry & mask) as usize]);
    let net = std::iter::from_fn(move || {
        let entry = order.next()?;
        let (first, weight) = row(entry);
        let mut total = weight as i128;
        while let Some(equal) = order.next_if(|&next| next ^ entry <= mask && row(next).0 == first) {
            total += row(equal).1 as i128;
        }
        Some((first, total.clamp(-isize::MAX as i128, isize::MAX as i128) as isize))
    });
    net.filter(|(_, weight)| *weight != 0)
}

/// An entry has the index of its row in the bits of the `mask`, and gets some of the row's own bits above those. Plain
/// words sort several times as fast as anything larger. The rows are alike in the bytes before `start`.
fn sort<'a>(entries: &mut [u64], row: &impl Fn(u64) -> &'a [u8], mask: u64, start: usize, rounds: usize) {
    if entries.len() <= FEW_ROWS || rounds == 0 {
        return entries.sort_unstable_by(|&a, &b| compare(Row(row(a)), Row(row(b))));
    }
    let head_of = |entry: u64| head(row(entry).get(start..).unwrap_or_default());
    let first = head_of(entries[0]);
    let shared = entries.iter().fold(0, |bits, &entry| bits | (head_of(entry) ^ first)).leading_zeros();
    if shared == u128::BITS {
        return sort(entries, row, mask, start + HEAD_BYTES, rounds - 1);
    }
    entries.iter_mut().for_each(|entry| *entry = (head_of(*entry) << shared >> 64) as u64 & !mask | *entry & mask);
    entries.sort_unstable();
    for alike in entries.chunk_by_mut(|a, b| a ^ b <= mask).filter(|alike| alike.len() > 1) {
        sort(alike, row, mask, start + shared as usize / 8, rounds - 1);
    }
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
