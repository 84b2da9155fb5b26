//! Finished networks on their way out, the same whether they came from an image or from rows.

use recant::trajectory::Network;
use recant_formats::input::{Clock, TimeStyle};
use recant_formats::output::{Column, Destination, Purpose, Role, Writer};
use recant_formats::row::{Cell, Key};

use super::view::View;
use crate::chart::draw_network;
use crate::cli::args::RunArgs;
use crate::failure::{Failure, Result};

pub struct Printer {
    view: View,
    clock: Clock,
    writer: Writer,
    pub plot: Option<Destination>,
}

impl Printer {
    pub fn open(args: &RunArgs, keys: &[String], view: View) -> Result<Self> {
        if let Some(twice) = view.columns().iter().find(|column| keys.contains(&column.name)) {
            return Err(Failure::Usage(format!("the output would have two columns named {:?}", twice.name)));
        }
        let columns: Vec<_> = keys.iter().map(|key| Column::plain(key)).chain(view.columns()).collect();
        let open = if columns.len() == 1 { Writer::open_lines } else { Writer::open };
        let plot = args.output.plot.as_deref().map(|path| Destination::open(Some(path), Purpose::Result));
        Ok(Self {
            view,
            clock: args.input.clock()?,
            writer: open(&args.output.options(), columns, Purpose::Result)?,
            plot: plot.transpose()?,
        })
    }

    /// Returns notes for standard error. The chart is of the first network.
    pub fn print(
        mut self,
        networks: impl IntoIterator<Item = (Key, Network)>,
        style: TimeStyle,
    ) -> Result<Vec<String>> {
        let (columns, mut notes) = (self.view.columns(), Vec::new());
        for (key, network) in networks {
            if let Some(plot) = self.plot.take() {
                notes.extend(draw_network(&network, plot)?);
            }
            let rows = self.view.rows(&network).map_err(|why| Failure::Run(format!("{why}; --events can list it")))?;
            for row in rows {
                let cells = row.into_iter().zip(&columns).map(|(cell, column)| match cell {
                    Cell::Number(time) if column.role == Role::Time => self.clock.time_cell(time, style),
                    cell => cell,
                });
                self.writer.row(&key.cells().chain(cells).collect::<Vec<_>>())?;
            }
        }
        if let Some(plot) = self.plot {
            draw_network(&Network::default(), plot)?;
        }
        notes.extend(self.writer.finish()?);
        Ok(notes)
    }
}
