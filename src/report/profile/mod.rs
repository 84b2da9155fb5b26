//! A profile as people read it: a summary on a terminal, or a chart.

mod chart;
mod motifs;
mod pairs;
mod paths;
mod view;

pub use chart::draw;
pub use view::view;
