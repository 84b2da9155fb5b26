//! Where rows go, and in which format.

use std::fmt;
use std::path::{Path, PathBuf};

use super::destination::regular_file;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Csv,
    Jsonl,
    Parquet,
    /// The IPC file format.
    Arrow,
    Protobuf,
    Prometheus,
    PrometheusProtobuf,
    Otlp,
}

impl Format {
    /// Whether it tells keys, windows and aggregates apart, and so is for an [`Exporter`](super::Exporter).
    pub fn is_export(self) -> bool {
        matches!(self, Self::Protobuf | Self::Prometheus | Self::PrometheusProtobuf | Self::Otlp)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Csv => "csv",
            Self::Jsonl => "jsonl",
            Self::Parquet => "parquet",
            Self::Arrow => "arrow",
            Self::Protobuf => "protobuf",
            Self::Prometheus => "prometheus",
            Self::PrometheusProtobuf => "prometheus-protobuf",
            Self::Otlp => "otlp",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    /// Without one, the file's extension or the terminal says it.
    pub format: Option<Format>,
    /// None, or `-`, is standard output.
    pub file: Option<PathBuf>,
    /// The Kafka topic that takes the rows in place of a file.
    pub topic: Option<String>,
    /// Whether text that a spreadsheet would run as a formula is left as it is.
    pub verbatim: bool,
}

impl WriteOptions {
    /// The regular file that is named, which need not exist yet.
    pub fn regular_file(&self) -> Option<PathBuf> {
        regular_file(self.file.as_deref()?).ok()?
    }

    pub fn choose_format(&self, on_terminal: bool) -> Format {
        let named_as = |extension| self.file.as_deref().is_some_and(|file| has_extension(file, extension));
        match self.format {
            Some(format) => format,
            None if ["jsonl", "ndjson", "json"].into_iter().any(named_as) => Format::Jsonl,
            None if named_as("parquet") => Format::Parquet,
            None if ["arrow", "feather"].into_iter().any(named_as) => Format::Arrow,
            None if on_terminal => Format::Table,
            None => Format::Csv,
        }
    }
}

/// Whatever its case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_format_beats_the_extension_which_beats_the_terminal() {
        let options =
            |format, file: Option<&str>| WriteOptions { format, file: file.map(Into::into), ..Default::default() };
        assert_eq!(options(Some(Format::Csv), Some("a.jsonl")).choose_format(true), Format::Csv);
        assert_eq!(options(None, Some("a.NDJSON")).choose_format(true), Format::Jsonl);
        assert_eq!(options(None, Some("a.json")).choose_format(false), Format::Jsonl);
        assert_eq!(options(None, None).choose_format(true), Format::Table);
        assert_eq!(options(None, Some("a.txt")).choose_format(false), Format::Csv);
    }
}
