//! The calls that answer with a stream. Each is a task that goes at its client's pace, and holds no lock while it waits.

use std::future::pending;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::block_in_place;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use super::access::Expiry;
use super::api::{Feed, GetWindowsRequest, GetWindowsResponse, SubscribeRequest, SubscribeResponse};
use super::form::{Form, Payload};
use super::job::{Entry, Job, Reader, Selection, View};

pub type Stream<T> = ReceiverStream<Result<T, Status>>;
type Client<T> = mpsc::Sender<Result<T, Status>>;

pub fn get(
    job: Arc<Job>,
    request: &GetWindowsRequest,
    expiry: Option<Expiry>,
) -> Result<Stream<GetWindowsResponse>, Status> {
    let selection = Selection::new(job.definition()?, &request.view, &request.keys, [request.start, request.end])?;
    let form = Form { selection, is_arrow: request.arrow };
    spawn(job, Reader::Get, expiry, move |job, client| async move {
        let mut entry = snapshot(&*job.view().await?, &form.selection, Feed::Changes);
        block_in_place(|| job.definition().map(|definition| form.sort(definition, &mut entry)))?;
        let (logical_time, watermark) = (entry.time, entry.watermark);
        let message = |(rows, arrow), _| GetWindowsResponse { logical_time, watermark, rows, arrow };
        send(&job, &client, &entry, &form, None, message).await
    })
}

pub fn subscribe(
    job: Arc<Job>,
    request: &SubscribeRequest,
    expiry: Option<Expiry>,
) -> Result<Stream<SubscribeResponse>, Status> {
    let (definition, after) = (job.definition()?, request.after_logical_time);
    let selection = Selection::new(definition, &request.view, &request.keys, [None; 2])?;
    let feed = definition.feed(request.feed)?;
    if !request.job_id.is_empty() && request.job_id != job.id {
        return Err(Status::out_of_range(
            "that job was dropped or upgraded, and has another id; subscribe to a snapshot",
        ));
    }
    if let Some((view, after)) = selection.view.map(|view| &definition.views()[view]).zip(after)
        && after < view.since
    {
        let since = view.since;
        return Err(Status::out_of_range(format!(
            "that view was made at logical time {since}; subscribe to a snapshot"
        )));
    }
    let (form, catches_up) = (Form { selection, is_arrow: request.arrow }, request.catch_up_only);
    spawn(job, Reader::Subscriber, expiry, move |job, client| async move {
        let (mut updates, mut after) = (job.updates(), after);
        let last = if catches_up { Some(job.view().await?.progress.time) } else { None };
        loop {
            if last.is_some() && after == last {
                return Ok(());
            }
            updates.mark_unchanged();
            let next = match (job.view().await?, after) {
                (view, Some(time)) => next_entry(&view, feed, time)?,
                (view, None) => Some(Arc::new(snapshot(&view, &form.selection, feed))),
            };
            let Some(entry) = next else {
                let _ = updates.changed().await;
                continue;
            };
            let (logical_time, watermark, snapshot) = (entry.time, entry.watermark, after.is_none());
            let message = |(rows, arrow), complete| SubscribeResponse {
                arrow,
                logical_time,
                watermark,
                rows,
                snapshot,
                complete,
                job_id: job.id.clone(),
            };
            send(&job, &client, &entry, &form, Some(logical_time.cast_signed()), message).await?;
            after = Some(logical_time.min(last.unwrap_or(u64::MAX)));
        }
    })
}

/// Runs `work` until it ends, the client leaves or its token expires.
fn spawn<T: Send + 'static, F: Future<Output = Result<(), Status>> + Send + 'static>(
    job: Arc<Job>,
    reader: Reader,
    expiry: Option<Expiry>,
    work: impl FnOnce(Arc<Job>, Client<T>) -> F,
) -> Result<Stream<T>, Status> {
    let (place, (client, messages)) = (job.place_for_reader(reader)?, mpsc::channel(1));
    let work = work(job, client.clone());
    let expired = async move {
        match expiry {
            Some(expiry) => tokio::time::sleep(expiry.time_left()).await,
            None => pending().await,
        }
    };
    tokio::spawn(async move {
        let outcome = tokio::select! {
            outcome = work => outcome,
            () = client.closed() => Ok(()),
            () = expired => Err(Status::unauthenticated("the token has expired; go on with a new one")),
        };
        drop(place);
        if let Err(status) = outcome {
            let _ = client.send(Err(status)).await;
        }
    });
    Ok(ReceiverStream::new(messages))
}

/// The sum of a feed so far.
fn snapshot(view: &View, selection: &Selection, feed: Feed) -> Entry {
    let (mut rows, watermark) = (block_in_place(|| view.table.select(selection)), view.watermark());
    if feed == Feed::Closed {
        rows.retain(|(row, _)| row.window.is_some_and(|window| Some(window.end) <= watermark));
    }
    Entry { time: view.progress.time, watermark, rows }
}

/// The latest logical time comes even if it is empty, so that a client can tell when it has caught up.
fn next_entry(view: &View, feed: Feed, after: u64) -> Result<Option<Arc<Entry>>, Status> {
    let (time, watermark) = (view.progress.time, view.watermark());
    let latest = || (time > after).then(|| Arc::new(Entry { time, watermark, rows: Vec::new() }));
    view.check_resumable(feed, after)?;
    Ok(view.after(feed, after).next().cloned().or_else(latest))
}

/// Sends the selected rows in one or more messages. `message` is told whether it makes the last.
async fn send<T>(
    job: &Job,
    client: &Client<T>,
    entry: &Entry,
    form: &Form,
    epoch: Option<i64>,
    message: impl Fn(Payload, bool) -> T,
) -> Result<(), Status> {
    let _charge = job.charge(entry, if epoch.is_some() { Reader::Subscriber } else { Reader::Get })?;
    let (definition, mut rest) = (job.definition()?, entry.rows.iter());
    loop {
        let payload =
            form.take(definition, &mut rest, epoch).map_err(|failure| Status::internal(failure.to_string()))?;
        let is_last = rest.len() == 0;
        client.send(Ok(message(payload, is_last))).await.map_err(|_| Status::cancelled("the client has left"))?;
        if is_last {
            return Ok(());
        }
    }
}
