//! The laws that make an aggregate exact.

use std::fmt::Debug;

use recant_operators::Window;
use recant_operators::aggregate::Aggregate;

use super::ExperimentError;

/// Checks that `aggregate` reads the same however its values come: in another order, in states that are merged, sent or
/// slid over, and among others that are retracted. Each run of first `values` is tried, at a cost of O(n²).
///
/// An append-only aggregate is not given retractions, and one for which order matters is only sent.
///
/// ```
/// use recant::experiment::check_aggregate;
/// use recant::prelude::*;
///
/// check_aggregate((Sum, Median), &[0.1, 1e30, -3.0, 0.1])?;
/// # Ok::<(), recant::experiment::ExperimentError>(())
/// ```
pub fn check_aggregate<V: Debug, A: Aggregate<V>>(aggregate: A, values: &[V]) -> Result<(), ExperimentError> {
    let state = |parts: &[(&[V], isize)]| {
        let mut state = aggregate.make();
        parts
            .iter()
            .for_each(|&(values, diff)| values.iter().for_each(|value| aggregate.update(&mut state, value, diff)));
        state
    };
    let merged = |states: &[&A::State]| {
        let mut total = aggregate.make();
        states.iter().for_each(|state| aggregate.merge(&mut total, state));
        total
    };
    let read = |mut state| {
        aggregate.settle(&mut state);
        aggregate.read(&state, &Window { start: 0, end: 1 }.into())
    };
    let (commutes, retracts) = (!aggregate.order_matters(), !aggregate.is_append_only());

    for (own, others) in (1..=values.len()).map(|count| values.split_at(count)) {
        let check = |law, actual: &dyn Debug, expected: &dyn Debug, holds: bool| {
            let [values, actual, expected] =
                [&own, actual, expected].map(|shown: &dyn Debug| move || format!("{shown:?}"));
            holds.then_some(()).ok_or_else(|| ExperimentError::Law {
                law,
                values: values(),
                actual: actual(),
                expected: expected(),
            })
        };
        let same = |law, state, plain| {
            let (actual, expected) = (read(state), read(plain));
            check(law, &actual, &expected, actual == expected)
        };
        let (plain, (early, late)) = (|| state(&[(own, 1)]), own.split_at(own.len() / 2));
        let sent = postcard::to_stdvec(&plain()).and_then(|bytes| postcard::from_bytes(&bytes));
        same(
            "a state can be sent",
            sent.map_err(|error| ExperimentError::Setup(format!("a state cannot be sent: {error}")))?,
            plain(),
        )?;
        if aggregate.is_zero(&plain()) {
            same("a state that is zero adds nothing", state(&[(values, 1), (own, 1)]), state(&[(values, 1)]))?;
        }
        if commutes {
            let (early_state, late_state) = (state(&[(early, 1)]), state(&[(late, 1)]));
            same("order does not matter", state(&[(late, 1), (early, 1)]), plain())?;
            same("a diff of 2 is two rows", state(&[(own, 2)]), state(&[(own, 1), (own, 1)]))?;
            same("a merge is the updates of both", merged(&[&late_state, &early_state]), plain())?;
            let gone = state(&[(others, 1)]);
            let mut slid = merged(&[&gone, &early_state, &late_state]);
            aggregate.unmerge(&mut slid, [&gone].into_iter(), [&early_state, &late_state].into_iter());
            same("unmerge leaves the rest", slid, plain())?;
        }
        if commutes && retracts {
            same("a retraction leaves no trace", state(&[(values, 1), (others, -1)]), plain())?;
            let apart = merged(&[&state(&[(others, -1)]), &state(&[(values, 1)])]);
            same("a retraction may come before its insert, in another state", apart, plain())?;
            let is_zero = aggregate.is_zero(&state(&[(own, 1), (own, -1)]));
            check("a state is zero once all is retracted", &is_zero, &true, is_zero)?;
        }
    }
    Ok(())
}
