//! Closed windows, pushed over OTLP/HTTP as protobuf.

use std::collections::VecDeque;
use std::sync::Arc;

use prost::Message;
use ureq::Agent;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri};

use super::sink::{Sink, give_up};
use crate::failure::{Failure, Result};
use crate::input::TimeStyle;
use crate::output;
use crate::output::export::Encode;
use crate::output::export::otlp::Otlp;
use crate::serve::args::{ServeArgs, settings};
use crate::serve::job::{Cursor, Definition, Entry};
use crate::serve::web;

/// Keeps a request small, even if each window has sketches.
const WINDOWS_PER_REQUEST: usize = 200;
const MOST_ANSWER_BYTES: u64 = 64 << 10;

#[derive(Clone)]
pub struct Endpoint {
    url: Uri,
    headers: HeaderMap,
    agent: Agent,
}

impl Endpoint {
    pub fn new(args: &ServeArgs) -> Result<Option<Self>> {
        let Some(url) = args.otlp.clone() else { return Ok(None) };
        let header = |(name, value): (String, String)| {
            let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value).ok());
            header.ok_or_else(|| Failure::Run("--otlp-headers: a line is not a header's NAME=VALUE".into()))
        };
        let headers = settings(args.otlp_headers.as_deref())?.into_iter().map(header).collect::<Result<_>>()?;
        Ok(Some(Self { url, headers, agent: web::agent() }))
    }

    pub fn sink(&self, job: &str, definition: Arc<Definition>) -> impl Sink + use<> {
        Push { endpoint: self.clone(), job: job.to_owned(), definition, requests: VecDeque::new() }
    }

    fn post(&self, body: &[u8]) -> Result<(StatusCode, Vec<u8>), ureq::Error> {
        let request = self.agent.post(&self.url).content_type("application/x-protobuf");
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let mut response = request.send(body)?;
        let answer = response.body_mut().with_config().limit(MOST_ANSWER_BYTES).read_to_vec();
        Ok((response.status(), answer.unwrap_or_default()))
    }
}

/// OTLP's `ExportMetricsServiceResponse`.
#[derive(Message)]
struct Answer {
    #[prost(message, required, tag = 1)]
    partial_success: PartialSuccess,
}

#[derive(Message)]
struct PartialSuccess {
    #[prost(int64, tag = 1)]
    rejected_data_points: i64,
    #[prost(string, tag = 2)]
    error_message: String,
}

struct Push {
    endpoint: Endpoint,
    job: String,
    definition: Arc<Definition>,
    /// Each with its number of windows.
    requests: VecDeque<(Vec<u8>, u64)>,
}

impl Sink for Push {
    fn load(&mut self, entries: &[Arc<Entry>], cursor: &Cursor) {
        let shape = &self.definition.metrics_shape;
        let windows: Vec<_> = entries.iter().flat_map(|entry| &entry.rows).collect();
        for windows in windows.chunks(WINDOWS_PER_REQUEST) {
            let (mut otlp, mut body) = (Otlp::new(shape).expect("the definition has a unit"), Vec::new());
            let unfit = windows.iter().filter_map(|(record, _)| {
                let record = &self.definition.as_metrics(&self.job, record);
                otlp.entry(shape, output::Entry { record, change: None, style: TimeStyle::Number }, &mut body).err()
            });
            let unfit: Vec<_> = unfit.collect();
            if let Some(why) = unfit.first() {
                give_up(cursor, &self.job, unfit.len() as u64, &why.to_string());
            }
            otlp.end_of_time(&mut body);
            if !body.is_empty() {
                self.requests.push_back((body, (windows.len() - unfit.len()) as u64));
            }
        }
    }

    fn send(&mut self, cursor: &Cursor) -> Result<(), String> {
        while let Some((body, windows)) = self.requests.front() {
            match self.endpoint.post(body).map_err(|error| error.to_string())? {
                // The protocol forbids sending the same data again after either of these two.
                (StatusCode::BAD_REQUEST, _) => give_up(cursor, &self.job, *windows, "the receiver answered 400"),
                (status, answer) if status.is_success() => {
                    let partial = Answer::decode(&*answer).unwrap_or_default().partial_success;
                    if let Ok(points @ 1..) = u64::try_from(partial.rejected_data_points) {
                        give_up(cursor, &self.job, points.min(*windows), &partial.error_message);
                    }
                }
                (status, _) => return Err(format!("the receiver answered {status}")),
            }
            self.requests.pop_front();
        }
        Ok(())
    }
}
