//! The events as CSV and the queries as scripts, for a race against programs that take no retractions.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::events::{LATENESS, Site};
use super::sql;

const EVENTS: usize = 2_000_000;
const EVENTS_A_SECOND: i64 = 10_000;
const EVENTS_IN_AN_EPOCH: usize = 10_000;
const TABLES: [(&str, &str); 3] = [
    ("person", "time,id,name,city,state"),
    ("auction", "time,id,seller,length,category"),
    ("bid", "time,auction,bidder,price,channel"),
];

pub fn write(folder: &Path, queries: impl Iterator<Item = u8>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut script = sql::TABLES.to_owned();
    for (table, columns) in TABLES {
        let mut out = BufWriter::new(File::create(folder.join(format!("{table}.csv")))?);
        writeln!(out, "epoch,{columns}")?;
        let inserts = Site::new(1, EVENTS_A_SECOND, LATENESS).filter(|(_, diff)| *diff > 0).take(EVENTS);
        for (at, (_, [a, b, c, d, e])) in
            inserts.map(|(event, _)| sql::row(event)).enumerate().filter(|it| it.1.0 == table)
        {
            writeln!(out, "{},{a},{b},{c},{d},{e}", at / EVENTS_IN_AN_EPOCH)?;
        }
        out.flush()?;
        script =
            script.replacen("diff = 'diff', trust_diffs = true", &format!("path = '{table}.csv', epoch = 'epoch'"), 1);
    }
    queries.into_iter().try_for_each(|query| {
        fs::write(folder.join(format!("q{query}.sql")), format!("{script}; {}", sql::query(query)))
    })
}
