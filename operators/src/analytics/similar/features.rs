//! The sets that are compared.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Item;
use crate::canon::{Detail, for_each_place};
use crate::document::Node;
use crate::sketch::{MinHash, SimHash, feature_hash, first_word};

/// 128 bits of BLAKE3 that stand for a whole set.
pub(super) type Digest = [u64; 2];

/// A set of features, each kept as 64 bits of its BLAKE3. Cloning one costs O(1).
///
/// Make one from a document, or collect any [`Item`]s, such as the words of a text.
///
/// ```
/// use recant_operators::document::Document;
/// use recant_operators::similar::Features;
///
/// let (a, b): (Document, Document) = (r#"{"tags": [1, 2, 3]}"#.parse()?, r#"{"tags": [4, 3, 2]}"#.parse()?);
/// assert_eq!(Features::values(a.root()).jaccard(&Features::values(b.root())), 0.5);
/// assert_eq!(Features::paths(a.root()), Features::paths(b.root()));
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Features {
    digest: Digest,
    /// Rising.
    hashes: Arc<[u64]>,
}

impl Features {
    /// The pairs of a wildcard path and a [leaf](Node::is_leaf) at it. The order of an array does not matter.
    pub fn values(node: Node) -> Self {
        Self::of_places(node, Detail::LeafValue)
    }

    /// The wildcard paths of the leaves.
    pub fn paths(node: Node) -> Self {
        Self::of_places(node, Detail::LeafPath)
    }

    /// How many features there are.
    pub fn len(&self) -> usize {
        self.hashes.len()
    }

    /// Whether there are none. A document has at least one.
    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    /// The share of the features in either set that are in both, rounded once. It is 1 for two empty sets.
    pub fn jaccard(&self, other: &Self) -> f64 {
        self.jaccard_from(other, 0.0).unwrap_or(0.0)
    }

    /// The set's MinHash signature.
    pub fn min_hash(&self) -> MinHash {
        MinHash::of_hashes(&self.hashes)
    }

    /// The set's SimHash.
    pub fn sim_hash(&self) -> SimHash {
        let mut sketch = SimHash::default();
        self.hashes.iter().for_each(|&hash| sketch.update_hashed(hash, 1));
        sketch
    }

    /// The similarity, if it reaches `threshold`. It stops as soon as too many features are in one set only.
    pub(super) fn jaccard_from(&self, other: &Self, threshold: f64) -> Option<f64> {
        if self.digest == other.digest {
            return Some(1.0);
        }
        let (ours, theirs) = (&*self.hashes, &*other.hashes);
        let total = ours.len() + theirs.len();
        let most_unshared = (total as f64 * (1.0 - threshold) / (1.0 + threshold)) as usize + 1;
        let (mut i, mut j, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (ours.get(i), theirs.get(j)) {
            // Random hashes would defeat the prediction of branches.
            i += usize::from(a <= b);
            j += usize::from(a >= b);
            shared += usize::from(a == b);
            if i + j - 2 * shared > most_unshared {
                return None;
            }
        }
        Some(shared as f64 / (total - shared) as f64).filter(|&similarity| similarity >= threshold)
    }

    pub(super) fn digest(&self) -> Digest {
        self.digest
    }

    pub(super) fn hashes(&self) -> &[u64] {
        &self.hashes
    }

    fn of_places(node: Node, detail: Detail) -> Self {
        let mut hashes = Vec::with_capacity(32);
        for_each_place(node, detail, |place| hashes.push(first_word(&place)));
        Self::of_hashes(hashes)
    }

    fn of_hashes(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        let bytes: Vec<_> = hashes.iter().map(|hash| hash.to_le_bytes()).collect();
        let digest = blake3::hash(bytes.as_flattened());
        Self {
            digest: [0, 1].map(|word| u64::from_le_bytes(digest.as_bytes().as_chunks().0[word])),
            hashes: hashes.into(),
        }
    }
}

impl<I: Item> FromIterator<I> for Features {
    fn from_iter<T: IntoIterator<Item = I>>(items: T) -> Self {
        Self::of_hashes(items.into_iter().map(|item| feature_hash(&item)).collect())
    }
}

impl Hash for Features {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest[0]);
    }
}
