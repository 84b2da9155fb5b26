//! `recant trajectory`.

mod pixels;
mod report;

use std::path::Path;

use crate::trajectory::Network;
use recant_formats::input::image::Picture;
use recant_plan::operators::TrajectoryView;
use recant_plan::{Error, Result, Row, TimeStyle, list};

use super::args::{Emit, RunArgs};
use super::console::print_notes;
use report::Printer;

pub const EXAMPLES: &str = "\
Without --time, FILE is one image: PNG, PBM, or text art with # for black and . or a space for white. A column is a \
slice of time, and position 0 is the bottom row.

Examples:
  recant trajectory alphabet/A.txt --plot A.svg
  recant trajectory scan.png --invert --events
  recant trajectory pixels.csv --time x --position y --key page --diff diff --epoch epoch --emit changes";

#[derive(clap::Args)]
#[command(mut_arg("files", |files| files.help("An image or, with --time, files of rows. None, or -, is standard input")))]
#[command(mut_arg("plot", |plot| plot.help("Also draw the network over the ink")))]
pub struct TrajectoryArgs {
    /// List the nodes, edges and changes of direction with their times, in place of the canonical text
    #[arg(long)]
    events: bool,

    /// Add to each edge where it expands (e) and contracts (c)
    #[arg(long)]
    growth: bool,

    /// The image is light on dark
    #[arg(long, conflicts_with = "time")]
    invert: bool,

    /// Read a row for each black pixel, in place of an image: the column with its slice, counted from left to right
    #[arg(long, value_name = "COL", requires = "position")]
    time: Option<String>,

    /// The column with the pixel's place in its slice, an integer that rises upwards
    #[arg(long, value_name = "COL", requires = "time")]
    position: Option<String>,

    /// The columns that tell one picture from another, separated by commas
    #[arg(long, value_name = "COLS", requires = "time", conflicts_with = "plot")]
    key: Vec<String>,

    #[command(flatten)]
    run: RunArgs,
}

impl TrajectoryArgs {
    pub fn run(&self) -> Result<()> {
        let view = if self.events { TrajectoryView::Events } else { TrajectoryView::Text };
        match (&self.time, &self.position) {
            (Some(time), Some(position)) => {
                pixels::run(&self.run, &list::columns(&self.key), time, position, view, self.growth)
            }
            _ => self.read_image(view),
        }
    }

    fn read_image(&self, view: TrajectoryView) -> Result<()> {
        let path = match &self.run.input.files[..] {
            [] => Path::new("-"),
            [path] => path,
            _ => return Err(Error::Usage("trajectory takes one image, or rows with --time and --position".into())),
        };
        if let Some(flag) = self.flag_for_rows() {
            return Err(Error::Usage(format!("{flag} is for pixel rows; give --time and --position too")));
        }
        self.run.check_paths([])?;
        let printer = Printer::open(&self.run, &[], view, self.growth)?;
        let picture = Picture::read(path, self.invert)?;
        let notes = printer.print([(Row::default(), Network::of(&picture.bitmap))], TimeStyle::Number)?;
        print_notes(picture.note.into_iter().chain(notes));
        Ok(())
    }

    /// A flag that an image would have to ignore.
    fn flag_for_rows(&self) -> Option<&'static str> {
        let (run, input) = (&self.run, &self.run.input);
        let flags = [
            ("--emit", run.emit != Emit::Result),
            ("--input", input.input.is_some()),
            ("--diff", input.diff.is_some()),
            ("--upsert", !input.upsert.is_empty()),
            ("--epoch", input.epoch.is_some()),
            ("--delimiter", input.delimiter.is_some()),
            ("--encoding", input.encoding.is_some()),
            ("--rejects", run.rejects.is_some()),
            ("--follow", input.follow),
            ("--why", run.why.is_some()),
            ("--stats", run.stats),
            ("--state", run.state.is_some()),
            ("--peers", run.has_peers()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}
