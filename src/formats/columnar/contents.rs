//! One open file, of either format.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::SchemaRef;

use super::ipc::{self, IpcFile};
use super::parquet::{ParquetFile, SharedFile};
use crate::error::Result;
use crate::formats::ending::Ending;
use crate::formats::parts::Part;

/// The most values that are decoded at once.
pub(super) const BATCH_VALUES: usize = 1 << 19;

pub(super) struct Contents {
    /// With the file's metadata.
    pub schema: SchemaRef,
    /// What the file declares, which may be untrue.
    pub rows: usize,
    /// For each column, whether it has a null, if the file says.
    pub has_nulls: Vec<Option<bool>>,
    pub decoder: Arc<dyn Decoder>,
}

pub(super) trait Decoder: Send + Sync {
    /// Gives up to so many of the first rows of the column at a position, unless they cannot be read.
    fn head(&self, rows: usize) -> Box<dyn Fn(usize) -> Option<ArrayRef> + '_>;

    /// The rows at which reading can start, apart from the first.
    fn cuts(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Rows in their order, of the columns at some positions. Those ascend, and there is one at least.
    /// The rows start and end at [`cuts`](Self::cuts), or at the ends of the file.
    fn pieces(&self, positions: Vec<usize>, rows: Range<usize>) -> Result<Pieces>;
}

pub(super) type Pieces = Box<dyn Iterator<Item = Result<Piece>> + Send>;

/// A batch of rows, whose decoding may be left to another thread.
pub(super) struct Piece {
    pub rows: usize,
    pub decode: Box<dyn FnOnce() -> Result<Vec<ArrayRef>> + Send>,
}

impl Piece {
    pub fn decoded(rows: usize, arrays: Vec<ArrayRef>) -> Self {
        Self { rows, decode: Box::new(|| Ok(arrays)) }
    }
}

/// The first bytes tell the format. If they are damaged, the name does.
pub(super) fn open(part: &Part) -> Result<Contents> {
    let (file, mut start) = (SharedFile::new(part.open_lazily()?), Vec::new());
    file.reader(0).take(8).read_to_end(&mut start)?;
    let is_named_arrow = matches!(Ending::of(&part.name), Ending::Arrow | Ending::ArrowStream);
    let is_arrow = ipc::is_start(&start) || is_named_arrow && !start.starts_with(b"PAR1");
    if is_arrow { IpcFile::open(part.open()?, &start) } else { ParquetFile::open(file) }
}
