//! Runs every `console` block of the manual and compares what it prints, and follows every link.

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

/// In the blocks with this tag, each command after a `$ ` with its continuation lines, and the lines that follow it.
pub fn examples(page: &str, tag: &str) -> Vec<(String, String)> {
    let mut examples: Vec<(String, String)> = Vec::new();
    for block in page.split(&format!("```{tag}\n")).skip(1) {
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

/// What a command prints on both of its streams, in a shell that finds `recant`.
#[cfg(unix)]
pub fn shell(command: &str, folder: &Folder) -> String {
    let path = format!("{}:{}", Path::new(RECANT).parent().unwrap().display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1\n{command}")]).env("PATH", path).current_dir(folder.path(""));
    String::from_utf8(shell.output().unwrap().stdout).unwrap()
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The file and the anchor of each link that stays in the repository.
fn links(page: &Path) -> Vec<(PathBuf, Option<String>)> {
    let text = prose(page);
    let targets = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
    let resolve = |target: &str| {
        let (file, anchor) = target.split_once('#').map_or((target, None), |(file, anchor)| (file, Some(anchor)));
        (if file.is_empty() { page.to_owned() } else { page.with_file_name(file) }, anchor.map(String::from))
    };
    targets.filter(|target| !target.contains("://")).map(resolve).collect()
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        words.replace(' ', "-").replace(|sign: char| !sign.is_alphanumeric() && !"-_".contains(sign), "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
#[cfg(unix)]
fn every_example_prints_what_the_manual_shows() {
    let mut count = 0;
    for page in pages() {
        let folder = Folder::new();
        std::os::unix::fs::symlink(fs::canonicalize("examples").unwrap(), folder.path("examples")).unwrap();
        for (command, printed) in examples(&fs::read_to_string(&page).unwrap(), "console") {
            assert_eq!(shell(&command, &folder), printed, "{}: {command}", page.display());
            count += 1;
        }
    }
    assert!(count >= 5, "only {count} examples were found");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut count = 0;
    for page in pages() {
        for (file, anchor) in links(&page) {
            assert!(file.exists(), "{}: there is no {}", page.display(), file.display());
            if let Some(anchor) = anchor {
                assert!(anchors(&file).contains(&anchor), "{}: {} has no #{anchor}", page.display(), file.display());
            }
            count += 1;
        }
    }
    assert!(count >= 100, "only {count} links were found");
}

#[test]
fn the_index_lists_every_page() {
    let index = Path::new("docs/README.md");
    let listed = Vec::from_iter(links(index).into_iter().map(|(file, _)| file));
    for page in pages().into_iter().filter(|page| page.starts_with("docs") && page.as_path() != index) {
        assert!(listed.contains(&page), "the index lacks {}", page.display());
    }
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
