//! Decoding Parquet in parallel: small row groups side by side, and a large one by bands of columns.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{IntervalYearMonthType, TimestampMicrosecondType, TimestampNanosecondType};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Metadata, Schema};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowBinaryType, ArrowStringType, ProjectionMask};
use parquet::basic::Encoding;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};

use super::shared_file::SharedFile;
use super::times;
use crate::error::{Error, Result};
use crate::formats::arrow::has_months;
use crate::formats::columnar::contents::{BATCH_VALUES, Contents, Decoder, Piece, Pieces};
use crate::formats::columnar::seam::refuse_joined;
use crate::panics::catch_silently;
use crate::parallel;

/// About the most bytes that are decoded at once.
const BATCH_BYTES: usize = 8 << 20;
const BANDS_PER_THREAD: usize = 4;

#[derive(Clone)]
pub(in crate::formats::columnar) struct ParquetFile {
    file: SharedFile,
    metadata: ArrowReaderMetadata,
}

/// Some columns of a file.
struct Projection {
    source: ParquetFile,
    positions: Vec<usize>,
}

impl ParquetFile {
    pub fn open(file: SharedFile) -> Result<Contents> {
        // Without the writer's Arrow schema, strings and lists come in one encoding each.
        // As views, strings from a dictionary can be measured before they are copied out.
        let options = ArrowReaderOptions::new()
            .with_skip_arrow_metadata(true)
            .with_arrow_string_type(Some(ArrowStringType::Utf8View))
            .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
        let metadata = times::restored(ArrowReaderMetadata::load(&file, options).map_err(unreadable)?);
        let gap = footer_start(&file)?.saturating_sub(described_end(metadata.metadata())?);
        refuse_joined(file.reader(0), gap, b"PAR1PAR1\x15")?;
        let footer = metadata.metadata().file_metadata();
        let pairs = footer.key_value_metadata().into_iter().flatten();
        let pairs = pairs.fold(Metadata::default(), |all, pair| {
            all.with(&pair.key, pair.value.clone().unwrap_or_default())
        });
        Ok(Contents {
            schema: Arc::new(Schema::new_with_metadata(metadata.schema().fields().clone(), pairs)),
            rows: footer.num_rows() as usize,
            has_nulls: has_nulls(&metadata),
            decoder: Arc::new(Self { file, metadata }),
        })
    }

    fn refuse_months(&self, position: usize) -> Result<()> {
        let field = self.metadata.schema().field(position);
        if !matches!(field.data_type(), DataType::Interval(_)) {
            return Ok(());
        }
        let metadata =
            times::in_months(&self.metadata).ok_or_else(|| unreadable("an interval hides its months"))?;
        let months = Self { file: self.file.clone(), metadata };
        for group in 0..self.metadata.metadata().num_row_groups() {
            let mut reader = months.reader(group, &[position], BATCH_VALUES)?;
            while let Some(batch) = next_batch(&mut reader)? {
                if batch
                    .column(0)
                    .as_primitive::<IntervalYearMonthType>()
                    .iter()
                    .flatten()
                    .any(|count| count != 0)
                {
                    return Err(has_months().in_column(field.name()));
                }
            }
        }
        Ok(())
    }

    /// The library cuts a 96-bit timestamp to microseconds, or wraps its nanoseconds round. The two tell if it lost any.
    fn refuse_nanoseconds(&self, position: usize) -> Result<()> {
        if !times::legacy_columns(&self.metadata).contains(&position) {
            return Ok(());
        }
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let metadata = ArrowReaderMetadata::try_new(self.metadata.metadata().clone(), options);
        let finer = Self { file: self.file.clone(), metadata: metadata.map_err(unreadable)? };
        for group in 0..self.metadata.metadata().num_row_groups() {
            let mut coarse = self.reader(group, &[position], BATCH_VALUES)?;
            let mut fine = finer.reader(group, &[position], BATCH_VALUES)?;
            while let Some((coarse, fine)) = next_batch(&mut coarse)?.zip(next_batch(&mut fine)?) {
                let micros = items(coarse.column(0)).as_primitive_opt::<TimestampMicrosecondType>();
                let nanos = items(fine.column(0)).as_primitive_opt::<TimestampNanosecondType>();
                let mut pairs = micros.into_iter().flatten().zip(nanos.into_iter().flatten());
                if pairs.any(|(micros, nanos)| micros.map(|it| it.wrapping_mul(1000)) != nanos) {
                    let error = Error::data("a time has a part of a microsecond");
                    let name = self.metadata.schema().field(position).name();
                    return Err(error.with_help("round the column to microseconds").in_column(name));
                }
            }
        }
        Ok(())
    }

