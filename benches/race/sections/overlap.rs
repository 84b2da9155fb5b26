//! What it costs when a row is in many windows.

use crate::checksum::agreed;
use crate::contestants::{recant, stock};
use crate::driver::{Dataflow, drive};
use crate::lap::Lap;
use crate::load::{Load, SIZE};
use crate::report::{self, Comparison, Measure, Target};
use crate::rounds::interleave;
use crate::{Options, Result};

const MANY_AGAINST_FEW: Target = Target::AtMost(2.0);

/// More windows must give more output, so the time is shared among the changes out as well.
const COST: Measure<Lap> = Measure {
    unit: "ns for each change in or out",
    read: |lap| lap.seconds() * 1e9 / (lap.changes_in + lap.changes_out) as f64,
};

pub fn run(options: &Options) -> Result<()> {
    report::line(format_args!("## Overlap, over {} changes\n", options.changes));
    let load = Load::standard(options.changes);
    let entries: [Dataflow; 2] = [recant::sum::<{ SIZE / 300 }>, recant::sum::<{ SIZE / 5 }>];
    let [many, few] = interleave(options.rounds, entries, |&dataflow| drive(dataflow, &load, 1))?;
    check("sum in 300 windows", &many, stock::sum::<{ SIZE / 300 }>, &load)?;
    check("sum in 5 windows", &few, stock::sum::<{ SIZE / 5 }>, &load)?;

    let table = Comparison::begin("Windows for a row", ["300 windows", "5 windows"], COST);
    table.row("sum, 1 worker", &many, &few, MANY_AGAINST_FEW);
    Ok(())
}

/// The two entries have different outputs, so each is checked against one run of a peer.
fn check(job: &str, laps: &[Lap], peer: Dataflow, load: &Load) -> Result<()> {
    let expected = drive(peer, load, 2)?.checksum;
    report::agreement(job, agreed(job, laps.iter().map(|lap| lap.checksum).chain([expected]))?);
    Ok(())
}
