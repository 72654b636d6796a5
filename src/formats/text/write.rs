//! Writing rows as text.

use std::io::Write;
use std::path::Path;

use super::binary::refuse_unreadable;
use super::ids::{is_missing_word, is_mistakable};
use super::records::trim;
use super::sample::DELIMITERS;
use super::scan::find;
use super::spell::Spelling;
use crate::error::Result;
use crate::formats::ending::{Compression, Ending};
use crate::formats::source::is_standard_stream;
use crate::pipeline::in_order;
use crate::storage::{Batch, Column, Segments, Type};

/// Formats and compresses pieces of text in parallel. Each is a gzip member or a zstd frame
/// of its own, which readers of both formats join.
pub(in crate::formats) struct TextWriter<'a> {
    pub sink: &'a mut (dyn Write + Send),
    style: Style,
    compression: Option<Compression>,
    /// The header, which a row of data must not be mistaken for. `None` for standard output.
    header: Option<Vec<String>>,
    /// For each column, unless all have physical types.
    spellings: Vec<Spelling>,
}

#[derive(Clone, Copy)]
struct Style {
    separator: u8,
    /// Whether a reader will have to work the separator out from the rows.
    is_guessed: bool,
    /// Whether the strings are names of vertices.
    has_ids: bool,
}

impl<'a> TextWriter<'a> {
    /// Writes as the file's name asks. For `-`, that is with tabs.
    pub fn to_file(sink: &'a mut (dyn Write + Send), path: &Path) -> Self {
        let ending = Ending::of(path);
        let is_guessed = ending != Ending::Tsv && !is_standard_stream(path);
        Self {
            sink,
            style: Style { separator: ending.separator(), is_guessed, has_ids: false },
            compression: Compression::of(path),
            header: (!is_standard_stream(path)).then(Vec::new),
            spellings: Vec::new(),
        }
    }

    /// For rows of vertices, whose names must not pass for missing values, for numbers, or for another format.
    pub fn of_ids(self) -> Self {
        Self { style: Style { has_ids: true, ..self.style }, ..self }
    }

    /// For rows of these logical types. `columns` have all the values that will be written, in any order.
    pub fn with_types(self, types: &[Type], columns: &[Column]) -> Self {
        Self {
            spellings: types.iter().zip(columns).map(|(ty, column)| Spelling::of(ty, column)).collect(),
            ..self
        }
    }

    pub fn text(&mut self, text: impl Into<Vec<u8>>) -> Result<()> {
        Ok(self.sink.write_all(&compress(text.into(), self.compression)?)?)
    }

    pub fn header(&mut self, names: &[String]) -> Result<()> {
        let columns = names.iter().map(|name| Column::String([name].iter().collect())).collect();
        self.header.iter_mut().for_each(|header| names.clone_into(header));
        self.text(format_rows(&Batch { rows: 1, columns }, self.style, &[], &[])?)
    }

