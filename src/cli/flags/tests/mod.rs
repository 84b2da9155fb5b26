//! Tests of the whole input layer, from flags and files on disk to rows.

mod csv;
mod documents;
mod json;
mod logical_times;
mod resuming;
mod values;

use std::fs;
use std::path::{MAIN_SEPARATOR, Path};

use clap::Parser;
use recant_formats::input::{Event, Kind, Position, Reader, Schema};
use recant_formats::row::Cell;

use super::InputArgs;

#[derive(Parser)]
struct Job {
    #[command(flatten)]
    input: InputArgs,
    #[arg(long)]
    key: Vec<String>,
    #[arg(long)]
    time: Option<String>,
    #[arg(long)]
    number: Vec<String>,
    #[arg(long)]
    item: Vec<String>,
    #[arg(long)]
    document: bool,
    #[arg(long)]
    cuts: bool,
}

fn job(flags: &str) -> Job {
    Job::parse_from(["test"].into_iter().chain(flags.split_whitespace()))
}

fn open(job: Job) -> Reader {
    let numbers = job.number.into_iter().map(|name| (name, Kind::Number));
    let values = numbers.chain(job.item.into_iter().map(|name| (name, Kind::Item))).collect();
    let schema = Schema { keys: job.key, time: job.time, document: job.document, values, ..Schema::default() };
    Reader::open(&job.input, 0, schema, true, job.cuts).unwrap()
}

fn shown(cell: &Cell) -> String {
    match cell {
        Cell::Null => "-".to_owned(),
        Cell::Number(number) => number.to_string(),
        Cell::Text(text) => format!("<{text}>"),
        Cell::Json(json) => format!("<{json}>"),
        Cell::Document(document) => format!("<{document}>"),
    }
}

/// One line for each row, bad row, note, end of a logical time and fatal error.
fn read_files(files: &[(&str, &[u8])], flags: &str) -> Vec<String> {
    read_from(None, tempfile::tempdir().unwrap().path(), files, flags).0
}

/// Also gives each position that a later run could resume, with the number of lines before it.
fn read_from(
    resume: Option<Position>,
    directory: &Path,
    files: &[(&str, &[u8])],
    flags: &str,
) -> (Vec<String>, Vec<(usize, Position)>) {
    let mut job = job(flags);
    (job.input.resume, job.input.known.folder) = (resume, directory.to_owned());
    for (name, bytes) in files {
        fs::write(directory.join(name), bytes).unwrap();
        job.input.files.push(directory.join(name));
    }
    let has_time = job.time.is_some();
    let (mut reader, mut lines, mut positions) = (open(job), Vec::new(), Vec::new());
    while let Some(event) = reader.next_event().transpose() {
        match event {
            Ok(Event::Block(block)) => block.parse(0, |parsed| {
                lines.push(match parsed {
                    Ok(((key, (time, values)), diff)) => {
                        let time = has_time.then(|| Cell::Number(time.into()));
                        let cells: Vec<_> = key.cells().chain(time).chain(values.cells).map(|c| shown(&c)).collect();
                        if diff == 1 { cells.join(" ") } else { format!("{} x{diff}", cells.join(" ")) }
                    }
                    Err(bad) => {
                        let record = bad.origin.record;
                        format!("bad {}: {} in {}", block.line(record), bad.reason, block.row_json(record))
                    }
                });
            }),
            Ok(Event::Outline(outline)) => lines.push(format!("{outline:?}")),
            Ok(Event::EndOfTime { epoch, bookmark }) => {
                lines.push(format!("end {epoch}"));
                positions.push((lines.len(), Position { epoch: Some(epoch), inputs: bookmark.into_iter().collect() }));
            }
            Ok(Event::Idle) => lines.push("idle".to_owned()),
            Ok(Event::Interrupted) => lines.push("interrupted".to_owned()),
            Ok(Event::Note(note)) => lines.push(format!("note {note}")),
            Err(failure) => {
                lines.push(format!("fatal {failure}"));
                break;
            }
        }
    }
    let prefix = format!("{}{MAIN_SEPARATOR}", directory.display());
    (lines.iter().map(|line| line.replace(&prefix, "")).collect(), positions)
}

fn csv(text: impl AsRef<[u8]>, flags: &str) -> Vec<String> {
    read_files(&[("in.csv", text.as_ref())], flags)
}

fn jsonl(text: &str, flags: &str) -> Vec<String> {
    read_files(&[("in.jsonl", text.as_bytes())], flags)
}

/// Compares lines with patterns, in which one `*` may stand for any text.
#[track_caller]
fn check(lines: Vec<String>, patterns: &[&str]) {
    let fits = |line: &String, pattern: &str| match pattern.split_once('*') {
        Some((start, part)) => line.starts_with(start) && line.contains(part),
        None => line == pattern,
    };
    let all_fit =
        lines.len() == patterns.len() && lines.iter().zip(patterns).all(|(line, pattern)| fits(line, pattern));
    assert!(all_fit, "{lines:#?} does not fit {patterns:#?}");
}
