//! A stored query over public data takes a file of corrections, and DuckDB starts from scratch.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::checksum::agreed;
use crate::command::{self, SECONDS, THREADS};
use crate::files::Summary;
use crate::report::{self, Comparison, Target};
use crate::{Options, Result};

const AGAINST_DUCKDB: Target = Target::AtLeast(1.5);

/// The last query leaves out what the two programs spell differently.
const SCRIPT: &str = "
    CREATE TABLE flights (PRIMARY KEY (sched_dep, carrier, flight)) WITH (path = 'flights.csv.gz');
    CREATE TABLE airlines (carrier TEXT PRIMARY KEY, name TEXT) WITH (path = 'airlines.csv', snapshot = true);

    CREATE VIEW hourly WITH (output = 'hourly.parquet') AS
    SELECT name, window_start, count(*) AS flights, avg(CASE WHEN dep_delay > 15 THEN 1 ELSE 0 END) AS delayed,
           percentile_disc(0.95) WITHIN GROUP (ORDER BY dep_delay) AS p95
    FROM tumble(flights, sched_dep, INTERVAL '1 hour') JOIN airlines USING (carrier)
    GROUP BY name, window_start;

    SELECT name, flights, p95 FROM hourly
    QUALIFY row_number() OVER (PARTITION BY window_start ORDER BY p95 DESC, name) <= 3 ORDER BY window_start, name";

pub fn run(options: &Options) -> Result<()> {
    report::line("## A year of flights\n");
    let Some(data) = env::var_os("RECANT_DATA").map(PathBuf::from) else {
        report::line("This is left out, since `RECANT_DATA` names no folder.");
        return Ok(());
    };
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    for name in ["flights.csv.gz", "airlines.csv"] {
        fs::copy(data.join("flights").join(name), folder.path().join(name))?;
    }
    let script = folder.path().join("job.sql");
    fs::write(&script, SCRIPT)?;
    recant(&script, &[])?;
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    for round in 0..options.rounds {
        // It writes this round's corrections first.
        theirs.push(command::python("duckdb_flights.py", &round.to_string(), &script, Summary::read_exact)?);
        ours.push(recant(&script, &["--path", &format!("flights=fixes-{round}.csv")])?);
        agreed("the flights", [&theirs[round], &ours[round]].map(|run| run.output.checksum))?;
    }
    Comparison::begin("500 corrections", ["DuckDB", "Resumed"], SECONDS).row("flights", &theirs, &ours, AGAINST_DUCKDB);
    Ok(())
}

fn recant(script: &Path, flags: &[&str]) -> Result<command::Run> {
    let run =
        command::measure(script, env!("CARGO_BIN_EXE_recant").as_ref(), Summary::read_exact, |command, output| {
            command
                .args(["sql", "--state", "state", "-w", THREADS, "-f"])
                .arg(script)
                .args(flags)
                .arg("-o")
                .arg(output);
        });
    Ok(run?.0)
}
