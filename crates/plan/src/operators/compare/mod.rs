//! Each value beside the one before it.

mod config;
mod names;
mod settings;
mod vocabulary;

use recant_operators::compare::{Evaluator, Mode, Relation, TracePattern};

pub use names::{ModeName, OpName};
pub use settings::CompareSettings;

use super::{Ties, by, listed};
use crate::error::{Error, Result};
use crate::names::word;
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
    pub view: CompareView,
}

#[derive(Clone, Debug)]
pub enum CompareView {
    Comparisons,
    /// Each key's trend, and its count of each relation.
    Trend,
    /// Those of a [`TracePattern`] with this text and this span. The positions must be integers or times.
    Matches(String, i64),
}

/// A column that only some modes have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Measure,
    Levels,
}

impl Detail {
    pub fn of(mode: Mode) -> Option<Self> {
        match mode {
            Mode::Structure | Mode::Set | Mode::Measure(_) => Some(Self::Measure),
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
        let (value, position) = (input.field(self.value)?.kind, input.field(self.position)?.kind);
        let position = if position == Type::Time { position } else { Type::Position };
        let values = match &self.view {
            CompareView::Trend => {
                let counts = Relation::ALL.map(|relation| Field::new(&relation.to_string(), Type::Integer));
                [Field::new("trend", Type::Text)].into_iter().chain(counts).collect()
            }
            CompareView::Matches(pattern, span) => {
                input.times(self.position).and(TracePattern::new(pattern, *span).map_err(Error::from))?;
                let (ends, count) =
                    (Field::all(value, &["first", "last"]), Field::all(Type::Integer, &["comparisons"]));
                [Field::all(position, &["first_position", "last_position"]), ends, count].concat()
            }
            CompareView::Comparisons => {
                let detail = self.detail.map(|detail| match detail {
                    Detail::Measure => Field::new("measure", Type::Float),
                    Detail::Levels => Field::new("levels", Type::Json),
                });
                let or_float = |kind| if value == Type::Float { value } else { kind };
                [
                    Field::all(position, &["previous_position", "position"]),
                    Field::all(value, &["previous", "current"]),
                    Field::all(Type::Text, &["relation", "status"]),
                    Field::all(Type::Float, &["confidence"]),
                    Field::all(or_float(Type::Any), &["previous_evaluated", "evaluated"]),
                    Field::all(Type::Text, &["previous_trace", "trace"]),
                    Vec::from_iter(detail),
                    vec![Field::new("difference", or_float(Type::Number)), Field::new("ratio", Type::Float)],
                ]
                .concat()
            }
        };
        Ok(Schema::new(input.pick(&self.keys)?, 0, values))
    }

    pub(crate) fn describe(&self, input: &Schema) -> String {
        let what = match &self.view {
            CompareView::Comparisons => "compare".to_owned(),
            CompareView::Trend => "trend of".to_owned(),
            CompareView::Matches(pattern, span) => format!("matches of {} within {span} in", word(pattern)),
        };
        let (value, order) =
            (listed(input, &[self.value]), listed(input, &[&[self.position], &self.ranks[..]].concat()));
        format!("{what} {value} in order of {order}{}: {}", by(input, &self.keys), self.settings)
    }
}
