//! Column names as Prometheus label names: valid, in snake case, and all different.

pub const AGGREGATE: &str = "aggregate";
pub const BOUNDS: [&str; 2] = ["window_start", "window_end"];
/// Prometheus takes an empty label for an absent one, so this one tells empty keys from null ones.
pub const EMPTY_KEYS: &str = "empty_keys";
const RESERVED: [&str; 6] = [AGGREGATE, BOUNDS[0], BOUNDS[1], EMPTY_KEYS, "le", "quantile"];

/// A label name for each column. A column whose own name will do keeps it.
pub fn names(columns: &[String]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for column in columns {
        let stem = valid_name(column);
        let mut name = stem.clone();
        for suffix in 2.. {
            if !names.contains(&name) && (name == *column || !columns.contains(&name)) {
                break;
            }
            name = format!("{stem}_{suffix}");
        }
        names.push(name);
    }
    names
}

fn valid_name(column: &str) -> String {
    let mut name = String::new();
    let mut after_lower_case = false;
    for character in column.chars() {
        if after_lower_case && character.is_ascii_uppercase() {
            name.push('_');
        }
        name.push(if character.is_ascii_alphanumeric() { character.to_ascii_lowercase() } else { '_' });
        after_lower_case = character.is_ascii_lowercase();
    }
    match name.trim_matches('_') {
        "" => "key".into(),
        name if RESERVED.contains(&name) || name.starts_with(|c: char| c.is_ascii_digit()) => format!("key_{name}"),
        name => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_valid_and_distinct_and_good_names_are_kept() {
        let columns = ["a b", "a_b", "a.b", "hostName", "__name__", "le", "9", "東", "京"].map(String::from);
        assert_eq!(names(&columns), ["a_b_2", "a_b", "a_b_3", "host_name", "name", "key_le", "key_9", "key", "key_2"]);
    }
}
