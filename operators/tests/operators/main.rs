//! The public API against naive models. It is one binary, because each dataflow takes long to compile.

mod generate;
mod harness;
mod model;

mod aggregates;
mod cases;
mod checked;
mod convert;
mod ddsketch;
mod number;
mod quantile;
mod state;
mod sums;
mod value_counts;
mod watermark;
mod windows;
