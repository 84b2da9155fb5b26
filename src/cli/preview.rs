//! What must be known of a run's files before the first of their rows is taken.

use std::path::Path;

use recant::Lateness;
use recant_formats::Error;
use recant_formats::input::{Event, ReadOptions, Reader, Schema};

use crate::failure::Result;

/// Finds a file that the state would refuse, so that the files before it are not taken either. Any other error is left
/// to the run itself, which keeps the logical times before it.
pub fn rehearse(args: &ReadOptions, input: usize, schema: &Schema) -> Result<()> {
    let files: Vec<_> = args.files.iter().filter(|file| can_be_read_again(file)).cloned().collect();
    if args.resume.is_none() || args.known.is_snapshot() || args.files.len() < 2 || files.is_empty() {
        return Ok(());
    }
    let mut reader = Reader::open(&ReadOptions { files, ..args.clone() }, input, schema.clone(), false, false)?;
    loop {
        match reader.next_event() {
            Ok(Some(_)) => {}
            Err(error @ Error::Unclear(_)) => return Err(error.into()),
            Ok(None) | Err(_) => return Ok(()),
        }
    }
}

/// The event time of a file's first row, or of its second if the first has a wrong clock. A pipe may begin at any time,
/// and a file with no rows never does.
pub fn first_time(file: &Path, args: &ReadOptions, schema: &Schema, lateness: &Lateness) -> i64 {
    match can_be_read_again(file).then(|| first_times(file, args, schema).ok()).flatten().as_deref() {
        Some(&[first, second, ..]) if !lateness.reaches(second, first) => second,
        Some(&[first, ..]) => first,
        Some([]) => i64::MAX,
        None => i64::MIN,
    }
}

fn first_times(file: &Path, args: &ReadOptions, schema: &Schema) -> Result<Vec<i64>> {
    let args = ReadOptions { files: vec![file.to_owned()], resume: None, ..args.clone() };
    let (mut reader, mut times) = (Reader::open(&args, 0, schema.clone(), false, false)?, Vec::new());
    while times.len() < 2
        && let Some(event) = reader.next_event()?
    {
        let Event::Block(block) = event else { continue };
        block
            .parse(0, |parsed| times.extend(parsed.ok().filter(|(_, diff)| *diff > 0).map(|((_, (time, _)), _)| time)));
    }
    Ok(times)
}

fn can_be_read_again(file: &Path) -> bool {
    file != "-" && file.is_file()
}
