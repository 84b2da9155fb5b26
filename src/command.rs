//! The command line as a whole: its commands, its help and its completions. The binary and the Python package run it, and
//! it is no part of the library's API.

use std::ffi::{OsString, c_long};
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches};

use crate::cli::{self, job_text};
use recant_plan::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  recant window requests.csv --time time --key host --size 5m --slide 1m --agg count,p99:latency_ms
  recant group sales.csv --epoch day --diff diff --key shop --agg sum:amount --emit changes

Exit codes: 0 for success, 1 for bad data or I/O, 2 for bad usage, 3 for drift above --fail-above, 128 plus its number for a signal.";

const COMPLETION_EXAMPLES: &str = "\
Examples:
  recant completions bash > ~/.local/share/bash-completion/completions/recant
  recant completions fish > ~/.config/fish/completions/recant.fish";

const HELP_TEMPLATE: &str = "{about-with-newline}\n{usage-heading} {usage}\n\n{all-args}{after-help}";

/// What is not used again within this time is mostly of a size that the job is done with.
const KEPT_MILLISECONDS: c_long = 10;
/// A larger block than this is seldom used again at all: a list has outgrown it.
const LARGEST_KEPT_KIB: c_long = 2 << 10;

/// Returns the exit code. `build` is the file that this code was loaded from.
pub fn run(arguments: impl IntoIterator<Item = OsString>, build: Option<PathBuf>) -> u8 {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, KEPT_MILLISECONDS);
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_immediate_size, LARGEST_KEPT_KIB);
    cli::BUILD.get_or_init(|| build);
    let Err(error) = Program::from_command_line(arguments).run() else { return 0 };
    let code = match error {
        Error::PipeClosed => return 0,
        Error::Run(_) | Error::Unclear(_) => 1,
        Error::Usage(_) => 2,
        Error::Exceeded(_) => 3,
        Error::Signal { number, .. } => 128 + number,
    };
    // With standard error gone too, the exit code is all that can be said.
    let _ = writeln!(io::stderr(), "error: {error}");
    code
}

/// Exact windows and aggregates over streams with late rows, corrections and retractions
#[derive(clap::Parser)]
#[command(name = "recant", version, after_help = EXAMPLES, max_term_width = 120)]
#[command(mut_subcommands = keep_examples_whole)]
#[allow(clippy::large_enum_variant, reason = "there is only one")]
enum Program {
    #[command(flatten)]
    Job(cli::Command),
    /// Run windows, groups and SQL as a gRPC service
    #[cfg(feature = "serve")]
    #[command(after_help = cli::serve::EXAMPLES)]
    Serve(cli::serve::ServeArgs),
    /// Run windows, groups and SQL as a gRPC service (not in this build)
    #[cfg(not(feature = "serve"))]
    Serve {
        #[arg(hide = true, allow_hyphen_values = true)]
        _flags: Vec<String>,
    },
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = COMPLETION_EXAMPLES)]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}

impl Program {
    /// Exits for bad usage, and for `--help`.
    fn from_command_line(arguments: impl IntoIterator<Item = OsString>) -> Self {
        let mut program = Self::command();
        let matches = program.try_get_matches_from_mut(arguments).unwrap_or_else(|error| error.exit());
        job_text::record(&program, &matches);
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut program).exit())
    }

    fn run(self) -> Result<()> {
        match self {
            Self::Job(command) => command.run(),
            #[cfg(feature = "serve")]
            Self::Serve(args) => args.run(),
            #[cfg(not(feature = "serve"))]
            Self::Serve { .. } => Err(Error::Usage("this build has no service; build it with --features serve".into())),
            Self::Completions { shell } => {
                // clap_complete panics if it cannot write, as to a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "recant", &mut script);
                io::stdout().write_all(&script).map_err(|error| Error::io("<stdout>", error))
            }
        }
    }
}

/// Moves a command's examples into its template, which clap does not wrap, so that they can be pasted into a shell.
fn keep_examples_whole(command: clap::Command) -> clap::Command {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let (prose, examples) = text.split_at(text.find("Examples:").unwrap_or(text.len()));
    let command = command.after_help(None).help_template(format!("{HELP_TEMPLATE}\n\n{examples}"));
    if prose.is_empty() { command } else { command.after_help(prose.trim_end().to_owned()) }
}
