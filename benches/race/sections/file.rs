//! From files to a sorted table, on two threads.

use std::path::Path;

use crate::checksum::agreed;
use crate::command::{self, PEAK_RSS, Run, SECONDS, THREADS};
use crate::files::{Summary, write_tables};
use crate::report::{self, Comparison, Target};
use crate::rounds::interleave;
use crate::{Options, Result, chart};

const SLIDING: &str = "--time time --key key --size 5m --slide 1m --agg count,sum:amount,p99:amount";
const TUMBLING: &str = "--time time --key key --size 5m --agg count,sum:amount";
/// Polars runs the jobs whose targets against DuckDB are at least this, and Recant must be ahead of it.
const POLARS_FROM: f64 = 1.5;

/// Its name in the peers' scripts, its title, its command, and its target against DuckDB.
const JOBS: [(&str, &str, [&str; 2], f64); 8] = [
    ("sketch", "Sliding count, sum and p99 by sketch", ["window rows.csv --accuracy 0.01", SLIDING], 4.0),
    ("exact", "The same with exact p99", ["window rows.csv", SLIDING], 2.0),
    ("checked", "The first with checked retractions", ["window changes.csv --accuracy 0.01 --diff diff", SLIDING], 2.5),
    ("tumbling", "Tumbling count and sum", ["window rows.csv", TUMBLING], 2.2),
    ("parquet", "The same from Parquet", ["window rows.parquet", TUMBLING], 1.0),
    ("join", "A join to 100 rows", ["join trades.csv names.csv", "--on key"], 1.2),
    ("groups", "Many groups", ["group users.csv", "--key user --agg count,sum:amount"], 1.2),
    ("asof", "An as-of join", ["join trades.csv quotes.csv", "--on key --kind asof --time time"], 1.2),
];

#[derive(Clone, Copy)]
enum Program {
    Recant,
    Sql,
    Script(&'static str),
}

const DUCKDB: Program = Program::Script("duckdb_peer.py");
const POLARS: Program = Program::Script("polars_peer.py");

pub fn run(options: &Options) -> Result<()> {
    let rows = options.changes * 5 / 2;
    report::line(format_args!("## The file race, over {rows} rows\n"));
    let folder = write_tables(rows)?;
    let input = folder.path().join("rows.csv");
    // DuckDB writes the Parquet file when it first needs it.
    race(DUCKDB, "parquet", [""; 2], &input)?;

    let (mut results, mut queries) = (Vec::new(), Vec::new());
    for (name, title, words, target) in JOBS {
        let run = |program: &Program| race(*program, name, words, &input);
        let runs: Vec<Vec<Run>> = match target >= POLARS_FROM {
            true => interleave(options.rounds, [Program::Recant, DUCKDB, POLARS], run)?.into(),
            false => interleave(options.rounds, [Program::Recant, DUCKDB], run)?.into(),
        };
        // These two race alone, since whichever follows a peer is slowed by fresh pages.
        let pair = interleave(options.rounds, [Program::Sql, Program::Recant], run)?;
        report::agreement(title, agreed(title, runs.iter().chain(&pair).flatten().map(|run| run.output.checksum))?);
        queries.push((title, pair));
        results.push((title, target, runs));
    }
    let table = Comparison::begin("The same in SQL", ["The query", "The command"], SECONDS);
    for (title, [query, command]) in &queries {
        table.row(title, query, command, Target::AtMost(1.1));
    }
    for (heading, measure) in [("Time", SECONDS), ("Peak RSS", PEAK_RSS)] {
        let table = Comparison::begin(heading, ["The peer", "Recant"], measure);
        for (title, target, runs) in &results {
            let targets = [if heading == "Time" { *target } else { 1.0 }, 1.0];
            for ((peer, theirs), target) in ["DuckDB", "Polars"].iter().zip(&runs[1..]).zip(targets) {
                table.row(&format!("{title}, against {peer}"), theirs, &runs[0], Target::AtLeast(target));
            }
        }
    }

    let groups = [("Seconds", SECONDS), ("Peak memory, MiB", PEAK_RSS)]
        .map(|(name, measure)| (name, results[0].2.iter().map(|runs| measure.median(runs)).collect()));
    let title = format!("{rows} rows of CSV to windows, on two threads");
    chart::bars(&options.out.join("file.svg"), &title, &["Recant", "DuckDB", "Polars"], &groups)
}

/// The files of the `job` are beside `input`.
fn race(program: Program, job: &str, words: [&str; 2], input: &Path) -> Result<Run> {
    let read = if matches!(job, "sketch" | "checked") { Summary::read } else { Summary::read_exact };
    if let Program::Script(script) = program {
        return command::python(script, job, input, read);
    }
    let (run, _) = command::measure(input, env!("CARGO_BIN_EXE_recant").as_ref(), read, |command, output| {
        match program {
            Program::Sql => {
                command.args(["sql", &query(job)]).args(&["--diff", "diff"][..if job == "checked" { 2 } else { 0 }])
            }
            _ => command.args(words.iter().flat_map(|words| words.split(' '))),
        };
        command.args(["-w", THREADS, "-o"]).arg(output);
    })?;
    Ok(run)
}

fn query(job: &str) -> String {
    let measures = "count(*) AS count, sum(amount) AS sum_amount";
    let windows = |more: &str, windows: &str| {
        format!("SELECT key, window_start, window_end, {measures}{more} FROM {windows} GROUP BY ALL")
    };
    let sliding = |p99: &str, file: &str| {
        windows(&format!(", {p99}(amount, 0.99) AS p99_amount"), &format!("hop('{file}', time, 60000, 300000)"))
    };
    match job {
        "sketch" => sliding("approx_percentile", "rows.csv"),
        "exact" => sliding("quantile_disc", "rows.csv"),
        "checked" => sliding("approx_percentile", "changes.csv"),
        "tumbling" => windows("", "tumble('rows.csv', time, 300000)"),
        "parquet" => windows("", "tumble('rows.parquet', time, 300000)"),
        "join" => "SELECT t.*, name FROM 'trades.csv' t JOIN 'names.csv' USING (key)".into(),
        "groups" => format!(r#"SELECT "user", {measures} FROM 'users.csv' GROUP BY ALL"#),
        _ => "SELECT t.*, q.time AS right_time, price
              FROM 'trades.csv' t ASOF JOIN 'quotes.csv' q MATCH_CONDITION (t.time >= q.time) ON t.key = q.key"
            .into(),
    }
}
