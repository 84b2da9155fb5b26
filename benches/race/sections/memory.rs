//! With a watermark, memory should follow the open windows and not the length of the input.

use crate::checksum::agreed;
use crate::command::{self, PEAK_RSS, Run};
use crate::files::write_rows;
use crate::load::{SIZE, SLIDE};
use crate::report::{self, Comparison, Target};
use crate::rounds::interleave;
use crate::{Options, Result};

const LONG_AGAINST_SHORT: Target = Target::AtMost(1.1);

const FLAGS: &[&str] = &["--lateness", "10m", "--emit", "closed"];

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