    fn reader(&self, group: usize, positions: &[usize], rows: usize) -> Result<ParquetRecordBatchReader> {
        let Self { file, metadata } = self;
        ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone())
            .with_row_groups(vec![group])
            .with_projection(ProjectionMask::roots(metadata.parquet_schema(), positions.iter().copied()))
            .with_batch_size(rows)
            .build()
            .map_err(unreadable)
    }
}

impl Decoder for ParquetFile {
    fn head(&self, rows: usize) -> Box<dyn Fn(usize) -> Option<ArrayRef> + '_> {
        let group = self.metadata.metadata().row_groups().iter().position(|group| group.num_rows() > 0);
        Box::new(move |at| {
            Some(next_batch(&mut self.reader(group?, &[at], rows).ok()?).ok()??.column(0).clone())
        })
    }

    fn cuts(&self) -> Vec<usize> {
        let groups = self.metadata.metadata().row_groups().iter();
        let start = |next: &mut usize, group: &RowGroupMetaData| {
            Some(std::mem::replace(next, next.saturating_add(group.num_rows() as usize)))
        };
        groups.scan(0, start).collect()
    }

    fn pieces(&self, positions: Vec<usize>, rows: Range<usize>) -> Result<Pieces> {
        positions.iter().try_for_each(|&position| self.refuse_months(position))?;
        positions.iter().try_for_each(|&position| self.refuse_nanoseconds(position))?;
        let projection = Arc::new(Projection { source: self.clone(), positions });
        // Groups beyond the declared rows are read too, so that the fault shows.
        let reaches_end = rows.end == self.metadata.metadata().file_metadata().num_rows() as usize;
        let is_taken =
            move |&(_, start): &(usize, usize)| start >= rows.start && (start < rows.end || reaches_end);
        let groups = self.cuts().into_iter().enumerate().filter(is_taken).map(|(group, _)| group);
        Ok(Box::new(groups.flat_map(move |group| projection.clone().pieces(group))))
    }
}

impl Projection {
    fn pieces(self: Arc<Self>, group: usize) -> Pieces {
        let rows = self.source.metadata.metadata().row_group(group).num_rows() as usize;
        if rows == 0 || rows > self.batch_rows(group) {
            let piece = |arrays: Vec<ArrayRef>| Piece::decoded(arrays[0].len(), arrays);
            return Box::new(self.batches(group).map(move |arrays| arrays.map(piece)));
        }
        let decode = move || {
            let mut batches = self.batches(group);
            match (batches.next().transpose()?, batches.next().transpose()?) {
                (Some(arrays), None) if arrays[0].len() == rows => Ok(arrays),
                _ => Err(unreadable(format_args!(
                    "a row group does not have the {rows} rows that it declares"
                ))),
            }
        };
        Box::new(std::iter::once(Ok(Piece { rows, decode: Box::new(decode) })))
    }

    fn batch_rows(&self, group: usize) -> usize {
        let metadata = &self.source.metadata;
        let (schema, group) = (metadata.parquet_schema(), metadata.metadata().row_group(group));
        let is_decoded =
            |&leaf: &usize| self.positions.binary_search(&schema.get_column_root_idx(leaf)).is_ok();
        let leaves = (0..schema.num_columns().min(group.num_columns())).filter(is_decoded);
        let bytes = leaves.map(|leaf| decoded_bytes(group.column(leaf))).fold(0, usize::saturating_add);
        let row_bytes = bytes / (group.num_rows() as usize).max(1);
        (BATCH_VALUES / self.positions.len()).min(BATCH_BYTES / row_bytes.max(1)).max(1)
    }

