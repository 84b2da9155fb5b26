//! What a collection of [`Document`]s holds: figures for each path, and how its fields depend on each other.

mod benford;
mod column;
mod counted;
mod figures;
mod gather;
mod histogram;
mod label;
mod pairs;
mod profiler;
mod shred;
mod sketched;

use differential_dataflow::VecCollection;

pub use benford::Benford;
pub use figures::{Bounds, NumberProfile, PathProfile, TimeProfile};
pub use histogram::Histogram;
pub use pairs::{Association, Dependence, FieldPairs, Paired};
pub use profiler::Profiler;

use crate::dataflow::fold::{fingerprint, netted};
use crate::dataflow::shell::Shell;
use crate::document::{Document, Path};
use crate::sealed::Sealed;
use crate::{LogicalTime, Rejection, Watermark};
use profiler::Mode;

/// Profiles documents.
pub trait ProfileRows<'s, T: LogicalTime>: Sealed {
    /// One row for each path that has values, `$` and the paths of arrays and objects included.
    ///
    /// Where a path has two or more arrays, and all hold the same number of scalars from 2 to 6, each place has a row too,
    /// as `$.point[0]`.
    ///
    /// A change retracts and replaces the rows whose figures it alters. A diff of 2 is two documents. A null is counted,
    /// and is otherwise skipped. Documents are not kept, so an unmatched retraction is negative weight in the counts, and
    /// the other figures ignore a value while its count is negative.
    ///
    /// A count is kept for each path and distinct value, or [sketches](Profiler::approximate) for each path. A change
    /// costs O(log n) for each of the document's values, and a logical time O(log<sup>2</sup> n) for each path that it
    /// touches. One that alters the number of documents also alters `absent` at every path that they lack.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::document::Document;
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let documents = |texts: &[&str]| texts.iter().map(|text| text.parse().unwrap()).collect::<Vec<Document>>();
    ///     let orders = scope.new_collection_from(documents(&[r#"{"n":2}"#, r#"{"n":900}"#, r#"{"n":null}"#, "{}"])).1;
    ///     let mistakes = scope.new_collection_from(documents(&[r#"{"n":900}"#])).1;
    ///     let profiles = orders.concat(mistakes.negate()).profile(Profiler::exact()).results;
    ///     let figures = profiles.flat_map(|(path, it)| Some((path.to_string(), it.nulls, it.absent, it.numbers?.max)));
    ///     figures.assert_eq(scope.new_collection_from([("$.n".to_owned(), 1, 1, Number::from(2))]).1);
    /// });
    /// ```
    fn profile(self, profiler: Profiler) -> Profiled<'s, T>;

    /// As [`profile`](Self::profile), but each row is read and emitted only once, when `watermark` reaches the end of
    /// the input. That is several times quicker. Changes after the end are late.
    fn profile_final(self, profiler: Profiler, watermark: &Watermark<'s, T>) -> Profiled<'s, T>;

    /// One row ((x, y), how y depends on x) for each ordered pair of fields that some document has both of.
    ///
    /// A field is a key outside all arrays, in the documents where it holds a boolean, a number or a string. Only the
    /// [most common](FieldPairs::max_fields) are paired. A diff of 2 is two documents, and one whose count is negative
    /// is ignored.
    ///
    /// Every worker keeps the documents, and for its share of the pairs a count of each pair of values. A change costs
    /// O(log n) for each pair of its fields. A field that rises to be among the most common costs a pass over all the
    /// documents.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::document::Document;
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let place = |(city, land)| format!(r#"{{"city":"{city}","land":"{land}"}}"#).parse::<Document>().unwrap();
    ///     let places = scope.new_collection_from([("Ayr", "UK"), ("Ely", "UK"), ("Ely", "US")].map(place)).1;
    ///     let mistakes = scope.new_collection_from([("Ely", "US")].map(place)).1;
    ///     let pairs = places.concat(mistakes.negate()).field_pairs(FieldPairs::default()).results;
    ///     let expected = [("$.city", 0), ("$.land", 1)].map(|(x, bits)| (x.to_owned(), Number::from(bits)));
    ///     pairs.map(|((x, _), it)| (x.to_string(), it.conditional_entropy)).assert_eq(scope.new_collection_from(expected).1);
    /// });
    /// ```
    fn field_pairs(self, pairs: FieldPairs) -> Paired<'s, T>;

    /// As [`field_pairs`](Self::field_pairs), but each row is emitted only once, when `watermark` reaches the end of the
    /// input. Changes after that are late.
    fn field_pairs_final(self, pairs: FieldPairs, watermark: &Watermark<'s, T>) -> Paired<'s, T>;
}

/// The outputs of [`ProfileRows::profile`].
#[non_exhaustive]
pub struct Profiled<'s, T: LogicalTime> {
    /// Each path's figures.
    pub results: VecCollection<'s, T, (Path, PathProfile)>,
    /// The changes that came after the end, and the retractions that an append-only profile refused.
    pub rejected: VecCollection<'s, T, (Document, Rejection)>,
}

impl<'s, T: LogicalTime> ProfileRows<'s, T> for VecCollection<'s, T, Document> {
    fn profile(self, profiler: Profiler) -> Profiled<'s, T> {
        build(self, profiler, None)
    }

    fn profile_final(self, profiler: Profiler, watermark: &Watermark<'s, T>) -> Profiled<'s, T> {
        build(self, profiler, Some(watermark))
    }

    fn field_pairs(self, pairs: FieldPairs) -> Paired<'s, T> {
        pairs::build(self, pairs, None)
    }

    fn field_pairs_final(self, pairs: FieldPairs, watermark: &Watermark<'s, T>) -> Paired<'s, T> {
        pairs::build(self, pairs, Some(watermark))
    }
}

/// Documents are cut into columns where they are, and only the sorted columns travel to the worker that has their path.
fn build<'s, T: LogicalTime>(
    documents: VecCollection<'s, T, Document>,
    profiler: Profiler,
    until: Option<&Watermark<'s, T>>,
) -> Profiled<'s, T> {
    let is_live = until.is_none();
    let documents = if profiler.mode == Mode::AppendOnly { netted(documents, fingerprint) } else { documents };
    let shred = shred::Shred::new(profiler.mode, is_live, documents.scope().peers());
    let (parts, rejected) = Shell::new("ProfileShred", documents).watermark(until).in_place(shred);
    let gather = gather::Gather::new(profiler, is_live);
    let (results, _) = Shell::new("Profile", parts).watermark(until).routed(column::Part::route, gather);
    Profiled { results, rejected }
}
