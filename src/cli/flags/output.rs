//! The flags that say where the output goes and how it looks.

use std::path::PathBuf;

use clap::builder::TypedValueParser;
use recant_formats::output::{Format, WriteOptions, has_extension};

use super::{choice, one_of};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct OutputArgs {
    /// How to print rows [default: by the extension of -o, table on a terminal, otherwise csv]
    #[arg(long = "output", id = "output_format", value_name = "FORMAT", value_parser = format(), help_heading = "Output")]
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
    pub fn options(&self) -> WriteOptions {
        WriteOptions { format: self.format, file: self.file.clone(), topic: None, verbatim: self.verbatim }
    }
}

fn format() -> impl TypedValueParser<Value = Format> {
    let formats = [
        (Format::Table, "Aligned columns, for people"),
        (Format::Csv, "Comma-separated values under a header"),
        (Format::Jsonl, "One JSON object on each line"),
        (Format::Parquet, "Typed columns, written at the end of the run"),
        (Format::Arrow, "The same in Arrow's IPC file format"),
        (Format::Protobuf, "Length-delimited recant.v1.ResultRow messages"),
        (Format::Prometheus, "Prometheus's text format"),
        (Format::PrometheusProtobuf, "Prometheus's protobuf format, with native histograms"),
        (Format::Otlp, "OpenTelemetry metrics, as protobuf"),
    ];
    one_of(formats.map(|(format, help)| choice(format.name(), help, format)))
}

/// A file must not have the name of a format that it is not in.
pub fn result_path(text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(text);
    match ["gz", "zst", "zip", "tsv", "xls", "xlsx"].into_iter().find(|&kind| has_extension(&path, kind)) {
        Some(kind) => {
            Err(format!(".{kind} files are not written; give a name that ends in .csv, .jsonl, .parquet or .arrow"))
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chart_is_not_saved_under_another_format_s_name() {
        assert_eq!(svg_path("a.svg"), Ok("a.svg".into()));
        assert!(svg_path("a.png").is_err());
    }
}
