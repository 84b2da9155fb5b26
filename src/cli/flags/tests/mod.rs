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
use recant_formats::input::{Block, Event, Position, Reader};
use recant_plan::{Block as _, Cell, Decoded, DocumentPart, Kind, Source};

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

fn open(job: &Job, resume: Option<Position>, folder: &Path) -> Reader {
    let mut source = Source { rules: job.input.rules(None), ..Source::new("input") };
    source.add_keys(&job.key);
    job.time.iter().for_each(|time| _ = source.add(time, Kind::Time));
    if job.document {
        source.add("document", Kind::Document(DocumentPart::Whole));
    }
    job.number.iter().for_each(|name| _ = source.add(name, Kind::Number));
    job.item.iter().for_each(|name| _ = source.add(name, Kind::Item));
    let mut options = job.input.options(0, &job.input.files);
    (options.resume, options.known.folder) = (resume, folder.to_owned());
    Reader::open(&options, 0, &source, true, job.cuts).unwrap()
}

/// One for each row and each bad record, in order. An identity follows its row's cells.
fn lines_of(block: &Block) -> impl Iterator<Item = String> {
    let Decoded { batch, identities, bad, .. } = block.decode(0);
    let rows = batch.weights.iter().enumerate().map(|(index, diff)| {
        let identity = identities.iter().nth(index).into_iter().flat_map(|(row, _)| row.cells());
        let cells = batch.cells(index).chain(identity).map(|cell| shown(&cell)).collect::<Vec<_>>().join(" ");
        (batch.origins[index], if *diff == 1 { cells } else { format!("{cells} x{diff}") })
    });
    let bad = bad.into_iter().map(|(origin, reason)| {
        (origin, format!("bad {}: {reason} in {}", block.line(origin.record), block.to_json(origin.record)))
    });
    let mut lines: Vec<_> = rows.chain(bad).collect();
    lines.sort_by_key(|(origin, _)| *origin);
    lines.into_iter().map(|(_, line)| line)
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
    for (name, bytes) in files {
        fs::write(directory.join(name), bytes).unwrap();
        job.input.files.push(directory.join(name));
    }
    let (mut reader, mut lines, mut positions) = (open(&job, resume, directory), Vec::new(), Vec::new());
    while let Some(event) = reader.next_event().transpose() {
        match event {
            Ok(Event::Block(block)) => lines.extend(lines_of(&block)),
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
