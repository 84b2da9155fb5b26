//! A correlator's parameters.

use crate::Result;
use crate::base::error::require;

/// How long a pattern is, and how much evidence a repair needs.
///
/// A *window* is `width` entries in a row with no gap, and training counts each. The *weight* of a symbol at a place is
/// the least count among the windows over that place, were the symbol there. So one window that contradicts a symbol
/// rules it out. A symbol is *sure* if its weight is at least `support`, and at least `confidence` of the sum of all
/// symbols' weights. A place is *in doubt* if it is a gap, or if another symbol has `support` and outweighs its own.
///
/// - A gap is completed with the sure symbol.
/// - A symbol is replaced by the sure one, unless another place less than `width` away is in doubt: the fault could be
///   there instead.
/// - Everything else is left alone. Symbols that tie are not sure, and two places that could each explain a fault are
///   both left.
///
/// The default has a width of 4, a support of 3 and a confidence of 0.9, and advances on every symbol.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Correlation {
    pub(super) width: usize,
    pub(super) support: u64,
    pub(super) confidence: f64,
    pub(super) on_change: bool,
}

impl Default for Correlation {
    fn default() -> Self {
        Self { width: 4, support: 3, confidence: 0.9, on_change: false }
    }
}

impl Correlation {
    /// Sets the number of entries in a pattern, from 2 to 16.
    pub fn width(self, width: usize) -> Result<Self> {
        require((2..=16).contains(&width), "width", width, "from 2 to 16")?;
        Ok(Self { width, ..self })
    }

    /// Sets how often a pattern must have been seen to be usual: at least once.
    pub fn support(self, support: u64) -> Result<Self> {
        require(support > 0, "support", support, "at least 1")?;
        Ok(Self { support, ..self })
    }

    /// Sets the share of the weight that a symbol needs. It must be over 0.5, so that only one can have it, and at
    /// most 1.
    pub fn confidence(self, confidence: f64) -> Result<Self> {
        require(confidence > 0.5 && confidence <= 1.0, "confidence", confidence, "over 0.5 and at most 1")?;
        Ok(Self { confidence, ..self })
    }

    /// Advances the register only on change: a run of equal symbols, or of gaps, is one entry and is marked alike.
    #[must_use]
    pub fn on_change(self) -> Self {
        Self { on_change: true, ..self }
    }

    /// How far from an entry the windows over it extend.
    pub(super) fn reach(self) -> usize {
        self.width - 1
    }
}
