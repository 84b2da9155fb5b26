//! A function of all of a window's rows: an aggregate that keeps them, and a step that unpacks what it returns.

use std::hash::Hash;
use std::rc::Rc;

use differential_dataflow::consolidation::consolidate;
use differential_dataflow::{Data, ExchangeData, VecCollection};

use super::spec::{Build, Reads};
use super::{WindowSpec, Windowed};
use crate::aggregate::{Aggregate, Context, Unmerge};
use crate::dataflow::shell::{Kernel, Shell, Sink, watched};
use crate::exact::ValueCounts;
use crate::{LogicalTime, Watermark, Window};

pub(super) fn build<'s, T, K, V, S, I>(
    rows: VecCollection<'s, T, (K, (i64, V))>,
    spec: S,
    function: impl Fn(&K, Window, &[(i64, &V, isize)]) -> I + 'static,
    watermark: Option<&Watermark<'s, T>>,
    reads: Reads,
) -> Windowed<'s, T, K, V, I::Item>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    V: ExchangeData,
    S: WindowSpec<V>,
    I: IntoIterator<Item: Data>,
{
    // An aggregate sees only values, so each value takes its key and event time along.
    let rows = rows.map(|(key, (time, value))| (key.clone(), (time, (key, time, value))));
    let aggregate = Apply(Rc::new(move |key, window, rows| function(key, window, rows).into_iter().collect()));
    let packed = S::For::<(K, i64, V)>::from(spec).build(rows, aggregate, watermark, reads);
    let unpack = |results| Shell::new("WindowUnpack", results).in_place(Unpack(Vec::new())).0;
    let rejected = packed.rejected.map(|((key, (time, (.., value))), why)| ((key, (time, value)), why));
    let (gate, rejected) = watched("Window", rejected);
    let [results, closed] = [packed.results, packed.closed].map(|packed| gate.guard(unpack(packed)));
    Windowed { results, closed, rejected, watermark: packed.watermark }
}

type Function<K, V, O> = dyn Fn(&K, Window, &[(i64, &V, isize)]) -> Vec<O>;

/// Calling the function in `read` means that an old result is retracted from memory, not computed again.
#[derive(Clone)]
struct Apply<K, V, O>(Rc<Function<K, V, O>>);

impl<K: ExchangeData, V: ExchangeData, O: Data> Aggregate<(K, i64, V)> for Apply<K, V, O> {
    type State = (Option<K>, ValueCounts<(i64, V)>);
    type Output = Vec<O>;

    fn make(&self) -> Self::State {
        (None, ValueCounts::default())
    }

    fn update(&self, state: &mut Self::State, (key, time, value): &(K, i64, V), diff: isize) {
        state.0.get_or_insert_with(|| key.clone());
        state.1.update((*time, value.clone()), diff);
    }

    fn merge(&self, state: &mut Self::State, (key, rows): &Self::State) {
        state.0 = state.0.take().or_else(|| key.clone());
        state.1.merge(rows);
    }

    fn unmerge<'a>(
        &self,
        state: &mut Self::State,
        gone: impl Iterator<Item = &'a Self::State> + Clone,
        rest: impl Iterator<Item = &'a Self::State> + Clone,
    ) {
        state.1.unmerge(gone.map(|(_, rows)| rows), rest.map(|(_, rows)| rows));
    }

    fn is_zero(&self, (_, rows): &Self::State) -> bool {
        rows.is_zero()
    }

    fn read(&self, (key, rows): &Self::State, context: &Context) -> Vec<O> {
        let rows: Vec<_> = rows.iter().map(|((time, value), count)| (*time, value, count as isize)).collect();
        key.as_ref().zip(context.window()).map_or_else(Vec::new, |(key, window)| self.0(key, window, &rows))
    }

    fn heap_bytes(&self, (_, rows): &Self::State) -> usize {
        rows.heap_bytes()
    }
}

/// Flattens and consolidates. A window's old and new results come from one worker, so nothing is exchanged.
struct Unpack<K, O>(Vec<(Unpacked<K, O>, isize)>);
type Unpacked<K, O> = (K, (Window, O));

impl<K: Data, O: Data> Kernel for Unpack<K, O> {
    type In = (K, (Window, Vec<O>));
    type Out = Unpacked<K, O>;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for ((key, (window, rows)), diff) in changes {
            self.0.extend(rows.into_iter().map(|row| ((key.clone(), (window, row)), diff)));
        }
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        consolidate(&mut self.0);
        out.emit_all(self.0.drain(..));
    }
}
