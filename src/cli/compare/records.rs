//! The command's columns, and what fills them.

use compact_str::{CompactString, ToCompactString};
use recant::compare::{Comparison, Entry, Mode, Outcome, Relation, Trend};
use recant::{Number, Numeric};
use recant_formats::output::{Column, Role};
use recant_formats::row::{Cell, Key, Record};

use crate::chart::{Mark, RelationChart};

const PREVIOUS_POSITION: usize = 0;
const POSITION: usize = 1;
const RELATION: usize = 4;
const PREVIOUS_EVALUATED: usize = 7;
const EVALUATED: usize = 8;
const DETAIL: usize = 11;

/// A position, and the cells that rank the rows which share it.
pub type Place = (Number, Box<[Cell]>);

/// The last column, which only some modes have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Measure,
    Levels,
}

impl Detail {
    pub fn of(mode: Mode) -> Option<Self> {
        match mode {
            Mode::Set | Mode::Measure(_) => Some(Self::Measure),
            Mode::Levels(_) => Some(Self::Levels),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        if self == Self::Measure { "measure" } else { "levels" }
    }

    fn cell(self, outcome: &Outcome) -> Cell {
        if self == Self::Measure || outcome.levels.is_empty() {
            return outcome.measure.into();
        }
        let names: Vec<_> = outcome.levels.iter().map(|relation| format!("\"{relation}\"")).collect();
        Cell::Json(format!("[{}]", names.join(",")).into())
    }
}

pub fn columns(detail: Option<Detail>) -> Vec<Column> {
    let positions = ["previous_position", "position"].map(|name| Column { name: name.into(), role: Role::Position });
    let outcome = ["previous", "current", "relation", "status", "confidence"];
    let reading = ["previous_evaluated", "evaluated", "previous_trace", "trace"];
    let others = outcome.into_iter().chain(reading).chain(detail.map(Detail::name));
    positions.into_iter().chain(others.map(Column::plain)).collect()
}

pub fn comparison(comparison: Comparison<Key, Place>, detail: Option<Detail>) -> Record {
    let Comparison { key, previous, current, outcome, .. } = comparison;
    let verdict = [word(outcome.relation), word(outcome.status), Cell::Number(outcome.confidence)];
    record(key, [side(&previous), side(&current)], verdict, detail.map(|detail| detail.cell(&outcome)))
}

/// An item that has no place in its sequence, because its search stopped before it found anything.
pub fn unknown_search(key: Key, entry: &Entry<Place>, detail: Option<Detail>) -> Record {
    let verdict = [word(Relation::Unknown), word(entry.evaluation.status), Cell::Number(entry.evaluation.confidence)];
    record(key, [[const { Cell::Null }; 4], side(entry)], verdict, detail.map(|_| Cell::Null))
}

/// An item's position, value, evaluation and trace.
type Side = [Cell; 4];

fn side(Entry { position, value, evaluation, .. }: &Entry<Place>) -> Side {
    let evaluated = evaluation.value.as_ref().map_or(Cell::Null, Cell::from);
    let events: Vec<CompactString> = evaluation.trace.iter().map(ToCompactString::to_compact_string).collect();
    let trace = if events.is_empty() { Cell::Null } else { Cell::Text(events.join("; ").into()) };
    [Cell::Number(position.0), value.into(), evaluated, trace]
}

fn record(key: Key, [previous, current]: [Side; 2], verdict: [Cell; 3], detail: Option<Cell>) -> Record {
    let [previous_position, previous, previous_evaluated, previous_trace] = previous;
    let [position, current, evaluated, trace] = current;
    let mut cells = Vec::with_capacity(DETAIL + usize::from(detail.is_some()));
    cells.extend([previous_position, position, previous, current]);
    cells.extend(verdict);
    cells.extend([previous_evaluated, evaluated, previous_trace, trace]);
    cells.extend(detail);
    Record { key, window: None, cells }
}

fn word(word: impl ToCompactString) -> Cell {
    Cell::Text(word.to_compact_string())
}

pub fn trend_columns() -> Vec<Column> {
    let counts = Relation::ALL.map(|relation| Column::plain(&relation.to_string()));
    [Column::plain("trend")].into_iter().chain(counts).collect()
}

pub fn trend((key, trend): (Key, Trend)) -> Record {
    let counts = Relation::ALL.map(|relation| Cell::Number(trend.count(relation).into()));
    Record { key, window: None, cells: [word(trend.direction())].into_iter().chain(counts).collect() }
}

/// Draws the measure if the mode has one, and otherwise what each item evaluated to. `records` are sorted.
pub fn chart<'a>(columns: &[String], records: impl Iterator<Item = &'a Record>) -> RelationChart {
    let has_measure = columns.get(DETAIL).is_some_and(|name| name == Detail::Measure.name());
    let drawn = if has_measure { DETAIL } else { EVALUATED };
    let mut chart = RelationChart::new(&columns[drawn]);
    let relations = Relation::ALL.map(|relation| (word(relation), relation));
    let mut started = None;
    for Record { key, cells, .. } in records {
        let series: Vec<_> = key.cells().collect();
        // A key's first item is in no row of its own.
        if let Some(position) = cells[PREVIOUS_POSITION].number()
            && started.replace(key) != Some(key)
        {
            let value = cells[PREVIOUS_EVALUATED].number().filter(|_| !has_measure);
            chart.add(&series, Mark { position, value, relation: None });
        }
        if let Some(position) = cells[POSITION].number() {
            let relation = relations.iter().find(|(word, _)| *word == cells[RELATION]).map(|(_, relation)| *relation);
            chart.add(&series, Mark { position, value: cells[drawn].number(), relation });
        }
    }
    chart
}
