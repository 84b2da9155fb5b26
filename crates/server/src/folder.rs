//! The service's files. Their names are part of the stored format, and only their owner may read them.
//!
//! A job is the folder `NAME.ID`, with its options beside its store. Each change to it takes effect by one rename.

use std::error::Error;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use prost::Message;

use super::api::JobOptions;
use super::job::Definition;

const JOBS: &str = "jobs";
const LOCK: &str = "lock";
/// An encoded `JobOptions`, in which an empty field means today's default.
const OPTIONS: &str = "options.v2.pb";
/// The options of a job that version 1 made, as they were given. Its store is known by them, so they stay.
const FIRST_OPTIONS: &str = "options.v1.pb";
/// What the options are renamed to. The folder is deleted then, or else at the next start.
const DROPPED: &str = "dropped";
/// The start of the name of a file or folder that is not complete.
const DRAFT: &str = ".draft";

/// Makes the state if it is not there. Returns the folder of its jobs, and the file that keeps other processes out.
pub fn open_state(state: &Path) -> io::Result<(PathBuf, File)> {
    let jobs = state.join(JOBS);
    create_folder(&jobs)?;
    state.canonicalize()?.ancestors().take(2).try_for_each(sync)?;
    let lock = create_file(&state.join(LOCK))?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => io::Error::other("another service is using this state"),
        TryLockError::Error(error) => error,
    })?;
    // Version 1 left this folder open to all. One that belongs to another user keeps its mode.
    #[cfg(unix)]
    let _ = fs::set_permissions(&jobs, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    Ok((jobs, lock))
}

#[derive(Clone)]
pub struct JobFolder {
    pub name: String,
    pub id: String,
    pub path: PathBuf,
}

impl JobFolder {
    pub fn create(jobs: &Path, name: String, options: &JobOptions) -> io::Result<Self> {
        let folder = Self::with_new_id(jobs, name);
        let draft = folder.draft();
        let create = || {
            create_folder(&draft)?;
            write_options(&draft, options)?;
            fs::rename(&draft, &folder.path)?;
            sync(jobs)
        };
        create().inspect_err(|_| [&draft, &folder.path].into_iter().for_each(|path| drop(fs::remove_dir_all(path))))?;
        Ok(folder)
    }

    /// The job at `path`, if that is one. What a crash has left of a job that was being made or dropped is deleted.
    pub fn find(path: PathBuf) -> io::Result<Option<Self>> {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if file_name.starts_with(DRAFT) || path.join(DROPPED).exists() {
            return fs::remove_dir_all(path).map(|()| None);
        }
        let names = file_name.split_once('.').filter(|_| path.is_dir());
        Ok(names.map(|(name, id)| Self { name: name.to_owned(), id: id.to_owned(), path }))
    }

    /// Gives a job of version 1 a new id, and writes out what that version's defaults meant.
    ///
    /// The options come last, so after a crash it is all done again, before anybody has seen the id.
    pub fn upgrade(self) -> io::Result<Self> {
        let (false, Ok(Some(first))) = (self.path.join(OPTIONS).exists(), self.options(FIRST_OPTIONS)) else {
            return Ok(self);
        };
        let jobs = self.path.parent().expect("a job is in the folder of jobs");
        let upgraded = Self::with_new_id(jobs, self.name);
        fs::rename(&self.path, &upgraded.path)?;
        sync(jobs)?;
        write_options(&upgraded.path, &with_first_defaults(first))?;
        Ok(upgraded)
    }

    pub fn definition(&self) -> Result<Definition, String> {
        let read = || -> Result<_, Box<dyn Error>> {
            let (first, options) = (self.options(FIRST_OPTIONS)?, self.options(OPTIONS)?);
            let options = options.ok_or(format!("{OPTIONS} is missing"))?;
            if first.clone().is_some_and(|first| with_first_defaults(first) != options) {
                return Err(format!("{OPTIONS} does not follow from {FIRST_OPTIONS}").into());
            }
            let definition = Definition::new(options)?;
            Ok(Definition { given: first.unwrap_or(definition.given), ..definition })
        };
        read().map_err(|why| format!("its options are damaged ({why}); restore them, or drop the job"))
    }

    pub fn set_options(&self, options: &JobOptions) -> io::Result<()> {
        write_options(&self.path, options)
    }

    /// The job is gone for good once this returns.
    pub fn mark_dropped(&self) -> io::Result<()> {
        let (options, dropped) = (self.path.join(OPTIONS), self.path.join(DROPPED));
        if options.exists() { fs::rename(options, dropped) } else { create_file(&dropped).map(drop) }?;
        sync(&self.path)
    }

    /// The rename keeps a folder that is half deleted from passing for a damaged job.
    pub fn delete(&self) -> io::Result<()> {
        fs::rename(&self.path, self.draft())?;
        fs::remove_dir_all(self.draft())
    }

    fn with_new_id(jobs: &Path, name: String) -> Self {
        let id = format!("{:016x}", RandomState::new().hash_one(SystemTime::now()));
        Self { path: jobs.join(format!("{name}.{id}")), name, id }
    }

    fn draft(&self) -> PathBuf {
        self.path.with_file_name(format!("{DRAFT}{}", self.id))
    }

    /// `None` if there is no such file.
    fn options(&self, file: &str) -> Result<Option<JobOptions>, String> {
        let options = match fs::read(self.path.join(file)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.and_then(|bytes| Ok(JobOptions::decode(&*bytes)?)),
        };
        options.map(Some).map_err(|why| format!("{file}: {why}"))
    }
}

/// Version 1 used sketches, counted every window from 1970 in UTC, and believed any event time.
fn with_first_defaults(mut options: JobOptions) -> JobOptions {
    options.accuracy.get_or_insert(0.01);
    if let Some(window) = &mut options.window {
        if !window.size.is_empty() && window.offset.is_empty() {
            window.offset = "0".into();
        }
        if !window.lateness.is_empty() && window.max_jump.is_empty() {
            window.max_jump = "none".into();
        }
    }
    options
}

fn write_options(folder: &Path, options: &JobOptions) -> io::Result<()> {
    let draft = folder.join(DRAFT);
    let mut file = create_file(&draft)?;
    file.write_all(&options.encode_to_vec()).and_then(|()| file.sync_all())?;
    fs::rename(draft, folder.join(OPTIONS))?;
    sync(folder)
}

fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

fn create_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(path)
}

/// Makes the names in a folder outlast a power cut.
fn sync(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
