//! The sketches as their papers state them, over integers.

use std::collections::BTreeMap;

fn hash(item: i64) -> (u64, u64) {
    mur3::murmurhash3_x64_128(&item.to_le_bytes(), 9001)
}

pub fn distinct(changes: &[(i64, isize)], precision: u8) -> f64 {
    let m = 1_u64 << precision;
    let mut counts = BTreeMap::new();
    for &(item, diff) in changes {
        let (low, high) = hash(item);
        *counts.entry((low % m, high.leading_zeros() as i32 + 1)).or_insert(0) += diff;
    }
    // Later pairs have higher ranks, and replace earlier ones.
    let mut ranks = BTreeMap::new();
    ranks.extend(counts.into_iter().filter(|cell| cell.1 > 0).map(|cell| cell.0));
    if ranks.is_empty() {
        return 0.0;
    }
    let (m, empty) = (m as f64, 1.0 - ranks.len() as f64 / m as f64);
    let sigma = empty + (1..40).map(|k| empty.powf(2f64.powi(k)) * 2f64.powi(k - 1)).sum::<f64>();
    m * m / (2.0 * 2f64.ln()) / (m * sigma + ranks.values().map(|rank| 0.5f64.powi(*rank)).sum::<f64>())
}

/// The columns as `CountMin` documents them.
fn cells(item: i64, (width, depth): (usize, usize)) -> Vec<(u64, u128)> {
    let (a, b) = hash(item);
    let column = |h: u64| (width as u128 * u128::from((h ^ (h >> 32)).wrapping_mul(0x9e3779b97f4a7c15))) >> 64;
    (0..depth as u64).map(|row| (row, column(a.wrapping_add(row.wrapping_mul(b))))).collect()
}

pub fn count_min(changes: &[(i64, isize)], size: (usize, usize), item: i64) -> i64 {
    let sum = |cell| changes.iter().filter(|other| cells(other.0, size).contains(cell)).map(|c| c.1 as i64).sum();
    cells(item, size).iter().map(sum).min().unwrap()
}

pub fn conservative(inserts: &[(i64, isize)], size: (usize, usize), item: i64) -> u64 {
    let least = |counts: &BTreeMap<_, u64>, item| {
        cells(item, size).iter().map(|cell| counts.get(cell).copied().unwrap_or(0)).min().unwrap()
    };
    let mut counts = BTreeMap::new();
    for &(item, count) in inserts {
        let estimate = least(&counts, item) + count as u64;
        for cell in cells(item, size) {
            counts.insert(cell, counts.get(&cell).map_or(estimate, |&old| estimate.max(old)));
        }
    }
    least(&counts, item)
}

pub fn space_saving(inserts: &[(i64, isize)], capacity: usize) -> Vec<(i64, u64, u64)> {
    let mut entries = Vec::<(i64, u64, u64)>::new();
    for &(item, count) in inserts {
        entries.sort_by_key(|entry| (entry.1, entry.0));
        if let Some(entry) = entries.iter_mut().find(|entry| entry.0 == item) {
            entry.1 += count as u64;
        } else {
            let inherited = if entries.len() == capacity { entries.remove(0).1 } else { 0 };
            entries.push((item, inherited + count as u64, inherited));
        }
    }
    entries.sort_by_key(|entry| (u64::MAX - entry.1, entry.0));
    entries
}
