//! Pairs and clusters of near-duplicates, as operators.

use std::hash::Hash;

use differential_dataflow::{ExchangeData, VecCollection};

use super::buckets::{Banded, Forest, Pairs, meet};
use super::components::components;
use super::labels::with_least_label;
use super::presence::presence;
use super::{Features, Similarity};
use crate::sealed::Sealed;
use crate::{LogicalTime, Number};

/// Finds near-duplicates among rows of the form (id, [`Features`]).
///
/// Two rows are near-duplicates if they share a band and their exact Jaccard similarity reaches the threshold, as
/// [`Similarity`] says. That depends on the two sets alone, so the output is what a fresh run would give. Equal sets are
/// always found. Two copies of one row are near-duplicates too, and ids need not be unique, but each output is a set. A
/// row whose net count is negative is held, and ignored until inserts cancel it.
///
/// Each set is kept, with an entry in each band. A change costs its signature, and in each band a comparison with the
/// sets there that have one of its rarest features.
///
/// ```
/// use recant_operators::differential_dataflow::input::Input;
/// use recant_operators::prelude::*;
/// use recant_operators::similar::{Features, Similarity};
///
/// recant_operators::timely::example(|scope| {
///     let set = |(id, first): (char, u32)| (id, (first..first + 10).collect::<Features>());
///     let sets = |sets: Vec<(char, u32)>| scope.new_collection_from(sets).1.map(set);
///     let (all, middle) = (sets(vec![('a', 0), ('b', 1), ('c', 2), ('d', 2)]), sets(vec![('b', 1)]));
///
///     let expected = scope.new_collection_from([('a', 'a'), ('b', 'a'), ('c', 'a'), ('d', 'a')]).1;
///     all.clone().clusters(Similarity::default()).assert_eq(expected);
///     let expected = scope.new_collection_from([('c', 'c'), ('d', 'c')]).1;
///     all.concat(middle.negate()).clusters(Similarity::default()).assert_eq(expected);
/// });
/// ```
pub trait SimilarRows<'s, T: LogicalTime, I: 'static>: Sealed + Sized {
    /// (id, cluster) for each row that has a near-duplicate. A cluster is all that a chain of near-duplicates connects,
    /// and is named by its least id. It splits when a row that held it together is retracted.
    ///
    /// Pairs are never listed, so n rows that are all alike cost O(n log n). A retraction that may split a cluster
    /// compares that cluster's sets again, in the bands where the row was. The first worker keeps the links between
    /// the sets, of which there are about as many as sets.
    fn clusters(self, similarity: Similarity) -> VecCollection<'s, T, (I, I)>;

    /// (a, b, similarity) for each two near-duplicates, with a ≤ b. A row with copies is a pair with itself.
    ///
    /// The pairs are kept too, and n rows that are all alike have n(n - 1) / 2.
    fn similar_pairs(self, similarity: Similarity) -> VecCollection<'s, T, (I, I, Number)> {
        self.similar_pairs_up_to(similarity, u64::MAX).pairs
    }

    /// As [`similar_pairs`](Self::similar_pairs), but it gives up once rows that share a band have more than `most` pairs
    /// among them, instead of running out of memory.
    fn similar_pairs_up_to(self, similarity: Similarity, most: u64) -> SimilarPairs<'s, T, I>;
}

/// The outputs of [`SimilarRows::similar_pairs_up_to`].
#[non_exhaustive]
pub struct SimilarPairs<'s, T: LogicalTime, I: 'static> {
    /// The lesser id, the greater, and their similarity.
    pub pairs: VecCollection<'s, T, (I, I, Number)>,
    /// The ids of some rows that went past the limit. From the logical time of the first, `pairs` means nothing.
    pub overflows: VecCollection<'s, T, I>,
}

impl<'s, T, I> SimilarRows<'s, T, I> for VecCollection<'s, T, (I, Features)>
where
    T: LogicalTime,
    I: ExchangeData + Hash + Sync,
{
    fn clusters(self, similarity: Similarity) -> VecCollection<'s, T, (I, I)> {
        clusters(self, similarity.threshold(), move |features| similarity.band_hashes(features))
    }

    fn similar_pairs_up_to(self, similarity: Similarity, most: u64) -> SimilarPairs<'s, T, I> {
        let (rows, copied) = presence(self);
        let banded = rows.map(move |(id, features)| {
            let hashes = similarity.band_hashes(&features);
            Banded::new(id, features, hashes)
        });
        let (pairs, overflows) = meet::<_, Pairs<I>>(banded, similarity.threshold(), most);
        SimilarPairs { pairs: presence(pairs.concat(copied.map(|(id, _)| (id.clone(), id, 1.into())))).0, overflows }
    }
}

/// Clusters under any banding.
pub(super) fn clusters<'s, T: LogicalTime, I: ExchangeData + Hash>(
    rows: VecCollection<'s, T, (I, Features)>,
    threshold: f64,
    band_hashes: impl Fn(&Features) -> Box<[u64]> + 'static,
) -> VecCollection<'s, T, (I, I)> {
    // Equal sets become one before anything is compared.
    let (rows, copied) = presence(rows);
    let (sets, shared) = presence(rows.clone().concat(copied).map(|(_, features)| features));
    let banded = sets.map(move |features| {
        let hashes = band_hashes(&features);
        Banded::new((), features, hashes)
    });
    let (links, _) = meet::<_, Forest>(banded, threshold, u64::MAX);
    let roots = components(links.concat(shared.map(|features| (features.digest(), features.digest()))));
    let members =
        with_least_label(rows.map(|(id, features)| (features.digest(), id)), roots).map(|(id, root)| (root, id));
    presence(with_least_label(members.clone(), members)).0
}
