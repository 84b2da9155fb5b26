//! The numbers that are far from the median of their key.

use recant_operators::outliers::ModifiedZ;

use super::{by, listed};
use crate::error::Result;
use crate::schema::{Field, Schema, Type};

#[derive(Clone, Debug)]
pub struct Outliers {
    pub keys: Vec<usize>,
    pub value: usize,
    /// With it there is a row for each outlying row, and not one for each outlying value.
    pub time: Option<usize>,
    /// A value is an outlier if its z is farther than this from 0.
    pub threshold: f64,
}

impl Outliers {
    pub fn rule(&self) -> Result<ModifiedZ> {
        Ok(ModifiedZ::new(self.threshold)?)
    }

    pub(crate) fn schema(&self, input: &Schema) -> Result<Schema> {
        self.rule()?;
        let time = self.time.map(|time| input.numbers(time).map(|_| Field::new("time", Type::Time))).transpose()?;
        let value = input.numbers(self.value)?.kind;
        let middle = if value == Type::Float { value } else { Type::Number };
        let figures =
            [("value", value), ("count", Type::Integer), ("z", Type::Float), ("median", middle), ("mad", middle)];
        let values = time.into_iter().chain(figures.map(|(name, kind)| Field::new(name, kind)));
        Ok(Schema::new(input.pick(&self.keys)?, 0, values.collect()))
    }

    pub(crate) fn describe(&self, input: &Schema) -> String {
        let time = self.time.map_or(String::new(), |time| format!(" at {}", listed(input, &[time])));
        format!("outliers of {}{time}{} beyond {}", listed(input, &[self.value]), by(input, &self.keys), self.threshold)
    }
}
