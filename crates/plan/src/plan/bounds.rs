//! How watermarks pass from the sources through the operators.

use std::sync::Arc;

use recant_operators::Windows;

use super::{Operator, Plan};
use crate::error::{Error, Result};
use crate::operators::{Aggregate, Band, CompareView, Join, JoinKind, Lineage, Matching};

/// The watermark of a column: no change comes with a value below the level that it had before that logical time.
#[derive(Clone, Debug)]
pub enum Bound {
    /// That of the [barrier](crate::Barrier) of the source with this name.
    Source(String),
    /// So much later.
    Moved(Arc<Bound>, i64),
    /// The start of the earliest of these windows that is open.
    Open(Arc<Bound>, Windows),
    Least(Arc<[Bound]>),
}

impl Bound {
    fn moved(&self, by: i64) -> Self {
        if by == 0 { self.clone() } else { Self::Moved(Arc::new(self.clone()), by) }
    }

    fn open(&self, windows: &Windows) -> Self {
        Self::Open(Arc::new(self.clone()), windows.clone())
    }
}

pub(super) fn of(operator: &Operator, inputs: &[Plan]) -> Result<Vec<(usize, Bound)>> {
    let own = |column: usize| inputs[0].bound(column).cloned();
    let only = |column: Option<usize>| Vec::from_iter(column.and_then(|column| Some((column, own(column)?))));
    let first_of = |keys: &[usize]| inputs[0].bounded_among(keys).map(|at| keys[at]);
    Ok(match operator {
        Operator::Source(source) => {
            Vec::from_iter(source.timing.barrier.as_ref().map(|it| (it.time, Bound::Source(source.name.clone()))))
        }
        Operator::Project(columns) => numbered(columns.iter().map(|&column| own(column))),
        Operator::Output(output) => numbered((0..output.names.len()).map(own)),
        Operator::Calculate(calculate) => numbered(calculate.columns.iter().map(|(_, lineage)| match lineage {
            Lineage::New => None,
            Lineage::Copy(column) => own(*column),
            Lineage::WindowStart(column, windows) => Some(own(*column)?.open(windows)),
            Lineage::WindowEnd(column) => Some(own(*column)?.moved(1)),
        })),
        Operator::Union => numbered((0..inputs[0].schema().fields.len()).map(|column| {
            inputs.iter().map(|input| input.bound(column).cloned()).collect::<Option<_>>().map(Bound::Least)
        })),
        Operator::Aggregate(aggregate) => of_aggregate(aggregate, &inputs[0]),
        Operator::Join(join @ Join { band: Some(band), .. }) => of_join(join, band, inputs)?,
        Operator::Top(top) => only(first_of(&top.keys)),
        Operator::Over(over) => {
            let first = over.order.first().filter(|key| !key.is_descending && !over.looks_ahead());
            only(first_of(&over.keys).or(first.map(|key| key.column)))
        }
        Operator::Compare(compare) if inputs.len() == 1 && !matches!(compare.view, CompareView::Trend) => {
            // The second of its own columns is the position of the later item.
            Vec::from_iter(own(compare.position).map(|bound| (compare.keys.len() + 1, bound)))
        }
        &Operator::Expire { time, lifetime } => {
            let bound = own(time).ok_or(Error::usage("only a column with a watermark can expire"))?;
            vec![(time, bound.moved(0_i64.saturating_sub_unsigned(lifetime)))]
        }
        _ => Vec::new(),
    })
}

fn numbered(bounds: impl Iterator<Item = Option<Bound>>) -> Vec<(usize, Bound)> {
    bounds.enumerate().filter_map(|(column, bound)| Some((column, bound?))).collect()
}

/// A window changes only while it is open, and so while its end is above the watermark.
fn of_aggregate(aggregate: &Aggregate, input: &Plan) -> Vec<(usize, Bound)> {
    let Some(windowing) = &aggregate.windowing else { return Vec::new() };
    let (Some(bound), start) = (input.bound(windowing.time), aggregate.keys.len()) else { return Vec::new() };
    let starts = windowing.fixed().map(|windows| (start, bound.open(windows)));
    starts.into_iter().chain([(start + 1, bound.moved(1))]).collect()
}

/// A change on one side reaches back among the rows of the other. A side that may be padded with nulls has no watermark.
fn of_join(join: &Join, Band { times, apart }: &Band, inputs: &[Plan]) -> Result<Vec<(usize, Bound)>> {
    let both: Option<_> = (0..2).map(|side| inputs[side].bound(times[side]).cloned()).collect();
    let (Some(both), Matching::Equal(kind), true) = (both, &join.matching, join.shows_all) else {
        return Err(Error::usage("only a join on equal keys of two inputs with watermarks can have a band"));
    };
    let (least, width) = (Bound::Least(both), inputs[0].schema().fields.len());
    let left = (times[0], least.moved(-*apart.end().max(&0)));
    let right = (width + times[1], least.moved(*apart.start().min(&0)));
    Ok(match kind {
        JoinKind::Inner => vec![left, right],
        JoinKind::Right => vec![right],
        JoinKind::Full => Vec::new(),
        _ => vec![left],
    })
}
