//! The changes that the operators of a chain have turned away.

use std::fmt::{self, Debug};
use std::rc::Rc;

use differential_dataflow::VecCollection;
use serde::{Deserialize, Serialize};

use crate::{LogicalTime, Rejection};

/// A change that an operator of a [`Timed`](super::Timed) chain has turned away.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rejected {
    /// The name of the method.
    pub operator: String,
    /// The row as it came to that operator, as `Debug` prints it.
    pub row: String,
    /// The reason.
    pub why: Rejection,
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rejected {}: {}", self.operator, self.row, self.why)
    }
}

/// One operator's rejections. Nothing reads them until this is called, so until then they count as unread.
pub(super) type Source<'s, T> = Rc<dyn Fn() -> VecCollection<'s, T, Rejected> + 's>;

pub(super) fn source<'s, T: LogicalTime, R: Clone + 'static, S: Debug + 'static>(
    operator: &'static str,
    rejected: VecCollection<'s, T, (R, Rejection)>,
    shown: fn(R) -> S,
) -> Source<'s, T> {
    Rc::new(move || {
        rejected.clone().map(move |(row, why)| Rejected {
            operator: operator.into(),
            row: format!("{:?}", shown(row)),
            why,
        })
    })
}

/// Those of two chains, which may have begun as one.
pub(super) fn merged<'s, T: LogicalTime>(own: &[Source<'s, T>], other: &[Source<'s, T>]) -> Vec<Source<'s, T>> {
    own.iter()
        .chain(other.iter().filter(|source| !own.iter().any(|known| Rc::ptr_eq(known, source))))
        .cloned()
        .collect()
}
