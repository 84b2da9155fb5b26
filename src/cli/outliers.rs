//! `recant outliers`.

use recant_plan::operators::{Alerts, Outliers};
use recant_plan::{Kind, Operator, Plan, Result, list};

use super::args::RunArgs;

pub const EXAMPLES: &str = "\
z is 0.6745 (value - median) / MAD, by the median and the median absolute deviation of the value's key. Where the
MAD is 0, z is (value - median) / (1.253314 x the mean distance from the median).

Examples:
  recant outliers requests.csv --value latency_ms --key host --diff diff
  recant outliers requests.csv --value latency_ms --key host --diff diff --time time --plot outliers.svg
  recant outliers load.csv --value load --time time --season 1d --baseline 14d --threshold 8 --plot alerts.svg";

#[derive(clap::Args)]
pub struct OutliersArgs {
    /// The column with the numbers
    #[arg(long, value_name = "COL")]
    value: String,

    /// The columns whose groups are judged apart, separated by commas [default: one group]
    #[arg(long, value_name = "COLS", value_parser = list::not_empty)]
    key: Vec<String>,

    /// A value is an outlier if its z is farther than this from 0
    #[arg(long, value_name = "Z", default_value_t = 3.5, allow_negative_numbers = true)]
    threshold: f64,

    /// Print each outlying row with its time from this column, in place of each outlying value once
    #[arg(long, value_name = "COL")]
    time: Option<String>,

    /// Judge each row by those of this span before it, and not by all
    #[arg(long, value_name = "DURATION", requires = "time")]
    baseline: Option<String>,

    /// Judge each row by those at the same point of earlier periods of this length, as 1d, by the clocks of --timezone
    #[arg(long, value_name = "DURATION", requires = "time")]
    season: Option<String>,

    #[command(flatten)]
    pub run: RunArgs,
}

impl OutliersArgs {
    pub fn run(&self) -> Result<()> {
        let clock = self.run.rules().clock()?;
        let length = |flag, text: &Option<String>| text.as_ref().map(|text| clock.duration(flag, text)).transpose();
        let (span, season) = (length("--baseline", &self.baseline)?, length("--season", &self.season)?);
        let timed_length = clock.longest_timed(self.baseline.iter().chain(&self.season));
        // The chart needs the normal rows too, which the report then leaves out.
        let alerts = span.or(season).map(|_| Alerts { span, season, clock, lists_all: self.run.output.plot.is_some() });
        self.run.run(|_| {
            let (mut source, alerts) = (self.run.source(), alerts.clone());
            source.timing.timed_length = timed_length;
            let keys = source.add_keys(&list::columns(&self.key));
            let time = self.time.as_deref().map(|time| source.add(&list::column(time), Kind::Time));
            let value = source.add(&list::column(&self.value), Kind::Number);
            Plan::source(source)?.then(Operator::Outliers(Outliers {
                keys,
                value,
                time,
                threshold: self.threshold,
                alerts,
            }))
        })
    }
}
