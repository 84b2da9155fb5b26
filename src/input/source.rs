//! The files of a run, as a stream of unpacked, decoded bytes.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::SyncSender;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::InputArgs;
use super::args::Format;
use crate::failure::{Failure, Result};

/// A little under four blocks, so that a chunk leaves no sliver of a fifth.
const CHUNK_BYTES: usize = 240 << 10;

/// The next bytes of the current file. None at all mark its end.
pub type Chunk = io::Result<Vec<u8>>;

#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub format: Format,
    pub is_tsv: bool,
    /// The size as stored. A pipe has none.
    pub size: Option<u64>,
    /// `None` is standard input.
    path: Option<PathBuf>,
    is_gzip: bool,
    encoding: Option<&'static Encoding>,
}

impl Source {
    pub fn all(args: &InputArgs) -> Result<Vec<Self>> {
        if args.files.is_empty() {
            return Ok(vec![Self::new(Path::new("-"), args)?]);
        }
        args.files.iter().map(|path| Self::new(path, args)).collect()
    }

    fn new(path: &Path, args: &InputArgs) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let metadata = match is_stdin {
            true => fs::metadata("/dev/stdin").ok(),
            false => Some(fs::metadata(path).map_err(|error| Failure::io(&name, error))?),
        };
        let lowercase = name.to_lowercase();
        let unpacked = Path::new(lowercase.strip_suffix(".gz").unwrap_or(&lowercase));
        let extension = unpacked.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        let format = match (args.input, extension) {
            (_, "zst" | "zip" | "bz2" | "xz" | "parquet" | "xlsx" | "xls") => {
                return Err(Failure::Run(format!(
                    "{name}: .{extension} files cannot be read; unpack or export it as CSV or JSON Lines"
                )));
            }
            (Some(format), _) => format,
            (None, "jsonl" | "ndjson" | "json") => Format::Jsonl,
            (None, _) => Format::Csv,
        };
        Ok(Self {
            name,
            format,
            is_tsv: extension == "tsv",
            size: metadata.filter(fs::Metadata::is_file).map(|metadata| metadata.len()),
            path: (!is_stdin).then(|| path.to_owned()),
            is_gzip: lowercase.ends_with(".gz"),
            // Decoding UTF-8 would replace bad bytes, which have to be reported.
            encoding: args.encoding.filter(|&encoding| encoding != UTF_8),
        })
    }

    fn open(&self, bytes_read: &Arc<AtomicU64>) -> io::Result<impl Read> {
        let stored: Box<dyn Read> = match &self.path {
            Some(path) => Box::new(File::open(path)?),
            None => Box::new(io::stdin()),
        };
        let stored = Counted { inner: stored, total: Arc::clone(bytes_read) };
        let unpacked: Box<dyn Read> =
            if self.is_gzip { Box::new(MultiGzDecoder::new(stored)) } else { Box::new(stored) };
        DecodeReaderBytesBuilder::new()
            .encoding(self.encoding)
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(true)
            .build_with_buffer(unpacked, vec![0; CHUNK_BYTES])
    }

    /// Sends whatever each read returns without waiting for more, so that a slow pipe is passed on promptly.
    fn send(&self, bytes_read: &Arc<AtomicU64>, chunks: &SyncSender<Chunk>) -> io::Result<()> {
        let mut reader = self.open(bytes_read)?;
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            let length = match reader.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) if self.is_gzip && error.raw_os_error().is_none() => {
                    let message = format!("the gzip data is cut short or damaged ({error}); get a whole copy");
                    return Err(io::Error::other(message));
                }
                result => result?,
            };
            chunks.send(Ok(buffer[..length].to_vec())).map_err(|_| ErrorKind::BrokenPipe)?;
            if length == 0 {
                return Ok(());
            }
        }
    }
}

/// Sends the sources in order, until one fails or nobody listens.
pub fn pump(sources: &[Source], bytes_read: &Arc<AtomicU64>, chunks: &SyncSender<Chunk>) {
    if let Err(error) = sources.iter().try_for_each(|source| source.send(bytes_read, chunks)) {
        chunks.send(Err(error)).ok();
    }
}

struct Counted<R> {
    inner: R,
    total: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.total.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}
