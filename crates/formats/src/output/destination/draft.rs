//! A file that is written beside its target, and replaces it in one step or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

pub struct Draft {
    target: PathBuf,
    /// Made at the first write, so that a run that is killed while it reads leaves nothing behind.
    file: Option<NamedTempFile>,
}

impl Draft {
    /// Fails now, and not after the work is done, if `target` could not be written.
    pub fn new(target: PathBuf) -> io::Result<Self> {
        if target.exists() {
            // A rename would get past the protection of a read-only file.
            File::options().write(true).open(&target)?;
        }
        create_beside(&target)?;
        Ok(Self { target, file: None })
    }

    pub fn file(&mut self) -> io::Result<&mut File> {
        let file = self.take_file()?;
        Ok(self.file.insert(file).as_file_mut())
    }

    /// Replaces the target, and returns it open for more writing.
    pub fn publish(&mut self) -> io::Result<File> {
        let file = self.take_file()?;
        if self.target.exists() {
            // The older file is given up only for one that has reached the disk.
            file.as_file().sync_data()?;
        }
        Ok(file.persist(&self.target)?)
    }

    fn take_file(&mut self) -> io::Result<NamedTempFile> {
        self.file.take().map_or_else(|| create_beside(&self.target), Ok)
    }
}

fn create_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if !folder.try_exists()? {
        return Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no folder {}", folder.display())));
    }
    // `create_new` obeys the umask, where a plain temporary file would be private.
    let file = tempfile::Builder::new().prefix(".recant-").make_in(folder, |path| File::create_new(path))?;
    if let Ok(older) = fs::metadata(target) {
        file.as_file().set_permissions(older.permissions())?;
    }
    Ok(file)
}
