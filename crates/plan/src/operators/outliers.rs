//! The numbers that are far from the median of their key.

use recant_operators::outliers::{Baseline, ModifiedZ};

use super::{by, listed};
use crate::clock::Clock;
use crate::error::{Error, Result};
use crate::schema::{Field, Schema, Type};

#[derive(Clone, Debug)]
pub struct Outliers {
    pub keys: Vec<usize>,
    pub value: usize,
    /// With it there is a row for each outlying row, and not one for each outlying value.
    pub time: Option<usize>,
    /// A value is an outlier if its z is farther than this from 0.
    pub threshold: f64,
    /// With it, each row is judged by earlier rows alone. It needs a `time`.
    pub alerts: Option<Alerts>,
}

/// The settings of a [`Baseline`].
#[derive(Clone, Debug)]
pub struct Alerts {
    pub span: Option<i64>,
    pub season: Option<i64>,
    /// A season goes by its zone, so that nine o'clock stays nine o'clock in summer.
    pub clock: Clock,
    /// Whether every row that has a score is listed, and not only the outliers. They are one job.
    pub lists_all: bool,
}

impl Alerts {
    pub fn baseline(&self) -> Result<Baseline> {
        if self.span.zip(self.season).is_some_and(|(span, season)| span / Baseline::FEWEST_ROWS < season) {
            return Err(Error::usage(
                "a baseline must be at least 5 seasons long, since a row needs 5 others for a score",
            ));
        }
        if self.span.is_some_and(|span| span <= 0) {
            return Err(Error::usage("the baseline must be positive"));
        }
        Ok(self.span.map_or(Ok(Baseline::ALL), Baseline::span)?.season(self.season.unwrap_or(1))?)
    }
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
        let mut figures = Vec::from(figures);
        if let Some(alerts) = &self.alerts {
            alerts.baseline().and(time.as_ref().ok_or(Error::usage("a baseline or a season needs a time")))?;
            figures.remove(1);
            figures.extend([("low", Type::Float), ("high", Type::Float), ("baseline", Type::Integer)]);
        }
        let values = time.into_iter().chain(figures.into_iter().map(|(name, kind)| Field::new(name, kind)));
        Ok(Schema::new(input.pick(&self.keys)?, 0, values.collect()))
    }

    pub(crate) fn describe(&self, input: &Schema) -> String {
        let time = self.time.map_or(String::new(), |time| format!(" at {}", listed(input, &[time])));
        let lengths = self.alerts.iter().flat_map(|alerts| [("baseline", alerts.span), ("season", alerts.season)]);
        let lengths = String::from_iter(lengths.filter_map(|(name, length)| Some(format!(" {name} {}", length?))));
        format!(
            "outliers of {}{time}{} beyond {}{lengths}",
            listed(input, &[self.value]),
            by(input, &self.keys),
            self.threshold
        )
    }
}
