//! A user's days with one state: each run gives what the intended rows give, or stops and changes nothing.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, mem, thread};

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::workload::random;
use crate::command::{Folder, RECANT};
use crate::formats::gzip;

const JOB: &str = "group --key k --agg count,sum:v,max:v --batch 2 --state state";
const HEADER: &str = "id,k,v\n";

struct User {
    folder: Folder,
    random: Xoshiro256PlusPlus,
    /// The rows of `app.log`, of which the last may be half written.
    log: String,
    /// The other rows that are meant to count.
    others: String,
    /// The endings of the rotated logs, from `app.log.1` on.
    rotated: Vec<&'static str>,
    names: usize,
}

impl User {
    /// No two rows have the same id, so only a copy begins as another file does.
    fn new_rows(&mut self) -> String {
        let row = |user: &mut Self| {
            format!("{},k{},{}\n", user.name(), user.random.random_range(0..3), user.random.random_range(1..100))
        };
        (0..self.random.random_range(1..6)).map(|_| row(self)).collect()
    }

    fn name(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    fn write(&self, name: &str, rows: &str) {
        let text = format!("{HEADER}{rows}");
        fs::write(self.folder.path(name), if name.ends_with(".gz") { gzip(&text) } else { text.into() }).unwrap();
    }

    fn grow(&mut self) {
        if !self.log.is_empty() && !self.log.ends_with('\n') {
            self.log += ["\n", "7\n", "42\n"][self.random.random_range(0..3)];
        }
        let rows = self.new_rows();
        self.log += if self.random.random_bool(0.4) { rows.trim_end() } else { &rows };
    }

    /// Counts the log's rows as they stand among the others.
    fn keep(&mut self, rows: &str) {
        self.others.extend(rows.lines().map(|row| format!("{row}\n")));
    }

    fn intended(&self) -> Vec<String> {
        let mut groups = BTreeMap::<&str, Vec<u64>>::new();
        for row in self.others.lines().chain(self.log.lines()) {
            let cells: Vec<_> = row.split(',').collect();
            groups.entry(cells[1]).or_default().push(cells[2].parse().unwrap());
        }
        let line = |(key, values): (&str, Vec<u64>)| {
            format!("{key},{},{},{}", values.len(), values.iter().sum::<u64>(), values.iter().max().unwrap())
        };
        groups.into_iter().map(line).collect()
    }

    /// The run may be killed a few times first.
    fn succeeds(&mut self, rest: &str) {
        self.write("app.log", &self.log);
        let line = format!("{JOB} {rest} -w {}", self.random.random_range(1..=3));
        while self.random.random_bool(0.4) {
            let mut command = Command::new(RECANT);
            command.args(line.split_whitespace()).current_dir(self.folder.path(""));
            let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            thread::sleep(Duration::from_micros(self.random.random_range(0..60_000)));
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        assert_eq!(self.folder.run(&line, "").rows(), self.intended(), "{line}");
    }

    fn stops(&self, files: &str, before: &[String]) {
        self.write("app.log", &self.log);
        self.folder.run(&format!("{JOB} {files}"), "").fails(1, &["--snapshot", "--append"]);
        assert_eq!(self.folder.run(JOB, HEADER).rows(), before, "{files} changed the state");
    }

    fn perhaps_append(&mut self) -> &'static str {
        if self.random.random_bool(0.3) { "--append" } else { "" }
    }

    fn append(&mut self) {
        self.grow();
        let flag = self.perhaps_append();
        self.succeeds(&format!("app.log {flag}"));
    }

    fn rotate(&mut self) {
        if self.log.is_empty() || self.random.random_bool(0.5) {
            self.grow();
        }
        for (index, ending) in self.rotated.iter().enumerate().rev() {
            let [from, to] =
                [index + 1, index + 2].map(|number| self.folder.path(&format!("app.log.{number}{ending}")));
            fs::rename(from, to).unwrap();
        }
        self.rotated.insert(0, if self.random.random_bool(0.5) { ".gz" } else { "" });
        let old = mem::take(&mut self.log);
        self.write(&format!("app.log.1{}", self.rotated[0]), &old);
        self.keep(&old);
        self.grow();

        let older = self.rotated.iter().zip(1..).map(|(ending, number)| format!("app.log.{number}{ending}"));
        let mut files: Vec<_> = ["app.log".to_owned()].into_iter().chain(older).collect();
        if self.random.random_bool(0.5) {
            files.reverse();
        }
        let flag = self.perhaps_append();
        self.succeeds(&format!("{} {flag}", files.join(" ")));
    }

    /// Replaces one row, or cuts the log off there.
    fn edit(&mut self) {
        let (before, old) = (self.intended(), self.log.clone());
        let rows: Vec<_> = old.split_inclusive('\n').collect();
        let at = self.random.random_range(0..rows.len());
        self.log = rows[..at].concat();
        if self.random.random_bool(0.6) {
            let edited = self.new_rows();
            self.log += &(edited + &rows[at + 1..].concat());
        }
        self.stops("app.log", &before);
        if self.random.random_bool(0.3) {
            self.keep(&old);
            return self.succeeds("app.log --append");
        }
        // The rotated logs are no part of the snapshot, and are thrown away.
        self.rotated.clear();
        if self.random.random_bool(0.5) {
            self.others.clear();
        }
        self.write("export.csv", &self.others);
        self.succeeds("export.csv app.log --snapshot");
    }

    fn copy(&mut self) {
        let (before, log, fresh, number) = (self.intended(), self.log.clone(), self.new_rows(), self.name());
        let files = [format!("new-{number}.csv"), format!("copy-{number}.csv.gz")];
        self.write(&files[0], &fresh);
        self.write(&files[1], &log);
        self.stops(&files.join(" "), &before);
        self.keep(&(fresh + &log));
        self.succeeds(&format!("{} --append", files.join(" ")));
    }
}

/// `RECANT_DAYS` sets how many users there are.
#[test]
fn every_run_is_right_or_stops() {
    for seed in 0..std::env::var("RECANT_DAYS").map_or(4, |users| users.parse().unwrap()) {
        let (log, others, rotated) = Default::default();
        let mut user = User { folder: Folder::new(), random: random(seed), log, others, rotated, names: 0 };
        for day in 0..20 {
            let choice = if user.log.is_empty() { 0 } else { user.random.random_range(0..7) };
            println!("user {seed}, day {day}: {choice}");
            match choice {
                0 | 1 => user.append(),
                2 | 3 => user.rotate(),
                4 | 5 => user.edit(),
                _ => user.copy(),
            }
        }
    }
}
