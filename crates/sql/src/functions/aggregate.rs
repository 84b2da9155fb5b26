//! The aggregates. DataFusion knows their types, and the engine computes them.

use std::any::Any;
use std::sync::Arc;

use datafusion_common::arrow::datatypes::DataType;
use datafusion_common::{Result, ScalarValue, internal_err};
use datafusion_expr::expr::AggregateFunctionParams;
use datafusion_expr::function::AccumulatorArgs;
use datafusion_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, Signature, Volatility};
use recant_plan::operators::Function;

use super::known_by_name;
use crate::error::refuse;
use crate::values::{DIGITS, type_name};

pub const ACCURACY: f64 = 0.01;

#[derive(Clone, PartialEq)]
pub enum Aggregation {
    /// Of one value.
    Plain(Function),
    /// Of a value and a constant.
    Quantile,
    Interpolated,
    Approximate,
    Top,
    /// Of a value, and of what chooses it by this function.
    By(Function),
    /// Of one boolean.
    Logical(Function),
    /// With the types of its value and its result.
    Custom(Function, [DataType; 2]),
    /// DataFusion rewrites it.
    Grouping,
}

pub struct AggregateFunction {
    pub name: String,
    pub aggregation: Aggregation,
    signature: Signature,
}

known_by_name!(AggregateFunction);

pub fn all() -> impl Iterator<Item = (String, Arc<AggregateUDF>)> {
    use Aggregation::{Approximate, By, Grouping, Interpolated, Logical, Plain, Quantile};
    use Function::*;
    let all: [(&[&str], _); _] = [
        (&["count"], Plain(Count)),
        (&["sum"], Plain(Sum)),
        (&["avg", "mean"], Plain(Mean)),
        (&["min"], Plain(Min)),
        (&["max"], Plain(Max)),
        (&["var_samp", "variance"], Plain(Variance)),
        (&["stddev_samp", "stddev"], Plain(StdDev)),
        (&["median"], Plain(Median)),
        (&["mad"], Plain(Mad)),
        (&["entropy"], Plain(Entropy)),
        (&["approx_count_distinct"], Plain(SketchedDistinct)),
        (&["ddsketch"], Plain(DdSketch { accuracy: ACCURACY })),
        (&["hll"], Plain(HyperLogLog)),
        (&["tdigest"], Plain(TDigest)),
        (&["percentile_disc", "quantile_disc"], Quantile),
        (&["percentile_cont", "quantile_cont"], Interpolated),
        (&["approx_percentile"], Approximate),
        (&["top"], Aggregation::Top),
        (&["min_by", "arg_min"], By(Least)),
        (&["max_by", "arg_max"], By(Greatest)),
        (&["bool_and", "every"], Logical(Least)),
        (&["bool_or"], Logical(Greatest)),
        (&["grouping"], Grouping),
    ];
    all.into_iter()
        .flat_map(|(names, kind)| names.iter().map(move |&name| (name.to_owned(), function(name, kind.clone()))))
}

pub fn function(name: &str, aggregation: Aggregation) -> Arc<AggregateUDF> {
    let signature = Signature::user_defined(Volatility::Immutable);
    Arc::new(AggregateFunction { name: name.to_owned(), aggregation, signature }.into())
}

impl AggregateFunction {
    pub fn of(function: &AggregateUDF) -> &Self {
        (function.inner().as_ref() as &dyn Any).downcast_ref().expect("every aggregate is one of these")
    }

    fn is_count(&self) -> bool {
        matches!(self.aggregation, Aggregation::Plain(Function::Count | Function::SketchedDistinct))
    }

