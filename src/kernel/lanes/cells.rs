//! The cells of a matrix, on whichever side they were made.

use crate::error::{Error, Result};
use crate::kernel::Resident;
use crate::storage::{Buffer, Column, Type};

/// A column that may be only on a device.
#[derive(Clone)]
pub(crate) struct Cells {
    pub len: usize,
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub ty: Type,
    pub column: Resident<Column>,
}

/// The matrices of a result, which have one size.
#[derive(Clone)]
pub(crate) struct Matrices {
    /// Row-major. A cell that is absent holds zero.
    pub values: Vec<Cells>,
    /// A flag for each cell. `None` if every one is present.
    pub present: Option<Cells>,
    /// The number of cells that are present.
    pub len: usize,
}

impl Cells {
    /// They are read back if need be.
    pub fn host(&self) -> Result<&Column> {
        self.column.host()
    }
}

impl From<Column> for Cells {
    fn from(column: Column) -> Self {
        Self { len: column.len(), ty: column.ty(), column: Resident::from_host(column) }
    }
}

impl Matrices {
    /// From the host's columns, each of which has so many cells.
    pub fn new(cells: usize, values: Vec<Column>, present: Option<Buffer<bool>>) -> Self {
        // A byte has room for this many, so the count is taken on whole vectors.
        let count = |flags: &[bool]| usize::from(flags.iter().map(|&flag| u8::from(flag)).sum::<u8>());
        let len = present.as_ref().map_or(cells, |present| present.chunks(128).map(count).sum());
        let present = present.filter(|_| len < cells).map(|flags| Column::Bool(flags).into());
        Self { values: values.into_iter().map(Cells::from).collect(), present, len }
    }

    /// The values, on the host.
    pub fn columns(&self) -> Result<Vec<Column>> {
        self.values.iter().map(|cells| cells.host().cloned()).collect()
    }

    /// Which cells are present, on the host, unless all are.
    pub fn flags(&self) -> Result<Option<&[bool]>> {
        match self.present.as_ref().map(Cells::host).transpose()? {
            None => Ok(None),
            Some(Column::Bool(flags)) => Ok(Some(flags)),
            Some(_) => Err(Error::internal("a matrix's presence is not flags")),
        }
    }
}
