//! Kernels with no engine around them, so that the benchmarks can measure what the engine costs.
//!
//! **Not part of the API.** It exists only under the feature `bare-kernels`, and any release may change or remove it.

use std::hash::Hash;

use serde::Serialize;

use crate::aggregate::Aggregate;
use crate::base::event_time::BEGINNING;
use crate::core::sequence::{Pair, Reach, Sequences, Stretches};
use crate::dataflow::shell::{Kernel, Sink};
use crate::{Window, Windows};

/// An operator as a plain state machine, with no watermark.
pub trait Step<In, Out> {
    /// Takes one logical time's changes, and emits the changes to the results.
    fn step(&mut self, changes: impl Iterator<Item = (In, isize)>, emit: impl FnMut(Out, isize));
}

/// The kernel of [`lag`](crate::SequenceRows::lag).
pub fn lag<K, P, V>(k: usize) -> impl Step<(K, (P, V)), Pair<K, P, V>>
where
    K: Clone + Ord + Hash + Serialize + 'static,
    P: Clone + Ord + Serialize + 'static,
    V: Clone + Ord + Serialize + 'static,
{
    Alone(Sequences::new(Stretches::new(Reach::Back(k)), None))
}

type WindowResult<K, O> = (K, (Window, O));

/// The two kernels of [`window`](crate::WindowRows::window), one feeding the other.
pub fn window<K: Clone + Ord + Hash + Serialize + 'static, V: 'static, A: Aggregate<V>>(
    windows: Windows,
    aggregate: A,
) -> impl Step<(K, (i64, V)), WindowResult<K, A::Output>> {
    let (combine, panes) = crate::core::window::bare::kernels(windows, aggregate);
    Chain { first: Alone(combine), between: Vec::new(), second: Alone(panes) }
}

struct Alone<K>(K);

impl<K: Kernel> Step<K::In, K::Out> for Alone<K> {
    fn step(&mut self, changes: impl Iterator<Item = (K::In, isize)>, emit: impl FnMut(K::Out, isize)) {
        self.0.absorb(changes);
        self.0.commit(BEGINNING, &mut Call(emit), &mut Call(|_, _| {}));
    }
}

struct Chain<A, D, B> {
    first: A,
    between: Vec<(D, isize)>,
    second: B,
}

impl<In, D, Out, A: Step<In, D>, B: Step<D, Out>> Step<In, Out> for Chain<A, D, B> {
    fn step(&mut self, changes: impl Iterator<Item = (In, isize)>, emit: impl FnMut(Out, isize)) {
        self.first.step(changes, |data, diff| self.between.push((data, diff)));
        self.second.step(self.between.drain(..), emit);
    }
}

struct Call<F>(F);

impl<D, F: FnMut(D, isize)> Sink<D> for Call<F> {
    #[inline]
    fn emit(&mut self, data: D, diff: isize) {
        self.0(data, diff);
    }
}
