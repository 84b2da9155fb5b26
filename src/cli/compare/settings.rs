//! The flags that shape the evaluator, laid over `--config`.

use std::path::PathBuf;

use crate::compare::{Evaluator, Mode};
use clap::ValueEnum;
use toml::Spanned;

use super::config::{Config, Source};
use super::names::{ModeName, OpName};
use recant_plan::{Error, Result};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// How two values are compared [default: aggregate]
    #[arg(long)]
    mode: Option<ModeName>,

    /// For aggregate and levels: how many numbers become one [default: sum]
    #[arg(long)]
    op: Option<OpName>,

    /// For structure, euclidean, cosine and jaccard: stable at this distance or less, or this similarity or more; else mixed
    #[arg(long, value_name = "NUMBER", allow_negative_numbers = true)]
    threshold: Option<f64>,

    /// Leave everything below this level unseen. The value itself is at level 0
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,

    /// The seed of the random rules in --config [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Rules, estimation, models and search, in TOML. Flags override it
    #[arg(long, value_name = "FILE.toml")]
    pub config: Option<PathBuf>,
}

impl Settings {
    /// Also gives all the settings as text, which is part of the plan's.
    pub fn evaluator(&self) -> Result<(Mode, Evaluator, String)> {
        let source = self.config.as_deref().map(Source::read).transpose()?.unwrap_or_default();
        let mut config = source.parse()?;
        let mode = self.mode(&config, &source)?;
        let mut evaluator = Evaluator::new(mode);
        if let Some(threshold) = self.threshold {
            evaluator = evaluator.threshold(threshold)?;
        } else if let Some(threshold) = &config.threshold
            && (self.mode.is_none() || matches!(mode, Mode::Structure | Mode::Measure(_)))
        {
            evaluator = source.blame(threshold, evaluator.threshold(*threshold.get_ref()))?;
        }
        config.max_depth = self.max_depth.or(config.max_depth);
        config.seed = self.seed.unwrap_or(config.seed);
        let op = self.op.or(config.op.clone().map(Spanned::into_inner)).unwrap_or_default();
        let names = [self.mode.unwrap_or(config.mode).to_possible_value(), op.to_possible_value()];
        let mut words: Vec<_> = names.iter().flatten().map(|name| name.get_name().to_owned()).collect();
        words.extend(self.threshold.map(|threshold| format!("threshold {threshold}")));
        words.extend(config.max_depth.map(|depth| format!("max-depth {depth}")));
        words.extend((config.seed != 0).then(|| format!("seed {}", config.seed)));
        words.extend(
            self.config
                .as_ref()
                .map(|_| format!("config {:.16}", blake3::hash(source.text.as_bytes()).to_hex().as_str())),
        );
        Ok((mode, config.apply(evaluator, &source)?, words.join(" ")))
    }

    /// A setting that the mode has no use for is a mistake, unless it is in a file whose mode `--mode` overrides.
    fn mode(&self, config: &Config, source: &Source) -> Result<Mode> {
        let op = self.op.or(config.op.clone().map(Spanned::into_inner)).unwrap_or_default();
        let unequal = config.unequal.as_ref().map(|unequal| unequal.get_ref().0).unwrap_or_default();
        let mode = self.mode.unwrap_or(config.mode).with(op.into(), unequal);
        let takes_op = matches!(mode, Mode::Aggregate(_) | Mode::Levels(_));
        if self.op.is_some() && !takes_op {
            return Err(Error::Usage("--op is for the modes aggregate and levels".into()));
        }
        match (&config.op, &config.unequal) {
            _ if self.mode.is_some() => Ok(mode),
            (Some(op), _) if !takes_op => source.blame(op, Err("op is for the modes aggregate and levels")),
            (_, Some(unequal)) if !matches!(mode, Mode::Elementwise(_)) => {
                source.blame(unequal, Err("unequal is for the mode elementwise"))
            }
            _ => Ok(mode),
        }
    }
}
