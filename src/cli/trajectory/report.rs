//! Finished networks on their way out, the same whether they came from an image or from rows.

use crate::trajectory::Network;
use recant_engine::trajectory_events;
use recant_formats::output::{Destination, Purpose, Writer};
use recant_plan::operators::TrajectoryView;
use recant_plan::{Cell, Clock, Error, Field, Result, Row, Schema, TimeStyle};

use crate::chart::draw_network;
use crate::cli::args::RunArgs;

pub struct Printer {
    view: TrajectoryView,
    has_growth: bool,
    clock: Clock,
    writer: Writer,
    pub plot: Option<Destination>,
}

impl Printer {
    pub fn open(args: &RunArgs, keys: &[Field], view: TrajectoryView, has_growth: bool) -> Result<Self> {
        let columns = Schema::new(keys.to_vec(), 0, view.fields()).output_fields(false)?;
        let open = if columns.len() == 1 { Writer::open_lines } else { Writer::open };
        let plot = args.output.plot.as_deref().map(|path| Destination::open(Some(path), Purpose::Result));
        Ok(Self {
            view,
            has_growth,
            clock: args.rules().clock()?,
            writer: open(&args.output.options(), columns, Purpose::Result)?,
            plot: plot.transpose()?,
        })
    }

    /// Returns notes for standard error. The chart is of the first network.
    pub fn print(
        mut self,
        networks: impl IntoIterator<Item = (Row, Network)>,
        style: TimeStyle,
    ) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        self.writer.show_times(&self.clock, style);
        for (key, network) in networks {
            if let Some(plot) = self.plot.take() {
                notes.extend(draw_network(&network, plot)?);
            }
            let rows = match self.view {
                TrajectoryView::Events => trajectory_events(&network, self.has_growth),
                _ => {
                    let text = if self.has_growth { network.text_with_growth() } else { network.text() };
                    let text = text.map_err(|why| Error::Run(format!("{why}; --events can list it")))?;
                    vec![vec![Cell::Text(text.into())]]
                }
            };
            rows.into_iter().try_for_each(|row| self.writer.row(key.cells().chain(row)))?;
        }
        if let Some(plot) = self.plot {
            draw_network(&Network::default(), plot)?;
        }
        notes.extend(self.writer.finish()?);
        Ok(notes)
    }
}
