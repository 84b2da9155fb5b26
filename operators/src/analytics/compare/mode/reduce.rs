//! From a nested value to one number.

use foldhash::HashMap;

use super::product::Product;
use crate::compare::Event;
use crate::exact::{ExactSum, Keep};
use crate::{Number, Value, ValueKind};

/// An aggregate of all the numbers in a value, at any depth.
///
/// Nulls within it are skipped. Text, bools and symbolic references make it incomparable, as does NaN. The sum of `[]`
/// is 0 and its product is 1; the other aggregates need a number. The result for integers and decimals is exact if it
/// fits 38 digits, and is otherwise rounded once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Op {
    /// The sum.
    Sum,
    /// The product. One of thousands of digits, or with NaN or an infinity, is rounded at each step.
    Product,
    /// The least number.
    Min,
    /// The greatest number.
    Max,
    /// The sum over the count of numbers. It is not a mean of means.
    Mean,
}

/// What happens when a product of 64-bit integers is outside `i64`, or finite numbers give a result past the largest float.
/// Only the final result counts, so a product with a zero never overflows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overflow {
    /// The item is incomparable.
    #[default]
    Checked,
    /// The result is the end of the range.
    Saturating,
    /// The result is a float, which may be infinite.
    Float,
}

/// Smaller values are quicker to reduce again than to look up.
const WORTH_REMEMBERING: u64 = 64;

impl Op {
    pub(in crate::analytics::compare) fn reduce(self, value: &Value, overflow: Overflow) -> Result<Number, Event> {
        match value.as_number() {
            Some(number) => Ok(number),
            None if value.kind() == ValueKind::Null => Err(Event::NoNumbers),
            // An exact sum counts its numbers in an `i64`.
            None if value.size() > i64::MAX as u64 => Err(Event::OutOfSteps),
            None => self.total(value, &mut HashMap::default())?.read(self, overflow),
        }
    }

    fn total(self, value: &Value, memo: &mut HashMap<usize, Total>) -> Result<Total, Event> {
        let mut total = Total::of(self, value)?;
        for child in value.children() {
            match memo.get(&child.address()) {
                Some(known) => total.merge(known),
                None => {
                    let part = self.total(child, memo)?;
                    total.merge(&part);
                    if child.size() >= WORTH_REMEMBERING {
                        memo.insert(child.address(), part);
                    }
                }
            }
        }
        Ok(total)
    }

    /// For each level above the last, a list of the aggregates of the parts there, with null for a part that has none.
    pub(super) fn by_level(self, value: &Value, overflow: Overflow) -> Result<Vec<Value>, Event> {
        let (mut levels, mut parts, mut memo) = (Vec::new(), vec![value], HashMap::default());
        for _ in 0..value.depth().max(1) {
            let aggregates = parts.iter().map(|part| {
                let total = memo.remove(&part.address()).map_or_else(|| self.total(part, &mut memo), Ok)?;
                match total.read(self, overflow) {
                    Err(Event::NoNumbers) => Ok(Value::NULL),
                    _ if part.kind() == ValueKind::Null => Ok(Value::NULL),
                    aggregate => aggregate.map(Value::from),
                }
            });
            levels.push(Value::list(aggregates.collect::<Result<Vec<_>, _>>()?).map_err(|_| Event::TooDeep)?);
            parts = parts.into_iter().flat_map(Value::children).collect();
        }
        Ok(levels)
    }
}

/// Only the field for the aggregate at hand is filled in.
#[derive(Default)]
struct Total {
    sum: ExactSum,
    product: Option<Product>,
    extremes: Option<(Number, Number)>,
    has_non_finite: bool,
}

impl Total {
    /// The value's own share, without its children.
    fn of(op: Op, value: &Value) -> Result<Self, Event> {
        let mut total = Self::default();
        if let Some(number) = value.as_number() {
            total.has_non_finite = !number.is_finite();
            match op {
                Op::Sum | Op::Mean => total.sum.update(number, 1),
                Op::Product => total.product = Some(number.into()),
                Op::Min | Op::Max => total.extremes = Some((number, number)),
            }
        } else if !value.is_nested() && value.kind() != ValueKind::Null {
            return Err(Event::NotNumeric(value.clone()));
        }
        Ok(total)
    }

    fn merge(&mut self, other: &Self) {
        self.sum.merge(&other.sum);
        self.product = self.product.take().into_iter().chain(other.product.clone()).reduce(Product::times);
        self.extremes = self.extremes.into_iter().chain(other.extremes).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.has_non_finite |= other.has_non_finite;
    }

    fn read(&self, op: Op, overflow: Overflow) -> Result<Number, Event> {
        let result = match op {
            Op::Sum => self.sum.sum().unwrap_or_default(),
            Op::Mean if self.sum.count() == 0 => return Err(Event::NoNumbers),
            Op::Mean => self.sum.divided_by(self.sum.count(), Keep::Decimal),
            Op::Product => self.product.as_ref().map_or(Ok(1.into()), |product| product.read(overflow))?,
            // NaN sorts last, so the greatest shows whether there is one.
            Op::Min | Op::Max => match self.extremes.ok_or(Event::NoNumbers)? {
                (least, greatest) if op == Op::Min && !greatest.is_nan() => least,
                (_, greatest) => greatest,
            },
        };
        match overflow {
            _ if result.is_finite() || self.has_non_finite => Ok(result),
            Overflow::Checked => Err(Event::Overflow),
            Overflow::Saturating => Ok(f64::MAX.copysign(result.to_f64()).into()),
            Overflow::Float => Ok(result),
        }
    }
}
