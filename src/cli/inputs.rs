//! A job's readers, as one series of logical times.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use recant::Lateness;
use recant_formats::input::{
    Block, Bookmark, Event, Outline, Position, ReadOptions, Reader, Schema, TimeStyle, Upgrade, interrupt,
};

use super::args::RunArgs;
use super::holds::Holds;
use super::intake::Admission;
use super::journals::StoredInput;
use super::preview::rehearse;
use crate::failure::{Failure, Result};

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
    failure: Option<Failure>,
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
    pub holds: Option<Holds>,
}

struct Side {
    reader: Reader,
    outline: Outline,
    admission: Admission,
    stored: StoredInput,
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
                    self.snapshot_epoch = self.stored.is_snapshot.then_some(epoch);
                }
                Some(Event::Interrupted) => self.was_interrupted = true,
                Some(Event::Note(note)) => notes.push_back(Step::Note(note)),
                Some(Event::Outline(_) | Event::Idle) => {}
                None => self.has_ended = true,
            }
        }
        Ok(())
    }
}

impl Inputs {
    /// The files of the command line. `times_matter` says that the job itself depends on where logical times end.
    pub fn single(args: &RunArgs, schema: Schema, times_matter: bool) -> Result<Self> {
        Self::with_lateness(args, schema, times_matter, None)
    }

    /// As [`Self::single`], for a job that may have a watermark, which the slowest file or process then holds back.
    pub fn with_lateness(
        args: &RunArgs,
        schema: Schema,
        times_matter: bool,
        lateness: Option<&Lateness>,
    ) -> Result<Self> {
        if args.input.known.names_a_side() {
            return Err(Failure::Usage("this job has one input; write --snapshot or --append with no side".into()));
        }
        if args.input.table.len() > 1 {
            return Err(Failure::Usage(
                "--table names one table; to take several, add source.table to --upsert".into(),
            ));
        }
        let mut inputs = Self::new(args, times_matter)?;
        let schema = Schema { saves_rejects: args.rejects.is_some(), ..schema };
        inputs.holds = lateness.and_then(|lateness| Holds::new(args, &schema, lateness));
        let input = ReadOptions { idle: args.idle(lateness)?, ..args.input.clone() };
        let (reader, stored) = inputs.open(args, &input, schema)?;
        inputs.add(args, reader, stored, Outline::of_flags(&args.input));
        Ok(inputs)
    }

    /// Several inputs. `--diff`, `--epoch` and `--upsert` apply to each that has the columns, and one must.
    pub fn several(args: &RunArgs, sides: Vec<(Vec<&Path>, Schema)>) -> Result<Self> {
        let mut inputs = Self::new(args, false)?;
        if sides.iter().filter(|(files, _)| files.is_empty() || files.contains(&Path::new("-"))).count() > 1 {
            return Err(Failure::Usage("only one of the inputs can be standard input".into()));
        }
        for (index, (files, schema)) in sides.into_iter().enumerate() {
            let input =
                ReadOptions { files: files.into_iter().map(Path::to_owned).collect(), ..args.input.of_input(index) };
            let (mut reader, stored) = inputs.open(args, &input, Schema { shares_flags: true, ..schema })?;
            let outline = loop {
                match reader.next_event()? {
                    Some(Event::Outline(outline)) => break outline,
                    Some(Event::Note(note)) => inputs.ready.push_back(Step::Note(note)),
                    _ => return Err(Failure::Run("reading stopped before the header".into())),
                }
            };
            if args.input.has_own_upsert(index) && outline.identity.is_empty() && !outline.kept.is_empty() {
                let (columns, side) = (input.upsert.join(","), ["left", "right"][index]);
                return Err(Failure::Run(format!(
                    "--upsert {columns:?}: the {side} input lacks that column; check the name"
                )));
            }
            inputs.add(args, reader, stored, outline);
        }
        let require = |flag: &str, named: Option<String>, has: fn(&Outline) -> bool| match named {
            Some(name) if !inputs.sides.iter().any(|side| has(&side.outline)) => {
                Err(Failure::Run(format!("{flag} {name:?}: neither input has that column; check the name")))
            }
            _ => Ok(()),
        };
        require("--diff", args.input.diff.clone(), |outline| outline.has_diff)?;
        require("--epoch", args.input.epoch.clone(), |outline| outline.has_epoch)?;
        require("--upsert", (!args.input.upsert.is_empty()).then(|| args.input.upsert.join(",")), |o| {
            !o.identity.is_empty()
        })?;

        // A file must not trickle in at the pace of a pipe.
        let has_pipe = inputs.total_bytes().is_none();
        let first_time = inputs.last_epoch().map_or(0, |last| last + 1);
        inputs.next_live_time = (has_pipe && args.is_live() && args.input.epoch.is_none()).then_some(first_time);
        for side in &mut inputs.sides {
            side.is_table |= match args.input.epoch {
                Some(_) => !side.outline.has_epoch,
                None => has_pipe && side.reader.total_bytes().is_some(),
            };
        }
        Ok(inputs)
    }

    fn new(args: &RunArgs, times_matter: bool) -> Result<Self> {
        args.check_paths([])?;
        interrupt::listen().map_err(|error| Failure::io("cannot listen for signals", error))?;
        let position = args.input.resume.clone();
        // Processes must cut alike, and only some of them may have --stats.
        let times_are_timed = args.stats && !args.has_peers();
        Ok(Self {
            sides: Vec::new(),
            ready: VecDeque::new(),
            failure: None,
            next_live_time: None,
            cuts: times_matter || args.is_live() || args.checks_diffs() || times_are_timed || position.is_some(),
            upcoming: position.clone(),
            position,
            was_interrupted: false,
            is_idle: false,
            holds: None,
        })
    }

    /// Opens the next input.
    fn open(&self, args: &RunArgs, input: &ReadOptions, schema: Schema) -> Result<(Reader, StoredInput)> {
        rehearse(input, self.sides.len(), &schema)?;
        let upgrade = Arc::new(Upgrade::new(input, &schema)?);
        let reader = Reader::open(input, self.sides.len(), schema, args.is_live(), self.cuts)?;
        Ok((reader, StoredInput { upgrade, is_snapshot: input.known.is_snapshot() }))
    }

    fn add(&mut self, args: &RunArgs, reader: Reader, stored: StoredInput, outline: Outline) {
        let admission = Admission::new(args, &outline, reader.has_events());
        self.sides.push(Side {
            reader,
            outline,
            admission,
            is_table: stored.is_snapshot,
            stored,
            snapshot_epoch: None,
            blocks: Vec::new(),
            epoch: None,
            bookmark: None,
            has_ended: false,
            was_interrupted: false,
        });
    }

    pub fn admissions(&self) -> Vec<Admission> {
        self.sides.iter().map(|side| side.admission).collect()
    }

    pub fn stored(&self) -> Vec<StoredInput> {
        self.sides.iter().map(|side| side.stored.clone()).collect()
    }

    /// The columns that an input's schema kept.
    pub fn kept_columns(&self, side: usize) -> &[String] {
        &self.sides[side].outline.kept
    }

    /// The columns by which an input's rows replace each other.
    pub fn identity(&self, side: usize) -> &[String] {
        &self.sides[side].outline.identity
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
        self.sides.iter().all(|side| side.reader.ending().is_some_and(|ending| ending.is_blank))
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
                    Event::Outline(_) => {}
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
                Err(Failure::Run("one input's times are numbers and the other's are dates; write both alike".into()))
            }
        }
    }
}
