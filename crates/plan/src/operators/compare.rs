//! Each value beside the one before it.

use recant_operators::compare::{Evaluator, Mode, Relation};

use super::{Ties, by, listed};
use crate::error::{Error, Result};
use crate::schema::{Field, Schema, Type};

/// A second input, if there is one, has the ids and the values that `{"$ref": ID}` stands for, in that order.
#[derive(Clone)]
pub struct Compare {
    pub keys: Vec<usize>,
    pub position: usize,
    pub value: usize,
    /// The columns that order the rows at one position.
    pub ranks: Vec<usize>,
    pub ties: Ties,
    pub evaluator: Evaluator,
    /// All the settings of the evaluator, for the plan's text.
    pub settings: String,
    pub detail: Option<Detail>,
    /// Whether each key has its trend and its count of each relation, in place of the comparisons.
    pub is_trend: bool,
}

/// The last column, which only some modes have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl Compare {
    pub(crate) fn schema(&self, input: &Schema, referents: Option<&Schema>) -> Result<Schema> {
        if referents.is_some_and(|referents| !matches!(&referents.fields[..], [id, _] if id.is_key)) {
            return Err(Error::usage("referents have two columns: a key and a value"));
        }
        input.numbers(self.position).and(input.pick(&self.ranks))?;
        let value = input.field(self.value)?.kind;
        let values = if self.is_trend {
            let counts = Relation::ALL.map(|relation| Field::new(&relation.to_string(), Type::Integer));
            [Field::new("trend", Type::Text)].into_iter().chain(counts).collect()
        } else {
            let detail = self.detail.map(|detail| match detail {
                Detail::Measure => Field::new("measure", Type::Float),
                Detail::Levels => Field::new("levels", Type::Json),
            });
            [
                Field::all(Type::Position, &["previous_position", "position"]),
                Field::all(value, &["previous", "current"]),
                Field::all(Type::Text, &["relation", "status"]),
                Field::all(Type::Float, &["confidence"]),
                Field::all(if value == Type::Float { value } else { Type::Any }, &["previous_evaluated", "evaluated"]),
                Field::all(Type::Text, &["previous_trace", "trace"]),
                Vec::from_iter(detail),
            ]
            .concat()
        };
        Ok(Schema::new(input.pick(&self.keys)?, 0, values))
    }

    pub(crate) fn describe(&self, input: &Schema) -> String {
        let (what, value) = (if self.is_trend { "trend of" } else { "compare" }, listed(input, &[self.value]));
        let order = listed(input, &[&[self.position], &self.ranks[..]].concat());
        format!("{what} {value} in order of {order}{}: {}", by(input, &self.keys), self.settings)
    }
}
