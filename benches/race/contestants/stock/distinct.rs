//! Exact distinct counts that keep each (key, user) once with its panes, and not once for each window.

use differential_dataflow::operators::CountTotal;

use super::{Group, answer};
use crate::driver::Rows;
use crate::lap::Answer;
use crate::load::{Row, SIZE, SLIDE};

const PANES: u32 = (SIZE / SLIDE) as u32;

pub fn distinct(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    rows.map(|(key, (time, user))| ((u64::from(key) << 32) | user as u64, (time / SLIDE) as u32))
        .reduce(|_, panes, out| {
            // Each pane adds the windows that hold it and no earlier pane of this user.
            let mut next_window = 0;
            for &(&pane, _) in panes {
                out.push((((pane + 1 - PANES).max(next_window), pane), 1));
                next_window = pane + 1;
            }
        })
        .map(|(key_and_user, windows)| ((key_and_user >> 32) as u32, windows))
        .consolidate_stream()
        .flat_map(|(key, (first, last))| {
            (first..=last).map(move |window| (Group::from(window) << 32) | Group::from(key))
        })
        .count_total()
        .map(|(window, count)| answer::<SLIDE>(window, count as i64, 0))
}
