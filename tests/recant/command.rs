//! Runs `recant` in a folder of its own.

use std::fs;
use std::path::PathBuf;
use std::process::Output;

use tempfile::TempDir;

pub const RECANT: &str = env!("CARGO_BIN_EXE_recant");

pub struct Folder(TempDir);

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command line, split at spaces, on `input`.
pub fn recant(line: &str, input: &str) -> Run {
    Folder::new().run(line, input)
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }

    pub fn run(&self, line: &str, input: &str) -> Run {
        let mut command = assert_cmd::Command::new(RECANT);
        command.args(line.split_whitespace()).current_dir(&self.0).write_stdin(input).output().unwrap().into()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    /// The lines of a successful run's output, without the header.
    #[track_caller]
    pub fn rows(&self) -> Vec<&str> {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout.lines().skip(1).collect()
    }

    #[track_caller]
    pub fn says(&self, parts: &[&str]) -> &Self {
        parts.iter().for_each(|part| assert!(self.stderr.contains(part), "no {part:?} in {:?}", self.stderr));
        self
    }

    #[track_caller]
    pub fn fails(&self, code: i32, parts: &[&str]) {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self.says(parts);
    }
}
