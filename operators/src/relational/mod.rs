//! Operators on collections as tables, with no window.

mod checked;
mod group;

pub use checked::{CheckRows, CheckTimedRows, Checked};
pub use group::{FinalGroups, GroupRows, Grouped};