    /// Writes the rows that `rows` makes of each part.
    pub fn rows<A: Send>(
        &mut self,
        parts: impl Iterator<Item = Result<A>> + Send,
        rows: impl Fn(A) -> Batch + Sync,
    ) -> Result<()> {
        let (style, header) = (self.style, self.header.clone().unwrap_or_default());
        let spellings = self.spellings.clone();
        self.pieces(parts, |part| format_rows(&rows(part), style, &header, &spellings))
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

impl Style {
    /// The bytes that put a field in quotes. A lone column or a space shows no separator, so a reader
    /// would take any delimiter or blank in it for one.
    fn special_bytes(self, columns: usize) -> [bool; 256] {
        let shows_none = columns == 1 || self.separator == b' ';
        let rivals = if self.is_guessed && shows_none { DELIMITERS } else { &[] };
        let mut special = [false; 256];
        for &byte in [self.separator, b'"', b'\t', b'\n', b'\r', 0].iter().chain(rivals) {
            special[usize::from(byte)] = true;
        }
        special[usize::from(b' ')] |= !rivals.is_empty() && self.separator != b',';
        special
    }

    /// Whether a string in this column would be taken for something else, unless it is in quotes.
    fn is_misread(self, field: &[u8], column: usize) -> bool {
        match field {
            [b'#' | b'%', ..] if column == 0 => true,
            [b'!'..=b'.' | b'[' | b'{' | b'<', ..] if self.has_ids => true,
            _ => self.has_ids && is_mistakable(field),
        }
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

fn format_rows(batch: &Batch, style: Style, header: &[String], spellings: &[Spelling]) -> Result<Vec<u8>> {
    const TYPICAL_FIELD: usize = 10;
    let columns: Vec<Column> = batch.columns.iter().map(Column::decoded).collect();
    let spellings =
        Vec::from_iter((0..columns.len()).map(|at| spellings.get(at).filter(|it| !it.ty.is_physical())));
    // The values of an optional column, and which rows have them.
    let split = |(column, spelling): (&Column, &Option<&Spelling>)| match (column, spelling) {
        (Column::List(rows, values), Some(it)) if it.ty.is_optional() => {
            (values.slice(rows.extent()).decoded(), Some(rows.rebased()))
        }
        _ => (column.clone(), None),
    };
    let values = Vec::from_iter(columns.iter().zip(&spellings).map(split));
    let mut text = Vec::with_capacity(batch.rows * columns.len() * TYPICAL_FIELD);
    let (separator, special) = (style.separator, &style.special_bytes(columns.len()));
    let (mut integer, mut real) = (itoa::Buffer::new(), ryu::Buffer::new());
    let position =
        |rows: &Option<Segments>, row: usize| rows.as_ref().map_or(Some(row), |rows| rows.range(row).next());
    let spells_header = |row: usize| {
        let is_name = |((column, rows), name): (&(Column, _), &String)| matches!((column, position(rows, row)), (Column::String(items), Some(at)) if items.bytes(at) == name.as_bytes());
        header.len() > 1 && values.iter().zip(header).all(is_name)
    };
    for row in 0..batch.rows {
        for (index, (column, rows)) in values.iter().enumerate() {
            if index > 0 {
                text.push(separator);
            }
            let Some(at) = position(rows, row) else {
                // Between blanks, an empty field would not show.
                text.extend_from_slice(if separator == b' ' { b"NA" } else { b"" });
                continue;
            };
            match (column, spellings[index].filter(|it| !it.ty.required().is_physical())) {
                (Column::Int(items), None) => text.extend_from_slice(integer.format(items[at]).as_bytes()),
                (Column::Long(items), None) => text.extend_from_slice(integer.format(items[at]).as_bytes()),
                (Column::Int(items), Some(spelling)) => spelling.push(&mut text, items[at].into()),
                (Column::Long(items), Some(spelling)) => spelling.push(&mut text, items[at]),
                (Column::Float(items), _) => text.extend_from_slice(real.format(items[at]).as_bytes()),
                (Column::Double(items), _) => text.extend_from_slice(real.format(items[at]).as_bytes()),
                (Column::Bool(items), _) => {
                    text.extend_from_slice(if items[at] { b"true" } else { b"false" })
                }
                (Column::String(items), _) => {
                    let field = items.bytes(at);
                    let is_misread = style.is_misread(field, index)
                        || rows.is_some() && is_missing_word(field)
                        || index == 0 && spells_header(row);
                    push_field(&mut text, field, special, is_misread)?;
                }
                (other, spelling) => {
                    let value = spelling
                        .map_or_else(|| other.value(at), |it| other.value(at).typed(it.ty.required()));
                    push_field(&mut text, value.to_string().as_bytes(), special, false)?;
                }
            }
        }
        text.push(b'\n');
    }
    Ok(text)
}

/// Adds a field, in quotes if a reader would otherwise split, trim or skip it, or take it for missing.
fn push_field(text: &mut Vec<u8>, field: &[u8], special: &[bool; 256], is_misread: bool) -> Result<()> {
    let is_special = |&byte: &u8| special[usize::from(byte)];
    if !field.is_empty() && !is_misread && !field.iter().any(is_special) && trim(field).len() == field.len() {
        text.extend_from_slice(field);
        return Ok(());
    }
    // Each quote both ends one piece and starts the next, which doubles it.
    let (mut start, mut quote) = (0, find(field, 0, *b"\""));
    text.push(b'"');
    while quote < field.len() {
        text.extend_from_slice(&field[start..=quote]);
        (start, quote) = (quote, find(field, quote + 1, *b"\""));
    }
    text.extend_from_slice(&field[start..]);
    text.push(b'"');
    refuse_unreadable(field)
}
