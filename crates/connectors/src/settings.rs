//! Small files of settings and secrets.

use std::fs;
use std::path::Path;

use recant_plan::{Error, Result};

/// The lines of NAME=VALUE in a file, without blank ones and comments. No error shows a line, which may be a secret.
pub fn settings(file: Option<&Path>) -> Result<Vec<(String, String)>> {
    let Some(file) = file else { return Ok(Vec::new()) };
    let text = read_text(file)?;
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let setting = |(number, line): (u64, &str)| match line.split_once('=') {
        Some((name, value)) => Ok((name.trim().to_owned(), value.trim().to_owned())),
        None => Err(Error::Run(format!("{}:{number}: expected NAME=VALUE", file.display()))),
    };
    lines.map(setting).collect()
}

pub fn read_text(file: &Path) -> Result<String> {
    let bytes = fs::read(file).map_err(|error| Error::io(file.display(), error))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::Run(format!("{}: this is not UTF-8; save it as that", file.display()))),
    }
}
