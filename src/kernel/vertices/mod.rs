//! Tables keyed by vertex, held as plain arrays.

mod resident;
mod scatter;
mod through;

use std::ops::Range;
use std::sync::Arc;

#[cfg(feature = "gpu")]
pub(crate) use resident::DeviceCopy;
pub(crate) use resident::Resident;

use crate::error::Result;
use crate::storage::{Bitmap, Buffer, Codes, Column, Dictionary, DictionaryColumn, Type, Value};

/// At most one row for each vertex. Every array has an entry for every vertex. Those of absent vertices are
/// arbitrary, and must never cause an error or be decoded.
#[derive(Clone)]
pub(crate) struct Vertices {
    pub ids: Arc<Dictionary>,
    pub present: Presence,
    pub columns: Vec<Array>,
}

/// Which vertices have a row.
#[derive(Clone)]
pub(crate) enum Presence {
    All,
    Marked(Resident<Bitmap>),
}

/// A value for each vertex: a number, a bool, or a code of the table's own dictionary.
#[derive(Clone)]
pub(crate) enum Array {
    Constant(Value),
    Stored(Type, Resident<Column>),
}

/// A dictionary-encoded column of vertices, whose ids have type `ty`.
pub(crate) fn coded(codes: impl Into<Buffer<u32>>, ids: &Arc<Dictionary>, ty: Type) -> Column {
    Column::Dictionary(DictionaryColumn { codes: Codes::Listed(codes.into()), dictionary: ids.clone(), ty })
}

impl Vertices {
    /// Every vertex, with no column.
    pub fn all(ids: Arc<Dictionary>) -> Self {
        Self { ids, present: Presence::All, columns: Vec::new() }
    }

    /// Every vertex, with one column.
    pub fn of_all(ids: &Arc<Dictionary>, column: impl Into<Array>) -> Self {
        Self { columns: vec![column.into()], ..Self::all(ids.clone()) }
    }

    /// The number of rows.
    pub fn count(&self) -> Result<usize> {
        Ok(self.present.bitmap()?.map_or(self.ids.len(), Bitmap::count))
    }

    /// The number of rows, if that needs no read-back.
    pub fn count_if_on_host(&self) -> Option<usize> {
        match &self.present {
            Presence::Marked(bitmap) if !bitmap.is_on_host() => None,
            _ => self.count().ok(),
        }
    }

    /// The rows. Nothing is copied when every vertex has one.
    pub fn gather(&self) -> Result<(Codes, Vec<Column>)> {
        let vertices = self.ids.len();
        let codes = match self.present.bitmap()? {
            Some(present) if present.count() < vertices => Codes::Listed(Buffer::from(present.members())),
            _ => Codes::Run(0..vertices as u32),
        };
        let column = |array: &Array| match &codes {
            Codes::Run(_) => array.slice(0..vertices),
            Codes::Listed(codes) => array.take(codes),
        };
        let columns = self.columns.iter().map(column).collect::<Result<_>>()?;
        Ok((codes, columns))
    }

    /// Reads back whatever is only on a device.
    pub fn fetch(&self) -> Result<()> {
        self.present.bitmap()?;
        self.columns.iter().try_for_each(Array::fetch)
    }
}

impl Presence {
    /// Whether both have the same vertices, as far as that shows with no read-back.
    pub fn is_surely(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::All, Self::All) => true,
            (Self::Marked(own), Self::Marked(other)) => {
                let words = |bitmap: &Resident<Bitmap>| bitmap.host().ok().map(|bitmap| bitmap.words.clone());
                own.is(other)
                    || (own.is_on_host() && other.is_on_host())
                        && words(own).zip(words(other)).is_some_and(|(own, other)| own[..] == other[..])
            }
            _ => false,
        }
    }

    /// The host's bitmap, or `None` for all vertices.
    pub fn bitmap(&self) -> Result<Option<&Bitmap>> {
        match self {
            Self::All => Ok(None),
            Self::Marked(bitmap) => bitmap.host().map(Some),
        }
    }
}

impl From<Bitmap> for Presence {
    fn from(bitmap: Bitmap) -> Self {
        Self::Marked(Resident::from_host(bitmap))
    }
}

impl Array {
    /// Each vertex's own id, of type `ty`.
    pub fn of_ids(ids: &Arc<Dictionary>, ty: Type) -> Self {
        Column::Dictionary(DictionaryColumn {
            codes: Codes::Run(0..ids.len() as u32),
            dictionary: ids.clone(),
            ty,
        })
        .into()
    }

    pub fn ty(&self) -> Type {
        match self {
            Self::Constant(value) => value.ty(),
            Self::Stored(ty, _) => ty.clone(),
        }
    }

    /// Whether both are one stored array.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Stored(_, own), Self::Stored(_, other)) if own.is(other))
    }

    /// Reads the array back if it is only on a device.
    pub fn fetch(&self) -> Result<()> {
        self.slice(0..0).map(drop)
    }

    /// The entries of consecutive vertices, on the host.
    pub fn slice(&self, vertices: Range<usize>) -> Result<Column> {
        match self {
            Self::Constant(value) => Ok(Column::repeat(value, vertices.len())),
            Self::Stored(_, column) => Ok(column.host()?.slice(vertices)),
        }
    }

    /// The entries of the given vertices, on the host.
    pub fn take(&self, vertices: &[u32]) -> Result<Column> {
        match self {
            Self::Constant(value) => Ok(Column::repeat(value, vertices.len())),
            Self::Stored(_, column) => Ok(column.host()?.take(vertices)),
        }
    }
}

impl From<Column> for Array {
    fn from(column: Column) -> Self {
        Self::Stored(column.ty(), Resident::from_host(column))
    }
}
