//! A job's readers, as one series of logical times.

mod feed;
mod holds;
mod preview;

use std::collections::VecDeque;
use std::time::Duration;

use recant_formats::input::{Bookmark, Event, Position, ReadOptions, Reader, Share, interrupt};
use recant_plan::{Error, Outline, Plan, Result, Source, TimeStyle};

pub use feed::Step;
use feed::{Feed, Supply};
pub use holds::Holds;
pub use preview::has_rows;

use crate::options::RunOptions;
use crate::stream::{Origin, Piece};

/// So many blocks keep every worker busy for a while, and bound what waits in memory.
pub const BLOCKS_PER_ROUND: usize = 64;

/// How long one silent pipe is listened to before the next gets its turn.
const POLL: Duration = Duration::from_millis(5);
/// How long a silent input may keep the driver from looking after anything else.
pub const LULL: Duration = Duration::from_millis(100);

pub struct Inputs {
    feeds: Vec<Feed>,
    /// One for each source.
    outlines: Vec<Outline>,
    ready: VecDeque<Step>,
    /// Comes after all that is ready.
    failure: Option<Error>,
    /// The number of the next logical time, where a live run has pipes and no epochs to merge them by.
    next_live_time: Option<i64>,
    /// Whether the division into logical times can be seen. If not, no ends of times come, and larger rounds save the
    /// workers waiting for each other.
    pub cuts: bool,
    /// Whether ends of times come only so that the state can be saved, and several may therefore count as one.
    pub may_merge: bool,
    /// As of the last logical time that was made ready, and as of the last that was handed out.
    upcoming: Option<Position>,
    position: Option<Position>,
    was_interrupted: bool,
    /// Whether the input has been silent for `--idle`, and no row has come since.
    is_idle: bool,
    /// The index of the first input that has a watermark, and what holds that back.
    pub timed_side: usize,
    pub holds: Option<Holds>,
    pub is_held: bool,
    pub has_timed_topic: bool,
}

impl Inputs {
    /// One for each source of the plan.
    pub fn open(plan: &Plan, options: &RunOptions) -> Result<Self> {
        let (sources, position) = (plan.sources(), options.inputs.first().and_then(|input| input.resume.clone()));
        let of_files = sources.iter().zip(&options.inputs).filter(|(it, _)| !options.origins.contains_key(&it.name));
        if of_files.filter(|(_, input)| input.reads_standard_input()).count() > 1 {
            return Err(Error::usage("only one of the inputs can be standard input"));
        }
        interrupt::listen().map_err(|error| Error::io("cannot listen for signals", error))?;
        // Processes must cut alike, and only some of them may be timed.
        let is_timed = options.is_timed && !options.has_peers();
        let sees_cuts =
            |source: &&Source| source.times_matter() || (source.rules.diff.is_some() && !source.rules.trust_diffs);
        // Without cuts, the rounds of a process's own blocks would end its logical times at other places in the shared ones.
        let shared = options.inputs.iter().filter(|input| input.share == Share::Blocks).count();
        let are_seen = sources.iter().any(sees_cuts)
            || (1..sources.len()).contains(&shared)
            || options.is_live()
            || is_timed
            || !options.origins.is_empty();
        let mut inputs = Self {
            feeds: Vec::new(),
            outlines: Vec::new(),
            ready: VecDeque::new(),
            failure: None,
            next_live_time: None,
            cuts: are_seen || position.is_some(),
            may_merge: false,
            upcoming: position.clone(),
            position,
            was_interrupted: false,
            is_idle: false,
            timed_side: sources.iter().position(|source| source.timing.lateness.is_some()).unwrap_or(0),
            holds: None,
            is_held: false,
            has_timed_topic: false,
        };
        for (index, (source, input)) in sources.iter().zip(&options.inputs).enumerate() {
            match options.origins.get(&source.name) {
                Some(origin) => inputs.add_stream(&sources, index, origin, options)?,
                None => inputs.add(source, input, options)?,
            }
        }
        inputs.may_merge = inputs.cuts && !are_seen && options.rejects.is_none() && inputs.total_bytes().is_some();
        inputs.check_shared_rules(&sources)?;
        if inputs.feeds.len() > 1 {
            inputs.find_tables(
                sources.iter().any(|source| source.rules.epoch.is_some()),
                options.is_live() || !options.origins.is_empty(),
            );
        }
        Ok(inputs)
    }

