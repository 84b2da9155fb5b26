//! Closed windows, pushed over OTLP/HTTP as protobuf.

mod answer;

use std::collections::VecDeque;
use std::sync::Arc;

use recant_formats::output;
use recant_formats::output::export::Encode;
use recant_formats::output::export::otlp::Otlp;
use recant_plan::Cell;
use recant_plan::TimeStyle;
use ureq::Agent;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Response, Uri};

use super::sink::{Setback, Sink, give_up};
use crate::job::{Cursor, Definition, Entry};
use crate::options::Options;
use crate::{log, web};
use answer::{Answer, PROTOBUF};
use recant_connectors::settings::settings;
use recant_plan::{Error, Result};

const MOST_WINDOWS_PER_REQUEST: usize = 200;
/// The most bytes in a request, until the receiver has refused a smaller one.
const MOST_REQUEST_BYTES: usize = 1_000_000;
const MOST_ANSWER_BYTES: u64 = 64 << 10;
const MOST_SHOWN_CHARACTERS: usize = 300;
/// A header's word of this length may be a secret. A shorter one would be found in any text.
const SHORTEST_SECRET: usize = 8;

#[derive(Clone)]
pub struct Endpoint {
    url: Uri,
    headers: HeaderMap,
    agent: Agent,
}

impl Endpoint {
    pub fn new(options: &Options) -> Result<Option<Self>> {
        let Some(url) = options.otlp.clone() else { return Ok(None) };
        let has_password = url.authority().is_some_and(|authority| authority.as_str().contains('@'));
        if (options.otlp_headers.is_some() || has_password) && !web::is_protected(&url) && !options.insecure {
            return Err(Error::Usage(
                "--otlp without TLS lets others read --otlp-headers, or a password in the URL; use https://, or pass \
                 --insecure"
                    .into(),
            ));
        }
        let header = |(name, value): (String, String)| {
            let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value).ok());
            header.ok_or_else(|| Error::Run("--otlp-headers: a line is not a header's NAME=VALUE".into()))
        };
        let headers = settings(options.otlp_headers.as_deref())?.into_iter().map(header).collect::<Result<_>>()?;
        Ok(Some(Self { agent: web::agent(&url), url, headers }))
    }

    pub fn sink(&self, job: &str, definition: Arc<Definition>) -> impl Sink + use<> {
        let (endpoint, job) = (self.clone(), job.to_owned());
        Push { endpoint, job, definition, unsent: VecDeque::new(), most_bytes: MOST_REQUEST_BYTES }
    }

    fn post(&self, body: &[u8]) -> Result<Answer, ureq::Error> {
        let request = self.agent.post(&self.url).content_type(PROTOBUF);
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let (head, mut body) = request.send(body)?.into_parts();
        let body = body.with_config().limit(MOST_ANSWER_BYTES).read_to_vec().ok();
        Ok(Answer::of(&Response::from_parts(head, body), |text| self.shown(text)))
    }

    /// The start of a receiver's text, without any secret that it quotes: every reader of the job can see its problems.
    fn shown(&self, text: &str) -> String {
        let words = self.headers.values().filter_map(|value| value.to_str().ok()).flat_map(str::split_whitespace);
        let secrets = words.filter(|word| word.len() >= SHORTEST_SECRET);
        let text = secrets.fold(text.trim().to_owned(), |text, secret| text.replace(secret, "***"));
        text.chars().take(MOST_SHOWN_CHARACTERS).collect()
    }
}

struct Push {
    endpoint: Endpoint,
    job: String,
    definition: Arc<Definition>,
    /// Each window with the size of a request for it alone, which is no less than its share of a larger one.
    unsent: VecDeque<(Vec<Cell>, usize)>,
    most_bytes: usize,
}

impl Push {
    fn request<'a>(&self, windows: impl IntoIterator<Item = &'a Vec<Cell>>) -> Result<Vec<u8>> {
        let shape = &self.definition.metrics_shape;
        let (mut otlp, mut body) = (Otlp::new(shape), Vec::new());
        for cells in windows {
            otlp.entry(shape, output::Entry { cells, change: None, style: TimeStyle::Number }, &mut body)?;
        }
        otlp.end_of_time(&mut body);
        Ok(body)
    }

    /// How many windows go into the next request, and the sum of their sizes. The first goes whatever its size.
    fn next_cut(&self) -> Option<(usize, usize)> {
        let totals = self.unsent.iter().scan(0, |total, (_, bytes)| {
            *total += bytes;
            Some(*total)
        });
        let cuts = (1..=MOST_WINDOWS_PER_REQUEST).zip(totals);
        cuts.take_while(|&(windows, bytes)| windows == 1 || bytes <= self.most_bytes).last()
    }
}

impl Sink for Push {
    fn load(&mut self, entries: &[Arc<Entry>], cursor: &Cursor) {
        let mut unfit = Vec::new();
        for (row, _) in entries.iter().flat_map(|entry| &entry.rows) {
            let window = self.definition.as_metrics(&self.job, row);
            match self.request([&window]) {
                Ok(alone) if alone.is_empty() => {}
                Ok(alone) => self.unsent.push_back((window, alone.len())),
                Err(why) => unfit.push(why),
            }
        }
        if let Some(why) = unfit.first() {
            give_up(cursor, &self.job, unfit.len() as u64, &why.to_string());
        }
    }

    fn send(&mut self, cursor: &Cursor) -> Result<(), Setback> {
        while let Some((windows, bytes)) = self.next_cut() {
            let body = self.request(self.unsent.range(..windows).map(|(window, _)| window));
            let body = body.expect("each window has been encoded alone");
            match self.endpoint.post(&body).map_err(|error| error.to_string())? {
                Answer::Failed { why, wait } => return Err(Setback { why, wait }),
                Answer::TooLarge(_) if windows > 1 => {
                    self.most_bytes = bytes / 2;
                    continue;
                }
                Answer::TooLarge(why) | Answer::Refused(why) => give_up(cursor, &self.job, windows as u64, &why),
                Answer::Taken { rejected_points: 0, remark } if remark.is_empty() => {}
                Answer::Taken { rejected_points: 0, remark } => {
                    log::line(format_args!("job {}, sink {}: the receiver warns: {remark}", self.job, cursor.sink));
                }
                Answer::Taken { rejected_points, remark } => {
                    give_up(cursor, &self.job, rejected_points.min(windows as u64), &remark);
                }
            }
            self.unsent.drain(..windows);
        }
        Ok(())
    }
}
