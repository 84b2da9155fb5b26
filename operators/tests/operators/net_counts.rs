//! The map of net counts against the standard one.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::NetCounts;

use crate::generate::{pick, seeds};

#[test]
fn every_read_agrees_with_a_sorted_map() {
    for (mut random, range) in seeds(4).zip([3, 90, 700, 5000]) {
        let (mut counts, mut model) = (NetCounts::default(), BTreeMap::<i32, isize>::new());
        for step in 0..6000 {
            let row = if step % 2000 < 300 { step } else { random.random_range(0..range) };
            let old = model.remove(&row).unwrap_or(0);
            let diff = pick(&mut random, &[1, 2, -1, -old, if step > 3000 { -old } else { 1 }]);
            model.extend((old + diff != 0).then_some((row, old + diff)));
            assert_eq!(
                (counts.update(row, diff), counts.get(&row), counts.len()),
                ((old, old + diff), old + diff, model.len())
            );
            let cut = random.random_range(0..range);
            if step % 50 == 0 {
                let all = || model.iter().map(|(row, count)| (row, *count));
                let live = || all().filter(|entry| entry.1 > 0);
                let (below, rest) = counts.split(|row| *row < cut);
                assert!(
                    below.eq(live().rev().filter(|entry| *entry.0 < cut))
                        && rest.eq(live().filter(|entry| *entry.0 >= cut))
                );
                assert!(counts.iter_from(|row| *row < cut).eq(all().filter(|entry| *entry.0 >= cut)));
                assert!(counts.live().eq(live()) && counts.iter().eq(all()));
                assert_eq!((counts.first(), counts.last()), (live().next(), live().next_back()));
            } else if step % 701 == 0 {
                let mut drained = BTreeMap::new();
                counts.drain_while(|row| *row < cut, |row, count| drained.extend([(row, count)]));
                assert_eq!(drained, model.extract_if(..cut, |_, _| true).collect());
            }
        }
        counts.extend(model.into_iter().map(|(row, count)| (row, -count)));
        assert!(counts.is_empty());
    }
}
