//! Runs every `console` block of the manual, and compares what it prints.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use walkdir::WalkDir;

use crate::command::{Folder, RECANT, recant};

fn pages() -> Vec<PathBuf> {
    let docs = WalkDir::new("docs").into_iter().map(|entry| entry.unwrap().into_path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain(["README.md".into(), "CHANGELOG.md".into()])
        .collect()
}

/// Each command after a `$ `, with its continuation lines, and the lines that follow it.
fn examples(page: &str) -> Vec<(String, String)> {
    let mut examples: Vec<(String, String)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            // The root of a profile is a `$` too, with more spaces after it.
            match (line.strip_prefix("$ ").filter(|command| !command.starts_with(' ')), examples.last_mut()) {
                (Some(command), _) => examples.push((command.replace("cargo run --", "recant"), String::new())),
                (None, Some((command, _))) if command.ends_with('\\') || command.matches('"').count() % 2 == 1 => {
                    *command += &format!("\n{line}")
                }
                (None, Some((_, printed))) => *printed += &format!("{line}\n"),
                (None, None) => panic!("output before any command: {line}"),
            }
        }
    }
    examples
}

#[test]
#[cfg(unix)]
fn every_example_prints_what_the_manual_shows() {
    let path = format!("{}:{}", Path::new(RECANT).parent().unwrap().display(), env::var("PATH").unwrap());
    let mut count = 0;
    for page in pages() {
        let folder = Folder::new();
        std::os::unix::fs::symlink(fs::canonicalize("examples").unwrap(), folder.path("examples")).unwrap();
        for (command, printed) in examples(&fs::read_to_string(&page).unwrap()) {
            let mut shell = Command::new("sh");
            let output =
                shell.args(["-c", &format!("exec 2>&1\n{command}")]).env("PATH", &path).current_dir(folder.path(""));
            let output = String::from_utf8(output.output().unwrap().stdout).unwrap();
            assert_eq!(output, printed, "{}: {command}", page.display());
            count += 1;
        }
    }
    assert!(count >= 5, "only {count} examples were found");
}

#[test]
fn the_examples_in_help_are_not_wrapped() {
    for command in
        ["sql", "window", "group", "join", "compare", "profile", "outliers", "drift", "similar", "canon", "trajectory"]
    {
        let help = recant(&format!("{command} --help"), "").stdout;
        let (_, examples) = help.split_once("\n\nExamples:\n").unwrap();
        assert!(examples.lines().all(|line| line.contains(&format!(" recant {command} "))), "{examples}");
    }
}
