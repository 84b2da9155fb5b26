//! `recant serve`.

use std::path::PathBuf;

use recant_plan::Result;
use recant_server::{Options, Uri};

pub const EXAMPLES: &str = "\
Examples:
  recant serve --state jobs
  recant serve --state jobs --listen 0.0.0.0:50051 --tls-cert tls.crt --tls-key tls.key --jwks keys.json --issuer https://id.example.com --audience recant";

#[derive(clap::Args)]
pub struct ServeArgs {
    /// Keep the jobs in DIR, and go on with those that are there
    #[arg(long, value_name = "DIR")]
    state: PathBuf,

    /// Where to answer gRPC
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:50051")]
    listen: String,

    /// Where to answer /metrics and /healthz
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:9464")]
    metrics: String,

    /// The number of threads for each job, which never changes its results
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    workers: u16,

    /// The certificate chain of both ports, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key", help_heading = "Access")]
    tls_cert: Option<PathBuf>,

    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = "Access")]
    tls_key: Option<PathBuf>,

    /// Ask for bearer tokens that are signed by a key of this set
    #[arg(long, value_name = "FILE|URL", requires_all = ["issuer", "audience"], help_heading = "Access")]
    jwks: Option<String>,

    /// The `iss` that a token must have
    #[arg(long, value_name = "TEXT", requires = "jwks", help_heading = "Access")]
    issuer: Option<String>,

    /// The `aud` that a token must have
    #[arg(long, value_name = "TEXT", requires = "jwks", help_heading = "Access")]
    audience: Option<String>,

    /// The claim that lists reader, writer or admin, as `scope` or `realm_access.roles`
    #[arg(long, value_name = "PATH", default_value = "roles", requires = "jwks", help_heading = "Access")]
    roles_claim: String,

    /// Listen beyond loopback without TLS or tokens; fetch keys and send --otlp-headers without TLS
    #[arg(long, help_heading = "Access")]
    insecure: bool,

    /// Refuse to create more jobs than this
    #[arg(long, value_name = "N", default_value_t = 64, help_heading = "Limits")]
    max_jobs: usize,

    /// Refuse a job's adds while it holds more than this
    #[arg(long, value_name = "MiB", default_value_t = 1024, help_heading = "Limits")]
    max_job_memory: u32,

    /// How much of each feed a job keeps for subscribers that are behind or resume
    #[arg(long, value_name = "MiB", default_value_t = 16, help_heading = "Limits")]
    backlog: u32,

    /// The most series that /metrics gives for one job's closed windows
    #[arg(long, value_name = "N", default_value_t = 10_000, help_heading = "Limits")]
    max_series: usize,

    /// Push closed windows to this OTLP/HTTP endpoint, as http://localhost:4318/v1/metrics
    #[arg(long, value_name = "URL", value_parser = recant_server::url, help_heading = "Other systems")]
    otlp: Option<Uri>,

    /// Headers for it, each a line of NAME=VALUE
    #[arg(long, value_name = "FILE", requires = "otlp", help_heading = "Other systems")]
    otlp_headers: Option<PathBuf>,

    /// The brokers of the jobs' Kafka sources and sinks. Needs the feature `kafka`
    #[arg(long, value_name = "HOST:PORT,...", help_heading = "Other systems")]
    kafka: Option<String>,

    /// More settings for librdkafka, each a line of NAME=VALUE
    #[arg(long, value_name = "FILE", requires = "kafka", help_heading = "Other systems")]
    kafka_config: Option<PathBuf>,
}

impl ServeArgs {
    pub fn run(self) -> Result<()> {
        recant_server::run(Options {
            state: self.state,
            listen: self.listen,
            metrics: self.metrics,
            workers: self.workers,
            tls_cert: self.tls_cert,
            tls_key: self.tls_key,
            jwks: self.jwks,
            issuer: self.issuer,
            audience: self.audience,
            roles_claim: self.roles_claim,
            insecure: self.insecure,
            max_jobs: self.max_jobs,
            max_job_memory: self.max_job_memory,
            backlog: self.backlog,
            max_series: self.max_series,
            otlp: self.otlp,
            otlp_headers: self.otlp_headers,
            kafka: self.kafka,
            kafka_config: self.kafka_config,
        })
    }
}
