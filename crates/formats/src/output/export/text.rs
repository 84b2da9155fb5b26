//! Prometheus's text format, in which a sketch becomes a classic histogram.

use std::fmt::{self, Display, Write};

use recant_operators::Number;
use recant_operators::sketch::DdSketch;

use super::prometheus::{Exposition, GAUGES, HISTOGRAMS};
use crate::export::ExportError;

pub struct Text {
    pub gauges: Family,
    pub histograms: Family,
}

/// A family's lines belong together, so they wait here.
pub struct Family {
    /// Until it is written, which may happen only once.
    header: Option<String>,
    pub lines: String,
}

impl Default for Text {
    fn default() -> Self {
        Self {
            gauges: Family::new(GAUGES, "gauge", "The value of an aggregate."),
            histograms: Family::new(HISTOGRAMS, "histogram", "The values that a sketch has seen."),
        }
    }
}

impl Exposition for Text {
    fn gauge(&mut self, labels: &[(&str, &str)], value: Number) {
        self.gauges.sample(GAUGES, labels, value);
    }

    fn histogram(&mut self, labels: &[(&str, &str)], sketch: &DdSketch) -> Result<(), ExportError> {
        let labels = Labels(labels).to_string();
        for (bound, count) in cumulative_counts(sketch)? {
            self.histograms
                .line(format_args!("{HISTOGRAMS}_bucket{{{labels},le=\"{}\"}} {count}", Float(bound.into())));
        }
        self.histograms.line(format_args!("{HISTOGRAMS}_count{{{labels}}} {}", sketch.count()));
        Ok(())
    }

    fn drain(&mut self, out: &mut Vec<u8>) {
        self.gauges.drain(out);
        self.histograms.drain(out);
    }
}

impl Family {
    pub fn new(name: &str, kind: &str, help: &str) -> Self {
        Self { header: Some(format!("# HELP {name} {help}\n# TYPE {name} {kind}\n")), lines: String::new() }
    }

    pub fn sample(&mut self, name: impl Display, labels: &[(&str, &str)], value: Number) {
        self.line(format_args!("{name}{{{}}} {}", Labels(labels), Float(value)));
    }

    pub fn drain(&mut self, out: &mut Vec<u8>) {
        if !self.lines.is_empty() {
            out.extend(self.header.take().unwrap_or_default().bytes());
            out.extend(self.lines.bytes());
            self.lines.clear();
        }
    }

    fn line(&mut self, line: fmt::Arguments) {
        writeln!(self.lines, "{line}").expect("a string takes any text");
    }
}

/// How many values are at most each bound. Every bucket gives both of its bounds, or a reader would spread its values
/// over the empty stretch below it.
fn cumulative_counts(sketch: &DdSketch) -> Result<Vec<(f64, i64)>, ExportError> {
    let bound = |index| lower_bound(index, sketch.scale().into());
    // Negative buckets hold their lower bound and not their upper one, while `le` asks for the reverse.
    let below = |index| (-bound(index)).next_down();
    let mut buckets: Vec<_> = sketch.negative_buckets().map(|(i, count)| (below(i + 1), below(i), count)).collect();
    buckets.reverse();
    buckets.push((0f64.next_down(), 0.0, sketch.zero_count()));
    buckets.extend(sketch.positive_buckets().map(|(i, count)| (bound(i), bound(i + 1), count)));

    let (mut counts, mut total) = (Vec::new(), 0i64);
    let mut mark = |bound: f64, total| {
        counts.pop_if(|&mut (last, _)| last == bound);
        counts.push((bound, total));
    };
    for (lower, upper, count) in buckets.into_iter().filter(|&(.., count)| count != 0) {
        mark(lower, total);
        total = total.checked_add(count).filter(|_| count > 0).ok_or(ExportError::NegativeCount)?;
        mark(upper, total);
    }
    mark(f64::INFINITY, total);
    Ok(counts)
}

/// The greatest float that is below the bucket. Infinity's bucket starts after the largest float.
fn lower_bound(index: i32, scale: i32) -> f64 {
    let steps = 1 << scale;
    if index > f64::MAX_EXP * steps {
        return f64::INFINITY;
    }
    let (mantissa, exponent) = (libm::exp2(f64::from(index.rem_euclid(steps)) / f64::from(steps)), index >> scale);
    let bound = libm::scalbn(mantissa, exponent);
    // At both ends of the range of floats, scaling can round up.
    if libm::scalbn(bound, -exponent) > mantissa { bound.next_down() } else { bound }
}

struct Labels<'a>(&'a [(&'a str, &'a str)]);

impl Display for Labels<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (name, text)) in self.0.iter().enumerate() {
            write!(f, "{}{name}=\"", if index > 0 { "," } else { "" })?;
            text.chars().try_for_each(|character| match character {
                '\\' | '"' | '\n' => character.escape_default().fmt(f),
                _ => f.write_char(character),
            })?;
            f.write_char('"')?;
        }
        Ok(())
    }
}

/// A number, with the infinities as Prometheus spells them.
struct Float(Number);

impl Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.to_f64() {
            f64::INFINITY => f.write_str("+Inf"),
            f64::NEG_INFINITY => f.write_str("-Inf"),
            _ => self.0.fmt(f),
        }
    }
}
