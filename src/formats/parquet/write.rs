//! Writing Parquet, with row groups and their columns encoded in parallel.

use std::io::Write;
use std::sync::Arc;

use arrow_schema::{Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, compute_leaves};
use parquet::basic::{Compression, Encoding};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use super::UNDIRECTED;
use crate::error::{Error, Result};
use crate::formats::arrow;
use crate::parallel;
use crate::pipeline::in_order;
use crate::storage::{Batch, Column, Type};

const PARTS_PER_GROUP: usize = 4;
/// A dictionary that outgrows this is given up for the rest of its row group, before it has cost much time.
const DICTIONARY_BYTES: usize = 1 << 17;

/// Writes the rows that `rows` makes of each part.
pub(in crate::formats) fn write<A: Send>(
    sink: &mut (dyn Write + Send),
    (names, types): (&[String], &[Type]),
    undirected: bool,
    mut parts: impl Iterator<Item = Result<A>> + Send,
    rows: impl Fn(&A) -> Batch + Sync,
) -> Result<()> {
    let field =
        |(name, ty)| Ok(Field::new(name, arrow::to_array(&Column::empty(ty))?.data_type().clone(), false));
    let schema = Arc::new(Schema::new(names.iter().zip(types).map(field).collect::<Result<Vec<_>>>()?));
    let first = parts.next().transpose()?;
    let sample = first.as_ref().map_or_else(|| Batch::empty(types), &rows);
    let (mut file, writers) =
        ArrowWriter::try_new(sink, schema.clone(), Some(properties(names, &sample, undirected)))
            .and_then(ArrowWriter::into_serialized_writer)
            .map_err(unwritable)?;

    let mut parts = first.map(Ok).into_iter().chain(parts);
    let groups = std::iter::from_fn(|| {
        let group: Result<Vec<A>> = parts.by_ref().take(PARTS_PER_GROUP).collect();
        group.map(|group| (!group.is_empty()).then_some(group)).transpose()
    });
    in_order(
        groups.enumerate().map(|(index, group)| Ok((index, group?))),
        |(index, group)| {
            let batches: Vec<Batch> = group.iter().map(&rows).collect();
            // No type of graphq's has more than one leaf.
            let columns = writers.create_column_writers(index).map_err(unwritable)?.into_iter().enumerate();
            parallel::try_map(columns, |(at, writer)| encode(writer, schema.field(at), at, &batches))
        },
        |chunks| {
            let mut group = file.next_row_group().map_err(unwritable)?;
            let appended = chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group));
            appended.and_then(|()| group.close()).map(drop).map_err(unwritable)
        },
    )?;
    file.close().map(drop).map_err(unwritable)
}

fn properties(names: &[String], sample: &Batch, undirected: bool) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_page_size_limit(DICTIONARY_BYTES)
        .set_key_value_metadata(
            undirected.then(|| vec![KeyValue::new(UNDIRECTED.into(), "true".to_owned())]),
        );
    for (name, column) in names.iter().zip(&sample.columns) {
        // An encoding is set by name, so it must suit every column of that name.
        if is_narrow(column) && names.iter().filter(|other| *other == name).count() == 1 {
            properties = properties
                .set_column_dictionary_enabled(name.as_str().into(), false)
                .set_column_encoding(name.as_str().into(), Encoding::DELTA_BINARY_PACKED);
        }
    }
    properties.build()
}

/// Whether these are integers whose differences pack about as tightly as a dictionary's codes, with no hashing.
fn is_narrow(column: &Column) -> bool {
    const SAMPLE: usize = 1024;
    const WIDEST_RANGE: u64 = 1 << 28;
    let values: Vec<i64> = match column.slice(0..column.len().min(SAMPLE)).decoded() {
        Column::Int(items) => items.iter().map(|&item| item.into()).collect(),
        Column::Long(items) => items.to_vec(),
        _ => return false,
    };
    values.iter().min().zip(values.iter().max()).is_some_and(|(min, max)| min.abs_diff(*max) < WIDEST_RANGE)
}

fn encode(
    mut writer: ArrowColumnWriter,
    field: &Field,
    at: usize,
    batches: &[Batch],
) -> Result<ArrowColumnChunk> {
    for batch in batches {
        let leaves = compute_leaves(field, &arrow::to_array(&batch.columns[at])?).map_err(unwritable)?;
        leaves.iter().try_for_each(|leaf| writer.write(leaf)).map_err(unwritable)?;
    }
    writer.close().map_err(unwritable)
}

fn unwritable(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast::<std::io::Error>().map_or_else(Error::internal, |error| (*error).into())
        }
        other => Error::data(format!("cannot write this as Parquet: {other}")),
    }
}
