//! Standard error: notes, and on a terminal a progress bar.

use std::io::{self, IsTerminal, Write};

use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use recant_connectors::{Console, Stats};
use recant_plan::Error;

pub struct Terminal {
    /// indicatif hides it unless standard error is a terminal.
    bar: ProgressBar,
    shares_terminal: bool,
}

impl Terminal {
    pub fn new() -> Self {
        let bar = ProgressBar::hidden().with_finish(ProgressFinish::AndClear);
        Self { bar, shares_terminal: io::stdout().is_terminal() }
    }

    /// A note that cannot be shown is no reason to lose the result.
    fn print(&self, text: &str) {
        let _ = self.bar.suspend(|| writeln!(io::stderr(), "{text}"));
    }
}

/// For a command that has no rows to drive.
pub fn print_notes(notes: impl IntoIterator<Item = String>) {
    let terminal = Terminal::new();
    notes.into_iter().for_each(|note| terminal.note(&note));
}

impl Console for Terminal {
    fn begin_progress(&self, total_bytes: Option<u64>) {
        let template = match total_bytes {
            Some(_) => "{wide_bar} {percent:>3}% {msg} rows, {eta} left",
            None => "{spinner} {msg} rows in {elapsed}",
        };
        total_bytes.into_iter().for_each(|total| self.bar.set_length(total));
        self.bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        self.bar.set_draw_target(ProgressDrawTarget::stderr());
    }

    fn show_progress(&self, bytes: u64, rows: u64) {
        if !self.bar.is_hidden() {
            self.bar.set_message(HumanCount(rows).to_string());
            self.bar.set_position(bytes);
        }
    }

    fn end_progress(&self) {
        self.bar.finish_and_clear();
    }

    fn aside(&self, write: &mut dyn FnMut()) {
        if self.shares_terminal { self.bar.suspend(write) } else { write() }
    }

    fn note(&self, note: &str) {
        self.print(&format!("note: {note}"));
    }

    fn abort(&self, failure: &Error) -> ! {
        self.bar.finish_and_clear();
        self.print(&format!("error: {failure}"));
        std::process::exit(1)
    }

    fn show_stats(&self, stats: &Stats) {
        let (elapsed, [p50, p95, p99]) = (stats.began.elapsed(), [0.5, 0.95, 0.99].map(|q| stats.latency(q)));
        let lines = [
            format!("rows           {}", stats.rows),
            format!("late rows      {}", stats.late_rows),
            format!("rate           {:.0} rows/s over {elapsed:.2?}", stats.rows as f64 / elapsed.as_secs_f64()),
            format!("logical times  {}", stats.logical_times()),
            format!("latency        p50 {p50:.2?}, p95 {p95:.2?}, p99 {p99:.2?}"),
            format!("peak state     {}", HumanBytes(stats.peak_bytes as u64)),
        ];
        self.print(&lines.join("\n"));
    }
}
