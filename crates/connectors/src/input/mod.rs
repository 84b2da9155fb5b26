//! A job's readers, as one series of logical times.

mod holds;
mod preview;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use recant_formats::input::{Block, Bookmark, Event, Position, ReadOptions, Reader, interrupt};
use recant_plan::{Error, Outline, Plan, Result, Source, TimeStyle};

pub use holds::Holds;

use crate::options::RunOptions;

/// So many blocks keep every worker busy for a while, and bound what waits in memory.
pub const BLOCKS_PER_ROUND: usize = 64;

/// How long one silent pipe is listened to before the next gets its turn.
const POLL: Duration = Duration::from_millis(5);
/// How long a silent input may keep the driver from looking after anything else.
pub const LULL: Duration = Duration::from_millis(100);

pub enum Step {
    /// With the index of its input.
    Block(usize, Arc<Block>),
    EndOfTime(i64),
    Note(String),
    /// Nothing has come for a moment.
    Lull,
}

pub struct Inputs {
    sides: Vec<Side>,
    ready: VecDeque<Step>,
    /// Comes after all that is ready.
    failure: Option<Error>,
    /// The number of the next logical time, where a live run has pipes and no epochs to merge them by.
    next_live_time: Option<i64>,
    /// Whether the division into logical times can be seen. If not, no ends of times come, and larger rounds save the
    /// workers waiting for each other.
    pub cuts: bool,
    /// As of the last logical time that was made ready, and as of the last that was handed out.
    upcoming: Option<Position>,
    position: Option<Position>,
    was_interrupted: bool,
    /// Whether the input has been silent for `--idle`, and no row has come since.
    is_idle: bool,
    /// The index of the first input that has a watermark, and what holds that back.
    pub timed_side: usize,
    pub holds: Option<Holds>,
}

struct Side {
    reader: Reader,
    outline: Outline,
    is_snapshot: bool,
    /// Whether all of it belongs to the first logical time.
    is_table: bool,
    /// The epoch of a snapshot that has been read and not yet released. Even an empty one ends a logical time.
    snapshot_epoch: Option<i64>,
    /// Its next logical time so far, and that time's epoch once it has been read to its end.
    blocks: Vec<Arc<Block>>,
    epoch: Option<i64>,
    /// Where the input stands after those blocks.
    bookmark: Option<Bookmark>,
    has_ended: bool,
    was_interrupted: bool,
}

impl Side {
    fn is_reading(&self) -> bool {
        self.epoch.is_none() && !self.has_ended
    }

    /// Reads to the end of a logical time, or until the input has been silent for `patience`.
    fn read_ahead(&mut self, patience: Duration, notes: &mut VecDeque<Step>) -> Result<()> {
        while self.is_reading()
            && let Some(event) = self.reader.next_within(patience)
        {
            match event.inspect_err(|_| self.has_ended = true)? {
                Some(Event::Block(block)) => self.blocks.push(block),
                Some(Event::EndOfTime { epoch, bookmark }) => {
                    (self.epoch, self.bookmark) = ((!self.is_table).then_some(epoch), bookmark);
                    self.snapshot_epoch = self.is_snapshot.then_some(epoch);
                }
                Some(Event::Interrupted) => self.was_interrupted = true,
                Some(Event::Note(note)) => notes.push_back(Step::Note(note)),
                Some(Event::Idle) => {}
                None => self.has_ended = true,
            }
        }
        Ok(())
    }
}

impl Inputs {
    /// One for each source of the plan.
    pub fn open(plan: &Plan, options: &RunOptions) -> Result<Self> {
        let (sources, position) = (plan.sources(), options.inputs.first().and_then(|input| input.resume.clone()));
        let is_piped = |input: &&ReadOptions| input.files.is_empty() || input.files.iter().any(|file| file == "-");
        if options.inputs.iter().filter(is_piped).count() > 1 {
            return Err(Error::usage("only one of the inputs can be standard input"));
        }
        interrupt::listen().map_err(|error| Error::io("cannot listen for signals", error))?;
        // Processes must cut alike, and only some of them may be timed.
        let is_timed = options.is_timed && !options.has_peers();
        let sees_cuts =
            |source: &&Source| source.times_matter() || (source.rules.diff.is_some() && !source.rules.trust_diffs);
        let mut inputs = Self {
            sides: Vec::new(),
            ready: VecDeque::new(),
            failure: None,
            next_live_time: None,
            cuts: sources.iter().any(sees_cuts) || options.is_live() || is_timed || position.is_some(),
            upcoming: position.clone(),
            position,
            was_interrupted: false,
            is_idle: false,
            timed_side: sources.iter().position(|source| source.timing.lateness.is_some()).unwrap_or(0),
            holds: None,
        };
        sources.iter().zip(&options.inputs).try_for_each(|(source, input)| inputs.add(source, input, options))?;
        inputs.check_shared_rules(&sources)?;
        if sources.len() > 1 {
            inputs.find_tables(sources.iter().any(|source| source.rules.epoch.is_some()), options.is_live());
        }
        Ok(inputs)
    }

