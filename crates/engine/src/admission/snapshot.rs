//! From a whole table to the changes that lead to it.

use differential_dataflow::{AsCollection, Hashable};
use foldhash::HashMap;
use recant_plan::Origin;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Operator;

use crate::edge::{Batches, Changes, Traced, retraced, unbatched};

type Rows<'s> = Changes<'s, Traced>;

#[derive(Default)]
struct Tally {
    count: isize,
    /// The last of the new rows that inserts this one, and the last that retracts it.
    origins: [Option<Origin>; 2],
}

impl Tally {
    fn add(&mut self, origin: Origin, diff: isize) {
        self.count = self.count.wrapping_add(diff);
        let last = &mut self.origins[usize::from(diff < 0)];
        *last = Some(origin).filter(|&origin| origin != Origin::NONE).max(*last);
    }

    fn origin(&self) -> Origin {
        self.origins[usize::from(self.count < 0)].unwrap_or(Origin::NONE)
    }
}

/// `new` less `old`, all at the logical time `time`, after which neither may have a row. It holds each distinct row once.
pub fn difference<'s>(new: Rows<'s>, old: Rows<'s>, time: u64) -> Rows<'s> {
    let old = old.map_in_place(|row| row.origin = Origin::NONE).negate();
    let route = Exchange::new(|(row, ..): &(Traced, u64, isize)| row.hashed());
    let both = new.concat(old).inner;
    let changes = both.unary_frontier::<CapacityContainerBuilder<Vec<_>>, _, _, _>(route, "Difference", |start, _| {
        let (mut capability, mut tallies) = (Some(start.delayed(&time)), HashMap::<Traced, Tally>::default());
        move |(input, frontier), output| {
            input.for_each(|_, rows: &mut Vec<(Traced, u64, isize)>| {
                for (row, _, diff) in rows.drain(..) {
                    let origin = row.origin;
                    tallies.entry(row).or_default().add(origin, diff);
                }
            });
            let Some(capability) = capability.take_if(|_| !frontier.less_equal(&time)) else { return };
            let mut session = output.session(&capability);
            for (mut row, tally) in std::mem::take(&mut tallies).into_iter().filter(|(_, tally)| tally.count != 0) {
                row.origin = tally.origin();
                session.give((row, time, tally.count));
            }
        }
    });
    changes.as_collection()
}

pub fn difference_of_batches<'s>(new: Batches<'s>, old: Batches<'s>, width: usize, time: u64) -> Batches<'s> {
    let [new, old] = [new, old].map(|batches| unbatched(batches, |batch, index| [Traced::of(batch, index)]));
    retraced(difference(new, old, time), width)
}
