//! Writing Parquet, with row groups and their columns encoded in parallel.

use std::io::Write;

use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::compute_leaves;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use crate::error::{Error, Result};
use crate::formats::arrow;
use crate::parallel;
use crate::pipeline::in_order;
use crate::storage::{Batch, Type};

const PARTS_PER_GROUP: usize = 4;
/// A dictionary that outgrows this is given up for the rest of its row group, before it has cost much time.
const DICTIONARY_BYTES: usize = 1 << 17;

/// Writes the rows that `rows` makes of each part.
pub(in crate::formats::columnar) fn write<A: Send>(
    sink: &mut (dyn Write + Send),
    schema: SchemaRef,
    types: &[Type],
    mut parts: impl Iterator<Item = Result<A>> + Send,
    rows: impl Fn(A) -> Batch + Sync,
) -> Result<()> {
    let (mut file, writers) = ArrowWriter::try_new(sink, schema.clone(), Some(properties(&schema)))
        .and_then(ArrowWriter::into_serialized_writer)
        .map_err(unwritable)?;
    let groups = std::iter::from_fn(|| {
        let group: Result<Vec<A>> = parts.by_ref().take(PARTS_PER_GROUP).collect();
        group.map(|group| (!group.is_empty()).then_some(group)).transpose()
    });
    in_order(
        groups.enumerate().map(|(index, group)| Ok((index, group?))),
        |(index, group)| {
            let batches: Vec<Batch> = group.into_iter().map(&rows).collect();
            // No type of graphq's has more than one leaf.
            let columns = writers.create_column_writers(index).map_err(unwritable)?.into_iter().enumerate();
            parallel::try_map(columns, |(at, mut writer)| {
                for batch in &batches {
                    let array = arrow::to_array(&batch.columns[at], &types[at])?;
                    let leaves = compute_leaves(schema.field(at), &array).map_err(unwritable)?;
                    leaves.iter().try_for_each(|leaf| writer.write(leaf)).map_err(unwritable)?;
                }
                writer.close().map_err(unwritable)
            })
        },
        |chunks| {
            let mut group = file.next_row_group().map_err(unwritable)?;
            let appended = chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group));
            appended.and_then(|()| group.close()).map(drop).map_err(unwritable)
        },
    )?;
    file.close().map(drop).map_err(unwritable)
}

/// Only plain and dictionary pages are read right by every tool: fastparquet garbles deltas.
fn properties(schema: &SchemaRef) -> WriterProperties {
    let pairs = schema.metadata().iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone()));
    WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_page_size_limit(DICTIONARY_BYTES)
        .set_key_value_metadata(Some(pairs.collect()))
        .build()
}

fn unwritable(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast::<std::io::Error>().map_or_else(Error::internal, |error| (*error).into())
        }
        other => Error::data(format!("cannot write this as Parquet: {other}")),
    }
}