    fn add(&mut self, source: &Source, input: &ReadOptions, options: &RunOptions) -> Result<()> {
        let (clock, index) = (source.clock()?, self.sides.len());
        let idle = options.idle.as_ref().map(|text| clock.wait("--idle", text)).transpose()?;
        let idle = idle.or(source.timing.default_idle(&clock).filter(|_| options.has_peers()));
        let input = ReadOptions { idle, saves_rejects: options.rejects.is_some(), ..input.clone() };
        if index == self.timed_side {
            self.holds = Holds::new(source, &input, options);
        }
        preview::rehearse(&input, index, source)?;
        let mut reader = Reader::open(&input, index, source, options.is_live(), self.cuts)?;
        self.sides.push(Side {
            outline: reader.outline()?.clone(),
            reader,
            is_table: input.known.is_snapshot,
            is_snapshot: input.known.is_snapshot,
            snapshot_epoch: None,
            blocks: Vec::new(),
            epoch: None,
            bookmark: None,
            has_ended: false,
            was_interrupted: false,
        });
        Ok(())
    }

    /// The diff and the epoch apply to each input that has their columns, and one must.
    fn check_shared_rules(&self, sources: &[&Source]) -> Result<()> {
        let require = |flag: &str, named: Option<String>, has: fn(&Outline) -> bool| match named {
            Some(name) if !self.outlines().any(has) => {
                let none = if sources.len() == 2 { "neither" } else { "no" };
                Err(Error::Run(format!("{flag} {name:?}: {none} input has that column; check the name")))
            }
            _ => Ok(()),
        };
        let shared = || sources.iter().filter(|source| source.shares_rules).map(|source| &source.rules);
        require("--diff", shared().find_map(|rules| rules.diff.clone()), |outline| outline.has_diff)?;
        require("--epoch", shared().find_map(|rules| rules.epoch.clone()), |outline| outline.has_epoch)
    }

    /// A file must not trickle in at the pace of a pipe.
    fn find_tables(&mut self, has_epochs: bool, is_live: bool) {
        let (has_pipe, first_time) = (self.total_bytes().is_none(), self.last_epoch().map_or(0, |last| last + 1));
        self.next_live_time = (has_pipe && is_live && !has_epochs).then_some(first_time);
        for side in &mut self.sides {
            side.is_table |=
                if has_epochs { !side.outline.has_epoch } else { has_pipe && side.reader.total_bytes().is_some() };
        }
    }

    pub fn outlines(&self) -> impl Iterator<Item = &Outline> {
        self.sides.iter().map(|side| &side.outline)
    }

    pub fn is_table(&self, side: usize) -> bool {
        self.sides[side].is_table
    }

    /// Where a later run goes on from: the end of the last logical time handed out. Only a run that was given a
    /// position to resume has one.
    pub fn position(&self) -> Option<&Position> {
        self.position.as_ref()
    }

    /// Whether it was a signal that ended the steps.
    pub fn was_interrupted(&self) -> bool {
        self.was_interrupted
    }

    /// Where each input stands, if all have been read to their ends in a run that can be resumed.
    pub fn last_bookmarks(&self) -> Option<Vec<Bookmark>> {
        self.sides.iter().map(|side| side.reader.ending()?.bookmark.clone()).collect()
    }

    /// Whether all the inputs have ended with nothing in them, not even a header.
    pub fn is_blank(&self) -> bool {
        !self.sides.is_empty()
            && self.sides.iter().all(|side| side.reader.ending().is_some_and(|ending| ending.is_blank))
    }

    pub fn is_idle(&self) -> bool {
        self.is_idle
    }

    /// A single input that is silent for `patience` gives a lull.
    pub fn next(&mut self, patience: Duration) -> Result<Option<Step>> {
        if self.ready.is_empty() && !self.was_interrupted {
            if self.cuts && self.sides.len() > 1 {
                self.merge_next_time();
            } else {
                self.read_next(patience)?;
            }
        }
        let step = self.ready.pop_front();
        if let Some(Step::EndOfTime(_)) = step {
            self.position.clone_from(&self.upcoming);
        }
        step.map_or_else(|| self.failure.take().map_or(Ok(None), Err), |step| Ok(Some(step)))
    }

