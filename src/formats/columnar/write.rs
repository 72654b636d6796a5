//! Writing rows as Parquet or Arrow.

use std::io::{BufWriter, Write};
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchWriter};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};

use super::{EXACT_TYPES, UNDIRECTED, UNREAD_COLUMN, UNWEIGHTED, WEIGHT_NAME, parquet};
use crate::error::{Error, Result};
use crate::formats::ending::Ending;
use crate::formats::{Graph, arrow};
use crate::pipeline::in_order;
use crate::storage::{Batch, Column, Series, Type};

/// Writes the rows that `rows` makes of each part, in the format of the `ending`. They may be the edges of a `graph`.
pub(in crate::formats) fn write<A: Send>(
    sink: &mut (dyn Write + Send),
    ending: Ending,
    (names, types): (&[String], &[Type]),
    graph: Option<&Graph>,
    parts: impl Iterator<Item = Result<A>> + Send,
    rows: impl Fn(A) -> Batch + Sync,
) -> Result<()> {
    let field = |(name, ty): (&String, &Type)| {
        Ok(Field::new(name, arrow::to_array(&Column::empty(ty), ty)?.data_type().clone(), ty.is_optional()))
    };
    let mut schema = Schema::new(names.iter().zip(types).map(field).collect::<Result<Vec<_>>>()?);
    if !types.iter().all(Type::is_physical) {
        schema.metadata.insert(EXACT_TYPES, "true");
    }
    if graph.is_some_and(|graph| !graph.info().directed) {
        schema.metadata.insert(UNDIRECTED, "true");
    }
    if let Some(name) = graph.and_then(|graph| graph.provenance.unread_column.as_ref()) {
        schema.metadata.insert(UNREAD_COLUMN, name.to_string());
    }
    if graph.is_some_and(|graph| !graph.provenance.weighted) && names.len() > 2 {
        schema.metadata.insert(UNWEIGHTED, "true");
    }
    if let Some(name) = graph.and_then(|graph| graph.matrix.properties.weight_name.as_deref())
        && !names.iter().any(|column| column == name)
    {
        schema.metadata.insert(WEIGHT_NAME, name);
    }
    let schema = Arc::new(schema);
    match ending {
        Ending::Arrow => {
            write_ipc(FileWriter::try_new(BufWriter::new(sink), &schema), (&schema, types), parts, rows)
        }
        Ending::ArrowStream => {
            write_ipc(StreamWriter::try_new(BufWriter::new(sink), &schema), (&schema, types), parts, rows)
        }
        _ => parquet::write(sink, schema, types, parts, rows),
    }
}

fn write_ipc<A: Send>(
    writer: Result<impl RecordBatchWriter + Send, ArrowError>,
    (schema, types): (&SchemaRef, &[Type]),
    parts: impl Iterator<Item = Result<A>> + Send,
    rows: impl Fn(A) -> Batch + Sync,
) -> Result<()> {
    let mut writer = writer.map_err(unwritable)?;
    let batch = |part: A| {
        let arrays = rows(part).to_series(types).iter().map(Series::to_arrow).collect::<Result<_>>()?;
        RecordBatch::try_new(schema.clone(), arrays).map_err(unwritable)
    };
    in_order(parts, batch, |batch| writer.write(&batch).map_err(unwritable))?;
    writer.close().map_err(unwritable)
}

fn unwritable(error: ArrowError) -> Error {
    match error {
        ArrowError::IoError(_, cause) => cause.into(),
        other => Error::data(format!("cannot write this as Arrow: {other}")),
    }
}
