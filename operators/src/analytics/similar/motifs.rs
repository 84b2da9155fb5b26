//! The subtrees that documents repeat, exactly or nearly.

use std::fmt::Write;

use differential_dataflow::VecCollection;
use serde::{Deserialize, Serialize};

use super::labels::with_least_label;
use super::operators::clusters;
use super::presence::presence;
use super::{Features, Similarity};
use crate::aggregate::{Aggregate, Context, Count};
use crate::canon::{Fingerprint, merkle};
use crate::document::{Document, JsonType, Node, Path};
use crate::exact::ValueCounts;
use crate::sealed::Sealed;
use crate::{GroupRows, LogicalTime};

const PREVIEW_BYTES: usize = 100;
/// Replacing one feature in 50 moves a SimHash by more than 3 bits half of the time, so it is for large shapes only.
const LEAST_FIELDS_FOR_SIM_HASH: usize = 256;
/// The two ranges overlap, so that no near shapes fall on either side of a line.
const MOST_FIELDS_FOR_MIN_HASH: usize = 512;

/// An array or an object that occurs more than once, with the same content.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RepeatedSubtree {
    /// Its [Merkle hash](Fingerprint::merkle).
    pub hash: Fingerprint,
    /// How often it occurs, in all documents and at all paths.
    pub count: i64,
    /// The least of those paths.
    pub path: Path,
    /// How many values it holds, itself included.
    pub values: u64,
    /// Its JSON, cut short with `…` past 100 bytes.
    pub preview: String,
}

/// The keys and types of some objects, which others have nearly but not quite.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NearMotif {
    /// The same for all the shapes that a chain of near ones connects: the least of their Merkle hashes.
    pub family: Fingerprint,
    /// An object with each key and the name of its type, as `{"id":"number"}`.
    pub shape: Document,
    /// How many objects have just this shape.
    pub count: i64,
    /// The least of their paths.
    pub path: Path,
}

/// Finds motifs in a collection of [`Document`]s. The document itself is a subtree too, and `[]` and `{}` are none.
///
/// A diff of 2 is two documents, and one whose net count is negative has negative weight. One count is kept for each
/// distinct subtree or shape at each path. A change costs its document's size and the text of its subtrees' paths, which
/// [`Document::check_paths`] bounds.
///
/// ```
/// use recant_operators::differential_dataflow::input::Input;
/// use recant_operators::document::Document;
/// use recant_operators::prelude::*;
///
/// recant_operators::timely::example(|scope| {
///     let documents = |texts: Vec<&'static str>| {
///         scope.new_collection_from(texts).1.map(|text| text.parse::<Document>().unwrap())
///     };
///     let orders = documents(vec![r#"{"from": [1, 2], "to": [1, 2]}"#, r#"{"to": [1, 2]}"#]);
///     let cancelled = documents(vec![r#"{"to": [1, 2]}"#]).negate();
///     let found = orders.concat(cancelled).repeated_subtrees().map(|it| format!("{} x {}", it.preview, it.count));
///     found.assert_eq(scope.new_collection_from(["[1,2] x 2".to_owned()]).1);
/// });
/// ```
pub trait MotifRows<'s, T: LogicalTime>: Sealed {
    /// One row for each subtree that occurs at least twice.
    fn repeated_subtrees(self) -> VecCollection<'s, T, RepeatedSubtree>;

    /// One row for each shape of object whose (key, type) pairs are within `similarity` of another shape's.
    ///
    /// Candidates among shapes of 256 fields or more share a quarter of their SimHash, as all within 3 bits do. That would
    /// miss most small shapes, so up to 512 fields MinHash proposes them. Either way the exact Jaccard similarity
    /// decides. A new shape costs what a row does in [`clusters`](super::SimilarRows::clusters).
    fn near_motifs(self, similarity: Similarity) -> VecCollection<'s, T, NearMotif>;
}

