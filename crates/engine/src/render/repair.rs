//! Streams of symbols, mended by their usual patterns.

use differential_dataflow::Hashable;
use recant_operators::aggregate::ExactDistinct;
use recant_operators::correlate::{CorrelateRows, Marked};
use recant_operators::{GroupRows, Numeric};
use recant_plan::operators::{Repair, Ties};
use recant_plan::{Cell, Row};

use super::{Renderer, keyed_rows};
use crate::edge::{Chunks, Edge, unbatched};
use crate::findings::Notice;

impl<'s> Renderer<'_, 's> {
    pub(super) fn repair(&mut self, repair: &Repair, input: Edge<'s>, training: Option<Edge<'s>>) -> Chunks<'s> {
        // The symbol is part of its place, so that no row hides another.
        let symbols = |input: Edge<'s>| {
            let Repair { keys, position, value, ranks, .. } = repair.clone();
            unbatched(input.batches(), move |batch, index| {
                let symbol = (batch.cell(value, index) != Cell::Null).then(|| batch.row(&[value], index));
                let place = (batch.cell(position, index).number()?, batch.row(&ranks, index), symbol.clone());
                Some((batch.row(&keys, index), (place, symbol)))
            })
        };
        let (damaged, training) = (symbols(input), training.map(symbols));
        if let Ties::Stop(remedy) = repair.ties.clone() {
            let places =
                damaged.clone().map(|(key, ((position, ranks, _), symbol))| ((key, position, ranks), symbol.hashed()));
            self.notices.push(places.group(ExactDistinct).results.flat_map(move |((key, position, _), symbols)| {
                (symbols > 1).then(|| Notice::Tie(key, position, remedy.clone()))
            }));
        }
        let marks =
            damaged.clone().repair(repair.rule().expect("the plan has checked it"), training.unwrap_or(damaged));
        keyed_rows(marks.map(|(key, ((position, ..), mark))| {
            let cell = |symbol: Option<&Row>| symbol.map_or(Cell::Null, |symbol| symbol.as_ref().cell(0));
            let (status, was) = match &mark {
                Marked::Observed(_) => ("observed", None),
                Marked::Repaired { was, .. } => ("repaired", Some(was)),
                Marked::Completed(_) => ("completed", None),
                Marked::Gap => ("gap", None),
            };
            (key, vec![Cell::Number(position), cell(mark.symbol()), status.into(), cell(was)])
        }))
    }
}
