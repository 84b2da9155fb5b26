//! The columns that tell the rows of a plan's output apart.

use super::{Operator, Plan};
use crate::names::same_name;
use crate::operators::{Join, JoinKind, Lineage, Matching};

/// Each part of a key has the columns of which any one would do, as the two bounds of a window.
type Key = Vec<Vec<usize>>;

impl Plan {
    /// The columns in which no two rows are the same, if the operators show that.
    pub fn key(&self) -> Option<Vec<usize>> {
        let mut columns = self.key_parts()?.concat();
        columns.sort_unstable();
        columns.dedup();
        Some(columns)
    }

    fn key_parts(&self) -> Option<Key> {
        let (schema, of_input) = (self.schema(), || self.inputs()[0].key_parts());
        match self.operator() {
            Operator::Source(source) if !source.identity().is_empty() => {
                let place = |name: &String| schema.fields.iter().position(|field| same_name(&field.name, name));
                source.identity().iter().map(|name| Some(vec![place(name)?])).collect()
            }
            Operator::Aggregate(_) => {
                let window = (schema.bounds > 0).then(|| Vec::from_iter(schema.keys..schema.keys + schema.bounds));
                Some((0..schema.keys).map(|column| vec![column]).chain(window).collect())
            }
            Operator::Project(columns) => moved(of_input()?, columns.iter().copied().map(Some)),
            Operator::Output(output) => moved(of_input()?, (0..output.names.len()).map(Some)),
            Operator::Calculate(calculate) if !calculate.calculation.multiplies() => {
                let copied = |lineage: &Lineage| if let Lineage::Copy(column) = lineage { Some(*column) } else { None };
                moved(of_input()?, calculate.columns.iter().map(|(_, lineage)| copied(lineage)))
            }
            Operator::Top(top) if top.count == 1 && !top.has_ties => {
                Some(top.keys.iter().map(|&it| vec![it]).collect())
            }
            Operator::Top(_) | Operator::Over(_) | Operator::Expire { .. } => of_input(),
            Operator::Join(join @ Join { shows_all: true, .. }) => of_join(join, &self.inputs()[0], &self.inputs()[1]),
            _ => None,
        }
    }
}

/// `origins` has, for each column of the output, the input's column that it is.
fn moved(key: Key, origins: impl Iterator<Item = Option<usize>> + Clone) -> Option<Key> {
    let places = |part: Vec<usize>| {
        let own = origins.clone().enumerate().filter(|(_, origin)| origin.is_some_and(|it| part.contains(&it)));
        Some(Vec::from_iter(own.map(|(place, _)| place))).filter(|places| !places.is_empty())
    };
    key.into_iter().map(places).collect()
}

fn of_join(join: &Join, left: &Plan, right: &Plan) -> Option<Key> {
    let (own, width) = (left.key_parts()?, left.schema().fields.len());
    let keeps_right = match join.matching {
        Matching::Equal(kind) if join.shows_right() => matches!(kind, JoinKind::Right | JoinKind::Full),
        _ => return Some(own),
    };
    // A part of the right key that the join matches on follows from the left row.
    let is_open = |part: &Vec<usize>| keeps_right || !part.iter().any(|column| join.keys[1].contains(column));
    let others = right.key_parts()?.into_iter().filter(is_open).map(|part| part.iter().map(|it| it + width).collect());
    Some(own.into_iter().chain(others).collect())
}
