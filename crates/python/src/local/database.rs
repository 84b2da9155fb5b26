//! Tables and views that can be added to, and commits that are all or nothing.
//!
//! One dataflow has all the views, and a store has all the rows. A new view, or a commit that is given up, makes a new
//! dataflow from the store.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use recant_connectors::{Fed, storage_by_name};
use recant_engine::store::Storage;
use recant_engine::{Emit, Session, Weights};
use recant_formats::output::arrow;
use recant_plan::names::same_name;
use recant_plan::{Block, Error, Plan, RowList, Rules, TimeStyle};
use recant_runtime::{Connected, Runner, Store};
use recant_sql::{Catalog, Query};
use serde::{Deserialize, Serialize};

use super::pending::Pending;
use crate::batches::Batches;
use crate::change::Change;
use crate::failure::{Failure, Result};
use crate::feed::{feed, read, turned_away};
use crate::patience::Watch;

/// What a store is known by. This is part of the stored format.
const JOB: &str = "a session of Python's, version 1";
/// A store in memory takes the commits in the background, once there are so many or they have so many bytes.
const UNSAVED_COMMITS: u64 = 256;
const UNSAVED_BYTES: usize = 16 << 20;

/// The store's bookmark. This is part of the stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Saved {
    epoch: u64,
    weights: Weights,
    timezone: Option<String>,
    scripts: Vec<String>,
}

#[derive(Clone)]
struct Definitions {
    catalog: Catalog,
    host: Fed,
}

struct View {
    query: Query,
    /// Its index among the dataflow's outputs.
    output: usize,
    pending: Pending,
}

pub struct Database {
    definitions: Definitions,
    saved: Saved,
    /// The first logical time that is neither saved nor staged.
    saved_time: u64,
    is_durable: bool,
    views: BTreeMap<usize, View>,
    views_made: usize,
    session: Session,
    /// Whether the dataflow lacks a table, or has taken rows that were then given up.
    is_stale: bool,
}

impl Definitions {
    fn add(&mut self, script: &str) -> Result<()> {
        if self.catalog.plan("script", script, &mut self.host)?.has_query {
            return Err(Failure::usage("execute makes tables and views; give a query to view"));
        }
        self.catalog.seal();
        Ok(())
    }

    fn start(&mut self, plan: Plan, connected: Connected, weights: Weights) -> Result<Session> {
        let storage = Storage { weights, ..storage_by_name(&plan, self.catalog.seal())? };
        Ok(Session::builder(plan).emit(Emit::Standing).skip_bad_rows().on(connected, Some(storage)).build()?)
    }
}

impl Database {
    pub fn open(workers: usize, state: Option<PathBuf>, timezone: Option<String>) -> Result<Self> {
        let store = state.as_ref().map_or_else(Store::in_memory, |folder| Store::open(folder, JOB))?.saved_by_hand();
        let connected = Runner::with_workers(workers).ignore_rejections().store(store).connect()?;
        let saved = match connected.bookmark() {
            [] => Saved { timezone: timezone.clone(), ..Saved::default() },
            bytes => {
                postcard::from_bytes(bytes).map_err(|_| Failure::State("Python did not make this state".into()))?
            }
        };
        if timezone.is_some() && timezone != saved.timezone {
            return Err(Failure::State(format!(
                "the state has the zone {}",
                saved.timezone.as_deref().unwrap_or("UTC")
            )));
        }
        let catalog = Catalog::new(Rules { timezone: saved.timezone.clone(), ..Rules::default() })?;
        let mut definitions = Definitions { catalog, host: Fed { corrects: true, ..Fed::default() } };
        saved.scripts.iter().try_for_each(|script| definitions.add(script))?;
        let plan = definitions.catalog.plan_all(&[], &mut definitions.host)?;
        let (session, views) = (definitions.start(plan, connected, saved.weights)?, BTreeMap::new());
        let mut database = Self {
            definitions,
            saved,
            saved_time: session.runner().time(),
            is_durable: state.is_some(),
            views,
            views_made: 0,
            session,
            is_stale: false,
        };
        // The rows that a view has with no input come in the first logical time, so every later dataflow replays them.
        if database.session.runner().time() == 0 {
            database.session.commit()?;
            database.save(database.saved.clone())?;
        }
        Ok(database)
    }

