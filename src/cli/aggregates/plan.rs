//! A list of measures as one aggregate. Measures that can share a state do, as `min:x` and `median:x`.

use std::sync::Arc;

use recant::aggregate::{Aggregate, Context};

use super::AggregateArgs;
use super::measure::{Function, Measure};
use super::state::State;
use crate::failure::Result;
use crate::input::Kind;
use crate::row::{Cell, Values};

#[derive(Clone)]
pub struct Plan {
    /// Each state when empty, and the index of the cell that it reads, if it reads one.
    sources: Arc<[(State, Option<usize>)]>,
    /// Each output column's function, and the index of its state.
    outputs: Arc<[(Function, usize)]>,
}

/// The index of the first item that is the `same`, after adding `item` if there is none.
fn intern<T>(items: &mut Vec<T>, item: T, same: impl Fn(&T, &T) -> bool) -> usize {
    items.iter().position(|known| same(known, &item)).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

impl Plan {
    /// Also returns the input columns, in the order in which the plan expects their cells.
    pub fn new(measures: &[Measure], args: &AggregateArgs) -> Result<(Self, Vec<(String, Kind)>)> {
        let (mut columns, mut sources, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for measure in measures {
            let state = State::for_function(measure.function, args)?;
            let cell = measure.column.clone().map(|name| intern(&mut columns, (name, state.reads()), PartialEq::eq));
            let source = intern(&mut sources, (state, cell), |a, b| a.0.is_like(&b.0) && a.1 == b.1);
            outputs.push((measure.function, source));
        }
        Ok((Self { sources: sources.into(), outputs: outputs.into() }, columns))
    }
}

impl Aggregate<Values> for Plan {
    type State = Vec<State>;
    type Output = Vec<Cell>;

    fn make(&self) -> Vec<State> {
        self.sources.iter().map(|(empty, _)| empty.clone()).collect()
    }

    #[inline]
    fn update(&self, states: &mut Vec<State>, row: &Values, diff: isize) {
        for (state, (_, cell)) in states.iter_mut().zip(self.sources.iter()) {
            state.update(cell.map(|cell| &row.cells[cell]), diff);
        }
    }

    fn merge(&self, states: &mut Vec<State>, others: &Vec<State>) {
        states.iter_mut().zip(others).for_each(|(state, other)| state.merge(other));
    }

    fn is_zero(&self, states: &Vec<State>) -> bool {
        states.iter().all(State::is_zero)
    }

    fn read(&self, states: &Vec<State>, _: &Context) -> Vec<Cell> {
        self.outputs.iter().map(|&(function, source)| states[source].read(function)).collect()
    }

    fn heap_bytes(&self, states: &Vec<State>) -> usize {
        states.iter().map(|state| size_of::<State>() + state.heap_bytes()).sum()
    }
}
