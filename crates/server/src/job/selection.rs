//! Which results a call asks for.

use std::ops::Range;

use recant_formats::export::v1;
use recant_formats::input::canonical_text;
use recant_plan::names::same_name;
use recant_plan::{Cell, Row};
use tonic::Status;

use super::Definition;
use super::script::ScriptView;

pub struct Selection {
    /// The index of the view, in a script.
    pub view: Option<usize>,
    /// For each column of a key, the value that it must have, if any.
    columns: Vec<Option<Cell>>,
    /// Those of the first columns, as far as they all have one.
    pub(super) prefix: Row,
    pub(super) times: Range<i64>,
}

impl Selection {
    pub fn new(
        definition: &Definition,
        view: &str,
        keys: &[v1::Key],
        [start, end]: [Option<i64>; 2],
    ) -> Result<Self, Status> {
        let refuse = |why: String| Status::invalid_argument(why);
        let views: Vec<_> = definition.views().iter().map(|view| &view.name).collect();
        let unknown = || refuse(format!("{view:.60?} is not one of the job's views, which are {views:?}"));
        let view = match view {
            "" => definition.script.as_ref().map(|script| script.default_view.ok_or_else(unknown)).transpose()?,
            _ => Some(views.iter().position(|known| same_name(known, view)).ok_or_else(unknown)?),
        };
        let fields = view.map_or(definition.shape.schema.key_fields(), |view| definition.views()[view].fields());
        let (names, mut columns) = (Vec::from_iter(fields.iter().map(|field| &field.name)), vec![None; fields.len()]);
        for v1::Key { name, text, .. } in keys {
            let column = names.iter().position(|known| same_name(known, name));
            let column = column.ok_or_else(|| {
                refuse(format!("{name:.60?} is not one of the job's key columns, which are {names:?}"))
            })?;
            let cell = match (text, view) {
                (None, _) => Cell::Null,
                (Some(text), None) => Cell::Text(canonical_text(text).into()),
                (Some(text), Some(_)) => ScriptView::cell(&fields[column], text).ok_or_else(|| {
                    refuse(format!("{text:.60?} is no key of the column {name:?}, which is {}", fields[column].kind))
                })?,
            };
            if columns[column].replace(cell).is_some() {
                return Err(refuse(format!("the key column {:?} is given twice", names[column])));
            }
        }
        if !definition.has_windows() && start.or(end).is_some() {
            return Err(Status::invalid_argument("this job has no windows; leave out start and end"));
        }
        let times = start.unwrap_or(i64::MIN)..end.unwrap_or(i64::MAX);
        if times.start > times.end {
            return Err(Status::invalid_argument("start is after end"));
        }
        columns.splice(..0, view.map(|view| Some(Cell::from(view as i64))));
        Ok(Self { view, prefix: columns.iter().map_while(Option::as_ref).collect(), columns, times })
    }

    pub fn has(&self, key: &Row) -> bool {
        self.columns.iter().all(Option::is_none)
            || key.cells().zip(&self.columns).all(|(cell, wanted)| wanted.as_ref().is_none_or(|wanted| *wanted == cell))
    }
}