    /// A script that it has had before changes nothing, so that a program with a state can be run again.
    pub fn execute(&mut self, script: String, watch: &Watch) -> Result<()> {
        if self.saved.scripts.contains(&script) {
            return Ok(());
        }
        let (mut definitions, mut saved) = (self.definitions.clone(), self.saved.clone());
        definitions.add(&script)?;
        // A dataflow that cannot be built would take the store with it.
        Session::builder(definitions.catalog.plan_all(&[], &mut definitions.host)?).build()?;
        // The save would also take the rows of a commit that was given up.
        if self.session.runner().time() > self.saved_time {
            self.restart()?;
        }
        saved.scripts.push(script);
        watch.settle()?;
        self.save(saved)?;
        self.is_stale |= definitions.host.tables.len() > self.definitions.host.tables.len();
        self.definitions = definitions;
        Ok(())
    }

    pub fn add_view(&mut self, sql: &str, watch: &Watch) -> Result<usize> {
        let Definitions { mut catalog, mut host } = self.definitions.clone();
        let (tables, mut script) = (host.tables.len(), catalog.plan("query", sql, &mut host)?);
        let query =
            script.outputs.pop().filter(|_| script.has_query && !script.explains && host.tables.len() == tables);
        let query = query.ok_or_else(|| Failure::usage("a view is one query; give other statements to execute"))?;
        self.views_made += 1;
        self.views.insert(self.views_made, View { query, output: 0, pending: Pending::default() });
        let outcome = self.restart().and_then(|mut results| {
            self.session.changes()?;
            self.session.failure().map_or(Ok(()), |why| Err(Error::run(why)))?;
            watch.settle().map(|()| results.swap_remove(self.views.len() - 1))
        });
        let epoch = self.saved.epoch;
        let rows = outcome.inspect_err(|_| {
            self.drop_view(self.views_made);
            self.is_stale = true;
        })?;
        self.view(self.views_made)?.pending.push(epoch, rows);
        Ok(self.views_made)
    }

    /// Its operators go with the next dataflow.
    pub fn drop_view(&mut self, view: usize) {
        self.is_stale |= self.views.remove(&view).is_some();
    }

    /// Returns the epoch, and the warnings.
    pub fn commit(&mut self, changes: Vec<Change>, watch: &Watch) -> Result<(u64, Vec<String>)> {
        self.refresh()?;
        let sources = changes.iter().map(|change| self.source(&change.table)).collect::<Result<Vec<_>>>()?;
        let (mut warnings, mut replacements) = (Vec::new(), BTreeMap::<usize, Vec<Arc<dyn Block>>>::new());
        let replaced = Vec::from_iter(changes.iter().zip(&sources).map(|(it, &source)| it.replaces.then_some(source)));
        self.is_stale = true;
        for (index, (change, source)) in changes.into_iter().zip(sources).enumerate() {
            if replaced[index + 1..].contains(&Some(source)) {
                continue;
            }
            let mut held = replaced.contains(&Some(source)).then(|| replacements.entry(source).or_default());
            let (own, session) = (self.session.plan().sources()[source].clone(), &mut self.session);
            let options = self.definitions.host.tables[&own.name].clone();
            read(change.rows, change.retracts, &own, options, watch, &mut warnings, |block| match &mut held {
                Some(blocks) => {
                    blocks.push(block);
                    Ok(())
                }
                None => feed(session, source, block),
            })?;
        }
        replacements.into_iter().try_for_each(|(source, blocks)| self.session.replace(source, blocks))?;
        let rejected = self.session.commit()?;
        rejected.iter().find(|row| row.is_bad()).map_or(Ok(()), |row| Err(Failure::from(row)))?;
        let outputs = 0..self.session.plan().outputs().len();
        let mut changes = outputs.map(|output| self.session.changes_of(output)).collect::<Result<Vec<_>, _>>()?;

        watch.settle()?;
        self.save(Saved { epoch: self.saved.epoch + 1, weights: self.session.weights(), ..self.saved.clone() })?;
        self.is_stale = false;
        for View { output, pending, .. } in self.views.values_mut() {
            pending.push(self.saved.epoch, std::mem::take(&mut changes[*output]));
        }
        warnings.extend(turned_away(&rejected));
        Ok((self.saved.epoch, warnings))
    }

