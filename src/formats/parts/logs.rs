//! Folders whose files are not their rows. A table with a log keeps the files of rows that it has
//! deleted, and an unfinished job has written only some.

use std::path::Path;

use super::names::PartName;
use super::walk::{Entry, Lister};
use crate::error::{Error, Result};

/// A folder that shows each kind of table, and what the name of something in it holds.
const LOGS: [(&str, &str, &str); 5] = [
    ("a Delta Lake table", "_delta_log", ""),
    ("an Iceberg table", "metadata", ".metadata.json"),
    ("a Hudi table", ".hoodie", ""),
    ("a Paimon table", "snapshot", "snapshot-"),
    ("the output of a Spark stream", "_spark_metadata", ""),
];

/// Refuses the folder that has these entries.
pub(super) fn refuse(entries: &[Entry], list: Lister) -> Result<()> {
    let holds = |name: &str, sign: &str| {
        let Some(folder) = entries.iter().find(|entry| entry.size.is_none() && entry.name() == name) else {
            return Ok(false);
        };
        list(&folder.path).map(|inner| inner.iter().any(|entry| entry.name().contains(sign)))
    };
    for (what, name, sign) in LOGS {
        if holds(name, sign)? {
            return Err(Error::data(format!(
                "these files belong to {what}, and only its log tells which are current"
            ))
            .with_help("export the table as plain Parquet, or read it into a data frame"));
        }
    }
    if holds("_temporary", "")? && entries.iter().all(|entry| entry.name() != "_SUCCESS") {
        return Err(Error::data(
            "the job that writes these files has not finished: `_temporary` is still there",
        )
        .with_help("wait for it, or run it again"));
    }
    PartName::require_whole(&Vec::from_iter(
        entries.iter().filter_map(|entry| PartName::parse(&entry.name())),
    ))
}

/// Refuses a partition of such a table, or its folder of data.
pub(super) fn refuse_above(folder: &Path, list: Lister) -> Result<()> {
    let is_inner = |folder: &&Path| {
        folder.file_name().is_some_and(|name| name == "data" || name.to_string_lossy().contains('='))
    };
    let outer = folder.ancestors().take_while(is_inner).filter_map(Path::parent);
    // A user may be allowed to see no more than the folder itself.
    outer.filter_map(|parent| list(parent).ok()).try_for_each(|entries| refuse(&entries, list))
}
