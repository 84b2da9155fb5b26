//! Shortest paths and PageRank as fixed points, which follow the edges as they come and go.
//!
//! ```text
//! cargo run --example graphs
//! ```

use recant::differential_dataflow::VecCollection;
use recant::differential_dataflow::operators::Iterate;
use recant::exact::ExactSum;
use recant::prelude::*;
use recant::timely::dataflow::operators::vec::Filter;
use recant::{Input, RunError, Snapshot};

type Rows<'s, D> = VecCollection<'s, u64, D>;
/// (from, (to, length))
type Edge = (u32, (u32, u32));

const ROUNDS: u64 = 12;
const DAMPING: f64 = 0.85;

/// How far each node is from node 0, which must have an edge.
fn distances(edges: Rows<'_, Edge>) -> Rows<'_, (u32, u32)> {
    let start = edges.clone().flat_map(|(from, _)| (from == 0).then_some((0, 0)));
    start.clone().iterate(|scope, known| {
        let offered = known.inner_join(edges.enter(scope)).map(|(_, (distance, (to, length)))| (to, distance + length));
        offered.concat(start.enter(scope)).group(First).results.flat_map(|(node, least)| Some((node, least?)))
    })
}

/// Each node's rank after [`ROUNDS`] rounds.
///
/// With `f64` for a weight, a retracted share would leave a remainder in its sum. An `ExactSum` leaves none.
fn ranks(edges: Rows<'_, Edge>) -> Rows<'_, (u32, Number)> {
    let nodes = edges.clone().flat_map(|(from, (to, _))| [from, to]).distinct();
    let links =
        edges.clone().inner_join(edges.group(Count).results).map(|(from, ((to, _), degree))| (from, (to, degree)));
    nodes.clone().map(|node| (node, Number::from(1))).iterate(|scope, ranks| {
        let shares = ranks
            .inner_join(links.enter(scope))
            .map(|(_, (rank, (to, degree)))| (to, DAMPING * rank.to_f64() / degree as f64));
        let parts = shares.concat(nodes.enter(scope).map(|node| (node, 1.0 - DAMPING)));
        let sums = parts.explode(|(node, part)| Some((node, ExactSum::from(Number::from(part))))).count();
        let next = sums.flat_map(|(node, sum)| Some((node, sum.sum()?.to_f64().into())));
        // Changes after the last round are dropped, and so the iteration ends.
        VecCollection::new(next.inner.filter(|(_, time, _)| time.inner < ROUNDS))
    })
}

type Results = (Snapshot<(u32, u32)>, Snapshot<(u32, Number)>);

fn start(workers: usize) -> Result<(Runner, (Input<Edge>, Results)), RunError> {
    Runner::with_workers(workers).build(|flow| {
        let (input, edges) = flow.input();
        (input, (flow.snapshot(distances(edges.clone())), flow.snapshot(ranks(edges))))
    })
}

fn main() -> Result<(), RunError> {
    let (mut run, (edges, (distances, ranks))) = start(2)?;
    edges.insert_all([(0, (1, 4)), (0, (2, 1)), (2, (1, 1)), (1, (3, 2)), (3, (0, 5))]);
    for title in ["With a short cut from 2 to 1", "Without it"] {
        run.commit()?;
        println!("{title}:");
        for ((node, rank), _) in ranks.rows() {
            println!("  node {node} is at {}, and has the rank {rank}", distances.get(&node)[0].0);
        }
        edges.retract((2, (1, 1)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn relaxed(edges: &[Edge]) -> Vec<((u32, u32), isize)> {
        let mut known: BTreeMap<u32, u32> = edges.iter().filter(|edge| edge.0 == 0).map(|_| (0, 0)).collect();
        for &(from, (to, length)) in edges.repeat(edges.len()).iter() {
            let offer = known.get(&from).map(|distance| distance + length);
            known.extend(offer.filter(|offer| known.get(&to).is_none_or(|old| offer < old)).map(|offer| (to, offer)));
        }
        known.into_iter().map(|row| (row, 1)).collect()
    }

    fn powered(edges: &[Edge]) -> BTreeMap<u32, f64> {
        let mut ranks: BTreeMap<u32, f64> = edges.iter().flat_map(|edge| [(edge.0, 1.0), (edge.1.0, 1.0)]).collect();
        for _ in 0..ROUNDS {
            let share = |from| 0.85 * ranks[&from] / edges.iter().filter(|edge| edge.0 == from).count() as f64;
            let rank =
                |node| 0.15 + edges.iter().filter(|edge| edge.1.0 == node).map(|edge| share(edge.0)).sum::<f64>();
            ranks = ranks.keys().map(|&node| (node, rank(node))).collect();
        }
        ranks
    }

    #[test]
    fn after_edges_are_retracted_both_are_bit_for_bit_a_fresh_run() -> Result<(), RunError> {
        let (mut random, mut live) = (Xoshiro256PlusPlus::seed_from_u64(5), Vec::<Edge>::new());
        let (mut run, (edges, (distances, ranks))) = start(3)?;
        for inserts in [30, 2, 0, 4, 0] {
            for _ in 0..live.len().min(5) {
                edges.retract(live.swap_remove(random.random_range(0..live.len())));
            }
            for _ in 0..inserts {
                edges.insert(
                    *live.push_mut((random.random_range(0..9), (random.random_range(0..9), random.random_range(1..9)))),
                );
            }
            run.commit()?;
            let (mut fresh, (all, (_, fresh_ranks))) = start(1)?;
            all.insert_all(live.iter().copied());
            fresh.commit()?;
            assert_eq!((distances.rows(), ranks.rows()), (relaxed(&live), fresh_ranks.rows()));
            let expected = powered(&live);
            assert_eq!(ranks.rows().len(), expected.len());
            assert!(ranks.rows().iter().all(|((node, rank), _)| (rank.to_f64() - expected[node]).abs() < 1e-12));
        }
        Ok(())
    }
}
