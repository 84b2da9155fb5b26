//! A session that has a checkpoint.

use recant_plan::{Error, Result};
use recant_runtime::Runner;

use super::{Emit, Session, SessionBuilder};
use crate::checkpoint::STEPS;
use crate::findings::Notice;

impl Session {
    /// Whether it goes on from a checkpoint. It must then be saved after every commit, since it falls back on the store
    /// if the checkpoint turns out damaged, or lacks what a change needs.
    pub fn reads_checkpoint(&self) -> bool {
        self.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.is_read)
    }

    /// Leaves a checkpoint for the next run, if the plan can have one and the store is large enough to need it. All its
    /// logical times must be saved, and if it emits a result it must be finished. It takes no rows after this.
    pub fn checkpoint(&mut self) -> Result<()> {
        let (Some(checkpoint), stored) = (self.checkpoint.clone(), self.runner.stored()) else { return Ok(()) };
        self.follow_notices();
        // A later run could not tell of the rows that it does not replay.
        let is_sound = self.notices.live().all(|(notice, _)| matches!(notice, Notice::Note(..)));
        if checkpoint.is_due(stored, is_sound) {
            self.ports.seal.iter().for_each(|seal| seal.insert(i64::MAX));
            self.runner.commit().map_err(Error::run)?;
            checkpoint.seal(stored);
            self.failure = Some(Error::usage("the session has written its checkpoint"));
        }
        Ok(())
    }

    /// Ends the open logical time in the runner.
    pub(super) fn step(&mut self, finishes: bool) -> Result<()> {
        let steps = match self.reads_checkpoint() {
            true if !finishes || !self.open.is_empty() => STEPS,
            _ => (!finishes).into(),
        };
        (0..steps).try_for_each(|_| self.runner.commit().map(drop)).map_err(Error::run)?;
        if self.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.is_read && checkpoint.shelves.is_given_up()) {
            return self.replay().and_then(|()| self.step(finishes));
        }
        finishes.then(|| Runner::finish(&mut self.runner)).transpose().map(drop).map_err(Error::run)
    }

    /// Starts again from the store alone, and takes the open logical time once more.
    fn replay(&mut self) -> Result<()> {
        self.checkpoint.iter().for_each(|checkpoint| checkpoint.remove());
        let (mut options, connected) = (self.options.clone(), self.runner.reconnect().map_err(Error::run)?);
        let storage = options.storage.take().map(|storage| crate::store::Storage { weights: self.weights, ..storage });
        let mut fresh = SessionBuilder::new(self.plan.clone(), options).on(connected, storage).build()?;
        // Nothing of a result has been handed over yet, but all that the changes so far add up to has.
        let recovered = fresh.recovered();
        if self.options.emit == Emit::Result {
            fresh.owed = recovered;
        }
        fresh.time_style = self.time_style;
        for (source, block) in &self.open {
            fresh.push(*source, block.clone(), None)?;
        }
        *self = fresh;
        Ok(())
    }
}
