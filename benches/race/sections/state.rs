//! What `--state` costs in the file race, and how long it takes to go on from it.

use crate::checksum::agreed;
use crate::command::{self, Run, SECONDS};
use crate::files::write_rows;
use crate::report::{self, Comparison, Target};
use crate::rounds::interleave;
use crate::{Options, Result};

const AGAINST_NONE: Target = Target::AtLeast(0.5);

const WATERMARK: &[&str] = &["--lateness", "10m"];

pub fn run(options: &Options) -> Result<()> {
    let rows = options.changes * 5 / 2;
    report::line(format_args!("## Durable state, over {rows} rows\n"));
    let input = write_rows(rows)?;
    let jobs = [("no watermark", &[][..]), ("`--lateness 10m`", WATERMARK)];
    let rounds = interleave(options.rounds, jobs, |(_, flags)| {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let durable = || command::durable(&input, flags, folder.path());
        // The second durable run finds its file taken, so it only replays the state and prints the result.
        Ok([command::recant(&input, flags)?, durable()?, durable()?])
    })?;

    let series = rounds.map(|rounds| {
        let mut series: [Vec<Run>; 3] = Default::default();
        rounds.into_iter().for_each(|round| series.iter_mut().zip(round).for_each(|(runs, run)| runs.push(run)));
        series
    });
    for ((job, _), runs) in jobs.iter().zip(&series) {
        report::agreement(job, agreed(job, runs.iter().flatten().map(|run| run.output.checksum))?);
    }
    let table = Comparison::begin("Time", ["No state", "`--state`"], SECONDS);
    jobs.iter().zip(&series).for_each(|((job, _), [none, first, _])| table.row(job, none, first, AGAINST_NONE));
    let table = Comparison::begin("Time to resume", ["No state", "Replay"], SECONDS);
    jobs.iter().zip(&series).for_each(|((job, _), [none, _, again])| table.row(job, none, again, Target::None));
    Ok(())
}