    /// The arrays of one row group, a batch at a time.
    fn batches(&self, group: usize) -> impl Iterator<Item = Result<Vec<ArrayRef>>> + Send + use<> {
        let (rows, columns) = (self.batch_rows(group), self.positions.len());
        let width = columns.div_ceil(BANDS_PER_THREAD * rayon::current_num_threads());
        let mut bands: Result<Vec<_>> =
            self.positions.chunks(width).map(|band| self.source.reader(group, band, rows)).collect();
        let mut next = move || {
            let bands = bands.as_mut().map_err(|error| error.clone())?;
            let batches = parallel::try_map(bands, next_batch)?;
            let arrays: Vec<_> = batches.iter().flatten().flat_map(|it| it.columns()).cloned().collect();
            let Some(first) = arrays.first() else { return Ok(None) };
            if arrays.len() < columns || arrays.iter().any(|array| array.len() != first.len()) {
                return Err(unreadable("its columns differ in length"));
            }
            Ok(Some(arrays))
        };
        std::iter::from_fn(move || next().transpose())
    }
}

/// The values within any lists.
fn items(array: &ArrayRef) -> &ArrayRef {
    array.as_list_opt::<i32>().map_or(array, |lists| items(lists.values()))
}

/// The library panics on some damaged pages. After an error, a decoder is not used again.
fn next_batch(decoder: &mut ParquetRecordBatchReader) -> Result<Option<RecordBatch>> {
    let batch = catch_silently(|| decoder.next()).ok_or_else(|| unreadable("a page is damaged"))?;
    batch.transpose().map_err(unreadable)
}

/// About what a chunk takes as an array. With run-length or delta encoding, its pages are far smaller.
fn decoded_bytes(chunk: &ColumnChunkMetaData) -> usize {
    /// For text of which the writer has not given the size.
    const LONG_TEXT: usize = 8 << 10;
    let (pages, values) = (chunk.uncompressed_size() as usize, chunk.num_values() as usize);
    let width = chunk.column_descr().type_length().max(4) as usize;
    let text = match chunk.unencoded_byte_array_data_bytes() {
        _ if chunk.encodings().all(|encoding| encoding != Encoding::DELTA_BYTE_ARRAY) => 0,
        Some(bytes) => bytes as usize,
        None => values.saturating_mul(LONG_TEXT),
    };
    pages.max(values.saturating_mul(width)).max(text)
}

/// What the statistics tell of each column. Those of a list count its items too.
fn has_nulls(metadata: &ArrowReaderMetadata) -> Vec<Option<bool>> {
    let (fields, leaves) = (metadata.schema().fields(), metadata.parquet_schema());
    let mut all = vec![Some(false); fields.len()];
    for group in metadata.metadata().row_groups().iter().filter(|group| group.num_rows() > 0) {
        for (leaf, chunk) in group.columns().iter().enumerate().take(leaves.num_columns()) {
            let at = leaves.get_column_root_idx(leaf);
            let Some((known, field)) = all.get_mut(at).zip(fields.get(at)) else { continue };
            match chunk.statistics().and_then(|statistics| statistics.null_count_opt()) {
                Some(0) => (),
                Some(_) if !field.data_type().is_nested() => *known = Some(true),
                _ => *known = known.filter(|&has_nulls| has_nulls),
            }
        }
    }
    all
}

/// A file ends with its footer, the footer's length and the magic word.
fn footer_start(file: &SharedFile) -> Result<u64> {
    let mut file = file.reader(0);
    let (end, mut length) = (file.seek(SeekFrom::End(-8))?, [0; 4]);
    file.read_exact(&mut length)?;
    Ok(end.saturating_sub(u32::from_le_bytes(length).into()))
}

/// Where the last of the pages and their indexes ends.
fn described_end(metadata: &ParquetMetaData) -> Result<u64> {
    let mut end = 0;
    for chunk in metadata.row_groups().iter().flat_map(|group| group.columns()) {
        let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
        if start < 0 || chunk.compressed_size() < 0 {
            return Err(unreadable("a column has a negative offset or size"));
        }
        let index_end = chunk
            .offset_index_offset()
            .unwrap_or(0)
            .saturating_add(chunk.offset_index_length().unwrap_or(0).into());
        end = end.max(start.saturating_add(chunk.compressed_size())).max(index_end);
    }
    Ok(end as u64)
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::data(format!("cannot read this Parquet file: {error}"))
}
