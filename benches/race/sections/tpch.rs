//! A refresh of TPC-H against DuckDB, which runs each query again on tables that it has loaded.

use std::fs;
use std::path::Path;
use std::time::Instant;

use recant::Numeric;
use recant::engine::{InputFormat, Session, SessionIo};
use recant::sql::Sql;

use crate::report::{self, Target};
use crate::rounds::median;
use crate::tpch::{self, REFRESHES};
use crate::{Options, Result, command};

const TABLES: [&str; 8] = ["nation", "region", "part", "supplier", "customer", "partsupp", "orders", "lineitem"];
const GEOMETRIC_MEAN: Target = Target::AtLeast(50.0);

struct Outcome {
    load: f64,
    refresh: f64,
    rows: f64,
    /// Of all the numbers in the result.
    total: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let (scale, folder) = (options.changes as f64 / 2e6, tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?);
    report::line(format_args!("## TPC-H at scale {scale}"));
    tpch::write(folder.path(), scale)?;
    let printed = command::interpret("duckdb_tpch.py", folder.path())?;
    report::heading("A refresh of 100 orders", &["Query", "DuckDB, ms", "Recant, ms", "Ratio", "Recant's load, s"]);
    let mut logs = Vec::new();
    for (number, line) in (1..).zip(printed.lines()) {
        let figures = line.split(' ').map(str::parse).collect::<std::result::Result<Vec<f64>, _>>()?;
        let ours = refreshed(folder.path(), number)?;
        if ours.rows != figures[1] || (ours.total - figures[2]).abs() > 1e-9 * figures[2].abs() {
            return Err(format!(
                "q{number} has {} rows that add up to {}, and DuckDB gave {line}",
                ours.rows, ours.total
            )
            .into());
        }
        let [theirs, refresh, ratio, load] =
            [figures[0] * 1e3, ours.refresh * 1e3, figures[0] / ours.refresh, ours.load].map(report::figure);
        report::row(&[&format!("q{number}"), &theirs, &refresh, &format!("{ratio}x"), &load]);
        logs.push((figures[0] / ours.refresh).ln());
    }
    let mean = (logs.iter().sum::<f64>() / logs.len() as f64).exp();
    let [target, verdict] = GEOMETRIC_MEAN.judge(mean, "x");
    report::line(format_args!("\nThe geometric mean is {}x, for {target}: {verdict}.", report::figure(mean)));
    Ok(())
}

fn refreshed(folder: &Path, number: usize) -> Result<Outcome> {
    let (mut sql, began) = (Sql::new(), Instant::now());
    for table in TABLES {
        let columns = fs::read_to_string(folder.join(format!("{table}.columns")))?;
        let options = if ["orders", "lineitem"].contains(&table) { "diff = 'diff'" } else { "no_diff = true" };
        sql.execute(&format!("CREATE TABLE {table} ({columns}) WITH ({options})"))?;
    }
    let plan = sql.plan(&fs::read_to_string(folder.join(format!("q{number}.sql")))?)?;
    let mut session = Session::builder(plan.clone()).workers(2).build()?;
    let tables = Vec::from_iter(TABLES.into_iter().filter(|table| session.source(table).is_ok()));
    for table in &tables {
        session.read(table, folder.join(format!("{table}-0.csv")))?;
    }
    let (mut results, load, mut seconds) = (vec![session.changes()?], began.elapsed().as_secs_f64(), Vec::new());
    for refresh in 1..=REFRESHES {
        let text = |table| Some((table, fs::read(folder.join(format!("{table}-{refresh}.csv"))).ok()?));
        let (changes, began) = (Vec::from_iter(tables.iter().filter_map(text)), Instant::now());
        changes.iter().try_for_each(|(table, text)| session.push_text(table, InputFormat::Csv, text))?;
        session.commit()?;
        results.push(session.changes()?);
        seconds.push(began.elapsed().as_secs_f64());
    }
    let mut outcome = Outcome { load, refresh: median(seconds), rows: 0.0, total: 0.0 };
    for (row, diff) in results.iter().flat_map(|changes| changes.iter()) {
        let cells = row.cells().zip(&plan.schema().fields).filter(|(_, field)| field.kind != recant::engine::Type::Day);
        outcome.total += diff as f64 * cells.filter_map(|(cell, _)| Some(cell.number()?.to_f64())).sum::<f64>();
        outcome.rows += diff as f64;
    }
    Ok(outcome)
}
