//! A list of measures is refused, or fills each of its columns, and forgets a row that is retracted.

#![no_main]

use libfuzzer_sys::fuzz_target;
use recant::engine::{AggregateOptions, Cell, InputFormat, Plan, Rules, Session, SessionIo};
use recant_plan::list;

fuzz_target!(|text: &str| {
    let measures =
        list::items(&[text.to_owned()]).map(|item| format!("{}:v", item.split(':').next().unwrap())).collect();
    let rules = Rules { diff: Some("diff".into()), ..Rules::default() };
    drop(Plan::of_aggregate(&AggregateOptions::new(&[], &[text]), rules.clone()));
    let Ok(plan) = Plan::of_aggregate(&AggregateOptions { measures, ..AggregateOptions::default() }, rules) else {
        return;
    };
    let (width, mut session) = (plan.schema().fields.len(), Session::builder(plan).build().unwrap());
    let mut apply = |rows: &str| {
        session.push_text("input", InputFormat::Csv, format!("v,diff\n{rows}")).unwrap();
        session.commit().unwrap();
        session.changes().unwrap()
    };

    let cells: Vec<_> = apply("0,1\n7,2\n1000,1").iter().flat_map(|(row, _)| row.cells()).collect();
    assert!(cells.len() == width && !cells.contains(&Cell::Null), "{cells:?}");
    assert_eq!(apply("55,3").times(-1), apply("55,-3"));
});
