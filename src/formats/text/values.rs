//! Booleans, bytes and lists, as fields spell them.

use crate::storage::{Type, Value};

/// Reads back what `Display` writes: lists are JSON arrays, and bytes are hexadecimal.
pub(super) fn parse_value(text: &str, ty: &Type) -> Option<Value> {
    Some(match ty {
        Type::Bool => Value::Bool(match text.to_lowercase().as_str() {
            "true" | "yes" | "1" => true,
            "false" | "no" | "0" => false,
            _ => return None,
        }),
        Type::Int => Value::Int(text.parse().ok()?),
        Type::Long => Value::Long(text.parse().ok()?),
        Type::Float => Value::Float(text.parse().ok().filter(|item: &f32| !item.is_nan())?),
        Type::Double => Value::Double(text.parse().ok().filter(|item: &f64| !item.is_nan())?),
        Type::String => serde_json::from_str::<String>(text).ok()?.into(),
        Type::Bytes => {
            let byte = |at: usize| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
            Value::Bytes((0..text.len()).step_by(2).map(byte).collect::<Option<_>>()?)
        }
        Type::List(item) => {
            let items =
                list_items(text.strip_prefix('[')?.strip_suffix(']')?).map(|text| parse_value(text, item));
            Value::List((**item).clone(), items.collect::<Option<_>>()?)
        }
    })
}

/// Splits at the commas that are outside strings and inner lists. Numbers keep their digits.
fn list_items(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut in_string, mut escaped) = (0i64, false, false);
    let splits = move |letter: char| {
        match letter {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => in_string = !in_string,
            '[' if !in_string => depth += 1,
            ']' if !in_string => depth -= 1,
            _ => (),
        }
        letter == ',' && depth == 0 && !in_string
    };
    text.trim().split_terminator(splits).map(str::trim)
}
