//! The flags of `recant serve`.

use std::fs;
use std::path::{Path, PathBuf};

use ureq::http::Uri;

use super::web;
use crate::failure::{Failure, Result};

pub const EXAMPLES: &str = "\
Examples:
  recant serve --state jobs
  recant serve --state jobs --listen 0.0.0.0:50051 --tls-cert tls.crt --tls-key tls.key --jwks keys.json --issuer https://id.example.com --audience recant";

#[derive(clap::Args)]
pub struct ServeArgs {
    /// Keep the jobs in DIR, and go on with those that are there
    #[arg(long, value_name = "DIR")]
    pub state: PathBuf,

    /// Where to answer gRPC
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:50051")]
    pub listen: String,

    /// Where to answer /metrics and /healthz
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:9464")]
    pub metrics: String,

    /// The number of threads for each job, which never changes its results
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    pub workers: u16,

    /// The certificate chain of both ports, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key", help_heading = "Access")]
    pub tls_cert: Option<PathBuf>,

    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = "Access")]
    pub tls_key: Option<PathBuf>,

    /// Ask for bearer tokens that are signed by a key of this set
    #[arg(long, value_name = "FILE|URL", requires_all = ["issuer", "audience"], help_heading = "Access")]
    pub jwks: Option<String>,

    /// The `iss` that a token must have
    #[arg(long, value_name = "TEXT", requires = "jwks", help_heading = "Access")]
    pub issuer: Option<String>,

    /// The `aud` that a token must have
    #[arg(long, value_name = "TEXT", requires = "jwks", help_heading = "Access")]
    pub audience: Option<String>,

    /// The claim that lists reader, writer or admin, as `scope` or `realm_access.roles`
    #[arg(long, value_name = "PATH", default_value = "roles", requires = "jwks", help_heading = "Access")]
    pub roles_claim: String,

    /// Listen beyond loopback without TLS or tokens; fetch keys and send --otlp-headers without TLS
    #[arg(long, help_heading = "Access")]
    pub insecure: bool,

    /// Refuse to create more jobs than this
    #[arg(long, value_name = "N", default_value_t = 64, help_heading = "Limits")]
    pub max_jobs: usize,

    /// Refuse a job's adds while it holds more than this
    #[arg(long, value_name = "MiB", default_value_t = 1024, help_heading = "Limits")]
    pub max_job_memory: u32,

    /// How much of each feed a job keeps for subscribers that are behind or resume
    #[arg(long, value_name = "MiB", default_value_t = 16, help_heading = "Limits")]
    pub backlog: u32,

    /// The most series that /metrics gives for one job's closed windows
    #[arg(long, value_name = "N", default_value_t = 10_000, help_heading = "Limits")]
    pub max_series: usize,

    /// Push closed windows to this OTLP/HTTP endpoint, as http://localhost:4318/v1/metrics
    #[arg(long, value_name = "URL", value_parser = web::url, help_heading = "Other systems")]
    pub otlp: Option<Uri>,

    /// Headers for it, each a line of NAME=VALUE
    #[arg(long, value_name = "FILE", requires = "otlp", help_heading = "Other systems")]
    pub otlp_headers: Option<PathBuf>,

    /// The brokers of the jobs' Kafka sources and sinks. Needs the feature `kafka`
    #[arg(long, value_name = "HOST:PORT,...", help_heading = "Other systems")]
    pub kafka: Option<String>,

    /// More settings for librdkafka, each a line of NAME=VALUE
    #[arg(long, value_name = "FILE", requires = "kafka", help_heading = "Other systems")]
    pub kafka_config: Option<PathBuf>,
}

/// The lines of NAME=VALUE in a file, without blank ones and comments. No error shows a line, which may be a secret.
pub fn settings(file: Option<&Path>) -> Result<Vec<(String, String)>> {
    let Some(file) = file else { return Ok(Vec::new()) };
    let text = read_text(file)?;
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let setting = |(number, line): (u64, &str)| match line.split_once('=') {
        Some((name, value)) => Ok((name.trim().to_owned(), value.trim().to_owned())),
        None => Err(Failure::Run(format!("{}:{number}: expected NAME=VALUE", file.display()))),
    };
    lines.map(setting).collect()
}

pub fn read_text(file: &Path) -> Result<String> {
    let bytes = fs::read(file).map_err(|error| Failure::io(file.display(), error))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Failure::Run(format!("{}: this is not UTF-8; save it as that", file.display()))),
    }
}
