//! With a watermark, memory should follow the open windows and not the length of the input. And the state that a run
//! reports should be what it takes.

use crate::checksum::agreed;
use crate::command::{self, PEAK_RSS, Run, THREADS};
use crate::files::{write_rows, write_tables};
use crate::load::{SIZE, SLIDE};
use crate::report::{self, Comparison, Measure, Target};
use crate::rounds::interleave;
use crate::{Options, Result};

const LONG_AGAINST_SHORT: Target = Target::AtMost(1.1);

const FLAGS: &[&str] = &["--lateness", "10m", "--emit", "closed"];

const REPORTED_AGAINST_GROWTH: Target = Target::Between(0.7, 1.3);
const MIB: Measure<f64> = Measure { unit: "MiB", read: |&mib| mib };

/// It reads as much as the others, and keeps next to nothing.
const IDLE: &str = "group users.csv --key key --agg count";
const METERED: [(&str, &str); 6] = [
    ("Percentiles", "window rows.csv --time time --key key --size 5m --agg p99:amount"),
    ("Many groups", "group users.csv --key user --agg count,sum:amount"),
    ("Distinct values", "group rows.csv --key key --agg distinct:user"),
    ("Upsert", "group users.csv --upsert user --key key --agg sum:amount"),
    ("A join", "join users.csv names.csv --on key"),
    ("A top-n", "sql -f top.sql"),
];

pub fn run(options: &Options) -> Result<()> {
    report::line("## Memory with a watermark\n");
    let short_rows = options.changes / 2;
    let long_rows = 10 * short_rows;
    let inputs = [write_rows(long_rows)?, write_rows(short_rows)?];
    let [long, short] = interleave(options.rounds, inputs, |input| command::recant(input, FLAGS))?;
    check(long_rows, &long)?;
    check(short_rows, &short)?;

    let table = Comparison::begin("Peak RSS", [&format!("{long_rows} rows"), &format!("{short_rows} rows")], PEAK_RSS);
    table.row(&format!("`{}`", FLAGS.join(" ")), &long, &short, LONG_AGAINST_SHORT);
    metering(options)
}

fn metering(options: &Options) -> Result<()> {
    let folder = write_tables(options.changes * 5 / 2)?;
    let top = "SELECT * FROM 'rows.csv' QUALIFY row_number() OVER (PARTITION BY key ORDER BY amount DESC) <= 3";
    std::fs::write(folder.path().join("top.sql"), top)?;
    // The state that a job reports, and its peak memory.
    let measure = |job: &&str| -> Result<[f64; 2]> {
        let (input, program) = (folder.path().join("rows.csv"), env!("CARGO_BIN_EXE_recant").as_ref());
        let (run, printed) = command::measure(
            &input,
            program,
            |_| Ok(()),
            |command, output| {
                command.args(job.split(' ')).args(["--emit", "changes", "--stats", "-w", THREADS, "-o"]).arg(output);
            },
        )?;
        let stats = String::from_utf8(printed.stderr)?;
        let state = stats.lines().find_map(|line| line.strip_prefix("peak state")).ok_or("no state was reported")?;
        Ok([parse_size::parse_size(state.trim())? as f64 / 1024.0, run.peak_kib].map(|kib| kib / 1024.0))
    };
    let table = Comparison::begin("State", ["Reported", "Growth of peak RSS"], MIB);
    for (title, job) in METERED {
        let [runs, idle] = interleave(options.rounds, [job, IDLE], measure)?;
        let growth = Vec::from_iter(runs.iter().zip(idle).map(|(run, idle)| run[1] - idle[1]));
        table.row(title, &Vec::from_iter(runs.iter().map(|run| run[0])), &growth, REPORTED_AGAINST_GROWTH);
    }
    Ok(())
}

/// No row is later than the lateness allows, so each must be counted in all of its windows.
fn check(rows: usize, runs: &[Run]) -> Result<()> {
    let (job, expected) = (format!("{rows} rows"), rows as i64 * (SIZE / SLIDE));
    if let Some(run) = runs.iter().find(|run| run.output.total_count != expected) {
        return Err(format!("the counts of {job} add up to {}, not {expected}", run.output.total_count).into());
    }
    report::agreement(&job, agreed(&job, runs.iter().map(|run| run.output.checksum))?);
    Ok(())
}
