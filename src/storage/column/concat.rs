//! Joining columns end to end.

use std::sync::Arc;

use super::{Codes, Column, DictionaryColumn};
use crate::error::{Error, Result};
use crate::storage::buffer::append_pieces;
use crate::storage::types::Physical;
use crate::storage::{Buffer, Segments, Strings, Type};

impl Column {
    /// The parts in order. The result is dictionary-encoded if they all share one dictionary.
    pub fn concat(ty: &Type, parts: &[&Self]) -> Result<Self> {
        let mut filled = parts.iter().filter(|part| part.len() > 0);
        if let (Some(&only), None) = (filled.next(), filled.next()) {
            return Ok(only.clone());
        }
        let mut joined = ColumnBuilder::new(ty);
        joined.append(parts, 1.0)?;
        Ok(joined.finish())
    }
}

/// A column that grows by whole columns.
pub(in crate::storage) struct ColumnBuilder {
    ty: Type,
    len: usize,
    items: Items,
}

enum Items {
    Bool(Vec<bool>),
    Int(Vec<i32>),
    Long(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Text(Vec<u64>, Vec<u8>),
    List(Vec<u64>, Box<ColumnBuilder>),
    /// While all parts share a dictionary: the first part, and the codes of all.
    Codes(DictionaryColumn, Vec<u32>),
}

impl ColumnBuilder {
    pub fn new(ty: &Type) -> Self {
        let items = match ty.physical() {
            Physical::Bool => Items::Bool(Vec::new()),
            Physical::Int => Items::Int(Vec::new()),
            Physical::Long => Items::Long(Vec::new()),
            Physical::Float => Items::Float(Vec::new()),
            Physical::Double => Items::Double(Vec::new()),
            Physical::String | Physical::Bytes => Items::Text(vec![0], Vec::new()),
            Physical::List(item) => Items::List(vec![0], Box::new(Self::new(item))),
        };
        Self { ty: ty.erased(), len: 0, items }
    }

    /// `progress` estimates what fraction of the final column is there after these parts, to reserve capacity.
    pub fn append(&mut self, parts: &[&Column], progress: f64) -> Result<()> {
        let parts: Vec<&Column> = parts.iter().copied().filter(|part| part.len() > 0).collect();
        if let (0, Some(Column::Dictionary(first))) = (self.len, parts.first()) {
            self.items = Items::Codes(first.clone(), Vec::new());
        }
        self.len += parts.iter().map(|part| part.len()).sum::<usize>();
        let mut plain = Vec::with_capacity(parts.len() + 1);
        if let Items::Codes(first, codes) = &mut self.items {
            if let Some(pieces) = parts.iter().map(|part| codes_like(first, part)).collect::<Option<Vec<_>>>()
            {
                copy(codes, pieces.iter().map(|piece| &**piece).collect(), progress);
                return Ok(());
            }
            plain.push(first.with_codes(Codes::Listed(std::mem::take(codes).into())).decoded());
            self.items = Self::new(&self.ty).items;
        }
        plain.extend(parts.iter().map(|part| part.decoded()));
        self.append_plain(&plain, progress)
    }

    fn append_plain(&mut self, parts: &[Column], progress: f64) -> Result<()> {
        let ty = &self.ty;
        macro_rules! pieces {
            ($pattern:pat => $piece:expr) => {
                parts
                    .iter()
                    .map(|part| match part {
                        $pattern => Ok($piece),
                        other => Err(Error::internal(format!("a {} column among {ty} ones", other.ty()))),
                    })
                    .collect::<Result<Vec<_>>>()?
            };
        }
        match &mut self.items {
            Items::Bool(all) => copy(all, pieces!(Column::Bool(items) => &**items), progress),
            Items::Int(all) => copy(all, pieces!(Column::Int(items) => &**items), progress),
            Items::Long(all) => copy(all, pieces!(Column::Long(items) => &**items), progress),
            Items::Float(all) => copy(all, pieces!(Column::Float(items) => &**items), progress),
            Items::Double(all) => copy(all, pieces!(Column::Double(items) => &**items), progress),
            Items::Text(offsets, bytes) => {
                let texts = pieces!(Column::String(texts) | Column::Bytes(texts) => texts);
                append_offsets(offsets, texts.iter().map(|texts| &texts.segments), progress);
                copy(bytes, texts.iter().map(|texts| texts.all_bytes()).collect(), progress);
            }
            Items::List(offsets, all) => {
                append_offsets(offsets, pieces!(Column::List(lists, _) => lists), progress);
                let items = pieces!(Column::List(lists, items) => items.slice(lists.extent()));
                all.append(&items.iter().collect::<Vec<_>>(), progress)?;
            }
            Items::Codes(..) => return Err(Error::internal("plain values among codes")),
        }
        Ok(())
    }

    pub fn finish(self) -> Column {
        match self.items {
            Items::Bool(items) => Column::Bool(items.into()),
            Items::Int(items) => Column::Int(items.into()),
            Items::Long(items) => Column::Long(items.into()),
            Items::Float(items) => Column::Float(items.into()),
            Items::Double(items) => Column::Double(items.into()),
            Items::Text(offsets, bytes) => {
                let texts = Strings { segments: Segments::Wide(offsets.into()), bytes: bytes.into() };
                if self.ty == Type::Bytes { Column::Bytes(texts) } else { Column::String(texts) }
            }
            Items::List(offsets, items) => {
                Column::List(Segments::Wide(offsets.into()), Arc::new(items.finish()))
            }
            Items::Codes(first, codes) => first.with_codes(Codes::Listed(codes.into())),
        }
    }
}

fn codes_like(first: &DictionaryColumn, part: &Column) -> Option<Buffer<u32>> {
    match part {
        Column::Dictionary(part) if Arc::ptr_eq(&part.dictionary, &first.dictionary) => {
            Some(part.codes.listed())
        }
        _ => None,
    }
}

fn copy<T: Copy + Send + Sync>(items: &mut Vec<T>, pieces: Vec<&[T]>, progress: f64) {
    append_pieces(items, &pieces, progress, |_, item| item);
}

fn append_offsets<'a>(offsets: &mut Vec<u64>, pieces: impl IntoIterator<Item = &'a Segments>, progress: f64) {
    let pieces: Vec<Buffer<u64>> = pieces.into_iter().map(Segments::wide).collect();
    let mut end = offsets[offsets.len() - 1];
    let shift = |piece: &Buffer<u64>| {
        let shift = end.wrapping_sub(piece[0]);
        end = piece[piece.len() - 1].wrapping_add(shift);
        shift
    };
    let shifts: Vec<u64> = pieces.iter().map(shift).collect();
    let ends: Vec<&[u64]> = pieces.iter().map(|piece| &piece[1..]).collect();
    append_pieces(offsets, &ends, progress, |piece, end| end.wrapping_add(shifts[piece]));
}
