//! A trajectory network, drawn over its ink.
//!
//! It is written as paths, not through the canvas, whose element for each run of ink would make a scan's file huge.

use std::fmt::{self, Display, Formatter};
use std::io::Write;

use crate::trajectory::{Direction, Edge, Interval, Network, Node};
use plotters::style::RGBColor;
use recant_formats::output::Destination;

use super::canvas::{MUTED, PALETTE};
use recant_plan::{Error, Result};

const LONGEST_SIDE: f64 = 864.0;
const LARGEST_PIXEL: f64 = 40.0;
const MARGIN: f64 = 48.0;
const LEGEND_WIDTH: f64 = 600.0;

// These bound the file, whatever the picture.
const MOST_CELLS_ON_A_SIDE: f64 = 432.0;
const MOST_EDGES: usize = 2_000;
const MOST_POINTS: usize = 20_000;

const RISE: RGBColor = PALETTE[0];
const FALL: RGBColor = PALETTE[1];
const TURN: RGBColor = PALETTE[2];
const INK: RGBColor = RGBColor(208, 213, 220);

/// Writes the chart, and returns a note if the network is too large to be drawn whole.
pub fn draw_network(network: &Network, mut destination: Destination) -> Result<Option<String>> {
    write!(destination, "{}", Drawing::new(network)).map_err(|error| Error::io(destination.name(), error))?;
    destination.finish()?;
    let edges = network.edges().len();
    Ok((edges > MOST_EDGES).then(|| format!("the chart shows all the ink, but only {MOST_EDGES} of {edges} edges")))
}

/// Points are in the picture's pixels, from the top left corner of the ink.
struct Drawing<'a> {
    network: &'a Network,
    first: i128,
    top: i128,
    width: f64,
    height: f64,
    /// The size of a pixel on the page.
    scale: f64,
}

type Point = (f64, f64);

impl<'a> Drawing<'a> {
    fn new(network: &'a Network) -> Self {
        let intervals = || network.edges().iter().flat_map(Edge::intervals);
        let (first, last) = network.slices().map_or((0, 0), |slices| slices.into_inner());
        let bottom = intervals().map(|interval| interval.low()).min().unwrap_or(0);
        let top = intervals().map(|interval| interval.high()).max().unwrap_or(0);
        let (width, height) = (last.abs_diff(first) as f64 + 1.0, top.abs_diff(bottom) as f64 + 1.0);
        let scale = LARGEST_PIXEL.min(LONGEST_SIDE / width.max(height));
        Self { network, first: first.into(), top: top.into(), width, height, scale }
    }

    /// The middle of an interval, on the boundary before slice `time`.
    fn boundary(&self, time: i128, interval: Interval) -> Point {
        ((time - self.first) as f64, (self.top - i128::from(interval.high())) as f64 + interval.length() as f64 / 2.0)
    }

    fn centre(&self, (time, interval): (i64, Interval)) -> Point {
        let (x, y) = self.boundary(time.into(), interval);
        (x + 0.5, y)
    }

    fn place(&self, node: &Node) -> Point {
        self.boundary(node.time(), node.extent())
    }

    fn on_page(&self, (x, y): Point) -> Point {
        (MARGIN + x * self.scale, MARGIN + y * self.scale)
    }

