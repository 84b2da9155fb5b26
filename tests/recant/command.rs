//! Runs `recant` in a folder of its own.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::TempDir;

pub const RECANT: &str = env!("CARGO_BIN_EXE_recant");

pub const PATIENCE: Duration = Duration::from_secs(90);

/// A command that is still running. Dropping it is a SIGKILL.
pub struct Running(Option<Child>);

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
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn append(&self, name: &str, text: &str) {
        fs::File::options()
            .append(true)
            .create(true)
            .open(self.path(name))
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    /// The lines of a file without its header, or none if it is not there yet.
    pub fn rows(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.path(name)).unwrap_or_default().lines().skip(1).map(String::from).collect()
    }

    pub fn start(&self, line: &str) -> Running {
        let mut command = Command::new(RECANT);
        command.args(line.split_whitespace()).current_dir(&self.0).stdin(Stdio::null());
        Running(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    pub fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }

    pub fn run(&self, line: &str, input: &str) -> Run {
        let mut command = assert_cmd::Command::new(RECANT);
        command.args(line.split_whitespace()).current_dir(&self.0).write_stdin(input).output().unwrap().into()
    }
}

pub fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "it never came to hold");
        thread::sleep(Duration::from_millis(20));
    }
}

impl Running {
    fn has_ended(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_some()
    }

    /// It must not end meanwhile.
    #[track_caller]
    pub fn until(&mut self, mut holds: impl FnMut() -> bool) {
        eventually(|| self.has_ended() || holds());
        assert!(!self.has_ended(), "{}", Self(self.0.take()).end().stderr);
    }

    /// Waits for it to end by itself.
    #[track_caller]
    pub fn end(mut self) -> Run {
        eventually(|| self.has_ended());
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }

    /// Ends it with SIGTERM.
    #[track_caller]
    pub fn stop(self) -> Run {
        signal(self.0.as_ref().unwrap(), "TERM");
        let run = self.end();
        run.fails(143, &["stopped by a signal"]);
        run
    }

    /// Kills it, and says whether it had succeeded by then. It must not have failed.
    #[track_caller]
    pub fn kill(mut self) -> bool {
        self.0.as_mut().unwrap().kill().unwrap();
        let run = self.end();
        assert!(matches!(run.code, None | Some(0)), "{}", run.stderr);
        run.code.is_some()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|child| drop(child.kill().and(child.wait())));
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

    /// All that a successful run has written.
    #[track_caller]
    pub fn output(self) -> String {
        self.rows();
        self.stdout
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
