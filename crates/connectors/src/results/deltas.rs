//! A logical time's changes as one row for each key, with its old and its new values.

use std::collections::HashMap;

use recant_operators::exact::ExactSum;
use recant_plan::{Cell, Error, Field, Plan, Result, RowList, Schema, Type};

pub struct Deltas {
    pub fields: Vec<Field>,
    key: Vec<usize>,
    /// The other columns, each with whether it has numbers.
    values: Vec<(usize, bool)>,
}

impl Deltas {
    pub fn new(plan: &Plan) -> Result<Self> {
        let key = plan.key().ok_or(Error::usage(
            "--emit delta needs a result with a key, such as the columns of its GROUP BY; use --emit changes",
        ))?;
        let all = &plan.schema().fields;
        let is_number =
            |column: usize| matches!(all[column].kind, Type::Number | Type::Integer | Type::Decimal(_) | Type::Float);
        let values = Vec::from_iter((0..all.len()).filter(|it| !key.contains(it)).map(|it| (it, is_number(it))));
        let mut fields = vec![Field::new("epoch", Type::Integer)];
        fields.extend(key.iter().map(|&column| all[column].clone()));
        for &(column, is_number) in &values {
            let named = |prefix: &&str| Field::new(&format!("{prefix}_{}", all[column].name), all[column].kind);
            fields.extend(["old", "new", "delta"][..2 + usize::from(is_number)].iter().map(named));
        }
        Ok(Self { fields: Schema::of(fields).output_fields(false)?, key, values })
    }

    /// A key that is new or gone has nulls on its other side, which count as 0 in a delta.
    pub fn rows(&self, epoch: i64, changes: &RowList) -> Vec<Vec<Cell>> {
        let (mut places, mut pairs) = (HashMap::new(), Vec::<[Option<Vec<Cell>>; 2]>::new());
        for (row, diff) in changes.iter() {
            let cells = Vec::from_iter(row.cells());
            let place =
                *places.entry(Vec::from_iter(self.key.iter().map(|&it| cells[it].clone()))).or_insert(pairs.len());
            pairs.resize(pairs.len().max(place + 1), [None, None]);
            pairs[place][usize::from(diff > 0)] = Some(cells);
        }
        let row = |pair: [Option<Vec<Cell>>; 2]| {
            let both =
                |column: usize| pair.each_ref().map(|row| row.as_ref().map_or(Cell::Null, |row| row[column].clone()));
            let mut cells = vec![epoch.into()];
            cells.extend(pair.iter().flatten().take(1).flat_map(|row| self.key.iter().map(|&it| row[it].clone())));
            for &(column, is_number) in &self.values {
                cells.extend(both(column).into_iter().chain(is_number.then(|| difference(both(column)))));
            }
            cells
        };
        pairs.into_iter().map(row).collect()
    }
}

fn difference(both: [Cell; 2]) -> Cell {
    let [old, new] = match both.map(|cell| if let Cell::Number(number) = cell { Some(number) } else { None }) {
        [None, None] => return Cell::Null,
        both => both.map(Option::unwrap_or_default),
    };
    if !old.is_finite() || !new.is_finite() {
        return (new.to_f64() - old.to_f64()).into();
    }
    // The zero gives the sum a row, since one of none is null.
    let mut sum = ExactSum::default();
    [(new, 1), (old, -1), (0.into(), 1)].into_iter().for_each(|(number, diff)| sum.update(number, diff));
    sum.sum().into()
}
