//! The names of JSON columns: `a.b`, `$.a.b`, and `["a.b"]` for a key that has a dot in it.

use recant_operators::document::Step;

/// The keys that lead from a document to the column.
pub fn parse(column: &str) -> Option<Vec<String>> {
    let column = column.trim();
    let mut rest =
        column.strip_prefix("$.").or(column.strip_prefix('$').filter(|r| r.starts_with('['))).unwrap_or(column);
    let mut keys = Vec::new();
    loop {
        if rest.starts_with("[\"") {
            let mut strings = serde_json::Deserializer::from_str(&rest[1..]).into_iter::<String>();
            keys.push(strings.next()?.ok()?);
            rest = rest[1 + strings.byte_offset()..].strip_prefix(']')?;
        } else {
            let end = [rest.find('.'), rest.find("[\"")].into_iter().flatten().min().unwrap_or(rest.len());
            keys.push(Some(&rest[..end]).filter(|key| !key.is_empty())?.to_owned());
            rest = &rest[end..];
        }
        if rest.is_empty() {
            return Some(keys);
        }
        rest = rest.strip_prefix('.').or(rest.starts_with("[\"").then_some(rest))?;
    }
}

/// The name of `key` inside the column `parent`, which is empty for the document itself.
pub fn join(parent: &str, key: &str) -> String {
    let step = Step::Key(key).to_string();
    match step.strip_prefix('.') {
        // A leading `$` would be read as the document.
        Some("$") if parent.is_empty() => r#"["$"]"#.to_owned(),
        Some(key) if parent.is_empty() => key.to_owned(),
        _ => format!("{parent}{step}"),
    }
}
