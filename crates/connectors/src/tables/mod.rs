//! Where the tables of a script get their rows: from files, or from a program.

mod fed;
mod files;

use encoding_rs::Encoding;
use recant_formats::input::{self, InputFormat, Quote, ReadOptions};
use recant_plan::{Error, Options, Result};

pub use fed::Fed;
pub use files::Files;

/// A table's `options`, laid over what holds for all.
fn read_options(options: Options, mut reading: ReadOptions) -> Result<ReadOptions> {
    use InputFormat::{Csv, Debezium, Json, Jsonl, Parquet};
    for (name, value) in options {
        let takes = |what: &str| Error::Usage(format!("{name} is {what}, and not {value:?}"));
        let flag = || value.parse::<bool>().map_err(|_| takes("true or false"));
        match name.as_str() {
            "path" => reading.files.push(value.into()),
            "input" => {
                let formats =
                    [("csv", Csv), ("jsonl", Jsonl), ("json", Json), ("debezium", Debezium), ("parquet", Parquet)];
                let format = formats.into_iter().find(|format| format.0 == value);
                reading.input = Some(format.ok_or_else(|| takes("csv, jsonl, json, debezium or parquet"))?.1);
            }
            "delimiter" => {
                reading.delimiter = Some(input::delimiter(&value).map_err(|_| takes("tab or one character"))?)
            }
            "quote" => {
                let quote = [("none", Quote::None), ("double", Quote::Double)].into_iter().find(|it| it.0 == value);
                reading.quote = Some(quote.ok_or_else(|| takes("none or double"))?.1);
            }
            "footer" => reading.footer = Some(value.parse().map_err(|_| takes("a number of rows"))?),
            "encoding" => {
                let encoding = Encoding::for_label_no_replacement(value.as_bytes());
                reading.encoding = Some(encoding.ok_or_else(|| takes("a name such as utf-16le or windows-1252"))?);
            }
            "linger" => reading.linger = Some(value),
            "snapshot" => reading.known.is_snapshot = flag()?,
            "append" => reading.known.is_appended = flag()?,
            _ => return Err(Error::Usage(format!("a table has no option {name}"))),
        }
    }
    Ok(reading)
}
