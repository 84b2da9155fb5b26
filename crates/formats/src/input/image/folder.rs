//! A folder of images, each labelled by its file's name.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Picture, Refusal};
use recant_plan::{Error, Result};

pub struct Labelled {
    pub label: String,
    pub path: PathBuf,
    pub picture: Picture,
}

/// Every image under `folder` in the order of their paths, and the files that were passed over.
///
/// A damaged image is an error, because leaving it out would quietly change what is learned.
pub fn labelled_images(folder: &Path, invert: bool) -> Result<(Vec<Labelled>, Vec<PathBuf>)> {
    if !folder.metadata().map_err(|error| Error::io(folder.display(), error))?.is_dir() {
        return Err(Error::Run(format!("{}: this is not a folder; name the one with the images", folder.display())));
    }
    let (mut images, mut skipped) = (Vec::new(), Vec::new());
    let mut entries = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(|error| Error::Run(error.to_string()))?;
        // macOS puts a `._A.png`, which is no PNG, beside each `A.png` in an archive.
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        match entry.file_type() {
            kind if kind.is_dir() && !is_hidden => {}
            kind if kind.is_file() && !is_hidden => match Picture::load(entry.path(), invert) {
                Ok(picture) => {
                    let label = entry.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
                    images.push(Labelled { label, path: entry.into_path(), picture });
                }
                Err(Refusal::NoImage(_)) => skipped.push(entry.into_path()),
                Err(refusal) => return Err(refusal.at(entry.path())),
            },
            kind => {
                if kind.is_dir() {
                    entries.skip_current_dir();
                }
                skipped.push(entry.into_path());
            }
        }
    }
    Ok((images, skipped))
}
