//! Short descriptions of a group's items, by which groups can be compared.

use super::sketch_state;
use crate::Categorical;
use crate::aggregate::{Aggregate, Context, Summary};
use crate::sketch::{MinHash, SimHash, Sketch, feature_hash};

/// The [`MinHash`] of the distinct items. Nulls are left out.
///
/// ```
/// use recant_operators::aggregate::{Aggregate, MinHashSignature, Rebuilt};
///
/// let signature = Rebuilt(MinHashSignature::default()).of(|user: &u64| *user);
/// let (mut monday, mut tuesday) = (signature.make(), signature.make());
/// [(7, 1), (8, 1), (8, -1)].iter().for_each(|(user, diff)| signature.update(&mut monday, user, *diff));
/// signature.update(&mut tuesday, &7, 3);
/// let [monday, tuesday] = [monday, tuesday].map(|state| signature.read(&state, &Default::default()));
/// assert_eq!(monday.similarity(&tuesday), 1.0);
/// ```
#[derive(Clone, Debug, Default)]
pub struct MinHashSignature {
    empty: MinHash,
}

impl<V: Categorical> Summary<V> for MinHashSignature {
    /// The item's hash, which saves copying the item.
    type Item = u64;
    type Output = MinHash;
    const ORDER_MATTERS: bool = false;
    sketch_state!(MinHash);

    fn item(&self, value: &V) -> Option<u64> {
        value.item().map(feature_hash)
    }

    fn insert(&self, state: &mut MinHash, hash: &u64, _: u64) {
        state.update_hashed(*hash);
    }

    fn read(&self, state: &MinHash, _: &Context) -> MinHash {
        state.clone()
    }
}

/// The 64 bits of the items' [`SimHash`], in which each copy has a vote. Nulls are left out.
///
/// ```
/// use recant_operators::aggregate::{Aggregate, SimHashFingerprint};
///
/// let fingerprint = SimHashFingerprint::default().of(|word: &u64| *word);
/// let mut state = fingerprint.make();
/// fingerprint.update(&mut state, &7, 1);
/// assert_ne!(fingerprint.read(&state, &Default::default()), 0);
/// fingerprint.update(&mut state, &7, -1);
/// assert_eq!(fingerprint.read(&state, &Default::default()), 0);
/// ```
#[derive(Clone, Debug, Default)]
pub struct SimHashFingerprint {
    empty: SimHash,
}

impl<V: Categorical> Aggregate<V> for SimHashFingerprint {
    type Output = u64;
    sketch_state!(SimHash);

    fn update(&self, state: &mut SimHash, value: &V, diff: isize) {
        if let Some(item) = value.item() {
            state.update(item, diff);
        }
    }

    fn is_zero(&self, state: &SimHash) -> bool {
        state.is_zero()
    }

    fn read(&self, state: &SimHash, _: &Context) -> u64 {
        state.fingerprint()
    }
}
