//! Sources that go on, and results that say what changed and why.

mod deltas;
mod folders;
mod following;
mod postgres;
mod upserts;
