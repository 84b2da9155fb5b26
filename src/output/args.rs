//! The flags that say where the output goes and how it looks.

use std::fmt;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::destination::regular_file;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Aligned columns, for people
    Table,
    /// Comma-separated values under a header
    Csv,
    /// One JSON object on each line
    Jsonl,
    /// Length-delimited recant.v1.ResultRow messages
    Protobuf,
    /// Prometheus's text format
    Prometheus,
    /// Prometheus's protobuf format, with native histograms
    PrometheusProtobuf,
    /// OpenTelemetry metrics, as protobuf
    Otlp,
}

/// As it is typed after `--output`.
impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct OutputArgs {
    /// How to print rows [default: jsonl for -o FILE.jsonl, .ndjson or .json, table on a terminal, otherwise csv]
    #[arg(long = "output", id = "output_format", value_name = "FORMAT", help_heading = "Output")]
    pub format: Option<Format>,

    /// Write to FILE, not to standard output. A failed run leaves an older result whole
    #[arg(short = 'o', id = "output_file", value_name = "FILE", value_parser = result_path, help_heading = "Output")]
    pub file: Option<PathBuf>,

    /// In a CSV file, put no ' before text that a spreadsheet would run as a formula
    #[arg(long, help_heading = "Output")]
    pub verbatim: bool,

    /// Also draw the result as a chart
    #[arg(long, value_name = "FILE.svg", value_parser = svg_path, help_heading = "Output")]
    pub plot: Option<PathBuf>,
}

impl OutputArgs {
    /// The regular file that `-o` names, which need not exist yet.
    pub fn regular_file(&self) -> Option<PathBuf> {
        regular_file(self.file.as_deref()?).ok()?
    }

    pub fn choose_format(&self, on_terminal: bool) -> Format {
        let named_as = |extension| self.file.as_deref().is_some_and(|file| has_extension(file, extension));
        match self.format {
            Some(format) => format,
            None if ["jsonl", "ndjson", "json"].into_iter().any(named_as) => Format::Jsonl,
            None if on_terminal => Format::Table,
            None => Format::Csv,
        }
    }
}

/// A file must not have the name of a format that it is not in.
fn result_path(text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(text);
    match ["gz", "zst", "zip", "parquet", "tsv", "xls", "xlsx"].into_iter().find(|&kind| has_extension(&path, kind)) {
        Some(kind) => Err(format!(".{kind} files are not written; give a name that ends in .csv or .jsonl")),
        None => Ok(path),
    }
}

/// Refusing other extensions also keeps `--plot data.csv` from replacing what was meant as the input.
fn svg_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if path.extension().is_none() || has_extension(&path, "svg") {
        Ok(path)
    } else {
        Err("charts are SVG: give a name that ends in .svg")
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flag_beats_the_extension_which_beats_the_terminal() {
        let args = |format, file: Option<&str>| OutputArgs { format, file: file.map(Into::into), ..Default::default() };
        assert_eq!(args(Some(Format::Csv), Some("a.jsonl")).choose_format(true), Format::Csv);
        assert_eq!(args(None, Some("a.NDJSON")).choose_format(true), Format::Jsonl);
        assert_eq!(args(None, Some("a.json")).choose_format(false), Format::Jsonl);
        assert_eq!(args(None, None).choose_format(true), Format::Table);
        assert_eq!(args(None, Some("a.txt")).choose_format(false), Format::Csv);
    }

    #[test]
    fn a_chart_is_not_saved_under_another_format_s_name() {
        assert_eq!(svg_path("a.svg"), Ok("a.svg".into()));
        assert!(svg_path("a.png").is_err());
    }
}
