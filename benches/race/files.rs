//! The CSV files that programs read and write.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use tempfile::{TempDir, TempPath};

use crate::Result;
use crate::buckets::bucket;
use crate::checksum::Checksum;
use crate::load::SEED;
use crate::workload::{Event, Workload};

const COLUMNS: &str = "time,key,user,amount";
const OUTPUT_HEADER: &str = "key,window_start,window_end,count,sum_amount,p99_amount";

/// Writes the standard workload, without retractions, to a file that lasts as long as its path.
pub fn write_rows(rows: usize) -> Result<TempPath> {
    let path = tempfile::Builder::new().suffix(".csv").tempfile_in(env!("CARGO_TARGET_TMPDIR"))?.into_temp_path();
    write(&path, COLUMNS, events().take(rows).map(line))?;
    Ok(path)
}

/// `rows.csv`, and so many files `0.csv`, `1.csv` and so on, each of which corrects other rows from all over it.
pub fn write_corrected(rows: usize, corrections: usize, files: usize) -> Result<TempDir> {
    let (folder, header) = (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?, format!("{COLUMNS},diff"));
    write(&folder.path().join("rows.csv"), &header, events().take(rows).map(|event| line(event) + ",1"))?;
    let wrong = Vec::from_iter(events().take(rows).step_by((rows / (corrections * files)).max(1)));
    for file in 0..files {
        let correct = |&old: &Event| format!("{},-1\n{},1", line(old), line(Event { value: old.value + 1, ..old }));
        write(
            &folder.path().join(format!("{file}.csv")),
            &header,
            wrong.iter().skip(file).step_by(files).map(correct),
        )?;
    }
    Ok(folder)
}

/// The inputs of the file race, of which the longest have so many `rows`.
pub fn write_tables(rows: usize) -> Result<TempDir> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (file, mut rng) = (|name| folder.path().join(name), Xoshiro256PlusPlus::seed_from_u64(SEED));
    write(&file("rows.csv"), COLUMNS, events().take(rows).map(line))?;
    let changes = Workload::new(SEED).take(rows).map(|(event, diff)| format!("{},{diff}", line(event)));
    write(&file("changes.csv"), &format!("{COLUMNS},diff"), changes)?;
    write(&file("trades.csv"), COLUMNS, events().take(rows / 5).map(line))?;
    write(&file("names.csv"), "key,name", (0..100).map(|key| format!("k{key:02},name {key}")))?;
    // 2 million rows name 1.1 million of the 1.5 million users.
    let users = events()
        .take(rows * 2 / 5)
        .map(|event| line(Event { user: rng.random_range(0..rows * 3 / 10) as u32, ..event }));
    write(&file("users.csv"), COLUMNS, users)?;
    let start = events().next().map_or(0, |event| event.time);
    let quotes = (start..).zip(events().skip(rows / 5).take(rows / 5));
    write(
        &file("quotes.csv"),
        "time,key,price",
        quotes.map(|(time, it)| format!("{time},k{:02},{}", it.key, money(it.value))),
    )?;
    Ok(folder)
}

fn events() -> impl Iterator<Item = Event> {
    Workload::new(SEED).without_retractions().map(|(event, _)| event)
}

fn line(Event { key, time, user, value }: Event) -> String {
    format!("{time},k{key:02},{user},{}", money(value))
}

fn money(cents: i64) -> String {
    format!("{}.{:02}", cents / 100, cents % 100)
}

fn cents(money: &str) -> Result<i64> {
    Ok((money.parse::<f64>()? * 100.0).round() as i64)
}

fn write(path: &Path, header: &str, mut lines: impl Iterator<Item = String>) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    writeln!(out, "{header}")?;
    lines.try_for_each(|line| writeln!(out, "{line}"))?;
    // Writing back to the disk would otherwise slow the first contestant.
    Ok(out.into_inner()?.sync_all()?)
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

    /// For any table that must be the same to the cent, and in the same order.
    pub fn read_exact(path: &Path) -> Result<Self> {
        let mut summary = Self::default();
        for line in BufReader::new(File::open(path)?).lines() {
            for cell in line?.split(',') {
                let mut own = Checksum::default();
                own.update(
                    [cents(cell)
                        .unwrap_or_else(|_| cell.bytes().fold(0, |sum, byte| sum << 8 ^ sum >> 56 ^ i64::from(byte)))],
                    1,
                );
                summary.checksum = summary.checksum.followed_by(own);
            }
        }
        Ok(summary)
    }

    pub fn add(&mut self, line: &str) -> Result<()> {
        let [key, start, end, count, sum, p99, ..] = line.split(',').collect::<Vec<_>>()[..] else {
            return Err("too few fields".into());
        };
        let (key, count, p99) = (key.trim_start_matches('k').parse()?, count.parse()?, bucket(p99.parse()?));
        self.checksum.update([key, start.parse()?, end.parse()?, count, cents(sum)?, p99.into()], 1);
        self.total_count += count;
        Ok(())
    }
}
