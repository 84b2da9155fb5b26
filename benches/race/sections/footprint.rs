//! The peak memory of dataflows, each in a process of its own that makes its changes as it goes.

use differential_dataflow::Data;

use crate::command::{self, Run};
use crate::contestants::nexmark::QUERIES;
use crate::contestants::{recant, stock};
use crate::driver::{Dataflow, stepper};
use crate::load::{CHANGES_IN_A_BATCH, Change, SEED, auction_site, by_user};
use crate::report::{self, Comparison, Measure, Target};
use crate::rounds::interleave;
use crate::workload::Workload;
use crate::{Options, Result};

const PEAK_RSS: Measure<Run<()>> = Measure { unit: "MiB", read: |run| run.peak_kib / 1024.0 };
const JOIN_AGAINST_STOCK: Target = Target::AtMost(1.0);
const LONG_AGAINST_SHORT: Target = Target::AtMost(1.2);

pub fn run(options: &Options) -> Result<()> {
    report::line("## Memory of dataflows\n");
    let measure = |&(name, changes): &(&str, usize)| -> Result<Run<()>> {
        let (run, _) = command::measure(
            &options.out.join(name),
            std::env::current_exe()?.as_ref(),
            |_| Ok(()),
            |command, _| {
                // By default freed memory goes back after a second, which hides it only in a slow run.
                command.env("MIMALLOC_PURGE_DELAY", "0");
                command.args(["--footprint-of", name, "--changes", &changes.to_string()]);
            },
        )?;
        Ok(run)
    };
    let [mut ours, mut peer, idle] =
        interleave(options.rounds, ["join", "stock-join", "no-join"].map(|name| (name, options.changes)), measure)?;
    ours.iter_mut().chain(&mut peer).for_each(|run| run.peak_kib -= PEAK_RSS.median(&idle) * 1024.0);
    let table = Comparison::begin("Peak RSS, less that of the changes alone", ["Recant", "Stock"], PEAK_RSS);
    table.row("join", &ours, &peer, JOIN_AGAINST_STOCK);

    let (long, short) = (5 * options.changes, options.changes / 2);
    let table =
        Comparison::begin("Peak RSS of Nexmark", [&format!("{long} changes"), &format!("{short} changes")], PEAK_RSS);
    for query in QUERIES.iter().filter(|query| query.is_bounded && options.wants(query.name)) {
        let [long, short] = interleave(options.rounds, [(query.name, long), (query.name, short)], measure)?;
        table.row(query.name, &long, &short, LONG_AGAINST_SHORT);
    }
    Ok(())
}

/// What such a process does.
pub fn run_one(name: &str, changes: usize) -> Result<()> {
    let join = |dataflow| feed(dataflow, Workload::new(SEED).map(|(event, diff)| (by_user(event), diff)).take(changes));
    match name {
        "join" => join(recant::join),
        "stock-join" => join(stock::join),
        "no-join" => join(|rows| rows.flat_map(|_| None)),
        _ => feed(
            QUERIES.iter().find(|query| query.name == name).ok_or("no such query")?.dataflow,
            auction_site().take(changes),
        ),
    }
    Ok(())
}

fn feed<R: Data + Copy>(dataflow: Dataflow<R>, mut changes: impl Iterator<Item = Change<R>> + Send + Sync + 'static) {
    timely::execute_directly(move |worker| {
        let mut step = stepper(worker, dataflow);
        while let batch @ [_, ..] = &changes.by_ref().take(CHANGES_IN_A_BATCH).collect::<Vec<_>>()[..] {
            step(batch);
        }
    });
}
