use tempfile::TempDir;

use super::*;

fn older_file() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    fs::write(&path, "old").unwrap();
    (folder, path)
}

fn start(path: &Path, purpose: Purpose) -> Destination {
    let mut destination = Destination::open(Some(path), purpose).unwrap();
    destination.write_all(b"new").unwrap();
    destination
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

#[test]
fn a_failed_run_leaves_the_older_file_and_nothing_else() {
    let (folder, path) = older_file();
    for purpose in [Purpose::Result, Purpose::Log] {
        start(&path, purpose).write_all(&vec![b'x'; 2 * BUFFER_BYTES]).unwrap();
        assert_eq!(read(&path), "old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn a_result_appears_only_when_finished() {
    let (_folder, path) = older_file();
    let mut result = start(&path, Purpose::Result);
    result.flush().unwrap();
    assert_eq!(read(&path), "old");
    result.finish().unwrap();
    assert_eq!(read(&path), "new");
}

#[test]
fn a_log_grows_with_each_flush() {
    let (_folder, path) = older_file();
    let mut log = start(&path, Purpose::Log);
    log.flush().unwrap();
    assert_eq!(read(&path), "new");
    log.write_all(b"er").and_then(|()| log.flush()).unwrap();
    assert_eq!(read(&path), "newer");
}

#[test]
fn a_path_that_cannot_be_a_file_is_refused_at_once() {
    let (folder, _) = older_file();
    let refusal = |name| Destination::open(Some(&folder.path().join(name)), Purpose::Result).err().unwrap();
    assert!(refusal("missing/out.csv").to_string().contains("there is no folder"));
    for name in [".", "missing/", "out.csv/inner"] {
        assert!(matches!(refusal(name), Error::Run(_)));
    }
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let (folder, path) = older_file();
    let (link, fresh) = (folder.path().join("link"), folder.path().join("fresh"));
    start(&fresh, Purpose::Result).finish().unwrap();
    assert_eq!(mode(&fresh), mode(&path));

    fs::set_permissions(&path, fs::Permissions::from_mode(0o660)).unwrap();
    symlink("out.csv", &link).unwrap();
    start(&link, Purpose::Result).finish().unwrap();
    assert!(link.is_symlink());
    assert_eq!((read(&path).as_str(), mode(&path)), ("new", 0o660));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = Path::new("/dev/full");
    assert_eq!(regular_file(full).unwrap(), None);
    let failure = start(full, Purpose::Result).finish().unwrap_err();
    assert!(failure.to_string().starts_with("/dev/full: No space left"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    use std::os::fd::AsRawFd;

    let (reader, writer) = io::pipe().unwrap();
    let destination = start(Path::new(&format!("/dev/fd/{}", writer.as_raw_fd())), Purpose::Log);
    drop(reader);
    assert_eq!(destination.finish(), Err(Error::PipeClosed));
}
