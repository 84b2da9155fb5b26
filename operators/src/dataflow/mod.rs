//! What every operator stands on.

pub(crate) mod changes;
pub(crate) mod counts;
pub(crate) mod fold;
pub(crate) mod keyed;
pub(crate) mod shell;
pub(crate) mod stateless;
pub(crate) mod sweeps;
pub(crate) mod watermark;
mod weight;
