//! Text made safe to show: data must not move a cursor, reorder its neighbours or break an XML parser.

use std::borrow::Cow;

/// Spells out the characters that would act and not show, as JSON does, so that escaped JSON means the same.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\r' | '\t' => escaped.extend(character.escape_default()),
            _ if needs_escape(character) => escaped += &format!("\\u{:04x}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped.into()
}

fn needs_escape(character: char) -> bool {
    let sets_direction =
        matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let breaks_line = matches!(character, '\u{2028}' | '\u{2029}');
    let illegal_in_xml = matches!(character, '\u{fffe}' | '\u{ffff}');
    character.is_control() || sets_direction || breaks_line || illegal_in_xml
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_control_and_direction_characters_are_spelled_out() {
        assert_eq!(visible("a\n\x1b[2J\u{9b}\u{202e}"), r"a\n\u001b[2J\u009b\u202e");
        assert_eq!(visible("Zürich 東京 \"a\\b\""), "Zürich 東京 \"a\\b\"");
    }
}
