//! Hive's partitions: folders named `COLUMN=VALUE`, whose files leave that column out.

use std::path::Path;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The column and value of each such folder on the way from `root` to `file`.
pub(super) fn between(root: &Path, file: &Path) -> Vec<(String, Option<String>)> {
    let folders = file.parent().and_then(|folder| folder.strip_prefix(root).ok()).into_iter().flatten();
    let pair = |name: &str| {
        let (column, value) = name.split_once('=').filter(|(column, _)| !column.is_empty())?;
        Some((unescaped(column), (value != NULL).then(|| unescaped(value))))
    };
    folders.filter_map(|name| pair(&name.to_string_lossy())).collect()
}

/// `%2F` stands for the byte of that number.
fn unescaped(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    let digit = |byte: u8| char::from(byte).to_digit(16);
    while let [first, after @ ..] = rest {
        let escaped = match rest {
            &[b'%', high, low, ..] => digit(high).zip(digit(low)).map(|(high, low)| (16 * high + low) as u8),
            _ => None,
        };
        bytes.push(escaped.unwrap_or(*first));
        rest = if escaped.is_some() { &after[2..] } else { after };
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.into())
}
