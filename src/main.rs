//! The `recant` command. Its modules belong to the binary, so none of them is part of the library's API.

// Imports point one way, up this list of layers.

// Results as SVG.
mod chart;

// A job's output, with its view and its chart.
mod report;

// The commands.
mod cli;

// The command line as a whole.
mod program;

use std::ffi::c_long;
use std::io::{self, Write};
use std::process::ExitCode;

use recant_plan::Error;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What is not used again within this time is mostly of a size that the job is done with.
const KEPT_MILLISECONDS: c_long = 10;
/// A larger block than this is seldom used again at all: a list has outgrown it.
const LARGEST_KEPT_KIB: c_long = 2 << 10;

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, KEPT_MILLISECONDS);
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_immediate_size, LARGEST_KEPT_KIB);
    let Err(error) = program::Program::from_command_line().run() else { return ExitCode::SUCCESS };
    let code = match error {
        Error::PipeClosed => return ExitCode::SUCCESS,
        Error::Run(_) | Error::Unclear(_) => 1,
        Error::Usage(_) => 2,
        Error::Signal { number, .. } => 128 + number,
    };
    // With standard error gone too, the exit code is all that can be said.
    let _ = writeln!(io::stderr(), "error: {error}");
    code.into()
}
