//! Seeded random values and histories.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use recant_operators::Number;

use crate::harness::{Batch, net};

pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// One generator for each of `count` fixed seeds.
pub fn seeds(count: u64) -> impl Iterator<Item = Random> {
    (0..count).map(Random::seed_from_u64)
}

pub fn pick<D: Clone>(random: &mut Random, items: &[D]) -> D {
    items[random.random_range(0..items.len())].clone()
}

/// Inserts, retractions of live rows, unmatched retractions and large diffs. `row` is told the change's position.
pub fn changes<D: Clone + Ord>(
    random: &mut Random,
    count: usize,
    mut row: impl FnMut(&mut Random, i64) -> D,
) -> Batch<D> {
    let mut changes = Batch::new();
    for position in 0..count {
        let change = match random.random_range(0..20) {
            0..6 if position > 0 => {
                // Recent rows as often as any, so that not all retractions are late.
                let oldest = pick(random, &[0, position.saturating_sub(4)]);
                let (earlier, diff): (D, isize) = pick(random, &changes[oldest..]);
                (earlier, -diff)
            }
            6 => (row(random, position as i64), -random.random_range(1..3_i64) as isize),
            7 => (row(random, position as i64), 1_000_000_000_000),
            _ => (row(random, position as i64), pick(random, &[1, 1, 1, 2, 3])),
        };
        changes.push(change);
    }
    changes
}

/// The same changes in the same order, cut into logical times, some of them empty.
pub fn batched<D: Clone>(random: &mut Random, changes: &[(D, isize)], times: usize) -> Vec<Batch<D>> {
    let mut cuts: Vec<_> = (1..times).map(|_| random.random_range(0..=changes.len())).collect();
    cuts.extend([0, changes.len()]);
    cuts.sort_unstable();
    cuts.windows(2).map(|cut| changes[cut[0]..cut[1]].to_vec()).collect()
}

/// The same changes in another order, cut into `parts`.
pub fn scattered<D: Clone>(random: &mut Random, changes: &[(D, isize)], parts: usize) -> Vec<Batch<D>> {
    let mut changes = changes.to_vec();
    changes.shuffle(random);
    batched(random, &changes, parts)
}

/// Sixty [`changes`] in ten logical times.
pub fn history<D: Clone + Ord>(random: &mut Random, row: impl FnMut(&mut Random, i64) -> D) -> Vec<Batch<D>> {
    let changes = changes(random, 60, row);
    batched(random, &changes, 10)
}

/// The changes that undo a history.
pub fn undo<D: Clone + Ord>(history: &[Batch<D>]) -> Batch<D> {
    net(history).into_iter().map(|(row, count)| (row, -count)).collect()
}

pub const NUMBER_KINDS: u32 = 12;

/// A number of one kind. Sums of a single kind reach edges that a mixture would drown.
pub fn number_of_kind(random: &mut Random, kind: u32) -> Number {
    let sign = pick(random, &[1.0, -1.0]);
    match kind {
        0 => random.random_range(-5..6).into(),
        1 => (f64::from(random.random_range(-999..999)) / 10.0).into(),
        2 => f64::from_bits(random.random()).into(),
        3 => (sign * f64::from_bits(random.random::<u64>() >> random.random_range(11..64))).into(),
        4 => (sign * f64::MAX / pick(random, &[1.0, 2.0, 3.0, 2f64.powi(54)])).into(),
        5 => ((sign as i128) * (pick(random, &[1 << 53, 1 << 63, 1 << 64]) + random.random_range(-2..3_i128))).into(),
        6 => (random.random::<i128>() >> random.random_range(0..80)).into(),
        7 => (sign * 0.5f64.powi(pick(random, &[0, 1, 52, 53, 54, 200]))).into(),
        8 => Number::decimal(random.random_range(-9999..9999), -2),
        9 => Number::decimal(random.random::<i128>() >> random.random_range(0..120), -pick(random, &[1, 2, 6, 7, 18])),
        10 => {
            let (digits, exponent) = wild_decimal(random);
            Number::decimal(digits, exponent)
        }
        // Tenths as decimals and as floats, which lie next to each other or are equal.
        _ => {
            let tenths = random.random_range(-20..20);
            pick(random, &[Number::decimal(tenths, -1), (tenths as f64 / 10.0).into()])
        }
    }
}

/// At most 38 digits, and an exponent that keeps them in the range of the floats.
pub fn wild_decimal(random: &mut Random) -> (i128, i32) {
    let digits = random.random::<i128>() % 10_i128.pow(random.random_range(1..=38));
    let exponents = pick(random, &[-323..270, -40..40, -8..2]);
    (digits, random.random_range(exponents))
}

/// Any number, NaN and the infinities included.
pub fn wild_number(random: &mut Random) -> Number {
    match random.random_range(0..5 * NUMBER_KINDS + 1) {
        0 => pick(random, &[f64::NAN, f64::INFINITY, f64::NEG_INFINITY]).into(),
        kind => number_of_kind(random, kind % NUMBER_KINDS),
    }
}
