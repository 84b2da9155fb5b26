//! Clusters of values, and the rule for joining them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Centroid {
    pub(super) mean: f64,
    pub(super) weight: u64,
    /// Whether all its values are known to be the mean. Then no quantile inside it is interpolated.
    pub(super) uniform: bool,
}

impl Centroid {
    fn repeats(&self, other: &Self) -> bool {
        self.uniform && other.uniform && self.mean == other.mean
    }

    fn absorb(&mut self, other: Self) {
        let (low, high) = if self.mean <= other.mean { (*self, other) } else { (other, *self) };
        let weight = low.weight + high.weight;
        let mean = interpolate(low.mean, high.mean, high.weight as f64 / weight as f64);
        *self = Self { mean, weight, uniform: low.repeats(&high) };
    }
}

/// Sorts centroids whose weights come to `total`, and joins neighbours as far as the scale function k2 allows.
///
/// That keeps a centroid's weight in proportion to q (1 - q), so the first and the last are never joined to another.
pub(super) fn compress(centroids: &mut Vec<Centroid>, total: u64, k: u16, downwards: bool) {
    centroids.sort_by(|a, b| a.mean.total_cmp(&b.mean));
    join_where(centroids, Centroid::repeats);
    if downwards {
        centroids.reverse();
    }
    let compression = 2.0 * f64::from(k);
    let slack = (4.0 * libm::log(total as f64 / compression) + 24.0) / compression;
    let limit = |below: u64| slack * below as f64 * (total - below) as f64 / total as f64;
    let mut below = 0;
    join_where(centroids, |kept, next| {
        let weight = kept.weight + next.weight;
        let fits = weight as f64 <= limit(below).min(limit(below + weight));
        if !fits {
            below += kept.weight;
        }
        fits
    });
    if downwards {
        centroids.reverse();
    }
}

fn join_where(centroids: &mut Vec<Centroid>, mut joins: impl FnMut(&Centroid, &Centroid) -> bool) {
    centroids.dedup_by(|next, kept| {
        let joined = joins(kept, next);
        if joined {
            kept.absorb(*next);
        }
        joined
    });
}

/// From `low` to `high`. In spite of rounding and overflow, it stays between them and never falls as `fraction` rises.
pub(super) fn interpolate(low: f64, high: f64, fraction: f64) -> f64 {
    let value = if (high - low).is_finite() {
        low + (high - low) * fraction
    } else {
        2.0 * (low / 2.0 + (high / 2.0 - low / 2.0) * fraction)
    };
    value.max(low).min(high)
}