    fn add(&mut self, source: &Source, input: &ReadOptions, options: &RunOptions) -> Result<()> {
        let (clock, index) = (source.clock()?, self.outlines.len());
        let idle = options.idle.as_ref().map(|text| clock.wait("--idle", text)).transpose()?;
        let idle = idle.or(source.timing.default_idle(&clock).filter(|_| options.has_peers()));
        let input = ReadOptions { idle, saves_rejects: options.rejects.is_some(), ..input.clone() };
        if index == self.timed_side {
            self.holds = Holds::new(source, &input, options);
            self.is_held = self.holds.is_some();
        }
        preview::rehearse(&input, index, source)?;
        let mut reader = Reader::open(&input, index, source, options.is_live(), self.cuts)?;
        self.outlines.push(reader.outline()?.clone());
        self.feeds.push(Feed::of_files(index, reader, input.known.is_snapshot));
        Ok(())
    }

    fn add_stream(&mut self, sources: &[&Source], index: usize, origin: &Origin, options: &RunOptions) -> Result<()> {
        let Source { rules, timing, .. } = sources[index];
        let is_timed_topic = matches!(origin, Origin::Topic(_)) && timing.lateness.is_some();
        if is_timed_topic && index != self.timed_side {
            return Err(Error::usage("only the first table that has a lateness can be a topic"));
        }
        self.is_held |= is_timed_topic;
        self.has_timed_topic |= is_timed_topic;
        self.outlines.push(Outline {
            has_diff: rules.diff.is_some(),
            identity: rules.upsert.clone(),
            ..Outline::default()
        });
        if !self.feeds.iter().any(|feed| feed.sources.contains(&index)) {
            self.feeds.push(Feed::of_stream(index, sources, options)?);
        }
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
        for feed in &mut self.feeds {
            let has_epoch = self.outlines[feed.sources[0]].has_epoch;
            feed.is_table |= if has_epochs { !has_epoch } else { has_pipe && feed.total_bytes().is_some() };
        }
    }

    pub fn outlines(&self) -> impl Iterator<Item = &Outline> {
        self.outlines.iter()
    }

    fn feed(&self, source: usize) -> Option<&Feed> {
        self.feeds.iter().find(|feed| feed.sources.contains(&source))
    }

    pub fn is_table(&self, source: usize) -> bool {
        self.feed(source).is_some_and(|feed| feed.is_table)
    }

    /// The size of a source's files as stored, unless it has no known end.
    pub fn bytes_of(&self, source: usize) -> Option<u64> {
        self.feed(source)?.total_bytes()
    }

    /// Tells the streams that the store has all that came before this `position`.
    pub fn confirm(&self, position: &Position) {
        for feed in &self.feeds {
            if let Supply::Stream(stream) = &feed.supply {
                stream.confirm(position.bookmark(feed.sources[0]));
            }
        }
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
        let bookmark = |source| match self.feed(source)?.reader() {
            Some(reader) => reader.ending()?.bookmark.clone(),
            None => Some(self.position.as_ref()?.bookmark(source)),
        };
        (0..self.outlines.len()).map(bookmark).collect()
    }

    /// Whether all the inputs have ended with nothing in them, not even a header.
    pub fn is_blank(&self) -> bool {
        let is_blank = |feed: &Feed| feed.reader().and_then(Reader::ending).is_some_and(|it| it.is_blank);
        !self.feeds.is_empty() && self.feeds.iter().all(is_blank)
    }

    /// With its source, each column that no row in a share of the files has had, and the error for that.
    pub fn lacking(&self) -> Vec<((usize, String), Option<String>)> {
        let endings = self.feeds.iter().filter_map(|feed| Some((feed.sources[0], feed.reader()?.ending()?)));
        let all =
            endings.flat_map(|(source, ending)| ending.lacking.iter().map(move |lacking| (source, lacking.clone())));
        all.map(|(source, (column, error))| ((source, column), error)).collect()
    }

    pub fn is_idle(&self) -> bool {
        self.is_idle
    }

