//! All the jobs, and their folders. The names of the files are part of the stored format.
//!
//! A job is the folder `NAME.ID`, with its options beside its store. Creating and dropping each take effect by one rename.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::thread;
use std::time::SystemTime;

use prost::Message;
use tonic::Status;

use super::api::JobOptions;
use super::args::ServeArgs;
use super::connect::Systems;
use super::job::{self, Definition, Job, Settings};
use super::log;
use crate::failure::{Failure, Result};

const JOBS: &str = "jobs";
const LOCK: &str = "lock";
/// An encoded `JobOptions`. Another format would have another name.
const OPTIONS: &str = "options.v1.pb";
/// What the options are renamed to. The folder is deleted then, or else at the next start.
const DROPPED: &str = "dropped";
/// The start of the name of a folder that is not complete yet.
const DRAFT: &str = ".draft";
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
    pub fn open(args: &ServeArgs) -> Result<Self> {
        let (systems, folder) = (Systems::new(args)?, args.state.join(JOBS));
        let failure = |error| Failure::io(args.state.display(), error);
        fs::create_dir_all(&folder).map_err(failure)?;
        args.state.canonicalize().map_err(failure)?.ancestors().take(2).try_for_each(sync).map_err(failure)?;
        let lock = File::create(args.state.join(LOCK)).map_err(failure)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => failure(io::Error::other("another service is using this state")),
            TryLockError::Error(error) => failure(error),
        })?;
        let [most_bytes, backlog_bytes] = [args.max_job_memory, args.backlog].map(|mib| (mib as usize) << 20);
        let settings = Settings { workers: args.workers.into(), most_bytes, backlog_bytes };
        let (jobs, lock) = (RwLock::default(), Mutex::new(lock));
        let registry = Self { folder, settings, most_jobs: args.max_jobs, systems, jobs, lock };
        for entry in fs::read_dir(&registry.folder).map_err(failure)? {
            registry.resume(entry.map_err(failure)?.path()).map_err(failure)?;
        }
        Ok(registry)
    }

    fn resume(&self, folder: PathBuf) -> io::Result<()> {
        let file_name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if file_name.starts_with(DRAFT) || folder.join(DROPPED).exists() {
            return fs::remove_dir_all(folder);
        }
        let Some((name, id)) = file_name.split_once('.').filter(|(name, _)| is_name(name) && folder.is_dir()) else {
            return Ok(());
        };
        if self.job(name).is_ok() {
            return Err(io::Error::other(format!("two folders hold a job named {name}; move one away")));
        }
        let read = || -> Result<_, Box<dyn std::error::Error>> {
            Ok(Definition::new(JobOptions::decode(&*fs::read(folder.join(OPTIONS))?)?)?)
        };
        let definition = read().map_err(|why| format!("{OPTIONS} is damaged ({why}); restore it, or drop the job"));
        self.start([name, id].map(str::to_owned), folder, definition).map(drop)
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
        let definition = Definition::new(options).map_err(|failure| Status::invalid_argument(failure.to_string()))?;
        self.systems.check(&definition)?;
        let _lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        if let Ok(job) = self.job(&name) {
            return match job.definition()?.options == definition.options {
                true => Ok(job),
                false => Err(Status::already_exists(format!("job {name} has other options; drop it first"))),
            };
        }
        if self.jobs().len() >= self.most_jobs {
            return Err(Status::resource_exhausted("there are as many jobs as --max-jobs allows; drop one first"));
        }
        let id = format!("{:016x}", RandomState::new().hash_one(SystemTime::now()));
        let folder = self.folder.join(format!("{name}.{id}"));
        let create = || {
            let draft = tempfile::Builder::new().prefix(DRAFT).tempdir_in(&self.folder)?;
            let mut file = File::create(draft.path().join(OPTIONS))?;
            file.write_all(&definition.options.encode_to_vec()).and_then(|()| file.sync_all())?;
            sync(draft.path())?;
            fs::rename(draft.path(), &folder)?;
            sync(&self.folder)?;
            self.start([name, id], folder.clone(), Ok(definition))
        };
        let job = create().inspect_err(|_| drop(fs::remove_dir_all(&folder)));
        let job = job.map_err(|error| Status::unavailable(format!("cannot create the job: {error}")))?;
        log::line(format_args!("job {}: created", job.name));
        Ok(job)
    }

    /// It blocks. The job is gone for good once it returns; the future only frees its space.
    pub fn drop_job(&self, name: &str) -> Result<impl Future<Output = ()> + use<>, Status> {
        let _lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        let job = self.job(name)?;
        let (options, dropped) = (job.folder.join(OPTIONS), job.folder.join(DROPPED));
        let marked = if options.exists() { fs::rename(options, dropped) } else { File::create(dropped).map(drop) };
        marked
            .and_then(|()| sync(&job.folder))
            .map_err(|e| Status::unavailable(format!("cannot drop the job: {e}")))?;
        self.jobs.write().unwrap_or_else(PoisonError::into_inner).remove(name);
        log::line(format_args!("job {name}: dropped"));
        let stopped = job.stop();
        Ok(async move {
            stopped.await;
            // The rename keeps a folder that is half deleted from passing for a damaged job.
            let draft = job.folder.with_file_name(format!("{DRAFT}{}", job.id));
            let deleted =
                tokio::task::block_in_place(|| fs::rename(&job.folder, &draft).and(fs::remove_dir_all(draft)));
            if let Err(error) = deleted {
                log::line(format_args!("cannot delete {}: {error}", job.folder.display()));
            }
        })
    }

    pub async fn stop(&self) {
        for stopped in self.jobs().iter().map(|job| job.stop()).collect::<Vec<_>>() {
            stopped.await;
        }
    }

    fn start(
        &self,
        names: [String; 2],
        folder: PathBuf,
        definition: Result<Definition, String>,
    ) -> io::Result<Arc<Job>> {
        let sinks = definition.as_ref().map(|definition| self.systems.sinks(definition)).unwrap_or_default();
        let (job, requests) = Job::new(names, folder, definition, sinks, self.settings);
        let (job, thread) = (Arc::new(job), thread::Builder::new().name("keeper".into()));
        let kept = job.clone();
        thread.spawn(move || job::keep(&kept, &requests))?;
        self.systems.connect(&job).inspect_err(|_| drop(job.stop()))?;
        self.jobs.write().unwrap_or_else(PoisonError::into_inner).insert(job.name.clone(), job.clone());
        Ok(job)
    }
}

/// Such a name is safe in a path, even where letter case does not count.
fn is_name(name: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    name.len() <= LONGEST_NAME && name.starts_with(is_plain) && name.chars().all(|c| is_plain(c) || "-_".contains(c))
}

/// Makes the names in a folder outlast a power cut.
fn sync(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
