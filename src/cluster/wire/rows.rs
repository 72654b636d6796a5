//! Columns in a form that can be sent. Arrays travel as their bytes.

use std::sync::Arc;

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::malformed;
use crate::error::Result;
use crate::limits::check_addressable;
use crate::storage::{Batch, Buffer, Column, Segments, Strings, Type, zeroed_vec};

#[derive(Serialize, Deserialize)]
pub(in crate::cluster) struct PackedRows {
    rows: usize,
    /// Rows with no columns get a dummy column, so that a short message cannot claim a huge number of rows.
    columns: Vec<PackedColumn>,
}

#[derive(Serialize, Deserialize)]
pub(in crate::cluster) enum PackedColumn {
    Bool(Vec<bool>),
    Int(Buffer<i32>),
    Long(Buffer<i64>),
    Float(Buffer<f32>),
    Double(Buffer<f64>),
    /// These three have the length of each entry, and then all their contents.
    String(Buffer<u32>, Buffer<u8>),
    Bytes(Buffer<u32>, Buffer<u8>),
    List(Buffer<u32>, Box<Self>),
    /// Longs that all fit an int, as most ids do.
    NarrowLong(Buffer<i32>),
}

impl PackedRows {
    pub fn of(batch: &Batch) -> Self {
        let filler = batch.columns.is_empty().then(|| PackedColumn::Bool(vec![false; batch.rows]));
        let columns = batch.columns.iter().map(PackedColumn::of).chain(filler);
        Self { rows: batch.rows, columns: columns.collect() }
    }

    /// The rows of all `parts`, in order.
    pub fn unpack_all(parts: Vec<Self>, schema: &[Type]) -> Result<Batch> {
        let parts = parts.into_iter().map(|part| part.unpack(schema));
        Batch::concat(schema, &parts.collect::<Result<Vec<_>>>()?)
    }

    pub fn unpack(self, schema: &[Type]) -> Result<Batch> {
        if schema.is_empty() {
            return Ok(Batch { columns: Vec::new(), ..self.unpack(&[Type::Bool])? });
        } else if self.columns.len() != schema.len() {
            return Err(malformed());
        }
        check_addressable(self.rows)?;
        let column = |(column, ty): (PackedColumn, &Type)| column.unpack(ty, self.rows);
        Ok(Batch {
            rows: self.rows,
            columns: self.columns.into_iter().zip(schema).map(column).collect::<Result<_>>()?,
        })
    }
}

impl PackedColumn {
    pub fn of(column: &Column) -> Self {
        let lengths = |lists: &Segments| lists.ranges().map(|list| list.len() as u32).collect();
        let contents = |items: &Strings| items.bytes.slice(items.segments.extent());
        match column {
            Column::Bool(items) => Self::Bool(items.to_vec()),
            Column::Int(items) => Self::Int(items.clone()),
            Column::Long(items)
                if items.iter().fold(true, |fits, &item| fits & (item == item as i32 as i64)) =>
            {
                Self::NarrowLong(items.iter().map(|&item| item as i32).collect())
            }
            Column::Long(items) => Self::Long(items.clone()),
            Column::Float(items) => Self::Float(items.clone()),
            Column::Double(items) => Self::Double(items.clone()),
            Column::String(items) => Self::String(lengths(&items.segments), contents(items)),
            Column::Bytes(items) => Self::Bytes(lengths(&items.segments), contents(items)),
            Column::List(lists, items) => {
                Self::List(lengths(lists), Box::new(Self::of(&items.slice(lists.extent()))))
            }
            Column::Dictionary(_) => Self::of(&column.decoded()),
        }
    }

    /// Fails unless it is a sound column of this type and length.
    pub fn unpack(self, ty: &Type, rows: usize) -> Result<Column> {
        let segments = |lengths: Buffer<u32>| Segments::from_lengths(lengths.iter().map(|&len| len as usize));
        let strings = |segments: Segments, bytes: Buffer<u8>| {
            (segments.extent().end == bytes.len()).then_some(Strings { segments, bytes })
        };
        let is_text = |Strings { segments, bytes }: &Strings| {
            str::from_utf8(bytes)
                .is_ok_and(|text| segments.ranges().all(|item| text.is_char_boundary(item.start)))
        };
        let column = match (self, ty) {
            _ if rows == 0 => Some(Column::empty(ty)),
            (Self::Bool(items), _) => Some(Column::Bool(items.into())),
            (Self::Int(items), _) => Some(Column::Int(items)),
            (Self::Long(items), _) => Some(Column::Long(items)),
            (Self::NarrowLong(items), _) => {
                Some(Column::Long(items.iter().map(|&item| item.into()).collect()))
            }
            (Self::Float(items), _) => Some(Column::Float(items)),
            (Self::Double(items), _) => Some(Column::Double(items)),
            (Self::String(lengths, bytes), _) => {
                strings(segments(lengths), bytes).filter(is_text).map(Column::String)
            }
            (Self::Bytes(lengths, bytes), _) => strings(segments(lengths), bytes).map(Column::Bytes),
            (Self::List(lengths, items), Type::List(item)) => {
                let lists = segments(lengths);
                let items = items.unpack(item, lists.extent().end)?;
                Some(Column::List(lists, Arc::new(items)))
            }
            (Self::List(..), _) => None,
        };
        column.filter(|column| column.ty() == *ty && column.len() == rows).ok_or_else(malformed)
    }
}

impl<T: Pod> Serialize for Buffer<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(self))
    }
}

impl<'de, T: Pod + Send + Sync> Deserialize<'de> for Buffer<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = <&[u8]>::deserialize(deserializer)?;
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(de::Error::invalid_length(bytes.len(), &"the bytes of an array"));
        }
        let mut items: Vec<T> = zeroed_vec(bytes.len() / size_of::<T>());
        bytemuck::cast_slice_mut(&mut items).copy_from_slice(bytes);
        Ok(items.into())
    }
}
