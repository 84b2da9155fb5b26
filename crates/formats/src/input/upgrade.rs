//! Turns the rows of a store of version 1 into what their cells are read as today, so that a correction finds them.

use super::canonical::trimmed;
use super::schema::Columns;
use super::value::{Spelling, Value};
use super::{Kind, ReadOptions, Schema};
use crate::error::Result;
use crate::row::{Cell, Key};

pub struct Upgrade {
    spelling: Spelling,
    /// How each of a row's first cells is read. Any others are passed on as they were typed.
    kinds: Vec<(Kind, IsNumeric)>,
}

/// Whether the job also reads the column as a number or a time.
type IsNumeric = bool;

impl Upgrade {
    pub fn new(options: &ReadOptions, schema: &Schema) -> Result<Self> {
        let (columns, _) = Columns::new(schema, options, &[]);
        let leading = usize::from(schema.order.is_some()) + usize::from(schema.document);
        let named =
            columns.values[..schema.values.len()].iter().map(|&(column, kind)| (kind, columns.is_numeric[column]));
        let kinds = std::iter::repeat_n((Kind::Number, true), leading).chain(named).collect();
        Ok(Self { spelling: Spelling::new(options, options.clock()?, None), kinds })
    }

    /// A store does not say which keys were quoted, so all lose their outer spaces.
    pub fn key(&self, key: &Key) -> Key {
        let mut upgraded = Key::default();
        key.cells().for_each(|cell| upgraded.push(self.spelling.key(&as_value(&cell, &mut String::new())).as_deref()));
        upgraded
    }

    pub fn identity(&self, cells: &mut [Cell]) {
        cells.iter_mut().for_each(|cell| *cell = self.cell(cell, (Kind::Key, false)));
    }

    pub fn cells(&self, cells: &mut [Cell]) {
        for (index, cell) in cells.iter_mut().enumerate() {
            *cell = self.cell(cell, self.kinds.get(index).copied().unwrap_or((Kind::AsTyped, false)));
        }
    }

    fn cell(&self, cell: &Cell, (kind, is_numeric): (Kind, IsNumeric)) -> Cell {
        let (spelling, digits) = (&self.spelling, &mut String::new());
        let value = as_value(cell, digits);
        match (cell, kind) {
            (Cell::Document(document), _) => Cell::Document(document.shortest_decimal()),
            (_, Kind::Item) if is_numeric && spelling.is_missing(&value) => Cell::Null,
            (_, Kind::Key | Kind::Item) => spelling.text(&value),
            (Cell::Number(number), _) => Cell::Number(number.shortest_decimal()),
            (_, Kind::Id) => spelling.id(&value).unwrap_or_else(|_| cell.clone()),
            (Cell::Text(text), Kind::Nested) => {
                spelling.nested(&Value::Text(text.as_str().into()), false).unwrap_or_else(|_| cell.clone())
            }
            (Cell::Json(_), Kind::AsTyped) => spelling.as_typed(&value),
            _ => cell.clone(),
        }
    }
}

/// The value that `cell` was read from, as far as that is known. A number is written into `digits`.
fn as_value<'a>(cell: &'a Cell, digits: &'a mut String) -> Value<'a> {
    match cell {
        Cell::Null | Cell::Document(_) => Value::Null,
        Cell::Text(text) => match trimmed(text) {
            "" => Value::Null,
            text => Value::Text(text.into()),
        },
        Cell::Json(json) => Value::JsonOther(json.to_string()),
        Cell::Number(number) => {
            *digits = number.to_string();
            Value::JsonNumber(digits)
        }
    }
}
