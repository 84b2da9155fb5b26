//! The `recant` command.

use std::env;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    recant::command::run(env::args_os(), env::current_exe().ok()).into()
}
