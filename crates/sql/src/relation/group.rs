//! Groups, with or without windows.

use std::sync::Arc;

use datafusion_common::arrow::datatypes::DataType;
use datafusion_common::{Result, ScalarValue};
use datafusion_expr::{AggregateUDF, Expr, ScalarUDF, lit, when};
use recant_plan::operators::{Aggregate, Function, Measure, WindowOptions, Windowing};
use recant_plan::{Clock, Operator};

use super::{Relation, column, null};
use crate::error::{Near, refuse};
use crate::functions::aggregate::{ACCURACY, AggregateFunction, Aggregation};
use crate::functions::cells;
use crate::values::type_of;

/// A call to an aggregate, as the engine computes it.
#[derive(Clone)]
pub struct Measurement {
    pub name: String,
    pub function: Function,
    /// Nulls are skipped. Without one, rows are counted.
    pub value: Option<Expr>,
    /// Whether each distinct value must be given to the function only once.
    pub is_distinct: bool,
    /// The type of what the function gives, and what makes the call's result of that.
    pub kind: DataType,
    finish: Option<Arc<ScalarUDF>>,
}

impl Measurement {
    /// `arguments` and `filter` are over the `input`.
    pub fn new(
        input: &Relation,
        function: &AggregateUDF,
        arguments: &[Expr],
        filter: Option<Expr>,
        is_distinct: bool,
        (name, kind): (String, DataType),
    ) -> Result<Self> {
        let AggregateFunction { name: word, aggregation, .. } = AggregateFunction::of(function);
        let parameter = || match arguments.get(1).and_then(Expr::as_literal) {
            Some(&ScalarValue::Float64(Some(fraction))) => Ok(fraction),
            Some(&ScalarValue::Int64(Some(count))) => Ok(count as f64),
            _ => refuse(word, format!("{word} needs a constant")),
        };
        let (mut value, mut kind, mut finish) = (arguments[0].clone(), kind, None);
        let has_numbers = type_of(&input.type_of(&value)?)?.is_number();
        let function = match aggregation.clone() {
            Aggregation::Plain(Function::Count) if is_distinct => Function::Distinct,
            Aggregation::Plain(Function::Min) if !has_numbers => Function::Least,
            Aggregation::Plain(Function::Max) if !has_numbers => Function::Greatest,
            Aggregation::Plain(function) | Aggregation::Logical(function) | Aggregation::Custom(function, _) => {
                function
            }
            Aggregation::Quantile => Function::Quantile(parameter()?),
            Aggregation::Interpolated => Function::Interpolated(parameter()?),
            Aggregation::Approximate => Function::SketchedQuantile { quantile: parameter()?, accuracy: ACCURACY },
            Aggregation::Top => Function::Top(parameter()? as usize),
            Aggregation::By(function) => {
                value = cells::pair(&input.settings).call(vec![arguments[1].clone(), value]);
                finish = Some(cells::second(std::mem::replace(&mut kind, DataType::Utf8), &input.settings));
                function
            }
            Aggregation::Grouping => return refuse(word, "grouping is only for the keys of GROUP BY"),
        };
        let counts_rows = function == Function::Count && value.as_literal().is_some_and(|value| !value.is_null());
        let value = match filter {
            Some(filter) => Some(when(filter, value).end()?),
            None => (!counts_rows).then_some(value),
        };
        use Function::{Distinct, Greatest, HyperLogLog, Least, Max, Min, SketchedDistinct};
        let is_distinct = is_distinct
            && !matches!(function, Distinct | SketchedDistinct | HyperLogLog | Min | Max | Least | Greatest);
        Ok(Self { name, function, value, is_distinct, kind, finish })
    }

    /// What it gives for no rows, as the call's result.
    pub fn of_nothing(&self, result: &DataType) -> Result<Expr> {
        let is_count = matches!(self.function, Function::Count | Function::Distinct | Function::SketchedDistinct);
        if is_count { Ok(lit(0_i64)) } else { null(result) }
    }
}

