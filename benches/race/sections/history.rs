//! A correction should cost the same however much came before it.

use crate::checksum::agreed;
use crate::contestants::recant;
use crate::driver::{Dataflow, drive};
use crate::load::{Load, SLIDE};
use crate::measures::CORRECTION;
use crate::report::{self, Comparison, Target};
use crate::rounds::interleave;
use crate::{Options, Result};

const LONG_AGAINST_SHORT: Target = Target::AtMost(1.5);

type Job = (&'static str, fn(usize) -> Load, Dataflow);
const JOBS: [Job; 4] = [
    ("sum", Load::standard, recant::sum::<SLIDE>),
    ("p99", Load::standard, recant::p99),
    ("distinct", Load::users, recant::distinct),
    ("lag", Load::standard, recant::lag),
];

pub fn run(options: &Options) -> Result<()> {
    report::line("## Ten times the history");
    let lengths = [10 * options.changes, options.changes];
    let [long, short] = lengths.map(|changes| format!("After {changes} changes"));
    let table = Comparison::begin("One correction, median", [&long, &short], CORRECTION);
    for (name, load, dataflow) in JOBS {
        let laps = interleave(options.rounds, lengths.map(load), |load| drive(dataflow, load, 1))?;
        laps.iter().try_for_each(|laps| agreed(name, laps.iter().map(|lap| lap.checksum)).map(drop))?;
        table.row(name, &laps[0], &laps[1], LONG_AGAINST_SHORT);
    }
    Ok(())
}
