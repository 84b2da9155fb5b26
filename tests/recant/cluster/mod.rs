//! Several processes on loopback.

mod failures;
mod lateness;
mod library;
mod results;
mod sharing;

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::thread;

use crate::command::{Folder, RECANT, Run};

/// Addresses that were free a moment ago.
pub fn free_addresses(count: usize) -> Vec<String> {
    let listeners: Vec<_> = (0..count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
    listeners.iter().map(|listener| listener.local_addr().unwrap().to_string()).collect()
}

/// Starts a process for each command line, split at spaces, in which `#` stands for the process's index.
fn start(folder: &Folder, lines: &[&str]) -> Vec<Child> {
    let peers = free_addresses(lines.len()).join(",");
    let start = |(process, line)| {
        let line = format!("{line} --peers {peers} --process #").replace('#', &format!("{process}"));
        let mut command = Command::new(RECANT);
        command.args(line.split_whitespace()).current_dir(folder.path(""));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    lines.iter().enumerate().map(start).collect()
}

pub fn run(folder: &Folder, lines: &[&str]) -> Vec<Run> {
    let finish = |child: Child| thread::spawn(|| child.wait_with_output().unwrap().into());
    let threads: Vec<_> = start(folder, lines).into_iter().map(finish).collect();
    threads.into_iter().map(|thread| thread.join().unwrap()).collect()
}
