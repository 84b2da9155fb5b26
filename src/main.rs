//! The `recant` command. Its modules belong to the binary, so none of them is part of the library's API.

// Imports point one way, up this list of layers.

mod failure;

// Results as SVG.
mod chart;

// The commands.
mod cli;

// The service, which hosts two of them.
#[cfg(feature = "serve")]
mod serve;

// The command line as a whole.
mod program;

use std::io::{self, Write};
use std::process::ExitCode;

use failure::Failure;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Err(failure) = program::Program::from_command_line().run() else { return ExitCode::SUCCESS };
    if failure != Failure::PipeClosed {
        // With standard error gone too, the exit code is all that can be said.
        let _ = writeln!(io::stderr(), "error: {failure}");
    }
    failure.exit_code().into()
}
