//! From a CSV file to the final count, sum and p99 of each key and window, on two threads.

use std::path::Path;

use crate::checksum::agreed;
use crate::command::{self, PEAK_RSS, Run, SECONDS};
use crate::files::write_rows;
use crate::report::{self, Comparison, Target};
use crate::rounds::interleave;
use crate::{Options, Result};

const AGAINST_DUCKDB: Target = Target::AtLeast(1.5);

type Program = fn(&Path) -> Result<Run>;

pub fn run(options: &Options) -> Result<()> {
    let rows = options.changes * 5 / 2;
    println!("## The file race, over {rows} rows\n");
    let input = write_rows(rows)?;
    let programs: [Program; 2] = [command::duckdb, |input| command::recant(input, &[])];
    let runs = interleave(options.rounds, programs, |program| program(&input))?;
    let job = "count, sum and p99";
    report::agreement(job, agreed(job, runs.iter().flatten().map(|run| run.output.checksum))?);

    let [duckdb, recant] = &runs;
    Comparison::begin("Time", ["DuckDB's query", "Recant"], SECONDS).row(job, duckdb, recant, AGAINST_DUCKDB);
    Comparison::begin("Peak RSS", ["DuckDB with Python", "Recant"], PEAK_RSS).row(job, duckdb, recant, Target::None);
    Ok(())
}
