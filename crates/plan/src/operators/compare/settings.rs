//! The settings that shape an evaluator, laid over those of a config file.

use recant_operators::compare::{Evaluator, Mode};
use toml::Spanned;

use super::config::{Config, Source};
use super::names::{ModeName, OpName};
use crate::error::{Error, Result};

#[derive(Default)]
pub struct CompareSettings {
    pub mode: Option<ModeName>,
    pub op: Option<OpName>,
    pub threshold: Option<f64>,
    pub max_depth: Option<usize>,
    pub seed: Option<u64>,
    /// The name by which a mistake is reported, and the TOML.
    pub config: Option<(String, String)>,
}

impl CompareSettings {
    /// Also gives all the settings as text, which is part of the plan's.
    pub fn evaluator(&self) -> Result<(Mode, Evaluator, String)> {
        let source = self.config.clone().map(|(name, text)| Source { name, text }).unwrap_or_default();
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
        let mut words = vec![self.mode.unwrap_or(config.mode).word().to_owned(), op.word().to_owned()];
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
            return Err(Error::Usage("op is for the modes aggregate and levels".into()));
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
