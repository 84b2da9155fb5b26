//! The profile of a file of JSON documents beside DuckDB's, and one corrected document beside a fresh run.

use std::fs;
use std::path::Path;
use std::time::Instant;

use recant::Runner;
use recant::document::{self, Document};
use recant::prelude::*;
use recant::profile::PathProfile;
use serde::Deserialize;

use crate::command::{self, Run, THREADS};
use crate::load::SEED;
use crate::report::{self, Comparison, Measure, Target};
use crate::rounds::{interleave, median};
use crate::workload::{Event, Workload};
use crate::{Options, Result};

type Profiled = Run<Vec<Figures>>;

const AGAINST_DUCKDB: Target = Target::AtLeast(1.2);
const FRESH_AGAINST_CORRECTED: Target = Target::AtLeast(100.0);

const SECONDS: Measure<Profiled> = Measure { unit: "s", read: |run| run.seconds };
const PEAK_RSS: Measure<Profiled> = Measure { unit: "MiB", read: |run| run.peak_kib / 1024.0 };
const MILLISECONDS: Measure<Lap> = Measure { unit: "ms", read: |lap| lap.seconds * 1e3 };

const FIELDS: usize = 8;
const CORRECTIONS: usize = 501;

pub fn run(options: &Options) -> Result<()> {
    let count = options.changes / 2;
    report::line(format_args!("## Profiles, of {count} documents"));
    let events = Workload::new(SEED).without_retractions().take(count + CORRECTIONS);
    let texts: Vec<_> = events.enumerate().map(|(id, (event, _))| json(id, event)).collect();
    from_the_file(&texts[..count], options.rounds)?;
    corrections(&texts.iter().map(|text| text.parse()).collect::<recant::Result<Vec<_>>>()?, options.rounds)
}

/// Strings, integers and floats, from two different values to all.
fn json(id: usize, Event { key, time, user, value }: Event) -> String {
    let (order, price) =
        ((id as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15), (value * 37 + i64::from(key)) as f64 / 100.0);
    let (client, is_paid) = (format!(r#"{{"user":"u{user}","shop":"k{key:02}"}}"#), user % 7 > 0);
    let item = format!(r#"{{"price":{price},"grams":{value},"count":{}}}"#, 1 + user % 5);
    format!(r#"{{"order":"{order:016x}","time":{time},"client":{client},"item":{item},"is_paid":{is_paid}}}"#)
}

/// What both programs say of a field.
#[derive(Debug, Deserialize)]
struct Figures {
    path: String,
    distinct: i64,
    entropy: Option<f64>,
    median: Option<f64>,
    mad: Option<f64>,
}

impl Figures {
    fn read(file: &Path) -> Result<Vec<Self>> {
        let rows =
            fs::read_to_string(file)?.lines().map(serde_json::from_str).collect::<serde_json::Result<Vec<Self>>>()?;
        Ok(rows.into_iter().filter(|row| row.distinct > 0).collect())
    }

    /// DuckDB's floats have rounding errors, so there is no checksum.
    fn agrees_with(&self, other: &Self) -> bool {
        let floats = [(self.entropy, other.entropy), (self.median, other.median), (self.mad, other.mad)];
        let are_close =
            |(a, b): (Option<f64>, _)| a == b || a.zip(b).is_some_and(|(a, b)| (a - b).abs() <= 1e-9 * a.abs());
        (&self.path, self.distinct) == (&other.path, other.distinct) && floats.into_iter().all(are_close)
    }
}

fn from_the_file(texts: &[String], rounds: usize) -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let input = folder.path().join("documents.jsonl");
    fs::write(&input, texts.join("\n"))?;
    fs::File::open(&input)?.sync_all()?;
    let programs: [fn(&Path) -> Result<Profiled>; 2] =
        [|input| command::python("duckdb_profile.py", "profile", input, Figures::read), recant];
    let runs = interleave(rounds, programs, |program| program(&input))?;
    let [duckdb, recant] = &runs;
    for Run { output, .. } in runs.iter().flatten() {
        let expected = &duckdb[0].output;
        if output.len() != FIELDS || !output.iter().zip(expected).all(|(a, b)| a.agrees_with(b)) {
            return Err(format!("the profiles disagree: {output:?} and {expected:?}").into());
        }
    }
    report::line(format_args!(
        "\n- All runs agree on the distinct values, entropy, median and MAD of the {FIELDS} fields."
    ));
    let job = "from JSON Lines, on two threads";
    Comparison::begin("Time", ["DuckDB's query", "Recant"], SECONDS).row(job, duckdb, recant, AGAINST_DUCKDB);
    Comparison::begin("Peak RSS", ["DuckDB with Python", "Recant"], PEAK_RSS).row(job, duckdb, recant, Target::None);
    Ok(())
}

fn recant(input: &Path) -> Result<Profiled> {
    let (run, _) = command::measure(input, env!("CARGO_BIN_EXE_recant").as_ref(), Figures::read, |command, output| {
        command.arg("profile").arg(input).args(["--output", "jsonl", "-w", THREADS, "-o"]).arg(output);
    })?;
    Ok(run)
}

struct Lap {
    seconds: f64,
    profile: Vec<((document::Path, PathProfile), isize)>,
}

/// The first documents are replaced by the last, one at a time. The fresh run is spared reading and parsing.
fn corrections(documents: &[Document], rounds: usize) -> Result<()> {
    let runs = interleave(rounds, [false, true], |&is_live| lap(documents, is_live))?;
    let [fresh, corrected] = &runs;
    if runs.iter().flatten().any(|lap| lap.profile.len() < FIELDS || lap.profile != fresh[0].profile) {
        return Err("the corrected profile is not that of a fresh run".into());
    }
    let table = Comparison::begin("A correction", ["A fresh run", "One document, median"], MILLISECONDS);
    table.row("from parsed documents, on 2 workers", fresh, corrected, FRESH_AGAINST_CORRECTED);
    Ok(())
}

fn lap(documents: &[Document], is_live: bool) -> Result<Lap> {
    let (mut runner, (input, profile)) = Runner::with_workers(2).build(move |flow| {
        let (input, rows) = flow.input::<Document>();
        let profiled = match is_live {
            true => rows.profile(Profiler::exact()),
            false => rows.profile_final(Profiler::exact(), &flow.end_of_input()),
        };
        (input, flow.snapshot(profiled.results))
    })?;
    let mut timed = |changes: &[(&[Document], isize)]| -> Result<f64> {
        changes.iter().for_each(|&(rows, diff)| input.update_all(rows.iter().map(|row| (row.clone(), diff))));
        let began = Instant::now();
        if is_live { runner.commit() } else { runner.finish() }?;
        Ok(began.elapsed().as_secs_f64())
    };
    let (loaded, replacements) = documents.split_at(documents.len() - CORRECTIONS);
    let seconds = if is_live {
        timed(&[(loaded, 1)])?;
        let steps = loaded.chunks(1).zip(replacements.chunks(1)).map(|(old, new)| timed(&[(old, -1), (new, 1)]));
        median(steps.collect::<Result<Vec<_>>>()?)
    } else {
        timed(&[(&documents[CORRECTIONS..], 1)])?
    };
    Ok(Lap { seconds, profile: profile.rows() })
}
