//! The flags that `group` and `window` share.

use recant_plan::list;
use recant_plan::operators::AggregateOptions;

const HELP: &str = "\
What to compute, separated by commas:
  count, count:COL       rows; values that are not null
  sum:COL, mean:COL      exact, rounded once
  var:COL, stddev:COL    of a sample, exact
  min:COL, max:COL       exact; also median, mad, entropy (in bits)
  p99:COL, p99.9:COL     any percentile; exact, unless --accuracy is given
  distinct:COL           how many values; exact, unless --accuracy is given
  exact-p99:COL          exact even with --accuracy; also exact-distinct
  hdr-p99:COL            an estimate by HDR histogram; also tdigest-p99
  top5:COL, heavy5:COL   the commonest values: exact; by Space-Saving
  ewma:COL               in windows: the mean, decayed by --half-life
  ddsketch:COL, hll:COL  the sketch, as base64; also hdr and tdigest";

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct AggregateArgs {
    /// The columns to group by, separated by commas [default: one group]
    #[arg(long, value_name = "COLS", value_parser = list::not_empty)]
    key: Vec<String>,

    #[arg(long, value_name = "LIST", required = true, help = HELP)]
    agg: Vec<String>,

    /// Estimate p99 and the like within this relative error, and distinct within about 1%, in bounded memory
    /// [default: exact]
    #[arg(long, value_name = "FRACTION")]
    accuracy: Option<f64>,

    /// Make every retraction a bad row, so that tdigest and heavy keep only their sketches. Their results then depend
    /// on how the rows are divided into logical times
    #[arg(long, conflicts_with = "upsert")]
    append_only: bool,
}

impl AggregateArgs {
    /// A job that began in version 1 keeps that version's sketches, since its closed windows were made with them.
    pub fn options(&self, began_in_version_1: bool) -> AggregateOptions {
        AggregateOptions {
            keys: list::columns(&self.key),
            measures: list::items(&self.agg).map(str::to_owned).collect(),
            accuracy: self.accuracy.or(began_in_version_1.then_some(0.01)),
            append_only: self.append_only,
            windows: None,
        }
    }
}
