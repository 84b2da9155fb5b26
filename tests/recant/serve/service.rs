//! A running service, and a client that blocks.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::thread::{self, JoinHandle};

use recant::Number;
use recant::export::v1::ResultRow;
use recant::export::v1::value::Kind;
use tokio::runtime::Runtime;
use tonic::transport::Channel;
use tonic::{Code, Response, Status, Streaming};

use super::api::aggregator_service_client::AggregatorServiceClient;
use super::api::*;
pub use crate::command::eventually;
use crate::command::{PATIENCE, RECANT, signal};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub fn wait<T>(future: impl Future<Output = T>) -> T {
    RUNTIME.block_on(async { tokio::time::timeout(PATIENCE, future).await.expect("the service does not answer") })
}

#[track_caller]
pub fn refused<T>(outcome: Result<T, Status>, code: Code, part: &str) {
    let status = outcome.err().expect("it must be refused");
    assert!(status.code() == code && status.message().contains(part), "{status:?}");
}

/// Dropping it is a SIGKILL.
pub struct Service {
    child: Child,
    log: Option<JoinHandle<String>>,
    url: String,
    pub client: Client,
}

impl Service {
    pub fn start(folder: &Path, flags: &str) -> Self {
        Self::start_with(Command::new(RECANT), folder, flags)
    }

    pub fn start_with(mut command: Command, folder: &Path, flags: &str) -> Self {
        command.args(["serve", "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--state"]).arg(folder);
        let mut child = command.args(flags.split_whitespace()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stderr, mut log) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        while !log.contains("gRPC on ") {
            assert_ne!(stderr.read_line(&mut log).unwrap(), 0, "{log}");
        }
        let url = log.split_once("gRPC on ").unwrap().1.split(',').next().unwrap().to_owned();
        let log = Some(thread::spawn(move || stderr.read_to_string(&mut log).map(|_| log).unwrap()));
        Self { child, log, client: Client::connect(&url), url }
    }

    /// Fails the test if its memory has ever passed this many MiB, where the system tells.
    #[track_caller]
    pub fn assert_within(&self, cap: usize) {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap_or_default();
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<usize>().ok());
        assert!(peak.is_some() == cfg!(target_os = "linux") && peak <= Some(cap << 10), "{peak:?} KiB");
    }

    /// On a connection of its own.
    pub fn another_client(&self) -> Client {
        Client::connect(&self.url)
    }

    /// Ends it with SIGTERM, and returns what it has logged.
    pub fn stop(mut self) -> String {
        signal(&self.child, "TERM");
        assert!(self.child.wait().unwrap().success());
        self.log.take().unwrap().join().unwrap()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill().and(self.child.wait());
    }
}

#[derive(Clone)]
pub struct Client(AggregatorServiceClient<Channel>);

impl Client {
    fn connect(url: &str) -> Self {
        Self(wait(AggregatorServiceClient::connect(url.to_owned())).unwrap())
    }

    pub fn stub(&self) -> AggregatorServiceClient<Channel> {
        self.0.clone()
    }

    pub fn create(&self, name: &str, options: JobOptions) -> Result<Job, Status> {
        let request = CreateJobRequest { name: name.into(), options: Some(options) };
        wait(self.stub().create_job(request)).map(|answer| answer.into_inner().job.unwrap())
    }

    pub fn jobs(&self) -> Vec<Job> {
        wait(self.stub().list_jobs(ListJobsRequest {})).unwrap().into_inner().jobs
    }

    pub fn finish(&self, job: &str) -> u64 {
        wait(self.stub().finish_job(FinishJobRequest { job: job.into() })).unwrap().into_inner().logical_time
    }

    pub fn drop_job(&self, job: &str) -> Result<(), Status> {
        wait(self.stub().drop_job(DropJobRequest { job: job.into() })).map(drop)
    }

    pub fn add(&self, job: &str, rows: &str) -> Result<AddChangesResponse, Status> {
        self.add_as(("", 0), job, rows)
    }

    pub fn add_as(
        &self,
        (producer, sequence): (&str, u64),
        job: &str,
        rows: &str,
    ) -> Result<AddChangesResponse, Status> {
        let request = AddChangesRequest {
            job: job.into(),
            rows: rows.into(),
            producer: producer.into(),
            sequence,
            tables: Vec::new(),
        };
        wait(self.stub().add_changes(request)).map(Response::into_inner)
    }

    /// All of a job's rows, as [`line`]s.
    pub fn get(&self, job: &str) -> Vec<String> {
        self.select(GetWindowsRequest { job: job.into(), ..Default::default() }).unwrap()
    }

    pub fn select(&self, request: GetWindowsRequest) -> Result<Vec<String>, Status> {
        let (mut messages, mut lines) = (wait(self.stub().get_windows(request))?.into_inner(), Vec::new());
        while let Some(message) = wait(messages.message())? {
            lines.extend(message.rows.iter().map(line));
        }
        Ok(lines)
    }

    pub fn subscribe(&self, job: &str, feed: Feed, after_logical_time: Option<u64>) -> Subscription {
        let request = SubscribeRequest { job: job.into(), feed: feed.into(), after_logical_time, ..Default::default() };
        Subscription(wait(self.stub().subscribe(request)).unwrap().into_inner())
    }
}

pub struct Subscription(pub Streaming<SubscribeResponse>);

impl Subscription {
    /// The next logical time, and its rows as (line, diff).
    pub fn next(&mut self) -> Result<(u64, Vec<(String, i64)>), Status> {
        let mut rows = Vec::new();
        loop {
            let message = wait(self.0.message())?.expect("a subscription ends only with an error");
            rows.extend(message.rows.iter().map(|row| (line(row), row.diff)));
            if message.complete {
                return Ok((message.logical_time, rows));
            }
        }
    }
}

/// The keys, the window and the values, as the command line prints them.
pub fn line(row: &ResultRow) -> String {
    let keys = row.keys.iter().map(|key| key.text.clone().unwrap_or_default());
    let bounds = row.window.iter().flat_map(|window| [window.start, window.end]).map(|time| time.to_string());
    let values = row.values.iter().map(|named| match named.value.as_ref().unwrap().kind.as_ref().unwrap() {
        Kind::Number(number) => Number::try_from(number).unwrap().to_string(),
        Kind::Sketch(sketch) => sketch.kind().as_str_name().to_owned(),
        Kind::Json(json) => json.clone(),
        _ => String::new(),
    });
    keys.chain(bounds).chain(values).collect::<Vec<_>>().join(",")
}

/// Groups by the column `k`.
pub fn groups(agg: &str) -> JobOptions {
    JobOptions { key: vec!["k".into()], agg: vec![agg.into()], ..Default::default() }
}

/// As [`groups`], in windows of 10 over the column `t`.
pub fn windows(agg: &str, adjust: impl FnOnce(&mut WindowOptions)) -> JobOptions {
    let mut window = WindowOptions { time: "t".into(), size: "10".into(), ..Default::default() };
    adjust(&mut window);
    JobOptions { window: Some(window), ..groups(agg) }
}
