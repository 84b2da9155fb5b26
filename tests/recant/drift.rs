//! `recant drift` and `recant outliers`.