    pub fn result(&mut self, view: usize) -> Result<Batches> {
        self.refresh()?;
        let output = self.view(view)?.output;
        let (rows, plan) = (self.session.result_of(output)?, &self.session.plan().outputs()[output]);
        Ok(Batches::of_result(plan, &rows))
    }

    pub fn changes(&mut self, view: usize, watch: &Watch) -> Result<Batches> {
        self.refresh()?;
        watch.settle()?;
        let View { output, pending, .. } = self.view(view)?;
        let (output, mut epochs) = (*output, std::mem::take(pending).epochs);
        let plan = &self.session.plan().outputs()[output];
        epochs.extend(epochs.is_empty().then(|| (0, RowList::default())));
        let batches = |(epoch, rows): &(u64, RowList)| {
            let batches =
                arrow::changes(&plan.schema().fields, rows.retractions_first(), &plan.clock(), TimeStyle::Number);
            Vec::from_iter(batches.into_iter().map(|batch| (*epoch, batch)))
        };
        Batches::of_changes(epochs.iter().flat_map(batches).collect())
    }

    fn view(&mut self, view: usize) -> Result<&mut View> {
        self.views.get_mut(&view).ok_or_else(|| Failure::usage("the view is closed"))
    }

    fn source(&self, table: &str) -> Result<usize> {
        let names = Vec::from_iter(self.session.plan().sources().into_iter().map(|source| &source.name));
        let unknown =
            || Failure::Usage(format!("{table:?} is not one of the tables that take rows, which are {names:?}"));
        names.iter().position(|name| same_name(name, table)).ok_or_else(unknown)
    }

    fn refresh(&mut self) -> Result<()> {
        if self.is_stale { self.restart().map(drop) } else { Ok(()) }
    }

    /// Makes the dataflow anew from what has been committed. Returns the result of each output.
    fn restart(&mut self) -> Result<Vec<RowList>> {
        self.is_stale = true;
        let queries = Vec::from_iter(self.views.values().map(|view| view.query.clone()));
        let plan = self.definitions.catalog.plan_all(&queries, &mut self.definitions.host)?;
        if self.session.runner().bookmark().is_empty() {
            return Err(Failure::State("an earlier failure has closed the store; open another session".into()));
        }
        if !self.is_durable {
            self.session.runner_mut().save_staged()?;
        }
        let connected = self.session.runner_mut().reconnect()?;
        self.session = self.definitions.start(plan, connected, self.saved.weights)?;
        self.views.values_mut().enumerate().for_each(|(output, view)| view.output = output);
        self.is_stale = false;
        Ok(self.session.recovered())
    }

    fn save(&mut self, saved: Saved) -> Result<()> {
        let runner = self.session.runner_mut();
        let bytes = runner.stage(&postcard::to_stdvec(&saved).expect("it is plain data"));
        if self.is_durable {
            runner.save_staged()?;
        } else if bytes > UNSAVED_BYTES || saved.epoch.is_multiple_of(UNSAVED_COMMITS) {
            runner.begin_saving()?;
        }
        (self.saved, self.saved_time) = (saved, runner.time());
        Ok(())
    }
}
