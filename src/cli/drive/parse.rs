//! The first operator of every job: it turns blocks of text into rows, on all the workers.

use std::ops::RangeInclusive;
use std::sync::Arc;

use recant::Rejection;
use recant::differential_dataflow::AsCollection;
use recant::timely::dataflow::channels::pact::Pipeline;
use recant::timely::dataflow::operators::generic::builder_rc::OperatorBuilder;

use crate::cli::job::Rows;
use crate::input::Block;
use crate::row::Origin;

/// Something to report about a row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// What the positive and the negative diffs add up to in the block that starts with this row.
    Weights([u128; 2]),
    Bad(String),
    Rejected(Rejection),
}

pub fn add_weight(weights: &mut [u128; 2], diff: isize) {
    weights[usize::from(diff < 0)] += diff.unsigned_abs() as u128;
}

/// Rows outside `times` are bad.
pub fn parse<'s>(
    blocks: Rows<'s, Arc<Block>>,
    times: Option<RangeInclusive<i64>>,
) -> (Rows<'s>, Rows<'s, (Origin, Finding)>) {
    let times = times.unwrap_or(i64::MIN..=i64::MAX);
    let mut builder = OperatorBuilder::new("Parse".to_owned(), blocks.scope());
    let mut input = builder.new_input(blocks.inner, Pipeline);
    let (mut rows_output, rows) = builder.new_output();
    let (mut findings_output, findings) = builder.new_output();
    builder.build(move |_| {
        move |_| {
            input.for_each(|capability, blocks| {
                for (block, time, _) in blocks.drain(..) {
                    let (mut rows, mut findings) = (Vec::with_capacity(block.records()), Vec::new());
                    let mut report = |origin, finding| findings.push(((origin, finding), time, 1));
                    let mut weights = [0; 2];
                    block.parse(|parsed| match parsed {
                        Ok(((_, (at, values)), _)) if !times.contains(&at) => report(values.origin, out_of_range(at)),
                        Ok((row, diff)) => {
                            add_weight(&mut weights, diff);
                            rows.push((row, time, diff));
                        }
                        Err(bad) => report(bad.origin, Finding::Bad(bad.reason)),
                    });
                    report(Origin { block: block.number(), record: 0 }, Finding::Weights(weights));
                    rows_output.activate().give(&capability, &mut rows);
                    findings_output.activate().give(&capability, &mut findings);
                }
            });
        }
    });
    (rows.as_collection(), findings.as_collection())
}

fn out_of_range(time: i64) -> Finding {
    Finding::Bad(format!(
        "the time {time} is in a window that cannot be represented in 64 bits; check the time or --size"
    ))
}
