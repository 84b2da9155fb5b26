//! A store holds copies of its input, so only its owner may read it. Only Unix has modes.

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind};
use std::path::Path;

/// Makes the folder and an empty file in it, unless they are there. SQLite gives its other files that file's mode.
pub(super) fn create(folder: &Path, file: &str) -> io::Result<()> {
    let (mut folders, mut files) = (DirBuilder::new(), File::options());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut files, 0o600);
    }
    folders.recursive(true).create(folder)?;
    // An existing file must not be opened: closing it would release the lock of another store in this process.
    match files.write(true).create_new(true).open(folder.join(file)) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// Takes a file's permissions from everybody but its owner. A file that is missing, or another user's, is left alone.
#[cfg(unix)]
pub(super) fn tighten(file: &Path) -> io::Result<()> {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    let tightened = fs::metadata(file).and_then(|found| match found.permissions().mode() {
        mode if mode & 0o077 == 0 => Ok(()),
        mode => fs::set_permissions(file, Permissions::from_mode(mode & 0o700)),
    });
    match tightened {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => Ok(()),
        outcome => outcome,
    }
}

#[cfg(not(unix))]
pub(super) fn tighten(_: &Path) -> io::Result<()> {
    Ok(())
}
