//! The contestants that are programs. Each reads files and writes one.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::time::Instant;

use crate::Result;
use crate::files::Summary;
use crate::report::Measure;

pub const SECONDS: Measure<Run> = Measure { unit: "s", read: |run| run.seconds };
pub const PEAK_RSS: Measure<Run> = Measure { unit: "MiB", read: |run| run.peak_kib / 1024.0 };

pub const THREADS: &str = "2";

pub struct Run<Output = Summary> {
    pub seconds: f64,
    pub peak_kib: f64,
    pub output: Output,
}

/// The whole command is timed, from its start to its exit.
pub fn recant(input: &Path, flags: &[&str]) -> Result<Run> {
    const JOB: &str = "--time time --key key --size 5m --slide 1m --agg count,sum:amount,p99:amount --accuracy 0.01";
    let (run, _) = measure(input, env!("CARGO_BIN_EXE_recant").as_ref(), Summary::read, |command, output| {
        command.arg("window").arg(input).args(JOB.split(' ')).args(flags).args(["-w", THREADS, "-o"]).arg(output);
    })?;
    Ok(run)
}

/// As [`recant`], with its state in `folder`.
pub fn durable(input: &Path, flags: &[&str], folder: &Path) -> Result<Run> {
    recant(input, &[flags, &["--state", folder.to_str().ok_or("the folder's name is not UTF-8")?]].concat())
}

/// Only the `job`'s query is timed, by the script, which runs in the folder of `input`. The peak memory includes Python's.
pub fn python<O>(script: &str, job: &str, input: &Path, read: fn(&Path) -> Result<O>) -> Result<Run<O>> {
    let (python, script) = locate(script)?;
    let (run, printed) = measure(input, &python, read, |command, output| {
        command.arg(script).arg(job).arg(output).args(["--threads", THREADS]);
    })?;
    Ok(Run { seconds: String::from_utf8(printed.stdout)?.trim().parse()?, ..run })
}

/// What a script prints in a `folder`.
pub fn interpret(script: &str, folder: &Path) -> Result<String> {
    let (python, script) = locate(script)?;
    let finished = Command::new(python).arg(script).current_dir(folder).output()?;
    match finished.status.success() {
        true => Ok(String::from_utf8(finished.stdout)?),
        false => Err(String::from_utf8_lossy(&finished.stderr).into()),
    }
}

/// Python and a script of the race, by paths that hold in any folder.
fn locate(script: &str) -> Result<(OsString, PathBuf)> {
    let named = std::env::var_os("PYTHON").unwrap_or_else(|| "python3".into());
    let python = if Path::new(&named).components().count() > 1 { std::path::absolute(named)?.into() } else { named };
    Ok((python, Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/race").join(script)))
}

/// Runs a program, whose `arguments` may name the file to write, and also returns what it printed.
///
/// GNU time stands between us because Linux starts a child's peak memory at its parent's, and ours is large.
pub fn measure<O>(
    input: &Path,
    program: &OsStr,
    read: fn(&Path) -> Result<O>,
    arguments: impl FnOnce(&mut Command, &Path),
) -> Result<(Run<O>, process::Output)> {
    // A directory for each run, so that no program is credited with another's output.
    let folder = input.parent().ok_or("the input has no directory")?;
    let scratch = tempfile::tempdir_in(folder)?;
    let (output, peak) = (scratch.path().join("output.csv"), scratch.path().join("peak"));
    let mut command = Command::new("time");
    arguments(command.current_dir(folder).args(["-f", "%M", "-o"]).arg(&peak).arg(program), &output);

    let began = Instant::now();
    let finished = command.output().map_err(|error| format!("cannot run GNU time: {error}"))?;
    let seconds = began.elapsed().as_secs_f64();
    if !finished.status.success() {
        return Err(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&finished.stderr)).into());
    }

    let peak_kib = std::fs::read_to_string(peak)?.trim().parse()?;
    let output = read(&output).map_err(|error| format!("the output of {}: {error}", program.display()))?;
    Ok((Run { seconds, peak_kib, output }, finished))
}
