//! Comma-separated lists in options.

/// The items of a flag that may be repeated, trimmed. A comma inside double quotes does not separate.
pub fn items(values: &[String]) -> impl Iterator<Item = &str> {
    values.iter().flat_map(|value| {
        let mut quoted = false;
        let separates = move |character| {
            quoted ^= character == '"';
            character == ',' && !quoted
        };
        value.split(separates).map(str::trim).filter(|item| !item.is_empty())
    })
}

/// A column's name, without the quotes that protected its commas.
pub fn column(item: &str) -> String {
    item.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(item).to_owned()
}

pub fn columns(values: &[String]) -> Vec<String> {
    items(values).map(column).collect()
}

/// For a flag where an empty list, as from an unset shell variable, would silently mean something else.
pub fn not_empty(value: &str) -> Result<String, &'static str> {
    let value = [value.to_owned()];
    items(&value).next().map(|_| value[0].clone()).ok_or("name at least one column")
}
