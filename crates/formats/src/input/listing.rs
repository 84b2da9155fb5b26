//! The files in a folder, or those that a pattern matches.

use std::path::{Path, PathBuf};

use glob::MatchOptions;
use percent_encoding::percent_decode_str;
use recant_plan::{Error, Result};
use walkdir::WalkDir;

/// How Hive, Spark and DuckDB name the folder of the rows that have a null.
const NULLS: [&str; 3] = ["", "NULL", "__HIVE_DEFAULT_PARTITION__"];

/// The columns that the names of a file's folders give it.
pub type Partition = Vec<(String, Option<String>)>;

/// Whether it stands for any number of files.
pub fn is_list(path: &Path) -> bool {
    path.metadata().map_or_else(|_| path.to_string_lossy().contains(['*', '?', '[']), |found| found.is_dir())
}

/// Whether it can be read only once.
pub fn is_pipe(path: &Path) -> bool {
    path == "-" || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// In order of name.
pub fn files(list: &Path) -> Result<Vec<PathBuf>> {
    if list.is_dir() {
        return in_folder(list);
    }
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let matches = glob::glob_with(&list.to_string_lossy(), options);
    let mut files = Vec::new();
    for found in matches.map_err(|error| Error::Usage(format!("{}: {error}", list.display())))? {
        match found.map_err(Error::run)? {
            // The pattern says how deep to look.
            file if file.is_file() && !is_hidden(&file) => files.push(file),
            _ => {}
        }
    }
    files.sort();
    files.dedup();
    Ok(files)
}

fn in_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let (entries, mut files) = (WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter(), Vec::new());
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
        match entry {
            Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
            // It has been moved since the folder was read.
            Err(error) if error.path().is_some_and(|path| path.symlink_metadata().is_err()) => {}
            Err(error) => return Err(Error::run(error)),
        }
    }
    Ok(files)
}

/// Such as `_SUCCESS` and `.part-0.crc`, which hold no rows.
fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .map(|name| name.to_string_lossy())
        .is_some_and(|name| name.starts_with(['.', '_']) && !name.contains('='))
}

/// Whether `list` would come to have a file that is written at `path`.
pub fn would_hold(list: &Path, path: &Path) -> bool {
    let [Ok(list), Ok(path)] = [list, path].map(std::path::absolute) else { return false };
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    match path.strip_prefix(&list) {
        Ok(inside) => !inside.ancestors().any(is_hidden),
        Err(_) => {
            !is_hidden(&path)
                && glob::Pattern::new(&list.to_string_lossy()).is_ok_and(|it| it.matches_path_with(&path, options))
        }
    }
}

pub fn partition(file: &Path) -> Partition {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs = file.parent().into_iter().flatten().filter_map(|folder| folder.to_str()?.split_once('='));
    let pairs = pairs.filter(|(key, _)| !key.is_empty());
    pairs.map(|(key, value)| (decoded(key), (!NULLS.contains(&value)).then(|| decoded(value)))).collect()
}
