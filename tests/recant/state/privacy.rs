//! Only its owner can read a state, and what it has dropped cannot be read at all.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use recant::prelude::*;
use walkdir::WalkDir;

use crate::command::Folder;

/// The permissions of a folder and of everything in it, in octal, each after its name.
fn modes(folder: &Path) -> Vec<String> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let mode = |entry: &walkdir::DirEntry| entry.metadata().unwrap().permissions().mode() & 0o777;
    entries.map(|entry| format!("{} {:o}", entry.file_name().display(), mode(&entry))).collect()
}

#[test]
fn a_new_state_is_private() {
    let folder = Folder::new();
    assert_eq!(folder.run("group --agg sum:v --state new/state", "v\n1\n").rows(), ["1"]);
    assert_eq!(modes(&folder.path("new")), ["new 700", "state 700", "state.sqlite 600"]);

    let _open = Store::open(folder.path("library"), "job").unwrap();
    assert_eq!(modes(&folder.path("library")), ["library 700", "state.sqlite 600", "state.sqlite-wal 600"]);
}

#[test]
fn opening_a_store_tightens_its_own_files_and_no_others() {
    let folder = Folder::new();
    drop(Store::open(folder.path("state"), "job").unwrap());
    let folder = folder.with("state/notes.txt", "");
    for (name, mode) in [("state", 0o755), ("state/notes.txt", 0o644), ("state/state.sqlite", 0o664)] {
        fs::set_permissions(folder.path(name), Permissions::from_mode(mode)).unwrap();
    }
    let _open = Store::open(folder.path("state"), "job").unwrap();
    let expected = ["state 755", "notes.txt 644", "state.sqlite 600", "state.sqlite-wal 600"];
    assert_eq!(modes(&folder.path("state")), expected);
}

#[test]
fn a_row_that_compaction_drops_is_in_no_file_of_the_open_store() {
    let folder = Folder::new();
    let store = Store::open(folder.path("state"), "job").unwrap();
    let (mut run, [dropped, kept]) = Runner::with_workers(1)
        .store(store)
        .build(|flow| {
            ["dropped", "kept"].map(|name| {
                let (input, rows) = flow.input::<String>();
                flow.journal(name).folded().record(rows);
                input
            })
        })
        .unwrap();
    let is_stored = |text: &str| {
        let mut files = fs::read_dir(folder.path("state")).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
        files.any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
    };
    // The two journals share pages, and some rows need pages of their own.
    let row = |word: &str, number: usize| format!("{word} {number} ").repeat([1, 5, 40, 2000][number % 4]);
    for number in 0..60 {
        dropped.insert(row("secret", number));
        kept.insert(row("public", number));
        run.commit().unwrap();
    }
    assert!(is_stored("secret"));

    dropped.update_all((0..60).map(|number| (row("secret", number), -1)));
    run.commit().unwrap();
    run.commit().unwrap();
    assert!(!is_stored("secret") && is_stored("public 59"));
}
