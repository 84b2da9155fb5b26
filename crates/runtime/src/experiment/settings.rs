//! The conditions of one measurement.

use std::fmt;

/// What a [`sweep`](super::Experiment::sweep) varies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Setting {
    /// The changes in each logical time: [`Experiment::change_size`](super::Experiment::change_size).
    ChangeSize,
    /// The changes before the first measured one: [`Experiment::history`](super::Experiment::history).
    History,
    /// How far the watermark trails: [`Experiment::lateness`](super::Experiment::lateness).
    Lateness,
    /// The threads: [`Experiment::workers`](super::Experiment::workers).
    Workers,
}

impl Setting {
    pub(super) const ALL: [Self; 4] = [Self::ChangeSize, Self::History, Self::Lateness, Self::Workers];
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ChangeSize => "change size",
            Self::History => "history",
            Self::Lateness => "lateness",
            Self::Workers => "workers",
        })
    }
}

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub(super) name: String,
    pub(super) change_size: Option<usize>,
    pub(super) history: usize,
    pub(super) lateness: Option<u64>,
    pub(super) workers: usize,
    pub(super) times: usize,
}

impl Settings {
    pub(super) fn new(name: String) -> Self {
        Self { name, change_size: None, history: 0, lateness: None, workers: 1, times: usize::MAX }
    }

    pub(super) fn get(&self, setting: Setting) -> Option<u64> {
        match setting {
            Setting::ChangeSize => self.change_size.map(|size| size as u64),
            Setting::History => Some(self.history as u64),
            Setting::Lateness => self.lateness,
            Setting::Workers => Some(self.workers as u64),
        }
    }

    pub(super) fn with(&self, setting: Setting, value: u64) -> Self {
        let (mut settings, count) = (self.clone(), usize::try_from(value).unwrap_or(usize::MAX));
        match setting {
            Setting::ChangeSize => settings.change_size = Some(count),
            Setting::History => settings.history = count,
            Setting::Lateness => settings.lateness = Some(value),
            Setting::Workers => settings.workers = count,
        }
        settings
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let given = Setting::ALL.into_iter().filter_map(|setting| Some(format!("{setting} {}", self.get(setting)?)));
        write!(f, "{} ({})", self.name, given.collect::<Vec<_>>().join(", "))
    }
}
