//! The results of a stretch of rows. One state for each frame slides over them.

use std::ops::Range;

use recant_operators::aggregate::{Aggregate as _, Context};
use recant_plan::operators::{Aggregate, Frame, Over, OverFunction};
use recant_plan::{Cell, Row, SortKey};

use super::reach::{Entry, Reach};
use crate::render::aggregate::{Measures, Settings, State, States};

pub struct Functions {
    functions: Vec<OverFunction>,
    first_key: Option<SortKey>,
    /// The measures of each frame, in the order of the functions.
    measures: Vec<(Frame, Measures)>,
    /// How far the frames reach back and ahead.
    pub back: Reach,
    pub ahead: Reach,
    /// How far back the rows themselves are needed. For a frame with no start, the [`Totals`] stand for the rest.
    pub needed: Reach,
}

/// Of all a partition's rows. If a frame has no start, every stretch goes on to the last of them, so what comes before a
/// stretch is the difference.
pub struct Totals {
    rows: i64,
    /// How many rows do not tie with the one before.
    steps: i64,
    /// For each of the measures whose frame has no start.
    states: Vec<Option<States>>,
}

pub struct Stretch<'a> {
    /// Each copy of each.
    pub rows: Vec<&'a Entry>,
    /// Those whose results are wanted. The others are there for their frames.
    pub affected: Range<usize>,
    /// That of the partition, if it comes before the stretch.
    pub first_row: Option<&'a Row>,
}

/// The state of the rows in a `range` of a stretch.
struct Slide<'a> {
    measures: &'a Measures,
    state: States,
    range: Range<usize>,
}

impl Functions {
    pub fn new(over: &Over) -> Self {
        let mut aggregates: Vec<(Frame, Aggregate)> = Vec::new();
        for (_, function) in &over.functions {
            let OverFunction::Measure(measure, frame) = function else { continue };
            match aggregates.iter_mut().find(|(known, _)| known == frame) {
                Some((_, aggregate)) => aggregate.measures.push(measure.clone()),
                None => aggregates
                    .push((*frame, Aggregate { keys: Vec::new(), windowing: None, measures: vec![measure.clone()] })),
            }
        }
        let settings = Settings { is_append_only: false, retracts: true, reads_of_a_row: None };
        let earliest = |frame: Frame| [frame.start, frame.end].into_iter().flatten().map(|it| -i128::from(it)).max();
        Self {
            functions: over.functions.iter().map(|(_, function)| function.clone()).collect(),
            first_key: over.order.first().copied(),
            measures: aggregates.iter().map(|(frame, it)| (*frame, Measures::new(it, &settings))).collect(),
            back: Reach::of(over.frames(), |frame| frame.start.and(earliest(frame))),
            ahead: Reach::of(over.frames(), |frame| Some(frame.end?.max(frame.start.unwrap_or(0)).into())),
            needed: Reach::of(over.frames(), |frame| earliest(frame).or(Some(0))),
        }
    }

    pub fn entry(&self, order: Row, row: Row) -> Entry {
        let position = |key: SortKey| {
            Some(i128::from(row.as_ref().cell(key.column).integer()?) * if key.is_descending { -1 } else { 1 })
        };
        Entry { order, position: self.first_key.and_then(position), row }
    }

    pub fn totals(&self) -> Totals {
        let states = self.measures.iter().map(|(frame, measures)| frame.start.is_none().then(|| measures.make()));
        Totals { rows: 0, steps: 0, states: states.collect() }
    }

    /// Retracts the results of the `old` stretch, and inserts those of the `new` one that takes its place.
    pub fn replace(&self, totals: &mut Totals, [old, new]: [&Stretch; 2], out: &mut Vec<(Row, isize)>) {
        let [old_cells, new_cells] =
            [old, new].map(|it| Vec::from_iter(it.rows.iter().map(|it| Vec::from_iter(it.row.cells()))));
        self.count(totals, old, &old_cells, -1);
        self.results(totals, old, &old_cells, |row| out.push((row, -1)));
        self.count(totals, old, &old_cells, -1);
        self.results(totals, new, &new_cells, |row| out.push((row, 1)));
    }

    fn count(&self, totals: &mut Totals, stretch: &Stretch, cells: &[Vec<Cell>], sign: isize) {
        totals.count(stretch, sign as i64);
        for ((_, measures), state) in self.measures.iter().zip(&mut totals.states) {
            state.iter_mut().for_each(|state| cells.iter().for_each(|row| add(measures, state, row, sign)));
        }
    }

