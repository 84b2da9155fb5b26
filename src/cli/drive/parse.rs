//! The first operator of every job: it turns blocks of text into rows, on all the workers.

use std::ops::RangeInclusive;
use std::sync::Arc;

use recant::differential_dataflow::AsCollection;
use recant::timely::dataflow::channels::pact::Pipeline;
use recant::timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use recant_formats::input::Block;
use recant_formats::row::Origin;

use crate::cli::intake::{Finding, Rows, add_weight};

#[derive(Clone)]
pub struct Parcel {
    /// Its number within the logical time.
    pub number: u32,
    /// Whose hold on the watermark its rows move, if the run has several sources.
    pub source: Option<u64>,
    pub block: Arc<Block>,
}

/// The rows, what is to be reported, and the event times that sources have reached.
type Parsed<'s> = (Rows<'s>, Rows<'s, (Origin, Finding)>, Rows<'s, (u64, i64)>);

/// Rows outside `times` are bad.
pub fn parse<'s>(blocks: Rows<'s, Parcel>, times: RangeInclusive<i64>) -> Parsed<'s> {
    let mut builder = OperatorBuilder::new("Parse".to_owned(), blocks.scope());
    let mut input = builder.new_input(blocks.inner, Pipeline);
    let (mut rows_output, rows) = builder.new_output();
    let (mut findings_output, findings) = builder.new_output();
    let (mut marks_output, marks) = builder.new_output();
    builder.build(move |_| {
        move |_| {
            input.for_each(|capability, blocks| {
                for (Parcel { number, source, block }, time, _) in blocks.drain(..) {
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
                    if let Some(source) = source {
                        let inserts = rows.iter().filter(|(_, _, diff)| *diff > 0);
                        let mut marks: Vec<_> = inserts.map(|((_, (at, _)), ..)| ((source, *at), time, 1)).collect();
                        marks_output.activate().give(&capability, &mut marks);
                    }
                    rows_output.activate().give(&capability, &mut rows);
                    findings_output.activate().give(&capability, &mut findings);
                }
            });
        }
    });
    (rows.as_collection(), findings.as_collection(), marks.as_collection())
}
