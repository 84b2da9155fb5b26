//! The layout of `--help`.

use clap::Command;

const TEMPLATE: &str = "{about-with-newline}\n{usage-heading} {usage}\n\n{all-args}{after-help}";

/// Moves a command's examples into its template, which clap does not wrap, so that they can be pasted into a shell.
pub fn keep_examples_whole(command: Command) -> Command {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let (prose, examples) = text.split_at(text.find("Examples:").unwrap_or(text.len()));
    let command = command.after_help(None).help_template(format!("{TEMPLATE}\n\n{examples}"));
    if prose.is_empty() { command } else { command.after_help(prose.trim_end().to_owned()) }
}
