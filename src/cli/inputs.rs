//! A job's readers, as one series of logical times.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::args::RunArgs;
use super::intake::Admission;
use crate::failure::{Failure, Result};
use crate::input::{Block, Event, InputArgs, Outline, Reader, Schema, TimeStyle};
use crate::list;

/// How long one silent pipe is listened to before the next gets its turn.
const POLL: Duration = Duration::from_millis(5);

pub enum Step {
    /// With the index of its input.
    Block(usize, Arc<Block>),
    EndOfTime(i64),
    Note(String),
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
}

struct Side {
    reader: Reader,
    outline: Outline,
    admission: Admission,
    /// Whether all of it belongs to the first logical time.
    is_table: bool,
    /// Its next logical time so far, and that time's epoch once it has been read to its end.
    blocks: Vec<Arc<Block>>,
    epoch: Option<i64>,
    has_ended: bool,
}

impl Side {
    fn is_reading(&self) -> bool {
        self.epoch.is_none() && !self.has_ended
    }

    /// Reads to the end of a logical time, or until the input has been silent for `patience`.
    fn read_ahead(&mut self, patience: Option<Duration>, notes: &mut VecDeque<Step>) -> Result<()> {
        while self.is_reading()
            && let Some(event) = self.reader.next_within(patience.unwrap_or(Duration::MAX))
        {
            match event.inspect_err(|_| self.has_ended = true)? {
                Some(Event::Block(block)) => self.blocks.push(block),
                Some(Event::EndOfTime { epoch }) if !self.is_table => self.epoch = Some(epoch),
                Some(Event::Note(note)) => notes.push_back(Step::Note(note)),
                Some(Event::EndOfTime { .. } | Event::Outline(_)) => {}
                None => self.has_ended = true,
            }
        }
        Ok(())
    }
}

impl Inputs {
    /// The files of the command line. `times_matter` says that the job itself depends on where logical times end.
    pub fn single(args: &RunArgs, schema: Schema, times_matter: bool) -> Result<Self> {
        let (has_diff, has_identity) = (args.input.diff.is_some(), !args.input.upsert.is_empty());
        let mut inputs = Self::new(args, times_matter)?;
        let reader = Reader::open(&args.input, schema, args.is_live(), inputs.cuts)?;
        inputs.add(args, reader, Outline { has_diff, has_identity, ..Outline::default() });
        Ok(inputs)
    }

    /// Several inputs. `--diff`, `--epoch` and `--upsert` apply to each that has the columns, and one must.
    pub fn several(args: &RunArgs, sides: Vec<(Vec<&Path>, Schema)>) -> Result<Self> {
        let mut inputs = Self::new(args, false)?;
        if sides.iter().filter(|(files, _)| files.is_empty() || files.contains(&Path::new("-"))).count() > 1 {
            return Err(Failure::Usage("only one of the inputs can be standard input".into()));
        }
        for (files, schema) in sides {
            let input = InputArgs { files: files.into_iter().map(Path::to_owned).collect(), ..args.input.clone() };
            let mut reader =
                Reader::open(&input, Schema { shares_flags: true, ..schema }, args.is_live(), inputs.cuts)?;
            let outline = loop {
                match reader.next()? {
                    Some(Event::Outline(outline)) => break outline,
                    Some(Event::Note(note)) => inputs.ready.push_back(Step::Note(note)),
                    _ => return Err(Failure::Run("reading stopped before the header".into())),
                }
            };
            inputs.add(args, reader, outline);
        }
        let require = |flag: &str, named: Option<String>, has: fn(&Outline) -> bool| match named {
            Some(name) if !inputs.sides.iter().any(|side| has(&side.outline)) => {
                Err(Failure::Run(format!("{flag} {name:?}: neither input has that column; check the name")))
            }
            _ => Ok(()),
        };
        require("--diff", args.input.diff.clone(), |outline| outline.has_diff)?;
        require("--epoch", args.input.epoch.clone(), |outline| outline.has_epoch)?;
        require("--upsert", (!args.input.upsert.is_empty()).then(|| args.input.upsert.join(",")), |o| o.has_identity)?;

        // A file must not trickle in at the pace of a pipe.
        let has_pipe = inputs.total_bytes().is_none();
        inputs.next_live_time = (has_pipe && args.is_live() && args.input.epoch.is_none()).then_some(0);
        for side in &mut inputs.sides {
            side.is_table = match args.input.epoch {
                Some(_) => !side.outline.has_epoch,
                None => has_pipe && side.reader.total_bytes().is_some(),
            };
        }
        Ok(inputs)
    }

