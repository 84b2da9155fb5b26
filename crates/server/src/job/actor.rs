//! A job's thread. The adds that have come during one commit share the next, and so one sync of the disk.

use std::collections::VecDeque;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use prost::Message;
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tonic::Status;

use super::add::{MOST_MESSAGE_BYTES, table_of};
use super::engine::{Engine, Outcome};
use super::producers::{Producers, Receipt};
use super::progress::Progress;
use super::view::{View, index_of};
use super::work::MOST_BYTES;
use super::{Add, Definition, Entry, Job, KeyedRow, Phase, Sender, Settings};
use crate::api::{AddChangesResponse, Feed, RejectionKind};
use recant_connectors::zone;
use recant_engine::{Cause, Place, Rejected, fits};
use recant_plan::{Error, Result};

const RESTART: Duration = Duration::from_secs(2);
/// Adds that may free memory need not do so. They are taken until a job has grown by this factor past its limit.
const FREEING_ROOM: usize = 2;

/// So that an answer fits in a message.
const MOST_LISTED: usize = 100_000;
/// It leaves room in a message for the rows before it.
const WIDEST_ROW: usize = MOST_MESSAGE_BYTES / 8 * 7;
const TOO_WIDE: &str = "a result row would pass 3.5 MiB, which no client takes by default";

pub enum Request {
    Add(Box<Waiting>),
    Finish(oneshot::Sender<u64>),
    Stop,
}

pub struct Waiting {
    pub add: Add,
    pub reply: oneshot::Sender<Result<AddChangesResponse, Status>>,
    pub _place: OwnedSemaphorePermit,
}

/// Serves the job until it is stopped. After a failure its memory may be ahead of its store, so it starts again from that.
pub fn keep(job: &Job, requests: &Receiver<Request>) {
    loop {
        let (began, mut queue) = (Instant::now(), VecDeque::new());
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            while Actor::open(job)?.serve(requests, &mut queue)? == Next::Reopen {}
            Ok(())
        }));
        let Err(failure) = outcome.unwrap_or_else(|_| Err(Error::Run("its thread panicked".into()))) else { break };
        job.problem.set(Some(failure.to_string()));
        job.phase.send_replace(Phase::Failed);
        // A long replay that fails must not keep a core busy.
        let pause = RESTART.max(began.elapsed().min(30 * RESTART));
        if queue.into_iter().any(|request| matches!(request, Request::Stop)) || is_stopped_within(requests, pause) {
            break;
        }
    }
    job.phase.send_replace(Phase::Stopped);
}

/// Drops every other request meanwhile.
fn is_stopped_within(requests: &Receiver<Request>, pause: Duration) -> bool {
    let deadline = Instant::now() + pause;
    while let Some(left) = deadline.checked_duration_since(Instant::now()) {
        if let Ok(Request::Stop) | Err(RecvTimeoutError::Disconnected) = requests.recv_timeout(left) {
            return true;
        }
    }
    false
}

#[derive(PartialEq, Eq)]
enum Next {
    /// The dataflow has taken an add that was then refused. Only a replay of the store undoes all that it did.
    Reopen,
    Stop,
}

struct Actor<'j> {
    job: &'j Job,
    definition: &'j Definition,
    engine: Engine,
    producers: Producers,
    /// It runs ahead of the view's during a commit.
    progress: Progress,
    /// The bytes that it held when it was found past its limit, while it still is.
    past_limit: Option<usize>,
}

impl<'j> Actor<'j> {
    fn open(job: &'j Job) -> Result<Self> {
        let definition = job.definition.as_ref().map_err(|why| Error::Run(why.clone()))?;
        let (engine, mut view, producers) = Engine::open(&job.folder, definition, job.settings.workers)?;
        let mut progress = view.progress.clone();
        zone::keep_rules(&mut progress.origins.zone_rules, definition.plan.clock().zone(), progress.rows > 0)?;
        for (source, reader) in definition.plan.sources().into_iter().zip(&definition.readers) {
            *reader.tables() = progress.origins.tables.get(&source.name).cloned().unwrap_or_default();
        }
        for cursor in &job.cursors {
            cursor.delivered.fetch_max(progress.delivered.get(&cursor.sink).copied().unwrap_or(progress.time), Relaxed);
        }
        let mut actor = Self { job, definition, engine, producers, progress, past_limit: None };
        if actor.progress.owes_result() {
            actor.restate(&mut view)?;
        }
        actor.publish(|old| {
            (view.commits, view.commit_time) = (old.commits, old.commit_time);
            mem::swap(old, &mut view);
        });
        job.problem.set(None);
        Ok(actor)
    }

