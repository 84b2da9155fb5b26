//! How far a reading can be trusted.

use std::sync::Arc;

use crate::base::error::require;
use crate::compare::Status;
use crate::{Result, Value, ValueKind};

/// Grades an item's data. Any `Fn(&Value) -> f64` does.
pub trait Quality: Send + Sync + 'static {
    /// From 0 to 1. Anything else is brought into that range, and NaN counts as 0.
    fn of(&self, item: &Value) -> f64;
}

impl<F: Fn(&Value) -> f64 + Send + Sync + 'static> Quality for F {
    fn of(&self, item: &Value) -> f64 {
        self(item)
    }
}

/// The built-in measures of quality.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Grade {
    /// The same for every item.
    Fixed(f64),
    /// The number under this key of the item, or 0 without one.
    Field(String),
    /// The share of the item's scalars and references that are not null, or 1 without any.
    Completeness,
}

impl Quality for Grade {
    fn of(&self, item: &Value) -> f64 {
        match self {
            Self::Fixed(quality) => *quality,
            Self::Field(key) => item.get(key).and_then(Value::as_number).unwrap_or_default().to_f64(),
            Self::Completeness => {
                let (mut present, mut all, mut pending) = (0.0, 0.0, vec![item]);
                while let Some(value) = pending.pop() {
                    pending.extend(value.children());
                    all += f64::from(!value.is_nested());
                    present += f64::from(!value.is_nested() && value.kind() != ValueKind::Null);
                }
                if all == 0.0 { 1.0 } else { present / all }
            }
        }
    }
}

/// A part's confidence is the item's quality times `decay` for each level above the part. An item has the least of its
/// parts', times `estimated` if that is its status, or 0 if it is unknown.
///
/// By default the quality and `decay` are 1, and `estimated` is 0.5.
#[derive(Clone)]
pub struct Confidence {
    quality: Arc<dyn Quality>,
    decay: f64,
    estimated: f64,
}

impl Default for Confidence {
    fn default() -> Self {
        Self { quality: Arc::new(Grade::Fixed(1.0)), decay: 1.0, estimated: 0.5 }
    }
}

impl Confidence {
    /// How each item's quality is found.
    pub fn quality(self, quality: impl Quality) -> Self {
        Self { quality: Arc::new(quality), ..self }
    }

    /// The factor for each level. Fails unless it is from 0 to 1.
    pub fn decay(self, decay: f64) -> Result<Self> {
        require((0.0..=1.0).contains(&decay), "the decay", decay, "from 0 to 1")?;
        Ok(Self { decay, ..self })
    }

    /// The factor for an estimated item. Fails unless it is from 0 to 1.
    pub fn estimated(self, estimated: f64) -> Result<Self> {
        require((0.0..=1.0).contains(&estimated), "the confidence in estimates", estimated, "from 0 to 1")?;
        Ok(Self { estimated, ..self })
    }

    pub(in crate::analytics::compare) fn quality_of(&self, item: &Value) -> f64 {
        let quality = self.quality.of(item);
        if quality.is_nan() { 0.0 } else { quality.clamp(0.0, 1.0) }
    }

    pub(in crate::analytics::compare) fn at(&self, quality: f64, level: usize, status: Status) -> f64 {
        let observed = (0..level).fold(quality, |confidence, _| confidence * self.decay);
        match status {
            Status::Observed => observed,
            Status::Estimated => observed * self.estimated,
            Status::Unknown => 0.0,
        }
    }
}