    /// A single input that is silent for `patience` gives a lull.
    pub fn next(&mut self, patience: Duration) -> Result<Option<Step>> {
        if self.ready.is_empty() && !self.was_interrupted {
            if self.cuts && self.feeds.len() > 1 {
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
        for index in 0..self.feeds.len() {
            while self.ready.is_empty() && !self.was_interrupted {
                match self.feeds[index].next_within(patience).transpose()? {
                    None => self.ready.push_back(Step::Lull),
                    Some(Piece::End) => break,
                    Some(Piece::Holds(holds)) => self.ready.push_back(Step::Holds(holds)),
                    Some(Piece::Event(source, Event::Block(block))) => {
                        self.is_idle = false;
                        self.ready.push_back(Step::Block(source, block));
                    }
                    Some(Piece::Event(_, Event::Idle)) => self.is_idle = true,
                    Some(Piece::Event(_, Event::EndOfTime { epoch, bookmark })) => {
                        self.move_bookmark(index, bookmark);
                        self.end_time(epoch);
                    }
                    Some(Piece::Event(_, Event::Interrupted)) => self.was_interrupted = true,
                    Some(Piece::Event(_, Event::Note(note))) => self.ready.push_back(Step::Note(note)),
                }
            }
        }
        Ok(())
    }

    fn move_bookmark(&mut self, feed: usize, bookmark: Option<Bookmark>) {
        if let Some((position, bookmark)) = self.upcoming.as_mut().zip(bookmark) {
            position.inputs.resize(self.outlines.len(), Bookmark::default());
            self.feeds[feed].sources.iter().for_each(|&source| position.inputs[source] = bookmark.clone());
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
            for feed in &mut self.feeds {
                let is_awaited = !is_live || feed.is_table;
                let outcome = feed.read_ahead(if is_awaited { LULL } else { POLL }, &mut self.ready);
                self.failure = self.failure.take().or(outcome.err());
                if is_awaited && feed.is_reading() {
                    return self.ready.push_back(Step::Lull);
                }
            }
        }
        let least = self.feeds.iter().filter_map(|feed| feed.epoch).min();
        if least.is_none() && self.failure.is_none() && self.feeds.iter().any(Feed::is_reading) {
            return self.ready.push_back(Step::Lull);
        }
        // What is left of an interrupted input may belong before anything that the others have read ahead.
        let holds_back = |feed: &Feed| feed.was_interrupted && (!is_live || feed.is_table || least.is_none());
        if self.failure.is_none() && self.feeds.iter().any(holds_back) {
            self.was_interrupted = true;
            return;
        }
        let (before, mut has_moved) = (self.ready.len(), false);
        for index in 0..self.feeds.len() {
            let feed = &mut self.feeds[index];
            // After a failure, everything that was read goes, so that an earlier bad row is the one reported.
            if feed.epoch.take_if(|own| is_live || Some(*own) == least).is_some()
                || feed.is_table
                || self.failure.is_some()
            {
                self.ready.extend(feed.steps.drain(..));
                let bookmark = feed.bookmark.take();
                has_moved |= feed.reader().is_none() && bookmark.is_some();
                self.move_bookmark(index, bookmark);
            }
        }
        let of_snapshots = self.feeds.iter_mut().filter_map(|feed| feed.snapshot_epoch.take()).max();
        if (self.ready.len() > before || has_moved || of_snapshots.is_some()) && self.failure.is_none() {
            self.end_time(self.next_live_time.or(least).or(of_snapshots).or(self.last_epoch()).unwrap_or(0));
            self.next_live_time = self.next_live_time.map(|time| time + 1);
        }
    }

    /// The size of the files as stored, unless one is a pipe.
    pub fn total_bytes(&self) -> Option<u64> {
        self.feeds.iter().map(Feed::total_bytes).sum()
    }

    pub fn bytes_read(&self) -> u64 {
        self.feeds.iter().filter_map(Feed::reader).map(Reader::bytes_read).sum()
    }

    /// How the times so far were written. Inputs must agree, or their times could not be ordered together.
    pub fn time_style(&self) -> Result<Option<TimeStyle>> {
        let mut styles = self.feeds.iter().filter_map(|feed| feed.reader()?.time_style());
        let first = styles.next();
        match styles.all(|style| Some(style) == first) {
            true => Ok(first),
            false => {
                Err(Error::Run("one input's times are numbers and the other's are dates; write both alike".into()))
            }
        }
    }
}
