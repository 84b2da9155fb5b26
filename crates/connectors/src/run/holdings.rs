//! Fits a job to the tables that a store holds, which an earlier job may have made.

use recant_engine::store::Storage;
use recant_plan::names::same_name;
use recant_plan::{Column, Error, Kind, Plan, Result, Rules, Source};

use super::saved::{Holding, Reading, Saved};

const MEND: &str = "start a new state for this job";

/// Returns the plan with the columns that its sources must carry, and a note if the job is another than the last.
pub fn fit(plan: &Plan, saved: &mut Saved) -> Result<(Plan, Option<String>)> {
    let (sources, job) = (plan.sources(), job(plan)?);
    if saved.position.epoch.is_none() {
        saved.holdings.clear();
    }
    let is_changed = !saved.holdings.is_empty() && saved.job != job;
    if is_changed {
        check_change(&sources, saved)?;
        rearrange(&sources, saved);
        (saved.owes_result, saved.output, saved.causes) = (true, None, None);
    }
    saved.job = job;
    let mut fitted = Vec::new();
    for (index, &source) in sources.iter().enumerate() {
        let slot = slot(saved, index).unwrap_or_else(|| {
            saved.holdings.push(Holding::new(source, index));
            saved.holdings.len() - 1
        });
        let holding = &mut saved.holdings[slot];
        holding.take_rules(source)?;
        let carried = holding.places(source)?.1.into_iter().map(|place| holding.columns[place].clone()).collect();
        fitted.push(Source { carried, ..source.clone() });
    }
    let note = is_changed.then(|| "the job has changed, so it is computed again from the stored rows".to_owned());
    Ok((plan.with_sources(fitted)?, note))
}

/// Says where the store has each source of a plan that has been fitted, and then bound to its inputs.
pub fn place(plan: &Plan, saved: &mut Saved, storage: &mut Storage) -> Result<()> {
    for (index, (source, stored)) in plan.sources().into_iter().zip(&mut storage.sources).enumerate() {
        stored.slot = slot(saved, index).expect("it has been fitted");
        let (holding, kept) = (&mut saved.holdings[stored.slot], source.outline.iter().flat_map(|it| it.kept.clone()));
        let kept = Vec::from_iter(kept);
        if holding.kept.is_empty() {
            holding.kept.clone_from(&kept);
        } else if holding.kept != kept {
            return Err(holding.refusal(format_args!("the columns {:?}, not {kept:?}", holding.kept)));
        }
        let (own, carried) = holding.places(source)?;
        stored.places =
            own.into_iter().chain((0..kept.len()).map(|at| holding.columns.len() + at)).chain(carried).collect();
    }
    let is_left = |&slot: &usize| matches!(saved.holdings[slot].reading, Reading::Left { .. });
    storage.idle_slots = (0..saved.holdings.len()).filter(is_left).collect();
    Ok(())
}

fn slot(saved: &Saved, source: usize) -> Option<usize> {
    saved.holdings.iter().position(|holding| matches!(holding.reading, Reading::By(own) if own == source))
}

/// That a job begins to take retractions changes none of its results.
fn job(plan: &Plan) -> Result<String> {
    let plain = |source: &Source| Source {
        rules: Rules { diff: None, trust_diffs: false, ..source.rules.clone() },
        ..source.clone()
    };
    Ok(plan.with_sources(plan.sources().into_iter().map(plain))?.to_string())
}

fn check_change(sources: &[&Source], saved: &Saved) -> Result<()> {
    let why = match saved.holdings.iter().find(|holding| holding.forgets) {
        Some(_) => "has dropped the rows of its closed windows".to_owned(),
        None if saved.holdings.iter().any(|it| sources.iter().any(|source| source.name == it.name)) => return Ok(()),
        None => format!("has no table {:?}", Vec::from_iter(sources.iter().map(|source| &source.name))),
    };
    Err(Error::Run(format!("the state was made for another job, `{}`, and {why}; {MEND}", saved.job)))
}

