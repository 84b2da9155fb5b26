//! From a whole table to the changes that lead to it.

use foldhash::HashMap;
use recant::differential_dataflow::{AsCollection, Hashable, VecCollection};
use recant::timely::container::CapacityContainerBuilder;
use recant::timely::dataflow::channels::pact::Exchange;
use recant::timely::dataflow::operators::Operator;
use recant_formats::row::{Origin, Row};

type Rows<'s> = VecCollection<'s, u64, Row>;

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
        *last = Some(origin).filter(|&origin| origin != Origin::STORED).max(*last);
    }

    fn origin(&self) -> Origin {
        self.origins[usize::from(self.count < 0)].unwrap_or(Origin::STORED)
    }
}

/// `new` less `old`, all at the logical time `time`, after which neither may have a row. It holds each distinct row once.
pub fn difference<'s>(new: Rows<'s>, old: Rows<'s>, time: u64) -> Rows<'s> {
    let old = old.map_in_place(|(_, (_, values))| values.origin = Origin::STORED).negate();
    let route = Exchange::new(|(row, ..): &(Row, u64, isize)| row.hashed());
    let both = new.concat(old).inner;
    let changes = both.unary_frontier::<CapacityContainerBuilder<Vec<_>>, _, _, _>(route, "Difference", |start, _| {
        let (mut capability, mut tallies) = (Some(start.delayed(&time)), HashMap::<Row, Tally>::default());
        move |(input, frontier), output| {
            input.for_each(|_, rows: &mut Vec<(Row, u64, isize)>| {
                for (row, _, diff) in rows.drain(..) {
                    let origin = row.1.1.origin;
                    tallies.entry(row).or_default().add(origin, diff);
                }
            });
            let Some(capability) = capability.take_if(|_| !frontier.less_equal(&time)) else { return };
            let mut session = output.session(&capability);
            for (mut row, tally) in std::mem::take(&mut tallies).into_iter().filter(|(_, tally)| tally.count != 0) {
                row.1.1.origin = tally.origin();
                session.give((row, time, tally.count));
            }
        }
    });
    changes.as_collection()
}
