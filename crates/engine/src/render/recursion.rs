//! A recursive query, as a fixed point of differential's.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use differential_dataflow::VecCollection;
use differential_dataflow::operators::Iterate;
use recant_operators::LatticeJoinRows;
use recant_plan::operators::{Calculation, Join, Matching};
use recant_plan::{BatchBuilder, Cell, Operator, Origin, Plan, Row};
use timely::dataflow::Scope;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Operator as _;
use timely::dataflow::operators::core::OkErr;
use timely::dataflow::operators::vec::Map;
use timely::order::Product;

use super::Renderer;
use crate::edge::{Changes, Chunks, Edge};
use crate::findings::Notice;

/// Counts that grow with each round are stopped long before their sums can overflow.
const MOST_COPIES: usize = 1 << 40;

type Round = Product<u64, u64>;
type Inner<'i, D> = VecCollection<'i, Round, D>;

impl<'s> Renderer<'_, 's> {
    pub(super) fn recursion(&mut self, first: Edge<'s>, round: &Plan, is_distinct: bool, rounds: u64) -> Chunks<'s> {
        let (outer, first) = (self.flow.scope(), first.rows());
        let fixed: HashMap<_, _> = fixed_parts(round).into_iter().map(|it| (it.id(), self.edge(it).rows())).collect();
        let all = first.clone().iterate(|scope, so_far| {
            let notices = RefCell::default();
            let body = Body { scope, so_far, fixed: &fixed, notices: &notices };
            let next = body.rows(round).concat(first.enter(scope));
            let next = if is_distinct { next.distinct() } else { next.consolidate() };
            // A row that is new in the last round stands for all that would follow.
            let (next, beyond) = next.inner.ok_err(move |(row, time, diff)| match time.inner {
                _ if diff.unsigned_abs() > MOST_COPIES => {
                    Err((Notice::Stop("a recursion has made over 2^40 copies of a row; use UNION".into()), time, 1))
                }
                round if round < rounds => Ok((row, time, diff)),
                _ => Err((Notice::Failure(format!("a recursion has not ended after {rounds} rounds")), time, diff)),
            });
            let notices = Inner::new(beyond).concatenate(notices.take());
            self.notices.push(notices.leave(outer));
            Inner::new(next)
        });
        Edge::of_rows(all, round.schema().fields.len()).chunks()
    }
}

/// The largest parts of a round that do not depend on the last.
fn fixed_parts(plan: &Plan) -> Vec<&Plan> {
    if plan.recurs() { plan.inputs().iter().flat_map(fixed_parts).collect() } else { vec![plan] }
}

struct Body<'a, 's, 'i> {
    scope: Scope<'i, Round>,
    so_far: Inner<'i, Row>,
    fixed: &'a HashMap<usize, Changes<'s, Row>>,
    notices: &'a RefCell<Vec<Inner<'i, Notice>>>,
}

impl<'i> Body<'_, '_, 'i> {
    fn rows(&self, plan: &Plan) -> Inner<'i, Row> {
        if let Some(rows) = self.fixed.get(&plan.id()) {
            return rows.clone().enter(self.scope);
        }
        match (plan.operator(), plan.inputs()) {
            (Operator::Project(columns), [input]) => {
                let columns = columns.clone();
                self.rows(input).map(move |row| picked(&row, &columns))
            }
            (Operator::Calculate(calculate), [input]) => self.calculate(calculate.calculation.clone(), input),
            (Operator::Join(join), inputs) => self.join(join, inputs),
            _ => self.so_far.clone(),
        }
    }

    fn calculate(&self, calculation: Arc<dyn Calculation>, input: &Plan) -> Inner<'i, Row> {
        let width = input.schema().fields.len();
        let messages = self.rows(input).inner.unary(Pipeline, "Messages", |_, _| {
            |input, output| {
                input.for_each(|capability, updates: &mut Vec<(Row, Round, isize)>| {
                    output.session(&capability).give(std::mem::take(updates));
                });
            }
        });
        let messages: timely::dataflow::Stream<'i, Round, Vec<Vec<_>>> = messages;
        let outcomes = messages.flat_map(move |updates| {
            let mut outcomes = Vec::new();
            for updates in updates.chunk_by(|a, b| a.1 == b.1) {
                let (mut batch, time) = (BatchBuilder::new(width, updates.len()), updates[0].1);
                updates.iter().for_each(|(row, _, diff)| batch.push(row.cells(), *diff, Origin::NONE));
                let (mut batches, mut failures) = (Vec::new(), Vec::new());
                calculation.apply(batch.finish(), &mut batches, &mut failures);
                outcomes.extend(failures.into_iter().map(|(why, diff)| Err((Notice::Failure(why), time, diff))));
                for batch in batches {
                    outcomes.extend(batch.changes().map(|(at, diff)| Ok((batch.cells(at).collect(), time, diff))));
                }
            }
            outcomes
        });
        let (rows, failures) = outcomes.ok_err(|outcome| outcome);
        self.notices.borrow_mut().push(Inner::new(failures));
        Inner::new(rows)
    }

    fn join(&self, join: &Join, inputs: &[Plan]) -> Inner<'i, Row> {
        let (&Matching::Equal(kind), nulls_match) = (&join.matching, join.nulls_match) else {
            unreachable!("the plan has checked it")
        };
        let [left, right] = [0, 1].map(|side| {
            let keys = join.keys[side].clone();
            self.rows(&inputs[side]).map(move |row| {
                let key = picked(&row, &keys);
                let apart = (!nulls_match && key.as_ref().has_null()).then(|| Cell::from(side as i64));
                (Row::from_iter(key.cells().chain(apart)), row)
            })
        });
        let widths =
            [inputs[0].schema().fields.len(), inputs[1].schema().fields.len() * usize::from(join.shows_right())];
        let nulls = widths.map(|width| Row::from_iter(vec![Cell::Null; width]));
        LatticeJoinRows::join_as(&left, kind, right).map(move |(_, (left, right))| {
            let mut row = left.unwrap_or_else(|| nulls[0].clone());
            row.append(right.as_ref().unwrap_or(&nulls[1]).as_ref());
            row
        })
    }
}

fn picked(row: &Row, columns: &[usize]) -> Row {
    columns.iter().map(|&column| row.as_ref().cell(column)).collect()
}