    /// What it needs, and the types that it takes the `given` ones as if they are that.
    fn takes(&self, given: &[DataType]) -> (&'static str, Option<Vec<DataType>>) {
        use Aggregation::*;
        let number = |kind: &DataType| match kind {
            _ if kind.is_integer() || kind.is_null() => Some(DataType::Int64),
            _ if kind.is_floating() => Some(DataType::Float64),
            _ => kind.is_numeric().then(|| kind.clone()),
        };
        let sortable = |kind: &DataType| (!kind.is_nested()).then(|| kind.clone());
        let one = |take: &dyn Fn(&DataType) -> Option<DataType>| {
            if let [kind] = given { take(kind).map(|it| vec![it]) } else { None }
        };
        let two = |first: &dyn Fn(&DataType) -> Option<DataType>, second: &dyn Fn(&DataType) -> Option<DataType>| {
            if let [a, b] = given { first(a).zip(second(b)).map(|(a, b)| vec![a, b]) } else { None }
        };
        let fraction = |kind: &DataType| number(kind).and(Some(DataType::Float64));
        match &self.aggregation {
            Plain(Function::Min | Function::Max) => ("one value that has an order", one(&sortable)),
            Plain(function) if function.reads() == recant_plan::Kind::Item => {
                ("one value", one(&|it| Some(it.clone())))
            }
            Plain(_) => ("one number", one(&number)),
            Quantile => (
                "a number or a time, and a fraction",
                two(&|kind| number(kind).or(kind.is_temporal().then(|| kind.clone())), &fraction),
            ),
            Interpolated | Approximate => ("a number and a fraction", two(&number, &fraction)),
            Top => ("a value, and how many", two(&sortable, &|kind| kind.is_integer().then_some(DataType::Int64))),
            By(_) => ("a value, and what it is chosen by", two(&sortable, &sortable)),
            Logical(_) => {
                ("one boolean", one(&|it| (*it == DataType::Boolean || it.is_null()).then_some(DataType::Boolean)))
            }
            Custom(_, [value, _]) => ("one value", one(&|_| Some(value.clone()))),
            Grouping => ("keys", Some(given.to_vec())),
        }
    }
}

impl AggregateUDFImpl for AggregateFunction {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    /// DataFusion's leaves casts out, and so gives different calls one name.
    fn schema_name(&self, call: &AggregateFunctionParams) -> Result<String> {
        self.display_name(call)
    }

    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>> {
        let (needs, taken) = self.takes(given);
        let given = || given.iter().map(type_name).collect::<Vec<_>>().join(", ");
        taken.map_or_else(|| refuse(&self.name, format!("{} takes {needs}, and not ({})", self.name, given())), Ok)
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        use Aggregation::*;
        let value = arguments.first().cloned().unwrap_or(DataType::Null);
        let finer = |places: i8| match value {
            DataType::Decimal128(_, scale) => DataType::Decimal128(DIGITS, (scale + places).min(DIGITS as i8)),
            _ if places == 0 => value.clone(),
            _ => DataType::Float64,
        };
        Ok(match &self.aggregation {
            _ if self.is_count() => DataType::Int64,
            Plain(Function::Sum) => finer(0),
            Plain(Function::Median) => finer(1),
            Plain(Function::Mad) => finer(2),
            Plain(Function::Min | Function::Max) | Quantile | By(_) | Logical(_) => value,
            Plain(Function::DdSketch { .. } | Function::HyperLogLog | Function::TDigest) | Top => DataType::Utf8,
            Plain(_) | Interpolated | Approximate => DataType::Float64,
            Custom(_, [_, result]) => result.clone(),
            Grouping => DataType::Int32,
        })
    }

    fn is_nullable(&self) -> bool {
        !self.is_count()
    }

    /// The result of no rows.
    fn default_value(&self, kind: &DataType) -> Result<ScalarValue> {
        match &self.aggregation {
            _ if self.is_count() => Ok(0_i64.into()),
            Aggregation::Custom(..)
            | Aggregation::Top
            | Aggregation::Plain(Function::DdSketch { .. } | Function::HyperLogLog | Function::TDigest) => {
                refuse(&self.name, format!("{} cannot be in a correlated subquery; join its result instead", self.name))
            }
            _ => ScalarValue::try_from(kind),
        }
    }

    fn supports_within_group_clause(&self) -> bool {
        matches!(self.aggregation, Aggregation::Quantile | Aggregation::Interpolated | Aggregation::Approximate)
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        internal_err!("the engine computes {}", self.name)
    }
}
