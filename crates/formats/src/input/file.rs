//! The files of a run, as a stream of unpacked, decoded bytes or of typed columns.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use encoding_rs::Encoding;

use arrow_array::RecordBatch;
use recant_plan::names::same_name;
use recant_plan::{Error, Result, Source};

use super::columns::{Columns, DIFF, needs_header};
use super::debezium::DELETED;
use super::listing::{self, Partition};
use super::options::Format;
use super::packing::Packing;
use super::{ReadOptions, arrow, decoding, file_name, parquet};

/// A little under four blocks, so that a chunk leaves no sliver of a fifth.
pub const CHUNK_BYTES: usize = 240 << 10;
const QUEUED_CHUNKS: usize = 2;
/// The `parquet` crate recurses through a schema before its depth can be checked. Only what is used takes memory.
const STACK_BYTES: usize = 256 << 20;

/// The next part of the current file.
pub enum Chunk {
    /// None at all mark the file's end.
    Bytes(Vec<u8>),
    /// It comes before any `Rows`.
    Header(arrow::Header),
    Rows(RecordBatch),
}

#[derive(Clone)]
pub struct InputFile {
    pub name: String,
    pub shape: Shape,
    pub is_debezium: bool,
    pub is_tsv: bool,
    /// The size as stored. A pipe has none.
    pub size: Option<u64>,
    /// Only a file that was found in a folder or by a pattern has one.
    pub partition: Option<Partition>,
    /// `None` is standard input.
    path: Option<PathBuf>,
    packing: Option<Packing>,
    encoding: Option<&'static Encoding>,
    /// The only columns that need be read, if the format can leave others out.
    wanted: Option<Vec<String>>,
}

/// How a source's text is divided into records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Csv,
    JsonLines,
    JsonArray,
    /// Typed columns, which are no text.
    Parquet,
}

impl InputFile {
    pub fn all(options: &ReadOptions, source: &Source) -> Result<Vec<Self>> {
        if options.input == Some(Format::Debezium) && source.rules.upsert.is_empty() {
            return Err(Error::Usage("--input debezium needs --upsert, with the table's key columns".into()));
        }
        let paths =
            if options.files.is_empty() && options.given.is_empty() { &["-".into()][..] } else { &options.files };
        paths.iter().map(Self::opener(options, source)).collect()
    }

