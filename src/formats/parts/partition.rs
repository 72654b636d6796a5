//! Hive's partitions: folders named `COLUMN=VALUE`, whose files leave that column out.

use std::path::Path;

use percent_encoding::percent_decode_str;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The column and value of each such folder on the way from `root` to `file`.
pub(super) fn between(root: &Path, file: &Path) -> Vec<(String, Option<String>)> {
    let folders = file.parent().and_then(|folder| folder.strip_prefix(root).ok()).into_iter().flatten();
    let unescaped = |text: &str| percent_decode_str(text).decode_utf8().unwrap_or(text.into()).into_owned();
    let pair = |name: &str| {
        let (column, value) = name.split_once('=').filter(|(column, _)| !column.is_empty())?;
        Some((unescaped(column), (value != NULL).then(|| unescaped(value))))
    };
    folders.filter_map(|name| pair(&name.to_string_lossy())).collect()
}
