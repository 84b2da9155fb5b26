//! Edits to JSON that need no parser.

use std::borrow::Cow;

/// Valid JSON without its optional spaces. Numbers and the order of keys stay as typed.
pub fn compact(json: &str) -> String {
    let mut strings = Strings::default();
    json.chars().filter(|&c| strings.holds(c) || !c.is_ascii_whitespace()).collect()
}

/// Python writes `NaN`, `Infinity` and `-Infinity`, which JSON lacks. `spell` gets each word with the name that
/// [`recant_operators::Number`] has for it.
pub fn replace_non_finite(json: &str, spell: impl Fn(&str, &str) -> String) -> Cow<'_, str> {
    const WORDS: [(&str, &str); 3] = [("NaN", "NaN"), ("Infinity", "inf"), ("-Infinity", "-inf")];
    if !json.contains("NaN") && !json.contains("Infinity") {
        return json.into();
    }
    let is_boundary = |c: char| c.is_ascii_whitespace() || ",:[]{}".contains(c);
    let (mut strings, mut replaced, mut copied) = (Strings::default(), String::new(), 0);
    for (at, _) in json.char_indices().filter(|&(_, c)| !strings.holds(c)) {
        if let Some((word, name)) = WORDS.into_iter().find(|(word, _)| json[at..].starts_with(word))
            && json[..at].chars().next_back().into_iter().chain(json[at + word.len()..].chars().next()).all(is_boundary)
        {
            replaced.extend([&json[copied..at], &spell(word, name)]);
            copied = at + word.len();
        }
    }
    if copied == 0 { json.into() } else { (replaced + &json[copied..]).into() }
}

/// Standard JSON, with NaN and the infinities as strings, which is how the output writes them.
pub fn quote_non_finite(json: &str) -> Cow<'_, str> {
    replace_non_finite(json, |_, name| format!("\"{name}\""))
}

/// Follows JSON text from its start, to tell strings from structure.
#[derive(Default)]
pub struct Strings {
    is_inside: bool,
    is_escaped: bool,
}

impl Strings {
    pub fn holds(&mut self, next: char) -> bool {
        self.is_inside ^= next == '"' && !self.is_escaped;
        self.is_escaped = self.is_inside && next == '\\' && !self.is_escaped;
        self.is_inside
    }
}