    fn new(args: &RunArgs, times_matter: bool) -> Result<Self> {
        args.check_paths([])?;
        let cuts = times_matter || args.is_live() || args.checks_diffs() || args.stats;
        Ok(Self { sides: Vec::new(), ready: VecDeque::new(), failure: None, next_live_time: None, cuts })
    }

    fn add(&mut self, args: &RunArgs, reader: Reader, outline: Outline) {
        let admission = match outline {
            Outline { has_identity: true, .. } => Admission::Upsert(list::items(&args.input.upsert).count()),
            Outline { has_diff: true, .. } if args.checks_diffs() => Admission::Checked,
            _ => Admission::Trusted,
        };
        self.sides.push(Side {
            reader,
            outline,
            admission,
            is_table: false,
            blocks: Vec::new(),
            epoch: None,
            has_ended: false,
        });
    }

    pub fn admissions(&self) -> Vec<Admission> {
        self.sides.iter().map(|side| side.admission).collect()
    }

    /// The columns that an input's schema kept.
    pub fn kept_columns(&self, side: usize) -> &[String] {
        &self.sides[side].outline.kept
    }

    pub fn next(&mut self) -> Result<Option<Step>> {
        if self.ready.is_empty() && self.cuts && self.sides.len() > 1 {
            self.merge_next_time();
            return self
                .ready
                .pop_front()
                .map_or_else(|| self.failure.take().map_or(Ok(None), Err), |step| Ok(Some(step)));
        }
        for (index, side) in self.sides.iter_mut().enumerate() {
            while self.ready.is_empty()
                && let Some(event) = side.reader.next()?
            {
                self.ready.extend(match event {
                    Event::Block(block) => Some(Step::Block(index, block)),
                    Event::EndOfTime { epoch } => Some(Step::EndOfTime(epoch)),
                    Event::Note(note) => Some(Step::Note(note)),
                    Event::Outline(_) => None,
                });
            }
        }
        Ok(self.ready.pop_front())
    }

    /// Reads one logical time ahead on each input, and releases those with the least epoch together. Pipes that have no
    /// epochs do not wait for each other: whichever has a logical time ready goes.
    fn merge_next_time(&mut self) {
        let patience = self.next_live_time.map(|_| POLL);
        while self.failure.is_none() && self.sides.iter().any(Side::is_reading) {
            for side in &mut self.sides {
                let outcome = side.read_ahead(patience.filter(|_| !side.is_table), &mut self.ready);
                self.failure = self.failure.take().or(outcome.err());
            }
            if patience.is_some() && self.sides.iter().any(|side| side.epoch.is_some()) {
                break;
            }
        }
        let least = self.sides.iter().filter_map(|side| side.epoch).min();
        let before = self.ready.len();
        for (index, side) in self.sides.iter_mut().enumerate() {
            // After a failure, everything that was read goes, so that an earlier bad row is the one reported.
            if side.epoch.take_if(|own| patience.is_some() || Some(*own) == least).is_some()
                || side.is_table
                || self.failure.is_some()
            {
                self.ready.extend(side.blocks.drain(..).map(|block| Step::Block(index, block)));
            }
        }
        if self.ready.len() > before && self.failure.is_none() {
            self.ready.push_back(Step::EndOfTime(self.next_live_time.or(least).unwrap_or(0)));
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
    pub fn time_style(&self) -> Result<TimeStyle> {
        let mut styles = self.sides.iter().filter_map(|side| side.reader.time_style());
        let first = styles.next().unwrap_or_default();
        match styles.all(|style| style == first) {
            true => Ok(first),
            false => {
                Err(Failure::Run("one input's times are numbers and the other's are dates; write both alike".into()))
            }
        }
    }
}
