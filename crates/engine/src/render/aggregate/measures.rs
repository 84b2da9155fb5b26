//! A list of measures as one aggregate. Measures that can share a state do, as `sum:x` and `mean:x`.

use std::mem::discriminant;
use std::sync::Arc;

use recant_operators::aggregate::{Aggregate, Context};
use recant_plan::operators::{self, Function};
use recant_plan::{Cell, Row, RowRef, Rows};
use smallvec::SmallVec;

use super::catalog::{self, Settings};
use super::part::{Accumulator, Part, State};
use crate::edge::Traced;

/// One for each keeper.
pub type States = SmallVec<[State; 1]>;

#[derive(Clone)]
pub struct Measures {
    /// The input's columns that any measure reads.
    columns: Vec<usize>,
    /// Which of those has the event time, if a measure reads that.
    time: Option<usize>,
    /// For each state, the part that keeps it, and which of the `columns` it reads.
    keepers: Vec<(Arc<dyn Part>, Option<usize>)>,
    /// For each output column, the part that reads it out, and the index of its state.
    outputs: Vec<(Arc<dyn Part>, usize)>,
    is_append_only: bool,
}

impl Measures {
    pub fn new(aggregate: &operators::Aggregate, settings: &Settings) -> Self {
        let (columns, keepers, outputs) = Default::default();
        let mut this = Self { columns, time: None, keepers, outputs, is_append_only: settings.is_append_only };
        let mut kinds = Vec::new();
        for measure in &aggregate.measures {
            let part = catalog::part(&measure.function, settings).expect("the plan has checked its functions");
            let column = measure.column.map(|column| this.slot(column));
            // Parts with the same type of state keep it in the same way, unless a parameter shapes it.
            let state = (discriminant(&part.make()), column, shaping(&measure.function));
            let index = kinds.iter().position(|known| *known == state).unwrap_or_else(|| {
                kinds.push(state);
                this.keepers.push((part.clone(), column));
                kinds.len() - 1
            });
            this.outputs.push((part, index));
        }
        this.time = aggregate.windowing.as_ref().filter(|_| aggregate.reads_time()).map(|own| this.slot(own.time));
        this
    }

    fn slot(&mut self, column: usize) -> usize {
        self.columns.iter().position(|&known| known == column).unwrap_or_else(|| {
            self.columns.push(column);
            self.columns.len() - 1
        })
    }

    /// The columns of the rows that it takes one by one.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// The number of its states.
    pub fn width(&self) -> usize {
        self.keepers.len()
    }

    /// One for each state, with the input's column that it reads.
    pub fn accumulators(&self) -> Vec<(Box<dyn Accumulator>, Option<usize>)> {
        self.keepers.iter().map(|(part, slot)| (part.accumulator(), slot.map(|slot| self.columns[slot]))).collect()
    }

    pub fn cells(&self, states: &[State], context: &Context) -> impl Iterator<Item = Cell> {
        self.outputs.iter().map(|(part, index)| part.read(&states[*index], context))
    }

    /// Adds the values of one `group` to the open row.
    pub fn push_group(&self, accumulators: &[Box<dyn Accumulator>], group: usize, context: &Context, row: &mut Rows) {
        for (part, index) in &self.outputs {
            row.push_cell(&part.read_group(&*accumulators[*index], group, context));
        }
    }

    /// The values of one `group`, which take the place of all that the `scratch` had.
    pub fn read_group<'a>(
        &self,
        accumulators: &[Box<dyn Accumulator>],
        group: usize,
        context: &Context,
        scratch: &'a mut Rows,
    ) -> RowRef<'a> {
        scratch.clear();
        self.push_group(accumulators, group, context, scratch);
        scratch.end_row(1);
        scratch.get(0).0
    }

    /// `cell` gives that of each of its [`columns`](Self::columns), by its place among them.
    #[inline]
    pub fn add<'a>(&self, states: &mut [State], cell: impl Fn(usize) -> &'a Cell, diff: isize) {
        let time = self.time.and_then(|slot| cell(slot).integer()).unwrap_or(0);
        for ((part, slot), state) in self.keepers.iter().zip(states) {
            match slot.map(&cell) {
                Some(Cell::Null) => {}
                cell => part.update(state, cell.unwrap_or(&Cell::Null), time, diff),
            }
        }
    }

    /// Its states, from those that `other` has for the same measures.
    pub fn adopt(&self, other: &Self, states: &[State]) -> Vec<State> {
        let adopt = |(index, part): (usize, &dyn Part)| {
            let output =
                self.outputs.iter().position(|output| output.1 == index).expect("a state is kept for an output");
            match (&states[other.outputs[output].1], part.make()) {
                (State::Bag(bag), State::Numbers(_)) => State::Numbers(Box::new(bag.counts())),
                (state, _) => state.clone(),
            }
        };
        self.parts().enumerate().map(adopt).collect()
    }

    fn parts(&self) -> impl Iterator<Item = &dyn Part> {
        self.keepers.iter().map(|keeper| &*keeper.0)
    }
}

/// The parameter that the function's state depends on, if there is one.
fn shaping(function: &Function) -> Option<String> {
    match function {
        Function::SketchedQuantile { accuracy, .. } | Function::DdSketch { accuracy } => Some(accuracy.to_string()),
        Function::Ewma { half_life } => Some(half_life.to_string()),
        Function::Custom(custom) => Some(custom.name.clone()),
        _ => None,
    }
}

impl Aggregate<Traced> for Measures {
    type State = States;
    type Output = Row;

    fn make(&self) -> States {
        self.parts().map(Part::make).collect()
    }

    fn update(&self, states: &mut States, traced: &Traced, diff: isize) {
        let cells: SmallVec<[Cell; 4]> = traced.row.cells().collect();
        self.add(states, |slot| &cells[slot], diff);
    }

    fn merge(&self, states: &mut States, others: &States) {
        self.parts().zip(states).zip(others).for_each(|((part, state), other)| part.merge(state, other));
    }

    fn unmerge<'a>(
        &self,
        states: &mut States,
        gone: impl Iterator<Item = &'a States> + Clone,
        rest: impl Iterator<Item = &'a States> + Clone,
    ) {
        let (gone, rest): (Vec<_>, Vec<_>) =
            (gone.map(States::as_slice).collect(), rest.map(States::as_slice).collect());
        self.parts()
            .zip(states)
            .enumerate()
            .for_each(|(index, (part, state))| part.unmerge(state, index, &gone, &rest));
    }

    fn settle(&self, states: &mut States) {
        self.parts().zip(states).for_each(|(part, state)| part.settle(state));
    }

    fn is_append_only(&self) -> bool {
        self.is_append_only
    }

    fn order_matters(&self) -> bool {
        self.parts().any(Part::order_matters)
    }

    fn is_zero(&self, states: &States) -> bool {
        self.parts().zip(states).all(|(part, state)| part.is_zero(state))
    }

    fn read(&self, states: &States, context: &Context) -> Row {
        self.cells(states, context).collect()
    }

    fn heap_bytes(&self, states: &States) -> usize {
        self.parts().zip(states).map(|(part, state)| part.heap_bytes(state)).sum::<usize>()
            + if states.spilled() { size_of_val(&states[..]) } else { 0 }
    }
}
