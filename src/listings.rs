//! Holds the flags and the protobuf messages to their listings in `api/`, as `.ci/api` does for the Rust API.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use clap::CommandFactory;
use protox::prost_reflect::{DescriptorPool, FieldDescriptor};

use crate::program::Program;

const ADVICE: &str = "A line that is gone BREAKS users' programs: put it back. A new line is a promise for good: if you \
                      mean it, run this test with RECANT_RECORD=1 and commit api/.";

fn check(listing: &str, found: impl IntoIterator<Item = String>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("api").join(listing);
    let found: BTreeSet<_> = found.into_iter().collect();
    if env::var_os("RECANT_RECORD").is_some() {
        fs::write(&path, found.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    }
    let listed: BTreeSet<_> = fs::read_to_string(path).unwrap().lines().map(str::to_owned).collect();
    let (gone, new) = (&listed - &found, &found - &listed);
    assert!(gone.is_empty() && new.is_empty(), "api/{listing}\ngone: {gone:#?}\nnew: {new:#?}\n{ADVICE}");
}

#[test]
fn flags_are_as_listed() {
    let mut program = Program::command();
    program.build();
    let mut lines = Vec::new();
    for command in program.get_subcommands() {
        for arg in command.get_arguments() {
            let name = arg.get_long().map_or_else(|| arg.to_string(), |long| format!("--{long}"));
            let mut facts = vec![format!("{:?}", arg.get_action())];
            facts.extend(arg.is_required_set().then(|| "required".to_owned()));
            facts.extend(arg.get_short().map(|short| format!("-{short}")));
            facts.extend(arg.get_default_values().iter().map(|value| format!("defaults to {}", value.display())));
            facts.extend(arg.get_possible_values().iter().map(|value| format!("takes {}", value.get_name())));
            lines.extend(facts.iter().map(|fact| format!("{command} {name}: {fact}")));
        }
    }
    check("command-line.txt", lines);
}

#[test]
fn messages_and_calls_are_as_listed() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("proto");
    let files = protox::compile(["recant/aggregator/v1/aggregator.proto"], [folder]).unwrap();
    let pool = DescriptorPool::from_file_descriptor_set(files).unwrap();
    let mut lines = Vec::new();
    for message in pool.all_messages() {
        lines.extend(message.fields().map(describe));
    }
    for names in pool.all_enums() {
        lines.extend(names.values().map(|value| format!("{} = {}", value.full_name(), value.number())));
    }
    for service in pool.services() {
        lines.extend(service.methods().map(|call| {
            let stream = |is_stream| if is_stream { "stream " } else { "" };
            let (many_in, many_out) = (stream(call.is_client_streaming()), stream(call.is_server_streaming()));
            let (input, output) = (call.input(), call.output());
            format!("{}({many_in}{}) returns {many_out}{}", call.full_name(), input.full_name(), output.full_name())
        }));
    }
    check("proto.txt", lines.into_iter().filter(|line| line.starts_with("recant.")));
}

fn describe(field: FieldDescriptor) -> String {
    let group = field.containing_oneof().map(|oneof| format!(" in {}", oneof.name())).unwrap_or_default();
    format!("{} = {}: {:?} {:?}{group}", field.full_name(), field.number(), field.cardinality(), field.kind())
}
