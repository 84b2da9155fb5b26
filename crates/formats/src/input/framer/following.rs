//! Stays on for the rows and the files that are added.
//!
//! A file that grows is kept open. Any other change has it opened anew, and the [`KnownFiles`] then say by its bytes how
//! much of it has been taken, as they do after a restart.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use recant_plan::{Result, Source};

use super::half_row::only_row;
use super::{Framer, SIGNAL_POLL};
use crate::input::file::{self, InputFile, Shape};
use crate::input::known::{KnownFiles, Open};
use crate::input::layout::Layout;
use crate::input::pending::Pending;
use crate::input::rotation::{Family, Found, SETTLING, Tail, families};

const MOST_OPEN_FILES: usize = 64;
/// A byte-order mark must be read in one piece.
const LEAST_BYTES: u64 = 3;
/// Listing a large folder takes at most about one part in so many of the time.
const REST: u32 = 10;

#[derive(Default)]
struct Followed {
    /// Each file as it was when it was last read to its end.
    seen: HashMap<PathBuf, Found>,
    /// The one that has grown last is the last.
    growing: VecDeque<Growing>,
    /// For the files that were there at the start, until they have been read.
    indexes: HashMap<PathBuf, usize>,
    /// Since when each file has failed to open.
    failing: HashMap<PathBuf, Instant>,
}

impl Followed {
    fn has_failed_long(&mut self, found: &Found) -> bool {
        found.has_settled() || self.failing.entry(found.path.clone()).or_insert_with(Instant::now).elapsed() > SETTLING
    }
}

struct Growing {
    found: Found,
    head: Vec<u8>,
    length: Arc<AtomicU64>,
    file: Pending,
    layout: Arc<Layout>,
    known: Option<Open>,
}

impl Framer {
    /// Returns after a signal.
    pub(super) fn follow(&mut self, source: &Source) -> Result<()> {
        let (options, mut bases) = (self.options.clone(), BTreeSet::new());
        let open = InputFile::opener(&options, source);
        let mut followed =
            Followed { indexes: options.files.iter().cloned().zip(0..).collect(), ..Followed::default() };
        // The clock of files runs a tick behind.
        self.followed_since.get_or_insert_with(|| SystemTime::now() - Duration::from_millis(10));
        let mut is_first = true;
        while !self.has_stopped {
            let (began, all) = (Instant::now(), families(&options.given, &bases)?);
            let rest = SIGNAL_POLL.max(began.elapsed() * REST);
            for family in &all {
                self.follow_family(family, &open, &mut followed)?;
            }
            // Documents that come later, one by one, may well begin with one that lacks a key.
            if (std::mem::take(&mut is_first) || self.survey.has_header()) && !self.has_stopped {
                self.check_columns()?;
            }
            followed.indexes.clear();
            bases = all.iter().filter(|family| !family.files.is_empty()).map(|family| family.base.clone()).collect();
            let paths = BTreeSet::from_iter(all.iter().flat_map(|family| &family.files).map(|file| &file.path));
            followed.seen.retain(|path, _| paths.contains(path));
            followed.growing.retain(|growing| paths.contains(&growing.found.path));
            self.rest(Instant::now() + rest)?;
        }
        Ok(())
    }

    fn rest(&mut self, until: Instant) -> Result<()> {
        while !self.has_stopped && Instant::now() < until {
            if self.epochs.deadline().is_some_and(|deadline| deadline <= Instant::now()) {
                self.end_waiting_time()?;
            }
            thread::sleep(SIGNAL_POLL);
            self.has_stopped = self.is_interrupted();
        }
        Ok(())
    }

