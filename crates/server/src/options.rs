//! How the service is set up.

use std::fs;
use std::path::{Path, PathBuf};

use ureq::http::Uri;

use recant_plan::{Error, Result};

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

/// The lines of NAME=VALUE in a file, without blank ones and comments. No error shows a line, which may be a secret.
pub fn settings(file: Option<&Path>) -> Result<Vec<(String, String)>> {
    let Some(file) = file else { return Ok(Vec::new()) };
    let text = read_text(file)?;
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let setting = |(number, line): (u64, &str)| match line.split_once('=') {
        Some((name, value)) => Ok((name.trim().to_owned(), value.trim().to_owned())),
        None => Err(Error::Run(format!("{}:{number}: expected NAME=VALUE", file.display()))),
    };
    lines.map(setting).collect()
}

pub fn read_text(file: &Path) -> Result<String> {
    let bytes = fs::read(file).map_err(|error| Error::io(file.display(), error))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::Run(format!("{}: this is not UTF-8; save it as that", file.display()))),
    }
}
