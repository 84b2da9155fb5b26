//! Where bytes go: standard output, a device or pipe, or a file that a failed run does not spoil.

mod draft;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{self, Path, PathBuf};

use draft::Draft;

use recant_plan::{Error, Result};

const BUFFER_BYTES: usize = 64 << 10;
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Decides when an older file of the same name is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Of use only when complete: it appears at [`Destination::finish`].
    Result,
    /// Followed by others while the run goes on: it appears at the first flush, and grows with each one after.
    Log,
    /// A log that other runs may have begun: it is added to in place. See [`Logbook`](super::Logbook).
    Sequel,
}

/// A buffered writer. Dropping it before its file has appeared leaves the folder as it was.
pub struct Destination {
    name: String,
    purpose: Purpose,
    is_terminal: bool,
    buffer: BufWriter<Sink>,
}

enum Sink {
    Stdout(io::Stdout),
    InPlace(File),
    Draft(Draft),
}

impl Destination {
    /// No path, or `-`, is standard output.
    pub fn open(path: Option<&Path>, purpose: Purpose) -> Result<Self> {
        let (name, sink) = match path.filter(|path| !is_stdout(path)) {
            None => ("standard output".to_owned(), Sink::Stdout(io::stdout())),
            Some(path) => {
                let sink = Sink::open(path, purpose).map_err(|error| Error::io(path.display(), error))?;
                (path.display().to_string(), sink)
            }
        };
        Ok(Self {
            name,
            purpose,
            is_terminal: sink.is_terminal(),
            buffer: BufWriter::with_capacity(BUFFER_BYTES, sink),
        })
    }

    /// What to call it in a message.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// For a binary `format`.
    pub fn refuse_terminal(&self, format: super::Format) -> Result<()> {
        let refusal = format!("--output {format} is binary, and would garble the terminal; add -o FILE, or a pipe");
        if self.is_terminal { Err(Error::Usage(refusal)) } else { Ok(()) }
    }

    /// Whether the bytes end in a regular file, even by way of standard output.
    pub fn is_file(&self) -> bool {
        let metadata = match self.buffer.get_ref() {
            Sink::Draft(_) => return true,
            Sink::InPlace(file) => file.metadata(),
            Sink::Stdout(_) => fs::metadata("/dev/stdout"),
        };
        metadata.is_ok_and(|metadata| metadata.is_file())
    }

    /// Whether it is a sequel to rows that are there already, and so needs no header.
    pub fn is_begun(&self) -> io::Result<bool> {
        match (self.purpose, self.buffer.get_ref()) {
            (Purpose::Sequel, Sink::InPlace(file)) => Ok(file.metadata()?.len() > 0),
            _ => Ok(false),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.publish().map_err(|error| Error::io(&self.name, error))
    }

    fn publish(&mut self) -> io::Result<()> {
        self.buffer.flush()?;
        let sink = self.buffer.get_mut();
        if let Sink::Draft(draft) = sink {
            *sink = Sink::InPlace(draft.publish()?);
        }
        Ok(())
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.buffer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        match self.purpose {
            Purpose::Result => self.buffer.flush(),
            Purpose::Log | Purpose::Sequel => self.publish(),
        }
    }
}

impl Sink {
    fn open(path: &Path, purpose: Purpose) -> io::Result<Self> {
        match regular_file(path)? {
            Some(log) if purpose == Purpose::Sequel => {
                File::options().append(true).create(true).open(log).map(Self::InPlace)
            }
            Some(target) => Draft::new(target).map(Self::Draft),
            None => File::options().append(true).open(path).map(Self::InPlace),
        }
    }

    fn is_terminal(&self) -> bool {
        match self {
            Self::Stdout(stdout) => stdout.is_terminal(),
            Self::InPlace(file) => file.is_terminal(),
            Self::Draft(_) => false,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stdout(stdout) => stdout.write(bytes),
            Self::InPlace(file) => file.write(bytes),
            Self::Draft(draft) => draft.file()?.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stdout(stdout) => stdout.flush(),
            Self::InPlace(_) | Self::Draft(_) => Ok(()),
        }
    }
}

fn is_stdout(path: &Path) -> bool {
    path == "-" || path == "/dev/stdout"
}

/// The regular file, present or not, at the end of `path`'s symbolic links. `None` for anything else.
pub(super) fn regular_file(path: &Path) -> io::Result<Option<PathBuf>> {
    if is_stdout(path) || path.to_string_lossy().ends_with(path::is_separator) {
        return Ok(None);
    }
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        // These name a descriptor, whose holder would not see a new file put in the old one's place.
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            break;
        }
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => path = path.with_file_name(fs::read_link(&path)?),
            Ok(found) => return Ok(found.is_file().then_some(path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(path.file_name().is_some().then_some(path));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}
