//! All the jobs.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::thread;

use prost::Message;
use tokio::runtime::Handle;
use tonic::Status;

use super::api::JobOptions;
use super::connect::Systems;
use super::folder::{JobFolder, open_state};
use super::job::{self, Definition, Engine, Job, Settings};
use super::log;
use super::options::Options;
use recant_plan::{Error, Result};

const MOST_OPTION_BYTES: usize = 16 << 10;
/// With the scripts that were added. The options of 64 jobs still fit in one message.
const MOST_EXTENDED_BYTES: usize = 60 << 10;
const LONGEST_NAME: usize = 63;

pub struct Registry {
    folder: PathBuf,
    settings: Settings,
    most_jobs: usize,
    systems: Systems,
    jobs: RwLock<BTreeMap<String, Arc<Job>>>,
    /// The lock file, which keeps other processes out. It is held while a job is created or dropped.
    lock: Mutex<File>,
}

impl Registry {
    /// Starts every job that the folder has. One that cannot start is listed as failed.
    pub fn open(options: &Options) -> Result<Self> {
        let (systems, failure) = (Systems::new(options)?, |error| Error::io(options.state.display(), error));
        let (folder, lock) = open_state(&options.state).map_err(failure)?;
        let [most_bytes, backlog_bytes] = [options.max_job_memory, options.backlog].map(|mib| (mib as usize) << 20);
        let settings = Settings { workers: options.workers.into(), most_bytes, backlog_bytes };
        let (jobs, lock) = (RwLock::default(), Mutex::new(lock));
        let registry = Self { folder, settings, most_jobs: options.max_jobs, systems, jobs, lock };
        // An upgrade renames a folder, which a listing that is under way could then show twice.
        let entries: Vec<_> = fs::read_dir(&registry.folder).map_err(failure)?.collect();
        entries.into_iter().try_for_each(|entry| registry.resume(entry?.path())).map_err(failure)?;
        Ok(registry)
    }

    fn resume(&self, path: PathBuf) -> io::Result<()> {
        let Some(folder) = JobFolder::find(path)?.filter(|folder| is_name(&folder.name)) else { return Ok(()) };
        if self.job(&folder.name).is_ok() {
            return Err(io::Error::other(format!("two folders hold a job named {}; move one away", folder.name)));
        }
        let folder = folder.upgrade()?;
        self.start(&folder, folder.definition().map(Arc::new)).map(drop)
    }

    pub fn job(&self, name: &str) -> Result<Arc<Job>, Status> {
        let found = self.jobs.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned();
        found.ok_or_else(|| Status::not_found(format!("there is no job named \"{name:.LONGEST_NAME$}\"")))
    }

