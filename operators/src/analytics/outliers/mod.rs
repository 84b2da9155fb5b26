//! Values that lie far from the median of their key, by the modified z-score.

mod baseline;
mod kernel;
mod scale;
mod score;

use std::hash::Hash;

use differential_dataflow::lattice::Lattice;
use differential_dataflow::{ExchangeData, VecCollection};

pub use baseline::{Baseline, BaselineRows, Score};
pub use score::{ModifiedZ, Outlier, Scores, Unscored};

use crate::dataflow::shell::{Shell, by_key};
use crate::sealed::Sealed;
use crate::{JoinRows, LogicalTime, Number, Numeric};

/// Finds outliers among rows of the form (key, value).
pub trait OutlierRows<'s, T: LogicalTime, K: 'static, V: 'static>: Sealed {
    /// One row (key, outlier) for each distinct value that `rule` flags, with its count.
    ///
    /// A change that moves a key's median or spread retracts its outliers and inserts those that there are now, so a value
    /// can become an outlier, or stop being one, through other rows alone. Nulls are skipped, and a value whose net
    /// count is negative is held and ignored. A count is kept for each distinct value. A change costs O(log n), each
    /// key that a logical time touches O(log<sup>2</sup> n), and each output that changes O(log n). A key
    /// whose MAD is 0 at a new median is read once in full.
    ///
    /// If only the final result is wanted, or the outliers within each window, use `rule` as an aggregate.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::outliers::{ModifiedZ, OutlierRows};
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let rows = |values: Vec<i32>| scope.new_collection_from(values).1.map(|value| ('a', value));
    ///     let corrected = rows(vec![9, 10, 11, 12, 50, 60, 70]).concat(rows(vec![60, 70]).negate());
    ///     let found = corrected.outliers(ModifiedZ::default()).results;
    ///     found.flat_map(|(key, outlier)| Some((key, outlier.value.to_i64()? as i32))).assert_eq(rows(vec![50]));
    /// });
    /// ```
    fn outliers(self, rule: ModifiedZ) -> Outliers<'s, T, K, Outlier>
    where
        V: Numeric;

    /// The rows themselves whose `value` is an [outlier](Self::outliers), each as (key, (row, z)).
    ///
    /// Every row is kept, as in a [join](JoinRows). A window's results are rows like any others:
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// let spec = Tumbling::new(10)?;
    /// recant_operators::timely::example(move |scope| {
    ///     let sales = scope.new_collection_from([(0, 5), (10, 6), (20, 7), (30, 4), (31, 40), (40, 6), (41, 90)]).1;
    ///     let refunds = scope.new_collection_from([(41, 90)]).1.negate();
    ///     let totals = sales.concat(refunds).map(|sale| ('a', sale)).window(spec, Sum).results;
    ///     let odd = totals.outlying_rows(ModifiedZ::default(), |&(_, total)| total).results;
    ///     odd.map(|(_, ((window, _total), _z))| window.start).assert_eq(scope.new_collection_from([30]).1);
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    fn outlying_rows<N: Numeric>(
        self,
        rule: ModifiedZ,
        value: impl Fn(&V) -> N + 'static,
    ) -> Outliers<'s, T, K, (V, Number)>
    where
        T: Lattice,
        V: ExchangeData + Hash;
}

/// The outputs of [`OutlierRows`].
#[non_exhaustive]
pub struct Outliers<'s, T: LogicalTime, K: 'static, O: 'static> {
    /// The outliers as they stand.
    pub results: VecCollection<'s, T, (K, O)>,
    /// For each key, the values that have no z-score, and so could not be judged.
    pub unscored: VecCollection<'s, T, (K, Unscored)>,
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash, V: Clone + 'static> OutlierRows<'s, T, K, V>
    for VecCollection<'s, T, (K, V)>
{
    fn outliers(self, rule: ModifiedZ) -> Outliers<'s, T, K, Outlier>
    where
        V: Numeric,
    {
        let numbers = self.flat_map(|(key, value)| Some((key, value.number()?)));
        let (results, unscored) = Shell::new("Outliers", numbers).routed(by_key, kernel::Judge::new(rule));
        Outliers { results, unscored }
    }

    fn outlying_rows<N: Numeric>(
        self,
        rule: ModifiedZ,
        value: impl Fn(&V) -> N + 'static,
    ) -> Outliers<'s, T, K, (V, Number)>
    where
        T: Lattice,
        V: ExchangeData + Hash,
    {
        let rows = self.flat_map(move |(key, row)| Some(((key, value(&row).number()?), row)));
        let Outliers { results, unscored } = rows.clone().map(|(number, _)| number).outliers(rule);
        let scores = results.map(|(key, outlier)| ((key, outlier.value), outlier.z));
        Outliers { results: rows.inner_join(scores).map(|((key, _), scored)| (key, scored)), unscored }
    }
}
