//! Exact ranks where a result is read just once: the values are only listed, and one is selected at the end.

use std::cmp::Reverse;
use std::{iter, mem};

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
    /// The values that came singly and have at most six places, in millionths, and those that were retracted so.
    listed: Vec<i64>,
    retracted: Vec<i64>,
    /// How long the lists were when they were last found to have few repeats.
    checked: usize,
    counted: ValueCounts<Number>,
    /// Whether listed values have been moved there.
    has_spilled: bool,
}

impl Bag {
    pub fn add_all(amounts: Amounts, bags: &mut [Self]) {
        amounts.add_to(bags, Self::add);
    }

    #[inline(always)]
    fn add(&mut self, millionths: i64, weight: isize) {
        match weight {
            1 => self.listed.push(millionths),
            -1 => self.retracted.push(millionths),
            _ => self.counted.update(Number::millionths(millionths), weight),
        }
    }

    pub fn counts(&self) -> ValueCounts<Number> {
        let [mut listed, mut unmatched] = self.netted();
        listed.sort_unstable();
        let mut counts = ValueCounts::from_iter(listed.into_iter().map(Number::millionths));
        counts.merge(&self.counted);
        count(&mut unmatched, -1, &mut counts);
        counts
    }

    /// The two lists, without the values that cancel.
    fn netted(&self) -> [Vec<i64>; 2] {
        let [mut listed, mut retracted, mut unmatched] = [self.listed.clone(), self.retracted.clone(), Vec::new()];
        if !retracted.is_empty() {
            listed.sort_unstable();
            retracted.sort_unstable_by_key(|&value| Reverse(value));
            listed.retain(|&value| {
                unmatched.extend(iter::from_fn(|| retracted.pop_if(|least| *least < value)));
                retracted.pop_if(|least| *least == value).is_none()
            });
            unmatched.append(&mut retracted);
        }
        [listed, unmatched]
    }

    /// Counts the listed values instead, if they repeat so much that this takes less room.
    fn compact(&mut self) {
        if self.listed.len() + self.retracted.len() < 2 * self.checked + LEAST_GROWTH {
            return;
        }
        if !self.retracted.is_empty() {
            [self.listed, self.retracted] = self.netted();
            self.has_spilled |= !self.retracted.is_empty();
            count(&mut mem::take(&mut self.retracted), -1, &mut self.counted);
        }
        self.listed.sort_unstable();
        self.checked = self.listed.len();
        if self.listed.chunk_by(PartialEq::eq).count() * TREE_COST <= self.listed.len() {
            count(&mut mem::take(&mut self.listed), 1, &mut self.counted);
            (self.checked, self.has_spilled) = (0, true);
        }
    }
}

fn count(list: &mut [i64], sign: isize, counts: &mut ValueCounts<Number>) {
    list.sort_unstable();
    list.chunk_by(PartialEq::eq)
        .for_each(|same| counts.update(Number::millionths(same[0]), sign * same.len() as isize));
}

#[derive(Clone, Copy)]
pub enum Selection {
    Min,
    Max,
    Median,
    Quantile(Quantile),
}

impl Selection {
    fn of_counts(self, counts: &ValueCounts<Number>) -> Option<Number> {
        match self {
            Self::Min => counts.min(),
            Self::Max => counts.max(),
            Self::Median => counts.median(),
            Self::Quantile(quantile) => counts.quantile(quantile),
        }
    }

    fn of_list(self, listed: &mut [i64]) -> Option<Number> {
        let count = Some(listed.len() as i64).filter(|&count| count > 0)?;
        let mut nth = |rank: i64| Number::millionths(*listed.select_nth_unstable(rank as usize).1);
        match self {
            Self::Min => Some(nth(0)),
            Self::Max => Some(nth(count - 1)),
            Self::Quantile(quantile) => quantile.rank(count).map(nth),
            Self::Median => {
                let mut middle = ValueCounts::default();
                [Quantile::MEDIAN.rank(count)?, count / 2].into_iter().for_each(|rank| middle.update(nth(rank), 1));
                middle.median()
            }
        }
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
            Some(millionths) => bag.add(millionths, diff),
            None => bag.counted.update(number, diff),
        }
    }

    fn merge(&self, bag: &mut Bag, other: &Bag) {
        bag.listed.extend_from_slice(&other.listed);
        bag.retracted.extend_from_slice(&other.retracted);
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
        bag.retracted.clear();
        for part in rest {
            bag.listed.extend_from_slice(&part.listed);
            bag.retracted.extend_from_slice(&part.retracted);
        }
    }

    fn settle(&self, bag: &mut Bag) {
        bag.compact();
    }

    fn is_zero(&self, bag: &Bag) -> bool {
        (bag.listed.len() == bag.retracted.len() || !bag.counted.is_zero()) && bag.counts().is_zero()
    }

    fn read(&self, bag: &Bag, _: &Context) -> Option<Number> {
        match (bag.listed.is_empty() && bag.retracted.is_empty(), bag.counted.is_zero()) {
            (true, _) => self.of_counts(&bag.counted),
            (_, true) => self.of_list(&mut bag.netted()[0]),
            _ => self.of_counts(&bag.counts()),
        }
    }

    fn heap_bytes(&self, bag: &Bag) -> usize {
        (bag.listed.capacity() + bag.retracted.capacity()) * size_of::<i64>() + bag.counted.heap_bytes()
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Few values repeat and so spill, and retractions may come before their inserts.
    #[test]
    fn a_bag_reads_as_the_counts_of_its_changes_do() {
        for (seed, values) in [3, 40, 900, 100_000].into_iter().cycle().take(12).enumerate() {
            let (mut random, mut bag) = (Xoshiro256PlusPlus::seed_from_u64(seed as u64), Bag::default());
            let (mut counts, mut changes) = (ValueCounts::default(), Vec::new());
            let weights = &[1, 1, 1, -1, 2][..3 + seed / 4];
            for _ in 0..3000 {
                let value = Number::millionths(random.random_range(0..values) * 250_000);
                changes.push((value, weights[random.random_range(0..weights.len())]));
            }
            let undone = changes.iter().map(|&(value, weight)| (value, -weight));
            for part in Vec::from_iter(changes.iter().copied().chain(undone)).chunks(170) {
                let mut other = Bag::default();
                for &(value, weight) in part {
                    Selection::Max.update(&mut other, &Cell::Number(value), weight);
                    counts.update(value, weight);
                }
                Selection::Max.merge(&mut bag, &other);
                bag.compact();
                let read =
                    [Selection::Min, Selection::Max, Selection::Median].map(|it| it.read(&bag, &Context::default()));
                assert_eq!(read, [counts.min(), counts.max(), counts.median()], "seed {seed}");
                assert_eq!(Selection::Max.is_zero(&bag), counts.is_zero());
            }
            assert!(Selection::Max.is_zero(&bag));
        }
    }
}
