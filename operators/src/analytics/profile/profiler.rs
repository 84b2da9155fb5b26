//! The settings of a profile.

use crate::base::error::require;
use crate::{Quantile, Result};

/// How [`profile`](super::ProfileRows::profile) counts, and what it reports.
#[derive(Clone, Debug)]
pub struct Profiler {
    pub(super) mode: Mode,
    pub(super) top: usize,
    pub(super) quantiles: Vec<Quantile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Exact,
    Approximate,
    AppendOnly,
}

/// Also the capacity of the Space-Saving sketch.
pub(super) const LONGEST_TOP: usize = 1_000;

impl Profiler {
    /// Keeps a count for each distinct value.
    pub fn exact() -> Self {
        Self { mode: Mode::Exact, top: 5, quantiles: Vec::new() }
    }

    /// Keeps about 1 MB at most for each path, in a HyperLogLog, a Count-Min sketch and a DDSketch, and reports their
    /// [`Bounds`](super::Bounds). They retract exactly, but cannot name values, so there are no top values.
    pub fn approximate() -> Self {
        Self { mode: Mode::Approximate, ..Self::exact() }
    }

    /// As [`Self::approximate`], with top values from Space-Saving. Every retraction is rejected. The top values are the
    /// same for any number of workers, but depend on how the documents were divided into logical times.
    pub fn approximate_append_only() -> Self {
        Self { mode: Mode::AppendOnly, ..Self::exact() }
    }

    /// How many of the most frequent values to report, up to 1,000. The default is 5.
    pub fn top(self, values: usize) -> Result<Self> {
        require(values <= LONGEST_TOP, "the number of top values", values, "at most 1,000")?;
        Ok(Self { top: values, ..self })
    }

    /// The quantiles to report. The default is none.
    pub fn quantiles(self, quantiles: impl IntoIterator<Item = Quantile>) -> Self {
        Self { quantiles: quantiles.into_iter().collect(), ..self }
    }
}
