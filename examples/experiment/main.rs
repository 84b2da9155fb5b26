//! Measures windows against running them from scratch, and writes a CSV file and a chart for each sweep.
//!
//! ```text
//! cargo run --release --example experiment -- FOLDER                          the standard workload
//! cargo run --release --example experiment -- FOLDER influenza_changes.csv    published figures and their revisions
//! ```

mod influenza;
mod standard;
#[path = "../generate/workload.rs"]
mod workload;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use recant::experiment::{Measurement, Setting, write_csv, write_svg};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Sweep {
    name: &'static str,
    setting: Setting,
    measurements: Vec<Measurement>,
}

fn main() -> ExitCode {
    let args: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let outcome = match &args[..] {
        [folder] => run(folder, io::stdout(), || standard::sweeps(1_000_000)),
        [folder, revisions] => run(folder, io::stdout(), || influenza::sweeps(&read(revisions)?)),
        _ => Err("usage: experiment FOLDER [influenza_changes.csv]".into()),
    };
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn read(path: &Path) -> Result<String> {
    Ok(fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?)
}

fn run(folder: &Path, mut out: impl Write, measure: impl FnOnce() -> Result<Vec<Sweep>>) -> Result<()> {
    fs::create_dir_all(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    for Sweep { name, setting, measurements } in measure()? {
        let create = |extension| File::create(folder.join(format!("experiment-{name}.{extension}")));
        write_csv(&measurements, create("csv")?)?;
        write_svg(&measurements, setting, create("svg")?)?;
        write_csv(&measurements, &mut out)?;
    }
    Ok(())
}

#[test]
fn each_sweep_of_the_standard_workload_gets_a_table_and_a_chart() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), io::sink(), || standard::sweeps(1_000)).unwrap();
    for (name, values) in [("change-size", 5), ("history", 4), ("lateness", 4), ("workers", 2)] {
        let written = |extension| read(&folder.path().join(format!("experiment-{name}.{extension}"))).unwrap();
        assert_eq!(written("csv").lines().count(), 1 + 2 * values, "{name}");
        assert!(written("svg").contains("count and sum"), "{name}");
    }
}