impl Relation {
    /// The keys, the bounds of the window if there is one, and the measurements.
    pub fn group(
        &self,
        keys: &[Expr],
        window: Option<(&Windowing, Expr)>,
        measurements: &[Measurement],
    ) -> Result<Self> {
        let (windowing, time) = window.unzip();
        let (input, keys, values) = if measurements.iter().any(|it| it.is_distinct) {
            let first = keys.len();
            (
                self.with_distinct(keys, measurements)?,
                (0..first).collect(),
                Vec::from_iter((first..).take(measurements.len()).map(Some)),
            )
        } else {
            let values = measurements.iter().filter_map(|it| it.value.clone());
            let (input, places) = self.extend(&Vec::from_iter(keys.iter().cloned().chain(values)))?;
            let mut values = places[keys.len()..].iter().copied();
            (
                input,
                places[..keys.len()].to_vec(),
                measurements.iter().map(|it| it.value.as_ref().and_then(|_| values.next())).collect(),
            )
        };
        let (input, time) = input.extend(time.as_slice())?;
        let windowing = windowing.zip(time.first()).map(|(windowing, &time)| windowing.over(time));
        let measures =
            measurements.iter().zip(values).map(|(it, value)| Measure::new(&it.name, it.function.clone(), value));
        let kinds = measurements.iter().map(|it| it.kind.clone());
        let grouped = input.aggregate(keys, windowing, measures.collect(), kinds.collect())?;
        grouped.finish(&Vec::from_iter((grouped.width() - measurements.len()..).zip(measurements)))
    }

    pub fn distinct(&self) -> Result<Self> {
        self.aggregate(self.all(), None, Vec::new(), Vec::new())
    }

    /// Makes the result of each of the `measurements` from the column in which its function's is.
    pub fn finish(&self, measurements: &[(usize, &Measurement)]) -> Result<Self> {
        let conformed = self.conform(|index| measurements.iter().any(|it| it.0 == index))?;
        let finish = |index: usize| measurements.iter().find(|it| it.0 == index)?.1.finish.as_ref();
        let finished = |index: usize| finish(index).map_or(column(index), |finish| finish.call(vec![column(index)]));
        conformed.project(&Vec::from_iter((0..self.width()).map(finished)), &self.names())
    }

    /// A key that has a watermark becomes a window of one unit, so that its groups are freed.
    fn aggregate(
        &self,
        mut keys: Vec<usize>,
        windowing: Option<Windowing>,
        measures: Vec<Measure>,
        kinds: Vec<DataType>,
    ) -> Result<Self> {
        let timed = self.plan.bounded_among(&keys).filter(|_| windowing.is_none());
        let instants = |place| WindowOptions::tumbling("", "1").over(keys.remove(place), &Clock::default());
        let windowing = timed.map(instants).transpose().near("")?.or(windowing);
        let bounds = windowing.iter().flat_map(|windowing| [windowing.time; 2]);
        let types = [self.types_of(&Vec::from_iter(keys.iter().copied().chain(bounds))), kinds].concat();
        let start = keys.len();
        let grouped = self.then("group", Operator::Aggregate(Aggregate { keys, windowing, measures }), &[], types)?;
        let Some(place) = timed else { return Ok(grouped) };
        grouped.select(&Vec::from_iter((0..place).chain([start]).chain(place..start).chain(start + 2..grouped.width())))
    }

    /// The keys and a column for each measurement. One that is distinct has its values in rows of its own.
    fn with_distinct(&self, keys: &[Expr], measurements: &[Measurement]) -> Result<Self> {
        let values: Vec<_> = measurements.iter().map(|it| it.value.clone().unwrap_or(lit(1_i64))).collect();
        let nulls: Vec<_> = values.iter().map(|value| null(&self.type_of(value)?)).collect::<Result<_>>()?;
        let plain = (0..values.len()).map(|at| if measurements[at].is_distinct { &nulls[at] } else { &values[at] });
        let mut parts = vec![self.project(&Vec::from_iter(keys.iter().chain(plain).cloned()), &[])?];
        for at in (0..values.len()).filter(|&at| measurements[at].is_distinct) {
            let distinct = self.project(&[keys, &values[at..=at]].concat(), &[])?.distinct()?;
            let own =
                (0..values.len()).map(|other| if other == at { column(keys.len()) } else { nulls[other].clone() });
            parts.push(distinct.project(&Vec::from_iter((0..keys.len()).map(column).chain(own)), &[])?);
        }
        Self::union(&parts)
    }
}
