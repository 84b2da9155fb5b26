//! From a statement to DataFusion's logical plan, with its subqueries taken apart and its filters pushed down.

mod context;
mod node;
mod optimize;
mod rewrite;
mod tables;
mod using;

pub use context::{Context, LastRound};
pub use node::{Kind, Node};
pub use optimize::optimize;
pub use rewrite::window_call;
pub use tables::Names;