    /// Reads the inputs one after the other.
    fn read_next(&mut self, patience: Duration) -> Result<()> {
        for index in 0..self.sides.len() {
            while self.ready.is_empty() && !self.was_interrupted {
                let Some(event) = self.sides[index].reader.next_within(patience) else {
                    self.ready.push_back(Step::Lull);
                    break;
                };
                let Some(event) = event? else { break };
                match event {
                    Event::Block(block) => {
                        self.is_idle = false;
                        self.ready.push_back(Step::Block(index, block));
                    }
                    Event::Idle => self.is_idle = true,
                    Event::EndOfTime { epoch, bookmark } => {
                        self.move_bookmark(index, bookmark);
                        self.end_time(epoch);
                    }
                    Event::Interrupted => self.was_interrupted = true,
                    Event::Note(note) => self.ready.push_back(Step::Note(note)),
                }
            }
        }
        Ok(())
    }

    fn move_bookmark(&mut self, side: usize, bookmark: Option<Bookmark>) {
        if let Some((position, bookmark)) = self.upcoming.as_mut().zip(bookmark) {
            position.inputs.resize(self.sides.len(), Bookmark::default());
            position.inputs[side] = bookmark;
        }
    }

    fn end_time(&mut self, epoch: i64) {
        self.upcoming.iter_mut().for_each(|position| position.epoch = Some(epoch));
        self.ready.push_back(Step::EndOfTime(epoch));
    }

    fn last_epoch(&self) -> Option<i64> {
        self.upcoming.as_ref()?.epoch
    }

    /// Reads one logical time ahead on each input, and releases those with the least epoch together. Pipes that have no
    /// epochs do not wait for each other: whichever has a logical time ready goes.
    fn merge_next_time(&mut self) {
        let is_live = self.next_live_time.is_some();
        if self.failure.is_none() {
            for side in &mut self.sides {
                let is_awaited = !is_live || side.is_table;
                let outcome = side.read_ahead(if is_awaited { LULL } else { POLL }, &mut self.ready);
                self.failure = self.failure.take().or(outcome.err());
                if is_awaited && side.is_reading() {
                    return self.ready.push_back(Step::Lull);
                }
            }
        }
        let least = self.sides.iter().filter_map(|side| side.epoch).min();
        if least.is_none() && self.failure.is_none() && self.sides.iter().any(Side::is_reading) {
            return self.ready.push_back(Step::Lull);
        }
        // What is left of an interrupted input may belong before anything that the others have read ahead.
        let holds_back = |side: &Side| side.was_interrupted && (!is_live || side.is_table || least.is_none());
        if self.failure.is_none() && self.sides.iter().any(holds_back) {
            self.was_interrupted = true;
            return;
        }
        let before = self.ready.len();
        for index in 0..self.sides.len() {
            let side = &mut self.sides[index];
            // After a failure, everything that was read goes, so that an earlier bad row is the one reported.
            if side.epoch.take_if(|own| is_live || Some(*own) == least).is_some()
                || side.is_table
                || self.failure.is_some()
            {
                self.ready.extend(side.blocks.drain(..).map(|block| Step::Block(index, block)));
                let bookmark = side.bookmark.take();
                self.move_bookmark(index, bookmark);
            }
        }
        let of_snapshots = self.sides.iter_mut().filter_map(|side| side.snapshot_epoch.take()).max();
        if (self.ready.len() > before || of_snapshots.is_some()) && self.failure.is_none() {
            self.end_time(self.next_live_time.or(least).or(of_snapshots).or(self.last_epoch()).unwrap_or(0));
            self.next_live_time = self.next_live_time.map(|time| time + 1);
        }
    }

    /// The size of the files as stored, unless one is a pipe.
    pub fn total_bytes(&self) -> Option<u64> {
        self.sides.iter().map(|side| side.reader.total_bytes()).sum()
    }

    pub fn bytes_read(&self) -> u64 {
        self.sides.iter().map(|side| side.reader.bytes_read()).sum()
    }

    /// How the times so far were written. Inputs must agree, or their times could not be ordered together.
    pub fn time_style(&self) -> Result<Option<TimeStyle>> {
        let mut styles = self.sides.iter().filter_map(|side| side.reader.time_style());
        let first = styles.next();
        match styles.all(|style| Some(style) == first) {
            true => Ok(first),
            false => {
                Err(Error::Run("one input's times are numbers and the other's are dates; write both alike".into()))
            }
        }
    }
}
