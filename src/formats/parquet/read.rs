//! Reading Parquet in parallel: small row groups side by side, and a large one by bands of columns.

use std::fs::File;
use std::path::Path;

use arrow_array::ArrayRef;
use arrow_schema::FieldRef;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowBinaryType, ArrowStringType, ProjectionMask};

use super::UNDIRECTED;
use super::shared_file::SharedFile;
use crate::error::{Error, Result};
use crate::formats::arrow;
use crate::formats::columns::Wanted;
use crate::monitor::Monitor;
use crate::parallel;
use crate::pipeline::in_order;
use crate::storage::{Column, Type};

/// The most values that are decoded at once, and about the most bytes of pages.
const BATCH_VALUES: usize = 1 << 19;
const BATCH_BYTES: usize = 8 << 20;
const BANDS_PER_THREAD: usize = 4;

pub(in crate::formats) struct Reader {
    file: SharedFile,
    metadata: ArrowReaderMetadata,
    names: Vec<String>,
    types: Vec<Type>,
    /// The positions that are read, ascending and without repeats.
    decoded: Vec<usize>,
    /// Where each wanted column is among those.
    places: Vec<usize>,
    monitor: Monitor,
}

/// Rows of the file, in their order.
enum Part {
    /// A row group that fits a batch, and is still to be decoded.
    Group(usize),
    Decoded(Vec<ArrayRef>),
}

impl Reader {
    /// Only the wanted columns are read, so the others may be of any type.
    pub fn open(file: File, name: &Path, wanted: Wanted, monitor: &Monitor) -> Result<Self> {
        let metadata = metadata_of(&file)?;
        let header: Vec<String> = metadata.schema().fields().iter().map(|it| it.name().clone()).collect();
        Self::of(file, metadata, &wanted.choose(&header, name.display(), monitor)?, monitor)
    }

    /// Reads the [`columns`] at some positions.
    pub fn open_at(file: File, positions: &[usize], monitor: &Monitor) -> Result<Self> {
        let metadata = metadata_of(&file)?;
        Self::of(file, metadata, positions, monitor)
    }

