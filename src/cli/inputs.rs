//! A job's readers, as one series of logical times.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use super::args::RunArgs;
use super::intake::Admission;
use crate::failure::{Failure, Result};
use crate::input::{Block, Event, InputArgs, Outline, Reader, Schema, TimeStyle};
use crate::list;

pub enum Step {
    /// With the index of its input.
    Block(usize, Arc<Block>),
    EndOfTime(i64),
    Note(String),
}

pub struct Inputs {
    sides: Vec<Side>,
    ready: VecDeque<Step>,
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
    /// Its next logical time, which has been read to its end.
    held: Option<(Option<i64>, Vec<Arc<Block>>)>,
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
        Ok(Self { sides: Vec::new(), ready: VecDeque::new(), cuts })
    }

    fn add(&mut self, args: &RunArgs, reader: Reader, outline: Outline) {
        let admission = match outline {
            Outline { has_identity: true, .. } => Admission::Upsert(list::items(&args.input.upsert).count()),
            Outline { has_diff: true, .. } if args.checks_diffs() => Admission::Checked,
            _ => Admission::Trusted,
        };
        self.sides.push(Side { reader, outline, admission, is_table: false, held: None });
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
            self.merge_next_time()?;
            return Ok(self.ready.pop_front());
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

    /// Reads one logical time ahead on each input, and releases those with the least epoch together.
    fn merge_next_time(&mut self) -> Result<()> {
        for side in self.sides.iter_mut().filter(|side| side.held.is_none()) {
            let (mut ended, mut blocks) = (None, Vec::new());
            while ended.is_none()
                && let Some(event) = side.reader.next()?
            {
                match event {
                    Event::Block(block) => blocks.push(block),
                    Event::EndOfTime { epoch } if !side.is_table => ended = Some(epoch),
                    Event::Note(note) => self.ready.push_back(Step::Note(note)),
                    Event::EndOfTime { .. } | Event::Outline(_) => {}
                }
            }
            side.held = (!blocks.is_empty()).then_some((ended, blocks));
        }
        if self.sides.iter().any(|side| side.held.is_some()) {
            let epoch = self.sides.iter().filter_map(|side| side.held.as_ref()?.0).min().unwrap_or(0);
            for (index, side) in self.sides.iter_mut().enumerate() {
                let due = side.held.take_if(|held| held.0.is_none_or(|own| own == epoch));
                self.ready.extend(due.into_iter().flat_map(|held| held.1).map(|block| Step::Block(index, block)));
            }
            self.ready.push_back(Step::EndOfTime(epoch));
        }
        Ok(())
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
