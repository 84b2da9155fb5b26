//! From SQL to a [`Plan`](recant_plan::Plan). DataFusion parses, binds, takes subqueries apart and evaluates scalar
//! expressions. All that keeps state is an operator of the plan.

// Imports point one way, up this list of layers.

mod error;

// SQL's values, as Arrow's arrays and as cells.
mod values;

mod functions;

// From text to statements.
mod syntax;

// A plan with the SQL types of its columns, and the operators on that.
mod relation;

// From a query to DataFusion's logical plan.
mod logical;

// From that to a relation.
mod lower;

mod catalog;

pub use catalog::{Catalog, Query, Script};