    /// By name.
    pub fn jobs(&self) -> Vec<Arc<Job>> {
        self.jobs.read().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    /// It blocks.
    pub fn create(&self, name: String, options: JobOptions) -> Result<Arc<Job>, Status> {
        if !is_name(&name) {
            return Err(Status::invalid_argument(format!(
                "a job's name is 1 to {LONGEST_NAME} of a-z, 0-9, - and _, and starts with a letter or a digit"
            )));
        }
        if options.encoded_len() > MOST_OPTION_BYTES {
            return Err(Status::invalid_argument("a job's options may take at most 16 KiB"));
        }
        let _lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        if let Ok(job) = self.job(&name) {
            let known = job.definition()?;
            return match [&known.given, &known.options].contains(&&options) {
                true => Ok(job),
                false => Err(Status::already_exists(format!("job {name} has other options; drop it first"))),
            };
        }
        let options = JobOptions { extended_at: Vec::new(), ..options };
        let definition = Definition::new(options).map_err(|failure| Status::invalid_argument(failure.to_string()))?;
        self.systems.check(&definition)?;
        if self.jobs().len() >= self.most_jobs {
            return Err(Status::resource_exhausted("there are as many jobs as --max-jobs allows; drop one first"));
        }
        let job = JobFolder::create(&self.folder, name, &definition.options)
            .and_then(|folder| self.start(&folder, Ok(definition.into())).inspect_err(|_| drop(folder.delete())));
        let job = job.map_err(|error| Status::unavailable(format!("cannot create the job: {error}")))?;
        log::line(format_args!("job {}: created", job.name));
        Ok(job)
    }

    /// It blocks. The job starts again, with the `sql` if its rows allow that, and otherwise as it was.
    pub fn extend(&self, name: &str, sql: String) -> Result<Arc<Job>, Status> {
        let _lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        let job = self.job(name)?;
        let (old, folder) = (job.definition()?.clone(), folder_of(&job));
        let mut options = old.options.clone();
        if options.sql == sql || options.more_sql.contains(&sql) {
            return Ok(job);
        }
        options.more_sql.push(sql);
        if options.encoded_len() > MOST_EXTENDED_BYTES {
            return Err(Status::invalid_argument("a job's scripts may take at most 60 KiB"));
        }
        let refusal = |failure: Error| Status::invalid_argument(failure.to_string());
        let unavailable = |error| Status::unavailable(format!("cannot extend the job: {error}"));
        let new = Arc::new(Definition::new(options.clone()).map_err(refusal)?);
        Handle::current().block_on(job.stop());
        let extended = Engine::rehearse(&folder.path, &new, self.settings.workers).map_err(refusal).and_then(|time| {
            options.extended_at.resize(options.more_sql.len() - 1, 0);
            options.extended_at.push(time);
            let new = Definition::new(options).map_err(refusal)?;
            folder.set_options(&new.options).map_err(unavailable).map(|()| Arc::new(new))
        });
        let job = self.start(&folder, Ok(extended.clone().unwrap_or(old))).map_err(unavailable)?;
        extended.map(|_| job)
    }

    /// It blocks. The job is gone for good once it returns; the future only frees its space.
    pub fn drop_job(&self, name: &str) -> Result<impl Future<Output = ()> + use<>, Status> {
        let _lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        let job = self.job(name)?;
        let folder = folder_of(&job);
        folder.mark_dropped().map_err(|error| Status::unavailable(format!("cannot drop the job: {error}")))?;
        self.jobs.write().unwrap_or_else(PoisonError::into_inner).remove(name);
        log::line(format_args!("job {name}: dropped"));
        let stopped = job.stop();
        Ok(async move {
            stopped.await;
            if let Err(error) = tokio::task::block_in_place(|| folder.delete()) {
                log::line(format_args!("cannot delete {}: {error}", job.folder.display()));
            }
        })
    }

    pub async fn stop(&self) {
        for stopped in self.jobs().iter().map(|job| job.stop()).collect::<Vec<_>>() {
            stopped.await;
        }
    }

    fn start(&self, folder: &JobFolder, definition: Result<Arc<Definition>, String>) -> io::Result<Arc<Job>> {
        let JobFolder { name, id, path } = folder.clone();
        let sinks = definition.as_ref().map(|definition| self.systems.sinks(definition)).unwrap_or_default();
        let (job, requests) = Job::new([name, id], path, definition, sinks, self.settings);
        let (job, thread) = (Arc::new(job), thread::Builder::new().name("actor".into()));
        let kept = job.clone();
        thread.spawn(move || job::keep(&kept, &requests))?;
        self.systems.connect(&job).inspect_err(|_| drop(job.stop()))?;
        self.jobs.write().unwrap_or_else(PoisonError::into_inner).insert(job.name.clone(), job.clone());
        Ok(job)
    }
}

fn folder_of(job: &Job) -> JobFolder {
    JobFolder { name: job.name.clone(), id: job.id.clone(), path: job.folder.clone() }
}

/// Such a name is safe in a path, even where letter case does not count.
fn is_name(name: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    name.len() <= LONGEST_NAME && name.starts_with(is_plain) && name.chars().all(|c| is_plain(c) || "-_".contains(c))
}
