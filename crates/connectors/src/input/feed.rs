//! What one or more sources read: files, a topic, or the tables of one database.

use std::sync::Arc;
use std::time::Duration;

use recant_formats::input::{Block, Bookmark, Event, Reader};
use recant_plan::{Error, Result, Source};

use crate::options::RunOptions;
use crate::stream::{Holds, Origin, Piece, Stream};

pub enum Step {
    /// With the index of its source.
    Block(usize, Arc<Block>),
    Holds(Holds),
    EndOfTime(i64),
    Note(String),
    /// Nothing has come for a moment.
    Lull,
}

pub enum Supply {
    Files(Box<Reader>),
    Stream(Stream),
}

pub struct Feed {
    /// By their indexes.
    pub sources: Vec<usize>,
    pub supply: Supply,
    pub is_snapshot: bool,
    /// Whether all of it belongs to the first logical time.
    pub is_table: bool,
    /// The epoch of a snapshot that has been read and not yet released. Even an empty one ends a logical time.
    pub snapshot_epoch: Option<i64>,
    /// Its next logical time so far, and that time's epoch once it has been read to its end.
    pub steps: Vec<Step>,
    pub epoch: Option<i64>,
    /// Where it stands after those steps.
    pub bookmark: Option<Bookmark>,
    has_ended: bool,
    pub was_interrupted: bool,
}

impl Feed {
    pub fn of_files(source: usize, reader: Reader, is_snapshot: bool) -> Self {
        Self { is_snapshot, is_table: is_snapshot, ..Self::new(vec![source], Supply::Files(reader.into())) }
    }

    /// For the source with this index, and for all that are in the same database.
    pub fn of_stream(index: usize, all: &[&Source], options: &RunOptions) -> Result<Self> {
        let origin = |index: usize| options.origins.get(&all[index].name);
        let is_with = |&other: &usize| match (origin(index), origin(other)) {
            (Some(Origin::Postgres(own)), Some(Origin::Postgres(theirs))) => own.url == theirs.url,
            _ => other == index,
        };
        let (sources, input) = (Vec::from_iter((0..all.len()).filter(is_with)), &options.inputs[index]);
        if let Some(&other) = sources.iter().find(|&&other| origin(other) != origin(index)) {
            return Err(Error::Usage(format!(
                "{} and {} have one URL, and so one connection; give them the same password_file and publication",
                all[index].name, all[other].name
            )));
        }
        let bookmark_of = |source| input.resume.as_ref().map(|position| position.bookmark(source)).unwrap_or_default();
        let bookmark = bookmark_of(index);
        if let Some(&other) = sources.iter().find(|&&other| bookmark_of(other) != bookmark) {
            return Err(Error::Run(format!(
                "the state has not followed {} and {} together, so it cannot have both as of one moment; start a new state",
                all[index].name, all[other].name
            )));
        }
        #[allow(unused_variables, reason = "a build may have no connector")]
        let (own, position) = (Vec::from_iter(sources.iter().map(|&at| (at, all[at].clone()))), input.resume.as_ref());
        let stream: Result<Stream> = match origin(index) {
            // A database has one log, which cannot be divided.
            Some(Origin::Postgres(_)) if options.peers.process > 0 => {
                let follows = input.follows;
                Stream::spawn(position, bookmark, move |outlet| outlet.leave_to_others(follows))
            }
            #[cfg(feature = "postgres")]
            Some(Origin::Postgres(table)) => {
                let replica = crate::postgres::Replica::new(table, own, input.follows, options.state.as_deref())?;
                Stream::spawn(position, bookmark, move |outlet| replica.run(outlet))
            }
            #[cfg(feature = "kafka")]
            Some(Origin::Topic(topic)) => {
                let brokers = crate::kafka::Brokers::required(&options.kafka)?;
                let source = crate::kafka::Source::new(brokers, topic, own[0].clone(), input.follows, options)?;
                Stream::spawn(position, bookmark, move |outlet| source.run(outlet))
            }
            _ => Err(Error::usage("this build has no Kafka; build it with --features kafka")),
        };
        Ok(Self::new(sources, Supply::Stream(stream?)))
    }

    fn new(sources: Vec<usize>, supply: Supply) -> Self {
        let (snapshot_epoch, steps, epoch, bookmark) = Default::default();
        let [is_snapshot, is_table, has_ended, was_interrupted] = [false; 4];
        Self {
            sources,
            supply,
            is_snapshot,
            is_table,
            snapshot_epoch,
            steps,
            epoch,
            bookmark,
            has_ended,
            was_interrupted,
        }
    }

    pub fn reader(&self) -> Option<&Reader> {
        if let Supply::Files(reader) = &self.supply { Some(reader) } else { None }
    }

    pub fn is_reading(&self) -> bool {
        self.epoch.is_none() && !self.has_ended
    }

    /// `None` if that would take longer than `patience`.
    pub fn next_within(&mut self, patience: Duration) -> Option<Result<Piece>> {
        let piece = match &mut self.supply {
            _ if self.has_ended => Ok(Piece::End),
            Supply::Files(reader) => {
                reader.next_within(patience)?.map(|it| it.map_or(Piece::End, |it| Piece::Event(self.sources[0], it)))
            }
            Supply::Stream(stream) => stream.next_within(patience)?,
        };
        self.has_ended = matches!(piece, Ok(Piece::End) | Err(_));
        Some(piece)
    }

    /// Reads to the end of a logical time, or until the input has been silent for `patience`.
    pub fn read_ahead(&mut self, patience: Duration, notes: &mut impl Extend<Step>) -> Result<()> {
        while self.is_reading()
            && let Some(piece) = self.next_within(patience)
        {
            match piece? {
                Piece::Event(source, Event::Block(block)) => self.steps.push(Step::Block(source, block)),
                Piece::Holds(holds) => self.steps.push(Step::Holds(holds)),
                Piece::Event(_, Event::EndOfTime { epoch, bookmark }) => {
                    (self.epoch, self.bookmark) = ((!self.is_table).then_some(epoch), bookmark);
                    self.snapshot_epoch = self.is_snapshot.then_some(epoch);
                }
                Piece::Event(_, Event::Interrupted) => self.was_interrupted = true,
                Piece::Event(_, Event::Note(note)) => notes.extend([Step::Note(note)]),
                Piece::Event(_, Event::Idle) | Piece::End => {}
            }
        }
        Ok(())
    }

    /// The size of its files as stored, unless it has no known end.
    pub fn total_bytes(&self) -> Option<u64> {
        self.reader()?.total_bytes()
    }
}
