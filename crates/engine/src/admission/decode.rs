//! From blocks to batches, on the worker that takes them.

use std::sync::Arc;

use differential_dataflow::AsCollection;
use recant_plan::{Block, Decoded, Origin};
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::progress::operate::FrontierInterest;

use super::Findings;
use crate::edge::{Batches, Changes, Update};
use crate::findings::{Finding, weigh};

#[derive(Clone)]
pub struct Parcel {
    /// Its number within the logical time.
    pub number: u32,
    /// Whose hold on the watermark its rows move, if several feeds share its source.
    pub feed: Option<u64>,
    pub block: Arc<dyn Block>,
}

/// All that each block has, with the feed that it came from if that is known.
pub type Offered<'s> = Changes<'s, (Option<u64>, Decoded)>;

/// Most sources need only the batches, so those have an output of their own.
pub fn decoded(parcels: Changes<'_, Parcel>) -> (Batches<'_>, Offered<'_>, Findings<'_>) {
    let mut builder = OperatorBuilder::new("Decode".to_owned(), parcels.inner.scope());
    let mut input = builder.new_input(parcels.inner, Pipeline);
    builder.set_notify_for(0, FrontierInterest::Never);
    let (mut to_batches, batches) = builder.new_output();
    let (mut to_offered, offered) = builder.new_output();
    let (mut to_findings, findings) = builder.new_output();
    builder.build(move |_| {
        move |_| {
            input.for_each(|capability, parcels: &mut Vec<Update<Parcel>>| {
                let (mut batches, mut offered, mut findings) = (Vec::new(), Vec::new(), Vec::new());
                for (Parcel { number, feed, block }, time, _) in parcels.drain(..) {
                    let mut decoded = block.decode(number);
                    let weights = Finding::Weights(weigh(&decoded.batch.weights));
                    findings.extend(decoded.bad.drain(..).map(|(origin, why)| ((origin, Finding::Bad(why)), time, 1)));
                    findings.push(((Origin { block: number, record: u32::MAX }, weights), time, 1));
                    batches.push((decoded.batch.clone(), time, 1));
                    offered.push(((feed, decoded), time, 1));
                }
                to_batches.activate().give(&capability, &mut batches);
                to_offered.activate().give(&capability, &mut offered);
                to_findings.activate().give(&capability, &mut findings);
            });
        }
    });
    (batches.as_collection(), offered.as_collection(), findings.as_collection())
}
