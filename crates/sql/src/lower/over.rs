//! Functions with `OVER`.

use datafusion_common::arrow::datatypes::DataType;
use datafusion_common::{Result, ScalarValue};
use datafusion_expr::expr::{NullTreatment, WindowFunction};
use datafusion_expr::{Expr, Window, WindowFrame, WindowFrameBound, WindowFrameUnits, WindowFunctionDefinition};
use recant_plan::operators::{Frame, Measure, OverFunction};

use super::{Lowering, bind_all, columns};
use crate::error::{refusal, refuse};
use crate::logical::window_call;
use crate::relation::{Measurement, Relation};
use crate::values::integer;

/// A call, with the name and the type of its result.
type Call<'a> = (&'a WindowFunction, (String, DataType));

impl Lowering {
    pub(super) fn over(&mut self, window: &Window) -> Result<Relation> {
        let (mut rows, exprs) = (self.lower(&window.input)?, bind_all(&window.window_expr, window.input.schema())?);
        let calls: Vec<Call> =
            exprs.iter().filter_map(window_call).zip(columns(&window.schema).split_off(rows.width())).collect();
        let are_alike = |a: &Call, b: &Call| {
            (&a.0.params.partition_by, &a.0.params.order_by) == (&b.0.params.partition_by, &b.0.params.order_by)
        };
        for calls in calls.chunk_by(are_alike) {
            rows = with_calls(&rows, calls)?;
        }
        Ok(rows)
    }
}

/// Adds a column for each of the `calls`, which have the same keys and the same order.
fn with_calls(input: &Relation, calls: &[Call]) -> Result<Relation> {
    let (keyed, keys) = input.extend(&calls[0].0.params.partition_by)?;
    let (mut rows, order) = keyed.sort_keys(&calls[0].0.params.order_by)?;
    let sorted_by = order.first().map(|key| rows.types[key.column].clone());
    let (mut functions, mut measurements) = (Vec::new(), Vec::new());
    for (WindowFunction { fun, params }, (name, kind)) in calls {
        let (word, frame) = (fun.name(), frame(&params.window_frame, sorted_by.as_ref(), input));
        if params.null_treatment == Some(NullTreatment::IgnoreNulls) {
            return refuse("ignore", "IGNORE NULLS is not supported; leave the nulls out in a subquery");
        }
        let measurement = match fun {
            WindowFunctionDefinition::AggregateUDF(function) => {
                let filter = params.filter.as_deref().cloned();
                Some(Measurement::new(
                    input,
                    function,
                    &params.args,
                    filter,
                    params.distinct,
                    (name.clone(), kind.clone()),
                )?)
            }
            _ if params.filter.is_some() || params.distinct => {
                return refuse(word, format!("{word} takes no FILTER and no DISTINCT"));
            }
            _ => None,
        };
        let mut place = |expr: &Expr| -> Result<usize> {
            let (wider, places) = rows.extend(std::slice::from_ref(expr))?;
            rows = wider;
            Ok(places[0])
        };
        let function = match (word, &measurement) {
            (_, Some(Measurement { is_distinct: true, .. })) => {
                return refuse(word, "with OVER, only count takes DISTINCT");
            }
            (_, Some(Measurement { function, value, .. })) => OverFunction::Measure(
                Measure::new(name, function.clone(), value.as_ref().map(place).transpose()?),
                frame?,
            ),
            ("row_number", _) => OverFunction::RowNumber,
            ("rank", _) => OverFunction::Rank,
            ("dense_rank", _) => OverFunction::DenseRank,
            ("first_value", _) => OverFunction::First(place(&params.args[0])?, frame?),
            ("last_value", _) => OverFunction::Last(place(&params.args[0])?, frame?),
            _ => {
                let places = params.args.get(1).map_or(Some(1), |places| integer(places.as_literal()?));
                let places = places.and_then(|places| places.checked_mul(if word == "lag" { -1 } else { 1 }));
                let places = places.ok_or_else(|| refusal(word, format!("{word} takes a constant number of rows")))?;
                OverFunction::Shifted {
                    column: place(&params.args[0])?,
                    places,
                    default: params.args.get(2).map(place).transpose()?,
                }
            }
        };
        functions.push((name.clone(), function, measurement.as_ref().map_or(kind, |it| &it.kind).clone()));
        measurements.push(measurement);
    }
    let (first, all) = (rows.width(), rows.over(keys, order, functions)?);
    let finished = measurements.iter().enumerate().filter_map(|(at, it)| Some((input.width() + at, it.as_ref()?)));
    all.select(&Vec::from_iter((0..input.width()).chain(first..all.width())))?.finish(&Vec::from_iter(finished))
}

fn frame(frame: &WindowFrame, sorted_by: Option<&DataType>, input: &Relation) -> Result<Frame> {
    let is_range = frame.units == WindowFrameUnits::Range;
    if frame.units == WindowFrameUnits::Groups {
        return refuse("groups", "a frame counts ROWS or a RANGE");
    }
    let distance = |value: &ScalarValue| {
        let distance =
            if is_range { sorted_by.and_then(|kind| input.settings.units(value, kind)) } else { integer(value) };
        let why =
            "a RANGE with a distance is sorted by an integer or a time, and has no months; a frame of ROWS may serve";
        distance.filter(|distance| *distance >= 0).ok_or_else(|| refusal("range", why))
    };
    let offset = |bound: &WindowFrameBound| match bound {
        _ if bound.is_unbounded() => Ok(None),
        WindowFrameBound::CurrentRow => Ok(Some(0)),
        WindowFrameBound::Preceding(value) => distance(value).map(|distance| Some(-distance)),
        WindowFrameBound::Following(value) => distance(value).map(Some),
    };
    Ok(Frame { is_range, start: offset(&frame.start_bound)?, end: offset(&frame.end_bound)? })
}
