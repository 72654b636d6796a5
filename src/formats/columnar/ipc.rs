//! Arrow's IPC files, also called Feather, and its streams.

use std::cell::LazyCell;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow_schema::ArrowError;

use super::contents::{BATCH_VALUES, Contents, Decoder, Piece, Pieces};
use super::seam::{joined, refuse_joined};
use crate::error::{Error, Result};
use crate::formats::messages::CUT_SHORT;
use crate::limits::afford;
use crate::message::message;
use crate::parallel::pieces;

const FILE_MAGIC: &[u8] = b"ARROW1";
/// Before the length of each message, and so at the start of a stream.
const CONTINUATION: [u8; 4] = [0xff; 4];
const OLD_FEATHER: &[u8] = b"FEA1";

pub(super) struct IpcFile {
    file: File,
    is_stream: bool,
}

/// The sizes that messages declare. The library trusts them, so they are checked first.
struct Survey<'a> {
    file: &'a File,
    length: u64,
    rows: usize,
    dictionary_bytes: usize,
    largest_batch: usize,
    has_nulls: bool,
}

pub(super) fn is_start(start: &[u8]) -> bool {
    [FILE_MAGIC, &CONTINUATION, OLD_FEATHER].iter().any(|magic| start.starts_with(magic))
}

impl IpcFile {
    pub fn open(file: File, start: &[u8]) -> Result<Contents> {
        if start.starts_with(OLD_FEATHER) {
            return Err(Error::data("this file is in version 1 of Feather, which graphq does not read")
                .with_help("save it again as Feather or Parquet"));
        }
        let is_stream = !start.starts_with(FILE_MAGIC);
        let length = file.metadata()?.len();
        let mut survey =
            Survey { file: &file, length, rows: 0, dictionary_bytes: 0, largest_batch: 0, has_nulls: false };
        if is_stream { survey.add_stream() } else { survey.add_file() }?;
        // A batch is decoded whole, while the rows of the one before it are still in use.
        afford(survey.largest_batch.saturating_mul(2).saturating_add(survey.dictionary_bytes)).map_err(
            |error| error.with_help(message!("raise {}, or save the file in smaller record batches", Memory)),
        )?;
        let (rows, has_nulls, file) = (survey.rows, survey.has_nulls, Self { file, is_stream });
        let schema = file.batches(None)?.schema();
        let has_nulls = vec![(!has_nulls).then_some(false); schema.fields().len()];
        Ok(Contents { schema, rows, has_nulls, decoder: Arc::new(file) })
    }

    fn batches(&self, positions: Option<Vec<usize>>) -> Result<Box<dyn RecordBatchReader + Send>> {
        let mut bytes = BufReader::new(self.file.try_clone()?);
        bytes.rewind()?;
        Ok(match self.is_stream {
            true => Box::new(StreamReader::try_new(bytes, positions).map_err(unreadable)?),
            false => Box::new(FileReader::try_new(bytes, positions).map_err(unreadable)?),
        })
    }
}

impl Decoder for IpcFile {
    fn head(&self, rows: usize) -> Box<dyn Fn(usize) -> Option<ArrayRef> + '_> {
        let first = LazyCell::new(|| {
            self.batches(None).ok()?.map_while(Result::ok).find(|batch| batch.num_rows() > 0)
        });
        Box::new(move |at| first.as_ref().map(|batch| batch.column(at).slice(0, rows.min(batch.num_rows()))))
    }

    fn pieces(&self, positions: Vec<usize>, _: std::ops::Range<usize>) -> Result<Pieces> {
        let most_rows = (BATCH_VALUES / positions.len()).max(1);
        let cut = move |batch: Result<RecordBatch, ArrowError>| -> Pieces {
            match batch {
                Ok(batch) => Box::new(pieces(0..batch.num_rows(), most_rows).map(move |rows| {
                    Ok(Piece::decoded(rows.len(), batch.slice(rows.start, rows.len()).columns().to_vec()))
                })),
                Err(error) => Box::new(std::iter::once(Err(unreadable(error)))),
            }
        };
        Ok(Box::new(self.batches(Some(positions))?.flat_map(cut)))
    }
}

