//! Columns in a form that can be sent. Arrays travel as their bytes.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::malformed;
use crate::error::Result;
use crate::storage::{Batch, Buffer, Coded, Codes, Column, Dictionary, Segments, Strings, Type, zeroed_vec};

#[derive(Serialize, Deserialize)]
pub(in crate::cluster) struct PackedRows {
    rows: usize,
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
    /// Vertices of the graph, whose dictionary both ends have.
    Coded(Type, Buffer<u32>),
}

impl PackedRows {
    pub fn of(batch: &Batch, ids: Option<&Arc<Dictionary>>) -> Self {
        Self {
            rows: batch.rows,
            columns: batch.columns.iter().map(|column| PackedColumn::of(column, ids)).collect(),
        }
    }

    pub fn unpack(self, ids: Option<&Arc<Dictionary>>) -> Result<Batch> {
        let columns = self.columns.into_iter().map(|column| column.unpack(ids)).collect::<Result<_>>()?;
        Ok(Batch { rows: self.rows, columns })
    }
}

impl PackedColumn {
    pub fn of(column: &Column, ids: Option<&Arc<Dictionary>>) -> Self {
        let lengths = |lists: &Segments| lists.ranges().map(|list| list.len() as u32).collect();
        let contents = |items: &Strings| items.bytes.slice(items.segments.extent());
        match column {
            Column::Bool(items) => Self::Bool(items.to_vec()),
            Column::Int(items) => Self::Int(items.clone()),
            Column::Long(items) => Self::Long(items.clone()),
            Column::Float(items) => Self::Float(items.clone()),
            Column::Double(items) => Self::Double(items.clone()),
            Column::String(items) => Self::String(lengths(&items.segments), contents(items)),
            Column::Bytes(items) => Self::Bytes(lengths(&items.segments), contents(items)),
            Column::List(lists, items) => {
                Self::List(lengths(lists), Box::new(Self::of(&items.slice(lists.extent()), ids)))
            }
            Column::Coded(coded) if ids.is_some_and(|ids| Arc::ptr_eq(ids, &coded.dictionary)) => {
                Self::Coded(coded.ty.clone(), coded.codes.listed())
            }
            Column::Coded(_) => Self::of(&column.decoded(), ids),
        }
    }

    pub fn unpack(self, ids: Option<&Arc<Dictionary>>) -> Result<Column> {
        let segments = |lengths: Buffer<u32>| Segments::from_lengths(lengths.iter().map(|&len| len as usize));
        Ok(match self {
            Self::Bool(items) => Column::Bool(items.into()),
            Self::Int(items) => Column::Int(items),
            Self::Long(items) => Column::Long(items),
            Self::Float(items) => Column::Float(items),
            Self::Double(items) => Column::Double(items),
            Self::String(lengths, bytes) => Column::String(Strings { segments: segments(lengths), bytes }),
            Self::Bytes(lengths, bytes) => Column::Bytes(Strings { segments: segments(lengths), bytes }),
            Self::List(lengths, items) => Column::List(segments(lengths), Arc::new(items.unpack(ids)?)),
            Self::Coded(ty, codes) => {
                let dictionary = ids.ok_or_else(malformed)?.clone();
                Column::Coded(Coded { codes: Codes::Listed(codes), dictionary, ty })
            }
        })
    }
}

impl<T: Pod> Serialize for Buffer<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(self))
    }
}

impl<'de, T: Pod + Send + Sync> Deserialize<'de> for Buffer<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Items(PhantomData))
    }
}

struct Items<T>(PhantomData<T>);

impl<T: Pod + Send + Sync> de::Visitor<'_> for Items<T> {
    type Value = Buffer<T>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the bytes of an array")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Buffer<T>, E> {
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(E::invalid_length(bytes.len(), &self));
        }
        let mut items: Vec<T> = zeroed_vec(bytes.len() / size_of::<T>());
        bytemuck::cast_slice_mut(&mut items).copy_from_slice(bytes);
        Ok(items.into())
    }
}
