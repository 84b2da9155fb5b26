//! Exact ranks where a result is read just once: the values are only listed, and one is selected at the end.

use recant_operators::aggregate::{Aggregate, Context, Median};
use recant_operators::exact::ValueCounts;
use recant_operators::{Number, Numeric, Quantile};
use recant_plan::Cell;
use serde::{Deserialize, Serialize};

use super::amounts::{Amounts, millionths};

/// A list is looked at once it has doubled, and grown by this much.
const LEAST_GROWTH: usize = 1024;
/// A value takes about so many times as much room in a tree as in a list.
const TREE_COST: usize = 6;

/// It gives what [`ValueCounts`] of the same values do.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bag {
    /// The values that came singly and have at most six places, in millionths.
    listed: Vec<i64>,
    /// How long that list was when it was last found to have few repeats.
    checked: usize,
    counted: ValueCounts<Number>,
    /// Whether listed values have been moved there.
    has_spilled: bool,
}

impl Bag {
    pub fn add_all(amounts: Amounts, bags: &mut [Self]) {
        amounts.add_to(bags, |bag, millionths, weight| match weight {
            1 => bag.listed.push(millionths),
            _ => bag.counted.update(Number::millionths(millionths), weight),
        });
    }

    pub fn counts(&self) -> ValueCounts<Number> {
        let (mut counts, mut listed) = (self.counted.clone(), self.listed.clone());
        listed.sort_unstable();
        count_sorted(&listed, &mut counts);
        counts
    }

    /// Counts the listed values instead, if they repeat so much that this takes less room.
    fn compact(&mut self) {
        if self.listed.len() < 2 * self.checked + LEAST_GROWTH {
            return;
        }
        self.listed.sort_unstable();
        self.checked = self.listed.len();
        if self.listed.chunk_by(PartialEq::eq).count() * TREE_COST <= self.listed.len() {
            count_sorted(&std::mem::take(&mut self.listed), &mut self.counted);
            (self.checked, self.has_spilled) = (0, true);
        }
    }
}

fn count_sorted(sorted: &[i64], counts: &mut ValueCounts<Number>) {
    sorted.chunk_by(PartialEq::eq).for_each(|same| counts.update(Number::millionths(same[0]), same.len() as isize));
}

#[derive(Clone, Copy)]
pub enum Selection {
    Median,
    Quantile(Quantile),
}

impl Selection {
    fn of_counts(self, counts: &ValueCounts<Number>) -> Option<Number> {
        if let Self::Quantile(quantile) = self { counts.quantile(quantile) } else { counts.median() }
    }

    fn of_list(self, listed: &mut [i64]) -> Option<Number> {
        let count = listed.len() as i64;
        let mut nth = |rank: i64| Number::millionths(*listed.select_nth_unstable(rank as usize).1);
        if let Self::Quantile(quantile) = self {
            return quantile.rank(count).map(nth);
        }
        let mut middle = ValueCounts::default();
        [Quantile::MEDIAN.rank(count)?, count / 2].into_iter().for_each(|rank| middle.update(nth(rank), 1));
        middle.median()
    }
}

impl Aggregate<Cell> for Selection {
    type State = Bag;
    type Output = Option<Number>;

    fn make(&self) -> Bag {
        Bag::default()
    }

    #[inline(always)]
    fn update(&self, bag: &mut Bag, value: &Cell, diff: isize) {
        let Some(number) = value.number() else { return };
        match millionths(number) {
            Some(millionths) if diff == 1 => bag.listed.push(millionths),
            _ => bag.counted.update(number, diff),
        }
    }

    fn merge(&self, bag: &mut Bag, other: &Bag) {
        bag.listed.extend_from_slice(&other.listed);
        bag.checked += other.checked;
        bag.counted.merge(&other.counted);
        bag.has_spilled |= other.has_spilled;
    }

    fn unmerge<'a>(
        &self,
        bag: &mut Bag,
        gone: impl Iterator<Item = &'a Bag> + Clone,
        rest: impl Iterator<Item = &'a Bag> + Clone,
    ) {
        if bag.has_spilled || gone.clone().chain(rest.clone()).any(|part| part.has_spilled) {
            *bag = Bag::default();
            return rest.for_each(|part| self.merge(bag, part));
        }
        let counted = |part: &'a Bag| &part.counted;
        Aggregate::<Cell>::unmerge(&Median, &mut bag.counted, gone.map(counted), rest.clone().map(counted));
        bag.listed.clear();
        rest.for_each(|part| bag.listed.extend_from_slice(&part.listed));
    }

    fn settle(&self, bag: &mut Bag) {
        bag.compact();
    }

    fn is_zero(&self, bag: &Bag) -> bool {
        bag.listed.is_empty() && bag.counted.is_zero()
    }

    fn read(&self, bag: &Bag, _: &Context) -> Option<Number> {
        match (bag.listed.is_empty(), bag.counted.is_zero()) {
            (true, _) => self.of_counts(&bag.counted),
            (_, true) => self.of_list(&mut bag.listed.clone()),
            _ => self.of_counts(&bag.counts()),
        }
    }

    fn heap_bytes(&self, bag: &Bag) -> usize {
        bag.listed.capacity() * size_of::<i64>() + bag.counted.heap_bytes()
    }
}