impl Survey<'_> {
    fn add_stream(&mut self) -> Result<()> {
        let mut at = 0;
        loop {
            match self.add_message(at)? {
                (Some(_), end) => at = end,
                (None, end) if end == self.length => return Ok(()),
                (None, _) => return Err(joined()),
            }
        }
    }

    /// A file ends with a footer that lists its messages, the footer's length and the magic word.
    fn add_file(&mut self) -> Result<()> {
        let footer_end = self.length.saturating_sub(10);
        let length = read_footer_length(self.array_at(footer_end)?).map_err(|_| cut_short())? as u64;
        let footer_start = footer_end.checked_sub(length).ok_or_else(cut_short)?;
        let footer = self.bytes_at(footer_start, length)?;
        let footer = arrow_ipc::root_as_footer(&footer).map_err(unreadable)?;
        let blocks = || footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten();
        let end_of = |block: &arrow_ipc::Block| {
            block.offset().saturating_add(block.metaDataLength().into()).saturating_add(block.bodyLength())
                as u64
        };
        let described_end = blocks().map(end_of).max().unwrap_or(0);
        refuse_joined(self.file, footer_start.saturating_sub(described_end), b"ARROW1ARROW1")?;
        for block in blocks() {
            if self.add_message(block.offset() as u64)? != (Some(block.bodyLength() as u64), end_of(block)) {
                return Err(unreadable("its footer does not match its batches"));
            }
        }
        Ok(())
    }

    /// The length of the message's body, unless it marks the end of a stream, and where it ends.
    fn add_message(&mut self, at: u64) -> Result<(Option<u64>, u64)> {
        let at = if self.array_at(at)? == CONTINUATION { at + 4 } else { at };
        let length = u32::from_le_bytes(self.array_at(at)?).into();
        let (header, body) = (self.bytes_at(at + 4, length)?, at + 4 + length);
        if length == 0 {
            return Ok((None, body));
        }
        let message = arrow_ipc::root_as_message(&header).map_err(unreadable)?;
        let body_length = message.bodyLength() as u64;
        let end = self.end_of(body, body_length)?;
        let batch = message.header_as_record_batch().or_else(|| message.header_as_dictionary_batch()?.data());
        self.has_nulls |=
            batch.and_then(|it| it.nodes()).into_iter().flatten().any(|node| node.null_count() != 0);
        if let Some(batch) = message.header_as_record_batch() {
            self.rows = self.rows.saturating_add(batch.length() as usize);
            self.largest_batch = self.largest_batch.max(self.decoded_bytes(batch, body, body_length)?);
        } else if let Some(entries) = message.header_as_dictionary_batch().and_then(|it| it.data()) {
            let bytes = self.decoded_bytes(entries, body, body_length)?;
            self.dictionary_bytes = self.dictionary_bytes.saturating_add(bytes);
        }
        Ok((Some(body_length), end))
    }

    fn decoded_bytes(&self, batch: arrow_ipc::RecordBatch, body: u64, body_length: u64) -> Result<usize> {
        let mut bytes = body_length as usize;
        for buffer in batch.buffers().into_iter().flatten() {
            let (offset, length) = (buffer.offset() as u64, buffer.length() as u64);
            if offset.saturating_add(length) > body_length {
                return Err(unreadable("a column lies outside its batch"));
            }
            // A compressed buffer starts with its full length, or with -1 if it was left as it is.
            if batch.compression().is_some() && length > 0 {
                bytes =
                    bytes.saturating_add(i64::from_le_bytes(self.array_at(body + offset)?).max(0) as usize);
            }
        }
        Ok(bytes)
    }

    fn end_of(&self, at: u64, length: u64) -> Result<u64> {
        at.checked_add(length).filter(|&end| end <= self.length).ok_or_else(cut_short)
    }

    fn bytes_at(&self, at: u64, length: u64) -> Result<Vec<u8>> {
        self.end_of(at, length)?;
        afford(length as usize)?;
        let (mut file, mut bytes) = (self.file, vec![0; length as usize]);
        file.seek(SeekFrom::Start(at))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn array_at<const N: usize>(&self, at: u64) -> Result<[u8; N]> {
        self.bytes_at(at, N as u64).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }
}

fn cut_short() -> Error {
    unreadable("it ends too soon").with_help(CUT_SHORT)
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::data(format!("cannot read this Arrow file: {error}"))
}
