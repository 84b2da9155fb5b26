//! From a [`Plan`](recant_plan::Plan) to a dataflow, and the [`Session`] that drives it.

// Imports point one way, up this list of layers.

// What passes between operators, and what they report.
mod edge;
mod findings;

// What a store keeps, and the cache beside it.
pub mod store;

mod checkpoint;

// From a source's blocks to its changes.
mod admission;

// The operators of a plan.
mod render;

mod apply;
mod session;

pub use apply::{Applied, apply};
pub use checkpoint::Checkpointing;
pub use edge::Edge;
pub use findings::{Weights, fits, weigh};
pub use render::{Emit, trajectory_events};
pub use session::{Cause, Place, Rejected, Session, SessionBuilder};
