//! `AggregatorService`.

use std::sync::Arc;

use prost::Message;
use tokio::task::{block_in_place, spawn_blocking};
use tonic::{Request, Response, Status};

use super::access::Expiry;
use super::api::aggregator_service_server::AggregatorService;
use super::api::*;
use super::job::{Add, Sender};
use super::registry::Registry;
use super::streams::{self, Stream};

const LONGEST_PRODUCER: usize = 128;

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

    async fn add_changes(&self, request: Request<AddChangesRequest>) -> Answer<AddChangesResponse> {
        let AddChangesRequest { job, rows, producer, sequence, tables } = request.into_inner();
        if producer.len() > LONGEST_PRODUCER {
            return Err(Status::invalid_argument(format!("producer is longer than {LONGEST_PRODUCER} bytes")));
        }
        if producer.is_empty() != (sequence == 0) {
            return Err(Status::invalid_argument("give a producer and a sequence number from 1, or neither"));
        }
        let job = self.0.job(&job)?;
        let (place, definition) = (job.place_for_add()?, job.definition()?.clone());
        let read = spawn_blocking(move || {
            let mut add = match (&rows[..], &tables[..]) {
                (rows, []) => Add::read(&definition, rows)?,
                ([], tables) => Add::read_tables(&definition, tables)?,
                _ => return Err(Status::invalid_argument("an add has rows or tables, and not both")),
            };
            if sequence > 0 {
                let mut hasher = blake3::Hasher::new();
                tables.iter().for_each(|table| _ = hasher.update(&table.encode_length_delimited_to_vec()));
                add.sender =
                    Sender::Producer { name: producer, sequence, fingerprint: hasher.update(&rows).finalize().into() };
            }
            Ok::<_, Status>((add, place))
        });
        let (add, place) = read.await.map_err(|error| Status::internal(error.to_string()))??;
        job.add(add, place).await.map(Response::new)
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
