//! A list of measures as one aggregate. Measures that can share a state do, as `sum:x` and `mean:x`.

use std::mem::discriminant;
use std::sync::Arc;

use recant::aggregate::{Aggregate, Context};
use recant_formats::row::{Cell, Values};

use super::part::{Part, State};

#[derive(Clone)]
pub struct Plan {
    /// For each state, the part that keeps it, and the index of the cell that it reads, if it reads one.
    keepers: Vec<(Arc<dyn Part>, Option<usize>)>,
    /// For each output column, the part that reads it out, and the index of its state.
    outputs: Vec<(Arc<dyn Part>, usize)>,
    /// For each output column, the relative error that it may have, if there is a bound.
    pub error_bounds: Vec<Option<f64>>,
    pub append_only: bool,
    /// Whether rows must have their event time as one more cell, after those of the columns.
    pub reads_time: bool,
}

impl Plan {
    pub fn new(append_only: bool) -> Self {
        Self { keepers: Vec::new(), outputs: Vec::new(), error_bounds: Vec::new(), append_only, reads_time: false }
    }

    /// Adds an output column. Parts with the same type of state must keep it in the same way.
    pub fn push(&mut self, part: Arc<dyn Part>, cell: Option<usize>) {
        let kind = |part: &Arc<dyn Part>| discriminant(&part.make());
        let shared = self.keepers.iter().position(|keeper| kind(&keeper.0) == kind(&part) && keeper.1 == cell);
        self.outputs.push((part.clone(), shared.unwrap_or(self.keepers.len())));
        self.keepers.extend(shared.is_none().then_some((part, cell)));
    }

    fn parts(&self) -> impl Iterator<Item = &dyn Part> {
        self.keepers.iter().map(|keeper| &*keeper.0)
    }
}

impl Aggregate<Values> for Plan {
    type State = Vec<State>;
    type Output = Vec<Cell>;

    fn make(&self) -> Vec<State> {
        self.parts().map(Part::make).collect()
    }

    #[inline]
    fn update(&self, states: &mut Vec<State>, row: &Values, diff: isize) {
        for ((part, cell), state) in self.keepers.iter().zip(states) {
            if cell.is_none_or(|cell| !matches!(row.cells[cell], Cell::Null)) {
                part.update(state, row, diff);
            }
        }
    }

    fn merge(&self, states: &mut Vec<State>, others: &Vec<State>) {
        self.parts().zip(states).zip(others).for_each(|((part, state), other)| part.merge(state, other));
    }

    fn unmerge<'a>(
        &self,
        states: &mut Vec<State>,
        gone: impl Iterator<Item = &'a Vec<State>> + Clone,
        rest: impl Iterator<Item = &'a Vec<State>> + Clone,
    ) {
        let (gone, rest): (Vec<_>, Vec<_>) = (gone.map(Vec::as_slice).collect(), rest.map(Vec::as_slice).collect());
        self.parts()
            .zip(states)
            .enumerate()
            .for_each(|(index, (part, state))| part.unmerge(state, index, &gone, &rest));
    }

    fn settle(&self, states: &mut Vec<State>) {
        self.parts().zip(states).for_each(|(part, state)| part.settle(state));
    }

    fn is_append_only(&self) -> bool {
        self.append_only
    }

    fn order_matters(&self) -> bool {
        self.parts().any(Part::order_matters)
    }

    fn is_zero(&self, states: &Vec<State>) -> bool {
        self.parts().zip(states).all(|(part, state)| part.is_zero(state))
    }

    fn read(&self, states: &Vec<State>, context: &Context) -> Vec<Cell> {
        self.outputs.iter().map(|(part, index)| part.read(&states[*index], context)).collect()
    }

    fn heap_bytes(&self, states: &Vec<State>) -> usize {
        self.parts().zip(states).map(|(part, state)| size_of::<State>() + part.heap_bytes(state)).sum()
    }
}
