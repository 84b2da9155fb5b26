//! Standard error: notes, and on a terminal a progress bar.

use std::io::{self, IsTerminal, Write};

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

#[derive(Clone)]
pub struct Console {
    /// indicatif hides it unless standard error is a terminal.
    bar: ProgressBar,
    shares_terminal: bool,
}

impl Console {
    pub fn new() -> Self {
        let bar = ProgressBar::hidden().with_finish(ProgressFinish::AndClear);
        Self { bar, shares_terminal: io::stdout().is_terminal() }
    }

    pub fn begin_progress(&self, total_bytes: Option<u64>) {
        let template = match total_bytes {
            Some(_) => "{wide_bar} {percent:>3}% {msg} rows, {eta} left",
            None => "{spinner} {msg} rows in {elapsed}",
        };
        total_bytes.into_iter().for_each(|total| self.bar.set_length(total));
        self.bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        self.bar.set_draw_target(ProgressDrawTarget::stderr());
    }

    pub fn show_progress(&self, bytes: u64, rows: u64) {
        if !self.bar.is_hidden() {
            self.bar.set_message(HumanCount(rows).to_string());
            self.bar.set_position(bytes);
        }
    }

    pub fn end_progress(&self) {
        self.bar.finish_and_clear();
    }

    /// Takes the bar off the screen while `write` may be printing on it.
    pub fn aside<R>(&self, write: impl FnOnce() -> R) -> R {
        if self.shares_terminal { self.bar.suspend(write) } else { write() }
    }

    pub fn note(&self, note: &str) {
        self.print(&format!("note: {note}"));
    }

    /// A note that cannot be shown is no reason to lose the result.
    pub fn print(&self, text: &str) {
        let _ = self.bar.suspend(|| writeln!(io::stderr(), "{text}"));
    }
}