    /// A large picture is drawn in cells of several pixels, each black if any of its pixels is.
    fn ink(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let cell = (self.width.max(self.height) / MOST_CELLS_ON_A_SIDE).ceil();
        let cell_of = |pixels: i128| (pixels as f64 / cell) as usize;
        let side = MOST_CELLS_ON_A_SIDE as usize + 2;
        let mut columns = vec![vec![false; side]; side];
        for (time, interval) in self.network.edges().iter().flat_map(Edge::slices) {
            let [upper, lower] = [interval.high(), interval.low()].map(|at| cell_of(self.top - i128::from(at)));
            columns[cell_of(i128::from(time) - self.first)][upper..=lower].fill(true);
        }
        let (size, colour) = (cell * self.scale, hex(INK));
        write!(f, r#"<path transform="translate({} {MARGIN}) scale({size:.4})" "#, MARGIN + size / 2.0)?;
        write!(f, r#"stroke="{colour}" shape-rendering="crispEdges" d=""#)?;
        for (x, column) in columns.iter().enumerate() {
            let mut y = 0;
            for run in column.chunk_by(PartialEq::eq) {
                if run[0] {
                    write!(f, "M{x} {y}v{}", run.len())?;
                }
                y += run.len();
            }
        }
        writeln!(f, r#""/>"#)
    }

    fn edges(&self, f: &mut Formatter<'_>, edges: &[Edge]) -> fmt::Result {
        let stride = edges.iter().map(|edge| edge.intervals().len()).sum::<usize>().div_ceil(MOST_POINTS).max(1);
        for (index, edge) in edges.iter().enumerate() {
            let [source, target] = [self.network.source(index), self.network.target(index)]
                .map(|port| self.place(&self.network.nodes()[port.node]));
            let centres = |first: i64, last: i64| {
                let slice = move |time: i64| (time, edge.intervals()[time.abs_diff(edge.first()) as usize]);
                (first..last).step_by(stride).chain([last]).map(slice).map(|slice| self.centre(slice))
            };
            self.line(f, [source].into_iter().chain(centres(edge.first(), edge.last())).chain([target]), MUTED)?;
            for segment in edge.segments().into_iter().step_by(stride) {
                let colour = if segment.direction == Direction::Rise { RISE } else { FALL };
                self.line(f, centres(segment.first, segment.last), colour)?;
            }
        }
        Ok(())
    }

    fn line(&self, f: &mut Formatter<'_>, points: impl Iterator<Item = Point>, colour: RGBColor) -> fmt::Result {
        write!(f, r#"<polyline stroke="{}" points=""#, hex(colour))?;
        points.map(|point| self.on_page(point)).try_for_each(|(x, y)| write!(f, "{x:.1},{y:.1} "))?;
        writeln!(f, r#""/>"#)
    }

    /// The nodes and turns of `edges`, with their letters if there is room.
    fn marks(&self, f: &mut Formatter<'_>, edges: &[Edge]) -> fmt::Result {
        let nodes = self.network.nodes().iter().take_while(|node| {
            edges.len() == self.network.edges().len() || edges.last().is_some_and(|e| node.time() <= e.first().into())
        });
        let turns = edges.iter().flat_map(Edge::turns).map(|turn| {
            let (x, y) = self.centre((turn.first, turn.interval));
            ((x + turn.last.abs_diff(turn.first) as f64 / 2.0, y), 'C', TURN)
        });
        let nodes = nodes.map(|node| (self.place(node), node.kind().letter(), MUTED));
        let marks: Vec<_> = nodes.chain(turns).take(2 * MOST_EDGES).collect();
        let has_room = self.scale >= 12.0 || marks.len() <= 40;
        for (point, letter, colour) in marks {
            let ((x, y), radius) = (self.on_page(point), if has_room { 9 } else { 2 });
            writeln!(f, r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{}"/>"#, hex(colour))?;
            if has_room {
                writeln!(f, r#"<text x="{x:.1}" y="{:.1}">{letter}</text>"#, y + 4.0)?;
            }
        }
        Ok(())
    }

    /// The legend above the picture, and slice times below it.
    fn captions(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [rise, fall, turn] = [RISE, FALL, TURN].map(hex);
        writeln!(
            f,
            r#"<text x="{MARGIN}" y="24">A appear · S split · M merge · X both · D disappear · <tspan fill="{rise}">rise</tspan> · <tspan fill="{fall}">fall</tspan> · <tspan fill="{turn}">C change</tspan></text>"#
        )?;
        let last = self.first + self.width as i128 - 1;
        let digits = self.first.to_string().len().max(last.to_string().len()) as f64;
        let step = ((10.0 * digits + 16.0) / self.scale).ceil() as usize;
        for offset in (0..self.width as i128).step_by(step).take(LONGEST_SIDE as usize) {
            let (x, y) = self.on_page((offset as f64 + 0.5, self.height));
            writeln!(f, r#"<text x="{x:.1}" y="{:.1}" text-anchor="middle">{}</text>"#, y + 26.0, self.first + offset)?;
        }
        Ok(())
    }
}

impl Display for Drawing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (right, bottom) = self.on_page((self.width, self.height));
        let (width, height) = ((right + MARGIN).max(LEGEND_WIDTH).ceil(), (bottom + MARGIN).ceil());
        let edges = &self.network.edges()[..self.network.edges().len().min(MOST_EDGES)];
        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" "#)?;
        writeln!(f, r#"viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">"#)?;
        writeln!(f, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        self.ink(f)?;
        let stroke = (self.scale / 6.0).clamp(1.0, 3.0);
        writeln!(f, r#"<g fill="none" stroke-width="{stroke:.1}" stroke-linejoin="round">"#)?;
        self.edges(f, edges)?;
        writeln!(f, r#"</g><g fill="white" font-weight="bold" text-anchor="middle">"#)?;
        self.marks(f, edges)?;
        writeln!(f, r#"</g><g fill="{}">"#, hex(MUTED))?;
        self.captions(f)?;
        writeln!(f, "</g></svg>")
    }
}

fn hex(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
