//! SQL from Rust. A script becomes a [`Plan`], which a [`Session`](crate::engine::Session) runs, or which
//! [`apply`](crate::engine::apply) puts into a dataflow of your own.

use recant_connectors::Fed;
use recant_operators::aggregate::Aggregate;
use recant_plan::{Cell, Error, Plan, Result, Rules, Type};
use recant_sql::Catalog;

/// Tables, views and functions. A table is given its rows by the program, and takes retractions.
#[derive(Clone)]
pub struct Sql(Catalog);

impl Default for Sql {
    fn default() -> Self {
        Self::with_rules(Rules::default()).expect("UTC is known")
    }
}

impl Sql {
    /// With times in UTC.
    pub fn new() -> Self {
        Self::default()
    }

    /// `rules` hold for each table that sets none of its own, and their zone for every timestamp.
    pub fn with_rules(rules: Rules) -> Result<Self> {
        Catalog::new(rules).map(Self)
    }

    /// Takes a script that only makes tables and views, or fills them.
    pub fn execute(&mut self, script: &str) -> Result<()> {
        self.run(script).map(drop)
    }

    /// Takes a script, and returns the plan of its last query. Each of its sources has the name and the columns of a table.
    pub fn plan(&mut self, script: &str) -> Result<Plan> {
        self.run(script)?.ok_or_else(|| Error::usage("the script has no query"))
    }

    /// Adds a scalar function. It gets nulls too, and must give the same for the same cells. An error makes a bad row.
    pub fn function(
        &mut self,
        name: &str,
        arguments: &[Type],
        result: Type,
        function: impl Fn(&[Cell]) -> Result<Cell, String> + Send + Sync + 'static,
    ) {
        self.0.add_function(name, arguments, result, function);
    }

    /// Adds an aggregate of one `value`, which is never given a null. It must take retractions.
    pub fn aggregate<A>(&mut self, name: &str, value: Type, result: Type, aggregate: A) -> Result<()>
    where
        A: Aggregate<Cell, Output: Into<Cell>> + Send + Sync,
    {
        self.0.add_aggregate(name, value, result, aggregate)
    }

    fn run(&mut self, script: &str) -> Result<Option<Plan>> {
        Ok(self.0.plan("script", script, &mut Fed { corrects: true, ..Fed::default() })?.plan)
    }
}
