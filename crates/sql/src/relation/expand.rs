//! Calculations that make any number of rows of one: its windows, the empty windows after it, or the items of its lists.

use std::fmt;

use datafusion_common::Result;
use datafusion_common::arrow::datatypes::DataType;
use recant_operators::{Window, Windows};
use recant_plan::operators::{Calculation, Lineage};
use recant_plan::{Array, ArrayBuilder, Batch, Cell, Field};

use super::Relation;
use crate::error::cause;
use crate::values::{items, type_of};

/// A batch goes on once it has so many rows.
const BATCH_ROWS: usize = 1 << 13;
const MOST_EMPTY_WINDOWS: usize = 1 << 20;

/// Adds the new cells of each row that it makes of the one with this index.
type Make = dyn Fn(&Batch, usize, &mut Vec<Cell>) -> Result<(), String> + Send + Sync;

/// Each row that it makes has the columns of the input, and so many more.
struct Expand {
    text: String,
    added: usize,
    make: Box<Make>,
}

struct InWindows {
    text: String,
    time: usize,
    windows: Windows,
}

/// It fails the rows in which a column is null.
struct Require {
    column: usize,
    name: String,
    purpose: &'static str,
}

impl Relation {
    /// `make` adds cells for the `added` columns, of which there is at least one.
    pub fn expand(
        &self,
        text: String,
        added: Vec<(Field, DataType, Lineage)>,
        make: impl Fn(&Batch, usize, &mut Vec<Cell>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Result<Self> {
        let (expand, mut columns, mut types) =
            (Expand { text, added: added.len(), make: Box::new(make) }, self.copies(), self.types.clone());
        for (field, kind, lineage) in added {
            columns.push((field, lineage));
            types.push(kind);
        }
        self.calculate(expand, columns, types)
    }

    /// A new column of the type that another has.
    fn like(&self, column: usize, name: &str, lineage: Lineage) -> (Field, DataType, Lineage) {
        (Field::new(name, self.field(column).kind), self.types[column].clone(), lineage)
    }

    /// The same rows, unless they lack the value that the `purpose` needs.
    pub fn require(&self, column: usize, purpose: &'static str) -> Result<Self> {
        match self.plan.bound(column) {
            Some(_) => Ok(self.clone()),
            None => {
                let require = Require { column, name: self.field(column).name.clone(), purpose };
                self.calculate(require, self.copies(), self.types.clone())
            }
        }
    }

    /// Each row once for each of its windows, with their bounds.
    pub fn in_windows(&self, time: usize, windows: &Windows, text: String) -> Result<Self> {
        let mut columns = self.copies();
        for (name, lineage) in
            [("window_start", Lineage::WindowStart(time, windows.clone())), ("window_end", Lineage::WindowEnd(time))]
        {
            columns.push((Field::new(name, self.field(time).kind), lineage));
        }
        let (text, types) = (format!("{text} over {}", self.field(time).name), self.types_of(&[time; 2]));
        self.calculate(InWindows { text, time, windows: windows.clone() }, columns, [&self.types[..], &types].concat())
    }

    /// Each row once for each window after its own and before the `next` start, with their bounds.
    pub fn gaps(&self, [start, end, next]: [usize; 3], windows: &Windows) -> Result<Self> {
        let added = ["empty_start", "empty_end"].map(|name| self.like(start, name, Lineage::New));
        let windows = windows.clone();
        self.expand("empty windows".to_owned(), added.into(), move |batch, index, cells| {
            let [Some(start), Some(end), Some(next)] = [start, end, next].map(|it| batch.cell(it, index).integer())
            else {
                return Ok(());
            };
            let later = std::iter::successors(Some(Window { start, end }), |&window| Some(windows.after(window)));
            let mut empty = later.skip(1).take_while(|window| window.start < next);
            cells.extend(empty.by_ref().take(MOST_EMPTY_WINDOWS).flat_map(bounds));
            empty.next().map_or(Ok(()), |_| Err(format!("over a million windows after the one at {start} are empty")))
        })
    }

    /// Each row once for each item of the longest of some `lists`, with an item of each or null.
    pub fn unnest(&self, lists: Vec<usize>, item_types: Vec<DataType>, least_rows: [usize; 2]) -> Result<Self> {
        let names: Vec<_> = lists.iter().map(|&list| self.field(list).name.as_str()).collect();
        let (text, settings, types) =
            (format!("unnest {}", names.join(",")), self.settings.clone(), item_types.clone());
        let added = item_types
            .into_iter()
            .map(|kind| Ok((Field::new("item", type_of(&kind)?), kind, Lineage::New)))
            .collect::<Result<_>>()?;
        self.expand(text, added, move |batch, index, cells| {
            let typed = |(&list, kind): (&usize, &DataType)| {
                let Some(items) = items(&batch.cell(list, index))? else { return Ok(None) };
                settings.to_cells(&settings.to_arrow(&items.into_iter().collect(), kind)?).map(Some)
            };
            let lists: Vec<Option<Array>> =
                lists.iter().zip(&types).map(typed).collect::<Result<_>>().map_err(|it| cause(&it))?;
            let [of_null, of_empty] = least_rows;
            let rows = lists.iter().map(|list| list.as_ref().map_or(of_null, |list| list.len().max(of_empty)));
            for row in 0..rows.max().unwrap_or(0) {
                let item = |list: &Option<Array>| list.as_ref().filter(|it| row < it.len()).map(|it| it.cell(row));
                cells.extend(lists.iter().map(|list| item(list).unwrap_or(Cell::Null)));
            }
            Ok(())
        })
    }
}

fn bounds(window: Window) -> [Cell; 2] {
    [window.start.into(), window.end.into()]
}

impl Calculation for Expand {
    fn multiplies(&self) -> bool {
        true
    }

    fn apply(&self, batch: Batch, out: &mut Vec<Batch>, failures: &mut Vec<(String, isize)>) {
        let builders = || Vec::from_iter((0..self.added).map(|_| ArrayBuilder::with_capacity(batch.len())));
        let mut emit = |indexes: &[usize], added: Vec<ArrayBuilder>| {
            out.push_mut(batch.take(indexes)).columns.extend(added.into_iter().map(ArrayBuilder::finish));
        };
        let (mut indexes, mut added, mut cells) = (Vec::new(), builders(), Vec::new());
        for (index, weight) in batch.changes() {
            if let Err(why) = (self.make)(&batch, index, &mut cells) {
                failures.push((why, weight));
                cells.clear();
            }
            indexes.resize(indexes.len() + cells.len() / self.added, index);
            cells.drain(..).enumerate().for_each(|(place, cell)| added[place % self.added].push(cell));
            if indexes.len() >= BATCH_ROWS {
                emit(&std::mem::take(&mut indexes), std::mem::replace(&mut added, builders()));
            }
        }
        emit(&indexes, added);
    }
}

impl fmt::Display for Expand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Calculation for InWindows {
    fn multiplies(&self) -> bool {
        self.windows.overlap() > 1
    }

    fn apply(&self, batch: Batch, out: &mut Vec<Batch>, failures: &mut Vec<(String, isize)>) {
        let mut emit = |indexes: Vec<usize>, bounds: [Vec<i64>; 2]| {
            let rows = if indexes.iter().copied().eq(0..batch.len()) { batch.clone() } else { batch.take(&indexes) };
            out.push_mut(rows).columns.extend(bounds.map(|bounds| Array::Integers(bounds.into())));
        };
        let room = || (Vec::with_capacity(batch.len()), [(); 2].map(|()| Vec::with_capacity(batch.len())));
        let ((mut indexes, mut bounds), times, mut next) = (room(), batch.columns[self.time].integers(), 0);
        let time_of =
            |index: usize| times.map_or_else(|| batch.cell(self.time, index).integer(), |all| Some(all[index]));
        while let Some(&weight) = batch.weights.get(next) {
            let first = next;
            next += 1;
            let place = |time| {
                let found = self.windows.pane(time).and_then(|pane| Ok((pane, self.windows.holding(time)?)));
                found.map_err(|why| format!("the time {time} has no window: {why}"))
            };
            let (pane, windows) = match time_of(first).map_or_else(|| Err("a time is too large".to_owned()), place) {
                _ if weight == 0 => continue,
                Ok(found) => found,
                Err(why) => {
                    failures.push((why, weight));
                    continue;
                }
            };
            // Most rows are in the pane of the row before, which saves the divisions.
            next += (next..batch.len()).take_while(|&it| time_of(it).is_some_and(|time| pane.contains(&time))).count();
            for Window { start, end } in windows {
                indexes.extend(first..next);
                bounds[0].resize(indexes.len(), start);
                bounds[1].resize(indexes.len(), end);
                if indexes.len() >= BATCH_ROWS {
                    emit(indexes, bounds);
                    (indexes, bounds) = room();
                }
            }
        }
        emit(indexes, bounds);
    }
}

impl fmt::Display for InWindows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Calculation for Require {
    fn apply(&self, batch: Batch, out: &mut Vec<Batch>, failures: &mut Vec<(String, isize)>) {
        if batch.columns[self.column].integers().is_some() {
            return out.push(batch);
        }
        let Self { column, name, purpose } = self;
        out.push(batch.masked(|index, weight| {
            let is_missing = weight != 0 && batch.cell(*column, index) == Cell::Null;
            let why = || format!("{name} is null, so a row has no {purpose}; leave such rows out with WHERE");
            failures.extend(is_missing.then(|| (why(), weight)));
            !is_missing
        }));
    }
}

impl fmt::Display for Require {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "require {}", self.name)
    }
}
