//! A queue of columns, in memory while the budget allows and then spilled to disk.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::Arc;

use bytemuck::Pod;

use super::{Buffer, Column, Segments, Strings, Workspace};
use crate::error::{Error, Result};

/// Holds `int`, `long`, `double` and `String` columns, and gives them back in order.
pub(crate) struct ColumnSpool {
    workspace: Arc<Workspace>,
    entries: Vec<Entry>,
    claimed: u64,
    file: Option<File>,
}

/// A column, or the lengths of its arrays in the file.
enum Entry {
    Held(Column),
    Int(usize),
    Long(usize),
    Double(usize),
    String { offsets: usize, bytes: usize },
}

impl ColumnSpool {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { workspace, entries: Vec::new(), claimed: 0, file: None }
    }

    pub fn push(&mut self, column: Column) -> Result<()> {
        let (entry, arrays): (_, [&[u8]; 2]) = match &column {
            Column::Int(items) => (Entry::Int(items.len()), [bytemuck::cast_slice(items), &[]]),
            Column::Long(items) => (Entry::Long(items.len()), [bytemuck::cast_slice(items), &[]]),
            Column::Double(items) => (Entry::Double(items.len()), [bytemuck::cast_slice(items), &[]]),
            Column::String(Strings { segments: Segments::Wide(offsets), bytes }) => (
                Entry::String { offsets: offsets.len(), bytes: bytes.len() },
                [bytemuck::cast_slice(offsets), bytes],
            ),
            other => return Err(Error::internal(format!("a spooled column of type {}", other.ty()))),
        };
        let size = (arrays[0].len() + arrays[1].len()) as u64;
        if self.workspace.claim(size) {
            self.claimed += size;
            self.entries.push(Entry::Held(column));
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(self.workspace.spill_file()?),
        };
        self.entries.push(entry);
        arrays
            .iter()
            .try_for_each(|array| file.write_all(array))
            .map_err(|error| self.workspace.disk_error(error))
    }

    /// Every column, from the first. None may be pushed afterwards.
    pub fn columns(&mut self) -> Result<impl Iterator<Item = Result<Column>> + Send> {
        self.file.as_mut().map(File::rewind).transpose()?;
        let (file, workspace) = (self.file.as_ref(), &self.workspace);
        let column = move |entry: &Entry| {
            Ok(match *entry {
                Entry::Held(ref column) => column.clone(),
                Entry::Int(len) => Column::Int(read(file, len)?),
                Entry::Long(len) => Column::Long(read(file, len)?),
                Entry::Double(len) => Column::Double(read(file, len)?),
                Entry::String { offsets, bytes } => Column::String(Strings {
                    segments: Segments::Wide(read(file, offsets)?),
                    bytes: read(file, bytes)?,
                }),
            })
        };
        Ok(self.entries.iter().map(move |entry| column(entry).map_err(|error| workspace.disk_error(error))))
    }
}

fn read<T: Pod + Send + Sync>(file: Option<&File>, len: usize) -> io::Result<Buffer<T>> {
    let mut items = vec![T::zeroed(); len];
    file.ok_or(io::ErrorKind::NotFound)?.read_exact(bytemuck::cast_slice_mut(&mut items))?;
    Ok(items.into())
}

impl Drop for ColumnSpool {
    fn drop(&mut self) {
        self.workspace.release(self.claimed);
    }
}
