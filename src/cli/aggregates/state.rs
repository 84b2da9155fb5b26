//! The library's data structures behind one type, chosen at run time.

use std::mem::discriminant;

use recant::Number;
use recant::exact::{ExactSum, Moments, ValueCounts};
use recant::sketch::{DdSketch, Sketch};
use serde::{Deserialize, Serialize};

use super::AggregateArgs;
use super::measure::Function;
use crate::failure::Result;
use crate::input::Kind;
use crate::row::Cell;

#[derive(Clone, Serialize, Deserialize)]
pub enum State {
    Count(i64),
    Sum(ExactSum),
    Moments(Box<Moments>),
    Numbers(ValueCounts<Number>),
    DdSketch(Box<DdSketch>),
}

impl State {
    pub fn for_function(function: Function, args: &AggregateArgs) -> Result<Self> {
        use Function::*;
        Ok(match function {
            Count => Self::Count(0),
            Sum | Mean => Self::Sum(ExactSum::default()),
            Variance | StdDev => Self::Moments(Box::default()),
            Min | Max | Median | ExactQuantile(_) => Self::Numbers(ValueCounts::default()),
            Quantile(_) => Self::DdSketch(DdSketch::new(args.accuracy)?.into()),
        })
    }

    pub fn reads(&self) -> Kind {
        if matches!(self, Self::Count(_)) { Kind::Item } else { Kind::Number }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other)
    }

    /// With no cell, the row itself is counted.
    #[inline]
    pub fn update(&mut self, cell: Option<&Cell>, diff: isize) {
        match (self, cell) {
            (_, Some(Cell::Null)) => {}
            (Self::Count(count), _) => *count = count.wrapping_add(diff as i64),
            (Self::Sum(sum), Some(&Cell::Number(number))) => sum.update(number, diff),
            (Self::Moments(moments), Some(&Cell::Number(number))) => moments.update(number, diff),
            (Self::Numbers(numbers), Some(&Cell::Number(number))) => numbers.update(number, diff),
            (Self::DdSketch(sketch), Some(&Cell::Number(number))) => sketch.update(number, diff),
            _ => unreachable!("a cell is parsed as the kind that its state reads"),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        const ALIKE: &str = "states made by one plan are alike";
        match (self, other) {
            (Self::Count(count), Self::Count(other)) => *count = count.wrapping_add(*other),
            (Self::Sum(sum), Self::Sum(other)) => sum.merge(other),
            (Self::Moments(moments), Self::Moments(other)) => moments.merge(other),
            (Self::Numbers(numbers), Self::Numbers(other)) => numbers.merge(other),
            (Self::DdSketch(sketch), Self::DdSketch(other)) => sketch.merge(other).expect(ALIKE),
            _ => unreachable!("{ALIKE}"),
        }
    }

    pub fn read(&self, function: Function) -> Cell {
        Cell::from(match (self, function) {
            (Self::Count(count), Function::Count) => Some((*count).into()),
            (Self::Sum(sum), Function::Sum) => sum.sum(),
            (Self::Sum(sum), Function::Mean) => sum.mean(),
            (Self::Moments(moments), Function::Variance) => moments.variance(),
            (Self::Moments(moments), Function::StdDev) => moments.std_dev(),
            (Self::Numbers(numbers), Function::Min) => numbers.min(),
            (Self::Numbers(numbers), Function::Max) => numbers.max(),
            (Self::Numbers(numbers), Function::Median) => numbers.median(),
            (Self::Numbers(numbers), Function::ExactQuantile(q)) => numbers.quantile(q),
            (Self::DdSketch(sketch), Function::Quantile(q)) => sketch.quantile(q),
            _ => unreachable!("a function reads the state that was made for it"),
        })
    }

    pub fn is_zero(&self) -> bool {
        match self {
            Self::Count(count) => *count == 0,
            Self::Sum(sum) => sum.is_zero(),
            Self::Moments(moments) => moments.is_zero(),
            Self::Numbers(numbers) => numbers.is_zero(),
            Self::DdSketch(sketch) => sketch.is_zero(),
        }
    }

    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::Count(_) => 0,
            Self::Sum(sum) => sum.heap_bytes(),
            Self::Moments(moments) => size_of::<Moments>() + moments.heap_bytes(),
            Self::Numbers(numbers) => numbers.heap_bytes(),
            Self::DdSketch(sketch) => size_of::<DdSketch>() + sketch.heap_bytes(),
        }
    }
}
