//! What `--plot` draws of comparisons.

use crate::Numeric;
use crate::compare::Relation;
use recant_plan::{Cell, Schema};

use crate::chart::{Mark, RelationChart};

const PREVIOUS_POSITION: usize = 0;
const POSITION: usize = 1;
const RELATION: usize = 4;
const PREVIOUS_EVALUATED: usize = 7;
const EVALUATED: usize = 8;
const DETAIL: usize = 11;

/// Draws the measure if the mode has one, and otherwise what each item evaluated to. `rows` are sorted.
pub fn chart(schema: &Schema, rows: &[Vec<Cell>]) -> RelationChart {
    let fields = schema.value_fields();
    let has_measure = fields.get(DETAIL).is_some_and(|field| field.name == "measure");
    let drawn = if has_measure { DETAIL } else { EVALUATED };
    let mut chart = RelationChart::new(&fields[drawn].name);
    let relations = Relation::ALL.map(|relation| (Cell::from(&*relation.to_string()), relation));
    let mut started = None;
    for (series, _, cells) in rows.iter().map(|row| schema.split(row)) {
        // A key's first item is in no row of its own.
        if let Some(position) = cells[PREVIOUS_POSITION].number()
            && started.replace(series) != Some(series)
        {
            let value = cells[PREVIOUS_EVALUATED].number().filter(|_| !has_measure);
            chart.add(series, Mark { position, value, relation: None });
        }
        if let Some(position) = cells[POSITION].number() {
            let relation = relations.iter().find(|(word, _)| *word == cells[RELATION]).map(|(_, relation)| *relation);
            chart.add(series, Mark { position, value: cells[drawn].number(), relation });
        }
    }
    chart
}
