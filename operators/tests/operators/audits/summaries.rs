//! Summaries, and the adapters that make aggregates of them.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::aggregate::{AppendOnly, Context, Extremes, Reading, Rebuilt, Summary};
use recant_operators::prelude::*;

use crate::generate::{history, seeds};
use crate::harness::{Batch, Dataflow, Rows, inserts, net};
use crate::model::time::{Grid, Row};

/// A user's summary that shows the order of its inserts: it lists them.
#[derive(Clone)]
struct Journal;
type Entries = Vec<(i64, u64)>;

impl Summary<i64> for Journal {
    type Item = i64;
    type State = Entries;
    type Output = Entries;

    fn item(&self, value: &i64) -> Option<i64> {
        Some(*value)
    }

    fn make(&self) -> Entries {
        Vec::new()
    }

    fn insert(&self, state: &mut Entries, item: &i64, count: u64) {
        state.push((*item, count));
    }

    fn merge(&self, state: &mut Entries, other: &Entries) {
        state.extend(other);
    }

    fn read(&self, state: &Entries, _: &Context) -> Entries {
        state.clone()
    }
}

type Appended = (Entries, usize, Option<(Number, Number)>);

fn appended() -> impl Aggregate<i64, Output = Appended> {
    (AppendOnly(Journal), AppendOnly(Reading(Journal, Entries::len)), AppendOnly(Extremes))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Operator {
    Group,
    GroupFinal,
    Window,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Output {
    Result(Operator, u8, Option<Window>, Appended),
    Rejected(Operator, (u8, i64), Rejection),
}

#[test]
fn append_only_summaries_net_each_time_take_it_in_order_and_reject_retractions() {
    const END: Row = (u8::MAX, (i64::MAX, 0));
    let grid = Grid { size: 7, slide: 4, offset: 1 };
    let dataflow = Dataflow::new(move |rows: Rows<Row>| {
        let watermark = Watermark::from_levels(rows.clone().filter(|row| *row == END).map(|row| row.1.0));
        let rows = rows.filter(|row| *row != END);
        let untimed = rows.clone().map(|(key, (_, value))| (key, value));
        let (live, last) = (untimed.clone().group(appended()), untimed.group_final(appended(), &watermark));
        let windows = rows.window(grid.spec(), appended());
        (live.results.map(|(key, all)| Output::Result(Operator::Group, key, None, all)))
            .concat(last.closed.map(|(key, all)| Output::Result(Operator::GroupFinal, key, None, all)))
            .concat(
                windows.results.map(|(key, (window, all))| Output::Result(Operator::Window, key, Some(window), all)),
            )
            .concat(live.rejected.map(|(row, why)| Output::Rejected(Operator::Group, row, why)))
            .concat(last.rejected.map(|(row, why)| Output::Rejected(Operator::GroupFinal, row, why)))
            .concat(windows.rejected.map(|(row, why)| Output::Rejected(Operator::Window, (row.0, row.1.1), why)))
    });
    for mut random in seeds(3) {
        let rows = history(&mut random, |r, _| (r.random_range(0..2), (r.random_range(-4..4), r.random_range(0..6))));
        let history: Vec<_> = rows.into_iter().chain([inserts([END])]).collect();
        let model = |past: &[Batch<Row>]| {
            let (mut journals, mut outputs) = (BTreeMap::<_, Entries>::new(), Batch::new());
            for batch in past {
                let mut admitted = Batch::new();
                let rows: Batch<Row> = batch.iter().copied().filter(|change| change.0 != END).collect();
                let untimed = rows.iter().map(|&((key, (_, value)), diff)| ((key, (0, value)), diff)).collect();
                let (timed, untimed) = (net(&[rows]), net(&[untimed]));
                for (by, changes) in
                    [(Operator::Group, &untimed), (Operator::GroupFinal, &untimed), (Operator::Window, &timed)]
                {
                    for &((key, (time, value)), diff) in changes {
                        let places = match by {
                            _ if diff < 0 => vec![],
                            Operator::Window => grid.windows(time).unwrap().into_iter().map(Some).collect(),
                            Operator::GroupFinal if past.len() < history.len() => vec![],
                            _ => vec![None],
                        };
                        outputs.extend(
                            (diff < 0).then_some((Output::Rejected(by, (key, value), Rejection::Retraction), diff)),
                        );
                        admitted.extend(places.into_iter().map(|window| (((by, key, window), value), diff)));
                    }
                }
                for ((place, value), count) in net(&[admitted]) {
                    journals.entry(place).or_default().push((value, count as u64));
                }
            }
            for ((by, key, window), journal) in journals {
                let values = || journal.iter().map(|entry| Number::from(entry.0));
                let all = (journal.clone(), journal.len(), values().min().zip(values().max()));
                outputs.push((Output::Result(by, key, window, all), 1));
            }
            outputs
        };
        dataflow.check_where(&history, model, |output| matches!(output, Output::Result(..)));
    }
}

#[test]
fn a_rebuilt_summary_sees_the_positive_net_counts_in_order() {
    let dataflow = Dataflow::new(|rows: Rows<i64>| rows.map(|value| ((), value)).group(Rebuilt(Journal)).results);
    for mut random in seeds(3) {
        dataflow.check(&history(&mut random, |random, _| random.random_range(0..12)), |past| {
            let values = net(past);
            let journal = values.iter().filter(|value| value.1 > 0).map(|&(value, count)| (value, count as u64));
            inserts((values.iter().map(|value| value.1).sum::<isize>() > 0).then(|| ((), journal.collect())))
        });
    }
}
