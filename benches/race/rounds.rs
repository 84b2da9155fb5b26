//! Interleaved rounds, which let the machine's noise fall on all contestants alike.

use crate::Result;

/// Runs each entry once in every round, and returns each entry's runs.
pub fn interleave<E, T, const N: usize>(
    rounds: usize,
    entries: [E; N],
    run: impl Fn(&E) -> Result<T>,
) -> Result<[Vec<T>; N]> {
    let mut runs = [const { Vec::new() }; N];
    for round in 0..rounds {
        // The first turn rotates, so that no entry always meets the cold caches.
        for entry in (round..round + N).map(|turn| turn % N) {
            runs[entry].push(run(&entries[entry])?);
        }
    }
    Ok(runs)
}

/// The middle value, or the mean of the middle two.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
