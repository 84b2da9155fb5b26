//! The name by which a store of version 1 knows its job: the command line, reduced to what shaped its result.

use std::any::TypeId;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::{Arg, ArgMatches};
use recant_plan::list;

/// The flags under these headings say how a job runs and is shown.
const OTHER_HEADINGS: [&str; 2] = ["Output", "Running"];
/// These may differ from file to file.
const FILE_FLAGS: [&str; 10] =
    ["follow", "input", "delimiter", "encoding", "quote", "footer", "no-diff", "decimal-point", "append", "snapshot"];
/// These decide only whether the run stops, and what it reports.
const STOP_FLAGS: [&str; 3] = ["on-error", "rejects", "ties"];

/// A process has one command line, and clap's derived parsers can be handed nothing but their own flags.
static TEXT: OnceLock<String> = OnceLock::new();

pub fn record(program: &clap::Command, matches: &ArgMatches) {
    TEXT.get_or_init(|| text(program, matches).unwrap_or_default());
}

/// In version 1, `--accuracy 0.01` was a default, and so no part of the name.
pub fn recorded() -> Vec<String> {
    TEXT.get().into_iter().flat_map(|text| [text.clone(), text.replace(" --accuracy 0.01 ", " ")]).collect()
}

fn text(program: &clap::Command, matches: &ArgMatches) -> Option<String> {
    let (name, matches) = matches.subcommand()?;
    let mut words: Vec<_> = program.find_subcommand(name)?.get_arguments().filter_map(|a| flag(a, matches)).collect();
    words.sort();
    words.insert(0, name.to_owned());
    Some(words.join(" "))
}

/// A flag at its default is left out.
fn flag(arg: &Arg, matches: &ArgMatches) -> Option<String> {
    let name = arg.get_long().filter(|name| !FILE_FLAGS.contains(name) && !STOP_FLAGS.contains(name))?;
    let id = arg.get_id().as_str();
    if arg.get_help_heading().is_some_and(|heading| OTHER_HEADINGS.contains(&heading)) {
        return None;
    }
    let given = matches.try_get_raw(id).ok()??;
    if !arg.get_action().takes_values() {
        return matches.get_flag(id).then(|| format!("--{name}"));
    }
    if given.clone().eq(arg.get_default_values().iter().map(|value| value.as_os_str())) {
        return None;
    }
    let mut values: Vec<_> = given.map(|value| value.to_string_lossy().into_owned()).collect();
    if name == "config" {
        values = vec![fingerprint(matches.get_one::<PathBuf>(id)?)];
    } else if arg.get_value_parser().type_id() == TypeId::of::<PathBuf>() {
        values = vec!["FILE".to_owned()];
    } else if matches!(arg.get_value_names(), Some([kind]) if ["COLS", "LIST", "PATHS"].contains(&kind.as_str())) {
        values = vec![list::items(&values).collect::<Vec<_>>().join(",")];
    }
    Some(values.iter().map(|value| format!("--{name} {}", quoted(value))).collect::<Vec<_>>().join(" "))
}

/// A pipe can be read only once, and that is left to the command, as is the error for a file that cannot be read.
fn fingerprint(path: &Path) -> String {
    let contents = path.is_file().then(|| fs::read(path).ok()).flatten();
    contents.map_or("FILE".to_owned(), |bytes| format!("blake3:{:.16}", blake3::hash(&bytes).to_hex().as_str()))
}

fn quoted(value: &str) -> String {
    let is_plain = !value.is_empty() && !value.contains([' ', '"']);
    if is_plain { value.to_owned() } else { serde_json::Value::from(value).to_string() }
}

#[cfg(test)]
mod tests {
    use clap::Subcommand;

    use crate::cli::Command;

    fn text(line: &str) -> String {
        let program = Command::augment_subcommands(clap::Command::new("recant"));
        let matches = program.clone().get_matches_from(["recant"].into_iter().chain(line.split(' ')));
        super::text(&program, &matches).unwrap()
    }

    #[test]
    fn order_defaults_files_and_outputs_make_no_other_job() {
        let job = "group --agg count,sum:v --append-only --key a,b";
        assert_eq!(text("group a.csv --key a,b --agg count,sum:v --append-only"), job);
        assert_eq!(text("group --append-only --agg count --key a --agg sum:v --key b --on-error fail"), job);
        assert_eq!(text(&format!("{job} -w 3 --emit changes -o x --rejects y --stats --delimiter ;")), job);
    }

    #[test]
    fn values_stay_apart_and_settings_count_by_their_contents() {
        assert_eq!(text("group --agg count --null a,b --null="), r#"group --agg count --null a,b --null """#);
        let with = |config| text(&format!("compare --value v --referents r --config examples/{config}.toml"));
        assert!(with("config/prune").ends_with(" --referents FILE --value v"));
        assert_eq!(with("config/prune"), with("data/../config/prune"));
        assert_ne!(with("config/prune"), with("config/search"));
    }
}
