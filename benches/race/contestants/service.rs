//! `recant serve` with the file race's job, and its clients.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use recant::Number;
use recant::export::v1::value::Kind;
use tonic::transport::Channel;
use tonic::{Status, Streaming};

use crate::Result;
use crate::command::THREADS;
use crate::files::Summary;
use api::aggregator_service_client::AggregatorServiceClient;
use api::*;

pub use recant_server::api;

const JOB: &str = "race";

/// Dropping it kills the process.
pub struct Service {
    child: Child,
    url: String,
}

pub struct Client(AggregatorServiceClient<Channel>);

impl Service {
    pub async fn start(folder: &Path) -> Result<Self> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_recant"));
        command.args(["serve", "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "-w", THREADS, "--state"]);
        let mut service = Self { child: command.arg(folder).stderr(Stdio::piped()).spawn()?, url: String::new() };
        let log = BufReader::new(service.child.stderr.as_mut().ok_or("the service has no log")?);
        let url = |line: String| Some(line.split_once("gRPC on ")?.1.split(',').next()?.to_owned());
        service.url = log.lines().map_while(|line| line.ok()).find_map(url).ok_or("the service did not start")?;

        let window = WindowOptions { time: "time".into(), size: "5m".into(), slide: "1m".into(), ..Default::default() };
        let (key, agg) = (vec!["key".into()], vec!["count,sum:amount,p99:amount".into()]);
        let options = Some(JobOptions { key, agg, window: Some(window), accuracy: Some(0.01), ..Default::default() });
        service.client().await?.0.create_job(CreateJobRequest { name: JOB.into(), options }).await?;
        Ok(service)
    }

    /// On a connection of its own.
    pub async fn client(&self) -> Result<Client> {
        Ok(Client(AggregatorServiceClient::connect(self.url.clone()).await?))
    }

    pub async fn subscribe(&self) -> Result<Streaming<SubscribeResponse>> {
        let request = SubscribeRequest { job: JOB.into(), ..Default::default() };
        Ok(self.client().await?.0.subscribe(request).await?.into_inner())
    }

    pub async fn summary(&self) -> Result<Summary> {
        let request = GetWindowsRequest { job: JOB.into(), ..Default::default() };
        let (mut messages, mut summary) = (self.client().await?.0.get_windows(request).await?, Summary::default());
        while let Some(message) = messages.get_mut().message().await? {
            for row in message.rows {
                let mut cells: Vec<_> = row.keys.into_iter().filter_map(|key| key.text).collect();
                cells.extend(row.window.iter().flat_map(|window| [window.start.to_string(), window.end.to_string()]));
                for value in row.values {
                    let Some(Kind::Number(number)) = value.value.and_then(|value| value.kind) else { continue };
                    cells.push(Number::try_from(&number)?.to_string());
                }
                summary.add(&cells.join(","))?;
            }
        }
        Ok(summary)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill().and(self.child.wait());
    }
}

impl Client {
    /// Returns the rows' logical time.
    pub async fn add(&mut self, rows: &str) -> std::result::Result<u64, Status> {
        let request = AddChangesRequest { job: JOB.into(), rows: rows.into(), ..Default::default() };
        Ok(self.0.add_changes(request).await?.into_inner().logical_time)
    }
}
