//! The operators of `Timed`, alone and in random chains.

mod model;
mod step;
mod tables;
mod unbounded;

use rand::RngExt;
use recant_operators::prelude::*;

use crate::generate::{Random, batched, changes, seeds};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};
use crate::model::time::{Grid, Row, is_late, watermark};
use step::{Chain, KINDS, STEPS, Step, apart};

/// A row that only ends the input.
const FINISH: Row = (u8::MAX, (0, 0));
const LATENESS: i64 = 6;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Output {
    Row(Row),
    /// The operator, the row as it is printed, and the reason.
    Rejected(String, String, Rejection),
}

fn timed(rows: Rows<'_, Row>) -> Chain<'_> {
    let end = Watermark::from_levels(rows.clone().filter(|row| *row == FINISH).map(|_| i64::MAX));
    rows.filter(|row| *row != FINISH).timed(Lateness::new(LATENESS).unwrap()).ended_by(end)
}

fn outputs(chain: Chain<'_>) -> Rows<'_, Output> {
    chain
        .rows()
        .map(Output::Row)
        .concat(chain.rejected().map(|change| Output::Rejected(change.operator, change.row, change.why)))
}

fn dataflow(steps: &[Step]) -> Dataflow<Row, Output> {
    let steps = steps.to_vec();
    Dataflow::new(move |rows: Rows<Row>| {
        let source = apart(timed(rows).on_time());
        outputs(steps.iter().fold(source.clone(), |chain, step| step.apply(chain, source.clone())))
    })
}

fn level(past: &[Batch<Row>]) -> i64 {
    if past.iter().flatten().any(|change| change.0 == FINISH) { i64::MAX } else { watermark(past, LATENESS, None) }
}

/// Only the source rejects anything.
fn expected(steps: &[Step], past: &[Batch<Row>]) -> Batch<Output> {
    let (mut admitted, mut outputs) = (Batch::new(), Batch::new());
    for (now, batch) in past.iter().enumerate() {
        for &(row, diff) in batch.iter().filter(|change| change.0 != FINISH) {
            match is_late(row.1.0, level(&past[..now])) {
                true => outputs.push((Output::Rejected("on_time".into(), format!("{row:?}"), Rejection::Late), diff)),
                false => admitted.push((row, diff)),
            }
        }
    }
    let source = (net(&[admitted]), level(past));
    let (rows, _) = steps.iter().fold(source.clone(), |stage, step| model::apply(*step, &stage, &source));
    outputs.extend(rows.into_iter().map(|(row, count)| (Output::Row(row), count)));
    outputs
}

/// Counts are small, since the models spell out each copy.
fn history(random: &mut Random) -> Vec<Batch<Row>> {
    let mut changes = changes(random, 90, |random, position| {
        (random.random_range(0..3), (position / 3 - random.random_range(0..9), random.random_range(0..6)))
    });
    changes.iter_mut().for_each(|(_, diff)| *diff = (*diff).clamp(-2, 2));
    let mut history = batched(random, &changes, 12);
    history.insert(11, inserts([FINISH]));
    history
}

#[test]
fn each_operator_matches_its_model_and_emits_only_what_changed() {
    for (index, mut random) in seeds(3 * STEPS as u64).enumerate() {
        check_alone(Step::random(&mut random, index % STEPS), &mut random);
    }
}

#[test]
fn each_kind_of_interval_join_matches_nested_loops() {
    let ranges = [(0, 0), (-3, 4), (2, 5), (-6, -2)].into_iter().flat_map(|range| KINDS.map(|kind| (kind, range)));
    for ((kind, (least, most)), mut random) in ranges.zip(seeds(24)) {
        check_alone(Step::IntervalJoin(kind, least, most), &mut random);
    }
}

fn check_alone(step: Step, random: &mut Random) {
    println!("{step:?}");
    let minimal: fn(&Output) -> bool = match step {
        Step::InWindows(_) | Step::Concat | Step::Retime(_) => |_| false,
        _ => |output| matches!(output, Output::Row(_)),
    };
    dataflow(&[step]).check_where(&history(random), |past| expected(&[step], past), minimal);
}

fn random_chain(random: &mut Random, first: usize) -> Vec<Step> {
    let kinds: Vec<_> = (0..random.random_range(2..4)).map(|_| random.random_range(0..STEPS)).collect();
    [first % STEPS].into_iter().chain(kinds).map(|kind| Step::random(random, kind)).collect()
}

#[test]
fn no_chain_rejects_an_admitted_row_and_each_matches_its_model_at_every_time() {
    for (index, mut random) in seeds(4 * STEPS as u64).enumerate() {
        let (steps, history) = (random_chain(&mut random, index), history(&mut random));
        let changes = dataflow(&steps).run(SETUPS[index % SETUPS.len()], &history).changes;
        for time in 0..history.len() {
            assert_eq!(net(&changes[..=time]), net(&[expected(&steps, &history[..=time])]), "{steps:?} at {time}");
        }
    }
}

#[test]
fn the_state_of_any_chain_stays_flat_as_the_stream_grows() {
    let batch = |time: i64| {
        let rows = (0..6).map(|step| ((step as u8 % 3, (6 * time + step - step % 2 * 4, (time + step) % 6)), 1));
        rows.chain([((0, (6 * time, time % 6)), -1)]).collect()
    };
    for (index, mut random) in seeds(2 * STEPS as u64).enumerate() {
        let mut steps =
            if index < STEPS { vec![Step::random(&mut random, index)] } else { random_chain(&mut random, index) };
        // A running maximum holds each distinct value, and an earlier step makes ever new ones.
        steps[1..]
            .iter_mut()
            .filter(|step| matches!(step, Step::RollingSpan(None)))
            .for_each(|step| *step = Step::RollingSpan(Some(9)));
        let peak = |times| dataflow(&steps).run(SETUPS[0], &(0..times).map(batch).collect::<Vec<_>>()).peak_bytes;
        let (short, long) = (peak(30), peak(150));
        assert!(long <= short + short / 4, "{short} bytes grew to {long} in {steps:?}");
    }
}

#[test]
fn keys_that_come_and_go_leave_nothing_behind() {
    let (grid, kind) = (Grid::tumbling(4), JoinKind::Full);
    let steps = [Step::Group, Step::Top(1), Step::RollingSpan(Some(3)), Step::Expire(3), Step::Asof(Some(2))];
    for step in steps.into_iter().chain([
        Step::IntervalJoin(kind, -2, 2),
        Step::WindowJoin(kind, grid),
        Step::WindowFilled(grid, 2),
    ]) {
        let history = |times| (0..times).map(|time| inserts([(time as u8, (time, 1))])).collect::<Vec<_>>();
        let [short, long] = [50, 250].map(|times| dataflow(&[step]).run(SETUPS[0], &history(times)).peak_bytes);
        assert!(0 < long && long <= short + short / 4, "{short} bytes grew to {long} in {step:?}");
    }
}

#[test]
fn ten_dashes_in_order_give_ten_shapes_in_windows() {
    let shapes = Dataflow::new(|rows: Rows<Row>| {
        let counts = timed(rows).components().map(|key, _| (key, ())).window_final(Tumbling::new(20).unwrap(), Count);
        outputs(counts.map(|key, (_, count)| (key, count)))
    });
    let mut history: Vec<_> = (0..200).filter(|time| time % 20 < 15).map(|time| inserts([(0, (time, 0))])).collect();
    history.push(inserts([FINISH]));
    for setup in [SETUPS[0], SETUPS[3]] {
        assert_eq!(
            net(&shapes.run(setup, &history).changes),
            inserts((0..10).map(|dash| Output::Row((0, (20 * dash + 19, 1)))))
        );
    }
}
