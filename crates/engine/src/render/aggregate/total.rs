//! A sum that needs no allocation for amounts of money, of which a job may keep millions.

use differential_dataflow::difference::Multiply;
use recant_operators::aggregate::{Aggregate, Context};
use recant_operators::exact::ExactSum;
use recant_operators::{Number, Numeric};
use recant_plan::Cell;
use serde::{Deserialize, Serialize};

use super::amounts::{Amounts, millionths};

/// It gives what an [`ExactSum`] of the same values does.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Total {
    /// The sum and the count of the values that have at most six places, for as long as that sum fits.
    millionths: i64,
    count: i64,
    others: Option<Box<ExactSum>>,
}

impl Total {
    pub fn add_all(amounts: Amounts, totals: &mut [Self]) {
        amounts.add_to(totals, |total, millionths, weight| match weight {
            1 => total.add(millionths, 1),
            _ => total.update(Number::millionths(millionths), weight),
        });
    }

    #[inline(always)]
    fn update(&mut self, value: Number, diff: isize) {
        match millionths(value).and_then(|millionths| millionths.checked_mul(diff as i64)) {
            Some(millionths) => self.add(millionths, diff as i64),
            None => self.others.get_or_insert_default().update(value, diff),
        }
    }

    #[inline(always)]
    fn add(&mut self, millionths: i64, count: i64) {
        self.millionths = self.millionths.checked_add(millionths).unwrap_or_else(|| self.spill(millionths));
        self.count = self.count.wrapping_add(count);
    }

    /// Moves the millionths so far to the others, and returns the `next`.
    #[cold]
    fn spill(&mut self, next: i64) -> i64 {
        add_uncounted(self.others.get_or_insert_default(), self.millionths);
        next
    }

    #[inline]
    pub fn sum(&self) -> Option<Number> {
        match self.others {
            None => (self.count != 0).then(|| Number::millionths(self.millionths)),
            Some(_) => self.exact().sum(),
        }
    }

    #[inline(never)]
    pub fn exact(&self) -> ExactSum {
        let mut sum = self.others.as_deref().cloned().unwrap_or_default();
        add_uncounted(&mut sum, self.millionths);
        sum.update(Number::ZERO, self.count as isize);
        sum
    }
}

fn add_uncounted(sum: &mut ExactSum, millionths: i64) {
    sum.update(Number::millionths(millionths), 1);
    sum.update(Number::ZERO, -1);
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
            match (&part.others, part.millionths.checked_neg()) {
                (None, Some(millionths)) => total.add(millionths, part.count.wrapping_neg()),
                _ => total.others.get_or_insert_default().merge(&part.exact().multiply(&-1_isize)),
            }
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
