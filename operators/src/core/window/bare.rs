//! The window operator's kernels, for [`crate::bare`].

use std::hash::Hash;

use super::Windows;
use super::fixed::into_panes;
use super::kernel::{Emit, Panes};
use crate::Window;
use crate::aggregate::Aggregate;
use crate::dataflow::fold::{Combine, Partial};
use crate::dataflow::shell::Kernel;

#[expect(clippy::type_complexity, reason = "an alias cannot hold `impl Trait`")]
pub(crate) fn kernels<K: Clone + Ord + Hash + serde::Serialize + 'static, V: 'static, A: Aggregate<V>>(
    windows: Windows,
    aggregate: A,
) -> (
    impl Kernel<In = (K, (i64, V)), Out = ((K, i64), Partial<A::State>)>,
    impl Kernel<In = ((K, i64), Partial<A::State>), Out = (K, (Window, A::Output))>,
) {
    (Combine::new(aggregate.clone(), into_panes(windows.clone())), Panes::new(windows, aggregate, Emit::Results))
}
