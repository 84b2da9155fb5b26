//! What stands in for the parts past the depth limit.

use crate::exact::{ExactSum, Keep};
use crate::{Number, Value};

/// Guesses at a part that is past the depth limit. Any `Fn(&Value) -> Option<Value>` does.
pub trait Estimator: Send + Sync + 'static {
    /// What stands in for `unseen`, or `None` to leave it unknown. The estimate is taken as it is: no rule is tried on
    /// it, and no reference in it is followed.
    fn estimate(&self, unseen: &Value) -> Option<Value>;
}

impl<F: Fn(&Value) -> Option<Value> + Send + Sync + 'static> Estimator for F {
    fn estimate(&self, unseen: &Value) -> Option<Value> {
        self(unseen)
    }
}

/// The built-in estimators. None of them looks into the part's children.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Estimate {
    /// This value.
    Constant(Value),
    /// An empty list, which leaves an aggregate as it is.
    Identity,
    /// This number times the number of children. A scalar counts as one child.
    PerChild(Number),
}

impl Estimator for Estimate {
    fn estimate(&self, unseen: &Value) -> Option<Value> {
        Some(match self {
            Self::Constant(value) => value.clone(),
            Self::Identity => Value::empty(),
            Self::PerChild(each) if unseen.is_nested() => {
                ExactSum::of([(*each, unseen.children().len() as isize)]).divided_by(1, Keep::Decimal).into()
            }
            Self::PerChild(each) => (*each).into(),
        })
    }
}
