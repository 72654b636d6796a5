//! Users' text and numbers, as a picture shows them.

use crate::terminal::printable;

/// On one line, with `\uXXXX` for each character that XML cannot hold or that would not be seen.
pub fn visible(text: &str) -> String {
    let spell = |character| match character {
        '\t' | '\n' | '\u{fffe}' | '\u{ffff}' => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    };
    printable(text).chars().map(spell).collect()
}

/// For an element or an attribute of XML or HTML.
pub fn escaped(text: &str) -> String {
    quick_xml::escape::escape(visible(text)).into_owned()
}

/// About how wide it is in Arial, or a font of the same measures, of size 1. It errs on the wide side.
pub fn width(text: &str) -> f64 {
    text.chars().map(advance).sum()
}

fn advance(character: char) -> f64 {
    match character {
        'i' | 'j' | 'l' | '\'' | '|' => 0.25,
        'f' | 'r' | 't' | 'I' | ' ' | '.' | ',' | ':' | ';' | '!' | '-' | '/' | '(' | ')' | '[' | ']' => 0.34,
        'm' | 'w' | 'M' | 'W' | '@' | '%' | '\u{1100}'.. => 1.0,
        _ if character.is_uppercase() => 0.74,
        _ => 0.58,
    }
}

/// [`visible`], and cut short with an ellipsis if it is wider than `most`.
pub fn shortened(text: &str, most: f64) -> String {
    let text = visible(text);
    if width(&text) <= most {
        return text;
    }
    let mut left = most - advance('…');
    let kept = text.chars().take_while(|&character| {
        left -= advance(character);
        left >= 0.0
    });
    kept.chain(['…']).collect()
}

/// Lines of whole words that are no wider than `most`.
pub fn wrapped(text: &str, most: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ').map(|word| shortened(word, most)) {
        match lines.last_mut() {
            Some(line) if width(line) + advance(' ') + width(&word) <= most => *line += &format!(" {word}"),
            _ => lines.push(word),
        }
    }
    lines
}

/// With commas between the thousands.
pub fn thousands(count: impl ToString) -> String {
    let digits = count.to_string();
    Vec::from_iter(digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy)).join(",")
}

/// A count and its noun.
pub fn counted(count: u64, one: &str, several: &str) -> String {
    format!("{} {}", thousands(count), if count == 1 { one } else { several })
}

/// To three digits, or to the whole number if that has more.
pub fn rounded(number: f64) -> String {
    let scientific = format!("{number:.2e}");
    match number.abs() {
        0.0 => "0".into(),
        1e-5..1e3 => scientific.parse().unwrap_or(number).to_string(),
        1e3..1e15 => format!("{number:.0}"),
        _ => scientific,
    }
}
