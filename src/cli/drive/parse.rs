//! The first operator of every job: it turns blocks of text into rows, on all the workers.

use std::ops::RangeInclusive;
use std::sync::Arc;

use recant::differential_dataflow::AsCollection;
use recant::timely::dataflow::channels::pact::Pipeline;
use recant::timely::dataflow::operators::generic::builder_rc::OperatorBuilder;

use crate::cli::intake::{Finding, Rows, add_weight};
use crate::input::Block;
use crate::row::Origin;

/// Each block comes with its number within the logical time. Rows outside `times` are bad.
pub fn parse<'s>(
    blocks: Rows<'s, (u32, Arc<Block>)>,
    times: RangeInclusive<i64>,
) -> (Rows<'s>, Rows<'s, (Origin, Finding)>) {
    let mut builder = OperatorBuilder::new("Parse".to_owned(), blocks.scope());
    let mut input = builder.new_input(blocks.inner, Pipeline);
    let (mut rows_output, rows) = builder.new_output();
    let (mut findings_output, findings) = builder.new_output();
    builder.build(move |_| {
        move |_| {
            input.for_each(|capability, blocks| {
                for ((number, block), time, _) in blocks.drain(..) {
                    let (mut rows, mut findings) = (Vec::with_capacity(block.records()), Vec::new());
                    let mut report = |origin, finding| findings.push(((origin, finding), time, 1));
                    let mut weights = [0; 2];
                    block.parse(
                        number,
                        #[inline(always)]
                        |parsed| match parsed {
                            Ok(((_, (at, values)), _)) if !times.contains(&at) => {
                                report(values.origin, Finding::out_of_range(at))
                            }
                            Ok((row, diff)) => {
                                add_weight(&mut weights, diff);
                                rows.push((row, time, diff));
                            }
                            Err(bad) => report(bad.origin, Finding::Bad(bad.reason)),
                        },
                    );
                    report(Origin { block: number, record: u32::MAX }, Finding::Weights(weights));
                    rows_output.activate().give(&capability, &mut rows);
                    findings_output.activate().give(&capability, &mut findings);
                }
            });
        }
    });
    (rows.as_collection(), findings.as_collection())
}
