//! `AggregatorService`.

use std::sync::Arc;
use std::time::Duration;

use prost::Message;
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::{block_in_place, spawn_blocking};
use tokio::time::timeout;
use tonic::{Request, Response, Status, Streaming};

use super::access::Expiry;
use super::api::aggregator_service_server::AggregatorService;
use super::api::*;
use super::job::{Add, Job, Sender};
use super::registry::Registry;
use super::streams::{self, Stream};

const LONGEST_PRODUCER: usize = 128;
const MOST_TRANSACTION_ROWS: usize = 10_000_000;
/// How long a transaction keeps its room while its sender is silent.
const PATIENCE: Duration = Duration::from_secs(60);

type Answer<T> = Result<Response<T>, Status>;

pub struct Aggregator(pub Arc<Registry>);

#[tonic::async_trait]
impl AggregatorService for Aggregator {
    type GetWindowsStream = Stream<GetWindowsResponse>;
    type SubscribeStream = Stream<SubscribeResponse>;

    async fn create_job(&self, request: Request<CreateJobRequest>) -> Answer<CreateJobResponse> {
        let CreateJobRequest { name, options } = request.into_inner();
        let job = block_in_place(|| self.0.create(name, options.unwrap_or_default()))?;
        drop(job.view().await?);
        Ok(Response::new(CreateJobResponse { job: Some(job.describe().await) }))
    }

    async fn list_jobs(&self, _: Request<ListJobsRequest>) -> Answer<ListJobsResponse> {
        let mut jobs = Vec::new();
        for job in self.0.jobs() {
            jobs.push(job.describe().await);
        }
        Ok(Response::new(ListJobsResponse { jobs }))
    }

    async fn finish_job(&self, request: Request<FinishJobRequest>) -> Answer<FinishJobResponse> {
        Ok(Response::new(FinishJobResponse { logical_time: self.0.job(&request.get_ref().job)?.finish().await? }))
    }

    async fn drop_job(&self, request: Request<DropJobRequest>) -> Answer<DropJobResponse> {
        let deletion = block_in_place(|| self.0.drop_job(&request.get_ref().job))?;
        // As a task, it goes on if the client does not wait.
        let _ = tokio::spawn(deletion).await;
        Ok(Response::new(DropJobResponse {}))
    }

    async fn extend_job(&self, request: Request<ExtendJobRequest>) -> Answer<ExtendJobResponse> {
        let ExtendJobRequest { job, sql } = request.into_inner();
        let job = block_in_place(|| self.0.extend(&job, sql))?;
        drop(job.view().await?);
        Ok(Response::new(ExtendJobResponse { job: Some(job.describe().await) }))
    }

    async fn add_changes(&self, request: Request<AddChangesRequest>) -> Answer<AddChangesResponse> {
        let job = self.0.job(&request.get_ref().job)?;
        let (place, most_rows) = (job.place_for_add()?, job.definition()?.most_rows);
        add(&job, request.into_inner(), place, most_rows).await
    }

    async fn add_transaction(&self, request: Request<Streaming<AddTransactionRequest>>) -> Answer<AddChangesResponse> {
        let mut messages = request.into_inner();
        let (mut whole, mut is_last) = next_part(&mut messages).await?;
        let job = self.0.job(&whole.job)?;
        let (place, mut room) = (job.place_for_add()?, job.room_for(held_bytes(&whole), 0)?);
        while !is_last {
            let part;
            (part, is_last) = next_part(&mut messages).await?;
            if !part.rows.is_empty() {
                return Err(Status::invalid_argument("a transaction has its rows in `tables`"));
            }
            room.merge(job.room_for(held_bytes(&part), room.num_permits())?);
            whole.tables.extend(part.tables);
        }
        add(&job, whole, place, MOST_TRANSACTION_ROWS).await
    }

    async fn get_windows(&self, request: Request<GetWindowsRequest>) -> Answer<Self::GetWindowsStream> {
        let (job, expiry) = (self.0.job(&request.get_ref().job)?, request.extensions().get::<Expiry>().copied());
        streams::get(job, request.get_ref(), expiry).map(Response::new)
    }

    async fn subscribe(&self, request: Request<SubscribeRequest>) -> Answer<Self::SubscribeStream> {
        let (job, expiry) = (self.0.job(&request.get_ref().job)?, request.extensions().get::<Expiry>().copied());
        streams::subscribe(job, request.get_ref(), expiry).map(Response::new)
    }
}

/// With whether it is the last.
async fn next_part(messages: &mut Streaming<AddTransactionRequest>) -> Result<(AddChangesRequest, bool), Status> {
    let message = timeout(PATIENCE, messages.message()).await;
    let message = message.map_err(|_| Status::deadline_exceeded("the transaction's next message did not come"))??;
    let message = message.ok_or_else(|| Status::invalid_argument("the transaction ended before its last message"))?;
    Ok((message.part.unwrap_or_default(), message.is_last))
}

fn held_bytes(part: &AddChangesRequest) -> usize {
    part.encoded_len() + size_of_val(&part.tables[..])
}

async fn add(
    job: &Job,
    request: AddChangesRequest,
    place: OwnedSemaphorePermit,
    most_rows: usize,
) -> Answer<AddChangesResponse> {
    let AddChangesRequest { rows, producer, sequence, tables, .. } = request;
    if producer.len() > LONGEST_PRODUCER {
        return Err(Status::invalid_argument(format!("producer is longer than {LONGEST_PRODUCER} bytes")));
    }
    if producer.is_empty() != (sequence == 0) {
        return Err(Status::invalid_argument("give a producer and a sequence number from 1, or neither"));
    }
    let definition = job.definition()?.clone();
    let read = spawn_blocking(move || {
        let mut add = match (&rows[..], &tables[..], &definition.script) {
            ([], [_, ..], _) | ([], _, Some(_)) => Add::read_tables(&definition, &tables, most_rows)?,
            (rows, [], _) => Add::read(&definition, rows)?,
            _ => return Err(Status::invalid_argument("an add has rows or tables, and not both")),
        };
        if sequence > 0 {
            let mut hasher = blake3::Hasher::new();
            tables.iter().for_each(|table| _ = hasher.update(&table.encode_length_delimited_to_vec()));
            let fingerprint = hasher.update(&rows).finalize().into();
            add.sender = Sender::Producer { name: producer, sequence, fingerprint };
        }
        Ok::<_, Status>((add, place))
    });
    let (add, place) = read.await.map_err(|error| Status::internal(error.to_string()))??;
    job.add(add, place).await.map(Response::new)
}