    /// Stops at a file that is not ready, since the later ones may depend on it.
    fn follow_family(
        &mut self,
        family: &Family,
        open: &impl Fn(&PathBuf) -> Result<InputFile>,
        followed: &mut Followed,
    ) -> Result<()> {
        let is_new = |found: &&Found| followed.seen.get(&found.path) != Some(found) && found.length >= LEAST_BYTES;
        let changed = Vec::from_iter(family.files.iter().filter(is_new));
        if changed.is_empty() || family.is_being_copied() {
            return Ok(());
        }
        for found in changed {
            self.outbox.file_index = followed.indexes.get(&found.path).copied().unwrap_or(usize::MAX);
            let place = followed.growing.iter().position(|growing| growing.found.path == found.path);
            let grown = place.and_then(|place| followed.growing.remove(place)).filter(|growing| {
                growing.found.inode == found.inode
                    && growing.found.length <= found.length
                    && found.head().starts_with(&growing.head)
            });
            let mut growing = match grown {
                _ if self.has_stopped => return Ok(()),
                Some(growing) => self.take_up(growing, found),
                None => {
                    let before = self.known.clone();
                    match self.open_found(found, family, open) {
                        Ok(Opened::Rows(growing)) if !family.has_moved() => *growing,
                        Ok(Opened::Nothing) if !family.has_moved() => {
                            followed.seen.insert(found.path.clone(), found.clone());
                            continue;
                        }
                        // A header may be written in pieces.
                        Err(failure) if !family.has_moved() && followed.has_failed_long(found) => return Err(failure),
                        _ => {
                            self.known = before;
                            return Ok(());
                        }
                    }
                }
            };
            followed.failing.remove(&found.path);
            self.read(&mut growing.file, &growing.layout)?;
            let is_done = self.take_last_row(&mut growing)?;
            if self.has_stopped {
                return Ok(());
            }
            followed.seen.extend(is_done.then(|| (found.path.clone(), found.clone())));
            growing.known = self.known.as_mut().and_then(KnownFiles::close);
            if growing.file.is_cut_short {
                followed.growing.push_back(growing);
                followed.growing.drain(..followed.growing.len().saturating_sub(MOST_OPEN_FILES));
            }
        }
        Ok(())
    }

    fn take_up(&mut self, mut growing: Growing, found: &Found) -> Growing {
        self.known.iter_mut().zip(growing.known.take()).for_each(|(known, open)| known.take_up(open));
        growing.length.store(found.length, Relaxed);
        growing.file.reopen();
        self.epochs.start_file(true);
        self.start_checks(&growing.layout);
        Growing { found: found.clone(), head: found.head(), ..growing }
    }

    fn open_found(
        &mut self,
        found: &Found,
        family: &Family,
        open: &impl Fn(&PathBuf) -> Result<InputFile>,
    ) -> Result<Opened> {
        let (source, head) = (open(&found.path)?, found.head());
        let has_line = head.contains(&b'\n') || found.length > head.len() as u64;
        let can_grow = source.is_plain() && source.shape != Shape::JsonArray && has_line;
        if !can_grow && !found.has_settled() {
            return Ok(Opened::TooEarly);
        }
        let is_wanted = found.is_given || Some(found.modified) >= self.followed_since;
        if !is_wanted && !self.known.as_ref().map_or(Ok(false), |known| known.has(&source))? {
            return Ok(Opened::Nothing);
        }
        let length = Arc::new(AtomicU64::new(found.length));
        let reader = match source.is_plain() {
            true if can_grow => File::open(&found.path).and_then(|file| {
                Ok(Some(Box::new(source.decoded(Tail { file, read: 0, length: length.clone() })?) as _))
            }),
            true => source.open(&self.bytes_read).map(Some),
            false => Ok(None),
        };
        self.chunks = file::pump(std::slice::from_ref(&source), &self.bytes_read)?;
        let run: Vec<_> = family.files.iter().map(|file| open(&file.path)).collect::<Result<_>>()?;
        let mut file = self.open(&source, &run, reader.map_err(|error| source.failure(&error))?)?;
        let Some(layout) = self.layout(&mut file)? else { return Ok(Opened::Nothing) };
        if file.is_cut_short {
            file.reopen();
        }
        Ok(Opened::Rows(Box::new(Growing { found: found.clone(), head, length, file, layout, known: None })))
    }

    /// A last row with no line break after it is taken once the file has settled, if it is sound. Should it grow after
    /// all, it is corrected. Says whether nothing is left to do until the file changes.
    fn take_last_row(&mut self, Growing { found, file, layout, .. }: &mut Growing) -> Result<bool> {
        let (start, line) = file.boundaries.start();
        let rest = [&file.bytes[start..], &file.half_line].concat();
        if !file.is_cut_short || self.has_stopped || rest.trim_ascii().is_empty() {
            return Ok(true);
        }
        if found.has_settled() && only_row(&self.outbox.lone_block(&rest, line, 0, layout)).is_some() {
            file.reopen();
            file.is_all = true;
            self.read(file, layout)?;
        }
        Ok(found.has_settled())
    }
}

enum Opened {
    Rows(Box<Growing>),
    Nothing,
    TooEarly,
}
