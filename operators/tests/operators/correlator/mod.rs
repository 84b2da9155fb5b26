//! The correlator: its behaviour, and both of its forms against a model.

mod behaviour;
mod dataflow;
mod model;
