//! A column that is written from start to end within a memory budget, and so may come to lie in a file.

use std::sync::Arc;

use bytemuck::cast_slice;

use super::types::Physical;
use super::{ArrayWriter, Buffer, Column, Dictionary, Segments, Series, Strings, Type, Workspace};
use crate::error::{Error, Result};
use crate::parallel::{ROWS_PER_TASK, pieces};
use crate::pipeline::in_order;

/// The column is optional only if some row has no value.
pub(crate) struct ColumnWriter {
    ty: Type,
    values: Arrays,
    /// From the first null on.
    presence: Option<Offsets>,
    rows: usize,
}

enum Arrays {
    Flat(ArrayWriter),
    Text(Offsets, ArrayWriter),
    List(Offsets, Box<Arrays>),
}

struct Offsets {
    array: ArrayWriter,
    end: u64,
}

impl ColumnWriter {
    pub fn new(ty: &Type, workspace: &Workspace) -> Result<Self> {
        let ty = ty.required().clone();
        Ok(Self { values: Arrays::new(&ty, workspace)?, ty, presence: None, rows: 0 })
    }

    /// `part` has the writer's type, or the optional form of that.
    pub fn append(&mut self, part: &Series, workspace: &Workspace) -> Result<()> {
        if *part.ty().required() != self.ty {
            return Err(Error::internal(format!("a {} column among {} ones", part.ty(), self.ty)));
        }
        let (presence, values) = part.presence();
        if self.presence.is_none() && values.len() < part.len() {
            let offsets = self.presence.insert(Offsets::new(workspace)?);
            pieces(0..self.rows, ROWS_PER_TASK)
                .try_for_each(|rows| offsets.append(rows.map(|_| 1), workspace))?;
        }
        if let Some(offsets) = &mut self.presence {
            let length = |row| presence.map_or(1, |lists| lists.range(row).len());
            offsets.append((0..part.len()).map(length), workspace)?;
        }
        self.rows += part.len();
        self.values.append(&values, workspace)
    }

    pub fn finish(self) -> Result<Series> {
        let values = self.values.finish(&self.ty)?;
        Ok(match self.presence {
            Some(offsets) => {
                Series::stored(Column::List(offsets.finish()?, values.into()), self.ty.optional())
            }
            None => Series::stored(values, self.ty),
        })
    }
}

impl Arrays {
    fn new(ty: &Type, workspace: &Workspace) -> Result<Self> {
        Ok(match ty.physical() {
            Physical::String | Physical::Bytes => {
                Self::Text(Offsets::new(workspace)?, ArrayWriter::growing())
            }
            Physical::List(item) => Self::List(Offsets::new(workspace)?, Self::new(item, workspace)?.into()),
            _ => Self::Flat(ArrayWriter::growing()),
        })
    }

    fn append(&mut self, part: &Column, workspace: &Workspace) -> Result<()> {
        match (self, part, part.flat_bytes()) {
            (Self::Flat(array), _, Some(bytes)) => array.grow(bytes, workspace),
            (Self::Text(offsets, bytes), Column::String(texts) | Column::Bytes(texts), _) => {
                offsets.append(texts.iter().map(<[u8]>::len), workspace)?;
                bytes.grow(texts.all_bytes(), workspace)
            }
            (Self::List(offsets, all), Column::List(lists, items), _) => {
                offsets.append(lists.ranges().map(|list| list.len()), workspace)?;
                all.append(&items.slice(lists.extent()), workspace)
            }
            _ => Err(Error::internal(format!("a column that is not stored as {}", part.ty()))),
        }
    }

    fn finish(self, ty: &Type) -> Result<Column> {
        let column = match (self, ty.physical()) {
            (Self::Text(offsets, bytes), physical) => {
                let texts = Strings { segments: offsets.finish()?, bytes: bytes.finish()? };
                Some(if matches!(physical, Physical::Bytes) {
                    Column::Bytes(texts)
                } else {
                    Column::String(texts)
                })
            }
            (Self::List(offsets, items), Physical::List(item)) => {
                Some(Column::List(offsets.finish()?, Arc::new(items.finish(item)?)))
            }
            (Self::Flat(array), _) => Column::of_flat_bytes(ty, &array.finish()?),
            (Self::List(..), _) => None,
        };
        column.ok_or_else(|| Error::internal(format!("arrays that hold no {ty}")))
    }
}

