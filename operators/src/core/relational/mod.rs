//! Operators on collections as tables, with no window.

mod asof;
mod checked;
mod expire;
mod group;
mod join;
mod on_time;
mod sides;
mod top;
mod upsert;

pub use asof::AsofJoinRows;
pub(crate) use asof::asof_join_with;
pub use checked::{CheckRows, CheckTimedRows, Checked};
pub(crate) use expire::expire;
pub use group::{FinalGroups, GroupRows, Grouped, LatticeGroupRows};
pub use join::{Indexed, JoinKind, JoinRows, JoinSide, LatticeJoinRows};
pub(crate) use join::{Interval, Table, join_within};
pub(crate) use on_time::split_late;
pub use top::TopRows;
pub(crate) use top::{Form, top};
pub use upsert::{UpsertLog, UpsertRows, UpsertTimedRows, Upserted};
