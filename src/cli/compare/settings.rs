//! The flags that shape the evaluator, laid over `--config`.

use std::fs;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValue;
use recant_plan::operators::{CompareSettings, ModeName, OpName};
use recant_plan::{Error, Result};

use crate::cli::flags::one_of;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// How two values are compared [default: aggregate]
    #[arg(long, value_parser = one_of(ModeName::ALL.map(|(mode, word, help)| (PossibleValue::new(word).help(help), mode))))]
    mode: Option<ModeName>,

    /// For aggregate and levels: how many numbers become one [default: sum]
    #[arg(long, value_parser = one_of(OpName::ALL.map(|(op, word)| (PossibleValue::new(word), op))))]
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
    pub fn read(&self) -> Result<CompareSettings> {
        let Self { mode, op, threshold, max_depth, seed, .. } = *self;
        let read = |path: &Path| match fs::read_to_string(path) {
            Ok(text) => Ok((path.display().to_string(), text)),
            Err(error) => Err(Error::io(path.display(), error)),
        };
        Ok(CompareSettings {
            mode,
            op,
            threshold,
            max_depth,
            seed,
            config: self.config.as_deref().map(read).transpose()?,
        })
    }
}