impl Offsets {
    fn new(workspace: &Workspace) -> Result<Self> {
        let mut offsets = Self { array: ArrayWriter::growing(), end: 0 };
        offsets.append([0].into_iter(), workspace).map(|()| offsets)
    }

    fn append(&mut self, lengths: impl Iterator<Item = usize>, workspace: &Workspace) -> Result<()> {
        let ends = Vec::from_iter(lengths.map(|length| {
            self.end += length as u64;
            self.end
        }));
        self.array.grow(&ends, workspace)
    }

    fn finish(self) -> Result<Segments> {
        self.array.finish().map(Segments::Wide)
    }
}

impl Column {
    /// The memory of a column of fixed width.
    pub fn flat_bytes(&self) -> Option<&[u8]> {
        Some(match self {
            Self::Bool(items) => cast_slice(items),
            Self::Int(items) => cast_slice(items),
            Self::Long(items) => cast_slice(items),
            Self::Float(items) => cast_slice(items),
            Self::Double(items) => cast_slice(items),
            Self::String(_) | Self::Bytes(_) | Self::List(..) | Self::Dictionary(_) => return None,
        })
    }

    /// The inverse. `None` unless the bytes are values of `ty`.
    pub fn of_flat_bytes(ty: &Type, bytes: &Buffer<u8>) -> Option<Self> {
        match ty.physical() {
            Physical::Bool => bytes.as_bools().map(Self::Bool),
            Physical::Int => bytes.regroup().map(Self::Int),
            Physical::Long => bytes.regroup().map(Self::Long),
            Physical::Float => bytes.regroup().map(Self::Float),
            Physical::Double => bytes.regroup().map(Self::Double),
            Physical::String | Physical::Bytes | Physical::List(_) => None,
        }
    }
}

impl Series {
    /// A list of at most one value for each row, if the type is optional, and the values that there are.
    pub(crate) fn presence(&self) -> (Option<&Segments>, Column) {
        match &self.0 {
            Column::List(lists, items) if self.ty().is_optional() => {
                (Some(lists), items.slice(lists.extent()))
            }
            values => (None, values.clone()),
        }
    }

    /// These rows in this order, with a null for each [`Dictionary::MISSING`].
    pub(crate) fn take(&self, rows: &[u32]) -> Self {
        if !rows.contains(&Dictionary::MISSING) {
            return Self::stored(self.0.take(rows), self.ty());
        }
        let is_there = |&row: &u32| row != Dictionary::MISSING;
        let found = self.take(&Vec::from_iter(rows.iter().copied().filter(is_there)));
        let (presence, values) = found.presence();
        let mut has_value =
            (0..found.len()).map(|row| presence.is_none_or(|lists| !lists.range(row).is_empty()));
        let present = rows.iter().map(|row| is_there(row) && has_value.next() == Some(true));
        Self::stored(Column::optional(present, values), self.ty().optional())
    }

    /// The same within a budget.
    pub(crate) fn gathered(&self, rows: &[u32], workspace: &Workspace) -> Result<Self> {
        let parts = rows.chunks(ROWS_PER_TASK);
        Self::of_parts(&self.ty(), parts, |rows| Ok(self.take(rows)), workspace)
    }

    /// What `make` gives for each of the `parts`, in parallel, end to end and within a budget.
    pub(crate) fn of_parts<A: Send>(
        ty: &Type,
        parts: impl Iterator<Item = A> + Send,
        make: impl Fn(A) -> Result<Self> + Sync,
        workspace: &Workspace,
    ) -> Result<Self> {
        let mut writer = ColumnWriter::new(ty, workspace)?;
        let parts = parts.map(|part| workspace.monitor.check().map(|()| part));
        in_order(parts, make, |part| writer.append(&part, workspace))?;
        writer.finish()
    }
}
