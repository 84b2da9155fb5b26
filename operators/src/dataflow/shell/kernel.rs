//! The part of an operator that is particular to it. A kernel knows nothing of timely.

use crate::Rejection;

/// A state machine that takes one logical time after another: any number of calls to `absorb`, then one to `commit`.
///
/// A [`Shell`](super::Shell) runs it on each worker. It is exact if what it has emitted depends only on the net counts of
/// what it has absorbed.
///
/// ```
/// use recant_operators::differential_dataflow::{Hashable, input::Input};
/// use recant_operators::kernel::{Kernel, Shell, Sink};
/// use recant_operators::NetCounts;
///
/// /// The words that occur more than once.
/// #[derive(Default)]
/// struct Repeated {
///     counts: NetCounts<char>,
///     changes: NetCounts<char>,
/// }
///
/// impl Kernel for Repeated {
///     type In = char;
///     type Out = char;
///     type Side = ();
///
///     fn absorb(&mut self, changes: impl Iterator<Item = (char, isize)>) {
///         self.changes.extend(changes);
///     }
///
///     fn commit(&mut self, _watermark: i64, out: &mut impl Sink<char>, _: &mut impl Sink<()>) {
///         for (&word, diff) in std::mem::take(&mut self.changes).iter() {
///             let (old, new) = self.counts.update(word, diff);
///             if (old > 1) != (new > 1) {
///                 out.emit(word, if new > 1 { 1 } else { -1 });
///             }
///         }
///     }
/// }
///
/// recant_operators::timely::example(|scope| {
///     let words = scope.new_collection_from("abab".chars()).1.concat(scope.new_collection_from(['b']).1.negate());
///     let (repeated, _) = Shell::new("Repeated", words).routed(|word| word.hashed(), Repeated::default());
///     repeated.assert_eq(scope.new_collection_from(['a']).1);
/// });
/// ```
pub trait Kernel: 'static {
    /// The rows that it takes.
    type In: 'static;
    /// The rows that it gives.
    type Out: 'static;
    /// A second output, such as rejected rows.
    type Side: 'static;

    /// Takes some of this time's changes, which come unconsolidated and in no particular order.
    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>);

    /// Emits a part of this time's output early, and says whether another part is ready. It is called once the time is
    /// complete, and the operators downstream run between the calls, while the part is still in the cache.
    fn emit_part(&mut self, _out: &mut impl Sink<Self::Out>) -> bool {
        false
    }

    /// Ends this time, with the watermark as it stands after it, and emits what changed. It is called only for times
    /// at which this worker has changes or the watermark moves. Without a watermark, that is `i64::MIN`.
    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, side: &mut impl Sink<Self::Side>);

    /// Why a row of the second output was rejected, if it was. That is an error when nothing reads that output.
    fn rejection(_side: &Self::Side) -> Option<Rejection> {
        None
    }

    /// The earliest event time in any output that it may yet change, for [`Shell::holding`](super::Shell::holding).
    fn earliest(&self) -> Option<i64> {
        None
    }

    /// About how many bytes are kept from one time to the next.
    fn bytes(&self) -> usize {
        0
    }
}

/// Where a kernel's changes go.
pub trait Sink<D> {
    /// Inserts `data` `diff` times, or retracts it if `diff` is negative.
    fn emit(&mut self, data: D, diff: isize);

    /// Does [`emit`](Self::emit) for each.
    fn emit_all(&mut self, changes: impl IntoIterator<Item = (D, isize)>) {
        changes.into_iter().for_each(|(data, diff)| self.emit(data, diff));
    }
}

impl<D> Sink<D> for Vec<(D, isize)> {
    fn emit(&mut self, data: D, diff: isize) {
        self.push((data, diff));
    }
}
