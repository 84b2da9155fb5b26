//! The Nexmark queries on a stream with late events and retractions.
//!
//! ```text
//! cargo run --example nexmark
//! cargo run --example nexmark -- FOLDER    # writes events and queries as files instead
//! ```

mod events;
mod files;
#[cfg(test)]
mod model;
mod queries;
#[cfg(all(test, feature = "sql"))]
mod same_in_sql;
mod sql;

use std::fmt::Debug;

use recant::prelude::*;
use recant::{Input, RunError, Snapshot};

use events::{Event, LATENESS, Site};
use queries::*;

/// Each query's number, and its rows as `Debug` prints them.
type Answers = Snapshot<(u8, String)>;

/// Runs all the queries. Also gives the changes that came below the watermark, which none of them sees.
fn start(workers: usize) -> Result<(Runner, Input<Event>, Answers, Snapshot<Event>), RunError> {
    fn printed<D: Clone + Debug + 'static>(query: u8, rows: Rows<'_, D>) -> Rows<'_, (u8, String)> {
        rows.map(move |row| (query, format!("{row:?}")))
    }
    let (runner, (input, table, answers, late)) = Runner::with_workers(workers).build(|flow| {
        let ((input, events), (table, lots)) = (flow.input(), flow.input());
        let offered = stream(events);
        let admitted = offered.rows().on_time(offered.watermark());
        let (events, stream) = (
            || admitted.rows.clone().map(|(_, (_, event))| event),
            || Timed::new(admitted.rows.clone(), offered.watermark().clone()),
        );
        let answers = printed(0, q0(events())).concatenate([
            printed(1, q1(events())),
            printed(2, q2(events())),
            printed(3, q3(events())),
            printed(4, q4(stream())),
            printed(5, q5(stream()).rows()),
            printed(6, q6(stream()).rows()),
            printed(7, q7(stream()).rows()),
            printed(8, q8(stream()).rows()),
            printed(9, q9(stream()).rows()),
            printed(11, q11(stream()).rows()),
            printed(13, q13(stream(), lots).rows()),
            printed(14, q14(events())),
            printed(15, q15(events())),
            printed(16, q16(stream()).rows()),
            printed(17, q17(stream()).rows()),
            printed(18, q18(events())),
            printed(19, q19(events())),
            printed(20, q20(events())),
            printed(21, q21(events())),
            printed(22, q22(events())),
        ]);
        (input, table, flow.snapshot(answers), flow.snapshot(admitted.rejected.map(|((_, (_, event)), _)| event)))
    })?;
    table.insert_all((0..10_000).map(|lot| (lot, format!("lot {lot}"))));
    Ok((runner, input, answers, late))
}

fn queries() -> impl Iterator<Item = u8> {
    (0..=22).filter(|query| ![10, 12].contains(query))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if let Some(folder) = std::env::args_os().nth(1) {
        return Ok(files::write(folder.as_ref(), queries())?);
    }
    let ((mut runner, input, answers, late), mut site) = (start(2)?, Site::new(1, 500, 2 * LATENESS));
    for _second in 0..40 {
        input.update_all(site.by_ref().take(500));
        runner.commit()?;
    }
    for query in queries() {
        let rows = answers.get(&query);
        println!("q{query}: {} rows, such as {}", rows.len(), rows.first().map_or("none", |(row, _)| row));
    }
    println!("{} changes came too late", late.rows().len());
    Ok(())
}

#[test]
fn every_query_equals_its_model_after_every_logical_time() -> Result<(), RunError> {
    for workers in [1, 3] {
        let ((mut runner, input, answers, late), mut site) =
            (start(workers)?, Site::new(workers as u64, 100, 2 * LATENESS));
        let (mut standing, mut latest, mut retractions) = (Vec::<Event>::new(), 0, 0);
        for size in [1, 700, 40, 300, 900, 5, 200, 250, 600, 100] {
            let mut batch = Vec::new();
            while batch.len() < size {
                // A retraction whose event came too late would match nothing.
                let change = site.next().filter(|(event, diff)| *diff > 0 || standing.contains(event));
                batch.extend(change);
            }
            input.update_all(batch.iter().copied());
            runner.commit()?;
            let watermark = latest - LATENESS;
            for (event, diff) in batch.into_iter().filter(|(event, _)| event.time() >= watermark) {
                standing.retain(|other| diff > 0 || *other != event);
                standing.extend((diff > 0).then_some(event));
                (latest, retractions) = (latest.max(event.time()), retractions + usize::from(diff < 0));
            }
            for query in queries() {
                let mut expected = model::answer(query, &standing);
                expected.sort();
                let actual: Vec<_> =
                    answers.get(&query).into_iter().flat_map(|(row, count)| vec![row; count as usize]).collect();
                assert_eq!(actual, expected, "q{query} at {} on {workers} workers", runner.time() - 1);
            }
        }
        assert!(retractions > 0 && !late.rows().is_empty());
        assert_eq!(queries().find(|query| answers.get(query).is_empty()), None);
    }
    Ok(())
}
