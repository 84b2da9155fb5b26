//! Names for a document's structure and for its content.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Detail, for_each_place, merkle};
use crate::document::Node;

/// 256 bits of BLAKE3, which print as hexadecimal digits. They are the same on every machine and in every release.
///
/// From the coarsest to the finest, there are fingerprints of the [`paths`](Self::paths), of the
/// [`typed_paths`](Self::typed_paths), of the [canonical text](super::Canon::fingerprint) and of the
/// [tree](Self::merkle). Each costs O(n log n) at most, for a document of n bytes.
///
/// ```
/// use recant_operators::canon::Fingerprint;
/// use recant_operators::document::Document;
///
/// let (a, b): (Document, Document) = (r#"{"tags": [1, 2]}"#.parse()?, r#"{"tags": ["x"]}"#.parse()?);
/// assert_eq!(Fingerprint::paths(a.root()), Fingerprint::paths(b.root()));
/// assert_ne!(Fingerprint::typed_paths(a.root()), Fingerprint::typed_paths(b.root()));
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub(crate) fn new(hash: blake3::Hash) -> Self {
        Self(hash.into())
    }

    /// Of the set of the wildcard paths of all the values. A field that is null has a path, and an absent one has none.
    pub fn paths(node: Node) -> Self {
        Self::of_places(node, Detail::Path)
    }

    /// Of the set of those paths, each with each type that it holds.
    pub fn typed_paths(node: Node) -> Self {
        Self::of_places(node, Detail::TypedPath)
    }

    /// The root of a Merkle tree: equal just for equal values, wherever they stand, with integers of any size exact.
    pub fn merkle(node: Node) -> Self {
        Self::new(merkle(node, (), |(), _| (), &mut |(), _, _, _| {}).0)
    }

    /// Visits each array and object that is not empty, children first, with its [`merkle`](Self::merkle) hash. All of
    /// them together cost what the root's does.
    pub fn for_each_subtree<'a>(node: Node<'a>, mut visit: impl FnMut(Node<'a>, Self)) {
        merkle(node, (), |(), _| (), &mut |(), subtree, hash, _| visit(subtree, Self::new(hash)));
    }

    /// The 32 bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    fn of_places(node: Node, detail: Detail) -> Self {
        let mut places: Vec<[u8; 32]> = Vec::new();
        for_each_place(node, detail, |place| places.push(place.into()));
        places.sort_unstable();
        places.dedup();
        Self::new(blake3::hash(places.as_flattened()))
    }
}

/// A precision, as in `{:.12}`, keeps only so many digits.
impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&blake3::Hash::from_bytes(self.0).to_hex())
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
