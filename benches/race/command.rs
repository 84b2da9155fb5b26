//! The contestants that are programs. Each reads a CSV file of rows and writes one of windows.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::Result;
use crate::files::Summary;
use crate::report::Measure;

pub const SECONDS: Measure<Run> = Measure { unit: "s", read: |run| run.seconds };
pub const PEAK_RSS: Measure<Run> = Measure { unit: "MiB", read: |run| run.peak_kib / 1024.0 };

const THREADS: &str = "2";

pub struct Run {
    seconds: f64,
    peak_kib: f64,
    pub output: Summary,
}

/// The whole command is timed, from its start to its exit.
pub fn recant(input: &Path, flags: &[&str]) -> Result<Run> {
    const JOB: &str = "--time time --key key --size 5m --slide 1m --agg count,sum:value,p99:value";
    let (run, _) = measure(input, env!("CARGO_BIN_EXE_recant").as_ref(), |command, output| {
        command.arg("window").arg(input).args(JOB.split(' ')).args(flags).args(["-w", THREADS, "-o"]).arg(output);
    })?;
    Ok(run)
}

/// Only the query is timed, by the script. The peak memory includes Python's.
pub fn duckdb(input: &Path) -> Result<Run> {
    const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/race/duckdb_peer.py");
    let python = std::env::var_os("PYTHON").unwrap_or_else(|| "python3".into());
    let (run, printed) = measure(input, &python, |command, output| {
        command.arg(SCRIPT).arg(input).arg(output).args(["--threads", THREADS]);
    })?;
    Ok(Run { seconds: printed.trim().parse()?, ..run })
}

/// Runs a program, whose `arguments` may name the file to write, and also returns what it printed.
///
/// GNU time stands between us because Linux starts a child's peak memory at its parent's, and ours is large.
fn measure(input: &Path, program: &OsStr, arguments: impl FnOnce(&mut Command, &Path)) -> Result<(Run, String)> {
    // A directory for each run, so that no program is credited with another's output.
    let scratch = tempfile::tempdir_in(input.parent().ok_or("the input has no directory")?)?;
    let (output, peak) = (scratch.path().join("windows.csv"), scratch.path().join("peak"));
    let mut command = Command::new("time");
    arguments(command.args(["-f", "%M", "-o"]).arg(&peak).arg(program), &output);

    let began = Instant::now();
    let finished = command.output().map_err(|error| format!("cannot run GNU time: {error}"))?;
    let seconds = began.elapsed().as_secs_f64();
    if !finished.status.success() {
        return Err(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&finished.stderr)).into());
    }

    let peak_kib = std::fs::read_to_string(peak)?.trim().parse()?;
    let output = Summary::read(&output).map_err(|error| format!("the output of {}: {error}", program.display()))?;
    Ok((Run { seconds, peak_kib, output }, String::from_utf8(finished.stdout)?))
}