    /// Begins the feed of changes again, with the whole result in a logical time of its own.
    fn restate(&mut self, view: &mut View) -> Result<()> {
        let before = self.progress.time;
        let followers = self.job.cursors.iter().filter(|cursor| cursor.feed != Feed::Closed);
        followers.for_each(|cursor| cursor.delivered.store(before, Relaxed));
        (self.progress.time, self.progress.dropped[index_of(Feed::Changes)]) = (before + 1, before);

        view.trim(self.definition.retention);
        let rows = [view.table.rows().cloned().collect(), Vec::new()];
        let entries = rows.map(|rows| Arc::new(Entry { time: before + 1, watermark: view.watermark(), rows }));
        self.engine.note_entries(&entries);
        self.save()?;
        view.extend_feeds(entries, self.progress.clone());
        Ok(())
    }

    fn serve(mut self, requests: &Receiver<Request>, queue: &mut VecDeque<Request>) -> Result<Next> {
        loop {
            queue.extend(requests.try_iter());
            match queue.pop_front().unwrap_or_else(|| requests.recv().unwrap_or(Request::Stop)) {
                Request::Add(first) => {
                    let (began, mut round) = (Instant::now(), self.gather(*first, queue));
                    if round.is_empty() {
                        continue;
                    }
                    let outcome = self.compute(&mut round)?;
                    let is_in_doubt = round.len() > 1 && round[0].add.is_alone;
                    if is_in_doubt || self.refuse_one(&mut round) {
                        while let Some(mut waiting) = round.pop() {
                            waiting.add.forget_findings();
                            queue.push_front(Request::Add(Box::new(waiting)));
                        }
                        return Ok(Next::Reopen);
                    }
                    self.commit(round, outcome, began)?;
                }
                Request::Finish(reply) => {
                    if !self.engine.is_finished() {
                        let (began, outcome) = (Instant::now(), self.engine.compute(true)?);
                        self.commit(Vec::new(), outcome, began)?;
                    }
                    let _ = reply.send(self.progress.time);
                }
                Request::Stop => {
                    // Without this, the sinks would only repeat a little more after the next start.
                    let _ = self.save();
                    return Ok(Next::Stop);
                }
            }
        }
    }

    /// The adds for the next logical time. Those that must not be applied are answered at once.
    fn gather(&mut self, first: Waiting, queue: &mut VecDeque<Request>) -> Vec<Waiting> {
        let (mut round, mut next) = (Vec::<Waiting>::new(), Some(first));
        while let Some(waiting) = next {
            match self.admit(&waiting.add).transpose() {
                Some(answer) => drop(waiting.reply.send(answer)),
                None => round.push(waiting),
            }
            let room = self.definition.most_rows.saturating_sub(round.iter().map(|waiting| waiting.add.len()).sum());
            let work = round.iter().map(|waiting| waiting.add.work.bytes).fold(0, u64::saturating_add);
            let has_room = |add: &Add| add.len() <= room && add.work.bytes <= MOST_BYTES.saturating_sub(work);
            // A producer's add cannot be judged until the one before it has its receipt.
            let are_apart = |a: &Add, b: &Add| a.is_alone || b.is_alone || a.sender.is(&b.sender);
            let can_join =
                |add: &Add| round.is_empty() || has_room(add) && !round.iter().any(|other| are_apart(&other.add, add));
            let joining = queue.pop_front_if(|request| matches!(request, Request::Add(next) if can_join(&next.add)));
            next = if let Some(Request::Add(waiting)) = joining { Some(*waiting) } else { None };
        }
        round
    }

