//! How the service is set up.

use std::path::PathBuf;

use ureq::http::Uri;

/// Each is the flag of `recant serve` with that name.
pub struct Options {
    pub state: PathBuf,
    pub listen: String,
    pub metrics: String,
    pub workers: u16,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    pub jwks: Option<String>,
    pub issuer: Option<String>,
    pub audience: Option<String>,
    pub roles_claim: String,
    pub insecure: bool,
    pub max_jobs: usize,
    pub max_job_memory: u32,
    pub backlog: u32,
    pub max_series: usize,
    pub otlp: Option<Uri>,
    pub otlp_headers: Option<PathBuf>,
    pub kafka: Option<String>,
    pub kafka_config: Option<PathBuf>,
}
