//! A session in this process.

mod database;
mod pending;

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::batches::Batches;
use crate::change::Change;
use crate::patience::{Guarded, patiently};
use database::Database;

#[pyclass(frozen, module = "recant._native")]
pub struct Local(Guarded<Database>);

#[pymethods]
impl Local {
    #[new]
    fn new(py: Python, workers: usize, state: Option<PathBuf>, timezone: Option<String>) -> PyResult<Self> {
        patiently(py, move |_| Database::open(workers, state, timezone)).map(|database| Self(Guarded::new(database)))
    }

    fn execute(&self, py: Python, script: String) -> PyResult<()> {
        self.0.run(py, move |database, watch| database.execute(script, watch))
    }

    /// Returns the view's number.
    fn view(&self, py: Python, query: String) -> PyResult<usize> {
        self.0.run(py, move |database, watch| database.add_view(&query, watch))
    }

    fn drop_view(&self, py: Python, view: usize) -> PyResult<()> {
        self.0.run(py, move |database, _| {
            database.drop_view(view);
            Ok(())
        })
    }

    /// Returns the epoch, and the warnings.
    fn commit(&self, py: Python, changes: Vec<Change>) -> PyResult<(u64, Vec<String>)> {
        self.0.run(py, move |database, watch| database.commit(changes, watch))
    }

    fn result(&self, py: Python, view: usize) -> PyResult<Batches> {
        self.0.run(py, move |database, _| database.result(view))
    }

    fn changes(&self, py: Python, view: usize) -> PyResult<Batches> {
        self.0.run(py, move |database, watch| database.changes(view, watch))
    }

    fn close(&self, py: Python) {
        self.0.close(py);
    }
}
