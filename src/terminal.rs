//! Text that is safe to show.

use std::borrow::Cow;

/// `text` with each character that could steer a terminal spelled as `\uXXXX`, which also keeps
/// JSON valid. Tabs and line feeds stay.
///
/// ```
/// assert_eq!(graphq::printable("a\x1b[2J"), r"a\u001b[2J");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let spell = |character| match steers(character) {
        true => format!("\\u{:04x}", u32::from(character)),
        false => character.to_string(),
    };
    text.chars().map(spell).collect()
}

/// Control characters, and those that reorder the text after them.
fn steers(character: char) -> bool {
    character.is_control() && !matches!(character, '\t' | '\n')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
