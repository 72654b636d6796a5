//! Joining columns end to end.

use std::sync::Arc;

use super::{Coded, Codes, Column, ROWS_PER_TASK};
use crate::error::{Error, Result};
use crate::parallel;
use crate::storage::{Buffer, Segments, Strings, Type, zeroed_vec};

impl Column {
    /// The parts in order. The result is coded if they all are, by one dictionary.
    pub fn concat(ty: &Type, parts: &[&Self]) -> Result<Self> {
        let parts: Vec<&Self> = parts.iter().copied().filter(|part| part.len() > 0).collect();
        if let [only] = parts[..] {
            return Ok(only.clone());
        }
        if let Some(coded) = concat_codes(&parts) {
            return Ok(coded);
        }
        let plain: Vec<Self> = parts.iter().map(|part| part.decoded()).collect();
        macro_rules! pieces {
            ($pattern:pat => $piece:expr) => {
                plain
                    .iter()
                    .map(|part| match part {
                        $pattern => Ok($piece),
                        other => Err(Error::internal(format!("a {} column among {ty} ones", other.ty()))),
                    })
                    .collect::<Result<Vec<_>>>()?
            };
        }
        Ok(match ty {
            Type::Bool => Self::Bool(join(&pieces!(Self::Bool(items) => &**items))),
            Type::Int => Self::Int(join(&pieces!(Self::Int(items) => &**items))),
            Type::Long => Self::Long(join(&pieces!(Self::Long(items) => &**items))),
            Type::Float => Self::Float(join(&pieces!(Self::Float(items) => &**items))),
            Type::Double => Self::Double(join(&pieces!(Self::Double(items) => &**items))),
            Type::String => Self::String(join_strings(&pieces!(Self::String(items) => items))),
            Type::Bytes => Self::Bytes(join_strings(&pieces!(Self::Bytes(items) => items))),
            Type::List(item) => {
                let items = pieces!(Self::List(lists, items) => items.slice(lists.extent()));
                let items = Self::concat(item, &items.iter().collect::<Vec<_>>())?;
                Self::List(join_segments(pieces!(Self::List(lists, _) => lists)), Arc::new(items))
            }
        })
    }
}

fn concat_codes(parts: &[&Column]) -> Option<Column> {
    let Column::Coded(first) = parts.first()? else { return None };
    let codes = |part: &&Column| match part {
        Column::Coded(Coded { codes, dictionary, .. }) if Arc::ptr_eq(dictionary, &first.dictionary) => {
            Some(codes.listed())
        }
        _ => None,
    };
    let codes: Vec<Buffer<u32>> = parts.iter().map(codes).collect::<Option<_>>()?;
    Some(first.with_codes(Codes::Listed(join(&codes.iter().map(|codes| &**codes).collect::<Vec<_>>()))))
}

fn join_strings(pieces: &[&Strings]) -> Strings {
    let bytes: Vec<&[u8]> = pieces.iter().map(|piece| &piece.bytes[piece.segments.extent()]).collect();
    Strings { segments: join_segments(pieces.iter().map(|piece| &piece.segments)), bytes: join(&bytes) }
}

fn join_segments<'a>(pieces: impl IntoIterator<Item = &'a Segments>) -> Segments {
    Segments::from_lengths(pieces.into_iter().flat_map(Segments::ranges).map(|range| range.len()))
}

fn join<T: bytemuck::Zeroable + Copy + Send + Sync + 'static>(pieces: &[&[T]]) -> Buffer<T> {
    let len = pieces.iter().map(|piece| piece.len()).sum();
    if len <= ROWS_PER_TASK {
        return pieces.concat().into();
    }
    let mut joined = zeroed_vec(len);
    let mut rest = joined.as_mut_slice();
    let chunks = pieces.iter().flat_map(|piece| piece.chunks(ROWS_PER_TASK));
    let copies = chunks.filter_map(|chunk| Some((rest.split_off_mut(..chunk.len())?, chunk)));
    parallel::for_each(copies, |(place, chunk)| place.copy_from_slice(chunk));
    joined.into()
}
