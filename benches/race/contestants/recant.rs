//! Recant through its public API, as a user would call it.

use std::cmp::Reverse;

use differential_dataflow::input::Input;
use recant::prelude::*;

use crate::buckets::bucket;
use crate::driver::Rows;
use crate::lap::Answer;
use crate::load::{FRAME, INTERVAL, Row, SIZE, SLIDE, is_answer, is_dimension, unpack};

pub fn sum<const SLIDE: i64>(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    rows.window(every(SLIDE), (Count, Sum)).results.map(sum_answer)
}

pub(super) fn sum_answer((key, (window, (count, sum))): (u32, (Window, (i64, Option<Number>)))) -> Answer {
    [key.into(), window.start, count, sum.and_then(Number::to_i64).expect("integers have a whole sum")]
}

/// Sums the values as hundredths, which fill a float's mantissa. Scaled back, the answers are those of [`sum`].
pub fn float_sum(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    let aggregate = (Count, Sum.of(|&cents: &i64| cents as f64 * 0.01));
    rows.window(every(SLIDE), aggregate).results.map(|(key, (window, (count, sum)))| {
        [key.into(), window.start, count, (sum.expect("no value is null").to_f64() * 100.0).round() as i64]
    })
}

pub fn p99(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    rows.window(every(SLIDE), p99_aggregate()).results.map(p99_answer)
}

pub fn lag(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    rows.lag(1).flat_map(lag_answer)
}

pub fn join(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    let pairs = rows.clone().filter(|row| !is_dimension(row)).inner_join(rows.filter(is_dimension));
    pairs.map(|(user, (left, right))| [user.into(), left.0, right.0, left.1 - right.1])
}

pub fn top_ten(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    let highest = rows.map(|(key, (time, value))| (key, Reverse((value, time)))).top_by(10, |_| ());
    highest.map(|(key, Reverse((value, time)))| [key.into(), time, value, 0])
}

pub fn rolling_sum(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    let sums = rows.rolling(Frame::span(FRAME).expect("it is positive"), Sum);
    sums.map(|(key, (time, (_, sum)))| {
        [key.into(), time, sum.and_then(Number::to_i64).expect("integers have a whole sum"), 0]
    })
}

/// Any row may be retracted, so the watermark stays at the beginning, and all are kept as they are by the peers.
pub fn interval_join(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    let still = Watermark::from_levels(rows.scope().new_collection_from([]).1);
    let rows = Timed::new(rows, still);
    let (questions, answers) =
        (rows.clone().filter(|_, &value| !is_answer(value)), rows.filter(|_, &value| is_answer(value)));
    let pairs = questions.interval_join(answers, 0..=INTERVAL);
    pairs.rows_as(|key, time, (left, right)| [key.into(), time, right.0, left - right.1])
}

pub(super) fn p99_aggregate() -> impl Aggregate<i64, Output = Option<[Number; 1]>> {
    Quantiles::new([0.99]).expect("0.99 is a fraction")
}

pub(super) fn p99_answer((key, (window, quantiles)): (u32, (Window, Option<[Number; 1]>))) -> Answer {
    let [p99] = quantiles.expect("no value is null");
    [key.into(), window.start, bucket(p99.to_f64()).into(), 0]
}

/// (event time, value)
type Point = (i64, i64);

#[inline]
pub(super) fn lag_answer((key, (row, earlier)): (u32, (Point, Option<Point>))) -> Option<Answer> {
    earlier.map(|earlier| [key.into(), earlier.0, row.0, row.1.cmp(&earlier.1) as i64])
}

pub fn distinct(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    rows.window(every(SLIDE), distinct_users()).results.map(count_answer)
}

pub(super) fn distinct_users() -> impl Aggregate<i64, Output = i64> {
    ExactDistinct.of(|&user: &i64| user as u32)
}

pub(super) fn count_answer((key, (window, count)): (u32, (Window, i64))) -> Answer {
    [key.into(), window.start, count, 0]
}

pub fn hyperloglog(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    rows.window(every(SLIDE), Distinct::default()).results.map(count_answer)
}

/// The sum and the p99 of the values, and about how many users there are.
pub fn all_three(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    let of_values = (Sum, p99_aggregate()).of(|&both: &i64| unpack(both).0);
    let aggregate = (of_values, Distinct::default().of(|&both: &i64| unpack(both).1));
    rows.window(every(SLIDE), aggregate).results.map(|(key, (window, ((sum, p99), users)))| {
        let [key, start, p99, _] = p99_answer((key, (window, p99)));
        [key, start, sum.and_then(Number::to_i64).expect("integers have a whole sum"), p99 << 32 | users]
    })
}

pub(super) fn every(slide: i64) -> Sliding {
    Sliding::new(SIZE, slide).expect("the size and the slide are positive")
}
