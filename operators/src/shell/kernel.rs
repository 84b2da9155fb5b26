//! The part of an operator that is particular to it. A kernel knows nothing of timely.

/// A state machine that takes one logical time after another: any number of calls to `absorb`, then one to `commit`.
pub(crate) trait Kernel: 'static {
    type In: 'static;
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

    /// Ends this time, with the watermark as it stands after it, and emits what changed.
    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, side: &mut impl Sink<Self::Side>);

    /// About how many bytes are kept from one time to the next.
    fn bytes(&self) -> usize {
        0
    }
}

/// Where a kernel's changes go.
pub(crate) trait Sink<D> {
    fn emit(&mut self, data: D, diff: isize);

    fn emit_all(&mut self, changes: impl IntoIterator<Item = (D, isize)>) {
        changes.into_iter().for_each(|(data, diff)| self.emit(data, diff));
    }
}

impl<D> Sink<D> for Vec<(D, isize)> {
    fn emit(&mut self, data: D, diff: isize) {
        self.push((data, diff));
    }
}
