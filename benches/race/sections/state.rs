//! What `--state` costs in the file race, and how long it takes to go on from it with a few corrections.

use std::fs;
use std::path::Path;

use crate::checksum::agreed;
use crate::command::{self, PEAK_RSS, Run, SECONDS, THREADS};
use crate::files::{Summary, write_corrected, write_rows};
use crate::report::{self, Comparison, Target};
use crate::rounds::interleave;
use crate::{Options, Result};

const AGAINST_NONE: Target = Target::AtLeast(0.5);
const MEMORY_AGAINST_NONE: Target = Target::AtMost(1.5);
const AGAINST_FRESH: Target = Target::AtLeast(20.0);
const LONG_AGAINST_SHORT: Target = Target::AtMost(2.0);

const WATERMARK: &[&str] = &["--lateness", "10m"];
const CORRECTIONS: usize = 500;
const RESUMED: [&str; 2] = [
    "window --time time --key key --size 5m --slide 1m --agg count,sum:amount,p99:amount --accuracy 0.01",
    "group --key user --agg count,sum:amount,max:amount",
];

pub fn run(options: &Options) -> Result<()> {
    let rows = options.changes * 5 / 2;
    report::line(format_args!("## Durable state, over {rows} rows\n"));
    let input = write_rows(rows)?;
    let jobs = [("no watermark", &[][..]), ("`--lateness 10m`", WATERMARK)];
    let rounds = interleave(options.rounds, jobs, |(_, flags)| {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        Ok((command::recant(&input, flags)?, command::durable(&input, flags, folder.path())?))
    })?;
    let series = rounds.map(|rounds| rounds.into_iter().unzip::<_, _, Vec<_>, Vec<_>>());
    for ((job, _), (none, stored)) in jobs.iter().zip(&series) {
        report::agreement(job, agreed(job, none.iter().chain(stored).map(|run| run.output.checksum))?);
    }
    let table = Comparison::begin("Time", ["No state", "`--state`"], SECONDS);
    jobs.iter().zip(&series).for_each(|((job, _), (none, stored))| table.row(job, none, stored, AGAINST_NONE));
    let table = Comparison::begin("Peak RSS", ["`--state`", "No state"], PEAK_RSS);
    jobs.iter().zip(&series).for_each(|((job, _), (none, stored))| table.row(job, stored, none, MEMORY_AGAINST_NONE));
    resuming(options)
}

/// A resumed run writes what its corrections change. A fresh one reads all the rows, and writes the result.
fn resuming(options: &Options) -> Result<()> {
    let sizes = [10 * options.changes, options.changes];
    let folders = [
        write_corrected(sizes[0], CORRECTIONS, options.rounds)?,
        write_corrected(sizes[1], CORRECTIONS, options.rounds)?,
    ];
    for job in RESUMED {
        let name = job.split(' ').next().unwrap_or_default();
        let state = format!("--state {name}");
        folders.iter().try_for_each(|folder| recant(folder.path(), &format!("{job} rows.csv {state}")).map(drop))?;
        let [mut fresh, mut long, mut short]: [Vec<Run>; 3] = Default::default();
        let mut files = "rows.csv".to_owned();
        for round in 0..options.rounds {
            files += &format!(" {round}.csv");
            fresh.push(recant(folders[0].path(), &format!("{job} {files}"))?);
            let mut turns = [(&mut long, &folders[0]), (&mut short, &folders[1])];
            turns.rotate_left(round % 2);
            for (runs, folder) in turns {
                runs.push(recant(folder.path(), &format!("{job} {round}.csv {state} --emit changes"))?);
            }
        }
        let whole = recant(folders[0].path(), &format!("{job} 0.csv {state}"))?;
        report::agreement(name, agreed(name, fresh.last().into_iter().chain([&whole]).map(|run| run.output.checksum))?);
        let title = format!("{CORRECTIONS} corrections to {} rows", sizes[0]);
        Comparison::begin(&title, ["Fresh", "Resumed"], SECONDS).row(name, &fresh, &long, AGAINST_FRESH);
        let rows = sizes.map(|rows| format!("{rows} rows"));
        Comparison::begin("Time to resume", [&rows[0], &rows[1]], SECONDS).row(name, &long, &short, LONG_AGAINST_SHORT);
        folders.iter().try_for_each(|folder| fs::remove_dir_all(folder.path().join(name)))?;
    }
    Ok(())
}

fn recant(folder: &Path, line: &str) -> Result<Run> {
    let program = env!("CARGO_BIN_EXE_recant").as_ref();
    let run = command::measure(&folder.join("rows.csv"), program, Summary::read_exact, |command, output| {
        command.args(line.split(' ')).args(["--diff", "diff", "-w", THREADS, "-o"]).arg(output);
    });
    Ok(run?.0)
}
