//! Prints the public API in a file of rustdoc's JSON, one item to a line.

use std::collections::HashSet;

/// Their impls are not promised, or cannot be named on stable Rust.
const UNLISTED_TRAITS: [&str; 6] = [
    "core::marker::Freeze",
    "core::marker::StructuralPartialEq",
    "core::marker::Unpin",
    "core::marker::UnsafeUnpin",
    "core::panic::unwind_safe::RefUnwindSafe",
    "core::panic::unwind_safe::UnwindSafe",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::env::args_os().nth(1).ok_or("usage: api-lister RUSTDOC_JSON")?;
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    let items: Vec<_> = api.items().map(|item| (item, item.to_string())).collect();

    let is_trait_impl = |line: &str| line.starts_with("impl") && line.contains(" for ");
    let trait_impls: HashSet<_> =
        items.iter().filter(|(_, line)| is_trait_impl(line)).map(|(item, _)| item.id()).collect();

    let mut printed = HashSet::new();
    for (item, line) in &items {
        let follows_from_trait =
            line.starts_with("pub fn ") && item.parent_id().is_some_and(|parent| trait_impls.contains(&parent));
        // A type that becomes `Send` breaks nothing, so that must not remove a line.
        let is_negative = is_trait_impl(line) && line.contains(" !core::");
        let is_unlisted = UNLISTED_TRAITS.iter().any(|name| line.contains(&format!(" {name} for ")));
        // The prelude repeats the items that it re-exports.
        if !(follows_from_trait || is_negative || is_unlisted) && printed.insert(line) {
            println!("{line}");
        }
    }
    Ok(())
}
