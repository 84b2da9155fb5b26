//! Saves a runner's logical times to its store, at once or while the next ones are computed.

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::shared::lock;
use super::{Connected, Runner};
use crate::error::RunError;
use crate::store::{Encoding, Log, Save, Store, StoreError, Summary};

pub(super) struct Saver {
    store: Arc<Mutex<Store>>,
    logs: Vec<Arc<Mutex<Log>>>,
    is_by_hand: bool,
    /// What the next save covers.
    staged: Save,
    under_way: Option<JoinHandle<Result<(), StoreError>>>,
}

impl Saver {
    pub(super) fn new(store: Store, logs: Vec<Arc<Mutex<Log>>>) -> Self {
        let staged = Save { time: store.time(), finished_at: store.finished_at(), bookmark: store.bookmark().to_vec() };
        logs.iter().for_each(|log| _ = lock(log).stage(staged.time));
        Self { is_by_hand: store.is_saved_by_hand, store: Arc::new(Mutex::new(store)), logs, staged, under_way: None }
    }

    /// Waits for the save before, and returns the work of the next.
    fn next(&mut self) -> Result<impl FnOnce() -> Result<(), StoreError> + use<>, RunError> {
        self.wait()?;
        let (store, logs, save) = (self.store.clone(), self.logs.clone(), self.staged.clone());
        let additions = logs.iter().map(|log| lock(log).take_before(save.time)).collect::<Result<Vec<_>, _>>();
        let additions = additions.map_err(|fault| lock(&store).error(fault))?;
        Ok(move || {
            let mut store = lock(&store);
            let outcome = store.save(save, &additions).map_err(|fault| store.error(fault));
            logs.iter().zip(additions).for_each(|(log, addition)| lock(log).settle(addition, outcome.is_ok()));
            outcome
        })
    }

    fn wait(&mut self) -> Result<(), RunError> {
        match self.under_way.take().map(JoinHandle::join) {
            Some(Err(_)) => Err(RunError::Panic("while the state was saved".into())),
            Some(Ok(outcome)) => Ok(outcome?),
            None => Ok(()),
        }
    }
}

impl Drop for Saver {
    fn drop(&mut self) {
        // Whoever wanted to know how it ends would have waited for it.
        let _ = self.wait();
    }
}

impl Runner {
    /// Stores the logical times that have been committed, with `bookmark`, and returns once they are on the disk.
    /// It is for a store that is [`saved_by_hand`](Store::saved_by_hand), and does nothing without a store.
    ///
    /// In a [`Cluster`](crate::Cluster), every process must save after the same commits, but none waits for another.
    /// If it fails, the store is as it was, and a later call may succeed.
    pub fn save(&mut self, bookmark: &[u8]) -> Result<(), RunError> {
        self.stage(bookmark);
        self.save_staged()
    }

    /// The first half of a [`save`](Self::save): it says what the save will cover, whatever is committed meanwhile.
    /// Returns about how many bytes wait for it.
    pub fn stage(&mut self, bookmark: &[u8]) -> usize {
        let Some(saver) = &mut self.saver else { return 0 };
        saver.staged = Save { time: self.order.time, finished_at: self.finished_at, bookmark: bookmark.to_vec() };
        saver.logs.iter().map(|log| lock(log).stage(self.order.time)).sum()
    }

    /// The second half of a [`save`](Self::save).
    pub fn save_staged(&mut self) -> Result<(), RunError> {
        self.saver.as_mut().map_or(Ok(()), |saver| Ok(saver.next()?()?))
    }

    /// As [`save_staged`](Self::save_staged), on a thread of its own. If that fails, the next save says so.
    /// It is not for a [`Cluster`](crate::Cluster), in which no process may fall two saves behind.
    pub fn begin_saving(&mut self) -> Result<(), RunError> {
        let Some(saver) = &mut self.saver else { return Ok(()) };
        let thread = thread::Builder::new().name("saver".into()).spawn(saver.next()?);
        saver.under_way = Some(thread.map_err(|error| RunError::Start(error.to_string()))?);
        Ok(())
    }

    /// What was given to the latest [`save`](Self::save), in this run or the one that it goes on from.
    pub fn bookmark(&self) -> &[u8] {
        self.saver.as_ref().map_or(&[], |saver| &saver.staged.bookmark)
    }

    /// What its store holds.
    pub fn stored(&self) -> Summary {
        self.saver.as_ref().map_or_else(Summary::default, |saver| lock(&saver.store).summary())
    }

    /// Saves what is staged, and shows `visit` the bytes of each pack that the store has of a
    /// [packed journal](super::Flow::packed_journal).
    pub fn read_packs(&mut self, journal: &str, mut visit: impl FnMut(&[u8])) -> Result<(), RunError> {
        self.save_staged()?;
        let Some(mut store) = self.saver.as_ref().map(|saver| lock(&saver.store)) else { return Ok(()) };
        store.reopen();
        store.read(&[journal], |_, segment| {
            let packs = Encoding::<()>::plain(journal).packs(&segment).map_err(|fault| store.error(fault))?;
            packs.into_iter().for_each(&mut visit);
            Ok(())
        })
    }

    /// Gives up the store, and whatever has not been saved to it, for another dataflow that goes on from there.
    /// The run must have one process.
    pub fn reconnect(&mut self) -> Result<Connected, RunError> {
        let mut builder = Self::with_workers(self.shared.workers);
        builder.ignores_rejections = self.ignores_rejections;
        if let Some(mut saver) = self.saver.take() {
            saver.wait()?;
            let store = saver.store.clone();
            drop(saver);
            let mut store =
                Arc::into_inner(store).and_then(|store| store.into_inner().ok()).expect("no save is under way");
            store.reopen();
            builder = builder.store(store);
        }
        builder.connect()
    }

    pub(super) fn save_unless_by_hand(&mut self) -> Result<(), RunError> {
        let Some(saver) = self.saver.as_ref().filter(|saver| !saver.is_by_hand) else { return Ok(()) };
        self.save(&saver.staged.bookmark.clone())
    }
}
