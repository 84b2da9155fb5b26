//! `ValueCounts` against a sorted list.

use rand::RngExt;
use recant_operators::exact::ValueCounts;

use crate::generate::{batched, changes, scattered, seeds, undo};
use crate::harness::net;
use crate::model::ranks;

#[test]
fn ranks_stay_right_while_the_tree_grows_and_empties() {
    // Rising, falling and scattered values split different nodes.
    for (mut random, drift) in seeds(3).zip([5, -5, 0]) {
        let changes = changes(&mut random, 6000, |random, position| position * drift + random.random_range(0..9000));
        let mut history = batched(&mut random, &changes, 5);
        let undone = undo(&history);
        history.extend(if drift == 0 { scattered(&mut random, &undone, 4) } else { batched(&mut random, &undone, 4) });
        let (mut updated, mut merged) = (ValueCounts::default(), ValueCounts::default());
        for (time, batch) in history.iter().enumerate() {
            let mut part = ValueCounts::default();
            for &(value, diff) in batch {
                updated.update(value, diff);
                part.update(value, diff);
            }
            merged.merge(&part);
            let values = net(&history[..=time]);
            let live: Vec<_> = values.iter().filter(|value| value.1 > 0).map(|(v, n)| (v, *n as i64)).collect();
            for counts in [&updated, &merged] {
                assert_eq!(counts.iter().collect::<Vec<_>>(), live);
                assert_eq!((counts.count(), counts.is_zero()), (ranks::live(&values), values.is_empty()));
                let mut below = 0;
                for &(value, count) in &live {
                    assert_eq!(counts.rank(value), below);
                    assert_eq!([counts.nth(below), counts.nth(below + count - 1)], [Some(value); 2]);
                    below += count;
                }
                assert_eq!([counts.nth(-1), counts.nth(below)], [None; 2]);
            }
        }
        assert_eq!(updated.heap_bytes(), 0);
    }
}