    fn of(file: File, metadata: ArrowReaderMetadata, positions: &[usize], monitor: &Monitor) -> Result<Self> {
        let column = |&at: &usize| {
            let field =
                metadata.schema().fields().get(at).ok_or_else(|| unreadable("it has lost a column"))?;
            let (name, found) = (field.name(), field.data_type());
            let lacking = || Error::data(format!("column `{name}` is of type {found}, which graphq lacks"));
            Ok((name.clone(), arrow::type_of(found).ok_or_else(lacking)?))
        };
        let (names, types) = positions.iter().map(column).collect::<Result<_>>()?;
        let mut decoded = positions.to_vec();
        decoded.sort_unstable();
        decoded.dedup();
        let places = positions.iter().map(|at| decoded.partition_point(|before| before < at)).collect();
        Ok(Self {
            file: SharedFile::new(file),
            metadata,
            names,
            types,
            decoded,
            places,
            monitor: monitor.clone(),
        })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// What the file declares, which may be untrue.
    pub fn rows(&self) -> usize {
        self.metadata.metadata().file_metadata().num_rows() as usize
    }

    pub fn is_undirected(&self) -> bool {
        let pairs = self.metadata.metadata().file_metadata().key_value_metadata();
        pairs.into_iter().flatten().any(|pair| pair.key == UNDIRECTED)
    }

    /// Gives batches of columns to `work` in parallel, and its results to `consume` in order.
    pub fn read<B: Send>(
        &self,
        work: impl Fn(Vec<Column>) -> Result<B> + Sync,
        mut consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        let groups = self.metadata.metadata().row_groups().iter().enumerate();
        let parts = groups.flat_map(|(group, declared)| -> Box<dyn Iterator<Item = Result<Part>> + Send> {
            if declared.num_rows() as usize <= self.batch_rows(group) {
                return Box::new(std::iter::once(Ok(Part::Group(group))));
            }
            Box::new(self.batches(group).map(|arrays| arrays.map(Part::Decoded)))
        });
        let work_on = |arrays: Vec<ArrayRef>| Ok((arrays[0].len(), work(self.to_columns(&arrays)?)?));
        let work_on_part = |part| match part {
            Part::Group(group) => self.batches(group).map(|arrays| work_on(arrays?)).collect(),
            Part::Decoded(arrays) => Ok(vec![work_on(arrays)?]),
        };
        let (mut done, total) = (0, self.rows());
        in_order(parts, work_on_part, |results: Vec<(usize, B)>| {
            results.into_iter().try_for_each(|(rows, result)| {
                done += rows;
                self.monitor.progress("reading", done.min(total) as u64, total as u64);
                consume(result)
            })
        })?;
        if done != total && !self.decoded.is_empty() {
            return Err(unreadable(format_args!("it declares {total} rows, but has {done}")));
        }
        Ok(())
    }

    fn batch_rows(&self, group: usize) -> usize {
        let (schema, group) = (self.metadata.parquet_schema(), self.metadata.metadata().row_group(group));
        let is_decoded =
            |&leaf: &usize| self.decoded.binary_search(&schema.get_column_root_idx(leaf)).is_ok();
        let leaves = (0..schema.num_columns().min(group.num_columns())).filter(is_decoded);
        let bytes =
            leaves.map(|leaf| group.column(leaf).uncompressed_size() as usize).fold(0, usize::saturating_add);
        let row_bytes = bytes / (group.num_rows() as usize).max(1);
        (BATCH_VALUES / self.decoded.len().max(1)).min(BATCH_BYTES / row_bytes.max(1)).max(1)
    }

    /// The arrays of one row group, a batch at a time.
    fn batches(&self, group: usize) -> impl Iterator<Item = Result<Vec<ArrayRef>>> + Send {
        let rows = self.batch_rows(group);
        let width = self.decoded.len().div_ceil(BANDS_PER_THREAD * rayon::current_num_threads()).max(1);
        let mut bands: Result<Vec<_>> =
            self.decoded.chunks(width).map(|band| self.decoder(group, band, rows)).collect();
        let mut next = move || {
            self.monitor.check()?;
            let bands = bands.as_mut().map_err(|error| error.clone())?;
            let batches = parallel::try_map(bands, |band| band.next().transpose().map_err(unreadable))?;
            let arrays: Vec<_> = batches.iter().flatten().flat_map(|it| it.columns()).cloned().collect();
            let Some(first) = arrays.first() else { return Ok(None) };
            if arrays.len() < self.decoded.len() || arrays.iter().any(|array| array.len() != first.len()) {
                return Err(unreadable("its columns differ in length"));
            }
            Ok(Some(arrays))
        };
        std::iter::from_fn(move || next().transpose())
    }

    fn decoder(&self, group: usize, positions: &[usize], rows: usize) -> Result<ParquetRecordBatchReader> {
        ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.clone(), self.metadata.clone())
            .with_row_groups(vec![group])
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), positions.iter().copied()))
            .with_batch_size(rows)
            .build()
            .map_err(unreadable)
    }

    fn to_columns(&self, arrays: &[ArrayRef]) -> Result<Vec<Column>> {
        let column = |(&place, name): (&usize, &String)| {
            arrow::to_column(&arrays[place]).map_err(|error| error.in_column(name))
        };
        self.places.iter().zip(&self.names).map(column).collect()
    }
}

/// The name of each column, and its type unless graphq lacks that.
pub(in crate::formats) fn columns(file: File) -> Result<Vec<(String, Option<Type>)>> {
    let column = |field: &FieldRef| (field.name().clone(), arrow::type_of(field.data_type()));
    Ok(metadata_of(&file)?.schema().fields().iter().map(column).collect())
}

fn metadata_of(file: &File) -> Result<ArrowReaderMetadata> {
    // Without the writer's Arrow schema, strings and lists come in one encoding each.
    // As views, strings from a dictionary can be measured before they are copied out.
    let options = ArrowReaderOptions::new()
        .with_skip_arrow_metadata(true)
        .with_arrow_string_type(Some(ArrowStringType::Utf8View))
        .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
    ArrowReaderMetadata::load(file, options).map_err(unreadable)
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::data(format!("cannot read this Parquet file: {error}"))
}
