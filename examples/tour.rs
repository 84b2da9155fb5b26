//! A join, a window, a comparison and outliers in one dataflow, and what one corrected row does to them.
//!
//! Requests are joined to the team that owns their host, and averaged for each team and minute. Each minute is compared
//! with the one before it, and the minutes that are far from the team's usual are flagged.

use std::error::Error;

use recant::Output;
use recant::compare::Relation;
use recant::prelude::*;

type Host = String;
type Team = String;
type Second = i64;

/// A join sorts its rows, so the latency is a `Number`: an `f64` has no total order.
type Request = (Host, (Second, Number));

fn request(host: &str, time: Second, latency: f64) -> Request {
    (host.into(), (time, latency.into()))
}

fn main() -> Result<(), Box<dyn Error>> {
    let minutes = Tumbling::new(60)?;
    let (mut run, (owners, requests, steps, spikes)) = Runner::with_workers(2).build(move |flow| {
        let (owners, owner_rows) = flow.input::<(Host, Team)>();
        let (requests, request_rows) = flow.input::<Request>();

        let by_team = request_rows.inner_join(owner_rows).map(|(_host, (request, team))| (team, request));
        let means = by_team.window(minutes, Mean).results.map(|(team, (minute, mean))| (team, (minute.start, mean)));

        // An operator consumes its collection. A clone is a second handle, and copies no rows by itself.
        let values = means.clone().map(|(team, (start, mean))| (team, (start, Value::from(mean))));
        let steps = values.compare(Evaluator::default()).comparisons;
        let steps = steps.map(|step| (step.key, step.current.position, step.outcome.relation));

        let spikes = means.outlying_rows(ModifiedZ::default(), |&(_start, mean)| mean).results;
        let spikes = spikes.map(|(team, ((start, _mean), _z))| (team, start));

        (owners, requests, flow.output(steps), flow.output(spikes))
    })?;
    let checkout = || Team::from("checkout");

    owners.insert_all(["web-1", "web-2"].map(|host| (host.into(), checkout())));
    for (time, latency) in [(10, 40.5), (70, 42.5), (130, 41.5), (190, 435.0), (250, 44.5)] {
        requests.insert_all([request("web-1", time, latency), request("web-2", time + 5, 49.5)]);
    }
    run.commit()?;
    let (up, down) = (Relation::Increasing, Relation::Decreasing);
    let step = |start, relation, diff| ((checkout(), start, relation), diff);
    assert_eq!(show("step", &steps), [step(60, up, 1), step(120, down, 1), step(180, up, 1), step(240, down, 1)]);
    assert_eq!(show("spike", &spikes), [((checkout(), 180), 1)]);

    // The 435 was a slip for 43.5. Only the results that it had spoiled change.
    requests.retract(request("web-1", 190, 435.0));
    requests.insert(request("web-1", 190, 43.5));
    run.commit()?;
    assert_eq!(show("step", &steps), [step(240, down, -1), step(240, up, 1)]);
    assert_eq!(show("spike", &spikes), [((checkout(), 180), -1)]);
    Ok(())
}

/// Prints an output's changes, and returns each row with its diff.
fn show<D: Clone + Ord + std::fmt::Debug + Send + 'static>(name: &str, output: &Output<D>) -> Vec<(D, isize)> {
    let print = |Change { payload, time, diff }| {
        println!("time {time}: {diff:+} {name} {payload:?}");
        (payload, diff)
    };
    output.changes().into_iter().map(print).collect()
}

#[test]
fn a_corrected_request_takes_back_its_spike_and_turns_one_step() {
    main().unwrap();
}