    /// `None` admits the add. Anything else is its answer.
    fn admit(&mut self, add: &Add) -> Result<Option<AddChangesResponse>, Status> {
        match &add.sender {
            Sender::Producer { name, sequence, fingerprint } => {
                if let Some(answer) = self.producers.recall(name, *sequence, fingerprint)? {
                    return Ok(Some(answer));
                }
            }
            Sender::Topic(delivery) if delivery.from != self.progress.offsets => {
                return Err(Status::aborted("the stored offsets have moved; reading again from those"));
            }
            _ => {}
        }
        if self.engine.is_finished() {
            return Err(Status::failed_precondition("this job is finished, and takes no more rows"));
        }
        add.refusal(self.definition).map_or(Ok(()), Err)?;
        add.check_work()?;
        self.check_memory(add)?;
        let weights = [0, 1].map(|sign| self.progress.weights[sign] + add.weights[sign]);
        if !fits(weights) {
            return Err(Status::invalid_argument("the job's diffs would add up past 2^63; use smaller ones"));
        }
        add.admit_tables(self.definition)?;
        self.progress.weights = weights;
        if let Sender::Topic(delivery) = &add.sender {
            self.progress.offsets.clone_from(&delivery.to);
            self.progress.origins.last_messages.clone_from(&delivery.last_messages);
        }
        Ok(None)
    }

    fn check_memory(&mut self, add: &Add) -> Result<(), Status> {
        let (job, most_bytes) = (self.job, self.job.settings.most_bytes);
        if job.view.blocking_read().bytes() <= most_bytes {
            self.past_limit = None;
            return Ok(());
        }
        // A sink may have caught up since the last commit. The store keeps more than the view until the next save.
        self.follow_sinks();
        let mut view = job.view.blocking_write();
        view.progress.dropped = self.progress.dropped;
        view.trim(None);
        match view.excess(most_bytes) {
            None => Ok(()),
            Some(_)
                if self.can_free(add)
                    && view.bytes() <= FREEING_ROOM * *self.past_limit.get_or_insert(view.bytes()) =>
            {
                Ok(())
            }
            Some(why) => Err(Status::resource_exhausted(why)),
        }
    }

    /// Whether it only retracts, or is one row that moves the watermark.
    fn can_free(&self, add: &Add) -> bool {
        let lateness = self.definition.plan.sources().first().and_then(|source| source.timing.lateness.as_ref());
        let level = add.work.latest.zip(lateness).map(|(time, lateness)| time.saturating_sub(lateness.allowed()));
        add.weights[0] == 0 || (add.len() == 1 && level > self.progress.watermark)
    }

    fn compute(&mut self, round: &mut [Waiting]) -> Result<Outcome> {
        round.iter().try_for_each(|waiting| self.engine.offer(&waiting.add))?;
        let (mut outcome, excess) = match self.engine.compute(false) {
            Ok(outcome) => {
                let is_too_wide =
                    |(it, diff): &(Arc<KeyedRow>, isize)| *diff > 0 && it.row.as_ref().as_bytes().len() > WIDEST_ROW;
                let excess = outcome.rows[0].iter().any(is_too_wide).then(|| TOO_WIDE.to_owned());
                (outcome, excess)
            }
            Err(failure) => (Outcome::default(), Some(self.engine.limit_passed().ok_or(failure)?)),
        };
        self.progress.weights = self.engine.weights();
        if excess.is_some() {
            let own = excess.filter(|_| round.len() == 1);
            round.iter_mut().for_each(|it| (it.add.is_alone, it.add.excess) = (true, own.clone()));
        }
        let owners =
            round.iter().enumerate().flat_map(|(index, waiting)| waiting.add.blocks.iter().map(move |_| index));
        let owners: Vec<_> = owners.collect();
        for Rejected { place, cause, .. } in mem::take(&mut outcome.rejected) {
            match (place, cause) {
                (Some(Place { block, index, record }), cause) => {
                    round[if round.len() == 1 { 0 } else { owners[index] }].add.find(
                        table_of(self.definition, &*block),
                        block.line(record),
                        cause,
                    );
                }
                (None, cause @ Cause::Failed(_)) => match round {
                    [only] => only.add.find("", 0, cause),
                    _ => round.iter_mut().for_each(|waiting| waiting.add.is_alone = true),
                },
                (None, _) => {}
            }
        }
        Ok(outcome)
    }

    /// Refuses the first add that has a bad row, if any has. The others may have depended on it.
    fn refuse_one(&self, round: &mut Vec<Waiting>) -> bool {
        let refusal = |(index, waiting): (usize, &Waiting)| Some((index, waiting.add.refusal(self.definition)?));
        let Some((index, status)) = round.iter().enumerate().find_map(refusal) else { return false };
        let _ = round.remove(index).reply.send(Err(status));
        true
    }

