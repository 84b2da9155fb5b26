//! An `--agg` list is refused, or fills each of its columns, and forgets a row that is retracted.

#![no_main]

use clap::Parser;
use libfuzzer_sys::fuzz_target;
use recant::aggregate::{Aggregate, Context};
use recant_formats::row::{Cell, Origin, Values};
use recant_fuzz::cli::aggregates::AggregateArgs;
use recant_fuzz::cli::args::RunArgs;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    aggregates: AggregateArgs,
    /// `--append-only` names it as a conflict, so clap wants it to exist.
    #[arg(long)]
    upsert: bool,
}

fuzz_target!(|list: &str| {
    let flags = Flags::try_parse_from(["recant", &format!("--agg={list}")]).unwrap();
    for retracts in [false, true] {
        let Ok((schema, columns, plan)) = flags.aggregates.plan(&RunArgs { retracts }, Some(60)) else { continue };
        let width = schema.values.len() + usize::from(plan.reads_time);
        let row = |n: i64| Values { cells: vec![Cell::Number(n.into()); width].into(), origin: Origin::default() };
        let mut state = plan.make();
        let mut apply = |changes: &[(i64, isize)]| {
            changes.iter().for_each(|&(number, diff)| plan.update(&mut state, &row(number), diff));
            plan.settle(&mut state);
            plan.read(&state, &Context::default())
        };

        let cells = apply(&[(0, 1), (7, 2), (1000, 1)]);
        assert_eq!(cells.len(), columns.len());
        assert!(!cells.contains(&Cell::Null), "{cells:?}");
        if retracts {
            apply(&[(55, 3)]);
            assert_eq!(apply(&[(55, -3)]), cells);
        }
    }
});