    /// The `totals` come without the stretch, and are left with it.
    fn results(&self, totals: &mut Totals, stretch: &Stretch, cells: &[Vec<Cell>], mut emit: impl FnMut(Row)) {
        let slides = self.measures.iter().zip(&mut totals.states).map(|((_, measures), total)| Slide {
            measures,
            state: total.take().unwrap_or_else(|| measures.make()),
            range: 0..0,
        });
        let (mut slides, rows) = (Vec::from_iter(slides), &stretch.rows);
        let (mut first_tie, mut steps) = (0, totals.steps);
        for index in 0..stretch.affected.end {
            if index > 0 && rows[index - 1].order != rows[index].order {
                (first_tie, steps) = (index, steps + 1);
            }
            if index < stretch.affected.start {
                continue;
            }
            let read = |((frame, _), slide): (&(Frame, _), &mut Slide)| slide.read(stretch.frame(*frame, index), cells);
            let mut measured: Vec<_> = self.measures.iter().zip(&mut slides).map(read).map(Vec::into_iter).collect();
            let results = self.functions.iter().map(|function| {
                let mut frame = stretch.frame(function.frame(), index);
                let at = |index: Option<usize>, column: usize| index.map(|index| cells[index][column].clone());
                match *function {
                    OverFunction::RowNumber => Some((totals.rows + index as i64 + 1).into()),
                    OverFunction::Rank => Some((totals.rows + first_tie as i64 + 1).into()),
                    OverFunction::DenseRank => Some((steps + 1).into()),
                    OverFunction::Shifted { column, default, .. } => {
                        at(frame.next(), column).or_else(|| at(Some(index), default?))
                    }
                    OverFunction::First(column, own) => match stretch.first_row.filter(|_| own.start.is_none()) {
                        Some(first) => Some(first.as_ref().cell(column)),
                        None => at(frame.next(), column),
                    },
                    OverFunction::Last(column, _) => at(frame.next_back(), column),
                    OverFunction::Measure(_, own) => measured[self.measures.iter().position(|it| it.0 == own)?].next(),
                }
            });
            let mut row = rows[index].row.clone();
            row.append(Row::from_iter(results.map(|cell| cell.unwrap_or(Cell::Null))).as_ref());
            emit(row);
        }
        for (((frame, _), mut slide), total) in self.measures.iter().zip(slides).zip(&mut totals.states) {
            if frame.start.is_none() {
                slide.move_to(0..rows.len(), cells);
                *total = Some(slide.state);
            }
        }
        totals.count(stretch, 1);
    }
}

impl Totals {
    fn count(&mut self, stretch: &Stretch, sign: i64) {
        self.rows += sign * stretch.rows.len() as i64;
        self.steps += sign * stretch.rows.array_windows().filter(|[a, b]| a.order != b.order).count() as i64;
    }
}

impl Stretch<'_> {
    /// The part of a row's frame that is in the stretch. Neither end falls as the `index` rises.
    fn frame(&self, frame: Frame, index: usize) -> Range<usize> {
        let (rows, own) = (&self.rows, self.rows[index]);
        // The number of rows before a place, or before and at it.
        let count = |offset: i64, is_inclusive: bool| match own.position.map(|own| own + i128::from(offset)) {
            _ if !frame.is_range => {
                (index as i128 + i128::from(offset) + i128::from(is_inclusive)).clamp(0, rows.len() as i128) as usize
            }
            Some(place) if offset != 0 => rows.partition_point(|row| match row.position {
                Some(position) => position < place + i128::from(is_inclusive),
                None => row.order < own.order,
            }),
            _ => rows.partition_point(|row| row.order < own.order || is_inclusive && row.order == own.order),
        };
        let start = frame.start.map_or(0, |start| count(start, false));
        start..frame.end.map_or(rows.len(), |end| count(end, true)).max(start)
    }
}

impl Slide<'_> {
    fn read(&mut self, frame: Range<usize>, cells: &[Vec<Cell>]) -> Vec<Cell> {
        self.move_to(frame, cells);
        self.measures.settle(&mut self.state);
        self.measures.cells(&self.state, &Context::default()).collect()
    }

    fn move_to(&mut self, new: Range<usize>, cells: &[Vec<Cell>]) {
        let old = std::mem::replace(&mut self.range, new.clone());
        let (gone, come) = (old.start..new.start.min(old.end), old.end.max(new.start)..new.end);
        cells[come].iter().for_each(|row| add(self.measures, &mut self.state, row, 1));
        cells[gone].iter().for_each(|row| add(self.measures, &mut self.state, row, -1));
    }
}

fn add(measures: &Measures, state: &mut [State], row: &[Cell], diff: isize) {
    measures.add(state, |slot| &row[measures.columns()[slot]], diff);
}
