//! The CSV files that programs read and write.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use tempfile::TempPath;

use crate::Result;
use crate::buckets::bucket;
use crate::checksum::Checksum;
use crate::load::SEED;
use crate::workload::{Event, Workload};

const OUTPUT_HEADER: &str = "key,window_start,window_end,count,sum_value,p99_value";

/// Writes the standard workload, without retractions, to a file that lasts as long as its path.
pub fn write_rows(rows: usize) -> Result<TempPath> {
    let (file, path) = tempfile::Builder::new().suffix(".csv").tempfile_in(env!("CARGO_TARGET_TMPDIR"))?.into_parts();
    let mut out = BufWriter::new(file);
    writeln!(out, "time,key,user,value")?;
    for (Event { key, time, user, value }, _) in Workload::new(SEED).without_retractions().take(rows) {
        writeln!(out, "{time},k{key:02},{user},{value}")?;
    }
    // Writing back to the disk would otherwise slow the first contestant.
    out.into_inner()?.sync_all()?;
    Ok(path)
}

/// What a file of windows comes to.
#[derive(Default)]
pub struct Summary {
    /// Of (key, window, count, sum, p99's bucket).
    pub checksum: Checksum,
    pub total_count: i64,
}

impl Summary {
    pub fn read(path: &Path) -> Result<Self> {
        let mut lines = BufReader::new(File::open(path)?).lines();
        if !lines.next().transpose()?.is_some_and(|header| header.starts_with(OUTPUT_HEADER)) {
            return Err(format!("its header is not {OUTPUT_HEADER}").into());
        }
        let mut summary = Self::default();
        for line in lines {
            let line = line?;
            summary.add(&line).map_err(|error| format!("{error} in `{line}`"))?;
        }
        Ok(summary)
    }

    pub fn add(&mut self, line: &str) -> Result<()> {
        let [key, start, end, count, sum, p99, ..] = line.split(',').collect::<Vec<_>>()[..] else {
            return Err("too few fields".into());
        };
        let (key, count, p99) = (key.trim_start_matches('k').parse()?, count.parse()?, bucket(p99.parse()?));
        self.checksum.update([key, start.parse()?, end.parse()?, count, sum.parse()?, p99.into()], 1);
        self.total_count += count;
        Ok(())
    }
}
