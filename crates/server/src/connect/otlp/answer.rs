//! What an OTLP/HTTP receiver's response means.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use prost::Message;
use ureq::http::header::{CONTENT_TYPE, RETRY_AFTER};
use ureq::http::{Response, StatusCode};

pub const PROTOBUF: &str = "application/x-protobuf";
/// A mistaken `Retry-After` holds a sink up for no longer than this.
const LONGEST_WAIT: Duration = Duration::from_secs(60 * 60);

pub enum Answer {
    /// The request has arrived. `remark` is why points were rejected, or else a warning.
    Taken { rejected_points: u64, remark: String },
    /// The request is too large, and must not be sent again as it is.
    TooLarge(String),
    /// The data is at fault, and must not be sent again.
    Refused(String),
    /// The receiver, the way to it or the credentials are at fault, so the data is kept.
    Failed { why: String, wait: Duration },
}

/// OTLP's `ExportMetricsServiceResponse`.
#[derive(Message)]
struct Success {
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

/// `google.rpc.Status`, the body of a failure.
#[derive(Message)]
struct Status {
    #[prost(string, tag = 2)]
    message: String,
}

impl Answer {
    /// The body is `None` if it could not be read to its end. `shown` makes the receiver's words fit for a log.
    pub fn of(response: &Response<Option<Vec<u8>>>, shown: impl Fn(&str) -> String) -> Self {
        let status = response.status();
        if status.is_success() {
            let Some(Success { partial_success }) = decode(response) else {
                let why = format!("the receiver answered {status}, but not in OTLP; check the URL of --otlp");
                return Self::Failed { why, wait: Duration::ZERO };
            };
            let rejected_points = partial_success.rejected_data_points.try_into().unwrap_or(0);
            return Self::Taken { rejected_points, remark: shown(&partial_success.error_message) };
        }
        // A proxy's own errors are plain text.
        let plain = || String::from_utf8_lossy(response.body().as_deref().unwrap_or_default()).into_owned();
        let why = match shown(&decode(response).map_or_else(plain, |Status { message }| message)) {
            text if text.is_empty() => format!("the receiver answered {status}"),
            text => format!("the receiver answered {status}: {text}"),
        };
        match status {
            StatusCode::PAYLOAD_TOO_LARGE => Self::TooLarge(why),
            StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY => Self::Refused(why),
            _ => Self::Failed { why, wait: retry_after(response).unwrap_or_default().min(LONGEST_WAIT) },
        }
    }
}

/// An empty body is an empty message, whatever type it claims.
fn decode<M: Message + Default>(response: &Response<Option<Vec<u8>>>) -> Option<M> {
    let (body, kind) = (response.body().as_deref()?, response.headers().get(CONTENT_TYPE));
    let is_protobuf = kind.is_none_or(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(PROTOBUF.as_bytes()));
    M::decode(body).ok().filter(|_| is_protobuf || body.is_empty())
}

/// The header is a number of seconds, or a date.
fn retry_after<B>(response: &Response<B>) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until = || DateTimeParser::new().parse_timestamp(text).ok()?.duration_since(Timestamp::now()).try_into().ok();
    text.parse().ok().map(Duration::from_secs).or_else(until)
}
