//! Networks of the intervals in a stream of black and white slices.
//!
//! A slice is one column of pixels, and its [`Interval`]s are its runs of black. An interval that touches exactly one
//! in the next slice, and is the only one to touch it, continues an [`Edge`]. Anything else is a [`Node`]: intervals
//! appear, disappear, split or merge. A [`Network`] holds the nodes and edges of a whole picture, and
//! [`TrajectoryRows`] keeps them up to date in a dataflow as pixels come and go.

mod allen;
mod bitmap;
mod edge;
mod flow;
mod interval;
mod network;
mod node;
mod text;

pub use allen::Relation;
pub use bitmap::Bitmap;
pub use edge::{Direction, Edge, Growth, Segment, Step, Turn};
pub use flow::{Component, Components, Trajectories, TrajectoryRows};
pub use interval::{Interval, Link};
pub use network::{Event, Network, Port};
pub use node::{Node, NodeKind};
pub use text::TooRegular;
