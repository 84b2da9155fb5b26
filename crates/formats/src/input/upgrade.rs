//! Turns the rows of a store of version 1 into what their cells are read as today, so that a correction finds them.

use recant_plan::{Cell, Kind, Operator, Plan, Result, Source};

use super::canonical::trimmed;
use super::columns::Columns;
use super::value::{Spelling, Value};

pub struct Upgrade {
    spelling: Spelling,
    /// For each of a row's first cells, which stored cell it comes from and how it is read.
    cells: Vec<(usize, (Kind, IsNumeric))>,
    /// How many stored cells those stand for. Any others are passed on as they were typed.
    stored: usize,
}

/// Whether the job also reads the column as a number or a time.
type IsNumeric = bool;

impl Upgrade {
    /// One for each source of the plan.
    pub fn all(plan: &Plan) -> Result<Vec<Self>> {
        let mut all = plan.sources().into_iter().map(Self::new).collect::<Result<Vec<_>>>()?;
        if let (Operator::Aggregate(aggregate), [input]) = (plan.operator(), plan.inputs())
            && let Some(source) = input.as_source()
        {
            // Version 1 stored a column once for each way in which a measure read or spelled it.
            let mut stored = Vec::new();
            for measure in &aggregate.measures {
                let read = measure.column.map(|column| (column, measure.spelling.as_str(), measure.function.reads()));
                stored.extend(read.filter(|read| !stored.contains(read)));
            }
            let first = source.columns.len() - all[0].cells.len();
            for (column, (index, (kind, _))) in (first..).zip(&mut all[0].cells) {
                *index = stored.iter().position(|read| read.0 == column && read.2 == *kind).unwrap_or(*index);
            }
            all[0].stored = stored.len();
        }
        Ok(all)
    }

    fn new(source: &Source) -> Result<Self> {
        let (columns, _) = Columns::new(&Source { carried: Vec::new(), ..source.clone() }, &[]);
        let others =
            columns.cells.iter().skip_while(|(_, kind)| *kind == Kind::Key).filter(|(_, kind)| *kind != Kind::Time);
        let read = |(column, kind): &(usize, Kind)| (kind.clone(), columns.is_numeric.get(*column) == Some(&true));
        let cells: Vec<_> = others.map(read).enumerate().collect();
        Ok(Self { spelling: Spelling::new(&source.rules, None)?, stored: cells.len(), cells })
    }

    fn cell(&self, cell: &Cell, (kind, is_numeric): &(Kind, IsNumeric)) -> Cell {
        let (spelling, digits) = (&self.spelling, &mut String::new());
        let value = as_value(cell, digits);
        match (cell, kind) {
            (Cell::Document(document), _) => Cell::Document(document.shortest_decimal()),
            (_, Kind::Item) if *is_numeric && spelling.is_missing(&value) => Cell::Null,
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

impl recant_plan::Upgrade for Upgrade {
    /// A store does not say which keys were quoted, so all lose their outer spaces.
    fn key(&self, cell: &Cell) -> Cell {
        self.cell(cell, &(Kind::Key, false))
    }

    fn cells(&self, cells: &[Cell]) -> Vec<Cell> {
        let named = self.cells.iter().filter_map(|(index, read)| Some(self.cell(cells.get(*index)?, read)));
        named.chain(cells.iter().skip(self.stored).map(|cell| self.cell(cell, &(Kind::AsTyped, false)))).collect()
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
