//! SQL through a session: Nexmark against the same in Rust, and one correction.

use std::sync::Arc;

use recant::Numeric;
use recant::engine::arrow_array::{ArrayRef, Int64Array, RecordBatch};
use recant::engine::{Cell, Session, SessionIo};
use recant::sql::Sql;

use crate::checksum::agreed;
use crate::contestants::nexmark::QUERIES;
use crate::driver::drive;
use crate::events::Event;
use crate::lap::{Answer, Lap, Output, packed};
use crate::load::{Change, Load};
use crate::measures::{CORRECTION, RATE};
use crate::report::{self, Comparison, Target};
use crate::rounds::{interleave, median};
use crate::{Options, Result, nexmark_sql};

const GEOMETRIC_MEAN: Target = Target::AtLeast(0.6);
const MICROSECONDS: Target = Target::Under(100.0);

const JOIN_UNDER_A_WINDOW: &str = "
    CREATE TABLE sales (key BIGINT, time BIGINT, value BIGINT);
    CREATE TABLE shops (key BIGINT, region BIGINT);
    SELECT region, window_start, count(*), sum(value) FROM tumble(sales, time, 300000) JOIN shops USING (key) GROUP BY ALL";

pub fn run(options: &Options) -> Result<()> {
    report::line(format_args!("## SQL, over {} changes\n", options.changes));
    let (load, mut heats) = (Load::nexmark(options.changes), Vec::new());
    for query in QUERIES.iter().filter(|query| query.is_raced && options.wants(query.name)) {
        let in_sql = in_sql(query.name[1..].parse()?, &load)?;
        let laps = interleave(options.rounds, [true, false], |&is_sql| match is_sql {
            true => in_sql(),
            false => drive(query.dataflow, &load, 1),
        })?;
        report::agreement(query.name, agreed(query.name, laps.iter().flatten().map(|lap| lap.checksum))?);
        heats.push((query.name, laps));
    }
    let (table, mut logs) = (Comparison::begin("Nexmark on 1 worker", ["SQL", "Rust"], RATE), 0.0);
    for (name, [sql, rust]) in &heats {
        table.row(name, sql, rust, Target::None);
        logs += median(sql.iter().zip(rust).map(|(sql, rust)| rust.seconds() / sql.seconds())).ln();
    }
    let mean = (logs / heats.len() as f64).exp();
    let [target, verdict] = GEOMETRIC_MEAN.judge(mean, "x");
    report::row(&["Geometric mean", "", "", &format!("{}x", report::figure(mean)), &target, &verdict]);

    if options.job.is_some() {
        return Ok(());
    }
    let (load, mut laps) = (Load::standard(options.changes), Vec::new());
    for _ in 0..options.rounds {
        laps.push(corrected(&load)?);
    }
    let ([target, verdict], figure) = (MICROSECONDS.judge(CORRECTION.median(&laps), " µs"), CORRECTION.median(&laps));
    report::heading("One correction through a session (µs)", &["Job", "Median", "Target", "Verdict"]);
    report::row(&["A join under a window", &report::figure(figure), &target, &verdict]);
    Ok(())
}

/// What runs one lap. The events are made Arrow batches once for all the laps, as those for Rust are made structs.
fn in_sql(number: u8, load: &Load<Event>) -> Result<impl Fn() -> Result<Lap>> {
    let plan = Sql::new().plan(&format!("{}; {}", nexmark_sql::TABLES, nexmark_sql::query(number)))?;
    let batches = |changes: &[Change<Event>]| {
        let batch = |source: &recant::engine::Source| {
            let rows = changes.iter().map(|&(event, diff)| (nexmark_sql::row(event), diff));
            let rows: Vec<_> = rows.filter(|((table, _), _)| *table == source.name).collect();
            let names = source.columns.iter().map(|column| column.name.as_str()).chain(["diff"]);
            let cell =
                |at: usize| rows.iter().map(move |((_, cells), diff)| cells.get(at).copied().unwrap_or(*diff as i64));
            let columns = names
                .enumerate()
                .map(|(at, name)| (name, Arc::new(Int64Array::from_iter_values(cell(at))) as ArrayRef));
            Ok((source.name.clone(), RecordBatch::try_from_iter(columns)?))
        };
        plan.sources().into_iter().map(batch).collect::<Result<Vec<_>>>()
    };
    let times = load.batches().map(batches).collect::<Result<Vec<_>>>()?;
    Ok(move || {
        let (mut times, mut session, mut output) =
            (times.iter(), Session::builder(plan.clone()).build()?, Output::default());
        Lap::run(load, |_| {
            times.next().into_iter().flatten().try_for_each(|(table, batch)| session.push_arrow(table, batch))?;
            session.commit()?;
            for (row, diff) in session.changes()?.iter() {
                let mut cells = [0; 13];
                let whole = |cell: Cell| cell.integer().or_else(|| Some(cell.number()?.to_f64() as i64)).unwrap_or(0);
                cells.iter_mut().zip(row.cells()).for_each(|(place, cell)| *place = whole(cell));
                output.take(answer(number, &cells), diff);
            }
            Ok(output)
        })
    })
}

fn answer(number: u8, cells: &[i64; 13]) -> Answer {
    let bid = |time: usize| [cells[time + 1], cells[time + 2], cells[time + 3], cells[time]];
    let four = |at: usize| packed((cells[at], cells[at + 1], cells[at + 2], cells[at + 3]));
    match number {
        3 => [cells[3], cells[0], cells[1], cells[2]],
        4 | 5 => [cells[0], cells[1], cells[2], 0],
        7 => bid(1),
        8 => [cells[0], cells[3], cells[1], 0],
        9 => bid(5),
        15 => [cells[0], four(1), four(5), four(9)],
        _ => bid(0),
    }
}

fn corrected(load: &Load) -> Result<Lap> {
    let (mut session, mut output) =
        (Session::builder(Sql::new().plan(JOIN_UNDER_A_WINDOW)?).build()?, Output::default());
    session.push_rows("shops", (0..100_i64).map(|key| (vec![key.into(), (key % 10).into()], 1)))?;
    Lap::run(load, |changes| {
        let cells = |&((key, (time, value)), diff): &Change| ([key.into(), time, value].map(Cell::from).into(), diff);
        session.push_rows("sales", changes.iter().map(cells))?;
        session.commit()?;
        output.changes += session.changes()?.len();
        Ok(output)
    })
}
