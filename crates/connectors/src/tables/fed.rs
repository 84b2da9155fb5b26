//! Tables that a program feeds. No script can reach a file through them.

use std::collections::BTreeMap;

use recant_formats::input::ReadOptions;
use recant_plan::{Error, Host, Options, Plan, Result, RowList, Source};

use super::read_options;
use crate::session::evaluate;

#[derive(Clone, Default)]
pub struct Fed {
    /// For a table that says nothing else.
    pub reading: ReadOptions,
    /// Whether every view is an output, and not only the last query.
    pub shows_views: bool,
    /// Whether the program may retract rows with no column that says so.
    pub corrects: bool,
    /// How the text of each table is read.
    pub tables: BTreeMap<String, ReadOptions>,
}

impl Host for Fed {
    fn open(&mut self, table: &mut Source, options: Options) -> Result<bool> {
        let is_for_files = |name: &str| {
            ["path", "linger", "snapshot", "append", "kafka", "postgres", "password_file", "publication"]
                .contains(&name)
        };
        if options.iter().any(|(name, _)| is_for_files(name)) || table.rules.epoch.is_some() {
            return Err(Error::usage("here a table is given its rows, and reads no file; declare its columns"));
        }
        table.is_corrected =
            self.corrects && table.rules.diff.is_none() && table.rules.upsert.is_empty() && !table.rules.no_diff;
        self.tables.insert(table.name.clone(), read_options(options, self.reading.clone())?);
        Ok(true)
    }

    fn show(&mut self, _: &str, options: Options) -> Result<bool> {
        options
            .first()
            .map_or(Ok(self.shows_views), |(name, _)| Err(Error::Usage(format!("here a view has no option {name}"))))
    }

    fn evaluate(&mut self, plan: Plan) -> Result<RowList> {
        evaluate(plan)
    }
}
