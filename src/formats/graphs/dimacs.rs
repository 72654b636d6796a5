//! DIMACS shortest-path files: `p sp VERTICES ARCS`, then `a FROM TO LENGTH` for each arc.

use std::sync::Arc;

use super::Listing;
use super::numbered::{self, Declared, next_words};
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::loader::{Loader, edges_of};
use crate::formats::text::{Layout, Text, TextWriter};
use crate::monitor::Monitor;
use crate::storage::{Column, Workspace};

pub(super) fn is_problem_line(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    matches!(line.split_whitespace().collect::<Vec<_>>()[..], ["p", "sp" | "edge", _, _])
}

pub(in crate::formats) fn read(
    mut text: Text,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
) -> Result<Loader> {
    let words = next_words(&mut text, b"c")?;
    // The colouring and clique challenges have undirected lines `e FROM TO`.
    let (arcs, declared) = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["p", problem @ ("sp" | "edge"), vertices, edges] => {
            (problem == "sp", Declared::read(&mut text, vertices, edges)?)
        }
        _ => {
            return Err(text
                .locate(Error::data("this line should be `p sp VERTICES ARCS`"))
                .with_help("if this is not a DIMACS file, name its format with --input-format"));
        }
    };
    let mut loader = Loader::new(workspace, options, !arcs, arcs)?;
    let layout = if arcs { Layout::fixed(Some(b'a'), 3, b"c") } else { Layout::fixed(Some(b'e'), 2, b"c") };
    declared.read_rows(text, &layout, &mut loader, edges_of)?;
    Ok(loader)
}

pub(super) fn write(listing: &Listing, mut writer: TextWriter, monitor: &Monitor) -> Result<()> {
    numbered::write_ids(listing, &mut writer, "c", monitor)?;
    writer.text(format!("p sp {} {}\n", listing.ids.len(), listing.len()))?;
    numbered::write_rows(listing, &mut writer, monitor, |rows| {
        if !listing.weighted {
            rows.columns.push(Column::repeat(&1.into(), rows.rows));
        }
        rows.columns.insert(0, Column::repeat(&"a".into(), rows.rows));
    })
}