impl<'s, T: LogicalTime> MotifRows<'s, T> for VecCollection<'s, T, Document> {
    fn repeated_subtrees(self) -> VecCollection<'s, T, RepeatedSubtree> {
        self.flat_map(subtrees).group((Count, LeastPath)).results.flat_map(
            |((hash, values, preview), (count, path))| {
                path.filter(|_| count > 1).map(|path| RepeatedSubtree { hash, count, path, values, preview })
            },
        )
    }

    fn near_motifs(self, similarity: Similarity) -> VecCollection<'s, T, NearMotif> {
        let counted = self.flat_map(shapes).group((Count, LeastPath)).results.flat_map(|(shape, (count, path))| {
            let shape: Document = shape.parse().ok()?;
            Some((Fingerprint::merkle(shape.root()), (shape, (count, path?))))
        });
        let (shapes, _) = presence(counted.clone().map(|(hash, (shape, _))| (hash, shape)));
        let sets = shapes.map(|(hash, shape)| (hash, Features::values(shape.root())));
        let families = clusters(sets, similarity.threshold(), move |features| band_hashes(features, similarity));
        let motifs = with_least_label(counted, families);
        presence(motifs.map(|((shape, (count, path)), family)| NearMotif { family, shape, count, path })).0
    }
}

/// The bands of MinHash and then the quarters of SimHash. In those that are not for its size, a set meets no other.
fn band_hashes(features: &Features, similarity: Similarity) -> Box<[u64]> {
    let alone = |bands| vec![features.digest()[0]; bands];
    let mut hashes = match features.len() {
        ..=MOST_FIELDS_FOR_MIN_HASH => similarity.band_hashes(features).into_vec(),
        _ => alone(similarity.bands()),
    };
    if features.len() >= LEAST_FIELDS_FOR_SIM_HASH {
        let bits = features.sim_hash().fingerprint();
        hashes.extend([0, 16, 32, 48].map(|quarter| bits >> quarter << 48));
    }
    hashes.into()
}

/// Each subtree's hash, size and preview, with its path.
fn subtrees(document: Document) -> Vec<((Fingerprint, u64, String), Path)> {
    let mut subtrees = Vec::new();
    merkle(document.root(), Path::root(), Path::child, &mut |path, node, hash, values| {
        subtrees.push(((Fingerprint::new(hash), values, preview(node)), path));
    });
    subtrees
}

fn preview(node: Node) -> String {
    /// Fails when it is full, which stops the printing.
    struct Short(String);

    impl Write for Short {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            let fits = text.floor_char_boundary(PREVIEW_BYTES - self.0.len());
            self.0.push_str(&text[..fits]);
            if fits == text.len() { Ok(()) } else { Err(std::fmt::Error) }
        }
    }

    let mut short = Short(String::new());
    if write!(short, "{node}").is_ok() { short.0 } else { short.0 + "…" }
}

/// Each object's shape as JSON, with its path.
fn shapes(document: Document) -> Vec<(String, Path)> {
    let mut shapes = Vec::new();
    let mut visit = |path: Path, node: Node| {
        if node.json_type() == JsonType::Object {
            let field =
                |(key, value): (&str, Node)| format!("{}:\"{}\"", serde_json::Value::from(key), value.json_type());
            shapes.push((format!("{{{}}}", node.fields().map(field).collect::<Vec<_>>().join(",")), path.clone()));
        }
        path
    };
    if !document.root().is_leaf() {
        let root = visit(Path::root(), document.root());
        document.root().walk(&root, &mut |parent, step, node| match node.is_leaf() {
            true => parent.clone(),
            false => visit(parent.child(step), node),
        });
    }
    shapes
}

#[derive(Clone)]
struct LeastPath;

impl Aggregate<Path> for LeastPath {
    type State = ValueCounts<Path>;
    type Output = Option<Path>;

    fn make(&self) -> Self::State {
        ValueCounts::default()
    }

    fn update(&self, state: &mut Self::State, path: &Path, diff: isize) {
        state.update(path.clone(), diff);
    }

    fn merge(&self, state: &mut Self::State, other: &Self::State) {
        state.merge(other);
    }

    fn is_zero(&self, state: &Self::State) -> bool {
        state.is_zero()
    }

    fn read(&self, state: &Self::State, _: &Context) -> Self::Output {
        state.nth(0).cloned()
    }

    fn heap_bytes(&self, state: &Self::State) -> usize {
        state.heap_bytes()
    }
}
