//! Rows that a program has as cells already.

use recant_plan::names::same_name;
use recant_plan::{BatchBuilder, Block, Cell, Column, Decoded, Error, Kind, Origin, Result, Rows, Source, Type};

use super::value::{Spelling, Value, quoted};

pub struct CellBlock {
    name: String,
    columns: Vec<Column>,
    identity: Vec<usize>,
    deleted: Option<usize>,
    version: Option<usize>,
    takes_retractions: bool,
    spelling: Spelling,
    changes: Vec<(Vec<Cell>, isize)>,
}

impl CellBlock {
    pub fn new(source: &Source, changes: Vec<(Vec<Cell>, isize)>) -> Result<Self> {
        let (name, columns) = (source.name.clone(), source.columns.clone());
        let place = |key: &String| columns.iter().position(|column| same_name(&column.name, key));
        let identity = source.identity().iter().map(place).collect::<Option<_>>();
        let identity = identity.filter(|_| columns.iter().all(|column| matches!(column.kind, Kind::Typed { .. })));
        let identity = identity
            .ok_or_else(|| Error::Usage(format!("the columns of {name:?} have no types; push text or Arrow")))?;
        let [deleted, version] = [&source.rules.deleted, &source.rules.version].map(|rule| {
            let missing = |rule| Error::Usage(format!("{rule:?} is not among the columns of {name:?}; declare it"));
            rule.as_ref().map(|rule| place(rule).ok_or_else(|| missing(rule))).transpose()
        });
        let (deleted, version, spelling) = (deleted?, version?, Spelling::new(&source.rules, None)?);
        Ok(Self {
            name,
            columns,
            identity,
            deleted,
            version,
            takes_retractions: source.can_retract(),
            spelling,
            changes,
        })
    }

    /// An error is the reason for a bad row. A delete by key needs only its key.
    fn typed(&self, cells: &[Cell], diff: isize) -> Result<Vec<Cell>, String> {
        if cells.len() != self.columns.len() {
            return Err(format!("the row has {} cells, and its table {} columns", cells.len(), self.columns.len()));
        }
        if diff < 0 && !self.takes_retractions {
            return Err("this table takes no retractions".into());
        }
        let typed = |(index, (cell, column)): (usize, (&Cell, &Column))| {
            let Kind::Typed { kind, is_required } = column.kind else { return Ok(Cell::Null) };
            let is_needed = self.identity.contains(&index)
                || self.version == Some(index)
                || is_required && (diff > 0 || self.identity.is_empty());
            let typed = match (cell, kind) {
                (Cell::Null, _) | (Cell::Text(_), Type::Text) => Ok(cell.clone()),
                (_, Type::Integer | Type::Day | Type::Instant) if cell.integer().is_some() => Ok(cell.clone()),
                (Cell::Number(number), Type::Float) => Ok(number.to_f64().into()),
                (Cell::Text(text), _) => self.spelling.typed(&Value::Text(text.as_str().into()), kind),
                _ => self.spelling.typed(&Value::Text(cell.json().to_string().into()), kind),
            };
            match typed {
                Ok(Cell::Null) if is_needed => {
                    Err(format!("column {} is null, but needs a value", quoted(&column.name)))
                }
                typed => typed
                    .map_err(|why| format!("column {}: {:.60} {why}", quoted(&column.name), cell.json().to_string())),
            }
        };
        cells.iter().zip(&self.columns).enumerate().map(typed).collect()
    }
}

impl Block for CellBlock {
    fn decode(&self, block: u32) -> Decoded {
        let width = self.columns.len() + usize::from(self.version.is_some());
        let (mut batch, mut bad) = (BatchBuilder::new(width, self.changes.len()), Vec::new());
        for (record, (cells, diff)) in (0..).zip(&self.changes).filter(|(_, (_, diff))| *diff != 0) {
            match self.typed(cells, *diff) {
                Ok(mut cells) => {
                    let is_delete = self.deleted.is_some_and(|column| cells[column] == true.into());
                    if let Some(column) = self.version
                        && let Kind::Typed { kind, .. } = self.columns[column].kind
                    {
                        cells.push(self.spelling.rank_of(cells[column].clone(), kind));
                    }
                    batch.push(cells, if is_delete { -1 } else { *diff }, Origin { block, record });
                }
                Err(reason) => bad.push((Origin { block, record }, reason)),
            }
        }
        let (mut batch, mut identities) = (batch.finish(), Rows::default());
        let versions = self.version.and_then(|_| batch.columns.pop());
        if !self.identity.is_empty() {
            batch.pack(&self.identity, &mut identities);
        }
        Decoded { batch, identities, versions, stamps: Vec::new(), bad }
    }

    fn file(&self) -> &str {
        &self.name
    }

    fn line(&self, record: u32) -> u64 {
        u64::from(record) + 1
    }

    fn to_json(&self, record: u32) -> String {
        let cells = self.columns.iter().zip(&self.changes[record as usize].0);
        let members = cells.map(|(column, cell)| format!("{}:{}", Cell::from(&*column.name).json(), cell.json()));
        format!("{{{}}}", Vec::from_iter(members).join(","))
    }
}
