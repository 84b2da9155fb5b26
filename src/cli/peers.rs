//! The flags that make a run one of several processes.

use std::path::PathBuf;
use std::time::Duration;

use recant_connectors::PeerOptions;
use recant_plan::{Error, Result};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct PeerArgs {
    /// Run on several processes, which listen at these addresses. They divide the FILEs that all are given, or else each
    /// reads its own. Process 0 writes the output
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',', value_parser = address)]
    #[arg(requires = "process", help_heading = "Running")]
    pub peers: Vec<String>,

    /// Which of --peers this process is, counted from 0
    #[arg(long, value_name = "I", requires = "peers", help_heading = "Running")]
    process: Option<usize>,

    /// How long to wait for the other processes to start, or to give a sign of life [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    #[arg(requires = "peers", help_heading = "Running")]
    peer_timeout: Option<u64>,

    /// A file that is the same for every process, as from `openssl rand -hex 32`. It authenticates and encrypts the
    /// links, and is needed beyond loopback
    #[arg(long, value_name = "FILE", requires = "peers", help_heading = "Running")]
    peer_secret: Option<PathBuf>,
}

impl PeerArgs {
    pub fn options(&self) -> PeerOptions {
        PeerOptions {
            addresses: self.peers.clone(),
            process: self.process.unwrap_or(0),
            timeout: self.peer_timeout.map(Duration::from_secs),
            secret: self.peer_secret.clone(),
        }
    }

    pub fn check(&self) -> Result<()> {
        let Some(process) = self.process else { return Ok(()) };
        let (peers, last) = (&self.peers, self.peers.len() - 1);
        if process > last {
            return Err(Error::Usage(format!("--process {process} is not in --peers, which are 0 to {last}")));
        }
        if let Some(twice) = (0..last).find(|&index| peers[index + 1..].contains(&peers[index])) {
            return Err(Error::Usage(format!("--peers has {} twice; give each process its own port", peers[twice])));
        }
        Ok(())
    }
}

fn address(text: &str) -> Result<String, &'static str> {
    match text.trim().rsplit_once(':').map(|(host, port)| (host, port.parse::<u16>())) {
        Some((host, Ok(1..))) if !host.is_empty() => Ok(text.trim().to_owned()),
        _ => Err("expected HOST:PORT, as in 10.0.0.5:7000"),
    }
}
