//! The check and the upsert ahead of windows: each window is a fresh run on the changes that came before it closed.

use std::collections::BTreeMap;

use recant_operators::Windows;
use recant_operators::prelude::*;

use super::upsert::{Offer, offer, offered};
use crate::generate::{history, pick, seeds};
use crate::harness::{Batch, Dataflow, Rows, net};
use crate::model::time::{Grid, Row, watermark};
use crate::windows::drifting_row;

type Counted = (u8, (Window, i64));

const GRIDS: [Grid; 4] = [
    Grid { size: 5, slide: 5, offset: 0 },
    Grid { size: 7, slide: 3, offset: 1 },
    Grid { size: 6, slide: 1, offset: 0 },
    Grid { size: 2, slide: 5, offset: 0 },
];

/// Counts each window in the last of the `tables` that it was open for. There is one for each logical time, with the
/// watermark before it.
fn fresh_counts(tables: Vec<(i64, Batch<Row>)>, grid: Grid) -> Batch<Counted> {
    let mut counts = BTreeMap::<(u8, Window), i64>::new();
    for (level, table) in tables {
        counts.retain(|(_, window), _| window.end <= level);
        for ((key, (time, _)), count) in table.into_iter().filter(|(_, count)| *count > 0) {
            for window in grid.place(time, level).0 {
                *counts.entry((key, window)).or_default() += count as i64;
            }
        }
    }
    counts.into_iter().map(|((key, window), count)| ((key, (window, count)), 1)).collect()
}

#[test]
fn a_retraction_finds_its_row_until_the_last_window_closes() {
    for (mut random, grid) in seeds(12).zip(GRIDS.repeat(3)) {
        let lateness = pick(&mut random, &[0, 2]);
        let dataflow = Dataflow::new(move |rows: Rows<Row>| {
            let (windows, watermark) = (Windows::from(grid.spec()), rows.watermark(Lateness::new(lateness).unwrap()));
            rows.checked_with(&windows.earliest_open(&watermark)).rows.window_with(windows, Count, &watermark).results
        });
        let history = history(&mut random, |random, position| (0, (drifting_row(random, position / 3).1.0, 0)));
        dataflow.check(&history, |past| {
            let mut live = Batch::new();
            let table = |now: usize| {
                live = net(&[live.clone(), past[now].clone()]);
                live.retain(|(_, count)| *count > 0);
                (watermark(&past[..now], lateness, None), live.clone())
            };
            fresh_counts((0..past.len()).map(table).collect(), grid)
        });
    }
}

#[test]
fn an_upsert_moves_its_row_in_every_open_window() {
    for (mut random, grid) in seeds(12).zip(GRIDS.repeat(3)) {
        let lateness = pick(&mut random, &[0, 2]);
        let dataflow = Dataflow::new(move |offers: Rows<Offer>| {
            let windows = Windows::from(grid.spec());
            let watermark = offers.clone().flat_map(|(_, _, row)| row).watermark(Lateness::new(lateness).unwrap());
            let table = offers.upsert_with(&windows.earliest_open(&watermark));
            table.rows.map(|(_, row)| row).window_with(windows, Count, &watermark).results
        });
        dataflow.check(&history(&mut random, offer), |past| {
            let mut latest = BTreeMap::new();
            let table = |now: usize| {
                let applied = net(&past[now..=now]).into_iter().filter(|(_, diff)| *diff > 0);
                latest.extend(applied.map(|((identity, _, row), _)| (identity, row)));
                let rows = latest.values().flatten().map(|&row| (row, 1)).collect();
                (watermark(&offered(&past[..now]), lateness, None), rows)
            };
            fresh_counts((0..past.len()).map(table).collect(), grid)
        });
    }
}
