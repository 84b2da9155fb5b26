//! Feldera's engine, as the program in `benches/peers`.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::Result;
use crate::lap::Lap;

/// Builds the program if need be, which takes about ten minutes the first time.
pub fn run(job: &str, changes: usize, workers: usize) -> Result<Lap> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--release", "--locked", "--manifest-path", "benches/peers/Cargo.toml"]);
    cargo.args(["--target-dir", "target/peers", "--", job, &changes.to_string(), &workers.to_string()]);
    let finished = cargo.current_dir(root).stderr(Stdio::inherit()).output()?;
    if !finished.status.success() {
        return Err("dbsp failed; --without-dbsp leaves it out".into());
    }
    Ok(serde_json::from_slice(&finished.stdout)?)
}