/// Brings what is saved for each source into the order of these.
fn rearrange(sources: &[&Source], saved: &mut Saved) {
    for holding in &mut saved.holdings {
        if let Reading::By(index) = holding.reading {
            let (is_upserted, types) = (saved.are_upserted.get(index), saved.types.get(index).cloned());
            let (bookmark, types) = (saved.position.bookmark(index), types.unwrap_or_default());
            holding.reading = Reading::Left { bookmark, is_upserted: is_upserted == Some(&true), types };
        }
    }
    (saved.position.inputs, saved.are_upserted, saved.types) = Default::default();
    for (index, source) in sources.iter().enumerate() {
        let holding = saved.holdings.iter_mut().find(|holding| holding.name == source.name);
        let (bookmark, is_upserted, types) =
            match holding.map(|it| std::mem::replace(&mut it.reading, Reading::By(index))) {
                Some(Reading::Left { bookmark, is_upserted, types }) => (bookmark, is_upserted, types),
                _ => (Default::default(), !source.identity().is_empty(), Vec::new()),
            };
        saved.position.inputs.push(bookmark);
        saved.are_upserted.push(is_upserted);
        saved.types.push(types);
    }
}

/// A command's windows drop their rows as they close. Those of a query leave that to a barrier, and the store has all.
fn forgets(source: &Source) -> bool {
    source.timing.lateness.is_some() && source.timing.barrier.is_none()
}

impl Holding {
    fn new(source: &Source, index: usize) -> Self {
        Self {
            name: source.name.clone(),
            columns: source.columns.clone(),
            kept: Vec::new(),
            terms: source.terms(),
            has_diff: false,
            trusts_diffs: false,
            forgets: forgets(source),
            reading: Reading::By(index),
        }
    }

    fn take_rules(&mut self, source: &Source) -> Result<()> {
        let (rules, shown) =
            (&source.rules, |terms: &str| if terms.is_empty() { "the defaults".into() } else { format!("`{terms}`") });
        if self.terms != source.terms() {
            return Err(self.refusal(format_args!(
                "been read with {}, not {}",
                shown(&self.terms),
                shown(&source.terms())
            )));
        }
        if self.has_diff && rules.diff.is_none() {
            return Err(self.refusal("had diffs, so it needs --diff"));
        }
        if self.trusts_diffs && !rules.trust_diffs {
            return Err(self.refusal("had diffs that were not checked, so it needs --trust-diffs"));
        }
        (self.has_diff, self.trusts_diffs) = (rules.diff.is_some(), rules.trust_diffs);
        self.forgets |= forgets(source);
        Ok(())
    }

    /// The place of each of the source's columns among its own, and the places that are left.
    fn places(&self, source: &Source) -> Result<(Vec<usize>, Vec<usize>)> {
        let (mut places, mut left) = (Vec::new(), Vec::from_iter(0..self.columns.len()));
        for column in &source.columns {
            let serves = |&place: &usize| self.serves(&self.columns[place], column, source);
            let Some(place) = left.iter().copied().chain(0..self.columns.len()).find(serves) else {
                let held = Vec::from_iter(self.columns.iter().map(Column::to_string)).join(", ");
                return Err(self.refusal(format_args!("no column `{column}`, only ({held})")));
            };
            left.retain(|&other| other != place);
            places.push(place);
        }
        Ok((places, left))
    }

    /// In a column that is also read as a number, `NA` is a null item, but a key like any other.
    fn serves(&self, held: &Column, wanted: &Column, source: &Source) -> bool {
        let drops_na = |kind: &Kind, all: &[Column]| {
            *kind == Kind::Item && all.iter().any(|other| same_name(&other.name, &held.name) && other.kind.is_numeric())
        };
        let is_alike = match (&held.kind, &wanted.kind) {
            (Kind::Key | Kind::Item, Kind::Key | Kind::Item) => {
                let [stored, read, fresh] = [(held, &self.columns), (wanted, &self.columns), (wanted, &source.columns)]
                    .map(|(it, all)| drops_na(&it.kind, all));
                stored == read && read == fresh
            }
            (held, wanted) => held == wanted,
        };
        is_alike && same_name(&held.name, &wanted.name)
    }

    fn refusal(&self, fact: impl std::fmt::Display) -> Error {
        Error::Run(format!("the state was made for another job, and its table {:?} has {fact}; {MEND}", self.name))
    }
}
