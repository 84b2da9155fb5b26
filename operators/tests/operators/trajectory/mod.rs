//! Trajectory networks: worked examples, properties of random pictures, and edits through a dataflow.

mod examples;
mod flow;
mod naive;
mod properties;
