//! Near-duplicates by comparing every two sets, with signatures made as the documentation says.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use recant_operators::similar::Similarity;

pub type Set = BTreeSet<u16>;

pub fn item_hash(item: u16) -> u64 {
    u64::from_le_bytes(blake3::hash(&u64::from(item).to_le_bytes()).as_bytes()[..8].try_into().unwrap())
}

pub fn minima(set: &Set) -> Vec<u64> {
    static MULTIPLIERS: LazyLock<[u8; 1024]> = LazyLock::new(|| {
        let mut bytes = [0; 1024];
        blake3::Hasher::new().update(b"RMNH").finalize_xof().fill(&mut bytes);
        bytes
    });
    let hashes: Vec<_> = set.iter().map(|&item| item_hash(item)).collect();
    let multipliers = MULTIPLIERS.chunks(8).map(|bytes| u64::from_le_bytes(bytes.try_into().unwrap()) | 1);
    multipliers.map(|a| hashes.iter().map(|hash| hash.wrapping_mul(a)).min().unwrap_or(u64::MAX)).collect()
}

pub fn jaccard<F: Ord>(a: &BTreeSet<F>, b: &BTreeSet<F>) -> f64 {
    let shared = a.intersection(b).count();
    if a == b { 1.0 } else { shared as f64 / (a.len() + b.len() - shared) as f64 }
}

/// Each two of `sets` that share a band and reach the threshold, a set with itself too, and their similarity.
pub fn near(sets: &[Set], similarity: Similarity) -> BTreeMap<(usize, usize), f64> {
    let signatures: Vec<_> = sets.iter().map(minima).collect();
    let bands = |set: usize| signatures[set].chunks(similarity.rows()).take(similarity.bands());
    let pairs = (0..sets.len()).flat_map(|a| (0..sets.len()).map(move |b| (a, b)));
    (pairs.map(|(a, b)| ((a, b), jaccard(&sets[a], &sets[b]))))
        .filter(|&((a, b), jaccard)| jaccard >= similarity.threshold() && bands(a).zip(bands(b)).any(|(a, b)| a == b))
        .collect()
}

/// Each end of a link with the least that it is connected to.
pub fn components<N: Clone + Ord>(links: &[(N, N)]) -> BTreeMap<N, N> {
    let mut least: BTreeMap<_, _> = links.iter().flat_map(|(a, b)| [a, b]).map(|n| (n.clone(), n.clone())).collect();
    loop {
        let before = least.clone();
        for (a, b) in links {
            let both = least[a].clone().min(least[b].clone());
            least.extend([(a.clone(), both.clone()), (b.clone(), both)]);
        }
        if least == before {
            return least;
        }
    }
}
