//! What must be known of a run's files before the first of their rows is taken.

use std::path::Path;

use recant_formats::input::{Event, ReadOptions, Reader};
use recant_operators::Lateness;
use recant_plan::{Block, Error, Result, Source};

/// Finds a file that the state would refuse, so that the files before it are not taken either. Any other error is left
/// to the run itself, which keeps the logical times before it.
pub fn rehearse(options: &ReadOptions, input: usize, source: &Source) -> Result<()> {
    let files: Vec<_> = options.files.iter().filter(|file| can_be_read_again(file)).cloned().collect();
    if options.resume.is_none()
        || options.known.is_snapshot
        || options.follows
        || options.files.len() < 2
        || files.is_empty()
    {
        return Ok(());
    }
    let mut reader = Reader::open(&ReadOptions { files, ..options.clone() }, input, source, false, false)?;
    loop {
        match reader.next_event() {
            Ok(Some(_)) => {}
            Err(error @ Error::Unclear(_)) => return Err(error),
            Ok(None) | Err(_) => return Ok(()),
        }
    }
}

/// The event time of a file's first row, or of its second if the first has a wrong clock. A pipe may begin at any time,
/// and a file with no rows never does.
pub fn first_time(file: &Path, options: &ReadOptions, source: &Source, lateness: &Lateness) -> i64 {
    match can_be_read_again(file).then(|| first_times(file, options, source).ok()).flatten().as_deref() {
        Some(&[first, second, ..]) if !lateness.reaches(second, first) => second,
        Some(&[first, ..]) => first,
        Some([]) => i64::MAX,
        None => i64::MIN,
    }
}

fn first_times(file: &Path, options: &ReadOptions, source: &Source) -> Result<Vec<i64>> {
    let (mut reader, mut times) = (Reader::open(&options.glance_at(file), 0, source, false, false)?, Vec::new());
    while times.len() < 2
        && let Some(event) = reader.next_event()?
    {
        let Event::Block(block) = event else { continue };
        let batch = block.decode(0).batch;
        let inserts = batch.changes().filter(|(_, diff)| *diff > 0).take(2);
        times.extend(inserts.filter_map(|(index, _)| batch.cell(source.time()?, index).integer()));
    }
    Ok(times)
}

/// A file that cannot be read may have some.
pub fn has_rows(file: &Path, options: &ReadOptions, source: &Source) -> bool {
    let Ok(mut reader) = Reader::open(&options.glance_at(file), 0, source, false, false) else { return true };
    std::iter::from_fn(|| reader.next_event().transpose()).any(|event| matches!(event, Ok(Event::Block(_)) | Err(_)))
}

fn can_be_read_again(file: &Path) -> bool {
    file != "-" && file.is_file()
}
