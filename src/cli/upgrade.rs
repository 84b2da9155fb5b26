//! A job that began in a store of version 1 keeps its sketches, its windows' alignment and its guard, since its closed
//! windows and its watermark were made with them. The values below were the defaults then.

use super::aggregates::AggregateArgs;
use super::args::RunArgs;

pub fn keep_sketches(run: &RunArgs, aggregates: &mut AggregateArgs) {
    if run.began_in_version_1 {
        aggregates.accuracy.get_or_insert(0.01);
    }
}

/// Takes the values of `--offset` and `--max-jump`.
pub fn keep_windows(run: &RunArgs, offset: &mut Option<String>, max_jump: &mut Option<String>) {
    if run.began_in_version_1 {
        offset.get_or_insert_with(|| "0".into());
        max_jump.get_or_insert_with(|| "none".into());
    }
}