    fn commit(&mut self, mut round: Vec<Waiting>, outcome: Outcome, began: Instant) -> Result<()> {
        // A source that only notes where it stands takes no logical time.
        let is_note = |Waiting { add, .. }: &Waiting| add.len() == 0 && matches!(add.sender, Sender::Topic(_));
        let finishes = self.engine.is_finished();
        let is_news = finishes || outcome.watermark > self.progress.watermark || !round.iter().all(is_note);
        self.progress.time += u64::from(is_news);
        self.progress.watermark = self.progress.watermark.max(outcome.watermark);
        let readers = self.definition.plan.sources().into_iter().zip(&self.definition.readers);
        let tables = readers.map(|(source, reader)| (source.name.clone(), reader.tables().clone()));
        self.progress.origins.tables = tables.filter(|(_, tables)| !tables.is_empty()).collect();
        let answers: Vec<_> = round.iter_mut().map(|waiting| self.answer(&mut waiting.add)).collect();
        let (time, watermark) = (self.progress.time, if finishes { Some(i64::MAX) } else { self.progress.watermark });
        let entries = outcome.rows.map(|rows| Arc::new(Entry { time, watermark, rows }));
        self.engine.note_entries(&entries);
        self.save()?;

        self.publish(|view| {
            view.advance(entries, self.progress.clone());
            view.count_commit(began.elapsed());
        });
        round.into_iter().zip(answers).for_each(|(waiting, answer)| drop(waiting.reply.send(Ok(answer))));
        Ok(())
    }

    /// Also counts the add's rows, and notes its receipt.
    fn answer(&mut self, add: &mut Add) -> AddChangesResponse {
        let (time, mut answer) = (self.progress.time, add.answer(self.progress.time));
        let is_late = |kind| matches!(kind, RejectionKind::Late | RejectionKind::ReplacesLateRow);
        let late = answer.rejected.iter().filter(|row| is_late(row.kind())).count();
        self.progress.rows += answer.rows;
        self.progress.late_rows += late as u64;
        self.progress.refused_rows += (answer.rejected.len() - late) as u64;
        answer.rejected.truncate(MOST_LISTED);
        if let Sender::Producer { ref name, sequence, fingerprint } = add.sender {
            let (producer, answer) = (name.clone(), answer.encode_to_vec());
            self.producers.keep(Arc::new(Receipt { producer, sequence, fingerprint, time, answer }));
        }
        answer
    }

    fn save(&mut self) -> Result<()> {
        self.follow_sinks();
        self.engine.note_producers(mem::take(&mut self.producers.notes));
        self.engine.save(&self.progress)
    }

    /// Notes how far the sinks are, and how much of each feed can go.
    fn follow_sinks(&mut self) {
        let (cursors, view) = (&self.job.cursors, self.job.view.blocking_read());
        self.progress.delivered = cursors.iter().map(|c| (c.sink.clone(), c.delivered.load(Relaxed))).collect();
        // The backlog is only a convenience for subscribers, so it gives way to all else.
        let (Settings { most_bytes, backlog_bytes, .. }, backlogs) = (self.job.settings, &view.backlogs);
        let needed = view.bytes() - backlogs.iter().map(|backlog| backlog.bytes).sum::<usize>();
        let room = backlog_bytes.min(most_bytes.saturating_sub(needed) / backlogs.len());
        for (index, backlog) in backlogs.iter().enumerate() {
            let followers = cursors.iter().filter(|cursor| index_of(cursor.feed) == index);
            let delivered = followers.map(|cursor| self.progress.delivered[&cursor.sink]).min().unwrap_or(u64::MAX);
            if let Some(time) = backlog.surplus(room, delivered) {
                self.progress.dropped[index] = time;
            }
        }
    }

    fn publish(&self, change: impl FnOnce(&mut View)) {
        let mut view = self.job.view.blocking_write();
        change(&mut view);
        view.trim(self.definition.retention);
        view.is_finished = self.engine.is_finished();
        (view.operator_bytes, view.producer_bytes) = (self.engine.state_bytes(), self.producers.bytes());
        drop(view);
        self.job.phase.send_replace(Phase::Running);
    }
}