    pub fn opener<'a>(options: &'a ReadOptions, source: &Source) -> impl Fn(&PathBuf) -> Result<Self> + use<'a> {
        let ((columns, _), is_listed) = (Columns::new(source, &[]), options.has_list());
        // Two files may differ only in a column that is not read, and a resumed run must tell them apart.
        let are_known = options.resume.is_some() || options.follows;
        let needs_all = columns.has_document || needs_header(source) || options.saves_rejects || are_known;
        let wanted = (!needs_all).then_some(columns.names);
        move |path| {
            let file = Self::new(path, options, wanted.as_deref())?;
            Ok(Self { partition: is_listed.then(|| listing::partition(path)), ..file })
        }
    }

    /// Rows in the format of `--input` that come from no file, and so cannot be opened.
    pub fn named(name: &str, options: &ReadOptions, source: &Source) -> Result<Self> {
        Ok(Self { name: name.to_owned(), size: Some(0), ..Self::all(options, source)?.swap_remove(0) })
    }

    fn new(path: &Path, options: &ReadOptions, wanted: Option<&[String]>) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let metadata = match is_stdin {
            true => fs::metadata("/dev/stdin").ok(),
            false => Some(fs::metadata(path).map_err(|error| Error::io(&name, error))?),
        };
        let lowercase = name.to_lowercase();
        let (unpacked, packing) = match lowercase.rsplit_once('.') {
            Some((stem, "gz" | "gzip")) => (stem, Some(Packing::Gzip)),
            Some((stem, "zst" | "zstd")) => (stem, Some(Packing::Zstd)),
            _ => (&*lowercase, None),
        };
        let unrotated = file_name::bases(unpacked)
            .find(|base| base.ends_with("json") || base.ends_with("jsonl") || base.ends_with(".tsv"));
        let extension = Path::new(unrotated.unwrap_or(unpacked))
            .extension()
            .and_then(|extension| extension.to_str())
            .unwrap_or_default();
        // Change events are never a table, so one may be read beside them.
        let is_table = matches!(extension, "csv" | "tsv" | "parquet");
        let format = options.input.filter(|&format| format != Format::Debezium || !is_table);
        let shape = match (format, extension) {
            (_, "zip" | "bz2" | "xz" | "xlsx" | "xls") => {
                return Err(Error::Run(format!(
                    "{name}: .{extension} files cannot be read; unpack or export it as CSV or JSON Lines"
                )));
            }
            (Some(Format::Parquet), _) | (_, "parquet") => Shape::Parquet,
            (Some(Format::Json), _) | (Some(Format::Debezium) | None, "json") => Shape::JsonArray,
            (Some(Format::Jsonl | Format::Debezium), _) | (None, "jsonl" | "ndjson") => Shape::JsonLines,
            (Some(Format::Csv) | None, _) => Shape::Csv,
        };
        Ok(Self {
            name,
            shape,
            is_debezium: format == Some(Format::Debezium),
            is_tsv: extension == "tsv",
            size: metadata.filter(fs::Metadata::is_file).map(|metadata| metadata.len()),
            partition: None,
            path: (!is_stdin).then(|| path.to_owned()),
            packing,
            encoding: options.encoding,
            wanted: wanted.map(|wanted| wanted.iter().cloned().chain([DIFF, DELETED].map(str::to_owned)).collect()),
        })
    }

    /// The path of a file that can be read again. Standard input cannot be, even if it is a file.
    pub fn regular_file(&self) -> Option<&Path> {
        self.path.as_deref().filter(|_| self.size.is_some())
    }

    /// Whether it is text that neither blocks nor needs unpacking, so that a thread of its own would only copy it.
    pub fn is_plain(&self) -> bool {
        self.regular_file().is_some() && self.packing.is_none() && self.shape != Shape::Parquet
    }

    /// The `names` that it has itself, and then those that only its folders give it.
    pub fn with_partition(&self, names: &[String]) -> Vec<String> {
        let mut all = names.to_vec();
        for (key, _) in self.partition.iter().flatten() {
            if !all.iter().any(|name| same_name(name, key)) {
                all.push(key.clone());
            }
        }
        all
    }

    pub fn failure(&self, error: &io::Error) -> Error {
        Error::Run(format!("{}: {error}", self.name))
    }

    /// The file as UTF-8 text. That of Parquet is a JSON object for each row, by which a later run knows the file.
    pub fn open(&self, bytes_read: &Arc<AtomicU64>) -> io::Result<Box<dyn Read>> {
        if self.shape == Shape::Parquet {
            return Ok(Box::new(arrow::Lines::new(self.open_parquet(bytes_read)?)));
        }
        Ok(Box::new(self.decoded(self.unpacked(bytes_read)?)?))
    }

    pub fn decoded<R: Read>(&self, bytes: R) -> io::Result<impl Read + use<R>> {
        decoding::decoded(bytes, self.encoding)
    }

    fn open_parquet(&self, bytes_read: &Arc<AtomicU64>) -> io::Result<parquet::Batches> {
        // Parquet is read from its end, so a stream has to be stored first.
        let (file, bytes_read) = match &self.path {
            Some(path) if self.size.is_some() && self.packing.is_none() => (File::open(path)?, Arc::clone(bytes_read)),
            _ => {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut self.unpacked(bytes_read)?, &mut copy)?;
                (copy, Arc::default())
            }
        };
        parquet::Batches::open(file, self.wanted.as_deref(), bytes_read)
    }

    fn unpacked(&self, bytes_read: &Arc<AtomicU64>) -> io::Result<Box<dyn Read>> {
        let stored: Box<dyn Read> = match &self.path {
            Some(path) => Box::new(File::open(path)?),
            None => Box::new(io::stdin()),
        };
        let stored = Counted { inner: stored, total: Arc::clone(bytes_read) };
        match self.packing {
            Some(packing) => packing.unpack(stored),
            None => Ok(Box::new(stored)),
        }
    }

    /// Sends whatever each read returns without waiting for more, so that a slow pipe is passed on promptly.
    fn send(&self, bytes_read: &Arc<AtomicU64>, chunks: &SyncSender<io::Result<Chunk>>) -> io::Result<()> {
        let send = |chunk| chunks.send(Ok(chunk)).map_err(|_| io::Error::from(ErrorKind::BrokenPipe));
        if self.shape == Shape::Parquet {
            let mut batches = self.open_parquet(bytes_read)?;
            send(Chunk::Header(batches.header.clone()))?;
            batches.try_for_each(|batch| send(Chunk::Rows(batch?)))?;
            return send(Chunk::Bytes(Vec::new()));
        }
        let mut reader = self.open(bytes_read)?;
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            let length = match reader.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                result => result?,
            };
            send(Chunk::Bytes(buffer[..length].to_vec()))?;
            if length == 0 {
                return Ok(());
            }
        }
    }
}

/// Sends the sources that are not [plain](InputFile::is_plain) in order, until one fails or nobody listens.
pub fn pump(sources: &[InputFile], bytes_read: &Arc<AtomicU64>) -> Result<Receiver<io::Result<Chunk>>> {
    let (sources, bytes_read) =
        (Vec::from_iter(sources.iter().filter(|it| !it.is_plain()).cloned()), bytes_read.clone());
    let (sender, chunks) = sync_channel(QUEUED_CHUNKS);
    if !sources.is_empty() {
        spawn("source", move || {
            if let Err(error) = sources.iter().try_for_each(|source| source.send(&bytes_read, &sender)) {
                sender.send(Err(error)).ok();
            }
        })?;
    }
    Ok(chunks)
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    let thread = thread::Builder::new().name(name.to_owned()).stack_size(STACK_BYTES).spawn(work);
    thread.map(drop).map_err(|error| Error::io("cannot start a thread", error))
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
