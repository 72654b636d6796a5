//! Parquet files, through Arrow.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Schema};
use parquet::arrow::arrow_reader::{
    ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use super::arrow;
use super::batches::BATCH_ROWS;
use super::columns::Wanted;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::storage::{Batch, Column, Type};

/// The metadata key that marks a list of undirected edges.
const UNDIRECTED: &str = "graphq.undirected";

type Builder = ParquetRecordBatchReaderBuilder<File>;

pub(super) struct Reader {
    batches: ParquetRecordBatchReader,
    names: Vec<String>,
    types: Vec<Type>,
    /// Where each wanted column is among those read, which come in the file's order.
    places: Vec<usize>,
    rows: u64,
    undirected: bool,
    monitor: Monitor,
}

impl Reader {
    /// Only the wanted columns are read, so the others may be of any type.
    pub fn open(file: File, name: &Path, wanted: Wanted, monitor: &Monitor) -> Result<Self> {
        let builder = begin(file)?;
        let header = header(&builder);
        let positions = wanted.under_header(&header)?;
        if let Some(choice) = wanted.describe(Some(&header), header.len(), &positions) {
            monitor.note(&format!("{}: {choice}", name.display()));
        }
        Self::of(builder, &positions, monitor)
    }

    /// Reads the [`columns`] at some positions.
    pub fn open_at(file: File, positions: &[usize], monitor: &Monitor) -> Result<Self> {
        Self::of(begin(file)?, positions, monitor)
    }

    fn of(builder: Builder, positions: &[usize], monitor: &Monitor) -> Result<Self> {
        let (fields, header) = (builder.schema().fields().clone(), header(&builder));
        let type_at = |&at: &usize| {
            let lacking = || {
                Error::data(format!(
                    "column `{}` is of type {}, which graphq lacks",
                    header[at],
                    fields[at].data_type()
                ))
            };
            let field = fields.get(at).ok_or_else(|| unreadable("it has lost a column"))?;
            arrow::type_of(field.data_type()).ok_or_else(lacking)
        };
        let types = positions.iter().map(type_at).collect::<Result<_>>()?;
        let metadata = builder.metadata().file_metadata();
        let mask = ProjectionMask::roots(builder.parquet_schema(), positions.iter().copied());
        Ok(Self {
            types,
            names: positions.iter().map(|&at| header[at].clone()).collect(),
            places: positions
                .iter()
                .map(|&at| (0..at).filter(|before| positions.contains(before)).count())
                .collect(),
            rows: metadata.num_rows() as u64,
            undirected: metadata
                .key_value_metadata()
                .is_some_and(|pairs| pairs.iter().any(|pair| pair.key == UNDIRECTED)),
            monitor: monitor.clone(),
            batches: builder.with_projection(mask).with_batch_size(BATCH_ROWS).build().map_err(unreadable)?,
        })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn types(&self) -> &[Type] {
        &self.types
    }

    pub fn is_undirected(&self) -> bool {
        self.undirected
    }

    pub fn batches(self) -> impl Iterator<Item = Result<Vec<Column>>> + Send {
        let mut done = 0;
        self.batches.map(move |batch| {
            self.monitor.check()?;
            let batch = batch.map_err(unreadable)?;
            done += batch.num_rows() as u64;
            self.monitor.progress("reading", done.min(self.rows), self.rows);
            let column = |(&place, name)| {
                arrow::to_column(batch.column(place))
                    .map_err(|error| error.in_context(format_args!("column `{name}`")))
            };
            self.places.iter().zip(&self.names).map(column).collect()
        })
    }
}

fn begin(file: File) -> Result<Builder> {
    // Without the writer's Arrow schema, strings and lists come in one encoding each.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    Builder::try_new_with_options(file, options).map_err(unreadable)
}

fn header(builder: &Builder) -> Vec<String> {
    builder.schema().fields().iter().map(|field| field.name().clone()).collect()
}

/// The name of each column, and its type unless graphq lacks that.
pub(super) fn columns(file: File) -> Result<Vec<(String, Option<Type>)>> {
    let column = |field: &Arc<Field>| (field.name().clone(), arrow::type_of(field.data_type()));
    Ok(begin(file)?.schema().fields().iter().map(column).collect())
}

pub(super) fn write(
    sink: &mut (dyn Write + Send),
    names: &[String],
    types: &[Type],
    undirected: bool,
    parts: impl Iterator<Item = Result<Batch>>,
) -> Result<()> {
    let field =
        |(name, ty)| Ok(Field::new(name, arrow::to_array(&Column::empty(ty))?.data_type().clone(), false));
    let schema = Arc::new(Schema::new(names.iter().zip(types).map(field).collect::<Result<Vec<_>>>()?));
    let marks = undirected.then(|| vec![KeyValue::new(UNDIRECTED.into(), "true".to_owned())]);
    let properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_key_value_metadata(marks);
    let mut writer =
        ArrowWriter::try_new(sink, schema.clone(), Some(properties.build())).map_err(unwritable)?;
    for part in parts {
        let Batch { rows, columns } = part?;
        let arrays = columns.iter().map(arrow::to_array).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        let batch =
            RecordBatch::try_new_with_options(schema.clone(), arrays, &options).map_err(Error::internal)?;
        writer.write(&batch).map_err(unwritable)?;
    }
    writer.close().map(drop).map_err(unwritable)
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::data(format!("cannot read this Parquet file: {error}"))
}

fn unwritable(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast::<std::io::Error>().map_or_else(Error::internal, |error| (*error).into())
        }
        other => Error::data(format!("cannot write this as Parquet: {other}")),
    }
}
