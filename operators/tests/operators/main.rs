//! The public API against naive models. It is one binary, because each dataflow takes long to compile.

mod generate;
mod harness;
mod model;

mod aggregates;
mod audits;
mod calendar;
mod canon;
mod cases;
mod chains;
mod compare;
mod convert;
mod correlator;
mod counting;
mod document;
mod drift;
mod lattice;
mod learn;
mod net_counts;
mod number;
mod outliers;
mod profile;
mod quantile;
mod quantiles;
mod relational;
mod sequence;
mod sessions;
mod similar;
mod sources;
mod state;
mod sums;
mod trajectory;
mod value_counts;
mod watermark;
mod whole_window;
mod windows;
