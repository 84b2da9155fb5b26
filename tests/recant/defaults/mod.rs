//! Small inputs whose right answers are easy to miss, run with no more flags than a new user would give.

mod files;
mod keys;
mod numbers;
mod output;
pub mod parquet;
mod percentiles;
mod sources;
mod ties;
mod times;
mod windows;
