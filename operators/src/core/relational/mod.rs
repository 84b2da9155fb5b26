//! Operators on collections as tables, with no window.

mod asof;
mod checked;
mod count;
mod group;
mod join;
mod on_time;
mod upsert;

pub use asof::AsofJoinRows;
pub use checked::{CheckRows, CheckTimedRows, Checked};
pub use group::{FinalGroups, GroupRows, Grouped};
pub use join::{Indexed, JoinKind, JoinRows};
pub use upsert::{UpsertLog, UpsertRows, UpsertTimedRows, Upserted};
