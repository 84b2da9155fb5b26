//! Streams of symbols, mended by their usual patterns.

use recant_operators::correlate::Correlation;

use super::{Ties, by, listed};
use crate::error::{Error, Result};
use crate::schema::{Field, Schema, Type};

/// A null `value` is a gap. It learns from a second input that has the same columns, or else from its only one.
#[derive(Clone, Debug)]
pub struct Repair {
    pub keys: Vec<usize>,
    pub position: usize,
    pub value: usize,
    /// The columns that order the rows at one position.
    pub ranks: Vec<usize>,
    pub ties: Ties,
    /// As in [`Correlation`].
    pub width: usize,
    pub support: u64,
    pub confidence: f64,
    pub on_change: bool,
}

impl Repair {
    pub fn rule(&self) -> Result<Correlation> {
        let rule = Correlation::default().width(self.width)?.support(self.support)?.confidence(self.confidence)?;
        Ok(if self.on_change { rule.on_change() } else { rule })
    }

    pub(crate) fn schema(&self, input: &Schema, training: Option<&Schema>) -> Result<Schema> {
        if training.is_some_and(|training| training.fields.len() != input.fields.len()) {
            return Err(Error::usage("the rows to learn from have other columns than those to repair"));
        }
        self.rule().and(input.numbers(self.position)).and(input.pick(&self.ranks))?;
        let kind = input.field(self.value)?.kind;
        let values = [("position", Type::Position), ("value", kind), ("status", Type::Text), ("was", kind)];
        Ok(Schema::new(input.pick(&self.keys)?, 0, values.map(|(name, kind)| Field::new(name, kind)).into()))
    }

    pub(crate) fn describe(&self, input: &Schema) -> String {
        let (Self { width, support, confidence, .. }, value) = (self, listed(input, &[self.value]));
        let order = listed(input, &[&[self.position], &self.ranks[..]].concat());
        let (keys, on_change) = (by(input, &self.keys), if self.on_change { " on change" } else { "" });
        format!(
            "repair {value} in order of {order}{keys}: width {width} support {support} confidence {confidence}{on_change}"
        )
    }
}
