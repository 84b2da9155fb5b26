//! What a language needs of the program that runs it, to make a plan of a script.

use crate::data::list::RowList;
use crate::error::Result;
use crate::plan::Plan;
use crate::source::Source;

/// Settings as a script spells them, each with its name.
pub type Options = Vec<(String, String)>;

pub trait Host: Send {
    /// Finds the input of a table, and says whether it has one. `options` are those that are no [`Rules`](crate::Rules),
    /// such as `path`. A source with no columns gets those of its input.
    fn open(&mut self, table: &mut Source, options: Options) -> Result<bool>;

    /// Says whether a view is among the job's outputs.
    fn show(&mut self, view: &str, options: Options) -> Result<bool>;

    /// The result of a plan that has no source.
    fn evaluate(&mut self, plan: Plan) -> Result<RowList>;
}
