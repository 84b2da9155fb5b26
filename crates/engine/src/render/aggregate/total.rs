//! A sum that needs no allocation for amounts of money, of which a job may keep millions.

use differential_dataflow::difference::Multiply;
use recant_operators::aggregate::{Aggregate, Context};
use recant_operators::exact::ExactSum;
use recant_operators::{Number, Numeric};
use recant_plan::Cell;
use serde::{Deserialize, Serialize};

use super::part::Amounts;

const MILLION: i64 = 1_000_000;
/// Two such sums can be added, and one is an exact decimal of at most 38 digits.
const MOST_MILLIONTHS: u128 = 1 << 120;

/// It gives what an [`ExactSum`] of the same values does.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Total {
    /// The sum and the count of the values that have at most six places.
    millionths: i128,
    count: i64,
    others: Option<Box<ExactSum>>,
}

impl Total {
    pub fn add_all(amounts: Amounts, totals: &mut [Self]) {
        amounts.add_to(totals, |total, millionths, weight| match weight {
            // It would take 2^63 of these to overflow, and the bound is checked when the sum is merged.
            1 => {
                (total.millionths, total.count) =
                    (total.millionths + i128::from(millionths), total.count.wrapping_add(1))
            }
            _ => total.update(Number::millionths(millionths), weight),
        });
    }

    #[inline(always)]
    fn update(&mut self, value: Number, diff: isize) {
        match millionths(value) {
            Some(millionths) if let Ok(diff) = i32::try_from(diff) => {
                self.add(millionths * i128::from(diff), diff.into())
            }
            _ => self.others.get_or_insert_default().update(value, diff),
        }
    }

    #[inline(always)]
    fn add(&mut self, millionths: i128, count: i64) {
        (self.millionths, self.count) = (self.millionths + millionths, self.count.wrapping_add(count));
        if self.millionths.unsigned_abs() > MOST_MILLIONTHS {
            *self = Self { others: Some(self.exact().into()), ..Self::default() };
        }
    }

    #[inline]
    pub fn sum(&self) -> Option<Number> {
        match self.others {
            None => (self.count != 0).then(|| Number::decimal(self.millionths, -6)),
            Some(_) => self.exact().sum(),
        }
    }

    #[inline(never)]
    pub fn exact(&self) -> ExactSum {
        let mut sum = self.others.as_deref().cloned().unwrap_or_default();
        sum.update((self.millionths / i128::from(MILLION)).into(), 1);
        sum.update(Number::millionths((self.millionths % i128::from(MILLION)) as i64), 1);
        sum.update(Number::ZERO, self.count.wrapping_sub(2) as isize);
        sum
    }
}

/// Of a number that has at most six places, and 64 bits of digits.
#[inline(always)]
pub fn millionths(number: Number) -> Option<i128> {
    let (digits, exponent) = number.to_decimal()?;
    let digits = i128::from(i64::try_from(digits).ok()?);
    match exponent {
        0 => Some(digits * i128::from(MILLION)),
        -6 => Some(digits),
        _ => None,
    }
}

/// Something that is read from a [`Total`].
#[derive(Clone)]
pub struct Totalled(pub fn(&Total) -> Option<Number>);

impl Aggregate<Cell> for Totalled {
    type State = Total;
    type Output = Option<Number>;

    fn make(&self) -> Total {
        Total::default()
    }

    #[inline(always)]
    fn update(&self, total: &mut Total, value: &Cell, diff: isize) {
        if let Some(number) = value.number() {
            total.update(number, diff);
        }
    }

    #[inline]
    fn merge(&self, total: &mut Total, other: &Total) {
        total.add(other.millionths, other.count);
        other.others.iter().for_each(|others| total.others.get_or_insert_default().merge(others));
    }

    fn unmerge<'a>(
        &self,
        total: &mut Total,
        gone: impl Iterator<Item = &'a Total> + Clone,
        _: impl Iterator<Item = &'a Total> + Clone,
    ) {
        for part in gone {
            let others = part.others.as_deref().map(|others| Box::new(others.clone().multiply(&-1_isize)));
            self.merge(total, &Total { millionths: -part.millionths, count: part.count.wrapping_neg(), others });
        }
    }

    fn is_zero(&self, total: &Total) -> bool {
        match total.others {
            None => total.count == 0 && total.millionths == 0,
            Some(_) => total.exact().is_zero(),
        }
    }

    #[inline]
    fn read(&self, total: &Total, _: &Context) -> Option<Number> {
        self.0(total)
    }

    #[inline]
    fn heap_bytes(&self, total: &Total) -> usize {
        total.others.as_ref().map_or(0, |others| size_of::<ExactSum>() + others.heap_bytes())
    }
}
