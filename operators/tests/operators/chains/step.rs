//! Each operator of `Timed` as a step from rows to rows of the same type, so that any can follow any other.

use rand::RngExt;
use recant_operators::compare::Relation;
use recant_operators::prelude::*;
use recant_operators::timely::dataflow::operators::ToStream;

use crate::generate::{Random, pick};
use crate::model::time::Grid;

pub type Chain<'s> = Timed<'s, u64, u8, i64>;

pub const KINDS: [JoinKind; 6] =
    [JoinKind::Inner, JoinKind::Left, JoinKind::Right, JoinKind::Full, JoinKind::Semi, JoinKind::Anti];
pub const TABLE: [(u8, i64); 3] = [(0, 5), (0, 6), (2, 7)];

/// The joins take the chain's source, without its even values, for their other side.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Window(Grid),
    WindowFinal(Grid),
    WindowFilled(Grid, usize),
    Sessions(i64),
    InWindows(Grid),
    Group,
    Top(usize),
    RankedTop(usize),
    TopWithTies(usize),
    Lag(usize),
    Lead(usize),
    RollingRows(usize),
    /// `None` is a running total.
    RollingSpan(Option<i64>),
    Expire(u64),
    Compare,
    IntervalJoin(JoinKind, i64, i64),
    WindowJoin(JoinKind, Grid),
    Asof(Option<u64>),
    LeftTableJoin,
    Concat,
    /// Moves each row back by its value modulo this.
    Retime(i64),
}

pub const STEPS: usize = 21;

/// One value for several, which are hardly ever mistaken for others.
pub fn mix<const N: usize>(parts: [Option<i64>; N]) -> i64 {
    let step = |mixed: i64, part: &Option<i64>| {
        mixed * (mixed + 1_009) + 31 * part.map_or(0, |part| part.rem_euclid(1_000_000_007) + 1)
    };
    parts.iter().fold(7, |mixed, part| step(mixed, part) % 1_000_000_007)
}

pub fn order(value: &i64) -> i64 {
    -(value.rem_euclid(3))
}

fn figures((count, sum, max): (i64, Option<Number>, Option<Number>)) -> Option<i64> {
    let whole = |number: Number| number.to_i128().unwrap().rem_euclid(1_000_000_007) as i64;
    Some(mix([Some(count), sum.map(whole), max.map(whole)]))
}

impl Step {
    pub fn random(random: &mut Random, kind: usize) -> Self {
        let grid = pick(
            random,
            &[Grid::tumbling(4), Grid { size: 6, slide: 2, offset: 1 }, Grid { size: 5, slide: 3, offset: 0 }],
        );
        let (count, join, least) = (random.random_range(0..4), pick(random, &KINDS), random.random_range(-6..4));
        let span = random.random_range(0..9);
        let steps: [_; STEPS] = [
            Self::Window(grid),
            Self::WindowFinal(grid),
            Self::WindowFilled(grid, count),
            Self::Sessions(1 + span / 3),
            Self::InWindows(grid),
            Self::Group,
            Self::Top(count),
            Self::RankedTop(count + 1),
            Self::TopWithTies(count),
            Self::Lag(count),
            Self::Lead(count),
            Self::RollingRows(count + 1),
            Self::RollingSpan((count > 0).then_some(span)),
            Self::Expire(span as u64 * 3),
            Self::Compare,
            Self::IntervalJoin(join, least, least + span - 1),
            Self::WindowJoin(join, grid),
            Self::Asof((count > 0).then_some(span as u64)),
            Self::LeftTableJoin,
            Self::Concat,
            Self::Retime(1 + span),
        ];
        steps[kind]
    }

    pub fn apply<'s>(self, rows: Chain<'s>, source: Chain<'s>) -> Chain<'s> {
        let (other, all) = (source.filter(|_, value| value % 2 != 0), (Count, Sum, Max));
        let result = |key, (window, result): (Window, _)| (key, mix([Some(window.start), figures(result)]));
        let paired = |key, (value, other): (i64, Option<(i64, i64)>)| {
            (key, mix([Some(value), other.map(|row| row.0), other.map(|row| row.1)]))
        };
        let rolled = |key, (value, result)| (key, mix([Some(value), figures(result)]));
        match self {
            Self::Window(grid) => rows.window(grid.spec(), all).map(result),
            Self::WindowFinal(grid) => rows.window_final(grid.spec(), all).map(result),
            Self::WindowFilled(grid, most) => rows.window_filled(grid.spec(), all, most).map(result),
            Self::Sessions(gap) => rows.window(Session::new(gap).unwrap(), all).map(result),
            Self::InWindows(grid) => rows
                .with_time()
                .in_windows(grid.spec())
                .map(|key, (_, (time, value))| (key, mix([Some(time), Some(value)]))),
            Self::Group => rows.group(all).map(|key, result| (key, mix([figures(result)]))),
            Self::Top(count) => rows.top_by(count, order),
            Self::RankedTop(count) => {
                rows.ranked_top_by(count, order).map(|key, (rank, value)| (key, mix([Some(rank as i64), Some(value)])))
            }
            Self::TopWithTies(count) => rows.top_with_ties_by(count, order),
            Self::Lag(k) => rows.lag(k).map(paired),
            Self::Lead(k) => rows.lead(k).map(paired),
            Self::RollingRows(count) => rows.rolling(Frame::rows(count).unwrap(), all).map(rolled),
            Self::RollingSpan(span) => {
                rows.rolling(span.map_or(Frame::RUNNING, |span| Frame::span(span).unwrap()), all).map(rolled)
            }
            Self::Expire(lifetime) => rows.expire(lifetime),
            Self::Compare => {
                let compared =
                    rows.map(|key, value| (key, Value::from(value))).compare(Evaluator::default()).comparisons;
                compared.map(|key, comparison| {
                    let [previous, current] =
                        [&comparison.previous, &comparison.current].map(|entry| entry.value.to_string().parse().ok());
                    let relation = [Relation::Decreasing, Relation::Stable, Relation::Increasing]
                        .iter()
                        .position(|known| *known == comparison.outcome.relation);
                    (
                        key,
                        mix([
                            Some(comparison.previous.position),
                            previous,
                            current,
                            relation.map(|index| index as i64 - 1),
                        ]),
                    )
                })
            }
            Self::IntervalJoin(kind, least, most) => rows
                .interval_join_as(kind, other, least..=most)
                .map(|key, (left, right)| (key, mix([left, right.map(|row| row.0), right.map(|row| row.1)]))),
            Self::WindowJoin(kind, grid) => {
                let with_time =
                    |rows: Chain<'s>| rows.with_time().map(|key, (time, value)| (key, mix([Some(time), Some(value)])));
                with_time(rows)
                    .window_join_as(kind, with_time(other), grid.spec())
                    .map(|key, (_, (left, right))| (key, mix([left, right])))
            }
            Self::Asof(tolerance) => rows.asof_join(other, tolerance).map(paired),
            Self::LeftTableJoin => {
                let is_first = rows.rows().scope().index() == 0;
                let table = TABLE.into_iter().filter(move |_| is_first).to_stream(rows.rows().scope()).to_collection();
                apart(rows.left_table_join(table).map(|key, (value, entry)| (key, mix([Some(value), entry]))))
            }
            Self::Concat => rows.concat(other),
            Self::Retime(modulus) => {
                rows.retime(modulus as u64 - 1, move |time, value| time - value.rem_euclid(modulus))
            }
        }
    }
}

/// Keeps the windows that follow from moving the watermark of what came before.
pub fn apart(rows: Chain<'_>) -> Chain<'_> {
    rows.retime(0, |time, _| time)
}
