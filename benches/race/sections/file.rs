//! From a CSV file to the final count, sum and p99 of each key and window, on two threads.

use std::path::Path;

use crate::checksum::agreed;
use crate::command::{self, PEAK_RSS, Run, SECONDS};
use crate::files::{Summary, write_rows};
use crate::report::{self, Comparison, Target};
use crate::rounds::interleave;
use crate::{Options, Result, chart};

const AGAINST_DUCKDB: Target = Target::AtLeast(3.0);
const AGAINST_POLARS: Target = Target::AtLeast(2.0);
const MEMORY_AGAINST_EITHER: Target = Target::AtLeast(1.0);

type Program = fn(&Path) -> Result<Run>;

pub fn run(options: &Options) -> Result<()> {
    let rows = options.changes * 5 / 2;
    report::line(format_args!("## The file race, over {rows} rows\n"));
    let input = write_rows(rows)?;
    let programs: [Program; 3] = [
        |input| command::recant(input, &[]),
        |input| command::python("duckdb_peer.py", input, Summary::read),
        |input| command::python("polars_peer.py", input, Summary::read),
    ];
    let runs = interleave(options.rounds, programs, |program| program(&input))?;
    let job = "count, sum and p99";
    report::agreement(job, agreed(job, runs.iter().flatten().map(|run| run.output.checksum))?);

    let [recant, duckdb, polars] = &runs;
    let table = Comparison::begin("Time", ["The peer's query", "Recant"], SECONDS);
    table.row("DuckDB", duckdb, recant, AGAINST_DUCKDB);
    table.row("Polars", polars, recant, AGAINST_POLARS);
    let table = Comparison::begin("Peak RSS", ["The peer with Python", "Recant"], PEAK_RSS);
    table.row("DuckDB", duckdb, recant, MEMORY_AGAINST_EITHER);
    table.row("Polars", polars, recant, MEMORY_AGAINST_EITHER);

    let groups = [("Seconds", SECONDS), ("Peak memory, MiB", PEAK_RSS)]
        .map(|(name, measure)| (name, runs.iter().map(|runs| measure.median(runs)).collect()));
    let title = format!("{rows} rows of CSV to windows, on two threads");
    chart::bars(&options.out.join("file.svg"), &title, &["Recant", "DuckDB", "Polars"], &groups)
}
