//! How fields depend on each other: conditional entropy, and pointwise mutual information.

mod field;
mod joint;
mod kernel;

use differential_dataflow::{AsCollection, VecCollection};
use serde::{Deserialize, Serialize};
use timely::dataflow::operators::vec::Broadcast;

use crate::base::error::require;
use crate::dataflow::shell::{Shell, watched};
use crate::document::{Document, Path, Scalar};
use crate::{LogicalTime, Number, Rejection, Result, Watermark};

/// The settings of [`field_pairs`](super::ProfileRows::field_pairs).
#[derive(Clone, Debug)]
pub struct FieldPairs {
    max_fields: usize,
    top: usize,
}

/// 32 fields, which make 496 pairs, and 5 associations for each.
impl Default for FieldPairs {
    fn default() -> Self {
        Self { max_fields: 32, top: 5 }
    }
}

impl FieldPairs {
    /// Pairs only so many fields, from 2 to 256: those that the most documents have, and among equals the first paths.
    pub fn max_fields(self, fields: usize) -> Result<Self> {
        require((2..=256).contains(&fields), "the number of fields", fields, "from 2 to 256")?;
        Ok(Self { max_fields: fields, ..self })
    }

    /// How many [`Association`]s to report for each pair. There are never more than 1,000.
    pub fn top(self, associations: usize) -> Self {
        Self { top: associations, ..self }
    }
}

/// The outputs of [`field_pairs`](super::ProfileRows::field_pairs).
#[non_exhaustive]
pub struct Paired<'s, T: LogicalTime> {
    /// For each (x, y), how y depends on x.
    pub results: VecCollection<'s, T, ((Path, Path), Dependence)>,
    /// While some fields are too rare to be paired, one row: how many.
    pub left_out: VecCollection<'s, T, usize>,
    /// The changes that came after the end.
    pub rejected: VecCollection<'s, T, (Document, Rejection)>,
}

/// How a field y depends on a field x, in the documents that have both.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dependence {
    /// How many documents have both.
    pub count: i64,
    /// How many different values x has in them. As it nears `count`, x tells any field.
    pub distinct_x: i64,
    /// H(Y), in bits.
    pub entropy_y: Number,
    /// H(Y|X): the bits of y that x leaves open. It is exactly 0 if x determines y.
    pub conditional_entropy: Number,
    /// The pairs of values by falling PMI, then by falling count, then by rising values. Rare pairs have a high PMI by
    /// chance, so these occur at least twice and in at least one of a thousand documents.
    pub associations: Vec<Association>,
}

/// A value of x and a value of y that occur together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Association {
    /// The value of x.
    pub x: Scalar,
    /// The value of y.
    pub y: Scalar,
    /// How many documents have both.
    pub count: i64,
    /// Their pointwise mutual information: log2 of that count over what chance would give.
    pub pmi: Number,
}

pub(super) fn build<'s, T: LogicalTime>(
    documents: VecCollection<'s, T, Document>,
    settings: FieldPairs,
    until: Option<&Watermark<'s, T>>,
) -> Paired<'s, T> {
    let scope = documents.scope();
    let kernel = kernel::Pairs::new(settings, until.is_none(), scope.index(), scope.peers());
    let shell = Shell::new("FieldPairs", documents.inner.broadcast().as_collection());
    let (results, asides) = shell.watermark(until).in_place(kernel);
    let (gate, rejected) = watched("FieldPairs", asides.clone().flat_map(|aside| aside.err()));
    Paired { results: gate.guard(results), left_out: asides.flat_map(|aside| aside.ok()), rejected }
}
