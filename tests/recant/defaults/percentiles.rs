//! Percentiles and distinct counts.
