//! `recant._native`. The package beside it has the classes that users see, and their documentation.

// Imports point one way, up this list of layers.

mod failure;
mod patience;

mod batches;
mod change;
mod feed;
mod sketches;

mod local;
mod query;
mod remote;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `recant` command. `build` is this module's file.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>, build: PathBuf) -> u8 {
    py.detach(|| recant::command::run(arguments, Some(build)))
}

/// As many as this process may use.
#[pyfunction]
fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{batches::Batches, command, cores, local::Local, query::query, remote::Remote, sketches::Summary};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
