//! Writing rows as text.

use std::io::Write;

use super::records::trim;
use crate::error::Result;
use crate::formats::ending::Compression;
use crate::parallel::in_order;
use crate::storage::{Batch, Column};

/// Formats and compresses pieces of text in parallel. Each is a gzip member or a zstd frame
/// of its own, which readers of both formats join.
pub(in crate::formats) struct TextWriter<'a> {
    pub sink: &'a mut (dyn Write + Send),
    pub separator: u8,
    pub compression: Option<Compression>,
}

impl TextWriter<'_> {
    pub fn text(&mut self, text: impl Into<Vec<u8>>) -> Result<()> {
        Ok(self.sink.write_all(&compress(text.into(), self.compression)?)?)
    }

    pub fn header(&mut self, names: &[String]) -> Result<()> {
        let columns = names.iter().map(|name| Column::String([name].iter().collect())).collect();
        self.text(format_rows(&Batch { rows: 1, columns }, self.separator))
    }

    /// Writes the rows that `rows` makes of each part.
    pub fn rows<A: Send>(
        &mut self,
        parts: impl Iterator<Item = Result<A>> + Send,
        rows: impl Fn(A) -> Result<Batch> + Sync,
    ) -> Result<()> {
        let separator = self.separator;
        self.pieces(parts, |part| Ok(format_rows(&rows(part)?, separator)))
    }

    /// Writes the text that `format` makes of each part.
    pub fn pieces<A: Send>(
        &mut self,
        parts: impl Iterator<Item = Result<A>> + Send,
        format: impl Fn(A) -> Result<Vec<u8>> + Sync,
    ) -> Result<()> {
        let compression = self.compression;
        in_order(parts, |part| compress(format(part)?, compression), |bytes| Ok(self.sink.write_all(&bytes)?))
    }
}

fn compress(text: Vec<u8>, compression: Option<Compression>) -> Result<Vec<u8>> {
    Ok(match compression {
        None => text,
        Some(Compression::Gzip) => {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
            encoder.write_all(&text)?;
            encoder.finish()?
        }
        Some(Compression::Zstd) => {
            let mut encoder = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.include_checksum(true)?;
            encoder.compress(&text)?
        }
    })
}

fn format_rows(batch: &Batch, separator: u8) -> Vec<u8> {
    const TYPICAL_FIELD: usize = 10;
    let columns: Vec<Column> = batch.columns.iter().map(Column::decoded).collect();
    let mut text = Vec::with_capacity(batch.rows * columns.len() * TYPICAL_FIELD);
    let (mut integer, mut real) = (itoa::Buffer::new(), ryu::Buffer::new());
    for row in 0..batch.rows {
        for (index, column) in columns.iter().enumerate() {
            if index > 0 {
                text.push(separator);
            }
            match column {
                Column::Int(items) => text.extend_from_slice(integer.format(items[row]).as_bytes()),
                Column::Long(items) => text.extend_from_slice(integer.format(items[row]).as_bytes()),
                Column::Float(items) => text.extend_from_slice(real.format(items[row]).as_bytes()),
                Column::Double(items) => text.extend_from_slice(real.format(items[row]).as_bytes()),
                Column::String(items) => push_field(&mut text, items.bytes(row), separator, index == 0),
                other => {
                    push_field(&mut text, other.value(row).to_string().as_bytes(), separator, index == 0)
                }
            }
        }
        text.push(b'\n');
    }
    text
}

/// Adds a field, in quotes if a reader would otherwise split, trim or skip it.
fn push_field(text: &mut Vec<u8>, field: &[u8], separator: u8, starts_line: bool) {
    let is_special = |&byte: &u8| byte == separator || matches!(byte, b'"' | b'\t' | b'\n' | b'\r');
    let hides_line = starts_line && matches!(field.first(), None | Some(b'#' | b'%'));
    if !hides_line && !field.iter().any(is_special) && trim(field).len() == field.len() {
        return text.extend_from_slice(field);
    }
    text.push(b'"');
    for &byte in field {
        text.extend(std::iter::repeat_n(byte, if byte == b'"' { 2 } else { 1 }));
    }
    text.push(b'"');
}
